"""Comments under channel posts, direct messages to a channel, self-hosted servers, and what `doctor` asks."""

import socket

import pytest

from reticent.schemas.events import Message
from reticent.streams.connectors.base import Refused
from tests.support.fake_llm import PIXEL, FakeLlm
from tests.support.fake_telegram import ADA, BO, DIRECT_MESSAGES
from tests.support.ports import free_port
from tests.support.running_bot import running_bot

CHANNEL = {"id": -1003, "type": "channel", "title": "News"}


@pytest.fixture
def group(telegram):
    return telegram


async def test_each_channel_post_is_the_root_of_its_own_thread_across_a_restart(group, listener):
    server = group.server
    first, second = (server.say(text, sender_chat=CHANNEL, is_automatic_forward=True)["message_id"] for text in "AB")
    comment = server.say("on A", reply_to=first, message_thread_id=first)["message_id"]
    server.say("on B", reply_to=second, message_thread_id=second)
    await listener.until(lambda: not server.updates)
    await listener.stop()
    await (restarted := group.connector()).open()
    listener.start(restarted)
    server.say("on that comment", reply_to=comment, message_thread_id=first)
    plain = server.say("in the group")["message_id"]
    server.say("a plain reply", reply_to=plain, message_thread_id=plain)
    messages = await listener.wait_for(7, Message)
    await listener.stop()
    await restarted.close()
    assert [message.thread for message in messages] == [None, None, "1", "2", "1", None, None]
    assert (messages[2].reply_to, messages[2].reply_to_text) == ("1", "A")


async def test_a_reply_goes_out_where_its_thread_is_no_topic(group, courier):
    group.fail({"code": 400, "description": "Bad Request: message thread not found"})
    outcome = await courier.deliver(comment := group.say("why?"), thread="1")
    assert (outcome.status, [post.reply_to for post in group.posts()]) == ("delivered", [comment])


async def test_subscribers_who_write_to_a_channel_share_nothing(group, tmp_path, monkeypatch):
    def write(text, subscriber, **fields):
        topic = {"topic_id": subscriber["id"], "user": subscriber}
        group.server.say(text, chat=DIRECT_MESSAGES, direct_messages_topic=topic, **({"user": subscriber} | fields))

    with FakeLlm() as llm:
        async with running_bot(tmp_path, monkeypatch, llm, group) as bot:
            write("my order 4711 is late, where is it?", ADA)
            await bot.until(lambda: group.server.sent)
            write("we are looking into it, is that fine?", ADA, user=BO, sender_chat=CHANNEL)
            write("when do you open on Sunday?", BO)
            await bot.until(lambda: len(group.server.sent) == 2)
            assert [decision.action for decision in bot.decisions()] == ["answer", "silent", "answer"]
    assert [call["direct_messages_topic_id"] for call in group.server.called("sendMessage")] == [1, 2]
    assert "4711" in str(llm.bodies[0]) and "4711" not in str(llm.bodies[1])


@pytest.mark.parametrize(("is_local", "has_path"), [(True, False), (True, True), (False, True), (False, False)])
async def test_a_self_hosted_servers_files_are_read_from_its_folder(group, tmp_path, caplog, is_local, has_path):
    group.server.folder, group.server.is_local = tmp_path, is_local
    group.settings |= {"telegram.files_path": str(tmp_path)} if has_path else {}
    ref, connector = group.server.photo(PIXEL)[0]["file_id"], group.connector()
    if is_local or has_path:
        assert await connector.fetch_image(ref) == ("image/png", PIXEL)
        with pytest.raises(Refused, match="too_large"):
            await connector.fetch_file(ref, 5)
    else:
        assert await connector.fetch_image(ref) is None and "telegram.files_path" in caplog.text
    await connector.close()
    assert group.server.token not in caplog.text


async def test_a_servers_path_cannot_leave_its_folder(group, tmp_path, monkeypatch):
    async def get_file(file_id):
        return {"file_path": "../../secret"}

    (tmp_path / "server" / group.server.token).mkdir(parents=True)
    (tmp_path / "secret").write_bytes(PIXEL)
    monkeypatch.setattr(group.server, "_getFile", get_file)
    group.settings["telegram.files_path"] = str(tmp_path / "server")
    connector = group.connector()
    assert await connector.fetch_image("any") is None
    await connector.close()


async def test_the_check_sees_a_webhook_in_the_way(group, connector):
    group.server.webhook = {"url": "https://example.org/other"}
    [finding] = await connector.check()
    assert finding.verdict == "failed" and "deleteWebhook" in finding.text
    with socket.create_server(("127.0.0.1", port := free_port())):
        group.settings |= {"telegram.webhook_url": "https://example.org/ours", "telegram.webhook_port": port}
        await (hooked := group.connector()).open()
        replaced, taken = await hooked.check()
        await hooked.close()
    assert "would replace" in replaced.text and "webhook_port" in taken.text
