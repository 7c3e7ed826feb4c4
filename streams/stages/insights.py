"""The insight stage: each window of talk becomes one insight event, or is skipped. Nothing waits for it."""

import asyncio
import logging

from reticent.processors.aspects.dialogue import Dialogue
from reticent.schemas.deployment import Aspects
from reticent.schemas.outputs import Window
from reticent.streams.llm.aspects import AspectReader, windows_at_once
from reticent.streams.llm.client import LlmClient, LlmFailed
from reticent.streams.llm.meter import OverBudget
from reticent.streams.log import Partition, StageFactory, entry
from reticent.streams.monitoring import metrics
from reticent.streams.stages.budget import GuardedMeter, HourlyBudget
from reticent.streams.stages.chat_queues import ChatQueues, Result
from reticent.streams.stages.erasures import Erasures, Outdated
from reticent.streams.stages.pause import PauseSwitch

KEEP_SECONDS = 3600  # after an outage or a pause, older talk is not worth its calls

logger = logging.getLogger(__name__)


def insight_stages(
    client: LlmClient | None, settings: Aspects, pause: PauseSwitch, erasures: Erasures | None = None
) -> StageFactory:
    """The stages of one process, which share one reader and a limit on the windows that it reads at once."""
    reader = AspectReader(client, settings) if client else None
    at_once = asyncio.Semaphore(windows_at_once(client.settings) if client else 1)
    return lambda partition: InsightStage(
        partition, reader, at_once, pause, settings.calls_per_hour, erasures or Erasures()
    )


class InsightStage(ChatQueues[Window]):
    def __init__(
        self,
        partition: Partition,
        reader: AspectReader | None,
        at_once: asyncio.Semaphore,
        pause: PauseSwitch,
        calls_per_hour: int,
        erasures: Erasures,
    ) -> None:
        super().__init__(partition, "windows", Window, self._serve, lambda window: self._skip(window, "overflow"))
        self._reader, self._at_once, self._pause, self._erasures = reader, at_once, pause, erasures
        self._budget = HourlyBudget(partition, calls_per_hour)

    async def _serve(self, window: Window) -> Result:
        if self._reader is None:
            return self._skip(window, "no_llm")
        try:
            async with self._at_once:
                await self._pause.wait()  # here too, or a paused window would hold the client's at_once
                meter = GuardedMeter(self._pause, self._budget, window.ts + KEEP_SECONDS)
                meter.is_outdated = lambda: self._erasures.outdate(window)
                reading = await self._reader.read(Dialogue(window.lines, window.overlap), meter)
        except TimeoutError:
            return self._skip(window, "expired")
        except Outdated:
            return self._skip(window, "erased")
        except OverBudget:
            return self._skip(window, "budget")
        except LlmFailed as failure:
            return self._skip(window, "failed", failure.reason)
        metrics.insight_windows.labels(reading.path).inc()
        return Result([entry("events", reading.insight(window))], self._budget.rows())

    def _skip(self, window: Window, result: str, detail: str = "") -> Result:
        metrics.insight_windows.labels(result).inc()
        logger.info("No insight for chat %r: %s", window.chat, detail or result)
        return Result((), self._budget.rows())
