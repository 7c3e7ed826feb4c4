"""The kinds of line as an owner has taught them: each taught phrase moves the scores of any text that has it."""

from itertools import pairwise
from zlib import crc32

import numpy as np

from reticent.processors.routing.kinds import MAX_STEP, NAME_SLOT, STEPS_PER_LOGIT, KindModel, Kinds, grams_of
from reticent.processors.weights import Arrays, Layout

# What can be taught, and which way each moves which scores. Stored weights have a column for each, in this order.
TAUGHT = {
    "for_bot": Kinds(for_bot=1, to_person=-1, to_room=-1, remark=-1),
    "quiet": Kinds(quiet=1),
    "jab": Kinds(jab=1),
    "nudge": Kinds(nudge=1),
    "calls": Kinds(calls=1),
    "always": Kinds(),  # for the bot, or not, whatever the moment
}
SHIFT = 5 * STEPS_PER_LOGIT  # how far one correction moves its own text
PARTS = 16  # a change is in sixteenths of a step of a score

_DIRECTIONS = np.array([*TAUGHT.values()])
_ALWAYS = [*TAUGHT].index("always")
_MAX_WORDS = 12  # the opening of a text tells most about whom it is for
_HASH_MASK = 2**22 - 1  # so short that many phrases fit each hash, which therefore spells none out


def words_of(text: str) -> list[str]:
    return [stem for stem in grams_of(text).stems if stem.isalnum() or stem == NAME_SLOT][:_MAX_WORDS]


def phrases_of(text: str) -> dict[int, int]:
    """The hash and the length of each run of two words, and of three, where either end of the text counts as one."""
    words = words_of(text)
    ended = ["^", *words, "$"]
    runs = [*pairwise(words), *zip(ended, ended[1:], ended[2:], strict=False)]
    return {crc32(" ".join(run).encode()) & _HASH_MASK: len(run) for run in runs}


def layout(arrays: Arrays) -> Layout:
    if "taught_phrases" not in arrays:
        return {}
    count = arrays["taught_phrases"].size
    return {"taught_phrases": ((count,), np.uint32), "taught_changes": ((count, len(TAUGHT)), np.int16)}


class TaughtKinds(KindModel):
    def __init__(self, untaught: KindModel, arrays: Arrays) -> None:
        """It shares the large tables of the model that it wraps."""
        self.untaught: KindModel = untaught.untaught if isinstance(untaught, TaughtKinds) else untaught
        self.changes = dict(zip(arrays["taught_phrases"].tolist(), arrays["taught_changes"].astype(int), strict=True))

    def is_common(self, word: str) -> bool:
        return self.untaught.is_common(word)

    def score(self, text: str) -> Kinds:
        kinds = self.untaught.score(text)
        if not (shifts := self._shifts(text)):
            return kinds
        return Kinds._make((np.dot(shifts, _DIRECTIONS) + kinds).clip(-MAX_STEP, MAX_STEP).tolist())

    def verdict(self, text: str) -> bool | None:
        """Whether it is for the bot, if it has most of the phrases of a text that was taught for every moment."""
        shift = shifts[_ALWAYS] if (shifts := self._shifts(text)) else 0
        return shift > 0 if abs(shift) >= SHIFT * 2 // 3 else None

    def _shifts(self, text: str) -> list[int]:
        changes = [self.changes[phrase] for phrase in phrases_of(text) if phrase in self.changes]
        return (np.sum(changes, 0) // PARTS).tolist() if changes else []
