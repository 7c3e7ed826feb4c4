"""Splits a document by its headings, and a long section into passages that fit a prompt."""

import re
from collections.abc import Iterator, Sequence
from textwrap import wrap
from typing import NamedTuple

from markdown_it import MarkdownIt

PASSAGE_CHARS = 1200
_HEADING_CHARS = 200
_NUMBERED_HEADING = re.compile(r"\d+(?:\.\d+)+\.?\s+\w.*").fullmatch  # how plain text and PDF show one
_parse = MarkdownIt("commonmark", {"html": False}).disable("inline").parse


class Passage(NamedTuple):
    file: str  # its path within the folder
    heading: str
    text: str

    @property
    def source(self) -> str:
        return f"{self.file}, {self.heading}" if self.heading else self.file


def passages_of(file: str, text: str) -> list[Passage]:
    lines = text.splitlines()
    headings = [("", 0, 0), *(_markdown_headings(lines) or _numbered_headings(lines))]
    ends = [start for _, start, _ in headings[1:]] + [len(lines)]
    return [
        Passage(file, " ".join(heading.split())[:_HEADING_CHARS], piece)
        for (heading, _, body), end in zip(headings, ends, strict=True)
        for piece in _pieces("\n".join(lines[body:end]))
    ]


def _markdown_headings(lines: Sequence[str]) -> list[tuple[str, int, int]]:
    """Each heading's text, its first line, and the first line after it."""
    tokens = _parse("\n".join(lines))
    opening = [(token.map, tokens[place + 1]) for place, token in enumerate(tokens) if token.type == "heading_open"]
    return [(inline.content, span[0], span[1]) for span, inline in opening if span]


def _numbered_headings(lines: Sequence[str]) -> list[tuple[str, int, int]]:
    return [(line, number, number + 1) for number, line in enumerate(lines) if _NUMBERED_HEADING(line)]


def _pieces(section: str) -> Iterator[str]:
    """Whole paragraphs, as far as they fit."""
    piece = ""
    for paragraph in re.split(r"\n\s*\n", section.strip("\n")):
        for part in wrap(paragraph, PASSAGE_CHARS, replace_whitespace=False, break_on_hyphens=False):
            if piece and len(piece) + len(part) > PASSAGE_CHARS:
                yield piece
                piece = ""
            piece = f"{piece}\n\n{part}" if piece else part
    if piece:
        yield piece
