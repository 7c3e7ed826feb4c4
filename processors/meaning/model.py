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

FORMAT = 3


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
MOODS = {"grateful": "❤", "amused": "😁", "impressed": "🔥"}
SIGH = "😢"  # for a cold tone
# One linear head cannot weigh long, warm thanks against a short "but it fails". So `grateful` finds the thanks,
# `closing` says that nothing beside them needs an answer, and a text that passes both is low value too.
HEADS = (*SCORES, "foreign", *MOODS, "closing")

LOGIT_STEPS, LOGIT_LIMIT = 64, 8  # the curve has 64 entries for each unit of logit, from -8 to 8
GAIN_BITS = 24  # each head scales its weights by a gain, which has this many fractional bits
UNIT = 1024  # 1.0 in fixed point
# The sum of a text's n-grams is multiplied by UNIT / sqrt(size + 4), so that length alone makes no score extreme.
DAMPING = np.array([isqrt(UNIT**2 // (size + 4)) for size in range(MAX_SIZE + 1)])
UNDAMPED = UNIT // 4  # the factor of a text's last token and of its size, which matter as much in a long text
# After the hashed rows, the table has one for each class of size.
_SIZE_STEPS = [4, 5, 6, 7, 9, 11, 14, 18, 23, 30, 40, 60, 100, 150, 220, 320, 450, 650, 900]
SIZE_ROWS = 2**HASH_BITS + np.searchsorted(_SIZE_STEPS, range(MAX_SIZE + 1), "right")
TABLE_ROWS = int(SIZE_ROWS[-1]) + 1

_CURVE_MIDDLE = LOGIT_STEPS * LOGIT_LIMIT
_TONE, _LOW_VALUE, _FOREIGN, _GRATEFUL, _CLOSING = map(
    HEADS.index, ("tone", "low_value", "foreign", "grateful", "closing")
)
_SIGH_STEP = 2 * _CURVE_MIDDLE - LOGIT_STEPS  # less the tone's step, it passes the middle below a tone of -0.46
_NEUTRAL = Meaning()
_EMOJI = np.array([_NEUTRAL.emoji, *MOODS.values(), SIGH], dtype=object)
_OFFSET = 128  # makes every weight positive, so that packed sums cannot borrow from one another
_MAX_RUN = 128  # the most columns whose unsigned weights can be added in 16 bits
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
        self.arrays = checked(_upgraded(arrays), "meaning", FORMAT, _LAYOUT)
        self._weights, gain, bias, curve = (self.arrays[name] for name in ("weights", "gain", "bias", "curve"))
        self._unsigned = self._weights.view(np.uint8) + np.uint8(_OFFSET)
        # Whatever depends on a text's size alone is computed here, in a row for each size.
        self._ngram_gain, self._ending_gain = DAMPING[:, None] * gain, UNDAMPED * gain[None]
        self._base = self._weights[SIZE_ROWS] * self._ending_gain + (bias + _CURVE_MIDDLE << GAIN_BITS)
        self._base[BLANK_SIZE, _FOREIGN] = 2**62  # a blank text is read as foreign, and so as neutral
        self._probabilities = (curve / 1000).astype(object)
        self._tones = ((2 * curve - 1000) / 1000).astype(object)

    def read(self, texts: Sequence[str]) -> list[Meaning]:
        meanings: list[Meaning] = []
        for start in range(0, len(texts), BATCH):
            meanings += self._interpret(find_ngrams(texts[start : start + BATCH], self.arrays["alphabet"]))
        return meanings

    def steps(self, ngrams: Ngrams) -> NDArray[np.int64]:
        """Return the logits as indices into the curve: a row for each text and a column for each head."""
        total: NDArray[np.int64] = self._sum(ngrams) * self._ngram_gain.take(ngrams.sizes, 0)
        total += self._weights.take(ngrams.endings, 0) * self._ending_gain
        total += self._base.take(ngrams.sizes, 0)
        return total >> GAIN_BITS

    def _sum(self, ngrams: Ngrams) -> Any:
        """Add up each text's rows. This is most of the work, so four heads are added at once in one 64-bit word."""
        starts = ngrams.starts
        if len(starts) == 1:  # packing would cost a lone text more than it saves
            return np.add.reduceat(self._weights.take(ngrams.rows.ravel(), 0), starts, dtype=np.int64)
        rows = self._unsigned.take(ngrams.rows, 0)
        columns = np.add(rows[0], rows[1], dtype=np.uint16)
        is_cut = np.zeros(len(columns), np.bool_)
        is_cut[::_MAX_RUN] = is_cut[starts] = True
        cuts = is_cut.nonzero()[0]
        runs = np.add.reduceat(columns.view(np.uint64), cuts).view(np.uint16)
        sums = np.add.reduceat(runs, cuts.searchsorted(starts), dtype=np.int64)
        return sums - (2 * _OFFSET * ngrams.sizes)[:, None]

    def _interpret(self, ngrams: Ngrams) -> list[Meaning]:
        steps = self.steps(ngrams).T
        steps[_LOW_VALUE] = np.maximum(steps[_LOW_VALUE], np.minimum(steps[_GRATEFUL], steps[_CLOSING]))
        tones = self._tones.take(steps[_TONE], mode="clip").tolist()
        *scores, foreign = self._probabilities.take(steps[1 : _FOREIGN + 1], mode="clip").tolist()
        # The rows around the moods are reused: for the default emoji, at a probability of 0.5, and for the sigh.
        steps[_FOREIGN], steps[_CLOSING] = _CURVE_MIDDLE, _SIGH_STEP - steps[_TONE]
        emoji = _EMOJI[steps[_FOREIGN:].argmax(0)].tolist()
        meanings = map(Meaning, tones, *scores, emoji)
        return [meaning if chance < 0.5 else _NEUTRAL for meaning, chance in zip(meanings, foreign, strict=True)]


def _upgraded(arrays: Arrays) -> Arrays:
    """Format 2 has another head in the place of `closing`. With it switched off, the scores are as they were."""
    if "format" not in arrays or arrays["format"].tolist() != 2:
        return arrays
    old = checked(arrays, "meaning", 2, _LAYOUT)
    is_closing = np.arange(len(HEADS)) == _CLOSING
    gain, bias = np.where(is_closing, 0, old["gain"]), np.where(is_closing, -_CURVE_MIDDLE, old["bias"])
    return old | {"format": np.array(FORMAT), "gain": gain, "bias": bias}
