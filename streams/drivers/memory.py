"""A driver for the fold alone that keeps no history: state lives and ends with the process."""

import asyncio
import math
from collections import deque
from collections.abc import Iterator, Mapping, Sequence

from reticent.schemas.codec import encode
from reticent.schemas.events import Configuration
from reticent.streams.log import Entry, Role, Stage, StageFactory, Stored, Topic
from reticent.streams.tasks import together


class MemoryLog:
    """The `Log`, and its one `Partition` too. An event is kept until it is folded, and no other record at all.

    If it `is_followed`, an event is also kept until its one reader has read past it.
    """

    number = 0
    count = 1
    lease_seconds = math.inf

    def __init__(self, *, is_followed: bool = False) -> None:
        self._followed: deque[Stored] = deque(maxlen=None if is_followed else 0)
        self._end = 0
        self._rows: dict[str, bytes] = {}
        self._notes: dict[str, bytes] = {}
        self._unread: list[Stored] = []
        self._written = asyncio.Event()

    async def append(self, entries: Sequence[Entry]) -> None:
        events = [entry for entry in entries if entry.topic == "events"]
        stored = [Stored(offset, key, value) for offset, (_, key, value) in enumerate(events, self._end + 1)]
        self._unread += stored
        self._followed += stored
        self._end += len(stored)
        self._written.set()

    async def configure(self, configuration: Configuration) -> None:
        await self.append([Entry("events", "", encode(configuration))])

    async def feed(self, stage: Stage) -> None:
        while await self._written.wait():
            self._written.clear()
            batch, self._unread = self._unread, []
            if batch:
                await stage.take(batch)

    def read(self, topic: Topic, after: Mapping[int, int] | None = None) -> Iterator[Stored]:
        if topic != "events":
            return iter(())
        while self._followed and self._followed[0].offset <= (after or {}).get(0, 0):
            self._followed.popleft()
        return iter(list(self._followed))

    async def ends(self, topic: Topic) -> dict[int, int]:
        return {0: self._end if topic == "events" else 0}

    async def history_starts(self) -> dict[int, int]:
        return {0: 0}

    async def lag(self) -> dict[Role, int]:
        return {}

    def partition_of(self, key: str) -> int:
        return 0

    async def recall(self, name: str) -> bytes | None:
        return self._notes.get(name)

    async def note(self, name: str, value: bytes | None) -> None:
        _update(self._notes, {name: value})

    async def notes(self, prefix: str) -> dict[str, bytes]:
        return {name: value for name, value in self._notes.items() if name.startswith(prefix)}

    async def close(self) -> None:
        """It holds nothing but memory."""

    def get(self, key: str) -> bytes | None:
        return self._rows.get(key)

    def scan(self, prefix: str) -> Iterator[tuple[str, bytes]]:
        return iter([row for row in self._rows.items() if row[0].startswith(prefix)])

    def cache(self, rows: Mapping[str, bytes | None]) -> None:
        _update(self._rows, rows)

    async def commit(
        self,
        entries: Sequence[Entry],
        rows: Mapping[str, bytes | None],
        position: int | None = None,
        snapshots: Sequence[Stored] = (),
    ) -> None:
        _update(self._rows, rows)
        await self.append(entries)


class MemoryDriver:
    def __init__(self, *, is_followed: bool = False) -> None:
        self.log = MemoryLog(is_followed=is_followed)

    async def run(self, stages: Mapping[Role, StageFactory]) -> None:
        stage = stages["fold"](self.log)
        await together([stage.run(), self.log.feed(stage)])


def _update(table: dict[str, bytes], changes: Mapping[str, bytes | None]) -> None:
    for name, value in changes.items():
        if value is None:
            table.pop(name, None)
        else:
            table[name] = value
