"""What is particular to Discord. The real discord.py talks to a fake."""

import asyncio
import sys
import time

import pytest

from reticent.connectors.testing.harness import Listener
from reticent.schemas.errors import ReticentError
from reticent.schemas.events import Attachment, Delete, Edit, Message
from tests.support.fake_discord import BOT, BOT_ROLE, DIRECT


@pytest.fixture
def group(discord):
    return discord


async def test_mentions_read_as_names_and_the_bots_role_as_the_bot(group, listener):
    group.server.say(f"<@{BOT['id']}> ask <@2> <:wave:77>")
    group.server.say(f"<@&{BOT_ROLE}> hello")
    group.server.say("hello", channel=DIRECT)
    direct, by_role, private = await listener.wait_for(3, Message)
    assert (direct.text, set(direct.mentions)) == ("@johnny_bot ask @bo :wave:", {BOT["id"], "2"})
    assert (by_role.text, by_role.private, private.private) == ("@johnny_bot hello", False, True)


async def test_a_forward_is_marked_and_what_nobody_wrote_is_left_out(group, listener):
    server = group.server
    server.say("my own words", user=BOT)
    server.say("", type=7)  # someone joined
    server.dispatch("MESSAGE_UPDATE", original := server.message("Johnny, why?"))  # a preview was added
    reference = {"type": 1, "message_id": original["id"], "channel_id": group.chat}
    snapshot = original | {"embeds": [], "timestamp": "2026-01-01T00:00:00+00:00", "edited_timestamp": None}
    server.say("", message_reference=reference, message_snapshots=[{"message": snapshot}])
    [forward] = await listener.wait_for(1, Message, Edit)
    assert (forward.text, forward.forwarded, forward.reply_to) == ("Johnny, why?", True, None)


async def test_a_deletion_arrives_and_nothing_is_posted_to_it(group, listener, courier):
    group.server.delete(question := group.say("how?"))
    group.server.dispatch("MESSAGE_DELETE_BULK", {"ids": ["5", "6"], "channel_id": group.chat})
    assert [event.id for event in await listener.wait_for(3, Delete)] == [question, "5", "6"]
    outcome = await courier.deliver(question)
    assert (outcome.status, outcome.reason, group.posts()) == ("failed", "target_deleted", [])


async def test_a_send_in_doubt_is_not_repeated_once_its_nonce_may_be_forgotten(group, connector, courier):
    group.fail("hang")
    response = await courier.respond(group.say("how?"))
    await courier.until(group.posts)
    await courier.stop()
    group.server.sent[0]["nonce"] = "forgotten"
    connector.limits = connector.limits._replace(dedup_seconds=1)
    await courier.start()
    assert ((await courier.outcome(response)).status, len(group.posts())) == ("unknown", 1)


async def test_a_missing_intent_is_explained(group, connector, tmp_path):
    group.server.content_intent = False
    listener = Listener(tmp_path)
    listener.start(connector)
    await listener.until(lambda: "Message Content intent" in listener.supervisor.problem)
    await listener.close()


def test_a_missing_extra_is_explained(group, monkeypatch):
    monkeypatch.delitem(sys.modules, "reticent.streams.connectors.discord.connector", raising=False)
    monkeypatch.setitem(sys.modules, "discord", None)
    with pytest.raises(ReticentError, match=r"install reticent\[discord\]"):
        group.connector()


async def test_a_message_carries_its_place_its_links_and_its_parents_voice_note(group, listener):
    note = group.server.say("", file=("voice-message.ogg", "audio/ogg", b"OggS"), flags=1 << 13)
    group.server.say("as in [the notes](https://example.org/a_(b))", reply_to=note["id"])
    voice, reply = await listener.wait_for(2, Message)
    ref = f"{group.chat}/{note['id']}/{note['id']}"
    assert (
        voice.attachments
        == reply.reply_to_attachments
        == (Attachment("voice", "voice-message.ogg", "audio/ogg", 4, ref),)
    )
    assert (reply.links, reply.thread) == (("https://example.org/a_(b)",), None)
    assert (reply.chat_title, reply.topic) == ("The server #channel-200", "Builds and servers")


@pytest.mark.parametrize("is_forum", [False, True])
async def test_a_threads_root_is_fetched_in_a_process_that_does_not_listen(group, listener, is_forum):
    root = group.server.message("the build fails", age=3600)
    if is_forum:
        root["channel_id"] = root["id"]
    group.server.open_thread(root["id"], "Broken build")
    group.server.say("why?", channel=root["id"])
    [message] = await listener.wait_for(1, Message)
    assert (message.thread, message.topic, message.chat_title) == (
        root["id"],
        "Broken build",
        "The server #channel-200",
    )
    other = group.connector()
    await other.open()
    fetched = await other.fetch_root(message.chat, message.thread)
    await other.close()
    assert (fetched.chat, fetched.id, fetched.text) == (message.chat, root["id"], "the build fails")


async def test_a_heart_is_the_one_that_members_send(group, courier):
    await courier.deliver(message := group.say("thanks"), "❤", kind="reaction")
    assert group.reaction(message) == "❤\ufe0f"


async def test_a_send_that_is_cancelled_in_a_global_rate_limit_blocks_no_later_one(group, courier, caplog):
    group.fail({"status": 429, "retry_after": 1, "global": True})
    started, response = time.monotonic(), await courier.respond(group.say("how?"))
    await courier.until(lambda: "rate limited" in caplog.text)
    await courier.stop()
    await courier.start()
    assert (await asyncio.wait_for(courier.outcome(response), 20)).status == "delivered"
    assert time.monotonic() - started >= 1


async def test_a_revoked_token_is_tried_again_without_using_up_sign_ins(group, listener, caplog):
    token = group.server.token
    group.server.revoke_token()
    await listener.until(lambda: "no longer accepts RETICENT_DISCORD_TOKEN; trying again in 5 s" in caplog.text)
    group.server.token = token
    await listener.connected()
    group.say("back")
    assert [message.text for message in await listener.wait_for(1, Message)] == ["back"]


async def test_the_check_sees_a_missing_intent_and_too_few_or_too_many_servers(group, connector):
    group.server.content_intent, group.server.servers = False, 0
    intent, servers = await connector.check()
    assert (intent.verdict, servers.verdict) == ("failed", "warning")
    assert "Message Content" in intent.text and "oauth2/authorize?client_id=4242" in servers.text
    group.server.content_intent, group.server.servers = True, 2500
    assert ["shard" in finding.text for finding in await connector.check()] == [True]


async def test_the_last_sign_ins_of_a_day_are_left_unused(group, connector, tmp_path):
    group.server.sign_ins = 995
    (listener := Listener(tmp_path)).start(connector)
    assert [finding.text for finding in await connector.check()] == [await listener.problem()]
    await listener.close()
    assert group.server.sign_ins == 995
