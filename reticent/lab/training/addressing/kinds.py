"""Teaches the kinds of line: whether a text is for the bot or calls it, and that it is no jab, nudge or "be quiet"."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reticent.processors.routing import AddressingModel, KindModel
from reticent.processors.routing.kinds import MAX_STEP, STEPS_PER_LOGIT, Kinds
from reticent.processors.routing.names import Names
from reticent.processors.routing.taught_kinds import PARTS, SHIFT, TAUGHT, TaughtKinds, phrases_of, words_of
from reticent.schemas.events import Message
from reticent.schemas.reasons import Reason
from reticent.schemas.settings import Bot

KIND_OF = {Reason.ASKED_QUIET: "quiet", Reason.JAB: "jab", Reason.NUDGE: "nudge"}
_UNLIKELY = -16  # a probability of 0.12, which is below the bar of each of those rules
_MARGIN = STEPS_PER_LOGIT
_SHARES = {2: 1, 3: 3}  # by a phrase's words: a longer one is in fewer other texts, so it takes more of a change
_PASSES = 20


class Bound(NamedTuple):
    """A text's score of one kind is to be at least, or at most, this."""

    text: str
    kind: str
    score: int
    is_least: bool


class _Probe(KindModel):
    """Keeps the texts that it is asked about, and shifts their `calls`."""

    def __init__(self, kinds: KindModel, shift: int = 0) -> None:
        self._kinds, self._shift = kinds, shift
        self.read: dict[str, Kinds] = {}

    def is_common(self, word: str) -> bool:
        return self._kinds.is_common(word)

    def score(self, text: str) -> Kinds:
        found = self._kinds.score(text)
        self.read[text] = found._replace(calls=min(max(found.calls + self._shift, -MAX_STEP), MAX_STEP))
        return self.read[text]


def reads_as_for_bot(kinds: KindModel, bot: Bot, message: Message, is_for_bot: bool, least_words: int) -> list[Bound]:
    """The network learns a correction only for moments much like its own. This carries it along with its words."""
    shift = SHIFT if is_for_bot else -SHIFT
    long = {text: found for text, found in _read(kinds, bot, message).items() if len(words_of(text)) >= least_words}
    return [Bound(text, "for_bot", found.for_bot + shift, is_for_bot) for text, found in long.items()]


def is_not_of_kind(kinds: KindModel, bot: Bot, message: Message, kind: str) -> list[Bound]:
    """Empty if the model says so already."""
    likely = [text for text, found in _read(kinds, bot, message).items() if getattr(found, kind) > _UNLIKELY]
    return [Bound(text, kind, _UNLIKELY - _MARGIN, is_least=False) for text in likely]


def calls_by_name(kinds: KindModel, bot: Bot, message: Message, is_call: bool) -> list[Bound]:
    """Empty if the model says so already, or if the name's punctuation and grammar leave it no say."""
    sign = 1 if is_call else -1
    for shift in range(0, 2 * MAX_STEP, STEPS_PER_LOGIT):
        probe = _Probe(kinds, sign * shift)
        if (Names(bot, probe).spot(message).reason is Reason.NAMED) == is_call:
            read = [(text, found.calls) for text, found in probe.read.items() if shift and phrases_of(text)]
            return [Bound(text, "calls", score + sign * _MARGIN, is_call) for text, score in read]
        if not probe.read:
            break
    return []


def taught(model: AddressingModel, bounds: Collection[Bound]) -> AddressingModel:
    """What a text lacks is spread over its phrases, again and again, since texts may share some."""
    if not bounds:
        return model
    untaught = model.kinds
    changes: dict[int, NDArray[np.float64]] = defaultdict(lambda: np.zeros(len(TAUGHT)))
    if isinstance(untaught, TaughtKinds):
        changes.update({phrase: row.astype(float) for phrase, row in untaught.changes.items()})
        untaught = untaught.untaught
    for bound in [*bounds] * _PASSES:
        shares = {phrase: _SHARES[words] for phrase, words in phrases_of(bound.text).items()}
        column, start = [*TAUGHT].index(bound.kind), getattr(untaught.score(bound.text), bound.kind, 0)
        lack = (bound.score - start) * PARTS - sum(changes[phrase][column] for phrase in shares)
        for phrase, share in shares.items() if (lack > 0) == bound.is_least else ():
            changes[phrase][column] += lack * share / sum(shares.values())
    order = sorted(changes)
    table = np.rint([changes[phrase] for phrase in order]).clip(-(2**15), 2**15 - 1).astype(np.int16)
    arrays: dict[str, NDArray[Any]] = {"taught_phrases": np.array(order, np.uint32), "taught_changes": table}
    return AddressingModel(model.arrays | arrays, untaught)


def _read(kinds: KindModel, bot: Bot, message: Message) -> dict[str, Kinds]:
    """The message as the model reads it, and its scores. Empty if it has no words."""
    probe = _Probe(kinds)
    Names(bot, probe).kinds_of(message.text, Names(bot, kinds).spot(message))
    return {text: found for text, found in probe.read.items() if phrases_of(text)}
