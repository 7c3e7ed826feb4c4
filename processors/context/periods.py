"""Reads from a question which stretch of the past it is about: "yesterday", "since Monday", "the last two hours"."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import cache
from typing import NamedTuple

from reticent.processors.chat.clock import DAY, HOUR
from reticent.processors.context.user_turn import local_time
from reticent.processors.languages import LANGUAGES, either
from reticent.processors.languages.language import HAN, NOTHING

# What a unit with no number reaches back. Late in a week, "last week" began almost two weeks ago.
_UNIT_SECONDS, _WITHOUT_NUMBER = (60, HOUR, DAY, 7 * DAY, 31 * DAY), (5, 1, 1, 2, 2)
_SEVERAL = 4


class Period(NamedTuple):
    start: float | None  # None for "what did I miss?", which names no time
    end: float
    catches_up: bool  # the question asks for all that has happened


class _Patterns(NamedTuple):
    catch_up: re.Pattern[str]
    day: re.Pattern[str]
    stretch: re.Pattern[str]


def period_of(question: str, now: float, timezone: str) -> tuple[Period | None, str]:
    """The period, if it names one or asks to catch up, and the question without the words for that."""
    rest, catches_up, spans = question.lower().replace("ё", "е").replace("’", "'"), False, []
    for code in LANGUAGES:
        patterns = _patterns(code)
        spans += [*_days(patterns, rest, local_time(now, timezone)), *_stretches(code, rest, now, timezone)]
        rest, count = patterns.catch_up.subn(" ", patterns.day.sub(" ", patterns.stretch.sub(" ", rest)))
        catches_up |= count > 0
    if spans:
        return Period(min(start for start, _ in spans), min(now, max(end for _, end in spans)), catches_up), rest
    return (Period(None, now, catches_up) if catches_up else None), rest


def _days(patterns: _Patterns, text: str, now: datetime) -> Iterator[tuple[float, float]]:
    for found in patterns.day.finditer(text):
        kind, _, number = next(name for name, word in found.groupdict().items() if word and "_" in name).partition("_")
        # A weekday that is today's may mean today, or a week ago.
        back = int(number) if kind == "day" else (now.weekday() - int(number) - 1) % 7 + 1
        start = _midnight(now) - timedelta(days=back)
        is_open = found["since"] or found["onward"] or back == 7
        yield start.timestamp(), (now if is_open else start + timedelta(days=1)).timestamp()


def _stretches(code: str, text: str, now: float, timezone: str) -> Iterator[tuple[float, float]]:
    numbers = LANGUAGES[code].times.numbers
    for found in _patterns(code).stretch.finditer(text):
        unit = next(unit for unit in range(len(_UNIT_SECONDS)) if found[f"unit_{unit}"])
        said = (found["number"] or "").replace(" ", "_")
        count = int(said) if said.isdecimal() else numbers.get(said, _SEVERAL if said else _WITHOUT_NUMBER[unit])
        start = max(DAY, now - count * _UNIT_SECONDS[unit])
        yield start if _UNIT_SECONDS[unit] < DAY else _midnight(local_time(start, timezone)).timestamp(), now


def _midnight(moment: datetime) -> datetime:
    return moment.replace(hour=0, minute=0, second=0, microsecond=0)


@cache
def _patterns(code: str) -> _Patterns:
    language = LANGUAGES[code]
    past, edge = language.past, "" if language.script is HAN else r"\b"

    def named(name: str, lists: tuple[str, ...], count: int) -> str:
        """The longer spelling is tried first: "the day before yesterday" holds "yesterday"."""
        numbered = reversed([*enumerate(lists or ("",) * count)])
        return "(?:" + "|".join(f"(?P<{name}_{number}>{either(words)})" for number, words in numbered) + ")"

    day = rf"(?:{named('day', past.days, 3)}|{named('weekday', past.weekdays, 7)})"
    since = rf"(?:(?P<since>{either(past.since)}) ?)?(?:{either(past.before)} ?)?"
    number = rf"(?P<number>\d{{1,3}}|{either(' '.join([past.several, *language.times.numbers]))})"
    amount = rf"(?:{number} ?)?{named('unit', past.units, 5)}"
    # A word must place the amount in the past, before it or after it.
    stretch = rf"(?:(?P<before>{either(past.before)}) ?)?{amount}(?(before)| ?{either(past.after)})"
    return _Patterns(
        re.compile(rf"{edge}(?:{past.catch_up or NOTHING}){edge}"),
        re.compile(rf"{edge}{since}{day}(?P<onward> ?{either(past.onward)})?{edge}"),
        re.compile(rf"{edge}{stretch}{edge}"),
    )
