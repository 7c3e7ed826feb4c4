"""The text of a scenario file. docs/lab.md describes it."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, get_args

from reticent.schemas.errors import BadRecord, ReticentError
from reticent.schemas.fields import Overrides
from reticent.schemas.reasons import Action, Reason
from reticent.streams.limits.files import MIB, read_text
from reticent.streams.settings.file import parse_assignments

MAX_FILE_BYTES = 16 * MIB
CLOCK = r"\d{1,6}(?::\d\d){1,2}(?:\.\d+)?"

_ACTIONS = get_args(Action)
_DIRECTIVE = re.compile(r"(?P<word>scenario\s*:|set\s)(?P<rest>.*)", re.IGNORECASE)
_TURN = re.compile(rf"(?P<time>{CLOCK})\s(?P<who>[^:()]{{1,200}})(?:\((?P<notes>[^()]*)\)\s*)?:(?P<rest>.*)")
_OTHER_ARROW = re.compile(rf"(?:->|→|⇒)(?=\s*(?:eventually\s+)?(?:{'|'.join(_ACTIONS)})\b)", re.IGNORECASE)


class Expected(NamedTuple):
    action: str
    reason: str | None = None


class Turn(NamedTuple):
    line: int
    seconds: float
    who: str
    notes: list[str]
    text: str
    first: Expected | None = None  # on arrival
    last: Expected | None = None  # in the end
    expectation: str = ""  # as written


@dataclass
class Scenario:
    file: Path
    line: int
    title: str
    settings: Overrides = field(default_factory=dict)
    is_shadow: bool = False  # only the written lines of the bot count as its speech
    turns: list[Turn] = field(default_factory=list)


class BadScenario(ReticentError):
    def __init__(self, file: Path, line: int, cause: object) -> None:
        super().__init__(f"{file}, line {line}: {cause}")


def load(path: Path) -> list[Scenario]:
    return parse(read_text(path, MAX_FILE_BYTES), path)


def parse(text: str, file: Path) -> list[Scenario]:
    common = current = Scenario(file, 1, file.stem)  # what comes before the first title
    scenarios = []
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        directive = _DIRECTIVE.fullmatch(line)
        try:
            if directive and directive["word"].endswith(":"):
                current = Scenario(file, number, directive["rest"].strip(), dict(common.settings), common.is_shadow)
                scenarios.append(current)
            elif directive and current.turns:
                raise BadRecord("`set` lines come before a scenario's messages")
            elif directive:
                current.settings |= parse_assignments([directive["rest"]])
            elif line.lower() == "shadow":
                current.is_shadow = True
            elif line and not line.startswith("#"):
                current.turns.append(_turn(number, line, current.turns))
        except ReticentError as error:
            raise BadScenario(file, number, error) from None
    scenarios = [common] * bool(common.turns) + scenarios
    for scenario in scenarios:
        if not any(turn.expectation for turn in scenario.turns):
            raise BadScenario(file, scenario.line, "the scenario expects nothing: end a message with `=> answer`, say")
    return scenarios


def seconds_of(clock: str) -> float:
    return sum(float(part) * 60.0**power for power, part in enumerate(reversed(clock.split(":"))))


def split_text(rest: str) -> tuple[str, str | None]:
    """A message's text, which may be a JSON string, and what follows its arrow."""
    rest = rest.strip()
    if rest.startswith('"'):
        with suppress(ValueError):
            text, end = json.JSONDecoder().raw_decode(rest)
            between, expectation = _split_at_arrow(rest[end:])
            if not between:
                return text.encode(errors="replace").decode(), expectation
    return _split_at_arrow(rest)


def _split_at_arrow(rest: str) -> tuple[str, str | None]:
    text, arrow, expectation = (rest if "=>" in rest else _OTHER_ARROW.sub("=>", rest)).rpartition("=>")
    return (text.strip(), expectation.strip()) if arrow else (rest.strip(), None)


def _turn(number: int, line: str, earlier: list[Turn]) -> Turn:
    found = _TURN.fullmatch(line)
    if not found or not found["who"].strip():
        raise BadRecord("expected `scenario: TITLE`, `set KEY = VALUE`, `# a comment` or `0:30 Ada: text => answer`")
    text, expectation = split_text(found["rest"])
    notes = [" ".join(note.split()) for note in (found["notes"] or "").split(",") if note.strip()]
    turn = Turn(number, seconds_of(found["time"]), " ".join(found["who"].split()), notes, text)
    if earlier and turn.seconds < earlier[-1].seconds:
        raise BadRecord(f"{found['time']} is earlier than the message above")
    if expectation is None:
        return turn
    first, last = _expectations(expectation)
    return turn._replace(first=first, last=last, expectation=expectation)


def _expectations(text: str) -> tuple[Expected | None, Expected | None]:
    words = re.findall(r"[^\s(),]+", text.lower())
    if words[:1] == ["eventually"]:
        return None, _expected(words[1:])
    if words[:1] == ["pending"] and "then" in words:
        cut = words.index("then")
        return _expected(words[:cut]), _expected(words[cut + 1 :])
    return _expected(words), None


def _expected(words: list[str]) -> Expected:
    if not 1 <= len(words) <= 2 or words[0] not in _ACTIONS:
        raise BadRecord(
            f"after `=>` comes one of {', '.join(_ACTIONS)}, not {' '.join(words)[:60]!r}; "
            "put a text that itself has `=>` in double quotes"
        )
    reasons = [reason.value for reason in Reason if reason.action == words[0]]
    if words[1:] and words[1] not in reasons:
        raise BadRecord(f"{words[1][:40]!r} is no reason for {words[0]}; those are {', '.join(reasons)}")
    return Expected(*words)
