import pytest

from tests.support.chatter import START, chatter, write_lines
from tests.support.waiting import wait_until


def setting(chat, second, changes):
    return {"type": "settings", "chat": chat, "ts": START + second, "set": changes}


@pytest.fixture
def log(tmp_path):
    records = list(chatter(300))
    records.insert(100, setting("c1", 100, {"cooldown.seconds": 2, "preset": "lively"}) | {"receipt": "r"})
    records.insert(200, setting("c1", 199, {"cooldown.seconds": None}))
    records.insert(210, records[100])  # posted again
    return write_lines(tmp_path / "log.jsonl", records)


@pytest.mark.parametrize(
    "options",
    [
        (),
        ("--bot", "Ada", "--set", "bot.names=Johnny"),
        ("--set", "cooldown.seconds=45"),
        ("--set", "preset=quiet", "--set", "affect.preset=warm"),
    ],
)
def test_an_import_decides_as_a_replay_does(offline, log, options):
    offline.configure({"share.max": 0.3, "chats.c2.cooldown.seconds": 20})
    offline.command("import", log, *options)
    assert offline.command("export", "decisions").stdout == offline.command("replay", log, "--json", *options).stdout
    assert "pending" in {decision["action"] for decision in offline.decisions()}
    offline.assert_replays_exactly()


def test_a_second_import_of_the_same_log_decides_nothing_again(offline, log):
    offline.command("import", log)
    first = offline.decisions()
    offline.command("import", log)
    assert offline.decisions() == first


def test_beside_a_running_bot_it_causes_no_call_or_send_and_changes_no_live_setting(bot, log, telegram, llm):
    # As if these were the live bot's own chats, where an answer would be sent.
    live = write_lines(log, [record | {"source": "telegram:4242"} for record in chatter(200)])
    options = ("--set", 'bot.names=["Johnny","Джонни"]', "--set", "cooldown.seconds=20")
    expected = bot.command("replay", live, "--json", *options).records
    with bot.running():
        bot.command("import", live, *options)
        wait_until(lambda: len(bot.decisions()) == len(expected))
        telegram.say("@johnny_bot are you still there?")
        wait_until(lambda: bot.events("outcome"))
    assert bot.decisions()[:-1] == expected
    assert (len(llm.requests), len(telegram.sent), len(bot.events("configuration"))) == (1, 1, 1)


def test_bad_lines_are_named_and_kept_and_can_be_corrected(offline, tmp_path):
    first, late, last = chatter(3)
    log = write_lines(
        tmp_path / "log.jsonl", [first, late | {"ts": "noon"}, setting("c0", 1, {"llm.model": "x"}), last]
    )
    problems = offline.command("import", log, status=1).stderr
    assert "line 2: ts is neither" in problems
    assert "line 3: llm.model is a deployment setting" in problems
    assert len(offline.decisions()) == 2

    letter, _ = offline.command("dead", "list", "--json").records
    assert "noon" in offline.command("dead", "list").stdout
    assert "ts is neither" in offline.command("dead", "retry", letter["id"], status=1).stderr
    offline.command("dead", "retry", letter["id"], "--record", write_lines(tmp_path / "fixed.json", [late]))
    assert offline.events("message")[-1]["id"] == late["id"]
    assert len(offline.command("dead", "list", "--json").records) == 1
    assert "no open dead letter" in offline.command("dead", "retry", letter["id"], status=2).stderr


def test_export_names_a_store_that_is_not_there_and_makes_none(offline):
    assert "there is no store" in offline.command("export", "events", status=2).stderr
    assert not offline.store.exists()
