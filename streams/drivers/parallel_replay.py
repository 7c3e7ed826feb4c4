"""A replay in several processes. Chats share nothing, so each is folded by one job, and the outputs are merged."""

import multiprocessing
import os
import signal
import threading
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial
from itertools import chain, cycle, groupby
from operator import attrgetter, itemgetter
from typing import Any

from msgspec import Struct, msgpack

from reticent.processors.chat.configuration import Overlay
from reticent.processors.engine import CHANGE_SETTINGS
from reticent.schemas.errors import ReticentError
from reticent.schemas.events import Configuration, Event
from reticent.schemas.outputs import DeadLetter, Decision, Output
from reticent.streams.drivers.replay import Folded, Replay
from reticent.streams.readers.source import Batch
from reticent.streams.service.garbage_collection import collect_seldom
from reticent.streams.settings.models import load_models

_BATCHES_AHEAD = 3  # so that no job waits while the log is read or the decisions are printed
_END = Batch((), (), (), "")

Place = int | str  # what orders an output: its event's index in the batch, or its chat's key at the end of the log


class _Outputs(Struct):
    decisions: list[tuple[Place, Decision]]
    letters: list[tuple[Place, DeadLetter]]


class ParallelReplay(Replay):
    """Gives the same decisions as `Replay`, and no traces or prompts. Its own `engine` knows only the settings."""

    def __init__(self, weights_folder: str, overlay: Overlay, jobs: int, **reporting: Any) -> None:
        super().__init__(load_models(weights_folder), overlay, **reporting)
        self._begin, self._count = partial(_begin, weights_folder, overlay), jobs

    def run(self, batches: Iterable[Batch]) -> Iterator[Folded]:
        with ExitStack() as stack:
            jobs = [stack.enter_context(ProcessPoolExecutor(1, initializer=_start)) for _ in range(self._count)]
            try:
                for _, of_partition in groupby(batches, attrgetter("partition")):
                    yield from self._run_partition(jobs, of_partition)
            except BrokenExecutor:
                raise ReticentError("a job of the replay was killed; if memory ran out, use fewer") from None

    def _run_partition(self, jobs: list[ProcessPoolExecutor], batches: Iterable[Batch]) -> Iterator[Folded]:
        self.engine = self._new_engine()
        for begun in [job.submit(self._begin) for job in jobs]:
            begun.result()
        job_of: dict[str, ProcessPoolExecutor] = defaultdict(cycle(jobs).__next__)
        under_way: deque[tuple[Batch, list[Future[bytes]]]] = deque()
        for batch in batches:
            shares: dict[ProcessPoolExecutor, list[tuple[int, Event]]] = defaultdict(list)
            for place, event in enumerate(batch.events):
                for job in jobs if isinstance(event, Configuration) else (job_of[event.key],):
                    shares[job].append((place, event))
            under_way.append((batch, [job.submit(_fold, msgpack.encode(share)) for job, share in shares.items()]))
            if len(under_way) > _BATCHES_AHEAD:
                yield self._merged(*under_way.popleft())
        under_way.append((_END, [job.submit(_finish) for job in jobs]))
        while under_way:
            yield self._merged(*under_way.popleft())

    def _merged(self, batch: Batch, shares: list[Future[bytes]]) -> Folded:
        self.engine.fold([event for event in batch.events if type(event) in CHANGE_SETTINGS])
        results = [msgpack.decode(share.result(), type=_Outputs) for share in shares]
        letters = dict(chain.from_iterable(result.letters for result in results))  # all jobs refuse a bad configuration
        placed = sorted(chain(letters.items(), *(result.decisions for result in results)), key=itemgetter(0))
        return self._report([output for _, output in placed], batch)


# All below runs in a job's own process.

_replay: Replay


def _start() -> None:
    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    collect_seldom()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the parent too, which ends its jobs
    threading.Thread(target=end_with_parent, daemon=True).start()


def _begin(weights_folder: str, overlay: Overlay) -> None:
    global _replay
    _replay = Replay(load_models(weights_folder), overlay)


def _fold(raw: bytes) -> bytes:
    places, events = zip(*msgpack.decode(raw, type=list[tuple[int, Event]]), strict=True)
    produced = zip(places, _replay.fold_each(events), strict=True)
    return _encoded([(place, output) for place, outputs in produced for output in outputs])


def _finish() -> bytes:
    outputs = _replay.engine.finish()
    return _encoded([(output.key, output) for output in outputs if isinstance(output, Decision | DeadLetter)])


def _encoded(placed: list[tuple[Place, Output]]) -> bytes:
    decisions, letters = ([pair for pair in placed if type(pair[1]) is kind] for kind in (Decision, DeadLetter))
    return msgpack.encode({"decisions": decisions, "letters": letters})
