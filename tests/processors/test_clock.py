import pytest

from tests.support.chat import START, Chat

DAY = 86_400


@pytest.mark.parametrize("wild", [3650 * DAY, 2 * DAY, -DAY, -3650 * DAY])
@pytest.mark.parametrize("text", ["hello all", "Johnny, what year is it?"])
@pytest.mark.parametrize("earlier", [0, 1, 3])
def test_one_wild_timestamp_does_not_stop_a_chat(wild, text, earlier):
    chat = Chat()
    for number in range(earlier):
        chat.say("Bo", f"remark {number}")
    chat.say("Cy", text, ts=chat.now + wild)
    answer = chat.say("Ada", "Johnny, what is a socket?", after=30)
    waiting = chat.say("Bo", "Johnny, what is a port?")
    assert (answer.action, answer.ts, waiting.reason) == ("answer", chat.now - 1, "cooldown")
    assert [decision.message for decision in chat.wait(20)] == [waiting.message]


def test_a_real_silence_of_days_counts_at_once():
    chat = Chat({"cooldown.seconds": 3600})
    chat.say("Ada", "Johnny, what is a socket?")
    assert chat.say("Bo", "Johnny, what is a port?", after=3 * DAY).action == "answer"
    assert chat.say("Cy", "Johnny, what is a pipe?").reason == "cooldown"


def test_two_wild_timestamps_are_outvoted_too():
    chat = Chat()
    chat.say("Bo", "hello")
    for number in range(2):
        chat.say("Cy", "from the future", ts=START + 3650 * DAY + number)
    chat.say("Bo", "hello again")
    assert chat.say("Ada", "Johnny, what is a socket?").action == "answer"


def test_the_time_of_receipt_drives_the_clock():
    chat = Chat()
    decision = chat.say("Ada", "Johnny, what is a socket?", ts=START + 3650 * DAY, received_ts=START)
    assert (decision.action, decision.ts) == ("answer", START)


def test_a_deadline_fires_before_the_next_message_and_keeps_its_own_time():
    chat = Chat({"cooldown.seconds": 30})
    chat.bot_says("Good morning.", features={})
    waiting = chat.say("Ada", "Johnny, what is a socket?", features={})
    chat.say("Bo", "hello", after=500)
    assert [(decision.message, decision.ts) for decision in chat.decisions[-2:-1]] == [(waiting.message, START + 31)]
