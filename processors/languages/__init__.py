"""All that is particular to a language, one file for each. To add one, write its file and list it here."""

import re
from collections.abc import Callable
from functools import cache

from reticent.processors.languages import chinese, english, german, portuguese, russian, spanish, ukrainian
from reticent.processors.languages.language import NOTHING, Language, either

# Where two languages spell a word alike, the earlier one decides what it means.
_FILES = (english, russian, chinese, spanish, german, portuguese, ukrainian)
LANGUAGES: dict[str, Language] = {file.LANGUAGE.code: file.LANGUAGE for file in _FILES}

Field = Callable[[Language], str]


def all_words(field: Field) -> frozenset[str]:
    """The words that any language lists in this field."""
    return frozenset(word.replace("_", " ") for each in LANGUAGES.values() for word in field(each).split())


def any_word(field: Field) -> str:
    """A pattern for any word that a language lists in this field."""
    return either(" ".join(map(field, LANGUAGES.values())))


def any_pattern(field: Field) -> str:
    """A pattern that matches where any language's pattern in this field does."""
    return f"(?:{'|'.join(filter(None, map(field, LANGUAGES.values()))) or NOTHING})"


def notice(code: str, name: str, **values: object) -> str:
    """What the bot says without a model: in English, if this language lacks the text."""
    return (LANGUAGES[code].notices.get(name) or english.LANGUAGE.notices[name]).format(**values)


def language_of(text: str, usual: str = "en") -> Language:
    """Of the languages of the script that the text mostly uses, the one that knows most of its words.

    `usual` is the code of the language that wins a tie.
    """
    lowered = text.lower()
    scripts = dict.fromkeys(each.script for each in LANGUAGES.values())
    script = max(scripts, key=lambda each: each.weight * len(re.findall(each.letters, lowered)))
    its_words = re.findall(r"\w+", lowered)

    def fit(language: Language) -> tuple[int, bool]:
        known, letters = known_words(language.code), set(language.words.letters)
        return sum(word in known or not letters.isdisjoint(word) for word in its_words), language.code == usual

    return max((each for each in LANGUAGES.values() if each.script == script), key=fit)


@cache
def known_words(code: str) -> frozenset[str]:
    openers, *classes = LANGUAGES[code].words
    return frozenset(" ".join([*openers, *map(str, classes), LANGUAGES[code].frequent]).split())


__all__ = [
    "LANGUAGES",
    "Language",
    "all_words",
    "any_pattern",
    "any_word",
    "either",
    "known_words",
    "language_of",
    "notice",
]
