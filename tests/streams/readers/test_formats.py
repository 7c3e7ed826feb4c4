"""Recognising a file, and our own events and Bot API updates in every wrapping."""

import json
import tracemalloc

import pytest

from reticent.schemas.errors import ReticentError
from reticent.schemas.events import Edit, Message
from reticent.schemas.outputs import DeadLetter
from reticent.streams.readers import LogFiles, read_events
from tests.support.lab import said

EVENTS = [said(1, 0, "Ada", "привет"), said(2, 1, "Bo", "hello")]
GROUP = {"id": -5, "type": "group", "title": "Home"}


def update(number, text, kind="message", chat=GROUP, **fields):
    sender = {"id": 7, "first_name": "Ada"}
    message = {"message_id": number, "date": 1_767_225_600, "chat": chat, "from": sender, "text": text}
    return {"update_id": number, kind: message | fields}


UPDATES = [update(1, "привет"), {"update_id": 9, "poll": {"id": "1"}}, update(2, "hello")]


def lines(records, end="\n", **options):
    return "".join(json.dumps(record, **options) + end for record in records)


WRAPPINGS = {
    "lines": lines,
    "windows": lambda records: "\ufeff" + lines(records, "\r\n", ensure_ascii=False),
    "blank lines": lambda records: "\n \n" + lines(records, "\n\n").rstrip(),
    "sorted keys": lambda records: lines(records, sort_keys=True),
    "list": json.dumps,
    "indented list": lambda records: "\ufeff" + json.dumps(records, indent=2),
    "list, one a line": lambda records: "[\n" + ",\n".join(map(json.dumps, records)) + "\n]\n",
    "indented objects": lambda records: lines(records, indent=2),
}


@pytest.fixture
def read(tmp_path):
    def read(content, name="log"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(read_events(tmp_path / name))

    return read


@pytest.mark.parametrize("records", [EVENTS, UPDATES], ids=["events", "updates"])
@pytest.mark.parametrize("wrap", WRAPPINGS.values(), ids=WRAPPINGS)
def test_every_wrapping_gives_the_same_messages(read, wrap, records):
    assert [(m.id, m.text, m.source) for m in read(wrap(records))] == [("1", "привет", ""), ("2", "hello", "")]


@pytest.mark.parametrize("indent", [None, 2])
def test_replies_of_get_updates(read, indent):
    replies = [{"ok": True, "result": UPDATES}, {"ok": True, "result": [update(2, "hi", "edited_message")]}]
    assert [type(event) for event in read(lines(replies, indent=indent))] == [Message, Message, Edit]


@pytest.mark.parametrize("content", ["", "\n\n", "[]", "[\n]\n", '{"ok": true, "result": []}'])
def test_an_empty_log_is_no_error(read, content):
    assert read(content) == []


def test_a_renumbered_group_stays_one_chat_across_files(tmp_path):
    files = [tmp_path / "a.json", tmp_path / "b.json"]
    files[0].write_text(json.dumps(update(1, None, migrate_to_chat_id=-1005)))
    files[1].write_text(json.dumps(update(1, "hi", chat={"id": -1005, "type": "supergroup", "title": "New"})))
    source = LogFiles(files)
    assert [event.chat for batch in source.batches() for event in batch.events] == ["-5"]
    assert source.titles == {"-5": "New"}


@pytest.mark.parametrize("records", [EVENTS, UPDATES], ids=["events", "updates"])
@pytest.mark.parametrize(
    "bad",
    [b"My chat log", b'{"type":"mess', b"[1, 2]", b"null", b'{"ts": NaN}', b'{"text": "\xff"}', b"[" * 50_000],
    ids=lambda bad: repr(bad[:16]),
)
def test_a_bad_first_line_does_not_hide_the_format(read, records, bad):
    letter, *messages = read(bad + b"\n" + lines(records).encode())
    assert letter.where.endswith("log, line 1")
    assert [message.id for message in messages] == ["1", "2"]


def test_a_record_may_take_exactly_1_mib(read):
    room = 2**20 - len(json.dumps(said(1, 0, "Ada", "")))
    fits, too_long = (said(1, 0, "Ada", "x" * size) for size in (room, room + 1))
    letter, *messages = read(lines([fits, too_long, EVENTS[1]], "\r\n"))
    assert (letter.where[-6:], letter.cause) == ("line 2", "the record is over 1 MiB")
    assert [message.id for message in messages] == ["1", "2"]


@pytest.mark.parametrize("wrap", [lines, WRAPPINGS["list, one a line"]])
def test_memory_does_not_follow_the_size_of_the_file(tmp_path, wrap):
    path = tmp_path / "log"
    path.write_text(wrap([said(n, n, "Ada", "x" * 3000) for n in range(6000)]))
    tracemalloc.start()
    count = sum(isinstance(event, Message) for event in read_events(path))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 6000
    assert peak < path.stat().st_size * 0.6


def test_a_bad_member_of_a_list_is_named_with_its_line(read):
    deep = json.loads('{"a":' * 300 + "1" + "}" * 300)
    members = [EVENTS[0], 5, said(3, 0, "Bo", "x" * 2**20), deep, EVENTS[1]]
    found = read(WRAPPINGS["list, one a line"](members))
    assert [(letter.where[-6:], letter.cause) for letter in found if isinstance(letter, DeadLetter)] == [
        ("line 3", "an event must be a JSON object"),
        ("line 4", "the record is over 1 MiB"),
        ("line 5", "the record is nested over 200 levels deep"),
    ]
    assert [message.id for message in found if isinstance(message, Message)] == ["1", "2"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lines(EVENTS).encode("utf-16"), "not UTF-8"),
        ('// exported\n{\n "id": 1\n}', "remove the lines above"),
        ("<!DOCTYPE html>\n<html>", "export the chat again, as JSON"),
        ("<ada> hello\n", "do not start with a time"),
        ("milk\neggs\n", "not a chat log"),
        ('{\n "name": "my-package"\n}', "not a chat log"),
        ("[" * 300_000, "not a chat log"),
        (
            lines([{"chat": "c", "action": "silent", "layer": "", "reason": "", "pseudo_markers": {}}]),
            "holds decisions",
        ),
    ],
    ids=["utf-16", "comment", "html", "untimed", "text", "other json", "nesting", "decisions"],
)
def test_what_is_no_log_is_refused_with_the_cause(read, content, cause):
    with pytest.raises(ReticentError, match=cause):
        read(content)


def test_a_folder_of_folders_says_how_to_name_them(tmp_path):
    (tmp_path / "ChatExport").mkdir()
    with pytest.raises(ReticentError, match=r"for its subfolders, give .*/\*"):
        LogFiles([tmp_path])


def test_what_travels_with_logs_is_skipped_with_a_note(tmp_path):
    files = {"a.annotation.txt": "1002 1003 - \n1010 1011 -\n", "LICENSE": "MIT", "a.jsonl": lines(EVENTS)}
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    for paths in ([tmp_path / name for name in files], [tmp_path]):
        notes = []
        assert sum(len(batch.events) for batch in LogFiles(paths, notes.append).batches()) == 2
        assert len(notes) == 2
        assert any("reply links" in note for note in notes)
