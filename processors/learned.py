"""The models under the weights that a log records, and the way from adapted models to such weights."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reticent.processors.meaning import MeaningModel
from reticent.processors.routing import AddressingModel
from reticent.processors.weights import Arrays
from reticent.schemas.errors import BadSettings
from reticent.schemas.weights import Array, Weights

_NOT_LOGGED = ("features", "anchors")


@lru_cache(4)  # all the partitions of a worker share one copy
def laid_over(
    meaning: MeaningModel, addressing: AddressingModel, weights: Weights
) -> tuple[MeaningModel, AddressingModel]:
    """It raises BadSettings for weights that these models cannot take."""
    try:
        return (
            _meaning(meaning, _unpacked(weights.meaning)) if weights.meaning else meaning,
            _addressing(addressing, weights) if weights.addressing else addressing,
        )
    except (ValueError, LookupError, TypeError) as error:
        advice = "`reticent retrain --fresh` makes new ones"
        raise BadSettings(f"the weights of version {weights.number} are not used ({error}); {advice}") from None


def addressing_arrays(model: AddressingModel) -> tuple[Array, ...]:
    return tuple(_packed(name, array) for name, array in model.arrays.items() if name not in _NOT_LOGGED)


def meaning_changes(base: MeaningModel, adapted: MeaningModel) -> tuple[Array, ...]:
    changes = (adapted.arrays["weights"].astype("<i2") - base.arrays["weights"]).ravel()
    cells = changes.nonzero()[0].astype("<u4")
    arrays = {"cells": cells, "changes": changes[cells], "gain": base.arrays["gain"]}
    return tuple(_packed(name, array) for name, array in arrays.items()) if len(cells) else ()


def _meaning(base: MeaningModel, logged: Arrays) -> MeaningModel:
    table = base.arrays["weights"].copy()
    rows, heads = np.divmod(logged["cells"], table.shape[1])
    # An upgrade may bring a table on another scale. On the same one, this is exactly the logged change.
    changes = np.rint(logged["changes"] * logged["gain"][heads] / np.maximum(base.arrays["gain"][heads], 1))
    table[rows, heads] = (table[rows, heads] + changes).clip(-128, 127)
    return MeaningModel(base.arrays | {"weights": table})


def _addressing(base: AddressingModel, weights: Weights) -> AddressingModel:
    no_anchors = np.zeros((0, len(weights.features)), np.int8)
    anchors = base.arrays["anchors"] if weights.features == base.features else no_anchors
    arrays = {**_unpacked(weights.addressing), "features": np.array(weights.features), "anchors": anchors}
    return AddressingModel(arrays, base.kinds)


def _packed(name: str, array: NDArray[Any]) -> Array:
    spelled: Any = array.dtype.str
    return Array(name, spelled, array.shape, array.tobytes())


def _unpacked(arrays: tuple[Array, ...]) -> Arrays:
    return {array.name: np.frombuffer(array.data, array.type).reshape(array.shape) for array in arrays}
