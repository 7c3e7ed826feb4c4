import asyncio

import pytest

from reticent.schemas.errors import ReticentError
from reticent.schemas.events import Configuration
from reticent.schemas.weights import Array, Weights
from reticent.streams.drivers.memory import MemoryLog
from reticent.streams.settings import configuration, weights
from tests.support.teaching import THANKS, teach_restart_prune_and_roll_back
from tests.support.waiting import wait_until


def test_a_running_bot_is_taught_and_keeps_it(bot, telegram):
    teach_restart_prune_and_roll_back(bot, telegram)


def test_forget_reaches_a_correction(bot, telegram):
    with bot.running():
        message = telegram.say(THANKS)["message_id"]
        wait_until(lambda: bot.events("outcome"))
        assert "learnable" in bot.command("corrections", "add", "--message", message, "--want", "reaction").stdout
        assert "no message" in bot.command("corrections", "add", "--message", 999, "--want", "silent", status=2).stderr
        telegram.say("/forget")
        wait_until(lambda: bot.events("erasure"))
    listed = bot.command("corrections", "list").stdout
    assert listed.startswith("erased")
    assert "grazie" not in listed
    assert "nothing new" in bot.command("retrain").stdout
    bot.command("corrections", "export", status=2)
    bot.command("corrections", "withdraw", "--message", message)
    assert "no corrections" in bot.command("corrections", "list").stdout


def test_versions_are_numbered_and_stale_or_oversized_weights_are_refused():
    async def scenario(log):
        await configuration.publish(log, Configuration())
        for previous in range(12):
            await weights.apply(log, Weights(previous=previous))
        assert [version.number for version in await weights.versions(log)] == [*range(12, 2, -1), 0]
        assert (await weights.roll_back(log)).number == 11
        with pytest.raises(ReticentError, match="train again"):
            await weights.apply(log, Weights(previous=12))
        with pytest.raises(ReticentError, match="over 300 KiB"):
            await weights.apply(log, Weights(previous=11, meaning=(Array("cells", "|u1", (250_000,), bytes(250_000)),)))
        with pytest.raises(ReticentError, match="no version 1;"):
            await weights.roll_back(log, 1)
        assert (await weights.apply(log, Weights(previous=11))).number == 13

    asyncio.run(scenario(MemoryLog()))
