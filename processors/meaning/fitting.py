"""The model as real numbers: the matrix that its weights multiply, and the way back to integers."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reticent.processors.meaning.model import DAMPING, GAIN_BITS, LOGIT_STEPS, OUTLINE_SHARE, SIZE_ROWS, UNIT
from reticent.processors.meaning.ngrams import BATCH, Codes, find_ngrams
from reticent.processors.weights import Arrays

Floats = NDArray[np.float64]
_GAIN_UNIT = UNIT / LOGIT_STEPS / 2**GAIN_BITS  # what a weight of 1 with a gain of 1 adds to a logit


class Entries(NamedTuple):
    """A sparse matrix with a line for each text and a column for each table row. Repeated entries add up."""

    texts: NDArray[np.intp]
    rows: NDArray[np.intp]
    values: Floats


def design_matrix(texts: Sequence[str], alphabet: Codes) -> Entries:
    parts = []
    for start in range(0, len(texts), BATCH):
        ngrams = find_ngrams(texts[start : start + BATCH], alphabet)
        numbers = start + np.arange(len(ngrams.sizes))
        owners, damping = np.repeat(numbers, ngrams.sizes), np.repeat(DAMPING[ngrams.sizes], ngrams.sizes)
        share = np.full(len(numbers), OUTLINE_SHARE)
        parts += [(owners, rows, damping) for rows in ngrams.rows]
        parts += [(numbers, rows, share) for rows in (ngrams.endings, SIZE_ROWS[ngrams.sizes])]
    owners, rows, values = (np.concatenate(column) for column in zip(*parts, strict=True))
    return Entries(owners, rows, values / UNIT)


def quantise(weights: Floats, bias: Floats, least_gain: NDArray[np.int64] | int = 1) -> dict[str, NDArray[Any]]:
    """Round real weights, a column for each head, to the arrays that the model reads."""
    gain = np.maximum(np.ceil(np.abs(weights).max(axis=0) / 127 / _GAIN_UNIT), least_gain)
    return {
        "weights": np.rint(weights / (gain * _GAIN_UNIT)).astype(np.int8, order="C"),
        "gain": gain.astype(np.int64),
        "bias": np.rint(bias * LOGIT_STEPS).astype(np.int64),
    }


def unquantise(arrays: Arrays) -> tuple[Floats, Floats]:
    return arrays["weights"] * (arrays["gain"] * _GAIN_UNIT), arrays["bias"] / LOGIT_STEPS
