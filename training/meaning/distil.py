"""What the teacher passes on: which words are alike, and labels for Chinese text that has none."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from reticent.lab.training.meaning.linear import design_matrix
from reticent.processors.meaning.model import SIZE_ROWS
from reticent.processors.meaning.ngrams import Codes
from training.meaning.public import read_brighter, read_cold
from training.meaning.samples import WITHOUT_PUBLIC_DATA, Sample
from training.meaning.teacher import Teacher
from training.meaning.vocabulary import WORD, common_words

# The public data has little Russian, no Chinese word breaks and few emoji, so the teacher's own pieces add those.
PIECE = re.compile("▁?((?<=▁)[а-яё]{3,}|[\u4e00-\u9fff]{2,4}|[☀-➿🌀-🧿])")
CLAUSE = re.compile(r"[^，。！？,!?\s]{4,}[！？!?]?")
DIMENSIONS = 128
NOMINAL_WORDS = 300_000  # a language without public data counts as a corpus of this size
COMMON = 3000  # a word met so many times counts half
STEPS = 25
LONGEST_COMMENT = 36
CALMER = 1  # in logits: nearly half of the labelled texts are angry, and chat is not
TAUGHT_WEIGHT = 1.4


def teacher_words(teacher: Teacher, texts: set[str]) -> dict[str, int]:
    """Return the words that the teacher embeds, with how often each occurs. `texts` are the public data."""
    met = Counter(word for text in texts for word in WORD.findall(text.lower()))
    for language in WITHOUT_PUBLIC_DATA:
        met |= Counter({word: 2 + round(share * NOMINAL_WORDS) for word, share in common_words(language).items()})
    listed = {match[1] for match in map(PIECE.fullmatch, teacher.pieces()) if match}
    words = listed | {word for word, count in met.items() if count > 1 or not word.isascii()}
    return {word: met[word] for word in sorted(words)}


def row_vectors(teacher: Teacher, texts: set[str], alphabet: Codes) -> np.ndarray:
    """Return a vector for each table row, such that the rows of a word add up to the teacher's vector for it."""
    met = teacher_words(teacher, texts)
    words, counts = list(met), np.array(list(met.values()), np.float32) + 2
    targets = _principal(teacher.embed(words)) * (COMMON / (COMMON + counts))[:, None]

    # A word's own rows are those that it keeps in other surroundings.
    surrounded = [f"- {word} ;" if word.islower() else f"-{word};" for word in words]
    rows = design_matrix(words, alphabet).multiply(design_matrix(surrounded, alphabet)).sign()
    rows.data[rows.indices >= SIZE_ROWS[0]] = 0
    importance = sparse.diags(counts**0.25)
    return _ridge((importance @ rows).tocsr(), importance @ targets)


def taught_samples(teacher: Teacher, data: Path) -> Iterator[Sample]:
    """The teacher learns Chinese anger from the few labelled texts better than n-grams do, so it labels many more."""
    texts, emotions = map(list, zip(*read_brighter(data, "train/chn"), strict=True))
    judge = LogisticRegression(C=0.1, max_iter=500).fit(teacher.embed(texts), ["anger" in each for each in emotions])
    clauses = sorted({clause for text in texts for clause in CLAUSE.findall(text)} - set(texts))
    comments = sorted({text for text, _ in read_cold(data) if len(text) <= LONGEST_COMMENT})
    for unlabelled in (clauses, comments):
        verdicts = expit(judge.decision_function(teacher.embed(unlabelled)) - CALMER)
        for text, verdict in zip(unlabelled, verdicts.tolist(), strict=True):
            yield Sample(text, {"conflict": verdict}, TAUGHT_WEIGHT)


def _principal(vectors: np.ndarray) -> np.ndarray:
    """Keep the main axes, half whitened, and scale the vectors to a length of about 1."""
    vectors = vectors - vectors.mean(axis=0)
    variances, axes = np.linalg.eigh(vectors.T @ vectors)
    vectors = vectors @ (axes[:, -DIMENSIONS:] / variances[-DIMENSIONS:] ** 0.25)
    return vectors / np.sqrt((vectors**2).sum(axis=1).mean())


def _ridge(matrix: sparse.csr_matrix, targets: np.ndarray) -> np.ndarray:
    """Solve the ridge regressions of all the target columns as one system."""
    transposed = matrix.T.tocsr()
    wanted, diagonal = transposed @ targets, np.asarray(transposed.power(2).sum(axis=1)) + 1

    def operator(apply) -> LinearOperator:
        return LinearOperator((wanted.size,) * 2, lambda x: apply(x.reshape(wanted.shape)).ravel(), dtype=np.float32)

    system, preconditioner = operator(lambda x: transposed @ (matrix @ x) + x), operator(lambda x: x / diagonal)
    return cg(system, wanted.ravel(), maxiter=STEPS, M=preconditioner)[0].reshape(wanted.shape)
