import pytest

from reticent.streams.readers import LogFiles, read_events

MIDNIGHT = 1_767_225_600  # 2026-01-01
HOUR = 3600

# A title or a join, then a message and an action at 12:34 on 2026-01-01.
SPELLINGS = {
    "archive": "=== ada has joined #home\n[12:34] <ada> hi there\n[12:34]  * bo waves",
    "title": "Our channel, January\r\n[12:34] <ada> hi there\r\n[12:34]  * bo waves\r\n\r\n",
    "prefixed": "Log\nhome 2026-01-01 [12:34:00] <ada> hi there\nhome 2026-01-01 [12:34:00]  * bo waves",
    "znc": "[12:30:00] *** Joins: ada (a@host)\n[12:34:00] <ada> \x02hi\x02 \x0304,01there\n[12:34:00] * bo waves",
    "irssi": "--- Log opened Thu Jan 01 12:00:00 2026\n12:34 <@ada> hi there\n12:34  * bo waves\n12:35 -!- bo has quit",
    "irssi, padded": "12:30 -!- ada has joined #home\n12:34 < ada> hi there\n12:34  * bo waves",
    "weechat": "2026-01-01 12:30:00\t-->\tada has joined\n2026-01-01 12:34:00\t+ada\thi there\n"
    "2026-01-01 12:34:00\t *\tbo waves\n2026-01-01 12:35:00\t--\tMode #home\n2026-01-01 12:35:00\t<--\tbo has quit",
    "hexchat": "**** BEGIN LOGGING AT Thu Jan  1 12:00:00 2026\nJan 01 12:34:00 <ada>\thi there\n"
    "Jan 01 12:34:00 *\tbo waves\nJan 01 12:35:00 *\tbo has quit (bye)",
    "iso": "\n[2026-01-01T12:34:00.000Z] <ada> hi there\n[2026-01-01T15:34:00+03:00] * bo waves",
    "pm": "\ufeff\n[12:34 PM] <ada> hi there\n[12:34 PM] * bo waves\n[12:35 PM] -ChanServ- a notice",
}


@pytest.fixture
def write(tmp_path):
    def write(content, name="2026-01-01.txt"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.mark.parametrize("log", SPELLINGS.values(), ids=SPELLINGS)
def test_each_clients_spelling(write, log):
    at = MIDNIGHT + 12 * HOUR + 34 * 60
    found = [(m.id, m.ts, m.author.id, m.text) for m in read_events(write(log))]
    assert found == [("1", at, "ada", "hi there"), ("2", at, "bo", "waves")]


@pytest.mark.parametrize(
    ("clock", "hours"),
    [
        ("11:00 12:00 01:00 11:00 12:00 01:00", [11, 12, 13, 23, 24, 25]),
        ("23:00 00:00 11:00 10:00", [23, 24, 35, 58]),
        ("11:00 09:00 14:00", [11, 21, 38]),
    ],
    ids=["12-hour", "24-hour", "found to be 24-hour"],
)
def test_time_never_runs_back(write, clock, hours):
    log = write("".join(f"[{time}] <ada> hi\n" for time in clock.split()))
    assert [(message.ts - MIDNIGHT) / HOUR for message in read_events(log)] == hours


def test_irssi_says_when_the_day_changes(write):
    log = write(
        "--- Log opened Thu Jan 01 09:00:00 2026\n09:00 <a> x\n--- Day changed Sun Jan 04 2026\n10:00 <a> y", "x"
    )
    assert [(message.ts - MIDNIGHT) / HOUR for message in read_events(log)] == [9, 82]


def test_only_a_line_feed_ends_a_line(write):
    log = write("[10:00] <a> one\x0ctwo\u2028three\rfour\n[10:00] <bur[n] er>\n")
    assert [(m.id, m.author.name) for m in read_events(log)] == [("0", "a"), ("1", "bur[n] er")]


@pytest.mark.parametrize(
    ("name", "chat"),
    [
        ("2026-01-01_03.raw.txt", "2026-01-01_03"),
        ("#home_20260101.log", "#home"),
        ("#home/2026-01-01.log", "#home"),
        ("irc.libera.#home.weechatlog", "#home"),
    ],
)
def test_the_chat_is_named_by_the_path(write, name, chat):
    assert [message.chat for message in read_events(write("[10:00] <a> x", name))] == [chat]


@pytest.mark.parametrize(("name", "chat"), [("home.TXT", "home"), ("#home.LOG", "#home")])
def test_the_extension_is_no_part_of_the_chat_in_any_letter_case(write, name, chat):
    assert [message.chat for message in read_events(write("[10:00] <a> x\n", name))] == [chat]


def test_daily_files_of_one_channel_never_share_an_id(write):
    days = [write("[10:00] <a> x\n[10:01] <b> y\n", f"#home/2026-01-0{day}.log") for day in (1, 2)]
    assert [message.id for message in read_events(*days)] == ["0", "1", "2", "3"]


def test_bad_lines_are_named(write):
    *letters, first, last = read_events(write("[10:00] <a> x\nstray\n[25:61] <a> y\n[10:02] <a> z"))
    assert [letter.where[-6:] for letter in letters] == ["line 2", "line 3"]
    assert (first.id, last.id) == ("0", "3")


def test_old_mac_line_ends_are_not_read_as_one_long_message(write):
    [letter] = read_events(write("[10:00] <a> x\r[10:01] <b> y\r"))
    assert "carriage return" in letter.cause


def test_another_encoding_and_a_missing_date_are_remarked_on(write):
    notes = []
    [batch] = LogFiles([write("[10:00] <a> привет".encode("cp1251"), "log")], notes.append).batches()
    assert len(batch.events) == 1
    assert ["not UTF-8" in notes[0], "date" in notes[1]] == [True, True]
