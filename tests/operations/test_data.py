"""Backups, retention and rebuilds."""

import asyncio
import sqlite3
from contextlib import closing

import pytest

from reticent.schemas.codec import to_event
from reticent.streams.drivers.embedded import retention
from reticent.streams.drivers.factory import open_driver
from reticent.streams.log import entry
from reticent.streams.maintenance.importer import fold_backlog
from reticent.streams.settings import configuration
from reticent.streams.settings.file import load_settings
from reticent.streams.settings.models import load_models
from tests.support.chatter import chatter, write_lines
from tests.support.deployed import Deployed
from tests.support.fake_llm import Step
from tests.support.waiting import wait_until

DAY = 86_400


def feed(bot, records):
    """As live events, so that tasks are left pending."""

    async def fold():
        file, models = load_settings(bot.config), load_models()
        driver = await open_driver(file.deployment)
        try:
            await configuration.start_with(driver.log, file, models.version, {})
            await driver.log.append([entry("events", to_event(record)) for record in records])
            await fold_backlog(driver, models)
        finally:
            await driver.log.close()

    asyncio.run(fold())


def execute(bot, statement):
    with closing(sqlite3.connect(bot.store / "reticent.db")) as db, db:
        db.execute(statement)


def test_a_backup_of_a_running_bot_restores_without_sending_an_answer_twice(bot, telegram, llm, tmp_path):
    backup = tmp_path / "backup.db"
    llm.script.append(Step("Use systemctl.", hang=True))
    with bot.running():
        telegram.say("@johnny_bot how do I restart the service?")
        wait_until(lambda: llm.requests)
        bot.command("backup", backup)
        backed_up = bot.events()
        assert "another Reticent is running" in bot.command("restore", backup, status=2).stderr
        llm.release()
        wait_until(lambda: bot.events("outcome"))
    assert "exists already" in bot.command("backup", backup, status=2).stderr
    bot.command("restore", backup)
    assert bot.events() == backed_up
    with bot.running():
        wait_until(lambda: len(llm.requests) == 2)
        second = telegram.say("@johnny_bot and which port does it use?", chat=1)
        telegram.wait_for_sent(2)
    assert [reply["chat"] for reply in telegram.sent[1:]] == [second["chat"]["id"]]


def test_a_deleted_store_stops_the_bot_and_its_backup_sends_nothing_twice(bot, telegram, llm, tmp_path):
    llm.script.append(Step("Use systemctl.", hang=True))
    with bot.running() as process:
        telegram.say("@johnny_bot how do I restart the service?")
        wait_until(lambda: llm.requests)
        bot.command("backup", backup := tmp_path / "backup.db")
        llm.release()
        telegram.wait_for_sent(1)
        for file in bot.store.glob("reticent.db*"):
            file.unlink()
        assert process.popen.wait(120) == 2
        assert "reticent.db was deleted" in process.output
    assert "`reticent restore FILE`" in bot.command("pause", status=2).stderr
    assert "reticent.db is missing" in bot.command("doctor", status=1).stdout
    bot.command("restore", backup)
    with bot.running():
        second = telegram.say("@johnny_bot and which port does it use?", chat=1)
        wait_until(lambda: len(bot.events("outcome")) == 2)
    assert [reply["chat"] for reply in telegram.sent[1:]] == [second["chat"]["id"]]
    assert len(bot.command("unknown", "--json").records) == 1


def test_a_backup_replaces_a_damaged_store_and_a_wrong_file_replaces_nothing(offline, tmp_path):
    feed(offline, chatter(50))
    decisions = offline.decisions()
    offline.command("backup", backup := tmp_path / "backup #1?.db")
    (cut := tmp_path / "cut.db").write_bytes(backup.read_bytes()[:-9000])
    (empty := tmp_path / "empty.db").touch()
    for wrong in (cut, empty, offline.config):
        assert "not a backup" in offline.command("restore", wrong, status=2).stderr
    assert offline.decisions() == decisions
    (offline.store / "reticent.db").write_text("overwritten " * 1000)
    assert "reticent restore" in offline.command("export", "events", status=2).stderr
    offline.command("restore", backup)
    assert offline.decisions() == decisions


def test_retention_drops_old_history_and_the_rest_replays_exactly(offline, tmp_path):
    whole = Deployed(tmp_path / "whole", settings=offline.settings)
    offline.configure({"storage.keep_days": 30})
    for part, seconds in enumerate((10, 40, 20, 5)):
        for bot in (offline, whole):
            bot.configure({"cooldown.seconds": seconds})
            feed(bot, chatter(100, chats=3 + part, seed=part, first=100 * part))
        if part < 3:
            execute(offline, f"UPDATE checkpoint_ends SET ts = ts - {31 * DAY}")
            feed(offline, [])
    kept, everything = offline.decisions(), whole.decisions()
    assert 200 <= len(kept) < len(everything)
    assert kept == everything[-len(kept) :]
    assert [event["type"] for event in offline.events()[:2]] == ["configuration", "snapshot"]
    assert min(int(message["id"]) for message in offline.events("message")) == 200
    offline.assert_replays_exactly()
    offline.command("rebuild", "--check")


def test_retention_that_is_started_twice_at_once_drops_history_once(offline):
    feed(offline, chatter(100))
    before = offline.events()
    with closing(sqlite3.connect(offline.store / "reticent.db")) as db, db:
        for _ in range(2):
            retention.advance_if_due(db, 1000 * DAY, 30 * DAY)
    assert offline.events() == before


def test_prune_starts_the_history_at_this_moment(offline):
    feed(offline, chatter(100))
    assert "--yes" in offline.command("prune", status=2).stderr
    offline.command("prune", "--yes")
    assert ([event["type"] for event in offline.events()], offline.decisions()) == (
        ["configuration", *["snapshot"] * 3],
        [],
    )
    feed(offline, chatter(110))
    assert len(offline.decisions()) >= 10
    assert all(int(decision["message"]) >= 100 for decision in offline.decisions() if decision["reason"] == "named")
    offline.assert_replays_exactly()


def test_a_rebuild_mends_the_states_and_decides_nothing_again(offline, tmp_path):
    offline.command("import", write_lines(tmp_path / "log.jsonl", chatter(100)))
    feed(offline, chatter(100, first=100))
    before = offline.events(), offline.decisions()
    assert "3 chats again: 0 differ" in offline.command("rebuild", "--check").stdout
    execute(offline, "UPDATE stage_rows SET value = x'c1' WHERE key = 'chat:c0'")
    execute(offline, "DELETE FROM stage_rows WHERE key = 'chat:c1'")
    assert "2 differ" in offline.command("rebuild", "--check", status=1).stdout
    offline.command("rebuild")
    assert (offline.events(), offline.decisions()) == before
    feed(offline, chatter(100, first=200))
    offline.assert_replays_exactly()


@pytest.mark.parametrize("lost", ["seq < 20", "key = 'c1'"])
def test_a_rebuild_from_part_of_the_log_is_refused(offline, lost):
    feed(offline, chatter(100))
    execute(offline, f"DELETE FROM events WHERE {lost}")
    assert "would lose state" in offline.command("rebuild", status=2).stderr
