"""The addressing network as real numbers: further training of it, and the way to its integer weights and back."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from reticent.processors.routing.model import FORMAT, STEPS
from reticent.processors.weights import Arrays

Floats = NDArray[np.floating[Any]]

_HIDDEN_LIMIT, _OUTPUT_LIMIT = 32_000, 8000  # so that no sum of 8-bit inputs reaches 2**53
_PULL = 3.0  # towards the weights as they were
_ITERATIONS = 80


class Network(NamedTuple):
    hidden: Floats
    hidden_bias: Floats
    output: Floats
    output_bias: float

    def rescaled(self, shift: Floats, stretch: Floats) -> "Network":
        """The same function, for inputs x that stand for (x - shift) / stretch."""
        hidden = self.hidden / stretch[:, None]
        return self._replace(hidden=hidden, hidden_bias=self.hidden_bias - shift @ hidden)


def standardised(inputs: NDArray[Any]) -> tuple[Floats, Floats, Floats]:
    """The inputs centred and scaled, which an optimiser needs, with the shift and the stretch that did it."""
    real = inputs.astype(np.float32)
    shift, stretch = real.mean(axis=0, dtype=np.float64), np.maximum(real.std(axis=0, dtype=np.float64), 0.5)
    real -= shift
    real /= stretch
    return real, shift, stretch


def refitted(network: Network, rows: NDArray[np.int8], targets: Floats, weights: Floats) -> Network:
    """The network with its hidden layer moved as little as fits the targets, which may be probabilities."""
    inputs, shift, stretch = standardised(rows)
    inputs = np.column_stack([inputs, np.ones(len(inputs), np.float32)])
    start = network.rescaled(-shift / stretch, 1 / stretch)
    home, output = np.vstack([start.hidden, start.hidden_bias]), network.output.astype(np.float32)

    def loss(flat: Floats) -> tuple[float, Floats]:
        change = flat.reshape(home.shape)
        hidden = np.maximum(inputs @ (home + change).astype(np.float32), 0)
        logits = (hidden @ output).astype(np.float64) + network.output_bias
        errors = (weights * (expit(logits) - targets)).astype(np.float32)
        gradient = inputs.T @ (np.outer(errors, output) * (hidden > 0)) + _PULL * change
        misfit = weights @ (np.logaddexp(0, logits) - targets * logits)
        return float(misfit + _PULL * (flat @ flat) / 2), gradient.ravel()

    found = minimize(loss, np.zeros(home.size), jac=True, method="L-BFGS-B", options={"maxiter": _ITERATIONS})
    moved = home + found.x.reshape(home.shape)
    return start._replace(hidden=moved[:-1], hidden_bias=moved[-1]).rescaled(shift, stretch)


def quantised(network: Network) -> Arrays:
    inner = _HIDDEN_LIMIT / max(float(np.abs(network.hidden).max()), 1.0)
    outer = _OUTPUT_LIMIT / max(float(np.abs(network.output).max()), 0.1)
    halfway = (np.arange(STEPS) + 0.5) / STEPS
    return {
        "format": np.array(FORMAT),
        "hidden": np.rint(network.hidden * inner).astype(np.int16),
        "hidden_bias": np.rint(network.hidden_bias * inner).astype(np.int32),
        "output": np.rint(network.output * outer).astype(np.int16),
        "scale": np.array([inner, outer, network.output_bias]),
        "curve": np.rint((np.log(halfway / (1 - halfway)) - network.output_bias) * inner * outer).astype(np.int64),
    }


def unquantised(arrays: Arrays) -> Network:
    inner, outer, bias = arrays["scale"].tolist()
    return Network(arrays["hidden"] / inner, arrays["hidden_bias"] / inner, arrays["output"] / outer, bias)
