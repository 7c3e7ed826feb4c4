"""Fits the heads one at a time and packs them into the shipped arrays."""

from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit
from threadpoolctl import threadpool_limits

from reticent.processors.meaning.fitting import Floats, quantise
from reticent.processors.meaning.model import FORMAT, HEADS, LOGIT_LIMIT, LOGIT_STEPS
from reticent.processors.meaning.ngrams import Codes
from reticent.processors.weights import Arrays
from training.meaning.alphabet import build_alphabet
from training.meaning.augment import Augmenter, sticker_samples, without_question_marks
from training.meaning.distil import row_vectors, taught_samples
from training.meaning.foreign import foreign_samples
from training.meaning.matrix import build_matrix
from training.meaning.public import read_public
from training.meaning.samples import LANGUAGES, Sample
from training.meaning.solver import Cases, solve, telling
from training.meaning.teacher import Teacher
from training.meaning.written import EXAMPLES, read_examples

SEED = 7
COMBINATIONS = 5000
ENCIPHERED = 2000
IN_BETWEEN_WEIGHT = 0.5


class Recipe(NamedTuple):
    freedom: float  # the inverse of the penalty on large weights
    slope: float = 1.0  # calibration: the logit is multiplied by this, then shifted
    shift: float = 0.0
    written: float = 1.0  # how much the written examples count beside the public data
    kinship: float = 4.0  # how freely words of like meaning share their weights
    emphasis: float = 0.0  # from 0 to 1; it helps with public data, and misleads where every phrase is repeated


def _feeling(freedom: float, slope: float = 1.0, shift: float = 0.0) -> Recipe:
    return Recipe(freedom, slope, shift, written=0.25, kinship=2.5, emphasis=1)


# The shifts put the engine's thresholds where they did best on written examples left out of a trial run.
RECIPES = dict.fromkeys(HEADS, Recipe(3)) | {
    "tone": _feeling(2.5),
    "conflict": _feeling(1.3, 1.2, 1.0),
    "uncertainty": _feeling(1),
    "support": _feeling(1.3, 1.1, 0.6),
    "risk": Recipe(1.8, 1.1, -1.0, written=4),
    "low_value": Recipe(6, 1.0, 1.35, written=3),
    "distress": Recipe(1.5, 1.3, 1.6, written=1.5, emphasis=1),
    "question": Recipe(3, 1.0, 0.5),
    "unfinished": Recipe(4, 1.0, 0.7),
    "assent": Recipe(6, 1.0, 1.0),
    "image_request": Recipe(4, 1.0, 1.4),
    "foreign": Recipe(4, 1.0, 0.0, kinship=0),
}


class Corpus(NamedTuple):
    samples: list[Sample]
    written: np.ndarray  # whether each sample is one of ours
    alphabet: Codes
    matrix: sparse.csr_matrix
    vectors: np.ndarray


@threadpool_limits.wrap(limits=1)  # sums split among threads would round differently
def train(data: Path) -> Arrays:
    corpus = gather(data)
    weights, bias = zip(*(fit_head(corpus, head, RECIPES[head]) for head in HEADS), strict=True)
    logits = np.arange(-LOGIT_LIMIT * LOGIT_STEPS, LOGIT_LIMIT * LOGIT_STEPS + 1) / LOGIT_STEPS
    curve = np.rint(1000 * expit(logits)).astype(np.int64)
    fitted = quantise(np.array(weights).T, np.array(bias))
    return {"format": np.array(FORMAT), "alphabet": corpus.alphabet, "curve": curve, **fitted}


def gather(data: Path) -> Corpus:
    sets, alphabet, teacher = read_public(data), build_alphabet(), Teacher()
    public = [sample for language in LANGUAGES for sample in sets[language]]
    vectors = row_vectors(teacher, {sample.text for sample in public}, alphabet)
    written = _written_samples(sets)
    samples = [*written, *public, *without_question_marks(public), *taught_samples(teacher, data)]
    matrix = build_matrix([sample.text for sample in samples], alphabet)
    return Corpus(samples, np.arange(len(samples)) < len(written), alphabet, matrix, vectors)


def fit_head(corpus: Corpus, head: str, recipe: Recipe) -> tuple[Floats, float]:
    lines = [line for line, sample in enumerate(corpus.samples) if head in sample.labels]
    answers, shares = np.array([(corpus.samples[n].labels[head], corpus.samples[n].weight) for n in lines]).T
    shares = shares * np.where(corpus.written[lines], recipe.written, 1) * np.where(answers % 1, IN_BETWEEN_WEIGHT, 1)
    cases = Cases(corpus.matrix[lines], answers, shares)
    ease = telling(cases) ** recipe.emphasis
    weights, bias = solve(cases._replace(shares=shares * recipe.freedom), ease, corpus.vectors * recipe.kinship)
    return weights * recipe.slope, bias * recipe.slope + recipe.shift


def _written_samples(public: dict[str, list[Sample]]) -> list[Sample]:
    rng, phrases = Random(SEED), read_examples(EXAMPLES)
    samples, spelled = [], []
    for language in LANGUAGES:
        ordinary = [s.text for s in public[language] if s.labels.get("low_value") == s.labels.get("risk") == 0]
        samples += Augmenter(language, phrases[language], ordinary, rng).samples(COMBINATIONS)
        spelled += rng.sample(ordinary, ENCIPHERED) if language != "zh" else []
    samples += sticker_samples({sample.text for sample in samples})
    return [*samples, *foreign_samples(phrases["other"]["foreign"], spelled, rng)]
