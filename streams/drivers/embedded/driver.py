"""Feeds the stages from the embedded store."""

import asyncio
import logging
import math
import time
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

from filelock import FileLock, Timeout

from reticent.schemas.errors import ReticentError
from reticent.streams.drivers.embedded import retention
from reticent.streams.drivers.embedded.erasure import scrub
from reticent.streams.drivers.embedded.log import EmbeddedLog, EmbeddedPartition
from reticent.streams.drivers.embedded.store import RECORD, explained, lag, position
from reticent.streams.log import INPUT_OF, Role, Stage, StageFactory, Stored
from reticent.streams.tasks import stop, together

LOCK_FILE = "run.lock"
BATCH_RECORDS = 1000
BATCH_BYTES = 8 * 1024 * 1024
POLL_SECONDS = 0.1
UPKEEP_SECONDS = 1.0
LAST_UPKEEP_SECONDS = 2.0  # how long a rewrite of the file may delay a shutdown
UPKEEP_REST = 10  # times its own duration

logger = logging.getLogger(__name__)


class StoreInUse(ReticentError):
    """Another process runs on the store."""


def lock_store(folder: Path) -> FileLock:
    """The system drops the lock with its process, so it never outlives a crash."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    lock = FileLock(folder / LOCK_FILE, thread_local=False)
    try:
        lock.acquire(timeout=0.3)  # longer than `is_running` holds it
    except Timeout:
        raise StoreInUse(f"another Reticent is running on {folder}; stop it, or set another storage.path") from None
    return lock


def is_running(folder: Path) -> bool:
    try:
        with FileLock(folder / LOCK_FILE, timeout=0):
            return False
    except Timeout:
        return True


class EmbeddedDriver:
    def __init__(self, folder: Path, keep_days: float = 0) -> None:
        self._keep_seconds = keep_days * 86_400
        self.log = EmbeddedLog(folder, on_close=lock_store(folder).release)
        self._store = self.log.store
        self._roles: list[Role] | None = None
        self._stop_by = math.inf
        self._wal_emptied_for = 0  # the number of a request to scrub
        self._rewrite_at = math.inf

    def status_topic(self) -> str:
        return ""

    def ready(self) -> bool:
        return self._roles is not None

    def lag(self) -> Mapping[Role, int]:
        return {role: lag(self._store.reader, role) for role in self._roles or ()}

    async def run(self, stages: Mapping[Role, StageFactory]) -> None:
        built = {role: build(EmbeddedPartition(self._store, role)) for role, build in stages.items()}
        feeding = asyncio.create_task(together([self._maintain(), *(self._feed(*pair) for pair in built.items())]))
        working = asyncio.create_task(together(stage.run() for stage in built.values()))
        self._roles, self._stop_by = list(built), math.inf
        try:
            await asyncio.wait([feeding, working], return_when=asyncio.FIRST_EXCEPTION)
        except asyncio.CancelledError:
            self._stop_by = time.monotonic() + LAST_UPKEEP_SECONDS
            await stop(feeding)
            await together(stage.drain() for stage in built.values())
            await self._maintain_once()
            raise
        finally:
            self._roles = None
            await stop(feeding, working)

    async def _feed(self, role: Role, stage: Stage) -> None:
        offset = position(self._store.reader, role)
        while True:
            if batch := self._fetch(role, offset):
                await stage.take(batch)
                offset = batch[-1].offset + 1
                await asyncio.sleep(0)
            else:
                await self._store.wait_for_write(POLL_SECONDS)

    def _fetch(self, role: Role, offset: int) -> list[Stored]:
        query = f"SELECT seq, {RECORD} FROM {INPUT_OF[role]} WHERE seq >= ? ORDER BY seq LIMIT {BATCH_RECORDS}"
        batch, size = [], 0
        with explained(self._store.path), closing(self._store.reader.execute(query, [offset])) as rows:
            for row in rows:
                batch.append(Stored(*row))
                if (size := size + len(row[2])) > BATCH_BYTES:
                    break
        return batch

    async def _maintain(self) -> None:
        while True:
            started = time.monotonic()
            self._store.check_file()
            await self._maintain_once()
            await asyncio.sleep(max(UPKEEP_SECONDS, (time.monotonic() - started) * UPKEEP_REST))

    async def _maintain_once(self) -> None:
        for job in (self._apply_retention, self._scrub):
            try:
                await job()
            except ReticentError as error:
                logger.warning("Maintenance of the store is put off: %s", error)

    async def _apply_retention(self) -> None:
        if self._keep_seconds and retention.is_due(self._store.reader, time.time(), self._keep_seconds):
            await self._store.write(lambda db: retention.advance_if_due(db, time.time(), self._keep_seconds))

    async def _scrub(self) -> None:
        if not (request := scrub.requested(self._store.reader)):
            return
        now = time.monotonic()
        self._rewrite_at = min(self._rewrite_at, now + scrub.rewrite_wait_seconds(self._store.reader))
        if request != self._wal_emptied_for and await self._store.run(scrub.empty_wal):
            self._wal_emptied_for = request
        if now >= self._rewrite_at or self._stop_by < math.inf:
            self._rewrite_at = math.inf
            await self._store.run(lambda db: scrub.rewrite(db, lambda: time.monotonic() > self._stop_by))
