"""An event loop that never sleeps, and runs the tasks that are ready in an order that a seed chooses."""

import asyncio
import selectors
from concurrent.futures import Executor, Future
from itertools import count


class Clock(selectors.SelectSelector):
    """Where the event loop would sleep, time jumps."""

    elapsed = 0.0

    def select(self, timeout=None):
        assert timeout is not None, "every task waits, and nothing will wake them"
        self.elapsed += timeout + 1e-6
        return []

    def close(self):
        """It serves one event loop after another."""


class ShuffledLoop(asyncio.SelectorEventLoop):
    def __init__(self, clock, rng):
        super().__init__(clock)
        self._rng, numbers = rng, count()
        self.set_task_factory(lambda loop, coro, **options: _Task(next(numbers), coro, loop=loop, **options))

    def run_in_executor(self, executor, func, *args):
        return asyncio.wrap_future(InlineExecutor().submit(lambda: func(*args)))

    def _run_once(self):
        self._rng.shuffle(self._ready)
        super()._run_once()


class _Task(asyncio.Task):
    """Hashed by its number and not its address, so that a set of tasks has the same order in every run."""

    def __init__(self, number, coro, **options):
        self._number = number
        super().__init__(coro, **options)

    def __hash__(self):
        return self._number


class InlineExecutor(Executor):
    def submit(self, job):
        future = Future()
        try:
            future.set_result(job())
        except Exception as error:
            future.set_exception(error)
        return future
