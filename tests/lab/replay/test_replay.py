import json
import os
import pty
import re
import subprocess
import sys
from contextlib import suppress

import pytest

from tests.support.chatter import START, chatter, write_lines
from tests.support.deployed import RETICENT, Deployed
from tests.support.lab import CONVERSATION, JOHNNY, TWO_QUESTIONS, said


@pytest.fixture
def log(tmp_path):
    return lambda *records, name="log.jsonl": write_lines(tmp_path / name, records)


def actions(result):
    return [(decision["message"], decision["action"]) for decision in result.records]


def test_time_runs_on_until_nothing_is_pending(reticent, log):
    done = reticent("replay", log(*TWO_QUESTIONS), "--json")
    assert actions(done) == [("1", "silent"), ("2", "answer"), ("3", "pending"), ("3", "answer")]
    assert done.stderr == ""


def test_several_files_form_one_log(reticent, log):
    parts = log(*TWO_QUESTIONS[:3], name="a"), log(*TWO_QUESTIONS[3:], name="b")
    assert reticent("replay", *parts, "--json") == reticent("replay", log(*TWO_QUESTIONS), "--json")


def test_in_shadow_only_recorded_messages_are_speech(reticent, log):
    assert actions(reticent("replay", log(*TWO_QUESTIONS), "--json", "--shadow"))[1:] == [
        ("2", "answer"),
        ("3", "answer"),
    ]


def test_precedence_of_settings(reticent, log, tmp_path):
    def wait(*options, own=None):
        events = [{"type": "settings", "chat": "c", "ts": START, "set": own}] if own else []
        logged = JOHNNY | {"settings": JOHNNY["settings"] | {"cooldown.seconds": 20}}
        last = reticent("replay", log(logged, *events, *TWO_QUESTIONS[1:]), "--json", *options).records[-1]
        return round(last["ts"] - START - 10, -1)

    general, own_table = tmp_path / "a.toml", tmp_path / "b.toml"
    general.write_text("cooldown.seconds = 30")
    own_table.write_text("cooldown.seconds = 30\n[chats.c]\ncooldown.seconds = 40")
    own = {"cooldown.seconds": 50}
    assert [wait(), wait("--config", general), wait("--config", own_table)] == [20, 30, 40]
    assert [wait("--config", own_table, own=own), wait("--set", "cooldown.seconds=60", own=own)] == [50, 60]


def test_bad_records_are_named_with_their_lines_and_the_rest_goes_on(reticent, log):
    path = log(
        JOHNNY,
        "a string",
        {"type": "poke", "chat": "c", "ts": START},
        said(1, 0, "Ada", "hi") | {"ts": float("nan")},
        said(2, 0, "Ada", "x" * 2**20),
        {"type": "settings", "chat": "c", "ts": START, "set": {"cooldown.secs": 1}},
        {"type": "settings", "chat": "c", "ts": START, "set": {"llm.model": "x"}},
        said(3, 1, "Ada", "Johnny, how do I list open ports?"),
    )
    done = reticent("replay", path, "--json", status=1)
    assert actions(done) == [("3", "answer")]
    causes = ["JSON object", "unknown event type 'poke'", "NaN", "over 1 MiB", "cooldown.seconds?", "deployment"]
    for number, (line, cause) in enumerate(zip(done.stderr.splitlines()[:-1], causes, strict=True), 2):
        assert f"{path}, line {number}: " in line
        assert cause in line


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["missing.jsonl"], "cannot read missing.jsonl"),
        (["--set", "cooldown.secs=1"], "did you mean cooldown.seconds"),
        (["--since", "01/02/2026"], "--since takes"),
        (["--store", "."], "either"),
        (["--bot", ""], "--bot takes"),
        (["--html", CONVERSATION], "overwrite"),
        (["--html", "missing/out.html"], "folder that exists"),
    ],
)
def test_bad_usage_is_refused_before_anything_is_printed(reticent, options, cause):
    done = reticent("replay", CONVERSATION, *options, status=2)
    assert (done.stdout, cause in done.stderr) == ("", True)


CAST = (
    said(1, 0, "Jo", "hello", author={"id": 42, "username": "jo_bot"}),
    said(2, 60, "Ada", "Jo, how do I list open ports?"),
    said(3, 200, "Bo", "@jo_bot what is a zombie process?"),
)


