"""Reads who thinks what in a dialogue: a main agent, three narrow ones that check it, and a reflection."""

import asyncio
from collections.abc import Callable, Sequence
from enum import IntEnum
from functools import partial
from typing import Any, Literal, NamedTuple, TypeVar, get_args

from reticent.processors.aspects import answers, prompts
from reticent.processors.aspects.answers import Agent, Link, Quadruple, Schema
from reticent.processors.aspects.consistency import Review, merge, reward
from reticent.processors.aspects.dialogue import Dialogue
from reticent.processors.aspects.prompts import Turn
from reticent.processors.aspects.spans import attributed, grounded
from reticent.processors.aspects.windows import insight_of
from reticent.schemas.deployment import Aspects, Llm
from reticent.schemas.events import Insight
from reticent.schemas.outputs import Window
from reticent.streams.llm.client import LlmClient, LlmFailed, Meter

T = TypeVar("T")

USUAL_CALLS = 4  # the main agent and one review
MAX_CALLS = 16  # eight questions, each asked twice
MALFORMED, CALL_LIMIT = "malformed", "call_limit"
_REFUSED_OPTIONS = ("http_400", "http_413", "http_422")
_NO_ANSWER = ("empty", "max_tokens", "content_filter", "refusal")


def windows_at_once(settings: Llm) -> int:
    """A window makes three calls at once, so this leaves most of `llm.concurrency` to replies."""
    return max(1, settings.concurrency // 8)


class _WindowMeter(Meter):
    """Holds one window to its limit, whatever the client's own retries, and passes all on to the caller's meter."""

    def __init__(self, outer: Meter) -> None:
        super().__init__()
        self._outer = outer

    async def before_call(self) -> None:
        if self.calls >= MAX_CALLS:
            raise LlmFailed(CALL_LIMIT)
        await super().before_call()
        await self._outer.before_call()

    def spent(self, input_tokens: int, output_tokens: int) -> None:
        super().spent(input_tokens, output_tokens)
        self._outer.spent(input_tokens, output_tokens)


class _Constraint(IntEnum):
    """How tightly a server can hold its output. Spans are checked against the dialogue afterwards in any case."""

    SPANS = 0
    SHAPE = 1
    NONE = 2


class Draft(NamedTuple):
    """A result, the reward that its review gave, and what the window had cost before that review."""

    quadruples: tuple[Quadruple, ...]
    reward: float
    calls: int
    input_tokens: int
    output_tokens: int


class AspectResult(NamedTuple):
    path: Literal["accepted", "reflected", "merged"]
    drafts: tuple[Draft, ...]  # the main agent's, then the reflected and the merged one if it came to that

    @property
    def reward(self) -> float:
        return self.drafts[-1].reward

    def insight(self, window: Window) -> Insight:
        return insight_of(window, attributed(self.drafts[-1].quadruples, window.lines), self.reward, self.path)


class AspectReader:
    def __init__(self, client: LlmClient, settings: Aspects) -> None:
        self._client, self.alpha = client, settings.alpha
        self.model = settings.model or client.settings.model
        self._constraint = _Constraint.SPANS

    async def read(self, dialogue: Dialogue, meter: Meter) -> AspectResult:
        """It raises `LlmFailed` when the server fails, or when the main agent's first answer cannot be read."""
        meter = _WindowMeter(meter)

        async def reviewed(extracted: Sequence[Quadruple]) -> tuple[Draft, Review]:
            result, cost = grounded(extracted, dialogue), (meter.calls, meter.input_tokens, meter.output_tokens)
            review = await self._review(dialogue, result, meter)
            return Draft(result, reward(result, review), *cost), review

        # 1. The main agent extracts, and its input and output are its memory.
        extracted = await self._extract(prompts.extraction(dialogue), dialogue, meter)
        if extracted is None:
            raise LlmFailed(MALFORMED)

        # 2 to 4. The narrow agents answer, and their agreement is the reward.
        first, review = await reviewed(extracted)
        if first.reward >= self.alpha:
            return AspectResult("accepted", (first,))

        # 5. The main agent reflects. If it cannot be understood, its first result and that review stand.
        reflected = await self._extract(prompts.reflection(dialogue, extracted), dialogue, meter)

        # 6. The narrow agents answer again, and have the last word.
        second, review = (first, review) if reflected is None else await reviewed(reflected)
        if second.reward >= self.alpha:
            return AspectResult("reflected", (first, second))
        merged = second._replace(quadruples=grounded(merge(second.quadruples, review), dialogue))
        return AspectResult("merged", (first, second, merged))

    async def _extract(self, turns: Sequence[Turn], dialogue: Dialogue, meter: Meter) -> list[Quadruple] | None:
        if not dialogue.voices():
            return []
        return await self._ask(turns, partial(answers.extraction_schema, dialogue), answers.read_extraction, meter)

    async def _review(self, dialogue: Dialogue, result: Sequence[Quadruple], meter: Meter) -> Review:
        """An agent that cannot be understood confirms nothing. An empty result leaves nothing to ask about."""
        if not result:
            return Review()

        async def ask(agent: Agent) -> Sequence[Link]:
            turns, schema = (
                prompts.question(agent, dialogue, result),
                partial(answers.links_schema, agent, dialogue, result),
            )
            return await self._ask(turns, schema, partial(answers.read_links, agent), meter) or ()

        agents = [asyncio.create_task(ask(agent)) for agent in get_args(Agent)]
        try:
            return Review(*await asyncio.gather(*agents))
        finally:
            for agent in agents:
                agent.cancel()
            await asyncio.gather(*agents, return_exceptions=True)

    async def _ask(
        self, turns: Sequence[Turn], schema: Callable[[bool], Schema], parse: Callable[[str], T | None], meter: Meter
    ) -> T | None:
        """None when the answer is malformed twice."""
        text = await self._complete(turns, schema, meter)
        if (answer := parse(text)) is not None:
            return answer
        return parse(await self._complete(prompts.correction(turns, text), schema, meter))

    async def _complete(self, turns: Sequence[Turn], schema: Callable[[bool], Schema], meter: Meter) -> str:
        """A refused request is sent again with a looser constraint."""
        messages, constraint = [turn._asdict() for turn in turns], self._constraint
        while True:
            options: dict[str, Any] = {"model": self.model, "temperature": 0}
            if constraint is not _Constraint.NONE:
                options["schema"] = schema(constraint is _Constraint.SPANS)
            try:
                text = await self._client.complete(messages, meter, **options)
            except LlmFailed as failure:
                if failure.reason in _NO_ANSWER:
                    return ""
                if failure.reason not in _REFUSED_OPTIONS or constraint is _Constraint.NONE:
                    raise
                constraint = _Constraint(constraint + 1)
            else:
                # Only a looser request that works shows that the constraint was at fault, and not this dialogue.
                self._constraint = max(self._constraint, constraint)
                return text
