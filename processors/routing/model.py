"""A network with one hidden layer and 16-bit weights, which judges whether a message is for the bot.

The arithmetic is on whole numbers that stay below 2**53. Floats hold those exactly, so the order in which BLAS adds
them cannot change a bit. The logistic curve is a table.
"""

from bisect import bisect
from operator import itemgetter
from struct import Struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reticent.processors.routing import screen, taught_kinds
from reticent.processors.routing.features import Features, feature_names
from reticent.processors.routing.first_format import upgraded
from reticent.processors.routing.kinds import KindModel
from reticent.processors.weights import Arrays, Layout, checked

FORMAT = 2
STEPS = 1000


class AddressingModel:
    def __init__(self, arrays: Arrays, kinds: KindModel) -> None:
        """Take the contents of an `addressing.npz`; raise ValueError if they are anything else."""
        self.is_outdated = "format" in arrays and arrays["format"].tolist() == 1
        arrays = upgraded(arrays, FORMAT) if self.is_outdated else arrays
        self.features: tuple[str, ...] = tuple(map(str, np.ravel(arrays.get("features", ()))))
        self.arrays = checked(arrays, "addressing", FORMAT, _layout(arrays))
        self.kinds = taught_kinds.TaughtKinds(kinds, arrays) if "taught_phrases" in arrays else kinds
        if unknown := set(self.features) - feature_names(kinds):
            raise ValueError(f"the addressing weights read `{min(unknown)}`, a feature that this version lacks")
        self._pick, self._pack = itemgetter(*self.features), Struct(f"{len(self.features)}b").pack
        self._reach = self.arrays["reach"].tolist()
        self._hidden = self.arrays["hidden"].astype(np.float64)
        self._output = self.arrays["output"].astype(np.float64)
        # max(x + b, 0) is max(x, -b) + b, which saves an array operation on each message.
        bias = self.arrays["hidden_bias"].astype(np.int64)
        self._floor = -bias.astype(np.float64)
        self._curve = (self.arrays["curve"] - bias @ self.arrays["output"]).tolist()

    def reaches(self, position: screen.Position | None) -> bool:
        if position is None:
            return False
        role, line, age, distance = position
        return bool(distance < self._reach[role][line][age])

    def inputs(self, features: Features) -> NDArray[np.int8]:
        return np.frombuffer(self._pack(*self._pick(features)), np.int8)

    def probability(self, features: Features) -> float:
        return self.judge(self.inputs(features))

    def judge(self, inputs: NDArray[np.int8]) -> float:
        hidden = inputs.astype(np.float64).dot(self._hidden)
        return bisect(self._curve, float(np.maximum(hidden, self._floor).dot(self._output))) / STEPS

    def contributions(self, features: Features) -> dict[str, float]:
        """How far each feature moves the logit from that of an average message, on the straight way between the two."""
        inputs, anchors = self.inputs(features).astype(np.float64), self.arrays["anchors"]
        average = np.rint(anchors.sum(0, dtype=np.int64) / max(len(anchors), 1))
        start, end = (row.dot(self._hidden) - self._floor for row in (average, inputs))
        # The part of that way on which each hidden unit is active, in 64ths.
        active = 64 * (np.maximum(end, 0) - np.maximum(start, 0)) // np.where(end == start, 1, end - start)
        inner, outer, _ = self.arrays["scale"]
        moves = (inputs - average) * self._hidden.dot(active * self._output) / (64 * inner * outer)
        return dict(zip(self.features, moves.round(2).tolist(), strict=True))


def _layout(arrays: Arrays) -> Layout:
    empty: Any = np.zeros(0)
    inputs, units = (arrays.get(name, empty).size for name in ("features", "output"))
    return {
        "hidden": ((inputs, units), np.int16),
        "hidden_bias": ((units,), np.int32),
        "output": ((units,), np.int16),
        "scale": ((3,), np.float64),  # each layer's units, and the output's bias
        "curve": ((STEPS,), np.int64),  # the output at which the probability reaches each next thousandth
        "reach": (screen.SHAPE, np.uint8),
        # The features of a sample of the training messages. Adapting keeps their scores, and so what was learned.
        "anchors": ((arrays.get("anchors", empty).size // max(inputs, 1), inputs), np.int8),
        **taught_kinds.layout(arrays),
    }
