"""The LLM stage: each prompt ends as one response, or as one outcome event that says why there is none."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any

from reticent.schemas.events import FactLearned, Outcome, Status
from reticent.schemas.outputs import Prompt, Request, Response
from reticent.streams.connectors.base import Connector
from reticent.streams.llm.client import LlmClient, LlmFailed, Meter
from reticent.streams.llm.writer import Picture, draw_picture, write_reply
from reticent.streams.log import Entry, Partition, entry
from reticent.streams.stages.budget import GuardedMeter, HourlyBudget, OverBudget
from reticent.streams.stages.chat_queues import ChatQueues, Result
from reticent.streams.stages.pause import PauseSwitch

TYPING_SECONDS = 4.5  # Telegram shows the status for five
FETCH_SECONDS = 20

logger = logging.getLogger(__name__)


class LlmStage(ChatQueues[Prompt]):
    """`connectors` is keyed by source. A dry run calls the text model, but neither a platform nor the image model.

    Where the HTTP API `has_callers` and no model is set, their prompts are left to them.
    """

    def __init__(
        self,
        partition: Partition,
        client: LlmClient | None,
        pause: PauseSwitch,
        connectors: Mapping[str, Connector],
        *,
        dry_run: bool = False,
        has_callers: bool = False,
    ) -> None:
        super().__init__(partition, "prompts", Prompt, self._serve, _overflow)
        self._client, self._pause, self._dry_run = client, pause, dry_run
        self._connectors = {} if dry_run else connectors
        self._platforms, self._has_callers = connectors, has_callers
        limits = (client.settings.calls_per_hour, client.settings.tokens_per_hour) if client else (0, 0)
        self._budget = HourlyBudget(partition, *limits)

    async def _serve(self, prompt: Prompt) -> Result:
        if self._has_callers and self._client is None and prompt.source not in self._platforms:
            return Result()
        meter = GuardedMeter(self._pause, self._budget, prompt.deadline)
        try:
            entries = await self._generate(prompt, meter)
        except TimeoutError:
            # A model that ran the time out has failed, and the asker is told. Time lost in a queue or a pause has not.
            hung = meter.calls and not self._pause.paused
            entries = (
                _ended(prompt, meter, "failed", "timeout") if hung else _ended(prompt, meter, "expired", "deadline")
            )
        except OverBudget:
            entries = _ended(prompt, meter, "failed", "budget")
        except LlmFailed as failure:
            entries = _ended(prompt, meter, "failed", failure.reason)
        return Result(entries, self._budget.rows())

    async def _generate(self, prompt: Prompt, meter: Meter) -> list[Entry]:
        if time.time() >= prompt.deadline:
            raise TimeoutError
        if self._client is None:
            raise LlmFailed("no_llm")
        if prompt.kind == "image" and self._dry_run:
            logger.info("Dry run: a picture would be drawn for message %r in chat %r", prompt.message, prompt.chat)
            return _ended(prompt, meter, "dry_run", "")
        async with asyncio.timeout(prompt.deadline - time.time()):
            await self._pause.wait()
            async with self._typing(prompt):
                if prompt.kind == "image":
                    return _responded(prompt, meter, image=await draw_picture(self._client, prompt, meter))
                pictures = await self._pictures(prompt) if self._client.settings.vision_model else []
                verdict = await write_reply(self._client, prompt, meter, pictures)
        if verdict.fault == "declined":
            return _ended(prompt, meter, "declined", "no_reply")
        if verdict.fault:
            return _ended(prompt, meter, "failed", verdict.fault)
        return _responded(prompt, meter, text=verdict.text) + _learned(prompt, verdict.fact)

    async def _pictures(self, prompt: Prompt) -> list[Picture]:
        if not (connector := self._connectors.get(prompt.source)):
            return []
        fetches = (asyncio.wait_for(connector.fetch_image(ref), FETCH_SECONDS) for ref in prompt.images)
        # Without its picture a question still gets an answer, which says that the model cannot see it.
        return [found for found in await asyncio.gather(*fetches, return_exceptions=True) if isinstance(found, tuple)]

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
    return Result(_ended(prompt, Meter(), "failed", "overflow"))


def _responded(prompt: Prompt, meter: Meter, text: str = "", image: bytes | None = None) -> list[Entry]:
    request = {name: getattr(prompt, name) for name in Request.__struct_fields__}
    return [entry("responses", Response(**request, text=text, image=image, **_cost(meter)))]


def _ended(prompt: Prompt, meter: Meter, status: Status, reason: str) -> list[Entry]:
    if status == "failed":
        logger.warning("No reply to message %r in chat %r: %s", prompt.message, prompt.chat, reason)
    action: dict[str, Any] = {"id": prompt.id, "kind": prompt.kind, "status": status, "reason": reason}
    return [entry("events", Outcome(**_about(prompt), **action, stage="llm", **_cost(meter)))]


def _learned(prompt: Prompt, fact: str) -> list[Entry]:
    return (
        [entry("events", FactLearned(**_about(prompt), user=prompt.author, text=fact, as_of=prompt.ts))] if fact else []
    )


def _about(prompt: Prompt) -> dict[str, Any]:
    now = time.time()
    return {"chat": prompt.chat, "source": prompt.source, "message": prompt.message, "ts": now, "received_ts": now}


def _cost(meter: Meter) -> dict[str, Any]:
    return {"calls": meter.calls, "input_tokens": meter.input_tokens, "output_tokens": meter.output_tokens}
