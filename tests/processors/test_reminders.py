"""Reminders in the fold, and what else a prompt may do besides speak."""

import pytest

from reticent.processors.languages import notice
from reticent.schemas.codec import encode
from reticent.schemas.errors import BadSettings
from reticent.schemas.outputs import Abilities, Response
from reticent.schemas.overrides import behaviour
from tests.support.chat import START, Chat

ADMIN = {"is_admin": True}


@pytest.fixture
def chat():
    return Chat({"bot.timezone": "asia/tokyo", "reminders.per_person": 2, "reminders.per_chat": 3}, speech="reported")


def sent(chat):
    return [response for response in chat.of(Response) if response.kind == "reminder"]


def by_model(chat, **fields):
    return chat.event("reminder", **{"id": "r", "user": "ada", "message": "q", "due": START + 99} | fields)


def test_a_reminder_is_confirmed_in_the_chats_zone_and_sent_once_in_its_thread(chat):
    asked = chat.say("Ada", "/remind@johnny_bot tomorrow at nine Call Bo", thread="t")
    assert (asked.reason, chat.notices) == ("command", ["⏰ Reminder set for 2026-01-02 09:00 Asia/Tokyo."])
    chat.say("Bo", "/mute 2d", author=ADMIN)
    chat.wait(START + 86_399 - chat.now)
    assert (sent(chat), chat.state.pacing.wake) == ([], START + 86_400)
    chat.wait(3 * 86_400)
    chat.wait(1)
    [reminder] = sent(chat)
    assert (reminder.text, reminder.reply_to, reminder.thread) == ("⏰ Reminder: Call Bo", asked.message, "t")
    assert (reminder.ts, reminder.deadline > chat.now, chat.state.pacing.wake) == (START + 86_400, True, None)


def test_people_list_and_cancel_only_their_own(chat):
    for who, text in [("Ada", "2h *stars*"), ("Ada", "1h tea"), ("Bo", "3h coffee")]:
        chat.say(who, f"/remind {text}")
    chat.say("Ada", "/reminders")
    assert chat.notices[-1].split("\n")[2:] == [
        "- #2, 2026-01-01 10:00:02 Asia/Tokyo tea",
        "- #1, 2026-01-01 11:00:01 Asia/Tokyo `*stars*`",
    ]
    for who, text in [("Bo", "2"), ("Cy", "1"), ("Ada", ""), ("Ada", "#1")]:
        chat.say(who, f"/unremind {text}")
    chat.event("reminder_cancelled", id=chat.state.service.reminders[0].id, user="bo")
    chat.wait(86_400)
    assert [reminder.text.split()[-1] for reminder in sent(chat)] == ["tea", "coffee"]


def test_each_person_and_the_chat_have_a_cap(chat):
    for who in ("Ada", "Ada", "Ada", "Bo", "Bo"):
        chat.say(who, "/remind 1h tea")
    by_model(chat, user="cy")
    assert [text == notice("en", "reminder_limit") for text in chat.notices] == [0, 0, 1, 0, 1, 1]


@pytest.mark.parametrize("text", ["", "some day", "2020-01-01 tea", "1h " + "x" * 301])
def test_a_request_that_cannot_be_kept_gets_the_usage(chat, text):
    chat.say("Ada", f"/remind {text}")
    assert ("/remind 10m" in chat.notices[0], chat.state.service.reminders) == (True, ())


def test_a_models_reminder_counts_once_and_joins_the_askers_next_prompt(chat):
    by_model(chat, text="tea")
    by_model(chat, text="the tea")
    chat.say("Ada", "Johnny, what have I planned?")
    [prompt] = chat.prompts
    assert ([one.text for one in prompt.abilities.reminders], prompt.abilities.free_reminders) == (["tea"], 1)
    assert prompt.timezone == "Asia/Tokyo"


def test_forget_and_a_deleted_request_remove_reminders_and_their_words(chat):
    chat.say("Ada", "/remind 1h swordfish")
    deleted = chat.say("Bo", "/remind 1h marlin")
    chat.say("Bo", "/remind 1h tea")
    before = chat.now
    chat.say("Ada", "/forget")
    chat.event("delete", id=deleted.message)
    by_model(chat, text="swordfish again", as_of=before)
    assert not [word for word in (b"swordfish", b"marlin") if word in encode(chat.state)]
    by_model(chat, id="other", user="cy", message="q2", text="cake", as_of=before)
    chat.wait(7200)
    assert [reminder.text.split()[-1] for reminder in sent(chat)] == ["cake", "tea"]


def test_an_earlier_forget_and_somebody_elses_deletion_do_not_cancel_a_new_reminder(chat):
    chat.say("Ada", "/forget")
    asked = chat.say("Ada", "Johnny, can you remind me of the cake?")
    chat.event("delete", 1, id=chat.say("Bo", "oops").message)
    by_model(chat, message=asked.message, text="cake", as_of=asked.ts)
    chat.wait(7200)
    assert len(sent(chat)) == 1


@pytest.mark.parametrize(("speech", "fields"), [("assumed", {}), ("reported", {"imported": True})])
def test_history_sends_no_reminder(speech, fields):
    chat = Chat(speech=speech)
    chat.say("Ada", "/remind 1m tea", **fields)
    chat.say("Bo", "hello", after=120)
    assert chat.of(Response) == []


def test_with_reminders_off_the_command_is_left_to_other_bots():
    chat = Chat({"reminders.enabled": False}, speech="reported")
    assert chat.say("Ada", "/remind 1m tea").reason != "command"
    chat.say("Ada", "Johnny, remind me in a minute")
    assert (chat.notices, chat.prompts[0].abilities.free_reminders) == ([], None)


@pytest.mark.parametrize(("private", "is_admin"), [(False, True), (True, False)])
def test_a_prompt_carries_the_chats_tool_lists_and_a_private_chat_has_no_admin(private, is_admin):
    chat = Chat({"tools.allowed": "time, shop", "tools.admins_only": ["order"]}, speech="reported", private=private)
    chat.say("Ada", "Johnny, what time is it?", author=ADMIN)
    assert chat.prompts[0].abilities == Abilities(("time", "shop"), ("order",), is_admin, free_reminders=10)


def test_another_bot_gets_no_tools(chat):
    chat.say("Other", "Johnny, what time is it?", author={"is_bot": True})
    assert chat.prompts[0].abilities == Abilities()


def test_status_shows_what_the_replies_have_cost(chat):
    for question in ("Johnny, what is a socket?", "Johnny, who wrote Hamlet?"):
        chat.say("Ada", question, after=100)
        chat.report(cost=0.00002)
    chat.say("Ada", "/status", author=ADMIN)
    assert "so far: 0.00004." in chat.notices[-1]


def test_a_picture_has_its_own_deadline():
    chat = Chat({"images.generate": True}, speech="reported")
    chat.say("Ada", "Johnny, draw a picture of a cat in a hat")
    [prompt] = chat.prompts
    chat.wait(300)
    assert (prompt.kind, prompt.deadline - prompt.ts, len(chat.state.speech.in_flight)) == ("image", 360, 1)


@pytest.mark.parametrize("zone", ["Berlin", "UTC+3", "localtime", "../etc/passwd"])
def test_a_zone_that_does_not_exist_is_refused(zone):
    with pytest.raises(BadSettings, match="Europe/Berlin"):
        behaviour({"bot.timezone": zone})
