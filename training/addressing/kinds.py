"""Fits the heads that tell a line's kind, one logistic regression for each."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from reticent.processors.routing import kinds
from reticent.processors.routing.kinds import DIMENSIONS, EDGE_SHARE, UNIT, Kinds
from reticent.processors.weights import Arrays
from training.addressing.kind_samples import MANNERS, Sample
from training.addressing.vocabulary import LENGTH, stored

MIN_ORIGINS = 4  # a gram of the real chats must come from so many logs, which keeps private words out of the table
VECTOR_SCALE = 0.6  # against the grams
# The inverse strength of the penalty. Rare kinds need to be sure, and the real chats have noisy labels.
_C = dict.fromkeys((*MANNERS, "calls"), 8.0) | dict.fromkeys(("opens", "continues", "by_asker", "gets_reply"), 0.7)
_USUAL_C = 2.0


class KindTrainer:
    def __init__(self, samples: Sequence[Sample], vocabulary: Arrays) -> None:
        self._samples, self._vocabulary = samples, vocabulary
        texts = {text: row for row, text in enumerate(dict.fromkeys(sample.text for sample in samples))}
        self._rows = np.array([texts[sample.text] for sample in samples])
        read = [kinds.grams_of(text) for text in texts]
        origins, written = defaultdict(set), set()
        for sample, row in zip(samples, self._rows, strict=True):
            for gram in (*read[row].body, *read[row].edges):
                origins[gram].add(sample.origin)
            if sample.is_written:
                written.update(read[row].body, read[row].edges)
        self._grams = sorted(gram for gram, seen in origins.items() if len(seen) >= MIN_ORIGINS or gram in written)
        self._matrix = sparse.hstack([self._counted(read), self._placed(read)], "csr", np.float32)

    def fit(self, chosen: Sequence[bool]) -> Arrays:
        """The contents of a `kinds.npz`, learned from the chosen samples."""
        heads = [self.fit_head(kind, chosen) for kind in Kinds._fields]
        weights, biases = np.array([head[0] for head in heads]).T, np.array([head[1] for head in heads])
        grams, directions = weights[: -3 * DIMENSIONS], weights[-3 * DIMENSIONS :] * VECTOR_SCALE / LENGTH
        step, one = np.abs(grams).max(axis=0) / 127, kinds.STEPS_PER_LOGIT * 2**kinds.GAIN_BITS
        return {
            **self._vocabulary,
            "format": np.array(kinds.FORMAT),
            "grams": stored(self._grams),
            "weights": np.rint(grams / step).astype(np.int8, order="C"),
            "directions": np.rint(directions / step * kinds.DIRECTION_UNIT).astype(np.int16),
            "gain": np.rint(step * one / UNIT / kinds.DIRECTION_UNIT).astype(np.int64),
            "bias": np.rint(biases * one + 2 ** (kinds.GAIN_BITS - 1)).astype(np.int64),
        }

    def fit_head(self, kind: str, chosen: Sequence[bool]) -> tuple[np.ndarray, float]:
        places = [place for place, sample in enumerate(self._samples) if chosen[place] and kind in sample.kinds]
        samples, matrix = [self._samples[place] for place in places], self._matrix[self._rows[places]]
        used = np.flatnonzero(matrix.getnnz(axis=0))
        regression = LogisticRegression(C=_C.get(kind, _USUAL_C), solver="newton-cg", tol=2e-4)
        regression.fit(matrix[:, used], [each.kinds[kind] for each in samples], [each.weight for each in samples])
        weights = np.zeros(matrix.shape[1])
        weights[used] = regression.coef_[0]
        return weights, float(regression.intercept_[0])

    def _counted(self, read: list[kinds.Grams]) -> sparse.csr_matrix:
        index = kinds.listed(stored(self._grams))
        rows, columns, values = [], [], []
        for row, grams in enumerate(read):
            for part, share in ((grams.body, kinds.damping(len(grams.stems))), (grams.edges, EDGE_SHARE)):
                found = [*filter(None, map(index.get, part))]
                rows += [row] * len(found)
                columns += found
                values += [share / UNIT] * len(found)
        return sparse.csr_matrix((values, (rows, columns)), (len(read), len(index) + 1))

    def _placed(self, read: list[kinds.Grams]) -> sparse.csr_matrix:
        index, vectors = kinds.listed(self._vocabulary["stems"]), self._vocabulary["vectors"]
        placed = np.zeros((len(read), 3 * DIMENSIONS), np.float32)
        for row, grams in enumerate(read):
            its_vectors = vectors[kinds.stem_rows(grams.stems, index)].astype(np.float64)
            placed[row] = kinds.placed(its_vectors, kinds.damping(len(grams.stems)))
        return sparse.csr_matrix(placed * (VECTOR_SCALE / LENGTH / UNIT))
