"""Polling and the webhook."""

import logging
from itertools import count

import aiohttp
import pytest

from reticent.connectors.testing.harness import Listener
from reticent.schemas.errors import ReticentError
from reticent.schemas.events import Message
from reticent.streams.connectors.telegram import inbox
from tests.support.fake_telegram import ADA, GROUP, too_many_requests
from tests.support.ports import free_port


@pytest.fixture
def group(telegram):
    return telegram


def fail_writes(listener, monkeypatch):
    async def append(_):
        raise ReticentError("the disk is full")

    monkeypatch.setattr(listener.log, "append", append)


@pytest.mark.parametrize("privacy_mode", [True, False])
async def test_privacy_mode_is_warned_of(group, caplog, privacy_mode, tmp_path):
    group.server.privacy_mode = privacy_mode
    connector, listener = group.connector(), Listener(tmp_path)
    await connector.open()
    listener.start(connector)
    await listener.connected()
    await listener.close()
    await connector.close()
    assert ("/setprivacy" in caplog.text) == privacy_mode


@pytest.mark.parametrize("token", ['"1:a"', "1:a b", "１:a"])
def test_a_mispasted_token_is_refused_before_any_call(group, token):
    group.secrets["RETICENT_TELEGRAM_TOKEN"] = token
    with pytest.raises(ReticentError, match="RETICENT_TELEGRAM_TOKEN is not a token"):
        group.connector()


async def test_an_update_is_confirmed_only_once_it_is_stored(group, connector, listener, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ReticentError, match="disk is full"):
        fail_writes(listener, patch)
        group.say("keep me")
        await listener.task
    assert len(group.server.updates) == 1
    listener.start(connector)
    await listener.until(lambda: not group.server.updates)
    assert [message.text for message in listener.events(Message)] == ["keep me"]


async def test_a_bad_update_is_a_dead_letter_and_the_rest_proceed(group, listener):
    group.say("before")
    group.server.push(message={"message_id": "?", "text": "broken"})
    group.say("\ud83d 😀 \\ud83d")
    group.server.push(a_kind_from_the_future={})
    group.say("after")
    await listener.until(lambda: not group.server.updates)
    assert [message.text for message in listener.events(Message)] == ["before", "\ufffd 😀 \\ud83d", "after"]
    [letter] = listener.dead_letters()
    assert "broken" in letter.record and "message_id" in letter.cause


async def test_polling_outlasts_failures_and_logs_no_token(group, listener, caplog):
    caplog.set_level(logging.DEBUG)
    group.server.fail("getUpdates", "drop", {"code": 409, "description": "Conflict: terminated by other getUpdates"})
    group.say("one")
    await listener.wait_for(1, Message)
    group.say("two")
    await listener.until(lambda: "another_process_polls" in caplog.text and not group.server.updates)
    assert [message.text for message in listener.events(Message)] == ["one", "two"]
    assert group.server.token not in caplog.text


async def test_update_ids_may_start_again_lower_after_an_idle_time(group, listener, monkeypatch):
    monkeypatch.setattr(inbox, "POLL_SECONDS", 0.05)
    group.say("before")
    await listener.until(lambda: not group.server.updates and "offset" not in group.server.called("getUpdates")[-1])
    group.server.update_ids = count(5)
    group.say("after")
    assert (await listener.wait_for(2, Message))[1].text == "after"


async def test_admins_are_asked_for_once_and_nobody_is_one_when_that_fails(group, listener):
    group.server.fail("getChatAdministrators", {"code": 500, "description": "Internal"})
    for number, text in enumerate(["/mute", "see a/b or /usr/bin", "/mute", "Johnny, /unmute"], 1):
        group.say(text)
        messages = await listener.wait_for(number, Message)
    assert [message.author.is_admin for message in messages] == [False, False, True, True]
    assert len(group.server.called("getChatAdministrators")) == 2


async def test_a_move_is_remembered_across_a_restart(group, connector, listener):
    group.server.migrate(-5, GROUP)
    await listener.until(lambda: not group.server.updates)
    await listener.stop()
    listener.start(connector)
    group.server.say("/status", user=ADA)
    [message] = await listener.wait_for(1, Message)
    assert (message.chat, message.id, message.author.is_admin) == ("-5", f"{GROUP}:2", True)


async def test_polling_a_bot_that_has_a_webhook_says_what_to_do(group, connector, tmp_path):
    group.server.webhook = {"url": "https://example.org/hook"}
    listener = Listener(tmp_path)
    listener.start(connector)
    assert "deleteWebhook" in await listener.problem()
    await listener.close()


async def test_the_webhook_takes_only_telegrams_updates_and_confirms_only_stored_ones(group, monkeypatch, tmp_path):
    port = free_port()
    monkeypatch.setattr(inbox, "TOKEN_CHECK_SECONDS", 0.1)
    group.settings |= {"telegram.webhook_url": "https://example.org/hook", "telegram.webhook_port": port}
    connector, listener = group.connector(), Listener(tmp_path)
    await connector.open()
    group.server.fail("setWebhook", too_many_requests(0.05))
    listener.start(connector)
    secret = (await listener.until(lambda: group.server.webhook))["secret_token"]
    update = {"update_id": 1, "message": group.server.message("hello")}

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
    assert len(listener.dead_letters()) == 1 and not group.server.called("getUpdates")
    group.server.token = "another"
    assert "RETICENT_TELEGRAM_TOKEN" in await listener.problem()
    await listener.close()
    await connector.close()


async def test_a_read_only_connector_takes_each_update_once_though_a_quick_poll_gets_only_one(
    group, monkeypatch, tmp_path
):
    monkeypatch.setattr(inbox, "PEEK_SECONDS", 0.2)
    said = [group.say(text) for text in "abc"]
    connector, listener = group.connector(read_only=True), Listener(tmp_path)
    await connector.open()
    listener.start(connector)
    await listener.until(lambda: len(group.server.called("getUpdates")) >= 3)
    monkeypatch.setattr(inbox, "PEEK_SECONDS", 0.6)
    said.append(group.say("d"))
    assert [message.id for message in await listener.wait_for(4, Message)] == said
    await listener.close()
    await connector.close()
