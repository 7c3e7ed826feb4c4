"""Texts as the sparse matrix that the weights multiply."""

import numpy as np
from scipy import sparse

from reticent.processors.meaning.fitting import design_matrix
from reticent.processors.meaning.model import TABLE_ROWS
from reticent.processors.meaning.ngrams import Codes

BLOCK = 10_000


def build_matrix(texts: list[str], alphabet: Codes) -> sparse.csr_matrix:
    blocks = []
    for start in range(0, len(texts), BLOCK):
        block = texts[start : start + BLOCK]
        owners, rows, values = design_matrix(block, alphabet)
        blocks.append(sparse.csr_matrix((values, (owners, rows)), (len(block), TABLE_ROWS), np.float32))
    return sparse.vstack(blocks, format="csr")
