import json
import logging
import sys

import pytest

from reticent.streams.monitoring.logs import Formatter, Unrepeated


def record(message, **fields):
    return logging.makeLogRecord({"name": "reticent", "levelname": "WARNING", "msg": message} | fields)


@pytest.mark.parametrize("as_json", [True, False])
def test_secrets_and_an_exceptions_words_stay_out_of_one_clean_line(monkeypatch, as_json):
    monkeypatch.setenv("RETICENT_TELEGRAM_TOKEN", "42:hunter2")
    try:
        raise ValueError("what Ada wrote")
    except ValueError:
        failed = record("GET /bot42:hunter2/x\n\x1b[2J", url="http://me:hunter3@host", exc_info=sys.exc_info())
    line = Formatter(as_json).format(failed)
    assert line.isprintable()
    assert "ValueError" in line
    assert "hunter" not in line
    assert "Ada" not in line


def test_extra_values_become_fields():
    fields = json.loads(Formatter(as_json=True).format(record("held", partition=3)))
    assert (fields["level"], fields["message"], fields["partition"]) == ("warning", "held", 3)


def let_through(lines):
    """Each line is its time and its words, and all come from one place in the code."""
    unrepeated = Unrepeated()
    records = [record(words, created=at, levelno=logging.ERROR) for at, words in lines]
    return [(kept.msg, getattr(kept, "left_out", 0)) for kept in filter(unrepeated.filter, records)]


def test_a_repeated_error_is_logged_once_a_minute_and_counted():
    flood = [(tenth / 10, "no descriptors") for tenth in range(700)]
    assert let_through(flood) == [("no descriptors", 0), ("no descriptors", 599)]


def test_errors_that_differ_are_logged_up_to_a_limit():
    lines = [(0, f"chat {number}") for number in range(100)] + [(60, "later")]
    assert let_through(lines) == [(f"chat {number}", 0) for number in range(20)] + [("later", 80)]
