"""Adapts addressing to an owner's own chats, where every use of the reply button is a free label.

Each active member plays the bot in turn. A reply is judged with its link hidden, and the link says who it was for.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from reticent.lab.training.addressing import fitting
from reticent.lab.training.addressing.examples import Example, Score, examples_for, score
from reticent.processors.routing.features import Features
from reticent.processors.routing.model import AddressingModel
from reticent.schemas.errors import ReticentError
from reticent.schemas.events import Message

MAX_MESSAGES = 50_000  # the latest of each chat
MAX_PLAYERS = 20  # the most active of each chat
MIN_REPLIES = 100
_HELD_OUT = 0.2
_SCHEDULE = fitting.Schedule(epochs=20, rate=0.002, pull=1.0)


class Adapted(NamedTuple):
    model: AddressingModel
    learned: int  # replies, as is `held_out`
    held_out: int
    before: Score
    after: Score


def adapt(model: AddressingModel, messages: Iterable[Message]) -> Adapted:
    """Learn from the earlier replies of each chat, and score both models on the latest fifth."""
    learning: list[Example] = []
    testing: list[Example] = []
    unlinked: list[Features] = []
    for chat in _chats(messages):
        replies = [message.id for message in chat if message.reply_to_author]
        held_out = set(replies[round(len(replies) * (1 - _HELD_OUT)) :])
        for example in _examples(chat, model):
            if example.message.reply_to_author:
                (testing if example.message.id in held_out else learning).append(example)
            elif isinstance(example.evidence, dict):
                unlinked.append(example.evidence)
    labelled = [(each.evidence, each.for_bot) for each in learning if isinstance(each.evidence, dict)]
    learned, tested = (len({(each.message.key, each.message.id) for each in part}) for part in (learning, testing))
    if learned + tested < MIN_REPLIES or not labelled:
        raise ReticentError(
            f"adapting addressing needs at least {MIN_REPLIES} replies in group chats, some of them soon after their "
            f"parent; this log has {learned + tested} replies"
        )
    # Replies alone would teach that everything answers someone. So as many other messages keep their old scores.
    anchors = unlinked[:: len(unlinked) // len(labelled) + 1]
    adapted = _refit(model, [*labelled, *((features, model.probability(features)) for features in anchors)])
    return Adapted(adapted, learned, tested, score(model, testing), score(adapted, testing))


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


def _examples(chat: list[Message], model: AddressingModel) -> Iterator[Example]:
    answered = {message.id: {message.reply_to_author or ""} for message in chat}
    authors = {message.author.id: message.author for message in chat}
    for player, _ in Counter(message.author.id for message in chat).most_common(MAX_PLAYERS):
        yield from examples_for(authors[player], chat, answered, model)


def _refit(model: AddressingModel, rows: list[tuple[Features, float]]) -> AddressingModel:
    inputs, shift, stretch = fitting.standardised(fitting.matrix([features for features, _ in rows]))
    targets = np.array([target for _, target in rows], np.float32)
    start = fitting.rescaled(fitting.unquantised(model), -shift / stretch, 1 / stretch)
    network = fitting.descend(start, start, inputs, targets, _SCHEDULE, seed=0)
    return fitting.quantised(fitting.rescaled(network, shift, stretch))
