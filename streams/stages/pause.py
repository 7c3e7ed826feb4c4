"""The pause switch, which holds back every LLM call and send."""

import asyncio
import time

from reticent.streams.log import Log
from reticent.streams.monitoring import metrics

PAUSED_NOTE = "paused"
POLL_SECONDS = 0.25


async def set_paused(log: Log, paused: bool) -> None:
    """For every worker of the deployment, and across restarts."""
    await log.note(PAUSED_NOTE, b"%d" % time.time() if paused else None)
    if paused:
        await asyncio.sleep(2 * POLL_SECONDS)  # so that the workers have seen it when this returns


class PauseSwitch:
    def __init__(self, paused: bool = False) -> None:
        self._running = asyncio.Event()
        self.set(paused)

    @property
    def paused(self) -> bool:
        return not self._running.is_set()

    def set(self, paused: bool) -> None:
        if paused:
            self._running.clear()
        else:
            self._running.set()
        metrics.paused.set(paused)

    async def wait(self) -> None:
        """Return at once, unless paused."""
        while self.paused:
            await self._running.wait()

    async def refresh(self, log: Log) -> None:
        self.set(await log.recall(PAUSED_NOTE) is not None)

    async def follow(self, log: Log) -> None:
        """Mirror the deployment's shared switch until cancelled."""
        while True:
            await asyncio.sleep(POLL_SECONDS)
            await self.refresh(log)
