"""What is particular to Matrix, on a real Synapse."""

import os
import subprocess
import sys

import pytest

from reticent.schemas.events import Delete, Edit, Message, Outcome
from reticent.streams.connectors.matrix import inbox
from tests.support.fake_llm import FakeLlm
from tests.support.platform_rigs import Rig
from tests.support.waiting import until


@pytest.fixture
def venue(matrix):
    return matrix


def in_thread(root, parent, falling_back):
    relation = {"rel_type": "m.thread", "event_id": root, "is_falling_back": falling_back}
    return {"m.relates_to": relation | {"m.in_reply_to": {"event_id": parent}}}


async def test_only_a_real_reply_in_a_thread_is_a_reply_and_the_answer_stays_there(venue, listener, courier):
    root = venue.bot.say(venue.chat, "Release notes")
    venue.ada.say(venue.chat, "nice", **in_thread(root, root, falling_back=True))
    venue.bo.say(venue.chat, f"> <{venue.bot.id}> Release notes\n\nwhen?", **in_thread(root, root, falling_back=False))
    plain, reply = await listener.wait_for(2, Message)
    assert (plain.thread, plain.reply_to) == (root, None)
    assert (reply.thread, reply.reply_to_author, reply.text) == (root, venue.bot.id, "when?")
    await courier.deliver(reply.id, "**Today** <script>", thread=root)
    answer = venue.ada.events(venue.chat, "m.room.message", venue.bot)[-1]["content"]
    assert (answer["m.relates_to"]["event_id"], answer["msgtype"]) == (root, "m.notice")
    assert "<strong>Today</strong> &lt;script&gt;" in answer["formatted_body"]


async def test_a_redaction_arrives_but_no_edit_by_someone_else(venue, listener):
    question = venue.say("how?")
    venue.edit(question, "words put in Ada's mouth", "bo")
    await listener.wait_for(1, Message)
    venue.ada.call("PUT", "rooms", venue.chat, "redact", question, "1")
    [deletion] = await listener.wait_for(1, Delete)
    assert deletion.id == question and not listener.events(Edit)


async def test_pills_notices_bad_content_and_encryption(venue, listener, caplog):
    venue.ada.say(venue.chat, "J: hi", formatted_body=f'<a href="https://matrix.to/#/{venue.bot.id}">J</a>: hi')
    venue.bo.say(venue.chat, "broken", formatted_body=5)
    venue.bo.send(venue.chat, {"algorithm": "m.megolm.v1.aes-sha2", "ciphertext": "x"}, "m.room.encrypted")
    venue.bo.say(venue.chat, "Johnny, build failed", msgtype="m.notice")
    pill, notice = await listener.wait_for(2, Message)
    assert pill.mentions == (venue.bot.id,) and notice.forwarded and notice.author.is_bot
    assert len(listener.dead_letters()) == 1 and "encrypted" in caplog.text


@pytest.mark.parametrize("version", ["10", "12"])
async def test_an_invitation_is_accepted_and_the_rooms_past_is_not_read(venue, listener, version):
    room = venue.ada.create_room(room_version=version)
    venue.ada.say(room, "before the bot came")
    venue.ada.call("POST", "rooms", room, "invite", user_id=venue.bot.id)
    await listener.until(lambda: room in venue.bot.call("GET", "joined_rooms")["joined_rooms"])
    venue.ada.say(room, "just us")
    await listener.wait_for(1, Message)
    venue.ada.call("POST", "rooms", room, "invite", user_id=venue.bo.id)
    venue.bo.call("POST", "rooms", room, "join")
    venue.ada.say(room, "/status")
    two, three = await listener.wait_for(2, Message)
    assert (two.text, two.private, three.private, three.author.is_admin) == ("just us", True, False, True)


async def test_what_was_said_during_a_stop_arrives_once_and_in_order(venue, connector, listener, monkeypatch):
    said = [venue.say("before")]
    await listener.wait_for(1, Message)
    await listener.until(lambda: len({path for path in venue.server.paths if "since=" in path}) > 1)
    await listener.stop()
    monkeypatch.setattr(inbox, "PAGE_EVENTS", 2)
    said += [venue.say(f"during {number}") for number in range(7)]
    listener.start(connector)
    assert [message.id for message in await listener.wait_for(8, Message)] == said


async def test_kill_9_between_the_send_and_its_record_gives_exactly_one_reply(venue, tmp_path):
    with FakeLlm() as llm:
        settings = venue.settings | {"llm.base_url": llm.base_url, "llm.model": "fake", "storage.path": "data"}
        lines = [f'{key} = "{value}"' for key, value in settings.items()]
        (tmp_path / "reticent.toml").write_text("\n".join([*lines, "metrics.port = 0"]))
        command = [sys.executable, "-c", "from reticent.cli import main; main()", "run"]
        options = {"cwd": tmp_path, "env": os.environ | {venue.variable: venue.token}}
        store = Rig(tmp_path / "data")
        venue.fail("hang")
        with subprocess.Popen(command, **options) as first:
            try:
                await until(venue.is_listening)
                venue.say("lunch, anyone?", "bo")
                question = venue.say("how do I restart nginx?", mention=True)
                await until(venue.posts)
            finally:
                first.kill()
        assert not store.events(Outcome)
        with subprocess.Popen(command, **options) as second:
            try:
                [outcome] = await until(lambda: store.events(Outcome))
            finally:
                second.terminate()
        await store.close()
    [post] = venue.posts()
    assert (post.reply_to, outcome.status, outcome.sent) == (question, "delivered", (post.id,))
    assert len(llm.requests) == 1 and sum("/send/" in path for path in venue.server.paths) == 2
