"""The examples as they stand, each with its real SDK against a fake platform and a fake model."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.fake_discord import BO, FakeDiscord
from tests.support.fake_llm import FakeLlm
from tests.support.fake_telegram import FakeTelegram
from tests.support.polling import connected, polling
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


async def test_the_discord_example_answers_a_call_and_nothing_else(llm, monkeypatch):
    example = runpy.run_path(EXAMPLES / "discord_bot.py")
    with FakeDiscord() as discord:
        discord.redirect(monkeypatch)
        async with connected(example["bot"], discord):
            discord.say("lunch at noon", user=BO)
            question = discord.say("<@4242> how do I restart nginx?")
            [reply] = await until(lambda: discord.sent)
    assert (reply["content"], reply["reply_to"], len(llm.requests)) == ("Reload it.", question["id"], 1)


def test_the_manuals_first_program_prints_what_the_manual_says():
    manual = (EXAMPLES.parent / "docs" / "python.md").read_text()
    program, printed = re.findall(r"```\w+\n(.*?)```", manual, re.DOTALL)[:2]
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=90).stdout == printed
