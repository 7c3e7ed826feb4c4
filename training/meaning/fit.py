"""Fits the heads one at a time and packs them into the shipped arrays."""

from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from reticent.processors.meaning.fitting import Floats, design_matrix, quantise
from reticent.processors.meaning.model import FORMAT, HEADS, LOGIT_LIMIT, LOGIT_STEPS
from reticent.processors.meaning.ngrams import TABLE_ROWS, Codes
from reticent.processors.weights import Arrays
from training.meaning.alphabet import build_alphabet
from training.meaning.augment import Augmenter, sticker_samples, without_question_marks
from training.meaning.foreign import foreign_samples
from training.meaning.public import read_public
from training.meaning.samples import LANGUAGES, Sample
from training.meaning.written import EXAMPLES, read_examples

SEED = 7
COMBINATIONS = 4000
ENCIPHERED = 2000
SMOOTHING = 8
IN_BETWEEN_WEIGHT = 0.5


class Recipe(NamedTuple):
    freedom: float  # the inverse of the penalty on large weights
    slope: float = 1.0  # calibration: the logit is multiplied by this, then shifted
    shift: float = 0.0


# The shifts put the engine's thresholds where they did best on written examples left out of a trial run.
RECIPES = dict.fromkeys(HEADS, Recipe(1)) | {
    "tone": Recipe(2.5),
    "conflict": Recipe(1.2, 1.1, 0.9),
    "support": Recipe(1, 1.0, 0.4),
    "risk": Recipe(0.7, 1.4, 1.4),
    "low_value": Recipe(1.5, 1.0, 1.35),
    "distress": Recipe(0.7, 1.3, 2.3),
    "question": Recipe(1, 1.0, 0.6),
    "unfinished": Recipe(1, 1.0, 0.7),
    "assent": Recipe(2, 1.0, 1.0),
    "image_request": Recipe(1, 1.0, 1.4),
    "foreign": Recipe(1, 1.0, -0.7),
}


def gather(data: Path) -> list[Sample]:
    rng, public, phrases = Random(SEED), read_public(data), read_examples(EXAMPLES)
    samples, spelled = [], []
    for language in LANGUAGES:
        ordinary = [s.text for s in public[language] if s.labels.get("low_value") == s.labels.get("risk") == 0]
        samples += [*public[language], *without_question_marks(public[language])]
        samples += Augmenter(language, phrases[language], ordinary, rng).samples(COMBINATIONS)
        spelled += rng.sample(ordinary, ENCIPHERED) if language != "zh" else []
    samples += sticker_samples({sample.text for sample in samples})
    return [*samples, *foreign_samples(phrases["other"]["foreign"], spelled, rng)]


def fit(samples: list[Sample]) -> Arrays:
    alphabet = build_alphabet()
    matrix = build_matrix([sample.text for sample in samples], alphabet)
    weights, bias = zip(*(fit_head(matrix, samples, head, RECIPES[head]) for head in HEADS), strict=True)
    logits = np.arange(-LOGIT_LIMIT * LOGIT_STEPS, LOGIT_LIMIT * LOGIT_STEPS + 1) / LOGIT_STEPS
    curve = np.rint(1000 * expit(logits)).astype(np.int64)
    fitted = quantise(np.array(weights).T, np.array(bias))
    return {"format": np.array(FORMAT), "alphabet": alphabet, "curve": curve, **fitted}


def build_matrix(texts: list[str], alphabet: Codes) -> sparse.csr_matrix:
    blocks = []
    for start in range(0, len(texts), 10_000):
        block = texts[start : start + 10_000]
        owners, rows, values = design_matrix(block, alphabet)
        blocks.append(sparse.csr_matrix((values, (owners, rows)), shape=(len(block), TABLE_ROWS)))
    return sparse.vstack(blocks, format="csr")


def fit_head(matrix: sparse.csr_matrix, samples: list[Sample], head: str, recipe: Recipe) -> tuple[Floats, float]:
    # A label between 0 and 1 becomes a yes and a no that share a part of the sample's weight.
    cases = [
        (line, answer, sample.weight * (1 if share == 1 else share * IN_BETWEEN_WEIGHT))
        for line, sample in enumerate(samples)
        if head in sample.labels
        for answer, share in ((1, sample.labels[head]), (0, 1 - sample.labels[head]))
        if share
    ]
    lines, answers, shares = map(np.array, zip(*cases, strict=True))
    solver = LogisticRegression(C=recipe.freedom, solver="liblinear", dual=True, tol=0.05, random_state=SEED)
    seen = matrix[lines]
    emphasis = _emphasis(seen, answers, shares)
    seen.data *= emphasis[seen.indices]
    solver.fit(seen, answers, sample_weight=shares)
    return solver.coef_[0] * emphasis * recipe.slope, solver.intercept_[0] * recipe.slope + recipe.shift


def _emphasis(matrix: sparse.csr_matrix, answers: Floats, shares: Floats) -> Floats:
    """Penalise an n-gram less the more it tells by itself, as in the NBSVM of Wang and Manning (2012)."""
    present, rate = matrix.sign().T, np.average(answers, weights=shares)
    for_yes = present @ (shares * answers) / rate + SMOOTHING
    for_no = present @ (shares * (1 - answers)) / (1 - rate) + SMOOTHING
    return 0.3 + np.minimum(np.abs(np.log(for_yes / for_no)), 3)
