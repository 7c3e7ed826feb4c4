"""Turns text into the terms that are indexed and searched for.

A chat line is too short to tell its language by. So a word gets the stem of every language that uses its script, and
two words match if they share one.
"""

import re
import threading
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from Stemmer import Stemmer

Word = tuple[str, ...]  # the stems of one word

MAX_WORD_CHARS = 40
# Thai, Lao, Burmese, Khmer, kana and Han have no spaces, and Korean joins its particles to the word.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_LETTER = rf"(?:[^\W_{_UNSPACED}]|[\u0900-\u0dff])"  # `\w` leaves out the vowel signs of India's scripts
_RUN = re.compile(rf"([{_UNSPACED}]+)|({_LETTER}+(?:'{_LETTER}+)?)")
_CYRILLIC = re.compile("[\u0400-\u04ff]")
_ACCENTS = re.compile("[\u0300-\u036f]")
_SPELLINGS = str.maketrans({"ё": "е", "’": "'", "ʼ": "'", "\u0301": ""})

_LATIN_STEMMERS = [Stemmer(language, 0) for language in ("english", "spanish", "german", "portuguese")]
_RUSSIAN_STEMMER = Stemmer("russian", 0)
_stemming = threading.Lock()  # a stemmer serves one thread at a time


def words_of(text: str) -> Iterator[Word]:
    """In a script without spaces, each character and each two neighbours count as a word."""
    for unspaced, word in _RUN.findall(unicodedata.normalize("NFKC", text).casefold().translate(_SPELLINGS)):
        if word:
            yield _stems(word[:MAX_WORD_CHARS])
        for place, character in enumerate(unspaced):
            yield (character,)
            if place:
                yield (unspaced[place - 1] + character,)


def terms_of(text: str) -> list[str]:
    return [stem for word in words_of(text) for stem in word]


@lru_cache(2**16)
def _stems(word: str) -> Word:
    with _stemming:
        stems = _cyrillic_stems(word) if _CYRILLIC.match(word) else _latin_stems(word)
    return tuple(dict.fromkeys(stem.replace("'", "") for stem in stems))


def _latin_stems(word: str) -> list[str]:
    """Without accents too, since people often leave them out."""
    plain = _without_accents(word)
    return [_without_accents(stemmer.stemWord(form)) for form in (word, plain) for stemmer in _LATIN_STEMMERS]


def _cyrillic_stems(word: str) -> list[str]:
    """Snowball has no Ukrainian, so a dictionary gives the word's base form first."""
    from simplemma import lemmatize

    ukrainian = lemmatize(word, lang="uk", low_memory=True).casefold()
    return [_RUSSIAN_STEMMER.stemWord(form) for form in (word, ukrainian)]


def _without_accents(word: str) -> str:
    return _ACCENTS.sub("", unicodedata.normalize("NFD", word))
