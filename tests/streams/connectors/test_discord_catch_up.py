"""What was said on Discord while intake was down."""

from contextlib import asynccontextmanager

import pytest

from reticent.connectors.testing.harness import Listener
from reticent.schemas.events import Message, Outcome
from reticent.streams.connectors.discord import inbox
from tests.support.fake_discord import BO, BOT, DIRECT, OFFTOPIC
from tests.support.fake_llm import FakeLlm
from tests.support.running_bot import running_bot


@pytest.fixture
def intake(discord, tmp_path):
    """One run of intake, on the store that all of a test's runs share."""

    @asynccontextmanager
    async def run():
        connector, listener = discord.connector(), Listener(tmp_path)
        await connector.open()
        discord.server.is_connected = False
        listener.start(connector)
        try:
            await listener.until(discord.is_listening)
            yield listener
        finally:
            await listener.close()
            await connector.close()

    return run


async def texts_up_to_now(server, listener):
    """All messages in the log, once the cursor is past them."""
    for _ in range(3):  # the first may come with the catch-up, and the third shows that the second's turn is over
        mark = server.say("mark")["id"]
        await listener.until(lambda mark=mark: mark in [message.id for message in listener.events(Message)])
    return list(dict.fromkeys(message.text for message in listener.events(Message) if message.text != "mark"))


async def test_a_restart_reads_what_was_missed_in_order_and_a_first_start_reads_no_past(discord, intake):
    server = discord.server
    server.message("before the bot came")
    async with intake() as listener:
        server.say("heard", channel=DIRECT)
        assert await texts_up_to_now(server, listener) == ["heard"]
    question = server.say("first")
    server.say("my own words", user=BOT)
    server.delete(server.say("taken back")["id"])
    server.say("/mute", reply_to=question["id"])
    server.say("/unmute", user=BO)
    server.say("psst", channel=DIRECT)
    async with intake() as listener:
        assert await texts_up_to_now(server, listener) == ["heard", "first", "/mute", "/unmute", "psst"]
        messages = listener.events(Message)
    by_text = {message.text: message for message in messages}
    assert (by_text["/mute"].author.is_admin, by_text["/unmute"].author.is_admin) == (True, False)
    assert (by_text["/mute"].reply_to, by_text["first"].private, by_text["psst"].private) == (
        question["id"],
        False,
        True,
    )
    assert [message.text for message in messages].count("heard") == 1


async def test_a_lost_session_is_filled_in_without_a_restart(discord, intake):
    server = discord.server
    async with intake() as listener:
        await texts_up_to_now(server, listener)
        server.end_session()
        server.say("missed")
        await listener.until(discord.is_listening)
        assert await texts_up_to_now(server, listener) == ["missed"]
        messages = listener.events(Message)
    assert len({message.id for message in messages}) == len(messages)


async def test_only_a_channels_latest_messages_are_read_and_a_closed_channel_stops_nothing(discord, intake):
    server = discord.server
    async with intake() as listener:
        await texts_up_to_now(server, listener)
    for number in range(150):
        server.message(str(number))
    server.message("secret", channel=OFFTOPIC)
    server.hidden.add(OFFTOPIC)
    async with intake() as listener:
        texts = await texts_up_to_now(server, listener)
    # The first mark may be among the hundred.
    assert texts in ([str(number) for number in range(first, 150)] for first in (50, 51))


async def test_nothing_is_read_from_over_a_day_ago_or_when_time_has_run_out(discord, intake, monkeypatch, caplog):
    server = discord.server
    async with intake() as listener:
        server.say("heard", age=3 * 86_400)
        await listener.wait_for(1, Message)
    server.message("too old", age=2 * 86_400)
    server.message("recent", age=3600)
    async with intake() as listener:
        assert await texts_up_to_now(server, listener) == ["heard", "recent"]
    server.message("unread", channel=OFFTOPIC)
    monkeypatch.setattr(inbox, "CATCH_UP_SECONDS", 0)
    async with intake() as listener:
        assert await texts_up_to_now(server, listener) == ["heard", "recent"]
    assert "no time is left" in caplog.text


async def test_a_crash_during_the_catch_up_loses_nothing(discord, intake):
    server = discord.server
    async with intake() as listener:
        await texts_up_to_now(server, listener)
    server.message("older", channel=OFFTOPIC)
    server.message("newer")
    server.fail("history", None, "hang")
    async with intake() as listener:
        await listener.until(lambda: OFFTOPIC in server.histories_read)
    async with intake() as listener:
        assert await texts_up_to_now(server, listener) == ["newer", "older"]


async def test_a_question_from_the_outage_gets_one_reply(discord, monkeypatch, tmp_path):
    with FakeLlm() as llm:
        async with running_bot(tmp_path, monkeypatch, llm, discord) as bot:
            await texts_up_to_now(discord.server, bot)
        question, discord.server.is_connected = discord.say("how do I build this?", mention=True), False
        async with running_bot(tmp_path, monkeypatch, llm, discord) as bot:
            await bot.wait_for(1, Outcome)
    assert [post.reply_to for post in discord.posts()] == [question]
