"""Reads the windows of a log with an LLM, keeping each result as it comes, and sums them up by entity."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence

from msgspec import Struct

from reticent.lab.opinion_cache import Progress
from reticent.lab.terminal import bold, plain, tell
from reticent.processors.aspects.dialogue import Dialogue
from reticent.processors.aspects.spans import canonical
from reticent.schemas.deployment import Deployment
from reticent.schemas.errors import ReticentError
from reticent.schemas.events import Insight, Polarity
from reticent.schemas.outputs import Window
from reticent.streams.llm.aspects import CALL_LIMIT, MALFORMED, AspectReader, windows_at_once
from reticent.streams.llm.client import LlmClient, LlmFailed, Meter
from reticent.streams.tasks import together

# Any other failure is the server's, and would strike the remaining windows too.
_FAULTS_OF_ONE_WINDOW = (MALFORMED, CALL_LIMIT, "http_400", "http_413")
_SIGNS = {"positive": "+", "negative": "−", "neutral": "·"}


async def read_all(
    windows: Sequence[Window], deployment: Deployment, progress: Progress, advance: Callable[[], None]
) -> Meter:
    meter, waiting = Meter(), iter(windows)

    async def work(reader: AspectReader) -> None:
        for window in waiting:
            try:
                progress.add((await reader.read(Dialogue(window.lines, window.overlap), meter)).insight(window))
            except LlmFailed as failure:
                if failure.reason not in _FAULTS_OF_ONE_WINDOW:
                    raise ReticentError(
                        f"the model failed ({failure.reason}); `reticent doctor` checks the LLM's settings. "
                        "The same command goes on from here"
                    ) from None
                first, last = window.lines[0].id, window.lines[-1].id
                tell(f"chat {window.chat}, messages {first} to {last}: no usable answer ({failure.reason})")
            advance()

    client = LlmClient(deployment.llm)
    try:
        reader = AspectReader(client, deployment.aspects)
        await together(work(reader) for _ in range(windows_at_once(deployment.llm)))
    finally:
        await client.close()
    return meter


class Remark(Struct, frozen=True):
    speaker: str
    name: str
    opinion: str
    polarity: Polarity
    mention: str | None
    messages: tuple[str, ...]
    reward: float
    path: str


class Entity(Struct, frozen=True):
    chat: str
    source: str
    entity: str
    opinions: list[Remark]


def by_entity(windows: Sequence[Window], insights: Mapping[str, Insight]) -> list[Entity]:
    """Chat by chat, the most discussed first."""
    entities: dict[tuple[str, str, str], Entity] = {}
    for window in windows:
        if (insight := insights.get(window.id)) is None:
            continue
        names = {line.author: line.name for line in window.lines}
        for said in insight.opinions:
            first = Entity(window.chat, window.source, said.entity, [])
            entities.setdefault((window.source, window.chat, canonical(said.entity)), first).opinions.append(
                Remark(
                    *(said.speaker, names[said.speaker], said.opinion, said.polarity, said.mention, said.messages),
                    *(insight.reward, insight.path),
                )
            )
    return sorted(entities.values(), key=lambda entity: (entity.source, entity.chat, -len(entity.opinions)))


def drawn(entities: Sequence[Entity], titles: Mapping[str, str], min_reward: float) -> Iterator[str]:
    chat = None
    for entity in entities:
        if chat != (chat := (entity.source, entity.chat)):
            yield from (bold(f"Chat {plain(titles.get(entity.chat, entity.chat))}"), "")
        tally = Counter(remark.polarity for remark in entity.opinions)
        yield f"{bold(plain(entity.entity))}: " + ", ".join(f"{count} {sign}" for sign, count in tally.most_common())
        for remark in entity.opinions:
            mention = f', as "{remark.mention}"' if remark.mention else ""
            doubt = ", unconfirmed" if remark.reward < min_reward else ""
            said = f'{remark.name}: "{remark.opinion}"{mention} (message {remark.messages[0]}{doubt})'
            yield f"  {_SIGNS[remark.polarity]} {plain(said)}"
        yield ""
    if not entities:
        yield "No opinions found."
