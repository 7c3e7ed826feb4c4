"""The shipped weights, and the check that any weights pass before a model uses them."""

from collections.abc import Mapping
from typing import Any

from numpy.typing import NDArray

Arrays = Mapping[str, NDArray[Any]]
Layout = Mapping[str, tuple[tuple[int, ...], Any]]  # each array's shape and type


def checked(arrays: Arrays, model: str, version: int, layout: Layout) -> dict[str, NDArray[Any]]:
    if "format" not in arrays or arrays["format"].tolist() != version:
        raise ValueError(f"these are not {model} weights of format {version}; make them again with `reticent train`")
    for name, expected in layout.items():
        if name not in arrays or (arrays[name].shape, arrays[name].dtype) != expected:
            raise ValueError(f"the {model} weights are damaged: `{name}` is missing or has the wrong shape")
    return dict(arrays)
