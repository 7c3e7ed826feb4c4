"""The examples as they stand, each with its real SDK against a fake platform and a fake model."""

import asyncio
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from reticent.streams.tasks import stop
from tests.support.fake_discord import BO, FakeDiscord
from tests.support.fake_llm import FakeLlm
from tests.support.fake_telegram import FakeTelegram
from tests.support.polling import polling
from tests.support.waiting import until

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(autouse=True)
def llm(monkeypatch, tmp_path):
    with FakeLlm("Reload it.\nMEMORY: runs nginx", "It uses 5432.") as server:
        monkeypatch.chdir(tmp_path)
        for name, value in {"OPENAI_BASE_URL": server.base_url, "OPENAI_API_KEY": "none", "MODEL": "fake"}.items():
            monkeypatch.setenv(name, value)
        yield server


async def test_the_aiogram_example_answers_a_call_and_nothing_else(llm):
    example = runpy.run_path(EXAMPLES / "aiogram_bot.py")
    with FakeTelegram() as telegram:
        async with polling(example["dispatcher"], telegram):
            telegram.say("lunch at noon")
            telegram.say("/unknown")
            question = telegram.say("Johnny, how do I restart nginx?")
            [reply] = await until(lambda: telegram.sent)
    assert (reply["text"], reply["reply_to"], len(llm.requests)) == ("Reload it.", question["message_id"], 1)


async def test_the_discord_example_answers_reacts_and_keeps_a_promise(monkeypatch):
    with FakeDiscord() as discord:
        discord.redirect(monkeypatch)
        monkeypatch.setenv("BOT_TOKEN", discord.token)
        example = runpy.run_path(EXAMPLES / "discord_bot.py")
        running = asyncio.create_task(example["main"]())
        try:
            await until(lambda: discord.is_connected or running.done())
            reticent, settings = example["reticent"], {"type": "settings", "chat": 200}
            await reticent.feed(settings | {"set": {"cooldown.seconds": 300}})
            discord.say("lunch at noon", user=BO)
            asked = [discord.say("<@4242> how do I restart nginx?"), discord.say("Johnny, which port is it?", user=BO)]
            await until(lambda: discord.sent)
            while not (await reticent.status(200)).pending:
                await asyncio.sleep(0.02)
            await reticent.feed(settings | {"set": {"cooldown.seconds": 0}})
            await until(lambda: len(discord.sent) == 2)
            thanks = discord.say("thanks!", reply_to=discord.sent[0]["id"])
            await until(lambda: thanks["id"] in discord.reactions)
        finally:
            await stop(running)
    assert [reply["reply_to"] for reply in discord.sent] == [message["id"] for message in asked]
    assert [reply["content"] for reply in discord.sent] == ["Reload it.", "It uses 5432."]


def test_the_manuals_first_program_prints_what_the_manual_says():
    manual = (EXAMPLES.parent / "docs" / "python.md").read_text()
    program, printed = re.findall(r"```\w+\n(.*?)```", manual, re.DOTALL)[:2]
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == printed
