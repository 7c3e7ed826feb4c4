from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from reticent.processors.context.periods import period_of

ZONE = "Europe/Berlin"
NOW = datetime(2026, 3, 18, 15, 0, tzinfo=ZoneInfo(ZONE)).timestamp()  # a Wednesday


def read(question):
    period, _ = period_of(question, NOW, ZONE)
    ends = (period.start, period.end) if period else ()
    return " - ".join(f"{datetime.fromtimestamp(ts, ZoneInfo(ZONE)):%d %H}" if ts else "?" for ts in ends)


@pytest.mark.parametrize(
    ("question", "span"),
    [
        ("what did Bo say yesterday?", "17 00 - 18 00"),
        ("Catch me up since YESTERDAY", "17 00 - 18 15"),
        ("the day before yesterday", "16 00 - 17 00"),
        ("what was decided on Monday?", "16 00 - 17 00"),
        ("since last Friday", "13 00 - 18 15"),
        ("what did Bo say about the hall last week?", "04 00 - 18 15"),
        ("the past two hours", "18 13 - 18 15"),
        ("3 days ago", "15 00 - 18 15"),
        ("what did I miss?", "? - 18 15"),
        ("что было со вчерашнего дня", "17 00 - 18 15"),
        ("что Бо писал на прошлой неделе?", "04 00 - 18 15"),
        ("перескажи за последние три часа", "18 12 - 18 15"),
        ("Bo昨天说了什么", "17 00 - 18 00"),
        ("总结一下从周一以来的消息", "16 00 - 18 15"),
        ("最近2小时", "18 13 - 18 15"),
        ("що я пропустив з учорашнього дня?", "17 00 - 18 15"),
        ("що Бо писав минулого тижня?", "04 00 - 18 15"),
        ("¿qué dijo Bo la semana pasada?", "04 00 - 18 15"),
        ("ponme al día desde el lunes", "16 00 - 18 15"),
        ("Was habe ich seit gestern verpasst?", "17 00 - 18 15"),
        ("die letzten 3 Stunden", "18 12 - 18 15"),
        ("o que o Bo disse ontem?", "17 00 - 18 00"),
        ("há 3 dias", "15 00 - 18 15"),
        ("how do I wait two hours in bash?", ""),
        ("is todays_total a good name?", ""),
    ],
)
def test_a_question_names_its_period_in_the_chats_zone(question, span):
    assert read(question) == span


def test_the_words_for_the_time_are_not_searched_for():
    period, rest = period_of("what did Bo say about the hall last week?", NOW, ZONE)
    assert (period.catches_up, rest.split()) == (False, ["what", "did", "bo", "say", "about", "the", "hall", "?"])


@pytest.mark.parametrize("now", [0, 253_402_300_799])
def test_any_clock_will_do(now):
    assert period_of("999 months ago, and since Monday", now, "Pacific/Kiritimati")[0].end <= now
