"""What is particular to Matrix, on a real Synapse."""

import os
import subprocess
import sys

import pytest

from reticent.connectors.testing.harness import Harness, Listener
from reticent.schemas.events import Attachment, Delete, Edit, Message, Outcome
from reticent.streams.connectors.base import File, Finding
from reticent.streams.connectors.matrix import inbox
from reticent.streams.drivers.memory import MemoryLog
from tests.support.fake_llm import FakeLlm
from tests.support.synapse import MatrixUser
from tests.support.waiting import until


@pytest.fixture
def group(matrix):
    return matrix


def joined(user):
    return set(user.call("GET", "joined_rooms")["joined_rooms"])


def in_thread(root, parent, falling_back):
    relation = {"rel_type": "m.thread", "event_id": root, "is_falling_back": falling_back}
    return {"m.relates_to": relation | {"m.in_reply_to": {"event_id": parent}}}


async def test_only_a_real_reply_in_a_thread_is_a_reply_and_the_answer_stays_there(group, listener, courier):
    root = group.bot.say(group.chat, "Release notes")
    group.ada.say(group.chat, "nice", **in_thread(root, root, falling_back=True))
    group.bo.say(group.chat, f"> <{group.bot.id}> Release notes\n\nwhen?", **in_thread(root, root, falling_back=False))
    plain, reply = await listener.wait_for(2, Message)
    assert (plain.thread, plain.reply_to) == (root, None)
    assert (reply.thread, reply.reply_to_author, reply.text) == (root, group.bot.id, "when?")
    await courier.deliver(reply.id, "**Today** <script>", thread=root)
    answer = group.ada.events(group.chat, "m.room.message", group.bot)[-1]["content"]
    assert (answer["m.relates_to"]["event_id"], answer["msgtype"]) == (root, "m.notice")
    assert "<strong>Today</strong> &lt;script&gt;" in answer["formatted_body"]


async def test_a_redaction_arrives_but_no_edit_by_someone_else(group, listener):
    question = group.say("how?")
    group.edit(question, "words put in Ada's mouth", "bo")
    await listener.wait_for(1, Message)
    group.ada.call("PUT", "rooms", group.chat, "redact", question, "1")
    [deletion] = await listener.wait_for(1, Delete)
    assert deletion.id == question and not listener.events(Edit)


async def test_pills_notices_bad_content_and_encryption(group, listener, caplog):
    group.ada.say(group.chat, "J: hi", formatted_body=f'<a href="https://matrix.to/#/{group.bot.id}">J</a>: hi')
    group.bo.say(group.chat, "broken", formatted_body=5)
    group.bo.send(group.chat, {"algorithm": "m.megolm.v1.aes-sha2", "ciphertext": "x"}, "m.room.encrypted")
    group.bo.say(group.chat, "Johnny, build failed", msgtype="m.notice")
    pill, notice = await listener.wait_for(2, Message)
    assert pill.mentions == (group.bot.id,) and notice.forwarded and notice.author.is_bot
    assert [letter.key.endswith(group.chat) for letter in listener.dead_letters()] == [True]
    assert "waits for its key" in caplog.text


@pytest.mark.parametrize("version", ["10", "12"])
async def test_an_invitation_is_accepted_and_the_rooms_past_is_not_read(group, listener, version):
    room = group.ada.create_room(room_version=version)
    group.ada.say(room, "before the bot came")
    group.ada.call("POST", "rooms", room, "invite", user_id=group.bot.id)
    await listener.until(lambda: room in joined(group.bot))
    group.ada.say(room, "just us")
    await listener.wait_for(1, Message)
    group.ada.call("POST", "rooms", room, "invite", user_id=group.bo.id)
    group.bo.call("POST", "rooms", room, "join")
    group.ada.say(room, "/status")
    two, three = await listener.wait_for(2, Message)
    assert (two.text, two.private, three.private, three.author.is_admin) == ("just us", True, False, True)


