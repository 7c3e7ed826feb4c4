"""A bot that exists already, with the cog added: the real discord.py, on a fake Discord."""

import asyncio
from contextlib import asynccontextmanager

import pytest
from discord import Intents
from discord.ext.commands import Bot

from reticent import Reticent
from reticent.discord import ReticentCog
from reticent.processors.pacing import timing
from tests.support.fake_discord import ADA, BO, CHANNEL, DIRECT, FakeDiscord
from tests.support.polling import connected
from tests.support.waiting import PATIENCE_SECONDS, until

QUESTION, ANOTHER = "<@4242> how do I restart nginx?", "Johnny, which port does Postgres use?"


@pytest.fixture
def discord(monkeypatch):
    with FakeDiscord() as server:
        server.redirect(monkeypatch)
        yield server


@asynccontextmanager
async def running(discord, cooldown=0, store=None, reports=True, deadline=180):
    settings = {"cooldown.seconds": cooldown, "pacing.deadline_seconds": deadline}
    prompts, reticent = [], Reticent(settings, store=store, reports=reports)
    bot = Bot("!", intents=Intents.default() | Intents(message_content=True))

    @bot.command()
    async def ping(context):
        await context.send("pong")

    async def answer(message, prompt):
        prompts.append(prompt.user)
        if "crash" in prompt.user:
            raise RuntimeError("the handler's own fault")
        return await message.reply(f"Answer {len(prompts)}.")

    async def status(chat=CHANNEL, **expected):
        """Waits until the chat's status has these values."""
        async with asyncio.timeout(PATIENCE_SECONDS):
            while True:
                found = await reticent.status(chat, source="discord:4242")
                if found and all(getattr(found, name) == value for name, value in expected.items()):
                    return found
                await asyncio.sleep(0.02)

    await bot.add_cog(ReticentCog(bot, reticent, answer))  # before the sign-in; the example adds it after
    async with connected(bot, discord):
        yield prompts, status


@pytest.mark.parametrize("reports", [True, False])
async def test_a_call_is_answered_its_reply_counts_once_and_thanks_get_an_emoji(discord, reports):
    async with running(discord, reports=reports) as (prompts, status):
        discord.say("lunch at noon", user=BO)
        discord.say(QUESTION)
        assert (await status(messages=3, answering=())).bot_share == pytest.approx(1 / 3, abs=0.01)
        thanks = discord.say("thanks!", reply_to=discord.sent[0]["id"])
        await until(lambda: thanks["id"] in discord.reactions)
        discord.say(ANOTHER, user=BO)
        await until(lambda: len(prompts) == 2)
        assert "Answer 1." in prompts[1]


async def test_the_bots_own_commands_work_as_before_and_reticents_are_served(discord):
    discord.managers.add(ADA["id"])
    async with running(discord) as (prompts, status):
        discord.say("!ping", channel=DIRECT)
        await status(DIRECT, messages=1)  # the echo of its reply
        discord.say("Johnny /mute 1h")
        await until(lambda: len(discord.sent) == 2)
    assert (discord.sent[0]["content"], "Muted" in discord.sent[1]["content"], prompts) == ("pong", True, [])


async def test_waiting_tasks_follow_edits_and_deletions_and_survive_a_restart(discord, tmp_path):
    async with running(discord, cooldown=300, store=tmp_path) as (_, status):
        discord.say(QUESTION)
        await status(messages=2, answering=())
        waiting, withdrawn = discord.say(ANOTHER, user=BO)["id"], discord.say("Johnny, what is a zombie process?")["id"]
        await status(pending=(waiting, withdrawn))
        discord.edit(waiting, "Johnny, which port does Redis use?")
        discord.delete(withdrawn)
        await status(pending=(waiting,))
    async with running(discord, store=tmp_path) as (prompts, _):
        await until(lambda: len(discord.sent) == 2)
    assert (discord.sent[1]["reply_to"], "Redis" in prompts[0]) == (waiting, True)


async def test_a_bare_name_gets_the_question_before_it_answered(discord):
    async with running(discord):
        question = discord.say("does anyone know how to restart nginx?")
        discord.say("<@4242>")
        [reply] = await until(lambda: discord.sent)
    assert reply["reply_to"] == question["id"]


async def test_a_handler_that_fails_does_not_hold_the_chat_up(discord, caplog):
    async with running(discord) as (_, status):
        discord.say("<@4242> why does nginx crash?")
        assert (await status(messages=1, answering=())).bot_share == 0
        await until(lambda: "the handler's own fault" in caplog.text)


async def test_nothing_is_answered_past_its_deadline(discord):
    async with running(discord, deadline=0) as (prompts, status):
        discord.say(QUESTION)
        await status(messages=1, answering=())
    assert prompts == []


async def test_an_edit_that_adds_the_bots_name_gets_its_message_answered(discord):
    async with running(discord) as (_, status):
        question = discord.say("which port does Postgres use?")["id"]
        await status(messages=1)
        discord.edit(question, ANOTHER)
        [reply] = await until(lambda: discord.sent)
    assert reply["reply_to"] == question


async def test_an_edited_call_that_must_wait_long_gets_a_sign(discord):
    async with running(discord, cooldown=100) as (_, status):
        question = discord.say("which port does Postgres use?", user=BO)["id"]
        discord.say(QUESTION)
        await status(messages=3, answering=())
        discord.edit(question, ANOTHER)
        assert await until(lambda: discord.reactions) == {question: "👀"}


async def test_a_caller_whose_wait_turns_out_to_be_long_gets_a_sign(discord, monkeypatch):
    monkeypatch.setattr(timing, "LONG_WAIT_SECONDS", 1)
    async with running(discord):
        discord.fail("send", "hang")
        discord.say(QUESTION)
        await until(lambda: discord.sent)
        waiting = discord.say(ANOTHER, user=BO)["id"]
        assert await until(lambda: discord.reactions) == {waiting: "👀"}
