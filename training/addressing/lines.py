"""Reads the written lines that need no context: a follow-up that fits any answer, a remark that fits any moment."""

import re
from collections.abc import Iterator
from pathlib import Path
from random import Random

from training.exchanges import Said, Situation

_CHOICE = re.compile(r"\(([^()]*/[^()]*)\)")


def read_lines(folder: str = "loose") -> list[Situation]:
    """Each line as a situation of its own."""
    return [
        Situation(text, language, [], [Said(label, 25, "A", "", text)])
        for language, label, _, texts in _rows(folder)
        for text in texts
    ]


def read_manners() -> list[Situation]:
    """Each row as a situation. Its counterparts in the other languages have the same id, and so the same fold."""
    return [
        Situation(f"{label} {place}", language, [], [Said(label, 25, "A", "", text) for text in _wordings(texts)])
        for language, label, place, texts in _rows("manners")
    ]


def _rows(folder: str) -> Iterator[tuple[str, str, int, list[str]]]:
    """A file has `[label]` sections, whose rows hold lines set apart by ` | `."""
    for path in sorted((Path(__file__).parent / folder).glob("*.txt")):
        label, place = "", 0
        for row in path.read_text(encoding="utf-8-sig").splitlines():
            if row.startswith("["):
                label, place = row.strip("[] "), 0
            elif row.strip():
                place += 1
                yield path.stem, label, place, row.split(" | ")


def _wordings(patterns: list[str]) -> Iterator[str]:
    """Spell out each `(this/that)`, in as few lines as use every choice."""
    for pattern in patterns:
        random = Random(pattern)
        parts = [part.split("/") if place % 2 else [part] for place, part in enumerate(_CHOICE.split(pattern))]
        parts = [random.sample(choices, len(choices)) for choices in parts]
        for turn in range(max(map(len, parts))):
            yield "".join(choices[turn % len(choices)] for choices in parts).strip()
