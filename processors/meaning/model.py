"""Sixteen logistic heads that share one table of 8-bit weights.

Everything up to the last division by 1,000 is integer arithmetic, and the square root and the logistic curve are
tables. So a text reads the same alone, in any batch and on any machine.
"""

from collections.abc import Sequence
from math import isqrt
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from reticent.processors.meaning.ngrams import ALPHABET_SIZE, MAX_CHARS, TABLE_ROWS, Ngrams, Runs, find_ngrams
from reticent.processors.weights import Arrays, Layout, checked

FORMAT = 1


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
DAMPING = np.array([isqrt(UNIT**2 // (size + 4)) for size in range(MAX_CHARS + 4)])  # UNIT / sqrt(size + 4)
OUTLINE_SHARE = UNIT // 4

_CURVE_MIDDLE = LOGIT_STEPS * LOGIT_LIMIT
_FOREIGN = HEADS.index("foreign")
_EMOJI = np.array([Meaning().emoji, *MOODS.values()], dtype=object)
_RAISE = 128  # makes every weight positive, so that one head cannot borrow from the next
_PIECE = 128  # so many columns of two raised weights cannot overflow 16 bits
_BATCH = 512  # keeps the working arrays in the processor's cache
_LAYOUT: Layout = {
    "alphabet": ((ALPHABET_SIZE,), np.uint32),
    "weights": ((TABLE_ROWS, len(HEADS)), np.int8),
    "gain": ((len(HEADS),), np.int64),
    "bias": ((len(HEADS),), np.int64),
    "curve": ((2 * _CURVE_MIDDLE + 1,), np.int64),
}


class MeaningModel:
    def __init__(self, arrays: Arrays) -> None:
        """Take the contents of a `meaning.npz`; raise ValueError if they are anything else."""
        self.arrays = checked(arrays, "meaning", FORMAT, _LAYOUT)
        self._raised = self.arrays["weights"].view(np.uint8) + np.uint8(_RAISE)

    def read(self, texts: Sequence[str]) -> list[Meaning]:
        meanings: list[Meaning] = []
        for start in range(0, len(texts), _BATCH):
            meanings += self._interpret(find_ngrams(texts[start : start + _BATCH], self.arrays["alphabet"]))
        return meanings

    def logits(self, ngrams: Ngrams) -> NDArray[np.int64]:
        """Return a line for each text and a column for each head, in steps of the curve."""
        body = self._sum(ngrams.characters) + self._sum(ngrams.tokens)
        outline = np.add.reduce(self.arrays["weights"].take(ngrams.outline, axis=0), dtype=np.int64)
        total = body * DAMPING.take(ngrams.sizes)[:, None] + outline * OUTLINE_SHARE
        logits: NDArray[np.int64] = (total * self.arrays["gain"] >> GAIN_BITS) + self.arrays["bias"]
        return logits

    def _sum(self, runs: Runs) -> Any:
        """Add up each text's rows. This is most of the work, so four heads are added at once in one 64-bit word."""
        starts = runs.bounds[:-1]
        if len(starts) == 1:  # packing would cost a lone text more than it saves
            return np.add.reduce(self.arrays["weights"].take(runs.rows, axis=0), (0, 1), np.int64)[None]
        rows = self._raised.take(runs.rows, axis=0)
        columns = np.add(rows[0], rows[1], dtype=np.uint16)
        is_cut = np.zeros(len(columns), np.bool_)
        is_cut[::_PIECE] = is_cut[starts] = True
        cuts = is_cut.nonzero()[0]
        pieces = np.add.reduceat(columns.view(np.uint64), cuts).view(np.uint16)
        raised = np.add.reduceat(pieces, cuts.searchsorted(starts), dtype=np.int64)
        return raised - (2 * _RAISE * (runs.bounds[1:] - starts))[:, None]

    def _interpret(self, ngrams: Ngrams) -> list[Meaning]:
        thousandths = self.arrays["curve"].take(self.logits(ngrams).T + _CURVE_MIDDLE, mode="clip")
        thousandths[0] = 2 * thousandths[0] - 1000
        thousandths *= (thousandths[_FOREIGN] < 500) & ~ngrams.blank
        scores, moods = thousandths[:_FOREIGN], thousandths[_FOREIGN:]
        moods[0] = 500  # the plain reaction takes the spent row, and wins unless a mood is likelier than not
        emoji = _EMOJI.take(moods.argmax(axis=0))
        return list(map(Meaning, *(scores / 1000).tolist(), emoji.tolist()))
