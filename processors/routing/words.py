"""Splits a text into words, and gathers the classes of words of all the languages."""

import re
from unicodedata import normalize

from reticent.processors.languages import LANGUAGES, Field, all_words, any_pattern
from reticent.processors.languages.language import Openers

_UNACCENTED = dict(zip("áàâãäçéèêíñóôõöúüёß", "aaaaaceeeinoooouuеs", strict=True))
_ACCENTED = re.compile(f"[{''.join(_UNACCENTED)}]")  # `str.translate` takes ten times as long outside ASCII


def composed(text: str) -> str:
    """Some keyboards and files spell й or é as a letter and a mark."""
    return normalize("NFC", text)


def plain(text: str) -> str:
    """In lower case, and without the accents that people leave out when they type fast."""
    if text.isascii():
        return text.lower()
    return _ACCENTED.sub(lambda found: _UNACCENTED[found[0]], normalize("NFKC", text).lower())


def plain_words(field: Field) -> frozenset[str]:
    return frozenset(map(plain, all_words(field)))


OPENER_KINDS = Openers._fields
OPENERS = {
    plain(word): kind
    for language in reversed(LANGUAGES.values())
    for kind, listed in language.words.openers._asdict().items()
    for word in listed.split()
}
ROOM = plain_words(lambda language: language.words.room)
YOU = plain_words(lambda language: language.words.you)
SELF = plain_words(lambda language: language.words.self)
POINTERS = plain_words(lambda language: language.words.pointers)
THIRD = plain_words(lambda language: language.words.third_person)
THANKS = plain_words(lambda language: language.words.thanks)
_COMMON = plain_words(lambda language: language.words.common)

READ_CHARS = 200
_MAX_STEMS = 10
HAN_START = "\u3400"
_HAN = f"{HAN_START}-\u9fff"
_HAN_OPENERS = sorted((word for word in OPENERS if word >= HAN_START), key=lambda word: (-len(word), word))
_WORDS = re.compile("|".join([f"[^\\W_{_HAN}]+", *_HAN_OPENERS, "[^\\W_]"])).findall
_QUESTION = re.compile(f"？|{any_pattern(lambda language: language.words.question)}").search
_HAN_PAIRS = re.compile(f"[{_HAN}]{{2}}").findall
_ASCII_WORDS = bytes(code if code < 128 and chr(code).isalnum() else ord(" ") for code in range(256)).lower()


def is_question(text: str) -> bool:
    return "?" in text or (not text.isascii() and _QUESTION(text) is not None)


def words(text: str) -> list[str]:
    """Lower-case words without apostrophes. A Chinese character is a word, unless it is part of an opener."""
    text = text[:READ_CHARS]
    if text.isascii():  # the same result, several times faster
        return text.encode().translate(_ASCII_WORDS, b"'").decode().split()
    return _WORDS(plain(text).replace("'", "").replace("’", ""))


def stems(text: str, its_words: list[str]) -> set[str]:
    """Pieces of the words that carry a subject, to look for in other lines."""
    found = [word[:5] for word in its_words if len(word) > 3 and word not in _COMMON]
    if not text.isascii():
        found += _HAN_PAIRS(text[:READ_CHARS])
    return set(found[:_MAX_STEMS])
