"""Finds the passages for a question by its words and, where there are embeddings, by its meaning too."""

import re
import sqlite3
from collections.abc import Collection, Sequence
from functools import cache
from math import log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reticent.processors.languages import LANGUAGES, all_words
from reticent.streams.retrieval.knowledge.passages import Passage
from reticent.streams.retrieval.search import TextIndex, Word, terms_of, words_of

Vectors = NDArray[np.float32]  # a row of length 1 for each text

COVERED = 0.8  # the share of a question's weight that one passage must hold
_MAX_WORDS = 64
_STOP_WORD_WEIGHT = 0.5
_HEADING_WEIGHT = 2
_WORDS_WEIGHT = 0.5  # against meaning
_TOKEN = re.compile(r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+(?:'\w+)?")
_LIST_MARK = re.compile(r"^[\s:*+-]+")


class Match(NamedTuple):
    passage: Passage
    score: float
    covers: bool  # clearly enough for the bot to speak unasked


class Index:
    """Its passages never change: a new index is built in another thread while the old one is searched."""

    def __init__(self, passages: Sequence[Passage]) -> None:
        self.passages = passages
        self.vectors: Vectors | None = None  # until all passages are embedded, search goes by words alone
        self._words = TextIndex(sqlite3.connect(":memory:", check_same_thread=False), "passages")
        self._words.put(
            (number, terms_of(passage.heading) * _HEADING_WEIGHT + terms_of(passage.text))
            for number, passage in enumerate(passages)
        )

    def search(self, question: str, limit: int, vector: Vectors | None = None) -> list[Match]:
        """The best passage of each of the best sections. Without a vector, one must share a word with the question."""
        subject = set(words_of(_subject(question)))
        by_word = {word: self._words.scores(word) for word in list(dict.fromkeys(words_of(question)))[:_MAX_WORDS]}
        scores = np.zeros(len(self.passages))
        for word, hits in by_word.items():
            scores[list(hits)] += np.fromiter(hits.values(), float) * (1 if word in subject else _STOP_WORD_WEIGHT)
        found = np.array(sorted({number for word in subject for number in by_word.get(word, ())}), np.intp)
        if vector is not None and self.vectors is not None and len(vector) == self.vectors.shape[1]:
            scores = _WORDS_WEIGHT * _standardised(scores) + _standardised(self.vectors @ vector)
            found = np.arange(len(scores))
        best: dict[str, int] = {}
        for number in found[np.argsort(-scores[found], kind="stable")].tolist():
            if len(best) == limit:
                break
            passage = self.passages[number]
            best.setdefault(passage.source if passage.heading else str(number), number)
        holders = [hits.keys() for word, hits in by_word.items() if word in subject and not _is_han_pair(word)]
        return [Match(self.passages[n], float(scores[n]), self._covers(n, holders)) for n in best.values()]

    def _covers(self, number: int, holders: Sequence[Collection[int]]) -> bool:
        """A rare word weighs more, and one that no passage has weighs most: the question may be about just that."""
        weights = [log(1 + len(self.passages) / (len(holding) + 0.5)) for holding in holders]
        held = [weight for weight, holding in zip(weights, holders, strict=True) if number in holding]
        return len(held) >= 2 and sum(held) >= COVERED * sum(weights)


def without_contents(passages: Sequence[Passage]) -> list[Passage]:
    """A table of contents has the words of every question, and no answer."""
    headings = {passage.heading for passage in passages if passage.heading}

    def is_contents(passage: Passage) -> bool:
        lines = [" ".join(_LIST_MARK.sub("", line).split()) for line in passage.text.splitlines() if line.strip()]
        return 2 * sum(line in headings for line in lines) > len(lines)

    return [passage for passage in passages if not is_contents(passage)]


def _subject(question: str) -> str:
    """The question without the words that any question may have."""
    stop_words = _stop_words()
    return _TOKEN.sub(lambda found: " " if found[0] in stop_words else found[0], question.casefold().replace("’", "'"))


@cache
def _stop_words() -> frozenset[str]:
    from stopwordsiso import stopwords

    hails = all_words(lambda language: f"{language.words.openers.greeting} {language.words.openers.room}")
    return hails | frozenset(stopwords(list(LANGUAGES)))


def _is_han_pair(word: Word) -> bool:
    """Most such pairs span two words, so a passage that lacks one may still have both."""
    return len(word[0]) == 2 and "\u3400" <= word[0] <= "\u9fff"


def _standardised(scores: NDArray[np.floating]) -> NDArray[np.float64]:
    return np.asarray((scores - scores.mean()) / (scores.std() or 1), np.float64)
