"""A worker's copy of one changelog. Changed rows are in memory until `spill` moves them to a temporary file."""

import asyncio
import sqlite3
from collections.abc import Iterator, Mapping
from itertools import chain

MEMORY_ROWS = 100_000  # of one role's tables, in all
SPILL_ROWS = 500  # at a time, so that the event loop is never blocked for long


class Table:
    def __init__(self) -> None:
        self._changed: dict[str, bytes | None] = {}
        # With no name, SQLite makes a private file that is already deleted: nothing outlives the process.
        self._file = sqlite3.connect("")
        self._file.execute("PRAGMA journal_mode = OFF")
        self._file.execute("CREATE TABLE rows (key TEXT PRIMARY KEY, value BLOB)")

    @property
    def rows_in_memory(self) -> int:
        return len(self._changed)

    def update(self, rows: Mapping[str, bytes | None]) -> None:
        self._changed.update(rows)

    def get(self, key: str) -> bytes | None:
        if key in self._changed:
            return self._changed[key]
        row = self._file.execute("SELECT value FROM rows WHERE key = ?", [key]).fetchone()
        return row[0] if row else None

    def scan(self, prefix: str) -> Iterator[tuple[str, bytes]]:
        query = "SELECT key, value FROM rows WHERE key >= ? AND key < ?"
        changed = {key: value for key, value in self._changed.items() if key.startswith(prefix)}
        spilled = (row for row in self._file.execute(query, [prefix, prefix + "\U0010ffff"]) if row[0] not in changed)
        return chain(spilled, ((key, value) for key, value in changed.items() if value is not None))

    async def spill(self) -> None:
        keys = sorted(self._changed)  # so that each page of the index is written once
        for start in range(0, len(keys), SPILL_ROWS):
            rows = [(key, self._changed[key]) for key in keys[start : start + SPILL_ROWS]]
            with self._file as file:
                file.executemany("DELETE FROM rows WHERE key = ?", [row[:1] for row in rows if row[1] is None])
                file.executemany("REPLACE INTO rows VALUES (?, ?)", [row for row in rows if row[1] is not None])
            for key, _ in rows:
                del self._changed[key]
            await asyncio.sleep(0)

    def close(self) -> None:
        self._file.close()
