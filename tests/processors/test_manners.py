from itertools import pairwise
from random import Random

import pytest

from reticent.schemas.outputs import Decision, Response
from tests.processors.routing.cases import texts
from tests.support.chat import Chat


def signs(chat):
    return [(response.reply_to, response.text) for response in chat.of(Response) if response.kind == "reaction"]


def waits(chat):
    arrivals = {}
    return [decision.ts - arrivals.setdefault(decision.message, decision.ts) for decision in chat.decisions]


@pytest.mark.parametrize("between", [2, 3, 5])
@pytest.mark.parametrize("reply", ["Like so.", "A very long reply. " * 100])
def test_at_a_low_share_a_direct_question_waits_half_a_minute_at_most(between, reply):
    chat = Chat(speech="reported")
    for number in range(50):
        for line in range(between):
            chat.say(f"P{line}", f"my rack has {number} fans and it is loud", after=4)
        chat.say(f"Asker{number}", f"Johnny, how do I open port {8000 + number}?", after=4)
        if chat.state.speech.in_flight:
            chat.report(text=reply, after=0)
    assert max(decision.bot_share for decision in chat.decisions if decision.addressed) < 0.3
    assert max(waits(chat)) <= 30
    assert len(chat.answers) >= 49


def crowded(seed, settings=None):
    """Talk at any pace, with bursts of up to three questions a person."""
    chat, random = Chat(settings), Random(seed)
    for burst in range(12):
        chat.wait(random.choice((0, 20, 200)) + 300 * (burst % 2))
        pace = random.choice((0, 0.2, 1, 4, 15))
        for line in range(random.randrange(25)):
            chat.say("Bo", f"my rack has {line} fans and it is loud", after=random.random() * pace)
        for number in random.sample(range(15), random.randrange(12)):
            text = f"Johnny, how do I open port {burst}0{number}?"
            chat.say(f"P{burst}-{number % 5}", text, after=random.random() * pace)
    chat.finish()
    return chat


@pytest.mark.parametrize("preset", ["normal", "lively"])
@pytest.mark.parametrize("seed", range(5))
def test_however_many_are_queued_a_question_asked_at_a_low_share_waits_half_a_minute_at_most(seed, preset):
    chat = crowded(seed, {"preset": preset})
    promised = [
        chat.final(decision).ts - decision.ts
        for decision in chat.decisions
        if decision.action == "pending" and decision.bot_share < 0.3
    ]
    assert len(promised) > 15 and max(promised) <= 30


def test_ten_questions_at_once_are_spread_over_half_a_minute_and_two_keep_the_usual_pause():
    def answered_at(count):
        chat = Chat()
        for number in range(count):
            chat.say(f"P{number}", f"Johnny, what is {number} times seven?", after=0)
        chat.finish()
        return [round(answer.ts - chat.now) for answer in chat.answers]

    assert answered_at(2) == [0, 10]
    assert answered_at(11) == [0, 3, 6, 8, 11, 14, 17, 20, 22, 25, 28]


@pytest.mark.parametrize("settings", [{"cooldown.seconds": 10}, {"cooldown.seconds": 10, "preset": "lively"}])
@pytest.mark.parametrize("seed", range(3))
def test_a_cooldown_that_the_owner_has_set_lies_between_any_two_answers(seed, settings):
    answers = crowded(seed, settings).answers
    assert min(later.ts - earlier.ts for earlier, later in pairwise(answers)) >= 10


def test_the_set_cooldown_holds_at_any_share():
    chat = Chat({"cooldown.seconds": 120})
    for number in range(8):
        chat.say("Bo", f"remark {number}")
    first, second = (chat.say(who, f"Johnny, what is {who}'s shell?") for who in ("Ada", "Cy"))
    chat.finish()
    assert chat.final(second).ts - first.ts >= 120


def test_someone_who_troubleshoots_in_a_quiet_room_is_answered_at_once():
    chat = Chat(speech="reported")
    for number in range(15):
        assert chat.say("Ada", f"Johnny, now it fails at step {number}, why?", after=25).action == "answer"
        chat.report(text="Try this. " * 80)


def talkative(**settings):
    chat = Chat(settings, speech="reported")
    for number in range(7):
        chat.bot_says(f"News number {number}.")
    return chat


def test_a_refused_caller_gets_one_sign_and_so_does_the_next_person():
    chat = talkative()
    first, again, other = (chat.say(who, f"Johnny, what is {n}?") for n, who in enumerate(["Ada", "Ada", "Bo"]))
    assert {decision.reason for decision in (first, again, other)} == {"share"}
    assert signs(chat) == [(first.message, "🙊"), (other.message, "🙊")]
    assert (first.emoji, again.emoji) == ("🙊", None)


@pytest.mark.parametrize("settings", [{"reaction.signs": False}, {"reaction.per_minute": 0}])
def test_signs_can_be_turned_off(settings):
    chat = talkative(**settings)
    assert chat.say("Ada", "Johnny, what is a port?").reason == "share"
    assert not signs(chat)


