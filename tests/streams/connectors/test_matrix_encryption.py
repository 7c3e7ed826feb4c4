"""Encrypted rooms, on a real Synapse with its default rate limits. Ada and Bo use matrix-nio's own client."""

import sys
from contextlib import asynccontextmanager

import pytest

from reticent.connectors import testing
from reticent.connectors.testing.harness import Courier, Listener
from reticent.schemas.events import Message
from reticent.streams.connectors.base import File
from reticent.streams.drivers.embedded.backup import back_up, restore
from tests.support.deployed import Deployed
from tests.support.encrypting_user import ENCRYPTED, EncryptingUser
from tests.support.fake_llm import FakeLlm
from tests.support.groups import MatrixGroup
from tests.support.synapse import MatrixUser, Proxy
from tests.support.waiting import wait_until


@pytest.fixture
def group(synapse):
    with Proxy(synapse) as proxy:
        yield (group := MatrixGroup(synapse, proxy, EncryptingUser, **ENCRYPTED))
    group.ada.close()
    group.bo.close()


@asynccontextmanager
async def listening(group, folder):
    listener = Listener(folder)
    listener.connector = connector = group.connector(listener.log)
    try:
        await connector.open()
        listener.start(connector)
        await listener.connected()
        yield listener
    finally:
        await listener.close()
        await connector.close()


async def heard(listener, number):
    return [message.text for message in await listener.wait_for(number, Message)]


def has_published_keys(group):
    return group.ada.call("POST", "keys", "query", device_keys={group.bot.id: []})["device_keys"][group.bot.id]


class TestContract(testing.ReplyContract, testing.EditContract, testing.FileContract, testing.FaultContract):
    pass


def test_a_question_gets_one_encrypted_answer_and_the_server_sees_no_word(group, tmp_path):
    group.use_password()
    with FakeLlm(default="Run systemctl restart nginx.") as llm:
        bot = Deployed(tmp_path, llm=llm, settings=group.settings)
        bot.secrets = group.secrets
        with bot.running() as process:
            wait_until(lambda: has_published_keys(group))
            question = group.say("how do I restart nginx?", mention=True)
            [post] = wait_until(group.posts)
        assert "ok" in bot.command("doctor").stdout
    assert (post.text, post.reply_to) == ("Run systemctl restart nginx.", question)
    assert "nginx" not in str(group.ada.call("GET", "rooms", group.chat, "messages", dir="f", limit=100))
    assert "nginx" not in process.output and group.bot.password not in process.output.replace(group.bot.id, "")


async def test_keys_survive_a_restart_and_come_back_with_a_backup(group, tmp_path):
    async with listening(group, tmp_path / "first") as listener:
        group.say("one")
        await heard(listener, 1)
    group.say("two, under the key that the bot has")
    group.say("three, under a new one", "bo")
    back_up(tmp_path / "first", tmp_path / "backup.db")
    restore(tmp_path / "second", tmp_path / "backup.db")
    async with listening(group, tmp_path / "second") as listener:
        group.ada.use_new_key(group.chat)
        group.say("four")
        await listener.until(lambda: listener.events(Message)[-1].text == "four")
        assert [text.split(",")[0] for text in dict.fromkeys(await heard(listener, 4))] == [
            "one",
            "two",
            "three",
            "four",
        ]


async def test_after_a_restore_from_an_older_backup_a_lost_session_is_replaced(group, tmp_path):
    async with listening(group, tmp_path / "first") as listener:
        back_up(tmp_path / "first", tmp_path / "backup.db")
        await (courier := Courier(tmp_path / "sent", listener.connector, group.chat)).start()
        await courier.deliver(group.bo.say(group.chat, "how?"))  # it opens a session with Ada that the backup lacks
        await courier.close()
    restore(tmp_path / "second", tmp_path / "backup.db")
    group.say("its key goes through the lost session")
    sent = len([path for path in group.server.paths if "sendToDevice" in path])
    async with listening(group, tmp_path / "second") as listener:
        assert len([path for path in group.server.paths if "sendToDevice" in path]) > sent
        group.ada.use_new_key(group.chat)
        group.say("readable again")
        await listener.until(lambda: "readable again" in [message.text for message in listener.events(Message)])


