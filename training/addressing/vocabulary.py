"""Word vectors from the teacher, by which what is learned of one word reaches its synonyms and translations."""

from collections import Counter

import numpy as np
import wordfreq
from opencc import OpenCC
from scipy import sparse

from reticent.processors.languages import LANGUAGES
from reticent.processors.routing.kinds import DIMENSIONS, STEM_LETTERS
from reticent.processors.routing.words import HAN_START, plain
from reticent.processors.weights import Arrays
from training.meaning.teacher import Teacher

WORDS = 16_000  # the commonest of each language
LENGTH = 24  # of a vector. Its numbers then take about three bits each.


def stored(lines: list[str]) -> np.ndarray:
    return np.frombuffer("\n".join(lines).encode(), np.uint8)


def word_vectors() -> Arrays:
    """A stem's vector is the mean of those of its words."""
    frequencies = _frequencies()
    words = sorted(frequencies)
    vectors = Teacher().embed(words)
    vectors -= vectors.mean(axis=0)
    variances, axes = np.linalg.eigh(vectors.T @ vectors)
    vectors = _unit(vectors @ (axes[:, 1 - DIMENSIONS :] / variances[1 - DIMENSIONS :] ** 0.25))

    traditional = OpenCC("s2t").convert
    spellings = [
        (plain(spelling)[:STEM_LETTERS], place)
        for place, word in enumerate(words)
        for spelling in dict.fromkeys([word, traditional(word) if word >= HAN_START else word])
    ]
    rows = {stem: row for row, stem in enumerate(sorted({stem for stem, _ in spellings}), 1)}
    cells = [rows[stem] for stem, _ in spellings], [place for _, place in spellings]
    met = sparse.csr_matrix(([frequencies[words[place]] for place in cells[1]], cells))
    zipf = np.log10(np.maximum(met.max(axis=1).toarray().ravel() * 1e9, 1))
    # The last dimension is for row 0 alone, the unknown word: at the start of a line, that is often a name.
    table = np.column_stack([_unit(met.sqrt() @ vectors), np.arange(met.shape[0]) == 0])
    return {
        "stems": stored(list(rows)),
        "vectors": np.rint(table * LENGTH).astype(np.int8),
        "frequencies": np.rint(10 * zipf).astype(np.uint8),
    }


def _frequencies() -> Counter[str]:
    """Of each word, in the language where it is commonest."""
    highest: Counter[str] = Counter()
    for code in LANGUAGES:
        listed = Counter(wordfreq.get_frequency_dict(code, "small"))
        highest |= {word: share for word, share in listed.most_common(WORDS) if _is_read(word)}
    return highest


def _is_read(word: str) -> bool:
    return (word.isalpha() and (word < HAN_START or len(word) < 3)) or (len(word) == 1 and word > "\u2600")


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
