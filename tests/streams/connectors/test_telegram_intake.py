"""Polling and the webhook."""

import asyncio
import logging
from itertools import count

import aiohttp
import pytest

from reticent.schemas.errors import ReticentError
from reticent.schemas.events import Message
from reticent.streams.connectors.telegram import inbox
from tests.support.fake_telegram import ADA, GROUP, too_many_requests
from tests.support.platform_rigs import Listener
from tests.support.ports import free_port


@pytest.fixture
def venue(telegram):
    return telegram


def fail_writes(listener, monkeypatch):
    async def append(_):
        raise ReticentError("the disk is full")

    monkeypatch.setattr(listener.log, "append", append)


@pytest.mark.parametrize("privacy_mode", [True, False])
async def test_privacy_mode_is_warned_of(venue, monkeypatch, caplog, privacy_mode):
    venue.server.privacy_mode = privacy_mode
    connector = venue.connector(monkeypatch)
    await connector.open()
    await connector.close()
    assert ("/setprivacy" in caplog.text) == privacy_mode


@pytest.mark.parametrize("token", ['"1:a"', "1:a b", "１:a"])
def test_a_mispasted_token_is_refused_before_any_call(venue, monkeypatch, token):
    with pytest.raises(ReticentError, match="RETICENT_TELEGRAM_TOKEN is not a token"):
        venue.connector(monkeypatch, token)


async def test_an_update_is_confirmed_only_once_it_is_stored(venue, connector, listener, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ReticentError, match="disk is full"):
        fail_writes(listener, patch)
        venue.say("keep me")
        await listener.task
    assert len(venue.server.updates) == 1
    listener.start(connector)
    await listener.until(lambda: not venue.server.updates)
    assert [message.text for message in listener.events(Message)] == ["keep me"]


async def test_a_bad_update_is_a_dead_letter_and_the_rest_proceed(venue, listener):
    venue.say("before")
    venue.server.push(message={"message_id": "?", "text": "broken"})
    venue.say("\ud83d 😀 \\ud83d")
    venue.server.push(a_kind_from_the_future={})
    venue.say("after")
    await listener.until(lambda: not venue.server.updates)
    assert [message.text for message in listener.events(Message)] == ["before", "\ufffd 😀 \\ud83d", "after"]
    [letter] = listener.dead_letters()
    assert "broken" in letter.record and "message_id" in letter.cause


async def test_polling_outlasts_failures_and_logs_no_token(venue, listener, caplog):
    caplog.set_level(logging.DEBUG)
    venue.server.fail("getUpdates", "drop", {"code": 409, "description": "Conflict: terminated by other getUpdates"})
    venue.say("one")
    await listener.wait_for(1, Message)
    venue.say("two")
    await listener.until(lambda: "another_process_polls" in caplog.text and not venue.server.updates)
    assert [message.text for message in listener.events(Message)] == ["one", "two"]
    assert venue.token not in caplog.text


async def test_update_ids_may_start_again_lower_after_an_idle_time(venue, listener, monkeypatch):
    monkeypatch.setattr(inbox, "POLL_SECONDS", 0.05)
    venue.say("before")
    await listener.until(lambda: len(venue.server.called("getUpdates")) >= 3)
    venue.server.update_ids = count(5)
    venue.say("after")
    assert (await listener.wait_for(2, Message))[1].text == "after"


async def test_admins_are_asked_for_once_and_nobody_is_one_when_that_fails(venue, listener):
    venue.server.fail("getChatAdministrators", {"code": 500, "description": "Internal"})
    for number, text in enumerate(["/mute", "see a/b or /usr/bin", "/mute", "Johnny, /unmute"], 1):
        venue.say(text)
        messages = await listener.wait_for(number, Message)
    assert [message.author.is_admin for message in messages] == [False, False, True, True]
    assert len(venue.server.called("getChatAdministrators")) == 2


async def test_a_move_is_remembered_across_a_restart(venue, connector, listener):
    venue.server.migrate(-5, GROUP)
    await listener.until(lambda: not venue.server.updates)
    await listener.stop()
    listener.start(connector)
    venue.server.say("/status", user=ADA)
    [message] = await listener.wait_for(1, Message)
    assert (message.chat, message.id, message.author.is_admin) == ("-5", f"{GROUP}:2", True)


async def test_polling_a_bot_that_has_a_webhook_says_what_to_do(venue, connector, tmp_path):
    venue.server.webhook = {"url": "https://example.org/hook"}
    listener = Listener(tmp_path)
    listener.start(connector)
    with pytest.raises(ReticentError, match="deleteWebhook"):
        await asyncio.wait_for(listener.task, 30)
    await listener.log.close()


async def test_the_webhook_takes_only_telegrams_updates_and_confirms_only_stored_ones(venue, monkeypatch, tmp_path):
    port = free_port()
    venue.settings |= {"telegram.webhook_url": "https://example.org/hook", "telegram.webhook_port": port}
    connector, listener = venue.connector(monkeypatch), Listener(tmp_path)
    await connector.open()
    venue.server.fail("setWebhook", too_many_requests(0.05))
    listener.start(connector)
    secret = (await listener.until(lambda: venue.server.webhook))["secret_token"]
    update = {"update_id": 1, "message": venue.server.message("hello")}

    async def post(secret, **body):
        headers = {inbox.SECRET_HEADER: secret} if secret else {}
        async with aiohttp.request("POST", f"http://127.0.0.1:{port}/hook", headers=headers, **body) as response:
            return response.status

    assert [await post(wrong, json=update) for wrong in ("", "guess", "é")] == [403] * 3
    assert await post(secret, data=b" " * (1024 * 1024 + 1)) == 413
    with monkeypatch.context() as patch:
        fail_writes(listener, patch)
        assert await post(secret, json=update) == 503
    assert [await post(secret, json=update), await post(secret, data=b"{")] == [200, 200]
    assert [message.text for message in listener.events(Message)] == ["hello"]
    assert len(listener.dead_letters()) == 1 and not venue.server.called("getUpdates")
    await listener.close()
    await connector.close()
