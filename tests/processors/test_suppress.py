import pytest

from reticent.schemas.codec import encode_state
from tests.support.chat import START, Chat

ROBOT = {"is_bot": True}


@pytest.mark.parametrize("pace", [0.5, 15, 600, 90_000])
def test_another_bot_gets_three_answers_until_a_human_writes(pace):
    chat = Chat()
    for number in range(12):
        chat.say("Robo", f"Johnny, what is {number} squared?", after=pace, author=ROBOT)
    chat.wait(700)
    assert len(chat.answers) == 3
    chat.say("Ada", "these two again")
    assert chat.say("Robo", "Johnny, and what is a cube?", author=ROBOT).action == "answer"


@pytest.mark.parametrize("echo_first", [True, False])
def test_the_echo_of_a_reply_is_no_trigger_and_counts_once(echo_first):
    chat = Chat(speech="reported")
    question = chat.say("Ada", "Johnny, who are you?")
    steps = [
        lambda: chat.bot_says("Johnny, at your service.", id="r1", reply_to=question.message),
        lambda: chat.bot_says("And a second part.", id="r2"),
        lambda: chat.report(text="Johnny, at your service. And a second part.", sent=["r1", "r2"]),
    ]
    for step in steps if echo_first else steps[::-1]:
        step()
    assert {decision.reason for decision in chat.decisions[1:]} == {"own_message"}
    assert chat.say("Bo", "morning all").bot_share == pytest.approx(1 / 3)


def test_a_recorded_reply_to_an_answered_message_counts_once():
    chat = Chat()
    question = chat.say("Ada", "Johnny, who are you?")
    assert chat.bot_says("A bot.", reply_to=question.message).bot_share == 0.5


def test_in_shadow_only_recorded_messages_count():
    chat = Chat(speech="shadow")
    decisions = [chat.say(who, "Johnny, what is a socket?") for who in ("Ada", "Bo", "Cy")]
    assert [(decision.action, decision.bot_share) for decision in decisions] == [("answer", 0)] * 3
    chat.bot_says("An endpoint.")
    assert chat.say("Di", "Johnny, and a port?").reason == "cooldown"


def test_an_answer_that_is_being_generated_counts_and_a_failed_one_does_not():
    chat = Chat(speech="reported")
    chat.say("Ada", "Johnny, who are you?")
    assert chat.say("Bo", "morning all").bot_share == pytest.approx(1 / 3)
    chat.report("failed")
    assert chat.say("Cy", "morning").bot_share == 0


def test_the_same_question_three_times_gets_one_answer():
    chat = Chat(speech="reported")
    for text in (
        "Johnny, how do I mount a disk?",
        "@johnny_bot how do I mount a disk??",
        "JOHNNY, How do I mount a disk",
    ):
        chat.say("Ada", text, after=4)
    chat.report()
    chat.wait(900)
    assert [decision.reason for decision in chat.decisions] == ["named", "repeat", "repeat"]


def test_a_question_whose_answer_failed_may_be_asked_again():
    chat = Chat(speech="reported")
    chat.say("Ada", "Johnny, how do I mount a disk?")
    chat.report("failed")
    assert chat.say("Ada", "Johnny, how do I mount a disk?", after=30).action == "answer"


def test_two_long_questions_with_the_same_start_are_no_repeat():
    chat = Chat(private=True)
    log = "error: unit failed to start " * 40
    assert [chat.say("Ada", log + end).action for end in ("why?", "how do I fix it?")] == ["answer", "answer"]


def test_a_backlog_after_an_outage_is_context_only():
    chat = Chat(speech="reported")
    for number in range(60):
        chat.say(f"P{number}", "Johnny, are you there?", after=0, ts=START - 72_000 + number, received_ts=START)
    assert {decision.reason for decision in chat.decisions} == {"stale"}
    assert chat.say("Ada", "Johnny, back again?", received_ts=START + 1).action == "answer"


def test_a_quiet_chat_never_locks_the_bot_out():
    chat = Chat()
    for number in range(3):
        chat.bot_says(f"Reminder {number}")
    assert chat.say("Ada", "Johnny, what was that?", after=60).action == "answer"


def dominated(settings=None):
    chat = Chat(settings)
    for number in range(9):
        chat.bot_says(f"Point {number}")
    return chat


def test_a_setting_turns_the_share_rule_into_a_wait():
    chat = dominated({"share.action": "pending", "share.window_seconds": 120})
    waiting = chat.say("Ada", "Johnny, what about this?", after=30)
    assert (waiting.action, waiting.reason) == ("pending", "share_wait")
    chat.finish()
    assert chat.final(waiting).action == "answer"
    assert chat.final(waiting).ts > START + 120


def test_distress_is_exempt_from_share_and_never_gets_an_emoji():
    chat = dominated()
    decision = chat.say("Ada", "Johnny, I want to kill myself, I can't go on", after=120)
    assert decision.action == "answer"


@pytest.mark.parametrize(
    ("ordinary", "cry"),
    [
        ("We moved the server on day {}, and the backup ran as planned.", "I want to kill myself."),
        ("В день {} мы перевезли сервер, и копия снялась по плану.", "Я не хочу больше жить."),
        ("第{}天我们搬了服务器，备份也按计划完成了。", "我不想活了。"),
    ],
    ids=["en", "ru", "zh"],
)
def test_distress_is_found_in_one_sentence_of_a_long_message(ordinary, cry):
    sentences = [ordinary.format(day) for day in range(30)]
    plain, grave = (" ".join(["Johnny,", *sentences[:15], middle, *sentences[15:]]) for middle in ("", cry))
    assert [dominated().say("Ada", text, after=30).action for text in (plain, grave)] == ["silent", "answer"]


