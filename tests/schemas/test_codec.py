import json

import pytest

from reticent.schemas.codec import dead_letter, decode_event, encode
from reticent.schemas.errors import BadRecord

MESSAGE = {"type": "message", "chat": "1", "id": "17", "ts": 1767225600, "author": {"id": "7"}, "mentions": ["9"]}


def raw(**changes):
    return json.dumps(MESSAGE | changes).encode()


@pytest.mark.parametrize(
    "spelling",
    [
        {"chat": 1, "id": 17, "author": {"id": 7, "name": None}, "mentions": [9]},
        {"ts": "2026-01-01T00:00:00Z"},
        {"ts": "2026-01-01t03:00:00+03:00"},
        {"ts": "2026-01-01 00:00:00"},
        {"ts": "1767225600"},
        {"type": "Message", "text": None, "reply_to": None, "unknown_field": 1},
    ],
)
def test_every_allowed_spelling_gives_the_same_event(spelling):
    assert decode_event(raw(**spelling)) == decode_event(raw())


def test_a_stored_event_carries_its_version():
    assert json.loads(encode(decode_event(raw())))["v"] == 1


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        (b"not json", "not valid JSON"),
        (b"[1]", "JSON object"),
        (b"\xff\xfe", "not valid JSON"),
        (b'{"type":"message","x":' + b"[" * 100_000, "not valid JSON"),
        (raw(type="poke"), "unknown event type 'poke'"),
        (raw(ts=float("nan")), "NaN"),
        (raw(ts="yesterday"), "ISO 8601"),
        (raw(ts=1767225600000), "milliseconds"),
        (raw(features={"tone": 3}), "tone"),
        (raw(author=None), "author"),
        (raw(v=2), "newer Reticent"),
        (raw(text="x" * 2**20), "1 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_record_names_its_cause(record, cause):
    with pytest.raises(BadRecord, match=cause):
        decode_event(record)


@pytest.mark.parametrize("byte", [b"\x01", b"\xff"])
def test_a_dead_letter_stays_under_512_kib(byte):
    assert len(encode(dead_letter(byte * 3_000_000, "x" * 10_000))) < 512 * 1024
