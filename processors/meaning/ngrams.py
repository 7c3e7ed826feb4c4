"""Turns texts into rows of the weight table. Reading, training and adapting all see a text through this one function.

A batch is handled as one long array of characters, so the number of numpy calls does not depend on its size. Those
calls are most of what a single text costs, so they are kept few.

Each character position (a column) yields two table rows: the hashes of the 3-gram and the 4-gram that start there.
A token is a word, a punctuation mark, a Han character or an emoji. The n-grams that start two characters before a
token mostly span two words and say little, so that column holds the token's unigram and bigram instead.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

Codes = NDArray[np.uint16]
Indices = NDArray[np.int64]

BATCH = 256  # the most texts in one call; it keeps the working arrays in the processor's cache
HEAD_CHARS, TAIL_CHARS = 768, 255
MAX_CHARS = HEAD_CHARS + 1 + TAIL_CHARS
BLANK_SIZE, MAX_SIZE = 2, MAX_CHARS + 3  # in columns, counting the separator

# An alphabet maps each code point to a code in one of these ranges. They are arrays, as numpy would convert a plain
# number on every call.
SPACE = np.array(0, np.uint16)
IGNORED = np.array(1, np.uint16)  # the codes above it are letters, which join into words
BOUNDARY = np.array(0x800, np.uint16)  # between texts; each code above it is a token by itself
ALPHABET_SIZE = 0x20000

HASH_BITS = 18

_SEPARATOR = " \0 "  # wide enough that no n-gram holds characters of two texts
_LEAD = "  ."  # `_encode` drops two characters, and the first boundary needs one more before it
_SHIFT = np.array(64 - HASH_BITS, np.uint64)
# Both hashes read the same 8 bytes. Zeros in the low bits of a multiplier shift the last item out of the product.
_THREE_AND_FOUR = np.array([[0x79B97F4A7C15 << 16], [0xC2B2AE3D27D4EB4F]], np.uint64)
_ONE_AND_TWO = np.array([[0x85EBCA6B << 32], [0xD6E8FEB86659FD93]], np.uint64)
# A token's hash is a polynomial in its codes. Dividing by the power at its start makes it independent of position.
_BASE = 0x9E3779B1
_POWERS, _INVERSES = (
    np.full(BATCH * MAX_SIZE + 2, base, np.uint32).cumprod(dtype=np.uint32) for base in (_BASE, pow(_BASE, -1, 2**32))
)
# For each code, the least code that starts a new token after it. A letter after a letter starts none.
_LEAST_START = np.full(2**16, IGNORED, np.uint16)
_LEAST_START[IGNORED:BOUNDARY] = BOUNDARY


class Ngrams(NamedTuple):
    rows: Indices  # of shape (2, columns); text `i` owns the `sizes[i]` columns from `starts[i]`
    starts: Indices
    sizes: Indices
    endings: Indices  # the row of each text's last token


def find_ngrams(texts: Sequence[str], alphabet: Codes) -> Ngrams:
    codes = _encode(texts, alphabet)
    rows = _hash_windows(codes, len(codes) - 4, _THREE_AND_FOUR)

    ahead = codes[2:]
    places = (ahead >= _LEAST_START.take(codes[1:-1])).nonzero()[0]
    tokens = np.add.reduceat(ahead * _POWERS[: len(ahead)], places, dtype=np.uint32) * _INVERSES[places]
    token_rows = _hash_windows(tokens.astype("<u4", copy=False), len(tokens) - 1, _ONE_AND_TWO)
    columns, pairs = places[:-1], token_rows[1]
    rows[0][columns], rows[1][columns] = token_rows[0], pairs

    is_boundary = ahead[places] == BOUNDARY
    bounds = places[is_boundary]
    starts = bounds[:-1]
    return Ngrams(rows, starts, bounds[1:] - starts, pairs[is_boundary[1:]])


def _encode(texts: Sequence[str], alphabet: Codes) -> Codes:
    """Join the texts between boundaries, with single spaces and no character more than twice in a row."""
    joined = _SEPARATOR.join([_LEAD, *map(_excerpt, texts), ""])
    codes = alphabet.take(np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), "<u4"), mode="clip")
    codes = codes[codes != IGNORED]
    repeats = codes[1:] == codes[:-1]
    codes, again = codes[2:], repeats[1:]
    # Drop a second space and any third repeat. Only a space (code 0) is less than a true `again`.
    kept: Codes = codes[(codes >= again) > (again & repeats[:-1])]
    return kept


def _excerpt(text: str) -> str:
    """Return the part of a text that is read, with each letter and its accents as one character."""
    if len(text) > 3 * MAX_CHARS:  # composing a long run of accents takes quadratic time
        text = text[: 3 * HEAD_CHARS] + text[-3 * TAIL_CHARS :]
    text = normalize("NFC", text).replace("\0", " ")
    return text if len(text) <= MAX_CHARS else f"{text[:HEAD_CHARS]} {text[-TAIL_CHARS:]}"


def _hash_windows(items: NDArray[Any], count: int, multipliers: NDArray[np.uint64]) -> Indices:
    """Hash the eight bytes from each of the first `count` items, once with each multiplier."""
    hashes: NDArray[np.uint64] = np.ndarray(count, "<u8", items, 0, items.strides) * multipliers
    hashes >>= _SHIFT
    return hashes.view(np.int64)
