import json
import logging
import sys

import pytest

from reticent.streams.monitoring.logs import Formatter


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
