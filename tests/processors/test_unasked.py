import pytest

from tests.support.chat import Chat

QUESTION = "does anyone know how to mount an NTFS disk?"


def room(settings=None):
    return Chat({"unasked.enabled": True} | (settings or {}), speech="reported")


def test_it_is_off_by_default():
    assert Chat().say("Ada", QUESTION).reason == "not_addressed"


def test_a_question_that_the_room_leaves_is_answered_and_may_be_declined():
    chat = room()
    asked = chat.say("Ada", QUESTION)
    assert (asked.action, asked.addressed) == ("pending", False)
    (answer,) = chat.wait(200)
    assert (answer.reason, answer.ts) == ("unanswered", asked.ts + 180)
    assert chat.prompts[0].may_decline


@pytest.mark.parametrize(("who", "text"), [("Bo", "use ntfs-3g"), ("Bo", "Ada: which distro?"), ("Ada", "ok, thanks")])
def test_it_is_dropped_when_somebody_takes_it_up(who, text):
    chat = room()
    asked = chat.say("Ada", QUESTION)
    chat.say(who, text, after=60)
    chat.wait(600)
    assert chat.final(asked).reason == "taken_up"
    assert asked.message not in [prompt.message for prompt in chat.prompts]


def test_it_stays_under_the_low_ceiling():
    chat = room()
    chat.bot_says("Good morning.")
    asked = chat.say("Ada", QUESTION, after=30)
    chat.wait(200)
    assert chat.final(asked).reason == "share"


def test_low_initiative_keeps_the_bot_back():
    chat = room({"affect.S0": [5, 5, 6, 2, 5, 1]})
    chat.say("Ada", QUESTION)
    chat.wait(600)
    assert not chat.answers


def test_silence_alone_never_wakes_the_bot():
    chat = room()
    chat.say("Ada", "I mounted the disk and it works now.")
    assert chat.state.pacing.wake is None
