import json
import time

import pytest

from tests.support.chatter import START, chatter, write_lines
from tests.support.fake_telegram import BO, BOT, GROUP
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


def desktop_export(path, kind, bare_id):
    """Ada asks, and the bot answers. Its messages are numbered 1 and 2."""
    then = int(time.time()) - 600
    ada = {"id": 1, "from": "Ada", "from_id": "user1", "text": "how do I rotate the zeppelin logs?"}
    bot = {"id": 2, "from": "Johnny", "from_id": f"user{BOT['id']}", "text": "Use logrotate.", "reply_to_message_id": 1}
    messages = [each | {"type": "message", "date_unixtime": str(then + each["id"])} for each in (ada, bot)]
    path.write_text(json.dumps({"name": "The group", "type": kind, "id": bare_id, "messages": messages}, indent=1))
    return path


@pytest.mark.parametrize("group", ["supergroup", "renumbered", "basic"])
def test_an_export_of_the_bots_own_group_joins_its_live_chat(bot, telegram, llm, tmp_path, group):
    chat = -7 if group == "basic" else GROUP
    kind, bare_id = ("private_group", 7) if group == "basic" else ("private_supergroup", -GROUP - 10**12)
    export = desktop_export(tmp_path / "result.json", kind, bare_id)
    if group == "supergroup":  # before the bot's first run
        assert "join the live ones of telegram:4242" in bot.command("import", export).stderr
    with bot.running():
        if group == "renumbered":
            telegram.migrate(-5, GROUP)
            telegram.say("hello", chat=-6)
            wait_until(bot.decisions)
        if group != "supergroup":
            bot.command("import", export)
        if group != "basic":  # there the bot's own numbers start at 1
            for _ in range(2):
                telegram.message("as in the export", chat=chat)
        telegram.say("@johnny_bot and how often should zeppelin logs rotate?", chat=chat, user=BO)
        telegram.wait_for_sent(1)
    assert "how do I rotate the zeppelin logs?" in json.dumps(llm.bodies)
    decisions = [decision for decision in bot.decisions() if decision["chat"] != "-6"]
    assert {(each["source"], each["chat"]) for each in decisions} == {
        ("telegram:4242", "-5" if group == "renumbered" else str(chat))
    }
    assert decisions[1]["reason"] == "own_message"
    bot.assert_replays_exactly()


def test_an_export_that_joins_no_live_chat_says_how_it_would(offline, bot, tmp_path):
    export = desktop_export(tmp_path / "result.json", "private_supergroup", 1)
    assert "run it first if they should" in offline.command("import", export).stderr
    assert "telegram:4242" in bot.command("import", export, "--source", "telegram:1", status=2).stderr
    bot.command("import", export, "--source", "")
    assert ["source" in decision for decision in offline.decisions() + bot.decisions()] == [False] * 4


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
