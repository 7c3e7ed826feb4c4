"""Stages texts that are labelled `addressed`. They have no conversation, and the model never judges without one."""

from collections.abc import Iterator, Sequence
from itertools import chain

from reticent.lab.training.addressing import kinds
from reticent.lab.training.addressing.corrections import NO_CORRECTIONS, Corrections, Judged
from reticent.lab.training.addressing.seat import Seat
from reticent.processors.routing import AddressingModel
from reticent.schemas.events import Author, Message
from reticent.schemas.settings import Bot
from reticent.streams.readers.labelled import Labelled

_ASKER, _OTHER, _BOT = Author("asker", "Ada"), Author("other", "Bo"), Author("bot", "Bot")
_QUESTION, _ANSWER = "how does this work?", "You open the settings and turn it on."
# After the bot's answer to the asker: who says the text, after how many seconds, and whether the bot's words are known.
_STAGES = ((_ASKER, 15, True), (_ASKER, 90, True), (_ASKER, 30, False), (_OTHER, 30, True))


def with_phrases(model: AddressingModel, bot: Bot, examples: Sequence[Labelled]) -> AddressingModel:
    """The model with each text taught to read as it is labelled."""
    said = [(Message(chat="c", id="1", ts=0, author=_ASKER, text=each.text), _is_for_bot(each)) for each in examples]
    bounds = [kinds.reads_as_for_bot(model.kinds, bot, message, label, least_words=1) for message, label in said]
    return kinds.taught(model, [*chain.from_iterable(bounds)])


def _is_for_bot(example: Labelled) -> bool:
    return example.labels["addressed"] >= 0.5


def staged(model: AddressingModel, bot: Bot, examples: Sequence[Labelled]) -> Corrections:
    """`ruled` has the texts that a rule decides at every stage."""
    judged, ruled = [], []
    for example in examples:
        found = list(_judged(model, bot, example))
        judged += found
        ruled += [] if found else [example.text]
    return NO_CORRECTIONS._replace(judged=judged, ruled=ruled)


def _judged(model: AddressingModel, bot: Bot, example: Labelled) -> Iterator[Judged]:
    for author, seconds, is_known in _STAGES:
        seat = Seat(Bot(id=_BOT.id, username=bot.username, names=bot.names), model)
        seat.hear(Message(chat="c", id="1", ts=0, author=_ASKER, text=_QUESTION, mentions=(_BOT.id,)))
        answer = _ANSWER if is_known else ""
        seat.hear(Message(chat="c", id="2", ts=3, author=_BOT, text=answer, reply_to="1", reply_to_author=_ASKER.id))
        case = seat.case(Message(chat="c", id="3", ts=3 + seconds, author=author, text=example.text))
        if isinstance(evidence := case.evidence(), dict):
            yield Judged(model.inputs(evidence), _is_for_bot(example), None)
