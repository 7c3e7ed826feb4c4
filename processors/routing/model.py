"""The addressing model."""

from collections.abc import Mapping

import numpy as np


class AddressingModel:
    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self.horizon_seconds = float(arrays["horizon_seconds"])
