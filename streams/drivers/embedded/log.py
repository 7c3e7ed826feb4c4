"""The `Log` and `Partition` of the embedded store."""

import heapq
import math
import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from operator import itemgetter
from pathlib import Path

from reticent.schemas.codec import encode
from reticent.schemas.events import Configuration
from reticent.streams.drivers.embedded.erasure import writing
from reticent.streams.drivers.embedded.store import (
    HISTORY_START,
    RECORD,
    VALUE,
    Store,
    StoreError,
    explained,
    lag,
    last_offset,
    position,
    transact,
)
from reticent.streams.log import INPUT_OF, Entry, Role, Stored, Topic


class EmbeddedLog:
    def __init__(self, folder: Path, *, create: bool = True, on_close: Callable[[], None] = lambda: None) -> None:
        self.store = Store(folder, create=create)
        self._on_close = on_close

    async def append(self, entries: Sequence[Entry]) -> None:
        await self.store.write(lambda db: writing.append(db, entries))

    async def configure(self, configuration: Configuration) -> None:
        await self.append([Entry("events", "", encode(configuration))])

    def read(self, topic: Topic, after: Mapping[int, int] | None = None) -> Iterator[Stored]:
        # Its own connection gives it one consistent view, on any thread.
        with explained(self.store.path), closing(self.store.connect()) as db:
            db.execute("BEGIN")
            tables = [
                db.execute(f"SELECT seq, {RECORD} FROM {table} WHERE seq > ? ORDER BY seq", [(after or {}).get(0, -1)])
                for table in (("events", "snapshots") if topic == "events" else (topic,))
            ]
            for row in heapq.merge(*tables, key=itemgetter(0)):  # a snapshot follows the event whose offset it has
                yield Stored(*row)

    async def ends(self, topic: Topic) -> dict[int, int]:
        with explained(self.store.path):
            return {0: last_offset(self.store.reader, topic)}

    async def history_starts(self) -> dict[int, int]:
        return {0: self.store.query("SELECT coalesce(max(seq), 0) FROM positions WHERE role = ?", HISTORY_START)[0][0]}

    async def lag(self) -> dict[Role, int]:
        with explained(self.store.path):
            return {role: lag(self.store.reader, role) for role in INPUT_OF}

    def partition_of(self, key: str) -> int:
        return 0

    async def recall(self, name: str) -> bytes | None:
        rows = self.store.query(f"SELECT {VALUE} FROM notes WHERE name = ?", name)
        return rows[0][0] if rows else None

    async def note(self, name: str, value: bytes | None) -> None:
        if value is None:
            await self.store.write(lambda db: db.execute("DELETE FROM notes WHERE name = ?", [name]))
        else:
            await self.store.write(lambda db: db.execute("REPLACE INTO notes VALUES (?, ?)", [name, value]))

    async def notes(self, prefix: str) -> dict[str, bytes]:
        return dict(self.store.query(f"SELECT name, {VALUE} FROM notes WHERE {_starts('name')}", prefix, prefix))

    async def close(self) -> None:
        self.store.close()
        self._on_close()


class EmbeddedPartition:
    number = 0
    count = 1
    lease_seconds = math.inf  # the store's lock lasts as long as the process

    def __init__(self, store: Store, role: Role) -> None:
        self._store, self._role = store, role
        self._failure: Exception | None = None

    @property
    def position(self) -> int:
        return position(self._store.reader, self._role)

    def get(self, key: str) -> bytes | None:
        rows = self._store.query(f"SELECT {VALUE} FROM stage_rows WHERE role = ? AND key = ?", self._role, key)
        return rows[0][0] if rows else None

    def scan(self, prefix: str) -> Iterator[tuple[str, bytes]]:
        query = f"SELECT key, {VALUE} FROM stage_rows WHERE role = ? AND {_starts('key')}"
        return iter(self._store.query(query, self._role, prefix, prefix))

    def cache(self, rows: Mapping[str, bytes | None]) -> None:
        """The rows are on disk."""

    async def commit(
        self,
        entries: Sequence[Entry],
        rows: Mapping[str, bytes | None],
        position: int | None = None,
        snapshots: Sequence[Stored] = (),
    ) -> None:
        entries = list(entries)
        kept = [(self._role, key, value) for key, value in rows.items() if value is not None]
        dropped = [(self._role, key) for key, value in rows.items() if value is None]

        def change(db: sqlite3.Connection) -> None:
            writing.commit(db, entries, snapshots)
            db.executemany(
                "INSERT INTO stage_rows VALUES (?, ?, ?) ON CONFLICT (role, key) DO UPDATE SET value = excluded.value",
                kept,
            )
            db.executemany("DELETE FROM stage_rows WHERE role = ? AND key = ?", dropped)
            if position is not None:
                db.execute("REPLACE INTO positions VALUES (?, ?)", [self._role, position])

        await self._write(change)

    async def _write(self, change: Callable[[sqlite3.Connection], None]) -> None:
        def unless_failed(db: sqlite3.Connection) -> None:
            # A commit queued behind a failed one would move the position past what was never written.
            if self._failure:
                raise self._failure
            try:
                with explained(self._store.path):
                    transact(db, change)
            except StoreError as error:
                self._failure = error
                raise

        await self._store.run(unless_failed)


def _starts(column: str) -> str:
    """A range, which the index serves. No UTF-8 text has the byte FF."""
    return f"{column} >= ? AND {column} < ? || CAST(x'FF' AS TEXT)"
