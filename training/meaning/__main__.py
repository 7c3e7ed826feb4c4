"""python -m training.meaning DATA_FOLDER"""

import argparse
from pathlib import Path

import numpy as np

from reticent.processors.meaning import MeaningModel
from training.meaning.evaluate import CONTRASTS, public_figures, written_figures
from training.meaning.fit import train

SHIPPED = Path(__file__).parents[2] / "processors/weights/meaning.npz"

parser = argparse.ArgumentParser(description="Train the meaning model and print its figures.")
parser.add_argument("data", type=Path, help="the folder of public data; see training/README.md")
parser.add_argument("--score", action="store_true", help="only print the figures of the shipped weights")
arguments = parser.parse_args()
try:
    if not arguments.score:
        np.savez_compressed(SHIPPED, **train(arguments.data))
    model = MeaningModel(np.load(SHIPPED))
    print(*public_figures(model, arguments.data), *written_figures(model, "test", CONTRASTS), sep="\n")
    print(*written_figures(model, "hard", ("low_value", "risk", "distress")), sep="\n")
except FileNotFoundError as error:
    parser.error(f"{error.filename} is missing; training/README.md says where it comes from")