async def test_malformed_encrypted_events_stop_nothing(group, listener):
    [key] = [key for name, key in has_published_keys(group)[group.bot.device]["keys"].items() if "curve" in name]
    olm = {"algorithm": "m.olm.v1.curve25519-aes-sha2", "sender_key": "x"}
    for number, ciphertext in enumerate([{key: {"type": 0, "body": "!"}}, {key: {"type": 1, "body": "AAAA"}}, 5]):
        messages = {group.bot.id: {group.bot.device: olm | {"ciphertext": ciphertext}}}
        group.bo.call("PUT", "sendToDevice", "m.room.encrypted", f"{number}", messages=messages)
    group.say("first")
    [sound] = MatrixUser.events(group.ada, group.chat, "m.room.encrypted", group.ada)
    MatrixUser.send(group.ada, group.chat, sound["content"] | {"ciphertext": "!"}, "m.room.encrypted")
    MatrixUser.send(group.bo, group.chat, sound["content"], "m.room.encrypted")  # Ada's words, as if they were Bo's
    group.say("last")
    assert (await heard(listener, 2), len(listener.dead_letters())) == (["first", "last"], 1)


async def test_a_message_is_read_when_its_key_comes_late_even_after_a_restart(group, tmp_path):
    async with listening(group, tmp_path) as listener:
        group.ada.held_keys = []
        late, withdrawn = group.say("late"), group.say("withdrawn")
        group.ada.call("PUT", "rooms", group.chat, "redact", withdrawn, "1")
        group.say("on time", "bo")
        assert await heard(listener, 1) == ["on time"]
        group.say("the sync before this one is stored", "bo")
        await heard(listener, 2)
    async with listening(group, tmp_path) as listener:
        group.ada.release_keys()
        await listener.until(lambda: listener.events(Message)[-1].id == late)
        group.say("last")
        await listener.until(lambda: listener.events(Message)[-1].text == "last")
        texts = await heard(listener, 4)
    assert (texts.count("late"), texts.count("withdrawn")) == (1, 0)


async def test_another_process_sends_and_reads_with_the_keys_of_the_one_that_listens(group, tmp_path):
    async with listening(group, tmp_path / "live") as listener:
        await (other := group.connector(listener.log)).open()
        await (courier := Courier(tmp_path / "sent", other, group.chat)).start()
        root = group.send_file(File("a.txt", "text/plain", b"secret words"), "see")
        [message] = await listener.wait_for(1, Message)
        assert await other.fetch_file(message.attachments[0].ref, 100) == b"secret words"
        assert (await other.fetch_root(group.chat, root)).text == "see"
        for number in range(2):  # Ada's next key comes through the session that the other process has opened
            [sent] = (await courier.deliver(root, "я" * 7500 if number else "Answer", id=f"{number}")).sent
            group.ada.use_new_key(group.chat)
            group.reply(sent, "and?", "ada")
            reply = (await listener.wait_for(2 + number, Message))[-1]
            assert reply.reply_to_text == group.posts()[-1].text == ("я" * 7500 if number else "Answer")
        await courier.close()
        await other.close()


async def test_a_newcomer_can_read_the_next_answer_and_who_has_left_cannot(group, listener, courier):
    def key_of_answer():
        return MatrixUser.events(group.ada, group.chat, "m.room.encrypted", group.bot)[-1]["content"]["session_id"]

    question, keys, cy = group.say("how?"), [], EncryptingUser(group.url, "Cy")
    steps = [
        lambda: None,
        lambda: None,
        lambda: group.bo.call("POST", "rooms", group.chat, "leave"),
        lambda: (
            group.ada.call("POST", "rooms", group.chat, "invite", user_id=cy.id),
            cy.call("POST", "join", group.chat),
        ),
    ]
    for number, step in enumerate(steps):
        step()
        await courier.deliver(question, f"answer {number}", id=f"{number}")
        keys.append(key_of_answer())
    assert keys[0] == keys[1] and len(set(keys)) == 3
    assert [event["content"]["body"] for event in cy.events(group.chat, "m.room.message", group.bot)] == ["answer 3"]
    cy.close()


async def test_a_device_with_another_clients_keys_is_not_taken_over(group, tmp_path, caplog):
    group.secrets["RETICENT_MATRIX_TOKEN"] = group.bo.token
    async with listening(group, tmp_path) as listener:
        [finding] = await listener.connector.check()
    assert finding.verdict == "failed" and "RETICENT_MATRIX_PASSWORD" in finding.text
    assert "another client" in caplog.text and not any("keys/upload" in path for path in group.server.paths)


async def test_without_the_library_the_bot_says_what_to_install(group, tmp_path, monkeypatch, caplog):
    monkeypatch.setitem(sys.modules, "reticent.streams.connectors.matrix.encryption", None)
    async with listening(group, tmp_path) as listener:
        group.say("can you read this?")
        await listener.until(lambda: "install reticent[matrix]" in caplog.text)
        [finding] = await listener.connector.check()
    assert finding.verdict == "failed" and group.chat in finding.text and "reticent[matrix]" in finding.text
