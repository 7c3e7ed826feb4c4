"""What kind of line a text is, judged from the text alone: thanks, a question to the room, the next turn of a talk.

Each kind is a logistic head over a text's words and pairs of words, and over vectors that give words of like meaning
like numbers in any of the languages. The sums are of whole numbers, so a text scores the same on any machine.
"""

import re
from functools import cached_property, lru_cache
from itertools import pairwise
from math import exp, isqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reticent.processors.routing.words import HAN_START, READ_CHARS, plain
from reticent.processors.weights import Arrays, Layout, checked

FORMAT = 1
NAME_SLOT = "\ue000"  # stands for the bot's name, so that what is learned holds for any name
STEPS_PER_LOGIT, MAX_STEP = 8, 64
DIMENSIONS = 96
STEM_LETTERS = 6
UNIT, EDGE_SHARE, GAIN_BITS = 256, 64, 32  # the opening and the ending count a quarter, however long the text is
DIRECTION_UNIT = 256  # the directions are stored so many times finer than the weights

_TAIL_CHARS = 60
_KEPT_TEXTS = 4096
_COMMON_ZIPF = 40  # ten times the Zipf frequency: once in 100,000 words
_TOKENS = re.compile(f"[^\\W{HAN_START}-\u9fff]+|://\\S+|[^\\s\ufe0f]").findall


class Kinds(NamedTuple):
    """Each score is a logit, in eighths."""

    for_bot: int = 0  # reads like the next turn of an exchange with a bot
    to_person: int = 0
    to_room: int = 0
    remark: int = 0
    about_bot: int = 0
    thanks: int = 0
    quiet: int = 0  # asks the bot to be quiet
    jab: int = 0
    nudge: int = 0
    calls: int = 0  # the bot's name in it is a call
    names_person: int = 0  # it holds a person's name
    question: int = 0  # with a question mark or without
    answer: int = 0  # answers a question
    new_request: int = 0  # needs no earlier line to be understood
    foreign: int = 0  # in a language that has no file, so the other scores mean little
    opens: int = 0  # starts a conversation among people
    continues: int = 0  # adds to its author's last line
    by_asker: int = 0  # its author came with the question, and is not the helper
    gets_reply: int = 0


class Grams(NamedTuple):
    body: list[str]
    edges: list[str]
    stems: list[str]


def probability(score: int) -> float:
    return round(1 / (1 + exp(-score / STEPS_PER_LOGIT)), 3)


def excerpt(text: str) -> str:
    """The part of a text that is read."""
    return text if len(text) <= READ_CHARS + 1 + _TAIL_CHARS else f"{text[:READ_CHARS]} {text[-_TAIL_CHARS:]}"


def grams_of(text: str) -> Grams:
    """Reading and training both see a text through this function."""
    tokens = _TOKENS(plain(excerpt(text)).replace("'", "").replace("’", "")) or [" "]
    body = [*tokens, *map(" ".join, pairwise(tokens))]
    for word in tokens:
        if len(word) > 4:
            body += (word[:4] + "~", "~" + word[-3:], "~" + word[-2:])
    edges = ["^" + tokens[0], "^" + " ".join(tokens[:2]), "^~" + tokens[0][-2:], tokens[-1] + "$"]
    edges += [" ".join(tokens[-2:]) + "$", f"#{min(len(tokens), 8 + len(tokens) // 4)}"]
    if NAME_SLOT in tokens:  # its neighbours tell a call from talk about the bot
        before, _, after, then = ["^", *tokens, "$", "$"][tokens.index(NAME_SLOT) :][:4]
        edges += [f"{before}<", f"~{before[-2:]}<", f">{after}", f">~{after[-2:]}", f">{after} {then}", f">>{then}"]
    return Grams(body, edges, [token[:STEM_LETTERS] for token in tokens])


def stem_rows(stems: list[str], index: dict[str, int]) -> list[int]:
    """The rows of the words' vectors, with 0 for an unknown word. Two Chinese characters that make a word are one."""
    if max(stems) >= HAN_START:
        joined = [""]
        for stem in stems:
            is_pair = len(joined[-1]) == 1 and joined[-1] >= HAN_START and joined[-1] + stem in index
            joined.append(joined.pop() + stem if is_pair else stem)
        stems = joined[1:]
    return [index.get(stem, 0) for stem in stems if stem.isalpha() or stem in index] or [0]


def damping(tokens: int) -> int:
    """UNIT / sqrt(tokens + 3), so that a long text is no surer than a short one."""
    return isqrt(UNIT * UNIT // (tokens + 3))


def placed(vectors: NDArray[np.float64], share: int) -> NDArray[np.float64]:
    """The vectors of the whole text, of its first word and of its last, end to end."""
    return np.concatenate((vectors.sum(0) * share, vectors[0] * EDGE_SHARE, vectors[-1] * EDGE_SHARE))


def listed(array: NDArray[np.uint8]) -> dict[str, int]:
    """The row of each line of a stored list. Row 0 is kept for what the list lacks."""
    lines = array.tobytes().decode().split("\n")
    return dict(zip(lines, range(1, len(lines) + 1), strict=True))


class KindModel:
    def __init__(self, arrays: Arrays) -> None:
        """Take the contents of a `kinds.npz`; raise ValueError if they are anything else."""
        heads = len(Kinds._fields)
        layout: Layout = {"directions": ((3 * DIMENSIONS, heads), np.int16), "gain": ((heads,), np.int64)}
        self.arrays = checked(arrays, "kinds", FORMAT, layout)
        self._weights, self._vectors, self._gain, self._bias = (
            np.ascontiguousarray(self.arrays[name]) for name in ("weights", "vectors", "gain", "bias")
        )
        self._directions = self.arrays["directions"].astype(np.float64)  # exact, and faster than integers
        self._frequencies = self.arrays["frequencies"].tobytes()
        self._kept = lru_cache(_KEPT_TEXTS)(self._score)  # a line is read again as the context of the next ones

    @cached_property
    def _grams(self) -> dict[str, int]:
        return listed(self.arrays["grams"])

    @cached_property
    def _stems(self) -> dict[str, int]:
        return listed(self.arrays["stems"])

    def is_common(self, word: str) -> bool:
        """Whether this is an everyday word or name in one of the languages."""
        return self._frequencies[self._stems.get(plain(word)[:STEM_LETTERS], 0)] >= _COMMON_ZIPF

    def score(self, text: str) -> Kinds:
        return self._kept(excerpt(text))

    def _score(self, text: str) -> Kinds:
        grams, row_of = grams_of(text), self._grams.get
        body, edges = [0, *filter(None, map(row_of, grams.body))], [0, *filter(None, map(row_of, grams.edges))]
        stems, share = stem_rows(grams.stems, self._stems), damping(len(grams.stems))
        of_grams = np.add.reduceat(self._weights.take(body + edges, 0), (0, len(body)), dtype=np.float64)
        vectors = self._vectors.take(stems, 0).astype(np.float64)
        total = np.dot((share * DIRECTION_UNIT, EDGE_SHARE * DIRECTION_UNIT), of_grams)
        total += placed(vectors, share).dot(self._directions)
        steps = total.astype(np.int64) * self._gain + self._bias >> GAIN_BITS
        return Kinds._make(np.minimum(np.maximum(steps, -MAX_STEP), MAX_STEP).tolist())
