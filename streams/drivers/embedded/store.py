"""The SQLite file: its connections and its errors."""

import asyncio
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import groupby
from pathlib import Path
from typing import Any, TypeVar

from reticent.schemas.errors import ReticentError
from reticent.streams.drivers.embedded import schema
from reticent.streams.log import INPUT_OF, Entry, Role, Topic

T = TypeVar("T")

FILE_NAME = "reticent.db"
MARKER_NAME = "store.txt"  # shows that a store was made here, so that a deleted one is not replaced in silence
ARCHIVE_FILE_NAME = "archive.db"
HISTORY_START = "history"  # among the positions: the first event that retention has left
BUSY_SECONDS = 60
# SQLite lets a column hold any type. Read like this, a damaged value is just bytes that fail to decode.
VALUE = "coalesce(CAST(value AS BLOB), x'')"
RECORD = f"coalesce(key, ''), {VALUE}"
_WAY_BACK = "`reticent restore FILE` brings a backup back. To start anew with no state, delete the whole folder"


class StoreError(ReticentError):
    """The store cannot be read or written. What it held before is intact."""


class Store:
    """Writes run in order on one thread, so that waiting for the disk never blocks the event loop."""

    def __init__(self, folder: Path, *, create: bool = True) -> None:
        self.path = folder / FILE_NAME
        refuse_if_lost(folder)
        if not self.path.exists():
            if not create:
                raise StoreError(f"there is no store in {folder}; `reticent run` or `reticent import` makes one")
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            remove_archive(folder)
            self.path.touch(mode=0o600)  # it holds what people wrote
        with explained(self.path):
            self._writer = self.connect()
            self._prepare()
            self.reader = self.connect()
        self._inode = self.path.stat().st_ino
        if not (marker := folder / MARKER_NAME).exists():
            marker.touch(mode=0o600)
            marker.write_text(f"Reticent keeps its state in {FILE_NAME}. To start anew, delete this whole folder.\n")
        self._thread = ThreadPoolExecutor(1, "store")
        self._written = asyncio.Event()

    def connect(self) -> sqlite3.Connection:
        return sqlite3.connect(self.path, BUSY_SECONDS, isolation_level=None, check_same_thread=False)

    def check_file(self) -> None:
        """SQLite would go on writing to a deleted file, and all of that would be gone with the process."""
        with suppress(FileNotFoundError):
            if self.path.stat().st_ino == self._inode:
                return
        raise StoreError(f"{self.path} was deleted or replaced while it was in use. {_WAY_BACK}")

    def query(self, statement: str, *values: object) -> list[Any]:
        """Fetched whole, since an open cursor would keep every later read on its old view."""
        with explained(self.path):
            return self.reader.execute(statement, values).fetchall()

    async def write(self, change: Callable[[sqlite3.Connection], T]) -> T:
        """Apply a change as one durable transaction."""
        return await self.run(lambda db: transact(db, change))

    async def run(self, job: Callable[[sqlite3.Connection], T]) -> T:
        def work() -> T:
            self.check_file()
            with explained(self.path):
                return job(self._writer)

        # Shielded: to skip a cancelled write and apply the next would break the order.
        result = await asyncio.shield(asyncio.wrap_future(self._thread.submit(work)))
        self._written.set()
        self._written = asyncio.Event()
        return result

    async def wait_for_write(self, seconds: float) -> None:
        """Return at this process's next write, or in time to look for another's."""
        try:
            async with asyncio.timeout(seconds):
                await self._written.wait()
        except TimeoutError:
            return

    def close(self) -> None:
        self._thread.shutdown()
        self.reader.close()
        self._writer.close()

    def _prepare(self) -> None:
        db = self._writer
        for setting in ("journal_mode = WAL", "synchronous = FULL", "secure_delete = ON"):
            db.execute(f"PRAGMA {setting}")
        if schema.version_of(db) < schema.VERSION:
            transact(db, schema.upgrade)
        if (version := schema.version_of(db)) > schema.VERSION:
            raise StoreError(f"{self.path} has format version {version}: a newer Reticent wrote it")


def refuse_if_lost(folder: Path) -> None:
    path = folder / FILE_NAME
    if (folder / MARKER_NAME).exists() and not (path.exists() and path.stat().st_size):
        raise StoreError(f"{path} is missing or empty, though a store was made there. {_WAY_BACK}")


def remove_archive(folder: Path) -> None:
    """It was built from events that the store no longer holds. The next run builds it again."""
    for file in folder.glob(f"{ARCHIVE_FILE_NAME}*"):
        file.unlink()


def transact(db: sqlite3.Connection, change: Callable[[sqlite3.Connection], T]) -> T:
    db.execute("BEGIN IMMEDIATE")
    with db:
        return change(db)


def insert(db: sqlite3.Connection, entries: Sequence[Entry]) -> None:
    for topic, run in groupby(entries, lambda entry: entry.topic):
        db.executemany(f"INSERT INTO {topic} (key, value) VALUES (?, ?)", [entry[1:] for entry in run])


def position(db: sqlite3.Connection, role: Role) -> int:
    """The next offset that the role reads."""
    return int(db.execute("SELECT coalesce(max(seq), 0) FROM positions WHERE role = ?", [role]).fetchone()[0])


def last_offset(db: sqlite3.Connection, topic: Topic) -> int:
    return int(db.execute(f"SELECT coalesce(max(seq), 0) FROM {topic}").fetchone()[0])


def lag(db: sqlite3.Connection, role: Role) -> int:
    return max(0, last_offset(db, INPUT_OF[role]) + 1 - max(1, position(db, role)))


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn SQLite's errors into what to do about them."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
            advice = "the disk is full or failing. Nothing stored is lost: free some space and start again"
        elif code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            advice = "it is damaged, or is not a Reticent store; `reticent restore` brings a backup back"
        elif code == sqlite3.SQLITE_INTERRUPT:
            advice = "the process is stopping, and goes on with this at its next start"
        else:
            advice = "check the folder's permissions, and that no other program holds the file"
        raise StoreError(f"cannot use {path} ({error}): {advice}") from error
