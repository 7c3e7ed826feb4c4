"""The lines that the agents read, and the spans of them that an answer may quote."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reticent.processors.languages import Language, all_words, language_of
from reticent.schemas.state import Line

PRONOUNS = all_words(lambda language: language.opinions.pronouns)
MAX_SPAN = 100

# Chinese and Japanese put no spaces between words, so each character may start or end a span.
UNSPACED = r"\u2e80-\u9fff\uf900-\ufaff"
_WORD = re.compile(rf"(?P<character>(?=\w)[{UNSPACED}])|[^\W{UNSPACED}]+[+#]*")
_CLAUSE_END = re.compile(r"[,.;:!?](?:\s|$)|[\n\"\\()\[\]，。；：！？、]")
_ENTITY_WORDS, _MENTION_WORDS, _OPINION_WORDS = 4, 4, 5


class Dialogue(NamedTuple):
    lines: Sequence[Line]
    overlap: int = 0  # the first lines were read with the window before, and only show what later ones refer to

    def language(self) -> Language:
        return language_of(" ".join(line.text for line in self.lines))

    def voices(self) -> dict[int, Line]:
        """The lines whose opinions count, by their numbers from 1. The bot's own words are nobody's opinion."""
        return {number: line for number, line in enumerate(self.lines, 1) if number > self.overlap and not line.own}

    def entities(self) -> list[str]:
        """ "You are useless" has a speaker as its entity, whose name may stand in no message."""
        said = [span for line in self.lines for span in _spans(line.text, _ENTITY_WORDS)]
        names = [span for span in said if span.casefold() not in PRONOUNS and span.split()[0] not in PRONOUNS]
        return list(dict.fromkeys([*names, *map(speaker, self.lines)]))


def speaker(line: Line) -> str:
    """The bot's own lines have no name."""
    return line.name or ("bot" if line.own else "someone")


def mentions(*lines: Line) -> list[str]:
    return list(dict.fromkeys(span for line in lines for span in _spans(line.text, _MENTION_WORDS)))


def opinions(line: Line) -> list[str]:
    return list(dict.fromkeys(_spans(line.text, _OPINION_WORDS)))


def _spans(text: str, most_words: int) -> Iterator[str]:
    """Every run of words within one clause. Two Chinese characters count as a word."""
    for clause in _CLAUSE_END.split(text):
        words = list(_WORD.finditer(clause))
        for place, first in enumerate(words):
            length = 0.0
            for last in words[place:]:
                length += 0.5 if last["character"] else 1
                if length > most_words or last.end() - first.start() > MAX_SPAN:
                    break
                yield clause[first.start() : last.end()]