@pytest.mark.parametrize("bot", ["42", "user42", "jo", "@Jo_Bot", "jo_bot"])
@pytest.mark.parametrize("spell", [int, str], ids=["integer ids", "string ids"])
def test_the_bot_is_a_participant_by_id_name_or_handle(reticent, log, bot, spell):
    first = CAST[0] | {"author": CAST[0]["author"] | {"id": spell(42)}}
    done = reticent("replay", log(first, *CAST[1:]), "--json", "--bot", bot)
    assert [decision["reason"] for decision in done.records] == ["own_message", "named", "mention"]


def test_the_bot_may_be_a_newcomer(reticent, log):
    assert actions(reticent("replay", log(*TWO_QUESTIONS[1:3]), "--json", "--bot", "Johnny"))[1] == ("2", "answer")
    assert actions(reticent("replay", log(CAST[2]), "--json", "--bot", "jo_bot")) == [("3", "answer")]


@pytest.mark.parametrize("bot", ["Jo", "jo_bot", "42"])
def test_in_its_own_updates_the_bot_is_found_by_the_replies_to_it(reticent, log, bot):
    common = {"date": START, "chat": {"id": -5, "type": "group"}, "text": "how do I undo that?"}
    parent = common | {"message_id": 1, "from": {"id": 42, "is_bot": True, "first_name": "Jo", "username": "jo_bot"}}
    reply = common | {"message_id": 2, "from": {"id": 7, "first_name": "Ada"}, "reply_to_message": parent}
    [decision] = reticent("replay", log({"update_id": 1, "message": reply}), "--json", "--bot", bot).records
    assert (decision["chat"], decision["message"], decision["reason"]) == ("-5", "2", "reply")


def test_naming_the_configured_bot_changes_nothing(reticent, log):
    for path in (CONVERSATION, log(JOHNNY | {"speech": "reported"}, *TWO_QUESTIONS[1:])):
        assert reticent("replay", path, "--json", "--bot", "johnny") == reticent("replay", path, "--json")


def test_a_name_that_two_people_share_is_refused(reticent, log):
    path = log(*CAST, said(4, 300, "Jo", "hi", author={"id": "43"}))
    assert "Jo (id 42, @jo_bot), Jo (id 43)" in reticent("replay", path, "--bot", "Jo", status=2).stderr


@pytest.mark.parametrize("options", [[], ["--json"], ["--bot", "Nobody"]])
def test_a_log_with_no_known_bot_says_so_and_lists_its_participants(reticent, log, options):
    remark = reticent("replay", log(*CAST), *options).stderr
    assert "no known bot" in remark
    assert "Jo (id 42, @jo_bot) ×1, Ada (id ada) ×1, Bo (id bo) ×1" in remark


def test_a_diff_counts_each_participants_messages_once(reticent, log):
    assert "Ada (id ada) ×1," in reticent("diff", log(*CAST), "--set", "preset=quiet").stderr


def test_another_engine_and_a_what_if_are_said_once(reticent, log):
    live = JOHNNY | {"speech": "reported", "engine": "older"}
    path = log(live, live, *TWO_QUESTIONS[1:])
    recorded = reticent("replay", path, "--json", "--set", "share.max=0.5")
    changed = reticent("replay", path, "--json", "--set", "cooldown.seconds=20")
    assert (recorded.stderr.count("engine older"), recorded.stderr.count("what-if")) == (1, 0)
    assert changed.stderr.count("what-if") == 1
    assert [actions(recorded)[-1], actions(changed)[-1]] == [("3", "pending"), ("3", "answer")]


def test_a_selection_shows_a_part_of_the_same_decisions(reticent, log):
    path = log(JOHNNY, *chatter(200))
    everything = reticent("replay", path, "--json").records
    chosen = reticent("replay", path, "--json", "--chat", "c1", "--since", "2026-01-01 00:01", "--until", START + 120)
    assert chosen.records == [d for d in everything if d["chat"] == "c1" and 60 <= int(d["message"]) < 120]
    assert "pending" in dict(map(reversed, actions(chosen)))
    assert reticent("replay", path, "--json", "--until", "2026-01-01").records == everything
    assert "no message" in reticent("replay", path, "--chat", "c9").stderr


@pytest.mark.parametrize("form", [["--json"], []])
def test_several_jobs_print_what_one_does(reticent, log, form):
    bad_settings = {"type": "settings", "chat": "c1", "ts": START, "set": {"cooldown.secs": 1}}
    bad_configuration = {"type": "configuration", "settings": {"share.max": 7}}
    talk = chatter(10_100, chats=7)  # more than one batch
    path = log(JOHNNY, *talk, "a string", bad_settings, bad_configuration, *chatter(50, first=10_100))
    one, three = (reticent("replay", path, *form, "--jobs", jobs, status=1) for jobs in (1, 3))
    assert one == three
    assert "3 bad records" in three.stderr


