"""Gathers the samples, fits the heads one at a time, and packs them into the shipped arrays."""

from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit
from threadpoolctl import threadpool_limits

from reticent.lab.training.meaning.linear import Floats, design_matrix, quantise
from reticent.processors.meaning.model import FORMAT, HEADS, LOGIT_LIMIT, LOGIT_STEPS
from reticent.processors.meaning.ngrams import Codes
from reticent.processors.weights import Arrays
from training.exchanges import Situation, read_situations
from training.meaning.alphabet import build_alphabet
from training.meaning.augment import Augmenter, sticker_samples, without_question_marks
from training.meaning.distil import row_vectors, taught_samples
from training.meaning.exchanges import exchange_samples
from training.meaning.foreign import foreign_samples
from training.meaning.public import read_public
from training.meaning.samples import LANGUAGES, WITHOUT_PUBLIC_DATA, Sample
from training.meaning.solver import Problem, informativeness, solve
from training.meaning.teacher import Teacher
from training.meaning.translate import translated_samples
from training.meaning.written import EXAMPLES, read_examples

SEED = 7
COMBINATIONS = 3000  # rounds of combined phrases for each language
ENCIPHERED = 1500
TRANSLATED = {"en": 16_000, "ru": 3000}  # samples of each source, for each language without public data
SOFT_LABEL_WEIGHT = 0.5


class Recipe(NamedTuple):
    c: float  # the inverse of the penalty on large weights
    slope: float = 1.0  # calibration: the logit is multiplied by this, then shifted
    shift: float = 0.0
    written: float = 1.0  # how much the written examples count beside the public data, where a language has that
    sharing: float = 4.0  # how freely words of like meaning share their weights
    informative: bool = False  # favours n-grams that predict the label alone; it misleads where phrases are repeated


def _feeling(c: float, slope: float = 1.0, shift: float = 0.0) -> Recipe:
    return Recipe(c, slope, shift, written=0.25, sharing=2.5, informative=True)


# The shifts put the engine's thresholds where they did best on written examples left out of a trial run.
RECIPES = dict.fromkeys(HEADS, Recipe(3)) | {
    "tone": _feeling(2.5),
    "conflict": _feeling(1, 1.3, 1.3)._replace(sharing=3.5),
    "uncertainty": _feeling(1),
    "support": _feeling(1.3, 1.1, 0.8),
    "risk": Recipe(1.8, 1.1, -0.6, written=4),
    "low_value": Recipe(1.5, 1.0, 1.3, written=3),
    "distress": Recipe(1.5, 1.3, 1.6, written=1.5, informative=True),
    "question": Recipe(3, 1.0, 0.5),
    "unfinished": Recipe(4, 1.0, 0.7),
    "assent": Recipe(6, 1.0, 1.0),
    "image_request": Recipe(4, 1.0, 1.4),
    "grateful": Recipe(2, 1.0, 1.0, informative=True),
    "closing": Recipe(0.4, 1.0, 1.7),
    "foreign": Recipe(4, sharing=0),
}


class Corpus(NamedTuple):
    samples: list[Sample]
    written: np.ndarray  # whether each sample is made from our own examples
    sole: np.ndarray  # whether it is one of those, in a language that has no other real text
    matrix: sparse.csr_matrix


@threadpool_limits.wrap(limits=1)  # sums split among threads would round differently
def train(data: Path) -> Arrays:
    public, alphabet, teacher, rng = read_public(data), build_alphabet(), Teacher(), Random(SEED)
    vectors = row_vectors(teacher, {sample.text for samples in public.values() for sample in samples}, alphabet)
    public |= {language: list(translations(teacher, public, language, rng)) for language in WITHOUT_PUBLIC_DATA}
    situations = [situation for situation in read_situations() if not situation.held_out]
    corpus = gather(public, list(taught_samples(teacher, data)), situations, alphabet)
    heads = [fit_head(corpus, vectors, head, RECIPES[head]) for head in HEADS]
    return pack(heads, corpus, alphabet)


def translations(teacher: Teacher, public: dict[str, list[Sample]], language: str, rng: Random) -> Iterator[Sample]:
    for source, count in TRANSLATED.items():
        # Most texts are neutral, and those with a feeling teach more.
        marked = [
            s
            for s in public[source]
            if s.labels.get("tone") in (0, 1) or s.labels.get("support") or s.labels.get("conflict")
        ]
        chosen = rng.sample(marked, count) + rng.sample(public[source], count // 2)
        yield from translated_samples(teacher, chosen, language, rng)


def gather(
    public: dict[str, list[Sample]], taught: list[Sample], situations: list[Situation], alphabet: Codes
) -> Corpus:
    rng, phrases = Random(SEED), read_examples(EXAMPLES)
    written, spelled, starts = [], [], {}
    for language in LANGUAGES:
        starts[language] = len(written)
        lines = list(exchange_samples([s for s in situations if s.language == language], phrases[language], rng))
        written += [*lines, *Augmenter(language, phrases[language], public[language], lines, rng).samples(COMBINATIONS)]
        spelled += [s.text for s in rng.sample(public[language], ENCIPHERED)] if language in TRANSLATED else []
    first_sole, end_sole = starts[WITHOUT_PUBLIC_DATA[0]], len(written)
    written += sticker_samples({sample.text for sample in written})
    written += foreign_samples(phrases["other"]["foreign"], spelled, rng)
    others = [sample for language in LANGUAGES for sample in public[language]]
    samples = [*written, *others, *without_question_marks(others), *taught]
    matrix = design_matrix([sample.text for sample in samples], alphabet)
    rows = np.arange(len(samples))
    return Corpus(samples, rows < len(written), (first_sole <= rows) & (rows < end_sole), matrix)


def fit_head(corpus: Corpus, vectors: np.ndarray, head: str, recipe: Recipe) -> tuple[Floats, float]:
    rows = [row for row, sample in enumerate(corpus.samples) if head in sample.labels]
    targets, importance = np.array([(corpus.samples[n].labels[head], corpus.samples[n].weight) for n in rows]).T
    importance *= np.select([corpus.sole[rows], corpus.written[rows]], [max(recipe.written, 1), recipe.written], 1)
    importance *= np.where(targets % 1, SOFT_LABEL_WEIGHT, 1)
    problem = Problem(corpus.matrix[rows], targets, importance)
    freedom = informativeness(problem) if recipe.informative else np.ones(len(vectors))
    weights, bias = solve(problem._replace(importance=importance * recipe.c), freedom, vectors * recipe.sharing)
    return weights * recipe.slope, bias * recipe.slope + recipe.shift


def pack(heads: list[tuple[Floats, float]], corpus: Corpus, alphabet: Codes) -> Arrays:
    weights, bias = zip(*heads, strict=True)
    logits = np.arange(-LOGIT_LIMIT * LOGIT_STEPS, LOGIT_LIMIT * LOGIT_STEPS + 1) / LOGIT_STEPS
    texts_by_row = np.bincount(corpus.matrix.indices, minlength=corpus.matrix.shape[1])
    return quantise(np.array(weights).T, np.array(bias)) | {
        "format": np.array(FORMAT),
        "alphabet": alphabet,
        "curve": np.rint(1000 * expit(logits)).astype(np.int64),
        "commonness": np.sqrt(texts_by_row).clip(max=255).astype(np.uint8),  # only adapting reads it
    }
