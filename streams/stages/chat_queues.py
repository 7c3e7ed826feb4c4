"""Works through a topic with one queue for each chat: chats run side by side, and each keeps its order.

A record's result, the mark that its id is done, and the position are committed together. The position never passes an
unfinished record, so a restart reads again what was under way, and the marks skip the later records
that had finished.
"""

import asyncio
import time
from collections import OrderedDict, deque
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Generic, NamedTuple, TypeVar

import msgspec

from reticent.schemas.codec import dead_letter, decode, encode
from reticent.schemas.errors import BadRecord
from reticent.schemas.fields import FORMAT_VERSION, Version
from reticent.schemas.outputs import Request, Window
from reticent.streams.log import Entry, Partition, Stored, Topic, entry, read_row
from reticent.streams.monitoring import metrics

R = TypeVar("R", bound=Request | Window)

DONE = "done:"
DRAIN_SECONDS = 4.0
SWEEP_SECONDS = 60.0
SLOT_BYTES = 32 * 1024  # a larger record takes several slots, so that the backlog is bounded in bytes too


class Result(NamedTuple):
    """What to commit for a finished record."""

    entries: Sequence[Entry] = ()
    rows: Mapping[str, bytes | None] = {}


class Mark(msgspec.Struct, array_like=True, gc=False):
    ts: float
    offset: int
    v: Version = FORMAT_VERSION


class _Job(NamedTuple):
    offset: int
    id: str
    slots: int


class ChatQueues(Generic[R]):
    """A `Stage` that passes each record of `topic` to `handle`, once for each id within `keep_seconds`.

    One chat may hold a quarter of the backlog's `slots`. Its records beyond that go to `overflow` at once, as
    waiting for space would hold up the other chats. An error in `handle` or in a commit is raised by `run`.
    """

    def __init__(
        self,
        partition: Partition,
        topic: Topic,
        kind: type[R],
        handle: Callable[[R], Awaitable[Result]],
        overflow: Callable[[R], Result],
        *,
        slots: int = 2000,
        keep_seconds: float = 3600,
    ) -> None:
        self._partition, self._topic, self._kind = partition, topic, kind
        self._handle, self._overflow = handle, overflow
        self._slots, self._keep_seconds = slots, keep_seconds
        self._queues: dict[str, deque[tuple[_Job, R]]] = {}
        self._queue_slots: dict[str, int] = {}
        self._workers: set[asyncio.Task[None]] = set()
        self._open: OrderedDict[int, _Job] = OrderedDict()  # by offset, until committed
        self._open_ids: set[str] = set()
        self._used = 0
        self._finished: list[tuple[_Job, Result]] = []
        self._next: int | None = None
        self._position: int | None = None
        # A damaged mark still says that its id is done.
        marks = ((key, read_row(key, value, Mark) or Mark(time.time(), -1)) for key, value in partition.scan(DONE))
        self._marks = deque(sorted(marks, key=lambda row: row[1].ts))
        self._writing = asyncio.Lock()
        self._has_space, self._failed = asyncio.Event(), asyncio.Event()
        self._error: Exception | None = None
        self._stopping = False

    async def take(self, batch: Sequence[Stored]) -> None:
        for stored in batch:
            while self._used >= self._slots and not self._stopping:
                self._has_space.clear()
                await self._commit_through_cancellation()
                if self._used >= self._slots:
                    await self._has_space.wait()
            if self._stopping:
                return
            self._admit(stored)
            self._next = stored.offset + 1
        await self._commit_through_cancellation()

    async def _commit_through_cancellation(self) -> None:
        """A stop cancels `take` before it drains, and this commit may hold finished results."""
        write = asyncio.create_task(self._commit())
        write.add_done_callback(lambda done: done.cancelled() or done.exception())  # nobody may be left to await it
        await asyncio.shield(write)

    async def run(self) -> None:
        try:
            while self._error is None:
                try:
                    await asyncio.wait_for(self._failed.wait(), min(SWEEP_SECONDS, self._keep_seconds))
                except TimeoutError:
                    await self._sweep()
            raise self._error
        finally:
            await self._stop(0)

    async def drain(self) -> None:
        await self._stop(DRAIN_SECONDS)

    async def _stop(self, grace_seconds: float) -> None:
        self._stopping = True
        self._has_space.set()
        if self._workers:
            _, late = await asyncio.wait(self._workers, timeout=grace_seconds)
            for worker in late:
                worker.cancel()
            await asyncio.gather(*late, return_exceptions=True)

    def _admit(self, stored: Stored) -> None:
        try:
            record = decode(stored.value, self._kind)
        except BadRecord as error:
            where = f"partition {self._partition.number}, offset {stored.offset}"
            letter = dead_letter(stored.value, str(error), key=stored.key, topic=self._topic, where=where)
            if job := self._begin(stored, where):
                metrics.dead_letters.labels(self._topic).inc()
                self._finished.append((job, Result([entry("dead", letter)])))
            return
        if not (job := self._begin(stored, record.id)):
            return
        key = record.key
        if key not in self._queues:
            self._queues[key], self._queue_slots[key] = deque(), 0
            worker = asyncio.create_task(self._work(key))
            self._workers.add(worker)
            worker.add_done_callback(self._workers.discard)
        elif self._queue_slots[key] >= self._slots / 4:
            self._finished.append((job, self._overflow(record)))
            return
        self._queues[key].append((job, record))
        self._queue_slots[key] += job.slots

    def _begin(self, stored: Stored, record_id: str) -> _Job | None:
        """None for an id that is done or under way."""
        if record_id in self._open_ids or self._partition.get(DONE + record_id) is not None:
            return None
        job = self._open[stored.offset] = _Job(stored.offset, record_id, 1 + len(stored.value) // SLOT_BYTES)
        self._open_ids.add(record_id)
        self._used += job.slots
        return job

    async def _work(self, key: str) -> None:
        queue = self._queues[key]
        try:
            while queue and not self._stopping:
                job, record = queue.popleft()
                result = await self._handle(record)
                self._finished.append((job, result))
                self._queue_slots[key] -= job.slots
                await self._commit()
        except Exception as error:
            self._error, self._stopping = self._error or error, True
            self._failed.set()
            self._has_space.set()
        finally:
            del self._queues[key], self._queue_slots[key]

    async def _commit(self) -> None:
        """Everything that finished during the last commit shares this one."""
        async with self._writing:
            finished, self._finished = self._finished, []
            offsets = {job.offset for job, _ in finished}
            position = next((offset for offset in self._open if offset not in offsets), self._next)
            if not finished and position == self._position:
                return
            marks = [(DONE + job.id, Mark(time.time(), job.offset)) for job, _ in finished]
            rows = {key: value for _, result in finished for key, value in result.rows.items()}
            rows |= {key: encode(mark) for key, mark in marks}
            await self._partition.commit([item for _, result in finished for item in result.entries], rows, position)
            self._position = position
            self._marks += marks
            for job, _ in finished:
                del self._open[job.offset]
                self._open_ids.remove(job.id)
                self._used -= job.slots
            if finished:
                self._has_space.set()

    async def _sweep(self) -> None:
        """Drop the old marks of records that a restart would not read again."""
        horizon, position = time.time() - self._keep_seconds, self._position or 0
        old: dict[str, bytes | None] = {}
        while self._marks and self._marks[0][1].ts < horizon and self._marks[0][1].offset < position:
            old[self._marks.popleft()[0]] = None
        if old:
            await self._partition.commit((), old)
