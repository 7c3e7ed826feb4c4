"""A program that writes events into the log by itself, and reports no outcome."""

import asyncio
import json
import re
import time
from pathlib import Path

import pytest

from reticent.streams.drivers.factory import open_log
from reticent.streams.log import Entry
from reticent.streams.settings.file import load_settings
from tests.support.caller import deployed
from tests.support.waiting import wait_until

MANUAL = Path(__file__).parents[2] / "docs/kafka.md"


def produce(bot, event):
    async def append():
        log = await open_log(load_settings(bot.config).deployment)
        await log.append([Entry("events", event["chat"], json.dumps(event).encode())])
        await log.close()

    asyncio.run(append())


@pytest.mark.parametrize("driver", ["embedded", "kafka"])
def test_the_manuals_event_is_answered_each_time(tmp_path, request, llm, driver):
    shown = json.loads(re.search(r'^\{"type":"message".*', MANUAL.read_text(), re.MULTILINE)[0])
    bot = deployed(tmp_path, request, driver=driver, llm=llm, settings={"cooldown.seconds": 0})
    with bot.running():
        for number, topic in enumerate(["DNS", "a socket", "TLS"], 1):
            produce(bot, shown | {"id": str(number), "ts": time.time(), "text": f"Johnny, what is {topic}?"})
            wait_until(lambda number=number: len(bot.events("outcome")) == number)
    assert [decision["action"] for decision in bot.decisions()] == ["answer"] * 3
    assert {outcome["status"] for outcome in bot.events("outcome")} == {"handed_over"}
    bot.assert_replays_exactly()