def test_another_bot_and_a_muted_chat_get_no_sign():
    chat = talkative()
    chat.say("Rob", "Johnny, what is a port?", author={"is_bot": True})
    chat.say("Ada", "/mute", author={"is_admin": True})
    chat.say("Bo", "Johnny, what is a port?")
    assert not signs(chat)


@pytest.mark.parametrize(("cooldown", "expected"), [(10, []), (120, ["👀"]), (3600, ["👀"])])
def test_a_long_wait_gets_one_sign_on_arrival(cooldown, expected):
    chat = Chat({"cooldown.seconds": cooldown}, speech="reported")
    chat.bot_says("Good morning.")
    asked = chat.say("Ada", "Johnny, what is a port?")
    assert signs(chat) == [(asked.message, emoji) for emoji in expected]
    chat.wait(900)
    assert len(signs(chat)) == len(expected)


def test_a_wait_that_turns_out_long_gets_its_sign_after_half_a_minute():
    chat = Chat(speech="reported")
    chat.say("Ada", "Johnny, what is a port?")
    asked = chat.say("Bo", "Johnny, what is a pipe?")
    chat.wait(29)
    assert not signs(chat)
    chat.wait(60)
    assert signs(chat) == [(asked.message, "👀")]


@pytest.mark.parametrize("nudge", ["??", "Johnny??", "？", "@johnny_bot ?!"])
def test_question_marks_get_no_text_while_an_answer_is_on_its_way(nudge):
    chat = Chat(speech="reported")
    chat.say("Ada", "Johnny, what is a port?")
    assert chat.say("Ada", nudge, after=20).action == "silent"
    chat.report()
    chat.wait(120)
    assert len(chat.prompts) == 1


def test_question_marks_after_the_answer_ask_for_more():
    chat = Chat(speech="reported")
    chat.say("Ada", "Johnny, what is a port?")
    chat.report()
    assert chat.say("Ada", "??", after=20, reply_to_author="bot").action == "answer"


@pytest.mark.parametrize(
    ("text", "fields", "end"),
    [
        ("press ctrl-z", {"reply_to": "guess"}, "taken_up"),
        ("Ada, just press ctrl-z", {}, "taken_up"),
        ("I adapted my rack today", {}, "waited"),
    ],
)
def test_a_waiting_guess_is_dropped_once_a_person_has_answered_it(text, fields, end):
    chat = Chat({"cooldown.seconds": 30})
    chat.bot_says("Use git reset.", reply_to=chat.say("Ada", "Johnny, how do I drop a commit?").message)
    guess = chat.say("Ada", "and how do I undo that?", after=10, id="guess")
    chat.say("Sam", text, after=5, **fields)
    chat.finish()
    assert (guess.reason, chat.final(guess).reason) == ("cooldown", end)


def test_an_explicit_call_is_answered_although_a_person_has_replied():
    chat = Chat({"cooldown.seconds": 30})
    chat.bot_says("Good morning.")
    call = chat.say("Ada", "Johnny, how do I undo a commit?")
    chat.say("Sam", "git revert", reply_to=call.message)
    chat.finish()
    assert chat.final(call).action == "answer"


@pytest.mark.parametrize("must_wait", [False, True])
def test_a_name_added_by_a_quick_edit_is_heard_once_with_no_second_decision(must_wait):
    chat = Chat(speech="reported")
    asked = chat.say("Ada", "Jimmy, how do I list open ports?")
    if must_wait:
        chat.bot_says("News.")
    before = chat.decisions
    for text in ("Johnny, how do I list open ports?", "Johnny, how do I list open ports? All of them"):
        chat.event("edit", after=2, id=asked.message, text=text)
    chat.wait(30)
    assert asked.action == "silent" and chat.decisions == before
    (prompt,) = chat.prompts
    assert prompt.message == prompt.reply_to == prompt.late_call.message == asked.message
    assert prompt.late_call.reason == ("waited" if must_wait else "named")
    assert "Johnny, how do I list open ports?" in prompt.user


def test_a_call_by_an_edit_is_dropped_if_its_message_is_deleted_while_it_waits():
    chat = Chat(speech="reported")
    asked = chat.say("Ada", "how do I list open ports?")
    chat.bot_says("News.")
    chat.event("edit", after=1, id=asked.message, text="Johnny, how do I list open ports?")
    assert chat.state.pacing.tasks
    assert not chat.of(Decision, chat.event("delete", id=asked.message)) + chat.wait(60) + chat.prompts


@pytest.mark.parametrize(
    ("after", "text"), [(600, "Johnny, how do I list ports?"), (5, "how does Johnny list ports?"), (5, "why, Bo?")]
)
def test_a_late_edit_or_one_that_makes_no_call_is_not(after, text):
    chat = Chat()
    asked = chat.say("Ada", "how do I list ports?")
    assert not chat.event("edit", after=after, id=asked.message, text=text)


