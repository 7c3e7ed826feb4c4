"""The LLM stage: each prompt ends as one response, or as one outcome event that says why there is none."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from functools import partial

from msgspec.structs import replace

from reticent.schemas.events import ChatEvent, Outcome, Transcript
from reticent.schemas.outputs import Prompt, Response
from reticent.streams.connectors.base import Connector
from reticent.streams.llm.meter import Meter, OverBudget
from reticent.streams.log import Entry, Partition, entry
from reticent.streams.reply.gathering import Gatherer, transcript_of
from reticent.streams.reply.records import outcome_of, record_of
from reticent.streams.reply.replier import Replier
from reticent.streams.reply.tools.guard import LedgerGuard, rows_due_before
from reticent.streams.stages.budget import GuardedMeter, HourlyBudget
from reticent.streams.stages.chat_queues import ChatQueues, Result
from reticent.streams.stages.erasures import Erasures, Outdated
from reticent.streams.stages.pause import PauseSwitch
from reticent.streams.tasks import together

TYPING_SECONDS = 4.5  # Telegram shows the status for five
TYPING_AT_ONCE = 16  # or a burst of questions would open a connection for each
ORPHAN_SECONDS = 3600

logger = logging.getLogger(__name__)


class LlmStage(ChatQueues[Prompt]):
    """`connectors` is keyed by source. A dry run calls the text model and read-only tools, and nothing else.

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
        erasures: Erasures | None = None,
        gatherer: Gatherer | None = None,
    ) -> None:
        super().__init__(partition, "prompts", Prompt, self._serve, _overflow)
        self._replier, self._pause, self._dry_run = replier, pause, dry_run
        self._connectors = {} if dry_run else connectors
        self._platforms, self._has_callers = connectors, has_callers
        self._erasures = erasures or Erasures()
        self._gatherer = gatherer or Gatherer()
        self._typing_slots = asyncio.Semaphore(TYPING_AT_ONCE)
        limits = (replier.settings.calls_per_hour, replier.settings.tokens_per_hour) if replier else (0, 0)
        self._budget = HourlyBudget(partition, *limits)

    async def run(self) -> None:
        await together([super().run(), self._drop_orphans(), self._gatherer.prepare([self._partition.number])])

    async def _serve(self, prompt: Prompt) -> Result:
        if prompt.kind == "lookup":
            return Result([_entry(await self._gatherer.look_up(prompt))])
        if self._has_callers and self._replier is None and prompt.for_caller:
            return Result()
        meter = GuardedMeter(self._pause, self._budget, prompt.deadline)
        if prompt.kind == "transcript":
            return Result([_entry(await self._transcribe(prompt, meter))], self._budget.rows())
        ledger = LedgerGuard(self._partition, self._pause, prompt)
        meter.tools += ledger.earlier()  # the outcome reports them, even if no reply is written now
        try:
            records = await self._generate(prompt, meter, None if self._dry_run else ledger)
        except TimeoutError:
            # A model that ran the time out has failed, and the asker is told. Time lost in a queue or a pause has not.
            if meter.calls and not self._pause.paused:
                records = [outcome_of(prompt, meter, "failed", "timeout")]
            else:
                records = [outcome_of(prompt, meter, "expired", "deadline")]
        return Result([_entry(record) for record in records], self._budget.rows() | ledger.closing())

    async def _generate(
        self, prompt: Prompt, meter: GuardedMeter, guard: LedgerGuard | None
    ) -> list[Response | ChatEvent]:
        if time.time() >= prompt.deadline:
            raise TimeoutError
        if self._replier is None:
            return [outcome_of(prompt, meter, "failed", "no_llm")]
        if prompt.kind == "image" and self._dry_run:
            logger.info("Dry run: a picture would be drawn for message %r in chat %r", prompt.message, prompt.chat)
            return [outcome_of(prompt, meter, "dry_run")]
        async with asyncio.timeout(prompt.deadline - time.time()):
            await self._pause.wait()
            prompt = await self._with_rights(prompt) if self._replier.servers else prompt
            # An erasure may come while the prompt waits, or while the model writes. It then starts again.
            while not (prompt := await self._erasures.current(prompt)).erased:
                meter.is_outdated = partial(self._erasures.outdate, prompt)
                with suppress(Outdated):
                    async with self._typing(prompt):
                        reply = await self._replier.reply(prompt, self._gatherer, meter, guard)
                    record = record_of(prompt, reply, meter)
                    if isinstance(record, Outcome) or not (await self._erasures.current(record)).erased:
                        return [*reply.events, *reply.reminders, record]
        return [outcome_of(prompt, meter, "declined", "erased")]

    async def _transcribe(self, prompt: Prompt, meter: Meter) -> Transcript:
        """The fold waits for it, so a failure gives an empty one."""
        with suppress(TimeoutError, OverBudget):
            async with asyncio.timeout(prompt.deadline - time.time()):
                await self._pause.wait()
                if not (await self._erasures.current(prompt)).erased:
                    return await self._gatherer.transcribe(prompt, meter)
        return transcript_of(prompt, prompt.message, "")

    async def _with_rights(self, prompt: Prompt) -> Prompt:
        """Intake looks up admins only for commands. A private chat has none, since anybody can open one."""
        abilities, connector = prompt.abilities, self._platforms.get(prompt.source)
        if abilities.admin_tools and not (abilities.is_admin or prompt.private) and connector:
            abilities = replace(abilities, is_admin=await connector.is_admin(prompt, prompt.author))
        return replace(prompt, abilities=abilities)

    async def _drop_orphans(self) -> None:
        """A row of the ledger outlives its prompt when retention removes that between a crash and the restart."""
        while True:
            await asyncio.sleep(ORPHAN_SECONDS)
            if orphans := dict.fromkeys(rows_due_before(self._partition, time.time() - ORPHAN_SECONDS)):
                await self._partition.commit((), orphans)

    @asynccontextmanager
    async def _typing(self, prompt: Prompt) -> AsyncIterator[None]:
        async def keep_typing() -> None:
            connector = self._connectors.get(prompt.source)
            while connector and not prompt.may_decline:  # typing promises an answer
                async with self._typing_slots:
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
