import pytest

from reticent.schemas.outputs import Response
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


def test_a_name_added_by_a_quick_edit_is_heard_once():
    chat = Chat(speech="reported")
    asked = chat.say("Ada", "Jimmy, how do I list open ports?")
    for text in ("Johnny, how do I list open ports?", "Johnny, how do I list all open ports?"):
        chat.event("edit", after=10, id=asked.message, text=text)
    assert [(each.message == asked.message, each.action) for each in chat.decisions] == [
        (True, "silent"),
        (False, "answer"),
    ]
    (prompt,) = chat.prompts
    assert chat.answers[0].target == prompt.reply_to == asked.message
    assert prompt.user.endswith("Johnny, how do I list open ports?")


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
