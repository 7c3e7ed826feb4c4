"""Text in the languages that the model does not know, so that it learns to say nothing about them."""

import re
from collections.abc import Iterator
from random import Random

import stopwordsiso

from training.meaning.samples import Sample, yes
from training.meaning.written import KINDS

SENTENCES_PER_LANGUAGE = 400
LETTER_CLASSES = ("aeiou", "bcdfghjklmnprstvwyz", "аеиоуыя", "бвгджзклмнпрстхчш")
FOREIGN = yes("foreign")


def foreign_samples(phrases: list[str], known: list[str], rng: Random) -> Iterator[Sample]:
    """`known` are messages in English and Russian. Their words are no sign of another language."""
    yield from (Sample(phrase, KINDS["foreign"], 3) for phrase in phrases)
    familiar = set(re.findall(r"\w+", " ".join(known).lower()))
    vocabularies = [stopwordsiso.stopwords(code) for code in sorted(stopwordsiso.langs() - {"en", "ru", "zh"})]
    vocabularies.append({word for phrase in phrases for word in phrase.split()})
    for vocabulary in vocabularies:
        words = sorted(vocabulary - familiar)
        likelihoods = [1 / len(word) for word in words]
        for _ in range(SENTENCES_PER_LANGUAGE):
            sentence = " ".join(rng.choices(words, likelihoods, k=rng.randint(2, 7)))
            yield Sample(sentence + rng.choice(["", "", ".", "?", "!"]), FOREIGN, 0.5)
    # Enciphered text teaches that unfamiliar spelling is foreign, whatever the language.
    for text in known:
        shuffled = ("".join(rng.sample(letters, len(letters))) for letters in LETTER_CLASSES)
        yield Sample(text.lower().translate(str.maketrans("".join(LETTER_CLASSES), "".join(shuffled))), FOREIGN, 0.3)
