"""The next deadline of every chat that has one."""

import heapq
from typing import NamedTuple


class Wake(NamedTuple):
    ts: float
    source: str
    chat: str
    tasks: int
    oldest_ts: float | None


class Timers:
    def __init__(self) -> None:
        self.wakes: dict[str, Wake] = {}
        self._unfired: list[tuple[float, str]] = []  # a heap; an entry that `wakes` has outdated is skipped

    def set(self, key: str, wake: Wake | None) -> None:
        before = self.wakes.pop(key, None)
        if wake:
            self.wakes[key] = wake
            if not before or before.ts != wake.ts:
                heapq.heappush(self._unfired, (wake.ts, key))

    def next_ts(self) -> float | None:
        return self._unfired[0][0] if self._unfired else None

    def fire(self, now: float) -> list[Wake]:
        """The deadlines that have come. Each is returned once."""
        due = {}
        while self._unfired and self._unfired[0][0] <= now:
            ts, key = heapq.heappop(self._unfired)
            if (wake := self.wakes.get(key)) and wake.ts == ts:
                due[key] = wake
        return list(due.values())
