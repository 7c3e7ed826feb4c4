"""A platform that fails does so alone, shows it, and is tried again at a bearable pace."""

import asyncio

import pytest

from reticent.schemas.errors import ReticentError
from reticent.schemas.events import Outcome
from reticent.streams.connectors import supervisor
from reticent.streams.connectors.base import CannotConnect, Connector, NotSent
from reticent.streams.connectors.status import read_statuses
from reticent.streams.drivers.embedded import EmbeddedLog
from reticent.streams.drivers.memory import MemoryLog
from reticent.streams.stages.pause import PAUSED_NOTE
from tests.support.deployed import fetch
from tests.support.fake_llm import FakeLlm
from tests.support.ports import free_port
from tests.support.running_bot import running_bot

QUESTION = "how do I build this project?"


@pytest.fixture
def llm():
    with FakeLlm() as server:
        yield server


async def problems(bot, **expected):
    """Waits until the stored statuses say that exactly these platforms fail, each with these words."""
    async with asyncio.timeout(120):
        while True:
            found = {status.name: status.problem for status in await read_statuses(bot.log) if status.problem}
            if found.keys() == expected.keys() and all(words in found[name] for name, words in expected.items()):
                return
            await asyncio.sleep(0.02)


async def test_a_revoked_token_shows_and_leaves_the_other_platform_running(
    telegram, discord, llm, tmp_path, monkeypatch
):
    monkeypatch.setattr(supervisor, "REFUSAL_PAUSES", (0.2, 0.2))
    port, token = free_port(), telegram.server.token

    async def page(route):
        return await asyncio.to_thread(fetch, f"http://127.0.0.1:{port}/{route}")

    async with running_bot(tmp_path, monkeypatch, llm, telegram, discord, deployment={"metrics.port": port}) as bot:
        telegram.server.token = "another"
        telegram.say("ends the poll that is under way")
        await problems(bot, telegram="RETICENT_TELEGRAM_TOKEN")
        discord.say(QUESTION, mention=True)
        await bot.until(discord.posts)
        assert (await page("healthz")).startswith("alive\ntelegram is down: ")
        assert (await page("readyz")).startswith("ready\ntelegram is down: ")
        scraped = await page("metrics")
        assert 'platform_up{platform="Telegram"} 0' in scraped and 'platform_up{platform="Discord"} 1' in scraped
        discord.stop_server()
        await problems(bot, telegram="", discord="disconnected")
        assert await page("readyz") is None
        telegram.server.token = token
        telegram.say(QUESTION, mention=True)
        await bot.until(telegram.posts)
        await problems(bot, discord="")


async def test_a_platform_that_is_down_at_the_start_joins_later_and_its_waiting_reply_goes_out(
    telegram, discord, llm, tmp_path, monkeypatch
):
    log = EmbeddedLog(tmp_path)
    await log.note(PAUSED_NOTE, b"1")
    async with running_bot(tmp_path, monkeypatch, llm, telegram) as bot:
        command = telegram.say("/status", mention=True)
        await bot.until(lambda: list(bot.log.read("responses")))
    await log.note(PAUSED_NOTE, None)
    await log.close()
    telegram.stop_server()
    async with running_bot(tmp_path, monkeypatch, llm, discord, down=[telegram]) as bot:
        await problems(bot, telegram="telegram.api_url")
        discord.say(QUESTION, mention=True)
        await bot.wait_for(1, Outcome)
        telegram.start_server()
        question = telegram.say(QUESTION, mention=True)
        await bot.until(lambda: len(telegram.posts()) == 2)
    assert [post.reply_to for post in telegram.posts()] == [command, question]


@pytest.mark.parametrize("advice", ["RETICENT_TELEGRAM_TOKEN", "deleteWebhook"])
async def test_a_start_at_which_every_platform_refuses_the_bot_ends(telegram, llm, tmp_path, monkeypatch, advice):
    if advice == "deleteWebhook":
        telegram.server.webhook = {"url": "https://example.org/hook"}
    else:
        telegram.server.token = "another"
    with pytest.raises(ReticentError, match=advice):
        async with running_bot(tmp_path, monkeypatch, llm, down=[telegram]) as bot:
            await bot.until(lambda: False)


@pytest.mark.parametrize(
    ("error", "first_pauses", "most_in_a_day"),
    [
        (CannotConnect("banned"), [5, 10, 20], 160),
        (KeyError("what a member wrote"), [5, 10, 20], 160),
        (NotSent("unreachable"), [0.5, 1, 2], 2900),
        (NotSent("rate_limited", 45), [45, 45, 45], 1920),
    ],
)
async def test_the_pace_of_retries_holds_even_if_each_try_connects_for_a_moment(
    monkeypatch, caplog, error, first_pauses, most_in_a_day
):
    class Flapping(Connector):
        open = post = None

        async def listen(self, intake):
            intake.connected()
            raise error

    pauses = []

    async def sleep(seconds):
        pauses.append(seconds)
        if sum(pauses) >= 86_400:
            raise asyncio.CancelledError

    with monkeypatch.context() as patch, pytest.raises(asyncio.CancelledError):
        patch.setattr(asyncio, "sleep", sleep)
        await (watched := supervisor.Supervisor("flapping", Flapping(None))).listen(MemoryLog())
    assert pauses[:3] == first_pauses and len(pauses) <= most_in_a_day
    assert watched.problem and "member wrote" not in watched.problem + "".join(caplog.messages)