def test_someone_who_sent_the_name_alone_is_given_time_to_finish():
    chat = Chat()
    said = [chat.say("Ada", text, after=3) for text in ("johnny", "i have an old laptop", "why is it so slow?")]
    chat.finish()
    assert [chat.final(decision).reason for decision in said] == ["bare_name", "waited", "merged"]


def answered_once(**settings):
    chat = Chat({"cooldown.seconds": 0} | settings)
    chat.bot_says("A ball of ice.", reply_to=chat.say("Ada", "Johnny, what is a comet?").message)
    return chat


@pytest.mark.parametrize(
    "text",
    [
        *("Johnny, please shut up", "Джонни, помолчи уже", "Johnny，你别说话了", "Johnny, cállate un rato"),
        *("Johnny, sei mal still", "Johnny, cala a boca vai", "Джонни, помовч трохи"),
    ],
)
def test_a_request_for_quiet_gets_no_argument_and_stops_the_guessing_for_a_while(text):
    chat = answered_once()
    assert chat.say("Ada", text, after=10).reason == "asked_quiet"
    assert chat.say("Ada", "and how big do they get?", after=20).action == "silent"
    assert chat.say("Ada", "Johnny, how big do they get?", after=20).action == "answer"


@pytest.mark.parametrize("text", ["oh do be quiet", "хватит, помолчи", "ya cállate"])
def test_the_person_just_answered_needs_no_name_to_ask_for_quiet(text):
    assert answered_once().say("Ada", text, after=15).reason == "asked_quiet"


def test_a_request_for_quiet_drops_its_authors_waiting_task():
    chat = answered_once(**{"cooldown.seconds": 60})
    waiting = chat.say("Ada", "Johnny, and an asteroid?", after=5)
    chat.say("Ada", "Johnny, shut up", after=15)
    assert (waiting.action, chat.final(waiting).reason) == ("pending", "asked_quiet")


@pytest.mark.parametrize(
    ("text", "action"),
    [
        ("Johnny, you are so useless", "silent"),
        ("Джонни, ты тупой", "silent"),
        ("Johnny, that's wrong you idiot, I asked about the tail", "answer"),
        ("Johnny, how do I get my dog to shut up at night?", "answer"),
        ("Johnny, how do I stop a service?", "answer"),
        ("Johnny, you useless idiot, just fix the damn script", "answer"),
        ("Джонни, тупая железка, как отменить коммит?", "answer"),
        ("Johnny, eres un inútil, arregla el script de una vez", "answer"),
    ],
)
def test_a_jab_gets_no_text_but_an_angry_request_does(text, action):
    assert answered_once().say("Ada", text, after=20).action == action


@pytest.mark.parametrize("text", ["??", "hello?", "Johnny, you there?", "ау"])
def test_a_nudge_gets_no_text_while_the_answer_is_on_its_way(text):
    chat = Chat(speech="reported")
    chat.say("Ada", "Johnny, write me a cover letter, will you?")
    assert chat.say("Ada", text, after=20).action == "silent"


def test_a_long_paste_is_never_taken_for_a_jab_or_a_request_for_quiet():
    assert Chat().say("Ada", "Johnny, it prints this: " + "shut up, stop talking\n" * 50).action == "answer"


def test_a_reply_to_the_bot_may_turn_to_a_member_or_speak_of_one():
    def is_for_the_bot(text):
        chat = Chat()
        chat.say("Maya", "morning")
        call = chat.say("Ada", "Johnny, can I freeze cooked rice?", after=60)
        answer = chat.bot_says("Yes, for a month.", reply_to=call.message)
        return chat.say("Ada", text, after=30, reply_to=answer.message).addressed

    to_her = """see Maya, I said it would be fine ¦ Maya this is the one you were after ¦ Maya do we have any boxes
        what do you make of that Maya ¦ Maya you can stop worrying ¦ so Maya, rice tomorrow?
        Maya put it in the freezer"""
    of_her = """Maya says the opposite, who is right? ¦ write it out for Maya ¦ Maya thinks it goes mushy, does it?
        Maya cooked it on monday, is that too old ¦ how do I convince Maya ¦ Maya is pregnant, is it still safe?
        Maya read that it is risky"""
    # The model errs on both sides here, as docs/models.md says. This keeps it from getting worse.
    assert sum(map(is_for_the_bot, texts(to_her))) <= 2
    assert sum(map(is_for_the_bot, texts(of_her))) >= 4


@pytest.mark.parametrize("text", ["geht nicht", "não deu", "no va", "not working", "не працює", "还是不行"])
def test_a_terse_report_of_failure_is_no_request_for_quiet(text):
    chat = Chat()
    call = chat.say("Ada", "Johnny, how do I reset the router?")
    answer = chat.bot_says("Hold its button for ten seconds.", reply_to=call.message)
    assert chat.say("Ada", text, after=60, reply_to=answer.message).action == "answer"
