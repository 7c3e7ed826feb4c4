"""Labelled examples from a recorded chat, in which one participant plays the bot."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from reticent.processors.chat.history import LINE_CHARS, NAME_CHARS
from reticent.processors.routing.features import Features
from reticent.processors.routing.gate import Recent
from reticent.processors.routing.model import AddressingModel
from reticent.processors.routing.router import LIKELY, Route, Router, inferred
from reticent.schemas.events import Author, Message
from reticent.schemas.settings import Bot
from reticent.schemas.state import RECENT_LINES, Line
from reticent.schemas.talk import NEVER, Talk


class Example(NamedTuple):
    message: Message
    evidence: Route | Features  # the verdict of the rules, or the features that are left to the model
    for_bot: bool
    recent: Recent

    def confidence(self, model: AddressingModel) -> float:
        if isinstance(self.evidence, Route):
            return self.evidence.confidence
        return inferred(model, self.evidence, self.recent, self.message, self.message.ts)


class Score(NamedTuple):
    precision: float
    recall: float
    f1: float

    @classmethod
    def of(cls, verdicts: Iterable[bool], examples: Sequence[Example]) -> "Score":
        said = [example.for_bot for verdict, example in zip(verdicts, examples, strict=True) if verdict]
        hits, wanted = sum(said), sum(example.for_bot for example in examples)
        return cls(hits / max(len(said), 1), hits / max(wanted, 1), 2 * hits / max(len(said) + wanted, 1))


class _Recorder(Router):
    """Keeps the features that would have gone to the model."""

    features: Features | None = None

    def infer(self, features: Features, recent: Recent, message: Message, now: float) -> float:
        self.features = features
        return 0.0


def score(model: AddressingModel, examples: Sequence[Example], bar: float = LIKELY) -> Score:
    return Score.of((example.confidence(model) >= bar for example in examples), examples)


def examples_for(
    player: Author, messages: Sequence[Message], answered: Mapping[str, set[str]], model: AddressingModel
) -> Iterator[Example]:
    """Walk one chat as the fold does in a shadow replay, with `player` as the bot.

    `answered` gives the people whom each labelled message answers. Such a message is judged without its reply link.
    """
    names = tuple({player.name, player.name.partition(" ")[0]} - {""})
    router = _Recorder(Bot(id=player.id, username=player.username, names=names), model)
    talk = Talk()
    recent: Recent = ()
    for message in messages:
        author, text, now = message.author, message.text, message.ts
        line = Line(
            *(message.id, now, author.id, author.name[:NAME_CHARS], text[:LINE_CHARS], len(text)),
            *(message.reply_to, message.thread),
        )
        if author.id == player.id:
            line = replace(line, author=message.reply_to_author or "", name="", own=True)
            talk = router.spoke(talk, recent, line)
        else:
            call = router.spot(message)
            if talk.spoke_ts != NEVER and message.id in answered:
                bare = replace(message, reply_to=None, reply_to_author=None)
                verdict = router.route(talk, recent, bare, call, now, False)
                evidence, router.features = router.features or verdict, None
                yield Example(message, evidence, player.id in answered[message.id], recent)
            if route := router.ruled(message, call, message.reply_to_author == player.id):
                talk = router.heard(talk, message, route, now)
        recent = (*recent[1 - RECENT_LINES :], line)
