"""Reads when a reminder is due, as people type it: "10m", "in ten minutes", "tomorrow at nine", "2030-01-31 14:00"."""

import re
from collections.abc import Callable, Iterable
from datetime import date, datetime, time, timedelta
from functools import cache
from math import ceil
from typing import NamedTuple
from zoneinfo import ZoneInfo

from reticent.processors.chat.clock import DAY, HOUR
from reticent.processors.languages import LANGUAGES
from reticent.processors.languages.language import Times

MAX_AHEAD_SECONDS = 366 * DAY
DEFAULT_HOUR = 9  # for a day with no time
_UNIT_SECONDS = (1.0, 60.0, HOUR, DAY, 7 * DAY)
_MAX_TIME_WORDS = 8


class _Grammar(NamedTuple):
    forms: tuple[re.Pattern[str], ...]
    opening_forms: tuple[re.Pattern[str], ...]  # too weak a sign of a time at the end of a text
    lead: re.Pattern[str]
    span: re.Pattern[str]
    numbers: dict[str, float]
    units: dict[str, int]  # each word's place in its language's list, like the next three
    days: dict[str, int]
    weekdays: dict[str, int]
    halves: dict[str, int]


def read_time(words: str, now: float, zone: str) -> tuple[float, str] | None:
    """The time with which the words begin or end, and the other words. None if it is missing, past or too far ahead."""
    words = _grammar().lead.sub("", " ".join(words.split()))
    starts = [0, *[gap.end() for gap in re.finditer(" ", words)][-_MAX_TIME_WORDS:]]
    for start in starts:
        for form in _grammar().forms if start else (*_grammar().forms, *_grammar().opening_forms):
            found = form.match(words, start)
            if found and not (start and words[found.end() :].strip(".!?")):
                try:
                    due = ceil(_due(found, datetime.fromtimestamp(now, ZoneInfo(zone))))
                except (ValueError, OverflowError, KeyError):  # such as 25:00, or the 31st of June
                    return None
                rest = (words[:start] or words[found.end() :].lstrip(".!?")).strip(" ,:;—")
                return (float(due), rest) if now < due <= now + MAX_AHEAD_SECONDS else None
    return None


def shown(due: float, zone: str) -> str:
    local = datetime.fromtimestamp(due, ZoneInfo(zone))
    return f"{local:%Y-%m-%d %H:%M}{f':{local:%S}' if local.second else ''} {zone}"


def _due(found: re.Match[str], now: datetime) -> float:
    grammar, parts = _grammar(), {name: text.lower() for name, text in found.groupdict().items() if text}
    if stamp := parts.get("stamp"):
        moment = datetime.fromisoformat(stamp.upper())
        return moment.replace(tzinfo=moment.tzinfo or now.tzinfo).timestamp()
    if "minutes" in parts:
        return now.timestamp() + 60 * int(parts["minutes"])
    spans = grammar.span.findall(parts.get("spans", ""))
    delay = sum(_number(number) * _UNIT_SECONDS[grammar.units[unit]] for number, unit in spans)
    if spans and "hour" not in parts:
        return now.timestamp() + delay
    clock, word = _clock(parts), parts.get("day", "")
    if word[:1].isdigit():
        numbers = [int(number) for number in re.split("[.-]", word)]
        return datetime.combine(date(*numbers[:: -1 if "." in word else 1]), clock, now.tzinfo).timestamp()
    ahead = (grammar.weekdays[word] - now.weekday()) % 7 if word in grammar.weekdays else grammar.days.get(word, 0)
    moment = datetime.combine((now + timedelta(ahead, delay)).date(), clock, now.tzinfo)
    if moment <= now and word not in grammar.days:  # a weekday, or a time alone, means the next one
        moment += timedelta(7 if word else 1)
    return moment.timestamp()


def _clock(parts: dict[str, str]) -> time:
    hour = int(_number(parts["hour"])) if "hour" in parts else DEFAULT_HOUR
    if "half" in parts and hour <= 12:
        hour = hour % 12 + 12 * _grammar().halves[parts["half"]]
    return time(hour, int(parts.get("minute", 0)), int(parts.get("second", 0)))


def _number(word: str) -> float:
    return _grammar().numbers.get(word) or float(word.replace(",", ".") or 1)


@cache
def _grammar() -> _Grammar:
    languages = [language.times for language in reversed(LANGUAGES.values())]

    def placed(field: Callable[[Times], tuple[str, ...]]) -> dict[str, int]:
        lists = (pair for times in languages for pair in enumerate(field(times)))
        return {word.replace("_", " "): place for place, words in lists for word in words.split()}

    def any_of(words: Iterable[str]) -> str:
        return f"(?:{'|'.join(map(re.escape, sorted(words, key=len, reverse=True)))})"

    def one_of(words: Iterable[str]) -> str:
        return rf"{any_of(words)}(?![^\W\d])"

    numbers = {word.replace("_", " "): value for times in languages for word, value in times.numbers.items()}
    units, days = placed(lambda times: times.units), placed(lambda times: times.days)
    weekdays, halves = placed(lambda times: times.weekdays), placed(lambda times: times.halves)
    hours = {word: value for word, value in numbers.items() if 1 <= value <= 24 and len(word) > 2}
    hour_words = {word: place for word, place in units.items() if place == 2}
    lead = re.compile(f"^{one_of(placed(lambda times: (times.leads,)))} ", re.IGNORECASE)
    after = f"(?:{one_of(placed(lambda times: (times.after,)))} )"
    at = f"(?:{one_of(placed(lambda times: (times.at,)))} )"
    joined = f"(?:,? (?:{one_of(placed(lambda times: (times.joins,)))} )?)?"
    number = rf"\d{{1,6}}(?:[.,]\d{{1,3}})?|{any_of(word for word in numbers if len(word) > 2)}|{one_of(numbers)}"
    span = f"(?:{number}) ?{one_of(units)}"
    spans = f"(?P<spans>(?:{span}|(?<= ){one_of(units)})(?:{joined}{span}){{0,3}})"
    day = rf"{at}?(?P<day>\d{{4}}-\d\d?-\d\d?|\d\d?\.\d\d?\.\d{{4}}|{one_of(days | weekdays)})"
    clock = (
        rf"(?P<hour>\d\d?|{one_of(hours)})(?:[:.](?P<minute>\d\d)(?::(?P<second>\d\d))?)?"
        rf"(?: ?{one_of(hour_words)}| o'clock)?(?: ?(?P<half>{one_of(halves)}))?"
    )
    forms = (
        r"(?P<stamp>\d{4}-\d\d-\d\d(?:T[\d:.]{5,15}(?:Z|[+-][\d:]{2,5})?| [\d:.]{5,15}(?:Z|[+-][\d:]{2,5})))",
        f"{day}(?:,? {at}?{clock})?",
        f"{at}?{clock},? {day}",
        rf"(?:{at}|(?=\d\d?(?::\d| ?{one_of(halves)}))){clock}",
        f"{after}{spans}(?: {at}{clock})?",
    )
    opening_forms = (f"(?={span}){spans}", rf"{after}?(?P<minutes>\d{{1,4}})(?!\S)")  # minutes, as with /mute

    def compiled(forms: Iterable[str]) -> tuple[re.Pattern[str], ...]:
        return tuple(re.compile(rf"{form}(?![\w-]|[:.]\d)", re.IGNORECASE) for form in forms)

    each_span = re.compile(rf"(?:({number}) ?|\b)({one_of(units)})")
    return _Grammar(compiled(forms), compiled(opening_forms), lead, each_span, numbers, units, days, weekdays, halves)
