"""Adapts addressing to an owner's own chats: from their reply links, and from the owner's corrections.

For the links, each active member plays the bot in turn. A reply is judged with its link hidden, and the link says whom
it was for.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
from msgspec.structs import replace

from reticent.lab.training.addressing.corrections import NO_CORRECTIONS, Corrections, Judged, Row
from reticent.lab.training.addressing.network import quantised, refitted, unquantised
from reticent.lab.training.addressing.seat import cases
from reticent.processors.routing import AddressingModel
from reticent.processors.routing.router import LIKELY
from reticent.schemas.errors import ReticentError
from reticent.schemas.events import Message
from reticent.schemas.reasons import FOR_THE_BOT

T = TypeVar("T")

MAX_MESSAGES = 50_000  # the latest of each chat
MAX_PLAYERS = 20  # the most active of each chat
MIN_REPLIES = 100

_HELD_OUT = 0.2
_MAX_ROWS = 8000  # of replies, and of the messages that keep their scores
_CORRECTION_WEIGHT = 20  # an owner's word outweighs many messages that look like it
_SURELY_NOT, _SURELY = 0.1, 0.85  # to fit a correction beyond these would only disturb more of the other messages
_OTHER_WORDS = 40  # for each corrected moment
# How the features begin that tell of the message's own words.
_OF_THE_WORDS = ("reads_as", "opens_with", "lacks_", "has_", "is_", "asks", "size", "subject_words", "shared_with")


class TooFewReplies(ReticentError):
    pass


class Score(NamedTuple):
    precision: float
    recall: float
    f1: float

    @classmethod
    def of(cls, verdicts: Sequence[bool], truths: Sequence[bool]) -> "Score":
        hits = sum(verdict and truth for verdict, truth in zip(verdicts, truths, strict=True))
        said, wanted = sum(verdicts), sum(truths)
        return cls(hits / max(said, 1), hits / max(wanted, 1), 2 * hits / max(said + wanted, 1))


class Reply(NamedTuple):
    evidence: Row | bool  # the network's inputs, or the verdict of a rule
    for_bot: bool


class Links(NamedTuple):
    learning: list[Reply]
    testing: list[Reply]  # the latest fifth of each chat's replies
    others: list[Row]  # the inputs of messages without a link
    learned: int  # replies, as is `held_out`. Each is judged once for each member who plays the bot.
    held_out: int

    def score(self, model: AddressingModel) -> Score:
        verdicts = [each if isinstance(each, bool) else model.judge(each) >= LIKELY for each, _ in self.testing]
        return Score.of(verdicts, [reply.for_bot for reply in self.testing])


NO_LINKS = Links([], [], [], 0, 0)


def find_links(model: AddressingModel, messages: Iterable[Message]) -> Links:
    learning: list[Reply] = []
    testing: list[Reply] = []
    others, learned, tested = [], 0, 0
    for chat in _chats(messages):
        replies = {message.id: message.reply_to_author for message in chat if message.reply_to_author}
        held_out = set(list(replies)[round(len(replies) * (1 - _HELD_OUT)) :])
        learned, tested = learned + len(replies) - len(held_out), tested + len(held_out)
        for message, reply in _judged(chat, replies, model):
            if message in replies:
                (testing if message in held_out else learning).append(reply)
            elif not isinstance(reply.evidence, bool):
                others.append(reply.evidence)
    if learned + tested < MIN_REPLIES or all(isinstance(reply.evidence, bool) for reply in learning):
        raise TooFewReplies(
            f"adapting addressing needs at least {MIN_REPLIES} replies in group chats, some of them soon after their "
            f"parent; this log has {learned + tested} replies"
        )
    return Links(learning, testing, others, learned, tested)


def adapt(
    model: AddressingModel, links: Links = NO_LINKS, corrections: Corrections = NO_CORRECTIONS
) -> AddressingModel:
    """Labelled messages alone would undo the rest, so other messages are held to the scores that they have now."""
    replies = _sample([reply for reply in links.learning if not isinstance(reply.evidence, bool)], _MAX_ROWS)
    others = _sample(links.others, len(replies)) + _sample(corrections.others, _MAX_ROWS)
    others += _with_other_words(model, corrections.judged)
    rows = [(inputs, model.judge(inputs), 1) for inputs in (*model.arrays["anchors"], *others)]
    rows += [(inputs, float(for_bot), 1) for inputs, for_bot in replies]
    rows += [(each.inputs, _target(model, each), _CORRECTION_WEIGHT) for each in corrections.judged]
    network = refitted(unquantised(model.arrays), *map(np.array, zip(*rows, strict=True)))
    reach = model.arrays["reach"].copy()
    for _, addressed, position in corrections.judged:
        if addressed and position:
            reach[position[:-1]] = max(reach[position[:-1]], position[-1] + 1)
    return AddressingModel({**model.arrays, **quantised(network), "reach": reach}, model.kinds)


def _target(model: AddressingModel, judged: Judged) -> float:
    score = model.judge(judged.inputs)
    return max(score, _SURELY) if judged.addressed else min(score, _SURELY_NOT)


def _with_other_words(model: AddressingModel, judged: list[Judged]) -> list[Row]:
    """The corrected moments, as if other things had been said in them.

    Without these, one wrong follow-up would teach the network to pass over all follow-ups.
    """
    anchors, of_words = model.arrays["anchors"], [name.startswith(_OF_THE_WORDS) for name in model.features]
    count = min(len(anchors), _OTHER_WORDS, _MAX_ROWS // max(len(judged), 1))
    random = np.random.default_rng(0)
    return [row for each in judged for row in np.where(of_words, random.choice(anchors, count), each.inputs)]


def _chats(messages: Iterable[Message]) -> Iterator[list[Message]]:
    """Each group chat's messages, with the author of every known parent filled in."""
    chats: dict[str, dict[str, Message]] = defaultdict(dict)
    for message in messages:
        if message.private or message.forwarded:
            continue
        chat = chats[message.key]
        if parent := chat.get(message.reply_to or ""):
            message = replace(message, reply_to_author=parent.author.id)
        chat.setdefault(message.id, message)
    for chat in chats.values():
        yield list(chat.values())[-MAX_MESSAGES:]


def _judged(chat: list[Message], replies: dict[str, str], model: AddressingModel) -> Iterator[tuple[str, Reply]]:
    listeners = {message.id: {replies.get(message.id, ""): 1.0} for message in chat}
    authors = {message.author.id: message.author for message in chat}
    for player, _ in Counter(message.author.id for message in chat).most_common(MAX_PLAYERS):
        for case, label in cases(authors[player], chat, listeners, model):
            found = case.evidence()
            yield (
                case.message.id,
                Reply(model.inputs(found) if isinstance(found, dict) else found in FOR_THE_BOT, bool(label)),
            )


def _sample(rows: list[T], most: int) -> list[T]:
    return rows[:: len(rows) // most + 1] if most else []
