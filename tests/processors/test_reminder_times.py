from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reticent.processors.service.times import MAX_AHEAD_SECONDS, read_time, shown

ZONE = "Europe/Berlin"
NOW = datetime(2026, 3, 27, 14, 0, tzinfo=ZoneInfo(ZONE)).timestamp()  # a Friday; summer time begins on Sunday


@pytest.mark.parametrize(
    ("words", "due", "rest"),
    [
        ("10m Tea", "03-27 14:10", "Tea"),
        ("10 tea", "03-27 14:10", "tea"),
        ("10 more sleeps", "03-27 14:10", "more sleeps"),
        ("5s", "03-27 14:00:05", ""),
        ("1h30m tea", "03-27 15:30", "tea"),
        ("1,5 H: tea", "03-27 15:30", "tea"),
        ("me in ten minutes to stretch", "03-27 14:10", "to stretch"),
        ("in an hour and 5 minutes, tea", "03-27 15:05", "tea"),
        ("in half an hour tea", "03-27 14:30", "tea"),
        ("in 2 days tea", "03-29 15:00", "tea"),
        ("in 2 days at 9 tea", "03-29 09:00", "tea"),
        ("Tomorrow at nine call Bo", "03-28 09:00", "call Bo"),
        ("tomorrow call Bo", "03-28 09:00", "call Bo"),
        ("tomorrow a cake", "03-28 09:00", "a cake"),
        ("tomorrow 9.30 PM call", "03-28 21:30", "call"),
        ("at 12am tomorrow call", "03-28 00:00", "call"),
        ("9:00 call", "03-28 09:00", "call"),
        ("at 18 call", "03-27 18:00", "call"),
        ("6pm call", "03-27 18:00", "call"),
        ("on sunday at noon call", "03-29 12:00", "call"),
        ("friday 13:00 call", "04-03 13:00", "call"),
        ("2026-03-29 02:30 an hour that is skipped", "03-29 03:30", "an hour that is skipped"),
        ("31.12.2026 23:59 toast", "12-31 23:59", "toast"),
        ("2026-04-01T07:00:00Z rent", "04-01 09:00", "rent"),
        ("2026-04-01T09:00 rent", "04-01 09:00", "rent"),
        ("me to call Bo tomorrow at 10", "03-28 10:00", "to call Bo"),
        ("Take the cake out in 10 minutes.", "03-27 14:10", "Take the cake out"),
        ("day off\nin 2 weeks", "04-10 15:00", "day off"),
        ("мне через десять минут чай", "03-27 14:10", "чай"),
        ("через полчаса чай", "03-27 14:30", "чай"),
        ("через час чай", "03-27 15:00", "чай"),
        ("через 2 дня чай", "03-29 15:00", "чай"),
        ("10м чай", "03-27 14:10", "чай"),
        ("завтра в 9 часов вечера чай", "03-28 21:00", "чай"),
        ("в среду в девять чай", "04-01 09:00", "чай"),
        ("в 3 часа дня чай", "03-27 15:00", "чай"),
    ],
)
def test_a_time_is_read_as_people_type_it(words, due, rest):
    ts, other_words = read_time(words, NOW, ZONE)
    assert (shown(ts, ZONE), other_words) == (f"2026-{due} {ZONE}", rest)


@pytest.mark.parametrize(
    "words",
    [
        "",
        "tea",
        "buy 2",
        "in twenty five minutes",
        "0m",
        "-5m",
        "today 9:00",
        "25:00",
        "2026-06-31",
        "2020-01-01",
        "400d",
        "03/04 tea",
        "9" * 99,
    ],
)
def test_a_time_that_is_missing_past_or_impossible_is_refused(words):
    assert read_time(words, NOW, ZONE) is None


PIECES = [
    "in",
    "at",
    "9",
    "0",
    "99:99",
    "h",
    "İ",
    "ſ",
    "pm",
    "tomorrow",
    "9999-12-31",
    "T",
    "ten",
    "999999",
    "w",
    "дня",
]


@settings(max_examples=500, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*PIECES, " ", " "]), max_size=8).map("".join), st.sampled_from([0, NOW, 2.534e11]))
def test_any_words_give_a_time_within_a_year_or_none(words, now):
    found = read_time(words, now, ZONE)
    assert found is None or now < found[0] <= now + MAX_AHEAD_SECONDS
