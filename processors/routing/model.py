"""A network with one hidden layer and 16-bit weights, which tells the next turn of an exchange from other talk.

The arithmetic is on whole numbers that stay below 2**53. Floats hold those exactly, so the order in which BLAS adds
them cannot change a bit. The logistic curve is a table.
"""

from bisect import bisect
from operator import itemgetter

import numpy as np

from reticent.processors.routing.features import Features
from reticent.processors.routing.first_features import FIRST_FEATURES
from reticent.processors.weights import Arrays, Layout, checked

FORMAT = 1
HIDDEN = 64
STEPS = 1000

_LAYOUT: Layout = {
    "hidden_bias": ((HIDDEN,), np.int32),
    "output": ((HIDDEN,), np.int16),
    "scale": ((3,), np.float64),  # only for further training: each layer's units, and the output's bias
    "curve": ((STEPS,), np.int64),  # the output at which the probability reaches each next thousandth
}


class AddressingModel:
    def __init__(self, arrays: Arrays) -> None:
        """Take the contents of an `addressing.npz`; raise ValueError if they are anything else."""
        self.features: tuple[str, ...] = tuple(arrays["features"].tolist()) if "features" in arrays else FIRST_FEATURES
        layout = {**_LAYOUT, "hidden": ((len(self.features), HIDDEN), np.int16)}
        self.arrays = checked(arrays, "addressing", FORMAT, layout)
        self.inputs = itemgetter(*self.features)
        self._hidden = self.arrays["hidden"].astype(np.float64)
        self._output = self.arrays["output"].astype(np.float64)
        # max(x + b, 0) is max(x, -b) + b, which saves an array operation on each message.
        bias = self.arrays["hidden_bias"].astype(np.int64)
        self._floor = -bias.astype(np.float64)
        self._curve = (self.arrays["curve"] - bias @ self.arrays["output"]).tolist()

    def probability(self, features: Features) -> float:
        hidden = np.frombuffer(bytes(self.inputs(features)), np.uint8).astype(np.float64).dot(self._hidden)
        return bisect(self._curve, float(np.maximum(hidden, self._floor).dot(self._output))) / STEPS
