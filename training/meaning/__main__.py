"""python -m training.meaning DATA_FOLDER"""

import argparse
from pathlib import Path

import numpy as np

from reticent.processors.meaning import MeaningModel
from training.exchanges import read_situations
from training.meaning.evaluate import exchange_figures, public_figures, written_figures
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
    print(*public_figures(model, arguments.data), sep="\n")
    for folder in ("test", "hard", "held_out"):
        print(*written_figures(model, folder), sep="\n")
    print(*exchange_figures(model, [each for each in read_situations() if each.held_out]), sep="\n")
except FileNotFoundError as error:
    parser.error(f"{error.filename} is missing; training/README.md says where it comes from")
