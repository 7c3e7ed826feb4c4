"""Sixteen logistic heads that share one table of 8-bit weights.

It is all integer arithmetic, and the square root and the logistic curve are
tables. So a text reads the same alone, in any batch and on any machine.
"""

from collections.abc import Sequence
from math import isqrt
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from reticent.processors.meaning.ngrams import (
    ALPHABET_SIZE,
    BATCH,
    BLANK_SIZE,
    HASH_BITS,
    MAX_SIZE,
    Ngrams,
    find_ngrams,
)
from reticent.processors.weights import Arrays, Layout, checked

FORMAT = 2


class Meaning(msgspec.Struct, frozen=True, gc=False):
    """Tone is in [-1, 1] and the other numbers in [0, 1], all to three decimals. The defaults are neutral."""

    tone: float = 0.0
    conflict: float = 0.0
    uncertainty: float = 0.0
    support: float = 0.0  # how much of it the writer needs
    risk: float = 0.0  # a dangerous or improper request
    low_value: float = 0.0  # a mere acknowledgement
    distress: float = 0.0  # self-harm or an acute crisis
    question: float = 0.0  # asks for information or help
    unfinished: float = 0.0  # a fragment that its author will continue
    assent: float = 0.0  # a yes or a no that would answer a question
    image_request: float = 0.0
    emoji: str = "👍"  # the reaction that would suit it


SCORES = Meaning.__struct_fields__[:-1]
MOODS = {"grateful": "❤", "amused": "😁", "impressed": "🔥", "sorry": "😢"}
HEADS = (*SCORES, "foreign", *MOODS)

LOGIT_STEPS, LOGIT_LIMIT = 64, 8  # the curve has 64 entries for each unit of logit, from -8 to 8
GAIN_BITS = 24
UNIT = 1024
DAMPING = np.array([isqrt(UNIT**2 // (size + 4)) for size in range(MAX_SIZE + 1)])  # UNIT / sqrt(size + 4)
OUTLINE_SHARE = UNIT // 4  # a text's ending and its size are not damped, as they say as much of a long text
# After the hashed rows, the table has one for each class of size.
_SIZE_STEPS = [4, 5, 6, 7, 9, 11, 14, 18, 23, 30, 40, 60, 100, 150, 220, 320, 450, 650, 900]
SIZE_ROWS = 2**HASH_BITS + np.searchsorted(_SIZE_STEPS, range(MAX_SIZE + 1), "right")
TABLE_ROWS = int(SIZE_ROWS[-1]) + 1

_CURVE_MIDDLE = LOGIT_STEPS * LOGIT_LIMIT
_FOREIGN = HEADS.index("foreign")
_NEUTRAL = Meaning()
_EMOJI = np.array([_NEUTRAL.emoji, *MOODS.values()], dtype=object)
_RAISE = 128  # makes every weight positive, so that one head cannot borrow from the next
_PIECE = 128  # so many columns of two raised weights cannot overflow 16 bits
_LAYOUT: Layout = {
    "alphabet": ((ALPHABET_SIZE,), np.dtype("<u2")),
    "weights": ((TABLE_ROWS, len(HEADS)), np.int8),
    "gain": ((len(HEADS),), np.int64),
    "bias": ((len(HEADS),), np.int64),
    "curve": ((2 * _CURVE_MIDDLE + 1,), np.int64),
}


class MeaningModel:
    def __init__(self, arrays: Arrays) -> None:
        """Take the contents of a `meaning.npz`; raise ValueError if they are anything else."""
        self.arrays = checked(arrays, "meaning", FORMAT, _LAYOUT)
        self._weights, gain, bias, curve = (self.arrays[name] for name in ("weights", "gain", "bias", "curve"))
        self._raised = self._weights.view(np.uint8) + np.uint8(_RAISE)
        # Whatever depends on a text's size alone is worked out here, a line for each size.
        self._body_gain, self._outline_gain = DAMPING[:, None] * gain, OUTLINE_SHARE * gain[None]
        self._base = self._weights[SIZE_ROWS] * self._outline_gain + (bias + _CURVE_MIDDLE << GAIN_BITS)
        self._base[BLANK_SIZE, _FOREIGN] = 2**62  # a blank text is in no language that we know
        self._shares, self._tones = (curve / 1000).astype(object), ((2 * curve - 1000) / 1000).astype(object)

    def read(self, texts: Sequence[str]) -> list[Meaning]:
        meanings: list[Meaning] = []
        for start in range(0, len(texts), BATCH):
            meanings += self._interpret(find_ngrams(texts[start : start + BATCH], self.arrays["alphabet"]))
        return meanings

    def steps(self, ngrams: Ngrams) -> NDArray[np.int64]:
        """Return the logits as places on the curve: a line for each text and a column for each head."""
        total: NDArray[np.int64] = self._sum(ngrams) * self._body_gain.take(ngrams.sizes, 0)
        total += self._weights.take(ngrams.endings, 0) * self._outline_gain
        total += self._base.take(ngrams.sizes, 0)
        return total >> GAIN_BITS

    def _sum(self, ngrams: Ngrams) -> Any:
        """Add up each text's rows. This is most of the work, so four heads are added at once in one 64-bit word."""
        starts = ngrams.starts
        if len(starts) == 1:  # packing would cost a lone text more than it saves
            return np.add.reduceat(self._weights.take(ngrams.rows.ravel(), 0), starts, dtype=np.int64)
        rows = self._raised.take(ngrams.rows, 0)
        columns = np.add(rows[0], rows[1], dtype=np.uint16)
        is_cut = np.zeros(len(columns), np.bool_)
        is_cut[::_PIECE] = is_cut[starts] = True
        cuts = is_cut.nonzero()[0]
        pieces = np.add.reduceat(columns.view(np.uint64), cuts).view(np.uint16)
        raised = np.add.reduceat(pieces, cuts.searchsorted(starts), dtype=np.int64)
        return raised - (2 * _RAISE * ngrams.sizes)[:, None]

    def _interpret(self, ngrams: Ngrams) -> list[Meaning]:
        steps = self.steps(ngrams).T
        tones = self._tones.take(steps[0], mode="clip").tolist()
        *scores, foreign = self._shares.take(steps[1 : _FOREIGN + 1], mode="clip").tolist()
        steps[_FOREIGN] = _CURVE_MIDDLE  # the plain reaction takes the spent row, and wins unless a mood is likely
        emoji = _EMOJI[steps[_FOREIGN:].argmax(0)].tolist()
        meanings = map(Meaning, tones, *scores, emoji)
        return [meaning if share < 0.5 else _NEUTRAL for meaning, share in zip(meanings, foreign, strict=True)]
