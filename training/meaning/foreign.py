"""Teaches which languages the model knows, so that it says nothing about the others."""

from collections.abc import Iterator
from random import Random

import wordfreq

from training.meaning.samples import LANGUAGES, Sample, no, yes
from training.meaning.vocabulary import common_words, random_sentences
from training.meaning.written import KINDS

SENTENCES_PER_KNOWN, SENTENCES_PER_OTHER = 6000, 900
LETTER_CLASSES = ("aeiou", "bcdfghjklmnprstvwyz", "аеиоуыя", "бвгджзклмнпрстхчш")
FOREIGN = yes("foreign")


def foreign_samples(phrases: list[str], known: list[str], rng: Random) -> Iterator[Sample]:
    """`phrases` are written in other languages, and `known` are messages in English and Russian."""
    yield from (Sample(phrase, KINDS["foreign"], 3) for phrase in phrases)
    familiar = {word for language in LANGUAGES for word in common_words(language)}
    for language in sorted(wordfreq.available_languages("small")):
        if language in LANGUAGES:
            yield from (
                Sample(text, no("foreign"), 0.5) for text in random_sentences(language, SENTENCES_PER_KNOWN, rng)
            )
        else:
            texts = random_sentences(language, SENTENCES_PER_OTHER, rng)
            yield from (Sample(text, FOREIGN, 0.5) for text in texts if not familiar >= set(text.rstrip(".?!").split()))
    # Enciphered text teaches that unfamiliar spelling is foreign, whatever the language.
    for text in known:
        shuffled = ("".join(rng.sample(letters, len(letters))) for letters in LETTER_CLASSES)
        yield Sample(text.lower().translate(str.maketrans("".join(LETTER_CLASSES), "".join(shuffled))), FOREIGN, 0.3)
