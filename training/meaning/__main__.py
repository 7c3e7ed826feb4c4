"""python -m training.meaning DATA_FOLDER"""

import argparse
from pathlib import Path

import numpy as np

from training.meaning.fit import fit, gather
from training.meaning.samples import LANGUAGES
from training.meaning.written import EXAMPLES, read_phrases

SHIPPED = Path(__file__).parents[2] / "processors/weights/meaning.npz"

parser = argparse.ArgumentParser(description="Train the meaning model.")
parser.add_argument("data", type=Path, help="the folder of public data; see training/README.md")
arguments = parser.parse_args()
phrases = {language: read_phrases(EXAMPLES / language) for language in (*LANGUAGES, "other")}
np.savez_compressed(SHIPPED, **fit(gather(arguments.data, phrases)))
