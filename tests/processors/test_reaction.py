import pytest

from reticent.schemas.outputs import Response
from tests.support.chat import Chat


def reply(text, to="Restart the service.", **fields):
    chat = Chat()
    return chat.say("Ada", text, after=30, reply_to=chat.bot_says(to).message, **fields)


@pytest.mark.parametrize("text", ["thanks!", "спасибо", "ок", "谢谢", "👍"])
def test_an_acknowledgement_gets_an_emoji(text):
    assert reply(text).action == "reaction"


@pytest.mark.parametrize(
    "text", ["ок, но не работает", "thanks, but it still fails", "why?", "?", "анекдот", "problem", "2"]
)
def test_a_short_task_gets_an_answer(text):
    assert reply(text).action == "answer"


@pytest.mark.parametrize("text", ["yes", "да", "ok"])
def test_yes_after_the_bots_question_is_a_task(text):
    assert reply(text, to="Shall I write the unit file for you?").action == "answer"


def test_thanks_after_the_bots_question_is_still_thanks():
    assert reply("thanks!", to="Restart it. Anything else?").action == "reaction"


def test_a_picture_is_never_a_mere_acknowledgement():
    assert reply("ok", image="photo").action == "answer"


def test_reactions_have_their_own_limit_and_no_share():
    chat = Chat(speech="reported")
    decisions = [chat.say(f"P{number}", "Johnny, thanks!") for number in range(5)]
    assert [decision.reason for decision in decisions] == ["low_value"] * 3 + ["reaction_limit"] * 2
    assert decisions[-1].bot_share == 0
    assert [(response.kind, response.text) for response in chat.of(Response)] == [("reaction", decisions[0].emoji)] * 3
    assert not chat.prompts
