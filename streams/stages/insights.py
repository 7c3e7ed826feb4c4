"""The insight stage: each window of talk becomes one insight event, or is let go. Nothing waits for it."""

import asyncio
import logging

from reticent.schemas.deployment import Aspects
from reticent.schemas.outputs import Window
from reticent.streams.llm.aspects import AspectReader, windows_at_once
from reticent.streams.llm.client import LlmClient, LlmFailed
from reticent.streams.log import Partition, StageFactory, entry
from reticent.streams.monitoring import metrics
from reticent.streams.stages.budget import Allowance, GuardedMeter, OverBudget
from reticent.streams.stages.chat_queues import Lanes, Result
from reticent.streams.stages.pause import Gate

KEEP_SECONDS = 3600  # after an outage or a pause, older talk is not worth its calls

logger = logging.getLogger(__name__)


def insight_stages(client: LlmClient | None, settings: Aspects, gate: Gate) -> StageFactory:
    """The stages of one process, which share a reader and take turns with it."""
    reader = AspectReader(client, settings) if client else None
    turns = asyncio.Semaphore(windows_at_once(client.settings) if client else 1)
    return lambda partition: InsightStage(partition, reader, turns, gate, settings.calls_per_hour)


class InsightStage(Lanes[Window]):
    def __init__(
        self,
        partition: Partition,
        reader: AspectReader | None,
        turns: asyncio.Semaphore,
        gate: Gate,
        calls_per_hour: int,
    ) -> None:
        super().__init__(partition, "windows", Window, self._serve, lambda window: self._let_go(window, "overflow"))
        self._reader, self._turns, self._gate = reader, turns, gate
        self._allowance = Allowance(partition, calls_per_hour)

    async def _serve(self, window: Window) -> Result:
        if self._reader is None:
            return self._let_go(window, "no_llm")
        try:
            async with self._turns:
                await self._gate.wait()  # here too, or a paused window would hold the client's slots
                meter = GuardedMeter(self._gate, self._allowance, window.ts + KEEP_SECONDS)
                reading = await self._reader.read(window.lines, meter)
        except TimeoutError:
            return self._let_go(window, "expired")
        except OverBudget:
            return self._let_go(window, "budget")
        except LlmFailed as failure:
            return self._let_go(window, "failed", failure.reason)
        metrics.insight_windows.labels(reading.path).inc()
        return Result([entry("events", reading.insight(window))], self._allowance.rows())

    def _let_go(self, window: Window, result: str, detail: str = "") -> Result:
        metrics.insight_windows.labels(result).inc()
        logger.info("No insight for chat %r: %s", window.chat, detail or result)
        return Result((), self._allowance.rows())
