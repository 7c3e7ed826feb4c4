"""Situations in a Telegram group, from the Bot API's updates through the real fold."""

import pytest
from msgspec.structs import replace

from reticent.schemas.events import Outcome, SettingsChange
from reticent.streams.connectors.telegram.updates import to_events
from reticent.streams.log import entry
from tests.support.chat import Chat
from tests.support.fake_llm import FakeLlm
from tests.support.fake_telegram import ADA, BO, BOT, GROUP
from tests.support.running_bot import running_bot

QUESTION = "how do I restart nginx?"
HERE = {"id": GROUP, "type": "supergroup", "title": "The group"}
CHANNEL = {"id": -1009, "type": "channel", "title": "News"}
STAND_IN = {"id": 1087968824, "is_bot": True, "first_name": "Group"}
OTHER_BOT = {"id": 9, "is_bot": True, "first_name": "Echo"}
TOPIC = {"message_thread_id": 900, "is_topic_message": True}


class Group(Chat):
    def __init__(self):
        super().__init__({"bot.id": str(BOT["id"])})

    def hear(self, text=None, user=ADA, after=1, kind="message", age=0, **fields):
        self.now += after
        message = {"message_id": len(self.events), "date": int(self.now - age), "chat": HERE, "from": user}
        [event] = to_events({kind: message | {"text": text} | fields})
        self.fold(replace(event, received_ts=self.now))
        return self.decisions[-1]


def entity(kind, offset, length, **fields):
    return [{"type": kind, "offset": offset, "length": length, **fields}]


def from_bot(number, **fields):
    return {"message_id": number, "from": BOT, **fields}


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("write to ops@johnny_bot.example", {"entities": entity("email", 9, 22)}),
        ("@johnny_bot2 hi", {"entities": entity("mention", 0, 12)}),
        ("😀😀😀😀😀😀😀😀😀😀😀😀 @johnny_bot is what I typed", {"entities": entity("code", 25, 11)}),
        (f"Johnny, {QUESTION}\nwho wrote that", {"entities": entity("blockquote", 0, 31)}),
        ("/status@other_bot", {"entities": entity("bot_command", 0, 17)}),
        (QUESTION, TOPIC | {"reply_to_message": from_bot(900, forum_topic_created={})}),
        (f"@johnny_bot {QUESTION}", {"forward_origin": {"type": "hidden_user"}}),
        (f"@johnny_bot {QUESTION}", {"is_automatic_forward": True, "sender_chat": CHANNEL}),
    ],
)
def test_what_only_looks_like_a_call_is_silent(text, fields):
    decision = Group().hear(text, **fields)
    assert (decision.action, decision.addressed) == ("silent", False)


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("😀 @johnny_bot help", {"entities": entity("mention", 3, 11)}),
        (None, {"caption": f"😀 @JOHNNY_BOT {QUESTION}", "photo": [{"file_id": "a"}]}),
        ("😀😀😀😀 ls @johnny_bot what does it do?", {"entities": entity("code", 9, 2)}),
        (f"you there, {QUESTION}", {"entities": entity("text_mention", 0, 3, user=BOT)}),
        (QUESTION, TOPIC | {"reply_to_message": from_bot(901, text="Ask me.")}),
        (f"@johnny_bot {QUESTION}", {"user": STAND_IN, "sender_chat": HERE}),
        (None, {"rich_message": {"blocks": [{"type": "paragraph", "text": f"Johnny, {QUESTION}"}]}}),
    ],
)
def test_a_call_is_answered(text, fields):
    assert Group().hear(text, **fields).action == "answer"


@pytest.mark.parametrize(("behalf", "action"), [(HERE, "silent"), (CHANNEL, "answer")])
def test_the_shared_id_of_anonymous_senders_has_rights_only_in_its_own_chat(behalf, action):
    group = Group()
    group.hear("/mute", STAND_IN, sender_chat=behalf)
    assert group.hear(f"Johnny, {QUESTION}").action == action


@pytest.mark.parametrize("seconds", [1, 600])
def test_another_bot_gets_three_answers_at_most(seconds):
    group = Group()
    for turn in range(10):
        group.hear(f"and what is {turn} times {turn + 7}?", OTHER_BOT, seconds, reply_to_message=from_bot(500 + turn))
    group.finish()
    assert 1 <= len(group.answers) <= 3


def test_an_album_is_one_turn():
    group = Group()
    for caption in (None, "@johnny_bot which one is sharper?", None):
        group.hear(after=0, caption=caption, photo=[{"file_id": "a"}], media_group_id="77")
    group.finish()
    assert len(group.answers) == 1


def test_an_answered_message_that_returns_as_an_edit_runs_nothing():
    group = Group()
    answered = group.hear(f"Johnny, {QUESTION}")
    group.hear(f"Johnny, {QUESTION}", after=60, kind="edited_message", message_id=int(answered.message))
    assert group.finish() == [answered]


def test_the_updates_of_an_outage_are_context_only():
    group = Group()
    for number in range(60):
        group.hear(f"Johnny, what is in file {number}?", (ADA, BO)[number % 2], after=0, age=20 * 3600 - number)
    assert {decision.reason for decision in group.finish()} == {"stale"}
    assert group.hear(f"Johnny, {QUESTION}").action == "answer"


async def test_state_and_a_pending_edited_question_follow_a_move_to_a_supergroup(telegram, tmp_path, monkeypatch):
    server, old, slow = telegram.server, -5, {"cooldown.seconds": 300, "reaction.signs": False}
    with FakeLlm() as llm:
        async with running_bot(tmp_path, monkeypatch, llm, telegram, settings=slow) as bot:
            server.say(f"Johnny, {QUESTION}", chat=old)
            waiting = server.say("Johnny, where are its lgos kept?", chat=old, user=BO)
            server.edit(waiting, "Johnny, where are its logs kept?")
            await bot.wait_for(1, Outcome)
            server.migrate(old, GROUP)
            await bot.until(lambda: not server.updates)
            hasten = SettingsChange(source="telegram:4242", chat=str(old), ts=0, set={"cooldown.seconds": 0})
            await bot.log.append([entry("events", hasten)])
            await bot.wait_for(2, Outcome)
            reply = server.say("thanks!", user=BO, reply_to=server.sent[1]["message_id"])
            outcomes = await bot.wait_for(3, Outcome)
            assert {decision.chat for decision in bot.decisions()} == {str(old)}
    assert [(sent["chat"], sent["reply_to"]) for sent in server.sent] == [(old, 1), (GROUP, None)]
    assert "logs kept" in str(llm.requests[1]["body"]) and "lgos" not in str(llm.requests[1]["body"])
    assert outcomes[1].sent == (f"{GROUP}:2",) and (GROUP, reply["message_id"]) in server.reactions
