"""The model as real numbers: gradient descent on it, and the way to integers and back."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reticent.processors.routing.features import Features
from reticent.processors.routing.first_features import FIRST_FEATURES
from reticent.processors.routing.model import FORMAT, HIDDEN, STEPS, AddressingModel

Floats = NDArray[np.floating[Any]]

_BATCH = 256
_INT16 = 32_000


class Network(NamedTuple):
    hidden: Floats
    hidden_bias: Floats
    output: Floats
    output_bias: Floats


class Schedule(NamedTuple):
    epochs: int
    rate: float
    pull: float  # towards the anchor, which keeps a fit to few examples near what was known before


def matrix(features: Sequence[Features]) -> Floats:
    return np.array([[each[name] for name in FIRST_FEATURES] for each in features], np.float32)


def descend(start: Network, anchor: Network, inputs: Floats, targets: Floats, schedule: Schedule, seed: int) -> Network:
    """Adam on the logistic loss, with a rate that falls to nothing. Targets may be probabilities."""
    weights = Network(*(part.copy() for part in start))
    means, squares = ([np.zeros_like(part) for part in start] for _ in range(2))
    shuffle = np.random.default_rng(seed).permutation
    per_epoch = -(-len(inputs) // _BATCH)
    batches = [rows for _ in range(schedule.epochs) for rows in np.array_split(shuffle(len(inputs)), per_epoch)]
    for step, rows in enumerate(batches, 1):
        rate = schedule.rate * min(step / 20, 1 - step / (len(batches) + 1))
        gradients = _gradients(weights, inputs[rows], targets[rows])
        for part, home, gradient, mean, square in zip(weights, anchor, gradients, means, squares, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient * gradient - square)
            part -= rate * (mean / (np.sqrt(square) + 1e-7) + schedule.pull * (part - home))
    return weights


def _gradients(network: Network, inputs: Floats, targets: Floats) -> Network:
    active = np.maximum(inputs @ network.hidden + network.hidden_bias, 0)
    predicted = 0.5 + 0.5 * np.tanh((active @ network.output + network.output_bias) / 2)
    error = (predicted - targets) / len(targets)
    blame = np.outer(error, network.output) * (active > 0)
    return Network(inputs.T @ blame, blame.sum(axis=0), error @ active, error.sum(keepdims=True))


def rescaled(network: Network, shift: Floats, stretch: Floats) -> Network:
    """The same function, for inputs x that stand for (x - shift) / stretch."""
    hidden = network.hidden / stretch[:, None]
    return network._replace(hidden=hidden, hidden_bias=network.hidden_bias - shift @ hidden)


def standardised(inputs: Floats) -> tuple[Floats, Floats, Floats]:
    """The inputs centred and scaled, which descent needs, with the shift and the stretch that did it."""
    shift, stretch = inputs.mean(axis=0), np.maximum(inputs.std(axis=0), 0.5)
    return (inputs - shift) / stretch, shift, stretch


def quantised(network: Network) -> AddressingModel:
    inner = _INT16 / max(float(np.abs(network.hidden).max()), 1.0)
    outer = _INT16 / max(float(np.abs(network.output).max()), 1.0)
    bias = float(network.output_bias[0])
    halfway = (np.arange(STEPS) + 0.5) / STEPS
    return AddressingModel(
        {
            "format": np.array(FORMAT),
            "features": np.array(FIRST_FEATURES),
            "hidden": np.rint(network.hidden * inner).astype(np.int16),
            "hidden_bias": np.rint(network.hidden_bias * inner).astype(np.int32),
            "output": np.rint(network.output * outer).astype(np.int16),
            "scale": np.array([inner, outer, bias]),
            "curve": np.rint((np.log(halfway / (1 - halfway)) - bias) * inner * outer).astype(np.int64),
        }
    )


def unquantised(model: AddressingModel) -> Network:
    arrays = model.arrays
    inner, outer, bias = arrays["scale"]
    parts = (arrays["hidden"] / inner, arrays["hidden_bias"] / inner, arrays["output"] / outer, np.array([bias]))
    return Network(*(part.astype(np.float32) for part in parts))


def blank() -> Network:
    return Network(*(np.zeros(shape, np.float32) for shape in ((len(FIRST_FEATURES), HIDDEN), HIDDEN, HIDDEN, 1)))
