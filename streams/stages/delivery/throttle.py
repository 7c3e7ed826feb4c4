"""Keeps one partition's calls to one platform within that platform's rates."""

import asyncio
import time
from collections import deque

from cachetools import TTLCache

from reticent.streams.connectors.base import Limits, Rate


class Throttle:
    def __init__(self, limits: Limits, partitions: int) -> None:
        self._limits = limits
        calls = max(1, limits.overall.calls // partitions)
        self._share = Rate(calls, limits.overall.seconds * calls * partitions / limits.overall.calls)
        self._recent: deque[float] = deque(maxlen=calls)
        self._turn = asyncio.Lock()
        rates = [rate for rate in (limits.chat, limits.group) if rate]
        self._memory = max(rate.calls for rate in rates)
        self._chats: TTLCache[str, deque[float]] = TTLCache(100_000, max(rate.seconds for rate in rates))
        self._held: TTLCache[str, float] = TTLCache(100_000, 3600)

    async def wait(self, chat: str, private: bool) -> None:
        """Return when the chat may make a call, and count it. A chat waits out its own limits before it queues."""
        recent = self._chats.get(chat) or deque(maxlen=self._memory)
        rates = (self._limits.chat, None if private else self._limits.group)
        await _until(max(self._held.get(chat, 0), *(_free_at(recent, rate) for rate in rates if rate)))
        async with self._turn:
            await _until(_free_at(self._recent, self._share))
            self._recent.append(time.monotonic())
        recent.append(time.monotonic())
        self._chats[chat] = recent

    def hold(self, chat: str, seconds: float) -> None:
        """Make the whole chat wait, since the platform would refuse its next action too."""
        self._held[chat] = time.monotonic() + seconds


def _free_at(recent: deque[float], rate: Rate) -> float:
    return recent[-rate.calls] + rate.seconds if len(recent) >= rate.calls else 0


async def _until(moment: float) -> None:
    if (seconds := moment - time.monotonic()) > 0:
        await asyncio.sleep(seconds)