def test_the_timeline_and_the_summary(reticent, log):
    lines = [" ".join(line.split()) for line in reticent("replay", log(*TWO_QUESTIONS)).stdout.splitlines()]
    assert lines[:2] == ["c · 2026-01-01 UTC", "00:00:00 #1 · silent not_addressed Cy: good morning"]
    assert lines[4].startswith("00:00:20 #3 ● answer waited ↳ after 6")
    assert {"3 messages in 1 chat", "LLM calls 2", "The bot's share 40.0% of all messages"} < set(lines)
    assert "LLM calls saved 1 (33.3%) against a call for every message" in lines


def test_chat_text_cannot_drive_the_terminal(reticent, log):
    trick = "\x1b[2J\x9b\u202e\r\nforged [red]x[/red]"
    path = log(said(trick, 0, trick, trick, chat=trick), {"type": trick}, {"type": "settings", "set": {trick: 1}})
    done = reticent("replay", path, status=1)
    assert not set(done.stdout + done.stderr) & set("\x1b\x9b\u202e\r")
    assert "\nforged" not in done.stdout + done.stderr
    assert "[red]x[/red]" in done.stdout


def test_the_example_shows_all_four_actions(reticent):
    done = reticent("replay", CONVERSATION, "--json")
    assert {action for _, action in actions(done)} == {"answer", "reaction", "pending", "silent"}
    assert done.stderr == ""


@pytest.mark.parametrize("driver", ["embedded", "kafka"])
def test_a_deployments_own_log(reticent, log, tmp_path, request, driver):
    settings = {"bot.names": ["Johnny"]}
    if driver == "kafka":
        settings |= {"kafka.brokers": [request.getfixturevalue("broker").address], "kafka.prefix": "lab"}
    deployed, path = Deployed(tmp_path / "bot", settings=settings | {"kafka.partitions": 3}), log(*chatter(90, chats=5))
    deployed.command("import", path)

    def by_chat(*arguments):
        return sorted(reticent(*arguments, "--json").records, key=lambda record: record["chat"])

    stored, from_file = ("--store", deployed.config), (path, "--config", deployed.config)
    for command in (
        ["replay"],
        ["replay", "--chat", "c2", "--since", START + 30],
        ["diff", "--set", "cooldown.seconds=0"],
    ):
        assert by_chat(*command, *stored) == by_chat(*command, *from_file) != []
    assert reticent("explain", "--message", "70", *stored) == reticent("explain", "--message", "70", *from_file)


def test_a_missing_store_is_not_created(reticent, tmp_path):
    deployed = Deployed(tmp_path / "bot")
    reticent("replay", "--store", deployed.config, status=2)
    assert not deployed.store.exists()


def test_from_a_pipe_into_a_closed_pipe_with_nothing_heavy_loaded():
    log = "".join(json.dumps(record) + "\n" for record in chatter(2000))
    command = [sys.executable, "-X", "importtime", RETICENT, "replay", "-", "--json", "--bot", "Ada"]
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(command, input=log, stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert done.returncode == 0
    assert all(line.startswith("import time:") for line in done.stderr.splitlines())
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert not loaded & {"rich", "faust", "openai", "aiohttp", "kafka", "jinja2", "sqlite3"}


def on_terminal(*arguments, folder=None):
    """What the command writes to a standard error that a person watches."""
    screen, terminal = pty.openpty()
    subprocess.run([RETICENT, *arguments], cwd=folder, stdout=subprocess.DEVNULL, stderr=terminal, check=True)
    os.close(terminal)
    drawn = b""
    with suppress(OSError):
        while more := os.read(screen, 4096):
            drawn += more
    os.close(screen)
    return drawn


def test_a_long_log_shows_its_progress_on_a_terminal(log):
    path = log(*({"type": "tick", "chat": "c", "ts": START, "padding": "x" * 1000} for _ in range(3000)))
    assert re.search(rb" [1-9]\d%.*100%", on_terminal("replay", path, "--json"), re.DOTALL)


def test_a_person_is_told_once_that_the_folders_settings_file_is_not_read(tmp_path):
    (tmp_path / "reticent.toml").write_text("cooldown.seconds = 60")
    told = on_terminal("diff", CONVERSATION, "--set", "preset=quiet", folder=tmp_path)
    assert told.count(b"--config reticent.toml") == 1
    assert on_terminal("replay", CONVERSATION, "--config", "reticent.toml", folder=tmp_path) == b""
