"""The ways in which people get the bot's name nearly right: "Jonny", «Машо», or "Johnny" for `Johnny 🤖`."""

import re
from collections.abc import Iterator
from itertools import groupby

from reticent.processors.languages import LANGUAGES

_DECORATED = re.compile(r"[\W\d_]*([^\W\d_]{3,}?)(?:[\W\d_]+?(?:bot|ai|бот)|[\W\d_]*|[|\[(].*)", re.IGNORECASE)
_SOFT_END = re.compile("[aeioyаеийоьяік]$")  # what an ending takes the place of
_LETTER = r"[^\W\d_]"
_LONGEST = 16
_TO_DROP, _TO_CHANGE = 4, 5  # a shorter name is too near to other names


def undecorated(name: str) -> str:
    """The name without its emoji, brackets, digits or a closing "bot", or "" if it is more than one word."""
    found = _DECORATED.fullmatch(name)
    return found[1] if found else ""


def inflections(name: str) -> Iterator[str]:
    """Its vocative and affectionate forms, in the languages of its script."""
    stem = _SOFT_END.sub("", name)
    for language in LANGUAGES.values():
        if len(stem) > 2 and re.match(language.script.letters, name):
            yield from (stem + ending.strip("_") for ending in language.people.endings.split())


def misspellings(name: str) -> Iterator[str]:
    """Patterns for the name with one slip after its first letter. Letters may be doubled or not, at no cost."""
    if len(name) > _LONGEST:
        return
    # Bounded repeats keep a search linear, and a plain first letter lets it skip ahead.
    first, *others = (re.escape(letter) for letter, _ in groupby(name))
    letters = [f"{first}{first}?+", *(f"{letter}{{1,8}}+" for letter in others)]
    yield "".join(letters)
    for place in range(1, len(letters)):
        before, letter, after = "".join(letters[:place]), letters[place], letters[place + 1 :]
        if after and len(letters) >= _TO_DROP:
            yield "".join([before, *after])
            yield "".join([before, after[0], letter, *after[1:]])
        if len(letters) >= _TO_CHANGE:  # a last "a" or "o" makes another name: Paulo and Paula
            yield "".join([before, f"{_LETTER}(?:{letter})?" if after else f"(?![aoа]){_LETTER}", *after])
