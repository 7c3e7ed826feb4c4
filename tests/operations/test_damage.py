"""One damaged row stays its own chat's trouble."""

import asyncio
import sqlite3
from contextlib import closing

import pytest

from reticent.schemas.errors import ReticentError
from reticent.streams.maintenance.tables import stopped, tables
from reticent.streams.settings.file import load_settings
from tests.operations.test_data import DAY, execute, feed
from tests.support.caller import Caller, deployed, serving
from tests.support.chatter import chatter
from tests.support.deployed import Deployed
from tests.support.waiting import wait_until

DAMAGE = ["x'c1'", "x''", "'text'", "NULL", "7"]


def by_chat(decisions):
    return sorted(decisions, key=lambda decision: decision["chat"])


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_state_holds_its_chat_until_a_rebuild_and_loses_nothing(offline, tmp_path, caplog, damage):
    sound = Deployed(tmp_path / "sound", settings=offline.settings)
    for bot in (offline, sound):
        feed(bot, chatter(60))
    execute(offline, f"UPDATE stage_rows SET value = {damage} WHERE key = 'chat:c0'")
    before = offline.decisions()
    for first in (60, 90):
        for bot in (offline, sound):
            bot.configure({"cooldown.seconds": first})
            feed(bot, chatter(30, first=first))
    assert {decision["chat"] for decision in offline.decisions()[len(before) :]} == {"c1", "c2"}
    assert "'c0'" in caplog.text
    assert "`reticent rebuild`" in caplog.text
    assert "'c0'" in offline.command("prune", "--yes", status=2).stderr

    offline.command("rebuild")
    offline.command("rebuild")
    for bot in (offline, sound):
        feed(bot, chatter(30, first=120))
    assert by_chat(offline.decisions()) == by_chat(sound.decisions())


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE stage_rows SET value = x'c1' WHERE key = 'delta:c0:1'",
        "UPDATE stage_rows SET value = NULL WHERE key = 'delta:c0:2'",
        "DELETE FROM stage_rows WHERE key = 'chat:c0'",
    ],
)
def test_so_does_a_damaged_delta(offline, tmp_path, damage):
    sound = Deployed(tmp_path / "sound", settings=offline.settings)
    for bot in (offline, sound):
        for count, first in ((60, 0), (2, 60), (2, 62)):
            feed(bot, chatter(count, chats=1, first=first))
    execute(offline, damage)
    before = offline.decisions()
    for bot in (offline, sound):
        feed(bot, chatter(5, chats=1, first=64))
    assert offline.decisions() == before
    offline.command("rebuild")
    for bot in (offline, sound):
        feed(bot, chatter(5, chats=1, first=69))
    assert offline.decisions() == sound.decisions()


def test_retention_keeps_the_history_that_a_rebuild_will_need(offline):
    feed(offline, chatter(60))
    offline.configure({"storage.keep_days": 30})
    feed(offline, [])
    execute(offline, "UPDATE checkpoint_rows SET value = x'c1' WHERE key = 'chat:c1'")
    execute(offline, "UPDATE stage_rows SET value = x'c1' WHERE key = 'chat:c0'")
    for mended in (False, True):
        if mended:
            offline.command("rebuild")
        execute(offline, f"UPDATE checkpoint_ends SET ts = ts - {31 * DAY}")
        feed(offline, [])
        assert len(offline.events("message")) == 60


def test_the_bot_goes_on_with_every_other_kind_of_row_damaged(bot, telegram):
    bot.configure({"cooldown.seconds": 4, "llm.calls_per_hour": 100})
    with bot.running():
        telegram.say("@johnny_bot how do I restart the service?")
        telegram.wait_for_sent(1)
        wait_until(lambda: bot.events("outcome"))
        bot.command("pause")
        telegram.say("@johnny_bot and which port does it use?")
        wait_until(lambda: len(bot.decisions()) > 1)
    execute(bot, "UPDATE stage_rows SET value = '{' WHERE substr(key, 1, 5) NOT IN ('chat:', 'delta', 'confi')")
    execute(bot, "INSERT INTO stage_rows VALUES ('delivery', 'ledger:old', '{'), ('fold', 'receipt:old', NULL)")
    execute(bot, "INSERT INTO dead (key, value) VALUES ('c', x'ff')")
    bot.command("resume")
    with bot.running() as process:
        telegram.wait_for_sent(2)
    assert len(telegram.sent) == 2
    assert "`reticent rebuild`" in process.output
    assert "damaged" in bot.command("dead", "list").stdout


def test_damaged_settings_stop_the_fold_with_the_way_back(offline):
    feed(offline, chatter(10))
    execute(offline, "UPDATE stage_rows SET value = '{' WHERE key = 'configuration'")
    with pytest.raises(ReticentError, match="reticent rebuild"):
        feed(offline, chatter(10, first=10))
    offline.command("rebuild")
    feed(offline, [])
    offline.assert_replays_exactly()


def test_a_backup_of_a_corrupt_store_blames_the_store(offline, tmp_path):
    feed(offline, chatter(200))
    with closing(sqlite3.connect(path := offline.store / "reticent.db")) as db:
        [(page,)] = db.execute("SELECT rootpage FROM sqlite_master WHERE name = 'events'")
    with path.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)
    said = offline.command("backup", tmp_path / "backup.db", status=2).stderr
    assert "reticent.db is damaged" in said
    assert not list(tmp_path.glob("backup*"))


def test_on_kafka_too_a_damaged_state_holds_only_its_chat(tmp_path, request):
    async def damage():
        async with stopped(load_settings(bot.config).deployment) as driver, tables(driver.log, "fold") as partitions:
            [table] = [table for table in partitions if table.get(f"chat:{key}")]
            await table.commit([], {f"chat:{key}": b"\xc1", f"wake:{key}": b"{"})

    bot = deployed(tmp_path, request, driver="kafka")
    with serving(bot) as api:
        held, other = Caller(api), Caller(api)
        held.say("Ada", "hello")
    key = f"{held.source}\t{held.chat}"
    asyncio.run(damage())
    with serving(bot) as api:
        other.api = api
        refused = api.post("/v1/events", json=held.message("Ada", "Johnny, what is a socket?"))
        assert other.say("Bo", "Johnny, what is a socket?")["action"] == "answer"
    assert (refused.status_code, held.source in refused.text, "reticent rebuild" in refused.text) == (422, True, True)
    bot.command("rebuild")
    assert [each["action"] for each in bot.decisions() if each["source"] == held.source] == ["silent", "answer"]
    bot.command("rebuild", "--check")
