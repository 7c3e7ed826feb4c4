"""Each line of an IRC log gives at most one record, whose id is its line. Windows line ends change nothing."""

from pathlib import Path

from reticent.schemas.events import Message
from tests.fuzz.logs import read, read_checked

PATH = Path("/logs/#home.2026-01-01.log")
WORDS = [
    *("[12:34] ", "23:59:60", "00:00", " PM", " am", "Z", "+99:99", "-0330", "2026-02-30", "0001-01-01", "9999-12-31"),
    *("1969/12/31 ", "Dec 31 ", "Feb 29 ", "Jan 01 ", "ſep", "<ada> ", "< @ada>", " * ", "\t", "\r", "\n", "٣", "\xa0"),
    *("--- Day changed Fri Jan 02 2026", "=== ", "*** ", "-!- ", "\x0304,01", "\x02", "\u2028", "\x1c", "\ufeff"),
]
_LOGS = (
    "Our channel\n=== ada has joined #home\n[11:34] <ada> hi there\n[01:34]  * bo waves\n[23:59] <ада> привет",
    "home 2026-01-01 [12:34:00] <ada> hi there\nwork 2026-01-01 [12:34:00]  * bo waves",
    "[12:30:00] *** Joins: ada (a@host)\n[12:34:00] <ada> \x02hi\x02 \x0304,01there",
    "--- Log opened Thu Jan 01 12:00:00 2026\n12:34 <@ada> hi\n12:35 (bo/#work) yes\n--- Day changed Fri Jan 02 2026",
    "2026-01-01 12:30:00\t-->\tada has joined\n2026-01-01 12:34:00\t+ada\thi there\n2026-01-01 12:34:00\t *\tbo waves",
    "**** BEGIN LOGGING AT Thu Dec 31 12:00:00 2026\nDec 31 12:34:00 <ada>\thi\nJan 01 12:34:00 *\tbo waves",
    "[2026-01-01T12:34:00.000Z] <ada> hi there\n[2026-01-01T15:34:00+03:00] * bo waves\n[12:34 PM] <ada> hi",
)


def seeds():
    return [log.encode() for log in _LOGS]


def check(data):
    records = read_checked(data, PATH)
    if b"{" in data or b"<!" in data:  # it may be another format
        return
    assert len({number for number, _ in records or ()}) == len(records or ())
    for number, message in _messages(records):
        assert message.id == str(number - 1)
        assert message.author.id.strip()
    if records:
        assert _messages(read(data.replace(b"\n", b"\r\n"), PATH)) == _messages(records)


def _messages(records):
    return [(number, record) for number, record in records or () if isinstance(record, Message)]
