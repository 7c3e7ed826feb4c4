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


@pytest.mark.parametrize("ahead", [600, 3 * 3600, 30 * DAY])
@pytest.mark.parametrize("earlier", [0, 2])
@pytest.mark.parametrize("fields", [{"imported": True}, {"assumed": True}])
def test_live_time_wins_over_a_message_dated_ahead(ahead, earlier, fields):
    chat = Chat(speech="reported")
    for number in range(earlier):
        chat.say("Bo", f"remark {number}", received_ts=chat.now + 1)
    chat.say("Cy", "Johnny, what year is it?", ts=chat.now + ahead, **fields)
    asked = chat.say("Ada", "Johnny, what is a socket?", after=30, received_ts=chat.now + 30)
    assert (asked.action, asked.ts, chat.prompts[-1].deadline) == ("answer", chat.now, chat.now + 180)


def test_an_intake_whose_clock_was_hours_ahead_is_outvoted():
    chat = Chat(speech="reported")
    for number in range(3):
        chat.say("Cy", f"remark {number}", received_ts=chat.now + 3 * 3600)
    chat.say("Bo", "hello", received_ts=chat.now + 1)
    asked = chat.say("Ada", "Johnny, what is a socket?", received_ts=chat.now + 1)
    assert (asked.action, asked.ts) == ("answer", chat.now)


def test_an_old_event_that_is_sent_again_does_not_rewind_a_live_chat():
    chat = Chat(speech="reported")
    for number in range(2):
        chat.say("Bo", f"remark {number}", received_ts=chat.now + 1)
    assert chat.say("Cy", "late", ts=START - 7200, received_ts=START - 7200).ts == chat.state.clock == START + 2


@pytest.mark.parametrize("offset", [-90 * DAY, -7200, 3 * 3600])
def test_an_import_leaves_a_live_chat_and_its_waiting_task_alone(offset):
    chat = Chat(speech="reported")
    first = chat.say("Ada", "Johnny, what is a socket?")
    chat.report()
    waiting = chat.say("Bo", "Johnny, what is a port?")
    before = chat.state
    for number in range(300):
        chat.say(["Cy", "Bot"][number % 2], f"Johnny, why {number}?", 0, ts=START + offset + number, imported=True)
    chat.event("end", ts=START + offset + 300)
    assert chat.state == before
    assert not chat.event("message", id=first.message, author={"id": "ada"}, text="again")
    assert [decision.message for decision in chat.wait(20)] == [waiting.message]
    assert START + 180 < chat.prompts[-1].deadline < chat.now + 180
