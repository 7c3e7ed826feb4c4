"""The labelled dialogues."""

import json
import re
from pathlib import Path
from typing import NamedTuple

from reticent.schemas.state import Line

CHATS = Path(__file__).with_name("chats.jsonl")
_POLARITIES = {"pos": "positive", "neg": "negative"}
_HAN_GAP = re.compile(r"(?<=[\u4e00-\u9fff]) | (?=[\u4e00-\u9fff])")

Labelled = tuple[str, str | None, str, str]  # entity, mention, opinion, polarity


class Dialogue(NamedTuple):
    lines: tuple[Line, ...]
    gold: list[Labelled]


def chats() -> list[Dialogue]:
    """Short model-written and model-labelled chats in English, Russian and Chinese, most with a mention."""
    rows = map(json.loads, CHATS.read_text(encoding="utf-8").splitlines())
    return [Dialogue(_lines(row["lines"]), [tuple(labels) for labels in row["quadruples"]]) for row in rows]


def diaasq(path: Path) -> list[Dialogue]:
    """DiaASQ (Li et al. 2023). Its target is the entity, and its aspect is dropped: that is a part of the target
    ("battery"), not a word that refers back to it. Labels that lack a target or an opinion are left out.
    """
    dialogues = []
    for row in json.loads(path.read_text(encoding="utf-8")):
        # The Chinese files put a space after every character.
        said = [
            (f"P{who}", _HAN_GAP.sub("", text)) for who, text in zip(row["speakers"], row["sentences"], strict=True)
        ]
        gold: list[Labelled] = [
            (target, None, opinion, _POLARITIES.get(polarity, "neutral"))
            for *_, polarity, target, _aspect, opinion in row["triplets"]
            if target and opinion
        ]
        dialogues.append(Dialogue(_lines(said), gold))
    return dialogues


def _lines(said: list[tuple[str, str]]) -> tuple[Line, ...]:
    return tuple(Line(str(n), float(n), name, name, text, len(text)) for n, (name, text) in enumerate(said, 1))