async def test_what_was_said_during_a_stop_arrives_once_and_in_order(group, connector, listener, monkeypatch):
    said = [group.say("before")]
    await listener.wait_for(1, Message)
    await listener.until(lambda: len({path for path in group.server.paths if "since=" in path}) > 1)
    await listener.stop()
    monkeypatch.setattr(inbox, "PAGE_EVENTS", 2)
    said += [group.say(f"during {number}") for number in range(7)]
    listener.start(connector)
    assert [message.id for message in await listener.wait_for(8, Message)] == said


async def test_kill_9_between_the_send_and_its_record_gives_exactly_one_reply(group, tmp_path):
    with FakeLlm() as llm:
        settings = group.settings | {"llm.base_url": llm.base_url, "llm.model": "fake", "storage.path": "data"}
        lines = [f'{key} = "{value}"' for key, value in settings.items()]
        (tmp_path / "reticent.toml").write_text("\n".join([*lines, "metrics.port = 0"]))
        command = [sys.executable, "-c", "from reticent.cli import main; main()", "run"]
        options = {"cwd": tmp_path, "env": os.environ | group.secrets}
        store = Harness(tmp_path / "data")
        group.fail("hang")
        with subprocess.Popen(command, **options) as first:
            try:
                await until(group.is_listening)
                group.say("lunch, anyone?", "bo")
                question = group.say("how do I restart nginx?", mention=True)
                await until(group.posts)
            finally:
                first.kill()
        assert not store.events(Outcome)
        with subprocess.Popen(command, **options) as second:
            try:
                [outcome] = await until(lambda: store.events(Outcome))
            finally:
                second.terminate()
        await store.close()
    [post] = group.posts()
    assert (post.reply_to, outcome.status, outcome.sent) == (question, "delivered", (post.id,))
    assert len(llm.requests) == 1 and sum("/send/" in path for path in group.server.paths) == 2


async def test_a_message_carries_its_room_its_links_and_its_parents_file(group, connector, listener):
    group.ada.call("PUT", "rooms", group.chat, "state", "m.room.name", name="Builders")
    log = group.send_file(File("build.log", "text/plain", b"full"), "build.log")
    await listener.wait_for(1, Message)
    group.ada.call("PUT", "rooms", group.chat, "state", "m.room.topic", topic="CI only")
    html = (
        f'see <a href="https://example.org/?a=1&amp;b=2">this</a>, <a href="https://matrix.to/#/{group.bo.id}">Bo</a>'
    )
    group.ada.say(group.chat, "see this, Bo", formatted_body=html, **in_thread(log, log, falling_back=False))
    voice = {"msgtype": "m.audio", "url": "mxc://localhost/a", "org.matrix.msc3245.voice": {}, "info": {"size": "?"}}
    group.bo.say(group.chat, "Voice message.ogg", **voice)
    file, reply, note = await listener.wait_for(3, Message)
    assert (file.text, file.chat_title, file.topic, reply.topic) == ("", "Builders", "", "CI only")
    assert (reply.links, reply.reply_to_attachments) == (("https://example.org/?a=1&b=2",), file.attachments)
    assert (note.text, note.attachments) == ("", (Attachment("voice", "Voice message.ogg", ref="mxc://localhost/a"),))
    root = await connector.fetch_root(group.chat, reply.thread)
    assert (root.id, root.author.name, root.attachments) == (log, "Ada", file.attachments)
    assert await connector.fetch_root(group.chat, "$gone") is None


async def test_mentions_that_a_reply_has_copied_from_its_parent_call_nobody(group, listener):
    question = group.say("which port?", mention=True)
    copied = {"m.mentions": {"user_ids": [group.ada.id, group.bot.id]}}
    copied |= {"m.relates_to": {"m.in_reply_to": {"event_id": question}}}
    group.bo.say(group.chat, "it is 5432", **copied)
    group.bo.say(
        group.chat, "J: right?", formatted_body=f'<a href="https://matrix.to/#/{group.bot.id}">J</a>', **copied
    )
    mentions = [message.mentions for message in await listener.wait_for(3, Message)]
    assert mentions == [(group.bot.id,), (group.ada.id,), (group.ada.id, group.bot.id)]


