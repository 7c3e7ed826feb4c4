"""The log's records in SQLite, where one chat's can be found quickly.

An embedded store is read in place. Any other log is copied into a temporary store of the same layout, so that the
store's own erasure takes words out of the copy too.
"""

import heapq
import sqlite3
import threading
from collections.abc import Collection, Iterator, Sequence
from operator import attrgetter
from typing import Any, Self

from reticent.schemas.codec import encode
from reticent.schemas.events import Erasure, Snapshot
from reticent.streams.drivers.embedded import schema
from reticent.streams.drivers.embedded.erasure import writing
from reticent.streams.drivers.embedded.store import RECORD, transact
from reticent.streams.log import Entry, Stored, Topic, entry

PAGE = 2000
_LISTED = "IN (SELECT value FROM json_each(?))"


def configuration_key(partition: int) -> str:
    """Each partition has a history of the configuration of its own. No chat's key has a line break."""
    return f"\n{partition}" if partition else ""


class Records:
    """Any thread may use it. Each read is short, so that it never holds the bot's own writes or scrubbing up."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db, self._lock = db, threading.Lock()

    @classmethod
    def temporary(cls) -> Self:
        """In a file with no name, which the system removes even after a crash."""
        db = sqlite3.connect("", isolation_level=None, check_same_thread=False)
        db.execute("PRAGMA secure_delete = ON")
        transact(db, schema.upgrade)
        return cls(db)

    def add(self, entries: Sequence[Entry]) -> None:
        with self._lock:
            transact(self._db, lambda db: writing.append(db, entries))

    def erase(self, erasure: Erasure, snapshot: Snapshot) -> None:
        """`snapshot` is the chat's state after its last event so far."""
        ((offset,),) = self._query("SELECT max(seq) FROM events WHERE key = ?", erasure.key)
        stored = Stored(offset, erasure.key, encode(snapshot))
        with self._lock:
            transact(self._db, lambda db: writing.commit(db, [entry("erasures", erasure)], [stored]))

    def page(self, topic: Topic, after: int) -> list[Stored]:
        return self._records(f"FROM {topic} WHERE seq > ? ORDER BY seq LIMIT {PAGE}", after)

    def offsets(self, topic: Topic) -> list[int]:
        return [offset for (offset,) in self._query(f"SELECT seq FROM {topic} ORDER BY seq")]

    def at(self, topic: Topic, offsets: Sequence[int]) -> Iterator[Stored]:
        for start in range(0, len(offsets), PAGE):
            listed = encode(list(offsets[start : start + PAGE])).decode()
            yield from self._records(f"FROM {topic} WHERE seq {_LISTED} ORDER BY seq", listed)

    def event_offsets(self, keys: Collection[str], after: int = -1) -> list[int]:
        query = f"SELECT seq FROM events WHERE key {_LISTED} AND seq > ? ORDER BY seq"
        return [offset for (offset,) in self._query(query, encode(list(keys)).decode(), after)]

    def events(self, keys: Collection[str], offsets: Sequence[int], after: int = -1) -> Iterator[Stored]:
        """The events at these offsets, with each chat's snapshot behind the event of its latest erasure."""
        listed = encode(list(keys)).decode()
        snapshots = self._records(f"FROM snapshots WHERE key {_LISTED} AND seq > ? ORDER BY seq", listed, after)
        return heapq.merge(self.at("events", offsets), snapshots, key=attrgetter("offset"))

    def erased_at(self, key: str) -> int:
        """The offset of the chat's latest erasure, or 0."""
        return int(self._query("SELECT coalesce(max(seq), 0) FROM snapshots WHERE key = ?", key)[0][0])

    def erased_after(self, offset: int) -> list[str]:
        return [key for (key,) in self._query("SELECT key FROM snapshots WHERE seq > ?", offset)]

    def last_erasure(self) -> int:
        return int(self._query("SELECT coalesce(max(seq), 0) FROM snapshots")[0][0])

    def containing(self, topic: Topic, key: str, text: str) -> list[Stored]:
        return self._records(f"FROM {topic} WHERE key = ? AND instr(CAST(value AS TEXT), ?) ORDER BY seq", key, text)

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def _records(self, clauses: str, *values: object) -> list[Stored]:
        return [Stored(*row) for row in self._query(f"SELECT seq, {RECORD} {clauses}", *values)]

    def _query(self, statement: str, *values: object) -> list[Any]:
        with self._lock:
            return self._db.execute(statement, values).fetchall()
