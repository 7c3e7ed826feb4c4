"""The meaning model in real numbers, where a logit is `design_matrix @ weights + bias`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from reticent.processors.meaning import model
from reticent.processors.meaning.ngrams import BATCH, Codes, Ngrams, find_ngrams
from reticent.processors.weights import Arrays

Floats = NDArray[np.floating[Any]]

MAX_WEIGHT = 127
_GAIN_UNIT = model.UNIT / model.LOGIT_STEPS / 2**model.GAIN_BITS  # the real value of a weight of 1 at a gain of 1


def design_matrix(texts: Sequence[str], alphabet: Codes) -> sparse.csr_matrix:
    """Return a matrix with a row for each text, and a column for each row of the weight table."""
    batches = (find_ngrams(texts[start : start + BATCH], alphabet) for start in range(0, len(texts), BATCH))
    return sparse.vstack([_block(ngrams) for ngrams in batches], format="csr")


def _block(ngrams: Ngrams) -> sparse.csr_matrix:
    texts = np.arange(len(ngrams.sizes))
    owners, damping = np.repeat(texts, ngrams.sizes), np.repeat(model.DAMPING[ngrams.sizes], ngrams.sizes)
    undamped = np.full(len(texts), model.UNDAMPED)
    rows = np.concatenate([owners, owners, texts, texts])
    columns = np.concatenate([*ngrams.rows, ngrams.endings, model.SIZE_ROWS[ngrams.sizes]])
    values = np.concatenate([damping, damping, undamped, undamped]) / model.UNIT
    return sparse.csr_matrix((values, (rows, columns)), (len(texts), model.TABLE_ROWS), np.float32)


def quantise(weights: Floats, bias: Floats) -> dict[str, NDArray[Any]]:
    """Round real weights, a column for each head, to the arrays that the model reads."""
    gain = np.maximum(np.ceil(np.abs(weights).max(axis=0) / MAX_WEIGHT / _GAIN_UNIT), 1)
    return {
        "weights": np.rint(weights / (gain * _GAIN_UNIT)).astype(np.int8, order="C"),
        "gain": gain.astype(np.int64),
        "bias": np.rint(bias * model.LOGIT_STEPS).astype(np.int64),
    }


def scales(arrays: Arrays) -> tuple[Floats, Floats]:
    """Return, for each head, the real value of a weight of 1 and the real bias."""
    return arrays["gain"] * _GAIN_UNIT, arrays["bias"] / model.LOGIT_STEPS