async def test_a_heart_is_the_one_that_members_send(group, courier):
    await courier.deliver(message := group.say("thanks"), "❤", kind="reaction")
    assert group.reaction(message) == "❤\ufe0f"


async def test_rooms_are_heard_while_a_join_is_rate_limited_and_it_outlasts_a_restart(group, connector, listener):
    hosts = [MatrixUser(group.url, "Host") for _ in range(2)]
    for room in [hosts[number % 2].create_room(preset="public_chat") for number in range(9)]:
        group.bot.call("POST", "rooms", room, "join")  # Synapse allows a burst of ten, and then one in ten seconds
    invited = set()
    while 429 not in group.server.statuses:
        invited.add(room := hosts[1].call("POST", "createRoom", invite=[group.bot.id])["room_id"])
        await listener.until(lambda room=room: room in joined(group.bot) or 429 in group.server.statuses)
    group.say("still heard")
    await listener.wait_for(1, Message)
    await listener.stop()
    listener.start(connector)
    await listener.until(lambda: invited <= joined(group.bot))


async def test_replies_beyond_synapses_burst_wait_and_go_once(group, courier):
    question = group.say("count")
    said = []
    while 429 not in group.server.statuses:
        said.append(f"{len(said)}")
        assert (await courier.deliver(question, said[-1], id=f"part {said[-1]}")).status == "delivered"
    assert [post.text for post in group.posts()] == said


def devices(user):
    return {device["device_id"] for device in user.call("GET", "devices")["devices"]}


async def test_with_a_password_a_dead_token_is_replaced_on_the_same_device(group, tmp_path):
    group.use_password()
    listener, before = Listener(tmp_path), devices(group.bot)
    for run in range(2):
        connector = group.connector(listener.log)
        await connector.open()
        listener.start(connector)
        await listener.connected()
        [device] = devices(group.bot) - before
        if run == 0:
            first = device
            headers = {"Authorization": group.server.authorization}
            group.bot.request("POST", "client/v3/logout", json={}, headers=headers)
        group.say("wakes the sync")
        group.say(f"run {run}")
        await listener.until(lambda run=run: f"run {run}" in [message.text for message in listener.events(Message)])
        await listener.stop()
        await connector.close()
    await listener.close()
    assert (device, sum(path.endswith("/login") for path in group.server.paths)) == (first, 2)


async def test_an_expired_token_says_what_to_do(group, listener):
    group.bot.call("POST", "logout")
    group.say("wakes the sync")
    assert "RETICENT_MATRIX_PASSWORD" in await listener.problem()


async def test_a_read_only_connector_hears_and_changes_nothing(group, tmp_path):
    """Another program may use the same device, and a sync would delete the keys that wait for it."""
    waiting = {group.bot.id: {group.bot.device: {"for": "the other program"}}}
    group.ada.call("PUT", "sendToDevice", "org.example.key", "1", messages=waiting)
    group.ada.call("POST", "createRoom", invite=[group.bot.id])
    connector, listener = group.connector(read_only=True), Listener(tmp_path)
    await connector.open()
    listener.start(connector)
    await listener.connected()
    for number in (1, 2):
        group.say(f"line {number}")
        messages = await listener.wait_for(number, Message)
    await listener.close()
    await connector.close()
    assert [message.text for message in messages] == ["line 1", "line 2"] and group.server.methods == {"GET"}
    assert len(group.bot.call("GET", "sync")["to_device"]["events"]) == 1


async def test_a_check_with_a_password_leaves_no_device_behind(group):
    group.use_password()
    group.bot.call("POST", "rooms", group.chat, "leave")
    before, connector = devices(group.bot), group.connector(MemoryLog(), read_only=True)
    await connector.open()
    assert await connector.check() == [Finding("warning", "the bot is in no Matrix room yet: invite it to one")]
    await connector.close()
    assert devices(group.bot) == before
