"""Follows the erasures, for everything in this process that is about to use or hand out a prompt or a response."""

import asyncio
from collections.abc import Sequence
from functools import partial

from cachetools import TTLCache

from reticent.processors.erasure import current
from reticent.processors.erasure.work import Work
from reticent.schemas.events import Erasure
from reticent.schemas.outputs import Prompt, Window
from reticent.streams.log import Log, read_row
from reticent.streams.tasks import SharedCall

KEEP_SECONDS = 3 * 86_400  # longer than Kafka keeps a prompt or a response


class Outdated(Exception):
    """Words have been erased since the work began, so the model must not be called with it."""


class Erasures:
    """Without a log, it knows only those that are added."""

    def __init__(self, log: Log | None = None) -> None:
        self._read_new = SharedCall(partial(self._read, log)) if log else None
        self._by_chat: TTLCache[str, list[Erasure]] = TTLCache(float("inf"), KEEP_SECONDS)
        self._after: dict[int, int] = {}

    async def current(self, work: Work) -> Work:
        """The prompt or response without what has been erased up to now. Look at its `erased` before using it."""
        await self.catch_up()
        return current(work, self.of(work.key))

    async def outdate(self, work: Prompt | Window) -> bool:
        """Whether there has been an erasure in its chat since it was made."""
        await self.catch_up()
        if isinstance(work, Window):
            return any(erasure.ts >= work.ts for erasure in self.of(work.key))
        return any(erasure.number > work.erasures for erasure in self.of(work.key))

    def of(self, key: str) -> Sequence[Erasure]:
        """A chat's erasures, as of the last `catch_up`."""
        return self._by_chat.get(key, ())

    def add(self, erasure: Erasure) -> None:
        known = self._by_chat[erasure.key] = self._by_chat.get(erasure.key, [])
        while known and known[0].ts < erasure.ts - KEEP_SECONDS:
            del known[0]
        known.append(erasure)

    async def catch_up(self) -> None:
        """Learn of every erasure that was committed before this call."""
        if self._read_new:
            await self._read_new()

    async def _read(self, log: Log) -> None:
        ends = await log.ends("erasures")
        if all(end <= self._after.get(number, -1) for number, end in ends.items()):
            return
        for stored in await asyncio.to_thread(lambda: list(log.read("erasures", dict(self._after)))):
            ends[stored.partition] = max(stored.offset, ends[stored.partition])
            if erasure := read_row(stored.key, stored.value, Erasure):
                self.add(erasure)
        self._after = ends
