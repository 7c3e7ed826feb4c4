"""What is particular to Discord. The real discord.py talks to a fake."""

import sys

import pytest

from reticent.schemas.errors import ReticentError
from reticent.schemas.events import Delete, Edit, Message
from tests.support.fake_discord import BOT, BOT_ROLE, DIRECT
from tests.support.platform_rigs import Listener


@pytest.fixture
def venue(discord):
    return discord


async def test_mentions_read_as_names_and_the_bots_role_as_the_bot(venue, listener):
    venue.server.say(f"<@{BOT['id']}> ask <@2> <:wave:77>")
    venue.server.say(f"<@&{BOT_ROLE}> hello")
    venue.server.say("hello", channel=DIRECT)
    direct, by_role, private = await listener.wait_for(3, Message)
    assert (direct.text, set(direct.mentions)) == ("@johnny_bot ask @bo :wave:", {BOT["id"], "2"})
    assert (by_role.text, by_role.private, private.private) == ("@johnny_bot hello", False, True)


async def test_a_forward_is_marked_and_what_nobody_wrote_is_left_out(venue, listener):
    server = venue.server
    server.say("my own words", user=BOT)
    server.say("", type=7)  # someone joined
    server.dispatch("MESSAGE_UPDATE", original := server.message("Johnny, why?"))  # a preview was added
    reference = {"type": 1, "message_id": original["id"], "channel_id": venue.chat}
    snapshot = original | {"embeds": [], "timestamp": "2026-01-01T00:00:00+00:00", "edited_timestamp": None}
    server.say("", message_reference=reference, message_snapshots=[{"message": snapshot}])
    [forward] = await listener.wait_for(1, Message, Edit)
    assert (forward.text, forward.forwarded, forward.reply_to) == ("Johnny, why?", True, None)


async def test_a_deletion_arrives_and_nothing_is_posted_to_it(venue, listener, courier):
    venue.server.delete(question := venue.say("how?"))
    venue.server.dispatch("MESSAGE_DELETE_BULK", {"ids": ["5", "6"], "channel_id": venue.chat})
    assert [event.id for event in await listener.wait_for(3, Delete)] == [question, "5", "6"]
    outcome = await courier.deliver(question)
    assert (outcome.status, outcome.reason, venue.posts()) == ("failed", "target_deleted", [])


async def test_a_send_in_doubt_is_not_repeated_once_its_nonce_may_be_forgotten(venue, connector, courier):
    venue.fail("hang")
    response = await courier.respond(venue.say("how?"))
    await courier.until(venue.posts)
    await courier.stop()
    venue.server.sent[0]["nonce"] = "forgotten"
    connector.limits = connector.limits._replace(dedup_seconds=1)
    await courier.start()
    assert ((await courier.outcome(response)).status, len(venue.posts())) == ("unknown", 1)


async def test_a_missing_intent_is_explained(venue, connector, tmp_path):
    venue.server.content_intent = False
    listener = Listener(tmp_path)
    listener.start(connector)
    with pytest.raises(ReticentError, match="Message Content intent"):
        await listener.until(venue.is_listening)
    await listener.log.close()


def test_a_missing_extra_is_explained(venue, monkeypatch):
    monkeypatch.delitem(sys.modules, "reticent.streams.connectors.discord.connector", raising=False)
    monkeypatch.setitem(sys.modules, "discord", None)
    with pytest.raises(ReticentError, match=r"install reticent\[discord\]"):
        venue.connector(monkeypatch)
