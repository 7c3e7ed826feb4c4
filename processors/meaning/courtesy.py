"""Tells a polite question from delight. By its tone alone, "Thanks! How do I undo it?" reads as high praise."""

import re

from reticent.processors.languages import any_word
from reticent.processors.languages.language import HAN

_CLAUSES = re.compile(r"([^.,!?;:\n。，！？；]+)([?？]?)").findall
_WORDS = re.compile(rf"{HAN.letters}{{1,2}}|\w+").findall
_GREETS_OR_THANKS = re.compile(any_word(lambda each: f"{each.words.openers.greeting} {each.words.thanks}")).fullmatch
_MOST_WORDS = 3  # "thanks a lot"


def is_only_polite(question: str) -> bool:
    """Whether it says no more than a greeting, thanks or single words beside what it asks."""
    clauses = _CLAUSES(question.lower())
    is_marked = any(mark for _, mark in clauses)
    said = [clause for clause, mark in (clauses if is_marked else clauses[:-1]) if not mark]
    return all(
        len(words) <= 1 or (len(words) <= _MOST_WORDS and any(map(_GREETS_OR_THANKS, words)))
        for words in map(_WORDS, said)
    )
