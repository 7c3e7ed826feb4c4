"""Reads who thinks what in a dialogue: a main agent, three narrow ones that check it, and a reflection."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeVar, get_args

from msgspec import Struct

from reticent.processors.aspects import prompts
from reticent.processors.aspects.answers import Agent, Extraction, Links, Quadruple, parse, schema_of
from reticent.processors.aspects.consistency import Review, merge, reward
from reticent.processors.aspects.prompts import Turn
from reticent.processors.aspects.spans import attributed, grounded
from reticent.schemas.deployment import Aspects, Llm
from reticent.schemas.events import Insight
from reticent.schemas.outputs import Window
from reticent.schemas.state import Line
from reticent.streams.llm.client import LlmClient, LlmFailed, Meter

S = TypeVar("S", bound=Struct)

USUAL_CALLS = 4  # the main agent and one review
MAX_CALLS = 16  # eight questions, each asked twice
MALFORMED, CALL_LIMIT = "malformed", "call_limit"
_REFUSED_OPTIONS = ("http_400", "http_422")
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


class Draft(NamedTuple):
    """A result, and what the window had cost when it was reached."""

    quadruples: tuple[Quadruple, ...]
    calls: int
    tokens: int


class AspectResult(NamedTuple):
    path: Literal["accepted", "reflected", "merged"]
    reward: float  # of the last review
    drafts: tuple[Draft, ...]  # the main agent's, then the reflected and the merged one if it came to that

    def insight(self, window: Window) -> Insight:
        return Insight(
            source=window.source,
            chat=window.chat,
            id=window.id,
            ts=window.ts,
            as_of=window.ts,
            opinions=attributed(self.drafts[-1].quadruples, window.lines),
            reward=self.reward,
            path=self.path,
        )


class AspectReader:
    def __init__(self, client: LlmClient, settings: Aspects) -> None:
        self._client, self._alpha = client, settings.alpha
        self.model = settings.model or client.settings.model
        self._constrained = True

    async def read(self, lines: Sequence[Line], meter: Meter) -> AspectResult:
        """It raises `LlmFailed` when the server fails, or when the main agent's first answer cannot be read."""
        meter = _WindowMeter(meter)

        def draft(quadruples: Sequence[Quadruple]) -> Draft:
            return Draft(grounded(quadruples, lines), meter.calls, meter.input_tokens + meter.output_tokens)

        # 1. The main agent extracts, and its input and output are its memory.
        asked = prompts.extraction(lines)
        extracted = await self._ask(asked, Extraction, 2 * len(lines), meter)
        if extracted is None:
            raise LlmFailed(MALFORMED)
        first = draft(extracted.quadruples)

        # 2 to 4. The narrow agents answer, and their agreement is the reward.
        review = await self._review(lines, first.quadruples, meter)
        if (score := reward(first.quadruples, review)) >= self._alpha:
            return AspectResult("accepted", score, (first,))

        # 5. The main agent reflects. If it cannot be understood, its first result and that review stand.
        reflected = await self._ask(prompts.reflection(asked, extracted), Extraction, 2 * len(lines), meter)
        second = draft((reflected or extracted).quadruples)

        # 6. The narrow agents answer again, and have the last word.
        if reflected is not None:
            review = await self._review(lines, second.quadruples, meter)
        if (score := reward(second.quadruples, review)) >= self._alpha:
            return AspectResult("reflected", score, (first, second))
        return AspectResult("merged", score, (first, second, draft(merge(second.quadruples, review))))

    async def _review(self, lines: Sequence[Line], result: Sequence[Quadruple], meter: Meter) -> Review:
        """An agent that cannot be understood confirms nothing. An empty result leaves nothing to ask about."""
        if not result:
            return Review()
        questions = (prompts.question(agent, lines, result) for agent in get_args(Agent))
        agents = [asyncio.create_task(self._ask(question, Links, len(result), meter)) for question in questions]
        try:
            return Review(*(answer.links if answer else () for answer in await asyncio.gather(*agents)))
        finally:
            for agent in agents:
                agent.cancel()
            await asyncio.gather(*agents, return_exceptions=True)

    async def _ask(self, turns: Sequence[Turn], kind: type[S], most: int, meter: Meter) -> S | None:
        """None when the answer is malformed twice."""
        schema = schema_of(kind, most)
        text = await self._complete(turns, schema, meter)
        return parse(text, kind) or parse(await self._complete(prompts.correction(turns, text), schema, meter), kind)

    async def _complete(self, turns: Sequence[Turn], schema: Mapping[str, Any], meter: Meter) -> str:
        messages = [turn._asdict() for turn in turns]
        try:
            if self._constrained:
                try:
                    return await self._client.complete(messages, meter, model=self.model, schema=schema, temperature=0)
                except LlmFailed as failure:
                    if failure.reason not in _REFUSED_OPTIONS:
                        raise
            text = await self._client.complete(messages, meter, model=self.model)
        except LlmFailed as failure:
            if failure.reason not in _NO_ANSWER:
                raise
            return ""
        # Only a plain request that works shows that the options were at fault, and not this dialogue.
        self._constrained = False
        return text