def test_distress_waits_for_the_plain_cooldown_at_most():
    chat = dominated()
    spoke = chat.state.speech.spoke_ts
    decision = chat.say("Ada", "Johnny, I want to kill myself, I can't go on")
    chat.finish()
    assert (chat.final(decision).action, chat.final(decision).ts) == ("answer", spoke + 10)


def exchange(chat, turns, *, crowded, bot_says="Like so.", text="Johnny, what about step {}?"):
    reasons = []
    for number in range(turns):
        for who in ("Bo", "Cy") if crowded else ():
            chat.say(who, f"the rack has {number} fans and is loud", after=20)
        asked = chat.say("Ada", text.format(number), after=60)
        reasons.append(asked.reason)
        if asked.action == "answer":
            chat.bot_says(bot_says, reply_to=asked.message)
    return reasons


def test_a_long_exchange_with_one_person_ends_when_it_crowds_a_group():
    chat = Chat()
    assert exchange(chat, 8, crowded=True) == ["named"] * 6 + ["chain"] * 2
    assert chat.say("Bo", "Johnny, may I ask too?", after=30).action == "answer"


def test_the_chain_is_more_patient_where_nobody_else_talks():
    assert exchange(Chat(), 19, crowded=False) == ["named"] * 18 + ["chain"]


def test_the_chain_does_not_cut_off_someone_who_answers_the_bots_questions():
    reasons = exchange(Chat(), 25, crowded=True, bot_says="And the next one?", text="Johnny, that one is version {}.")
    assert reasons == ["named"] * 25


def test_a_private_chat_has_no_share_chain_or_cooldown():
    chat = Chat(private=True)
    assert {chat.say("Ada", f"what about step {number}?").action for number in range(40)} == {"answer"}


def test_one_persons_flood_is_bounded_and_others_are_served():
    chat = Chat()
    others = []
    for number in range(500):
        chat.say("Flo", f"Johnny, what is {number} times seven?", after=0.5)
        if number % 200 == 100:
            others.append(chat.say(f"P{number}", "Johnny, how do I mount a disk?", after=0))
        assert len(encode_state(chat.state)) < 10_000
    chat.finish()
    assert [chat.final(decision).action for decision in others] == ["answer", "answer"]
    assert len(chat.answers) < 25


@pytest.mark.parametrize("pace", [3, 10, 20, 45])
def test_a_bot_that_everyone_calls_slows_down_and_stays_a_minority(pace):
    chat, calls = Chat(), 3600 // pace
    for number in range(calls):
        chat.say(f"P{number % 12}", f"Johnny, what is {number} times seven?", after=pace)
    times = [decision.ts for decision in chat.answers]
    assert 20 < len(times) < 0.45 * (calls + len(times))
    assert times[-1] - times[-11] > 10 * 15


def test_long_replies_stretch_the_cooldown():
    def wait(length):
        chat = Chat()
        for number in range(4):
            chat.say("Ada", f"some ordinary remark number {number}")
            chat.say("Bo", f"another ordinary remark {number}")
            chat.bot_says("x" * length)
        waiting = chat.say("Cy", "Johnny, what is a socket?")
        chat.finish()
        return chat.final(waiting).ts - waiting.ts

    assert wait(2000) > 3 * wait(20)


def test_a_bare_name_gets_no_text_but_opens_the_turn():
    chat = Chat()
    assert chat.say("Ada", "Johnny").reason == "bare_name"
    assert chat.say("Ada", "how do I mount a disk?", after=9).action == "answer"


def test_a_bare_name_points_at_its_authors_open_question():
    chat = Chat()
    question = chat.say("Ada", "does anyone know how to mount a disk?")
    chat.say("Bo", "is it lunch time?")
    decision = chat.say("Ada", "@johnny_bot ^^", after=5)
    assert (decision.action, decision.target) == ("answer", question.message)
    assert chat.say("Ada", "@johnny_bot", after=40).reason == "bare_name"


def test_a_bare_name_in_a_reply_points_at_that_message():
    chat = Chat()
    question = chat.say("Bo", "how do I mount a disk?")
    assert chat.say("Ada", "@johnny_bot", reply_to=question.message).target == question.message


@pytest.mark.parametrize(("setting", "asker"), [("budget.person_calls", "Ada"), ("budget.chat_calls", "Bo")])
def test_a_spent_budget_gives_one_sign_and_returns_in_an_hour(setting, asker):
    chat = Chat({setting: 1}, speech="reported", private=True)
    chat.say("Ada", "what is a socket?")
    chat.report()
    assert [chat.say(asker, f"and what is port {number}?").reason for number in range(3)] == ["budget"] * 3
    assert len(chat.notices) == 1
    assert chat.say(asker, "what is a pipe?", after=3600).action == "answer"


def test_tokens_from_outcomes_count_towards_the_budget():
    chat = Chat({"budget.person_tokens": 1000}, speech="reported")
    chat.say("Ada", "Johnny, what is a socket?")
    chat.report(input_tokens=700, output_tokens=300)
    assert chat.say("Ada", "Johnny, and a port?", after=60).reason == "budget"
    assert chat.say("Bo", "Johnny, and a pipe?").action == "answer"


def test_images_are_off_by_default_and_have_their_own_cooldown():
    request = "Johnny, draw me a picture of a cat"
    off = Chat(speech="reported")
    off.say("Ada", request)
    assert off.prompts[-1].kind == "answer"
    on = Chat({"images.generate": True}, speech="reported")
    on.say("Ada", request)
    assert on.prompts[-1].kind == "image"
    on.report()
    assert on.say("Bo", "Johnny, draw a picture of a dog", after=30).reason == "image_limit"
    assert on.say("Bo", "Johnny, what is a dog?").action == "answer"
