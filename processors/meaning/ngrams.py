"""Turns texts into rows of the weight table. Reading, training and adapting all see a text through this one function.

A batch is handled as one long array of characters, so the number of numpy calls does not depend on its size. The
separator is as wide as the longest n-gram less one, so no n-gram holds characters of two texts.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Codes = NDArray[np.uint32]
Offsets = NDArray[np.intp]


def _constant(number: int) -> Codes:
    """Numpy converts a plain number on every call, and a lone text pays mostly for calls."""
    return np.array(number, np.uint32)


HEAD_CHARS, TAIL_CHARS = 768, 255
MAX_CHARS = HEAD_CHARS + 1 + TAIL_CHARS

# An alphabet maps each code point to a code in one of these ranges.
SPACE = _constant(0)
IGNORED = _constant(1)  # then letters, which join into words
BOUNDARY = _constant(0x800)  # then punctuation, a token each
IDEOGRAPHS = _constant(0x1000)  # Han characters and emoji, a token each
ALPHABET_SIZE = 0x20000

BODY_BITS, OUTLINE_BITS = 18, 16
TABLE_ROWS = 2**BODY_BITS + 2**OUTLINE_BITS
UNUSED_ROW = 0

_SEPARATOR = " \0 "
_A, _B, _C, _STIR = map(_constant, (0x9E3779B1, 0x85EBCA6B, 0xC2B2AE35, 15))
_BODY_SHIFT, _OUTLINE_SHIFT, _OUTLINE_START = map(_constant, (32 - BODY_BITS, 32 - OUTLINE_BITS, 2**BODY_BITS))
_SIZE_STEPS = [3, 4, 5, 6, 7, 9, 11, 14, 18, 23, 30, 40, 60, 100]
_SIZE_CLASS = 2 * np.searchsorted(_SIZE_STEPS, np.arange(MAX_CHARS + 4), "right").astype(np.uint32)
_OUTLINE_SALTS = np.arange(1, 7, dtype=np.uint32)[:, None] * _C


class Runs(NamedTuple):
    """Table rows with one line for each kind of n-gram; text `i` owns columns `bounds[i]` to `bounds[i + 1]`."""

    rows: Codes
    bounds: Offsets


class Ngrams(NamedTuple):
    characters: Runs  # three and four characters
    tokens: Runs  # one and two tokens
    outline: Codes  # a column a text: how it starts and ends, its size, and all its words as one
    sizes: Offsets
    blank: NDArray[np.bool_]


def find_ngrams(texts: Sequence[str], alphabet: Codes) -> Ngrams:
    codes = _spell(texts, alphabet)
    characters = Runs(_character_rows(codes), (codes == BOUNDARY).nonzero()[0] - 1)
    tokens, firsts = _tokens(codes)
    bounds = (firsts == BOUNDARY).nonzero()[0]
    pairs = (tokens[:-1] * _A + tokens[1:]) * _B
    rows = np.array((tokens[:-1], pairs)) >> _BODY_SHIFT

    starts, ends = bounds[:-1], bounds[1:] - 1
    is_word = (firsts < BOUNDARY) | (firsts >= IDEOGRAPHS)
    sizes = characters.bounds[1:] - characters.bounds[:-1]
    endings = pairs[ends]
    outline = np.array(
        (
            pairs[starts],
            endings,
            pairs[np.maximum(ends - 1, starts)],
            np.add.reduceat(tokens * is_word, starts, dtype=np.uint32),
            _SIZE_CLASS[sizes] + (np.maximum.reduceat(firsts, starts) >= IDEOGRAPHS),
            endings + np.minimum(ends - starts, 6).astype(np.uint32),
        )
    )
    outline = ((outline + _OUTLINE_SALTS) * _A >> _OUTLINE_SHIFT) + _OUTLINE_START
    return Ngrams(characters, Runs(rows, bounds), outline, sizes, starts == ends)


def _spell(texts: Sequence[str], alphabet: Codes) -> Codes:
    """Join the texts between boundaries, with single spaces and no character more than twice in a row."""
    joined = _SEPARATOR.join(
        ["", *[t if len(t) <= MAX_CHARS else f"{t[:HEAD_CHARS]} {t[-TAIL_CHARS:]}" for t in texts], ""]
    )
    if joined.count("\0") > len(texts) + 1:
        return _spell([text.replace("\0", " ") for text in texts], alphabet)
    codes = alphabet.take(np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), "<u4"), mode="clip")
    repeats = codes[1:] == codes[:-1]
    dropped = codes == IGNORED
    dropped[2:] |= repeats[1:] & (repeats[:-1] | (codes[2:] == SPACE))
    kept: Codes = codes[~dropped]
    return kept


def _character_rows(codes: Codes) -> Codes:
    triples = ((codes[:-3] * _A + codes[1:-2]) * _B + codes[2:-1]) * _C
    rows = np.array((triples, (triples + codes[3:]) * _A))
    rows >>= _BODY_SHIFT
    # Runs of ideographs are too rare to learn from and would only crowd the table.
    rows *= codes[1:-2] < IDEOGRAPHS
    return rows


def _tokens(codes: Codes) -> tuple[Codes, Codes]:
    """Return each token's hash and first code. A word's hash is a sum over its pairs of adjacent letters."""
    visible = codes != SPACE
    letter = visible & (codes < BOUNDARY)
    continues = letter[1:] & letter[:-1]
    mixed = (codes[:-1] * continues * _A + codes[1:]) * _B
    mixed ^= mixed >> _STIR
    starts = (visible[1:] & ~continues).nonzero()[0]
    return np.add.reduceat(mixed, starts, dtype=np.uint32) * _C, codes[1:][starts]
