"""The LLM stage: each prompt ends as one response, or as one outcome event that says why there is none."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

from reticent.schemas.events import ChatEvent, Outcome
from reticent.schemas.outputs import Prompt, Response
from reticent.streams.connectors.base import Connector
from reticent.streams.llm.meter import Meter
from reticent.streams.log import Entry, Partition, entry
from reticent.streams.reply.gathering import Gatherer
from reticent.streams.reply.records import outcome_of, record_of
from reticent.streams.reply.replier import Replier
from reticent.streams.stages.budget import GuardedMeter, HourlyBudget, OverBudget
from reticent.streams.stages.chat_queues import ChatQueues, Result
from reticent.streams.stages.pause import PauseSwitch

TYPING_SECONDS = 4.5  # Telegram shows the status for five

logger = logging.getLogger(__name__)


class LlmStage(ChatQueues[Prompt]):
    """`connectors` is keyed by source. A dry run calls the text model, but neither a platform nor the image model.

    Where the HTTP API `has_callers` and there is no `replier`, the callers write their own replies.
    """

    def __init__(
        self,
        partition: Partition,
        replier: Replier | None,
        pause: PauseSwitch,
        connectors: Mapping[str, Connector],
        *,
        dry_run: bool = False,
        has_callers: bool = False,
    ) -> None:
        super().__init__(partition, "prompts", Prompt, self._serve, _overflow)
        self._replier, self._pause, self._dry_run = replier, pause, dry_run
        self._connectors = {} if dry_run else connectors
        self._sources, self._has_callers = connectors.keys(), has_callers
        self._gatherer = Gatherer(self._connectors, with_pictures=bool(replier and replier.takes_pictures))
        limits = (replier.settings.calls_per_hour, replier.settings.tokens_per_hour) if replier else (0, 0)
        self._budget = HourlyBudget(partition, *limits)

    async def _serve(self, prompt: Prompt) -> Result:
        if self._has_callers and self._replier is None and prompt.source not in self._sources:
            return Result()
        meter = GuardedMeter(self._pause, self._budget, prompt.deadline)
        try:
            records = await self._generate(prompt, meter)
        except TimeoutError:
            # A model that ran the time out has failed, and the asker is told. Time lost in a queue or a pause has not.
            if meter.calls and not self._pause.paused:
                records = [outcome_of(prompt, meter, "failed", "timeout")]
            else:
                records = [outcome_of(prompt, meter, "expired", "deadline")]
        except OverBudget:
            records = [outcome_of(prompt, meter, "failed", "budget")]
        return Result([_entry(record) for record in records], self._budget.rows())

    async def _generate(self, prompt: Prompt, meter: Meter) -> list[Response | ChatEvent]:
        if time.time() >= prompt.deadline:
            raise TimeoutError
        if self._replier is None:
            return [outcome_of(prompt, meter, "failed", "no_llm")]
        if prompt.kind == "image" and self._dry_run:
            logger.info("Dry run: a picture would be drawn for message %r in chat %r", prompt.message, prompt.chat)
            return [outcome_of(prompt, meter, "dry_run")]
        async with asyncio.timeout(prompt.deadline - time.time()):
            await self._pause.wait()
            async with self._typing(prompt):
                reply = await self._replier.reply(prompt, self._gatherer, meter)
        return [*reply.events, record_of(prompt, reply, meter)]

    @asynccontextmanager
    async def _typing(self, prompt: Prompt) -> AsyncIterator[None]:
        async def keep_typing() -> None:
            connector = self._connectors.get(prompt.source)
            while connector and not prompt.may_decline:  # typing promises an answer
                await self._pause.wait()
                await connector.typing(prompt)
                await asyncio.sleep(TYPING_SECONDS)

        typing = asyncio.create_task(keep_typing())
        try:
            yield
        finally:
            typing.cancel()


def _overflow(prompt: Prompt) -> Result:
    return Result([_entry(outcome_of(prompt, Meter(), "failed", "overflow"))])


def _entry(record: Response | ChatEvent) -> Entry:
    if isinstance(record, Outcome) and record.status == "failed":
        logger.warning("No reply to message %r in chat %r: %s", record.message, record.chat, record.reason)
    return entry("responses" if isinstance(record, Response) else "events", record)
