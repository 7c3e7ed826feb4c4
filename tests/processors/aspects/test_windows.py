"""Windows overlap, and yet each message is new in one alone."""

import random

import pytest

from reticent.processors.aspects.windows import windows
from reticent.schemas.events import Author, Message
from reticent.schemas.outputs import Window
from reticent.schemas.settings import Bot, Insights
from tests.support.chat import Chat


def parts(window):
    texts = [line.text for line in window.lines]
    return texts[: window.overlap], texts[window.overlap :]


def test_a_running_bot_and_the_command_cut_the_same_windows():
    chat = Chat(
        {"insights.enabled": True, "insights.window_messages": 3, "insights.overlap_messages": 2}, speech="reported"
    )
    for text in "abcdef":
        chat.say("Ada", text)
    log = [Message(chat="c", id=text, ts=0, author=Author("ada"), text=text) for text in "abcdef"]
    written = windows(log, Insights(window_messages=3, overlap_messages=2), Bot())
    expected = [([], ["a", "b", "c"]), (["b", "c"], ["d", "e", "f"])]
    assert list(map(parts, chat.of(Window))) == list(map(parts, written)) == expected


@pytest.mark.parametrize("seed", range(5))
def test_whatever_is_deleted_every_other_message_is_new_exactly_once(seed):
    chance, kept = random.Random(seed), []
    chat = Chat({"insights.enabled": True, "insights.window_messages": 4}, speech="reported")
    for number in range(1, 41):
        said = chat.say(chance.choice(["Ada", "Bo"]), f"line {number}")
        if number % 4 and chance.random() < 0.4:
            chat.event("delete", id=said.message)
        else:
            kept.append(f"line {number}")
    assert [text for window in chat.of(Window) for text in parts(window)[1]] == kept
