"""Runs coroutines that stand or fall together, and lets many callers share one."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from typing import Any, Generic, TypeVar

T = TypeVar("T")


async def together(jobs: Iterable[Coroutine[Any, Any, object]]) -> None:
    """Until all are done. The first failure cancels the rest and is raised as itself, not in a group."""
    try:
        async with asyncio.TaskGroup() as group:
            for job in jobs:
                group.create_task(job)
    except ExceptionGroup as failures:
        first: Exception = failures
        while isinstance(first, ExceptionGroup):
            first = first.exceptions[0]
        raise first from first.__cause__


async def results(jobs: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """As `together`, with what each returned."""
    returned: dict[int, T] = {}

    async def keep(place: int, job: Coroutine[Any, Any, T]) -> None:
        returned[place] = await job

    await together(keep(*numbered) for numbered in enumerate(jobs))
    return [returned[place] for place in sorted(returned)]


async def stop(*tasks: asyncio.Future[Any]) -> None:
    """Cancel the tasks and wait for them. It raises what any of them failed with."""
    for task in tasks:
        task.cancel()
    for result in await asyncio.gather(*tasks, return_exceptions=True):
        if isinstance(result, Exception):
            raise result


class SharedCall(Generic[T]):
    """Callers that wait together share one run of the job, which begins after all their calls.

    One of them runs it. If that fails or is cancelled, the next one runs it again.
    """

    def __init__(self, job: Callable[[], Awaitable[T]]) -> None:
        self._job = job
        self._begun = self._succeeded = 0  # numbers of runs
        self._ended: asyncio.Event | None = None

    async def __call__(self) -> T:
        wanted = self._begun + 1
        while self._succeeded < wanted:
            await (self._ended.wait() if self._ended else self._run())
        return self._result

    async def _run(self) -> None:
        ended = self._ended = asyncio.Event()
        try:
            await asyncio.sleep(0)  # so that the tasks which are ready now can join
            self._begun += 1
            self._result: T = await self._job()
            self._succeeded = self._begun
        finally:
            self._ended = None
            ended.set()
