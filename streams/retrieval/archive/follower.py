"""Keeps the archive of each partition that this process needs in step with the log.

The log is the only source, so nothing has to be handed over: on Kafka, a partition's next owner builds its own.
"""

import asyncio
import logging
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import islice
from math import inf
from pathlib import Path
from typing import TypeVar

from reticent.processors.routing import AddressingModel
from reticent.schemas import deployment
from reticent.schemas.codec import decode_event
from reticent.schemas.deployment import Deployment
from reticent.schemas.errors import BadRecord, ReticentError
from reticent.schemas.events import Event
from reticent.streams.drivers.embedded import EmbeddedLog
from reticent.streams.drivers.embedded.store import ARCHIVE_FILE_NAME, remove_archive
from reticent.streams.log import Log, Stored
from reticent.streams.retrieval.archive.archive import DAMAGE, Archive
from reticent.streams.tasks import SharedCall, stop

T = TypeVar("T")

POLL_SECONDS = 1.0
TEMPORARY_POLL_SECONDS = 5.0  # on Kafka, each poll asks the brokers
WAIT_SECONDS = 20.0  # for the archive to reach the end of the log; then a question is answered without it
HOPELESS_LAG = 1_000_000  # events; that far behind, a question does not wait at all
LINGER_SECONDS = 300.0  # a partition that was taken away often comes back
LAST_UPKEEP_SECONDS = 2.0
PAGE_EVENTS = 1000
_PAST_THE_END = 2**62

logger = logging.getLogger(__name__)


class Archives:
    """With a `path`, the log has one partition, whose archive is kept there and is always followed."""

    def __init__(
        self, log: Log, addressing: AddressingModel, settings: deployment.Archive, path: Path | None = None
    ) -> None:
        self._log, self._settings, self._path = log, settings, path
        self._open = lambda: Archive(addressing, path, backfill=settings.backfill)
        self._followers: dict[int, _Follower] = {}

    async def read(self, key: str, reader: Callable[[Archive], T]) -> T | None:
        """What `reader` finds in the archive of this chat, once that has all the events that the log has now.

        None if it is still behind after a wait: it may then hold words that have been erased.
        """
        return await self._follower(self._log.partition_of(key)).read(reader)

    async def hold(self, numbers: Iterable[int]) -> None:
        """Follow these partitions until cancelled, so that their archives are ready when a question comes."""
        numbers = list(numbers)
        while True:
            for number in numbers:
                self._follower(number)
            await asyncio.sleep(LINGER_SECONDS / 3)

    async def run(self) -> None:
        """Until cancelled. It closes the archives that nothing has needed for a while."""
        try:
            while True:
                if self._path:
                    self._follower(0)
                for number, follower in list(self._followers.items()):
                    if time.monotonic() - follower.needed_at > LINGER_SECONDS:
                        await self._followers.pop(number).close()
                await asyncio.sleep(LINGER_SECONDS / 3)
        finally:
            await asyncio.gather(*(follower.close() for follower in self._followers.values()))

    def _follower(self, number: int) -> "_Follower":
        if number not in self._followers:
            max_bytes = self._settings.max_megabytes * 1024**2
            self._followers[number] = _Follower(self._log, number, self._open, max_bytes, is_kept=bool(self._path))
        self._followers[number].needed_at = time.monotonic()
        return self._followers[number]


def open_archives(settings: Deployment, log: Log, addressing: AddressingModel) -> Archives | None:
    """An embedded store has its archive beside it. When that is turned off, it goes, as no erasure would reach it."""
    folder = log.store.path.parent if isinstance(log, EmbeddedLog) else None
    if folder and not settings.archive.enabled:
        remove_archive(folder)
    path = folder and folder / ARCHIVE_FILE_NAME
    return Archives(log, addressing, settings.archive, path) if settings.archive.enabled else None


