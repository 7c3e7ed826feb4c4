"""Tools, reminders and a writer of one's own, in the real process."""

import asyncio
import time
from pathlib import Path

import pytest

from reticent.schemas.events import ReminderSet
from reticent.streams.drivers.embedded import EmbeddedLog
from reticent.streams.log import entry
from tests.support import fake_mcp
from tests.support.deployed import fetch
from tests.support.fake_llm import Step
from tests.support.fake_telegram import ADA, BO, GROUP
from tests.support.waiting import wait_until

EXAMPLES = Path(__file__).parents[2] / "examples"


def with_server(bot, record, **settings):
    bot.configure({f"mcp.shop.{name}": value for name, value in fake_mcp.settings(record).items()} | settings)


@pytest.mark.parametrize("driver", ["embedded", "kafka"])
def test_a_kill_repeats_no_effect_and_loses_no_reminder(bot, telegram, llm, tmp_path, driver, request):
    with_server(bot, record := tmp_path / "calls", **{"tools.admins_only": ["order"]})
    if driver == "kafka":
        broker = request.getfixturevalue("broker")
        kafka = {"brokers": [broker.address], "prefix": broker.settings().prefix, "partitions": 1, "session_seconds": 6}
        bot.configure({f"kafka.{name}": value for name, value in kafka.items()})
    telegram.admins[GROUP].append(ADA)
    llm.script += [Step(calls=[("order", {"what": "tea"})]), Step(hang=True)]
    with bot.running() as process:
        asked = telegram.say("/remind 12s water the fern", user=BO)
        telegram.wait_for_sent(1)
        telegram.say("Johnny, can you order some tea?")
        wait_until(lambda: not llm.script)
        process.kill()
    llm.script += [Step(calls=[("order", {"what": "one tea"})]), "It is ordered."]
    telegram.delete(asked)
    with bot.running():
        wait_until(lambda: len(bot.events("outcome")) == 3, 120)
    texts = sorted(sent["text"] for sent in telegram.sent[1:])
    assert (texts[0], texts[1].startswith("⏰ Reminder: water the fern"), len(texts)) == ("It is ordered.", True, 2)
    [tools] = [outcome["tools"] for outcome in bot.events("outcome") if "tools" in outcome]
    assert ([use["status"] for use in tools], fake_mcp.recorded(record)) == (["done", "refused"], ["order"])
    bot.assert_replays_exactly()


def test_the_example_writer_uses_a_tool_and_a_late_reminder_says_so(bot, telegram, llm, tmp_path):
    with_server(bot, record := tmp_path / "calls", **{"llm.base_url": "", "llm.writer": "own_writer:Agent"})
    bot.secrets |= {"OPENAI_BASE_URL": llm.base_url, "OPENAI_API_KEY": "mine", "MODEL": "own"}
    llm.script += [Step(calls=[("die", {})]), "<think>Hm.</think>Johnny: Done!"]
    metrics = bot.serve_metrics()
    with bot.running(cwd=EXAMPLES):
        asked = telegram.say("Johnny, can you order some tea?")
        [outcome] = wait_until(lambda: bot.events("outcome"))
        now, place = time.time(), {"source": outcome["source"], "chat": outcome["chat"]}
        missed = ReminderSet(**place, ts=now, id="r", user="1", message=str(asked["message_id"]), due=now - 600)
        asyncio.run(_append(bot.store, missed))
        reply, reminder = telegram.wait_for_sent(2)
        assert 'reticent_tool_calls_total{status="unknown",tool="die"} 1.0' in fetch(f"{metrics}/metrics")
    assert (reply["text"].startswith("Done!"), "unknown" in reply["text"]) == (True, True)
    assert (outcome["input_tokens"], fake_mcp.recorded(record)) == (200, ["die"])
    assert "This is late" in reminder["text"]
    assert "the tool die" in bot.command("unknown").stdout


async def _append(folder, event):
    log = EmbeddedLog(folder)
    await log.append([entry("events", event)])
    await log.close()
