"""All that is particular to a language, one file for each. To add one, write its file and list it here."""

import re
from collections.abc import Callable

from reticent.processors.languages import chinese, english, russian
from reticent.processors.languages.language import NOTHING, Language, either

# Where two languages spell a word alike, the earlier one decides what it means.
LANGUAGES = {each.code: each for each in (english.LANGUAGE, russian.LANGUAGE, chinese.LANGUAGE)}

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


def language_of(text: str) -> Language:
    """The language whose script the text mostly uses."""
    lowered = text.lower()
    return max(LANGUAGES.values(), key=lambda each: each.script.weight * len(re.findall(each.script.letters, lowered)))


__all__ = ["LANGUAGES", "Language", "all_words", "any_pattern", "any_word", "either", "language_of", "notice"]
