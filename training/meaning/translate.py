"""Carries labelled texts into a language that has none, word by word.

Nobody would write the results, but the heads read little of word order, so they still learn from them.
"""

from collections import Counter
from collections.abc import Iterator
from random import Random

import numpy as np

from training.meaning.samples import Sample
from training.meaning.teacher import Teacher
from training.meaning.vocabulary import WORD, common_words

UNTAUGHT = ("question", "unfinished", "foreign")  # these depend on word order, or on true spelling
WEIGHT = 0.35  # of the original sample's; any more costs accuracy in the languages that have real data
SOURCE_WORDS = 10_000
CANDIDATES = 8
TEMPERATURE = 0.04  # in cosine similarity; it lets inflections and near synonyms be drawn too
NEIGHBOURS = 10


def translated_samples(teacher: Teacher, samples: list[Sample], language: str, rng: Random) -> Iterator[Sample]:
    counts = Counter(word for text in dict.fromkeys(s.text for s in samples) for word in WORD.findall(text.lower()))
    dictionary = _dictionary(teacher, [word for word, _ in counts.most_common(SOURCE_WORDS)], language)

    def translate(match) -> str:
        return rng.choices(*dictionary[match[0]])[0] if match[0] in dictionary else ""

    for text, labels, weight in samples:
        if translation := WORD.sub(translate, text.lower().replace("'", "").replace("’", "")).strip():
            yield Sample(translation, {head: labels[head] for head in labels if head not in UNTAUGHT}, weight * WEIGHT)


def _dictionary(teacher: Teacher, words: list[str], language: str) -> dict[str, tuple[list[str], list[float]]]:
    """Return the likeliest translations of each word, with their odds."""
    targets, shares = zip(*common_words(language).items(), strict=True)
    similarity = _directions(teacher, words) @ _directions(teacher, list(targets)).T
    # Some words are near to everything, so each is marked down by that (CSLS; Conneau et al. 2018).
    similarity -= np.partition(similarity, -NEIGHBOURS, axis=0)[-NEIGHBOURS:].mean(axis=0) / 2
    best = np.argpartition(similarity, -CANDIDATES, axis=1)[:, -CANDIDATES:]
    odds = np.exp(np.take_along_axis(similarity, best, axis=1) / TEMPERATURE) * np.array(shares)[best] ** 0.3
    return {word: ([targets[n] for n in row], each) for word, row, each in zip(words, best, odds.tolist(), strict=True)}


def _directions(teacher: Teacher, words: list[str]) -> np.ndarray:
    vectors = teacher.embed(words)
    vectors -= vectors.mean(axis=0)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