class _Follower:
    """All work on its archive is done on one thread of its own, in order."""

    def __init__(self, log: Log, number: int, open: Callable[[], Archive], max_bytes: int, *, is_kept: bool) -> None:
        self._log, self._number, self._open, self._max_bytes, self._is_kept = log, number, open, max_bytes, is_kept
        self._archive: Archive | None = None
        self._thread = ThreadPoolExecutor(1, f"archive-{number}")
        self._position = -1
        self._waiting = 0
        self._answered_at = -inf
        self._bounds = SharedCall(self._read_bounds)
        self._next_scrub = 0.0
        self._stop_by = inf
        self.needed_at = time.monotonic()
        self._following = asyncio.create_task(self._follow())

    async def read(self, reader: Callable[[Archive], T]) -> T | None:
        """The wait counts from the archive's last answer, so a burst of questions does not pass for a lag."""
        self._waiting += 1
        reading, asked_at = asyncio.create_task(self._when_current(reader, HOPELESS_LAG)), time.monotonic()
        try:
            while (left := max(asked_at, self._answered_at) + WAIT_SECONDS - time.monotonic()) > 0:
                await asyncio.wait([reading], timeout=left)
                if reading.done():
                    return reading.result()
            logger.warning("The archive of partition %d is behind the log, so a reply goes without it", self._number)
            return None
        finally:
            self._waiting -= 1
            reading.cancel()

    async def close(self) -> None:
        """A file that stays gets a moment for the last erasures."""
        self._stop_by = time.monotonic() + LAST_UPKEEP_SECONDS * self._is_kept
        await stop(self._following)
        if self._is_kept:
            await self._when_current(self._upkeep)
        self._thread.submit(lambda: self._archive.close() if self._archive else None)
        await asyncio.to_thread(self._thread.shutdown, wait=self._is_kept)

    async def _follow(self) -> None:
        while True:
            await self._when_current(self._upkeep)
            await asyncio.sleep(POLL_SECONDS if self._is_kept else TEMPORARY_POLL_SECONDS)

    async def _when_current(self, job: Callable[[Archive], T], most_lag: float = inf) -> T | None:
        """A failure of the archive or of the log's reader costs only this job."""
        try:
            ends, starts = await self._bounds()
            start, end = starts[self._number], ends[self._number]
            if self._archive and end - max(start, self._position) > most_lag:
                raise ReticentError("it is far behind the log")
            found = await asyncio.wrap_future(self._thread.submit(self._work, job, range(start, end + 1), len(ends)))
            self._answered_at = time.monotonic()
            return found
        except Exception as error:
            why = (
                error if isinstance(error, ReticentError | OSError) else type(error).__name__
            )  # others may quote a chat
            if time.monotonic() < self._stop_by:
                logger.warning("The archive of partition %d cannot be used for now: %s", self._number, why)
            return None

    async def _read_bounds(self) -> tuple[dict[int, int], dict[int, int]]:
        return await self._log.ends("events"), await self._log.history_starts()

    def _work(self, job: Callable[[Archive], T], held: range, partitions: int) -> T | None:
        if not (archive := self._archive):
            archive = self._archive = self._open()
            if (archive.position or 0) >= held.stop:  # the store has been replaced by an older or an empty one
                archive.clear()
        try:
            return job(archive) if self._catch_up(archive, held, partitions) else None
        except DAMAGE as error:
            if not isinstance(error, sqlite3.OperationalError):  # that is a full disk, or an interruption
                archive.clear()
            self._archive = None  # what it had begun is rolled back, so what it remembers of that must go too
            archive.close()
            raise ReticentError(f"{type(error).__name__}: {error}") from None

    def _catch_up(self, archive: Archive, held: range, partitions: int) -> bool:
        """`held` are the offsets that the log holds. Returns whether the archive has reached their end."""
        position = archive.position
        if position is not None and position < held.start - 1:  # retention has taken events that it never saw
            archive.clear()
            position = None
        archive.drop_before(held.start)
        if position is None or position < held.stop - 1:
            after = dict.fromkeys(set(range(partitions)) - {self._number}, _PAST_THE_END)
            records = self._log.read("events", after if position is None else after | {self._number: position})
            while page := list(islice(records, PAGE_EVENTS)):
                began = time.monotonic()
                # Snapshots share one offset, so the position counts only once they are all in.
                last = page[-1].offset
                archive.add(self._events(page), last if last >= held.start else None, time.time())
                self._position = position = last
                if time.monotonic() > self._stop_by:
                    return False
                if len(page) == PAGE_EVENTS and not self._waiting:  # in a flood, deciding comes first
                    time.sleep(time.monotonic() - began)
            self._position = max(held.stop - 1, position or -1)
            archive.add((), self._position)
        return True

    def _events(self, page: list[Stored]) -> Iterator[tuple[int, Event]]:
        for stored in page:
            if stored.partition == self._number:
                with suppress(BadRecord):  # the fold makes its dead letter
                    yield stored.offset, decode_event(stored.value)

    def _upkeep(self, archive: Archive) -> None:
        archive.expire(time.time(), self._max_bytes)
        is_last = self._stop_by < inf
        if archive.needs_scrubbing and (is_last or time.monotonic() >= self._next_scrub):
            archive.scrub(time.time(), lambda: time.monotonic() > self._stop_by)
            self._next_scrub = time.monotonic() + archive.scrub_wait_seconds
