"""Reads the written exchanges with a bot. `training/README.md` describes their format."""

import re
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

FOR_THE_BOT = ("bot", "thanks", "quiet", "jab", "nudge")
NOT_FOR_THE_BOT = ("person", "room", "remark", "about", "command")

_WHO = "[A-E]|BOT|OTHERBOT"
_SAID = re.compile(
    rf"(?:({'|'.join(FOR_THE_BOT + NOT_FOR_THE_BOT)}) +)?(\d+) +({_WHO})(?:>({_WHO}))?: *(.*)",
).fullmatch
_HELD_OUT_ONE_IN = 6


class Said(NamedTuple):
    label: str  # empty in the context
    seconds: int  # from the start in the context, and from its last line in an alternative
    who: str
    to: str  # whose latest line it replies to, if anyone's
    text: str  # with slots such as {bot} and {A} for the names


class Situation(NamedTuple):
    """A context, and alternative next messages that are each judged alone after it."""

    id: str  # a translation has the id of its original
    language: str
    context: list[Said]
    alternatives: list[Said]

    @property
    def held_out(self) -> bool:
        return crc32(self.id.encode()) % _HELD_OUT_ONE_IN == 0


def read_situations(folder: Path = Path(__file__).parent) -> list[Situation]:
    return [situation for path in sorted(folder.glob("*/*.txt")) for situation in _read(path)]


def _read(path: Path) -> list[Situation]:
    situations: list[Situation] = []
    for number, row in enumerate(map(str.strip, path.read_text(encoding="utf-8-sig").splitlines()), 1):
        if row.startswith("="):
            situations.append(Situation(row[1:].strip(), path.parent.name, [], []))
        elif situations and (found := _SAID(row)):
            label, seconds, who, to, text = found.groups("")
            said = Said(label, int(seconds), who, to, text)
            (situations[-1].alternatives if label else situations[-1].context).append(said)
        elif row and not row.startswith("#"):
            raise ValueError(f"{path}, line {number}: expected `= id`, `SECONDS WHO: text` or a label before that")
    return situations
