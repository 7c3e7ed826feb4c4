"""The labelled dialogues."""

import json
import re
from pathlib import Path
from typing import NamedTuple

from reticent.processors.aspects.dialogue import Dialogue
from reticent.schemas.state import Line

_BOT = "Johnny"
_POLARITIES = {"pos": "positive", "neg": "negative"}
_HAN_GAP = re.compile(r"(?<=[\u4e00-\u9fff]) | (?=[\u4e00-\u9fff])")

Labelled = tuple[str, str | None, str, str]  # entity, mention, opinion, polarity


class Case(NamedTuple):
    dialogue: Dialogue
    gold: list[Labelled]


def chats(name: str) -> list[Case]:
    """Model-written and model-labelled chats: `development`, on which prompts are tuned, or `test`, on which never.

    An opinion is labelled as its judging words with their intensifier or negation, and without "is" or an article.
    """
    rows = map(json.loads, Path(__file__).with_name(f"{name}.jsonl").read_text(encoding="utf-8").splitlines())
    return [
        Case(Dialogue(_lines(row["lines"]), row.get("overlap", 0)), [tuple(labels) for labels in row["quadruples"]])
        for row in rows
    ]


def diaasq(path: Path) -> list[Case]:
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
        dialogues.append(Case(Dialogue(_lines(said)), gold))
    return dialogues


def _lines(said: list[tuple[str, str]]) -> tuple[Line, ...]:
    return tuple(Line(str(n), n, name, name, text, own=name == _BOT) for n, (name, text) in enumerate(said, 1))
