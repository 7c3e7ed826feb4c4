import itertools

import pytest

from reticent.schemas.outputs import Response
from tests.support.chat import START, Chat


def in_cooldown(settings=None, **options):
    chat = Chat({"cooldown.seconds": 30} | (settings or {}), **options)
    chat.bot_says("Good morning.")
    return chat


def test_three_people_in_one_cooldown_are_each_answered_in_order():
    chat = in_cooldown()
    asked = [chat.say(who, f"Johnny, what is {who}'s shell?") for who in ("Ada", "Bo", "Cy")]
    chat.finish()
    assert [answer.message for answer in chat.answers] == [decision.message for decision in asked]
    times = [START + 1, *(answer.ts for answer in chat.answers)]
    assert all(30 <= later - earlier < 60 for earlier, later in itertools.pairwise(times))


def test_everyones_first_task_precedes_anyones_second():
    chat = in_cooldown()
    first, second = (chat.say("Ada", f"Johnny, what is {thing}?") for thing in ("a socket", "a port"))
    other = chat.say("Bo", "Johnny, what is a pipe?")
    chat.finish()
    assert [answer.message for answer in chat.answers] == [first.message, other.message, second.message]


def test_a_pending_question_is_answered_as_edited():
    chat = in_cooldown(speech="reported")
    asked = chat.say("Ada", "Johnny, how do I mount a disk?")
    chat.event("edit", 2, id=asked.message, text="Johnny, how do I format a disk?")
    chat.wait(60)
    (prompt,) = chat.prompts
    assert "format a disk" in prompt.user
    assert "mount" not in prompt.user


def test_a_deleted_question_is_not_answered():
    chat = in_cooldown()
    asked = chat.say("Ada", "Johnny, how do I mount a disk?")
    chat.event("delete", 2, id=asked.message)
    chat.finish()
    assert chat.final(asked).reason == "deleted"
    assert not chat.answers


@pytest.mark.parametrize("spell", ["{}".format, "{:x}".format, "{}:matrix.example".format, lambda n: str(999 - n)])
def test_every_id_within_the_horizon_is_known_and_no_other_is_taken_for_it(spell):
    chat = Chat()
    for number in range(1, 400):
        chat.say("Bo", "chatter", id=spell(number))
        assert chat.fold(chat.events[-1]) == chat.fold(chat.events[1 + 3 * max(0, number - 256)]) == []


def test_an_answered_message_does_not_run_again_when_edited_or_redelivered():
    chat = Chat()
    asked = chat.say("Ada", "Johnny, how do I mount a disk?")
    original = chat.events[-1]
    assert chat.event("edit", 60, id=asked.message, text=original.text) == []
    for number in range(250):
        chat.say("Bo", f"chatter {number}", id=f"a-long-platform-id-{number}")
    assert chat.fold(original) == []


@pytest.mark.parametrize("captioned", range(3))
def test_an_album_is_one_turn(captioned):
    chat = Chat(speech="reported")
    for number in range(3):
        caption = "Johnny, which is best?" if number == captioned else ""
        chat.say("Ada", caption, after=0.2, album="a1", image=f"photo{number}")
    chat.wait(30)
    assert len(chat.answers) == 1
    assert set(chat.prompts[0].images) == {"photo0", "photo1", "photo2"}


def test_fragments_become_one_answer_and_another_person_stays_separate():
    chat = Chat(speech="reported")
    parts = [chat.say("Ada", "Johnny, I have a question,")]
    other = chat.say("Bo", "anyone for lunch")
    parts.append(chat.say("Ada", "my nginx won't start", after=3))
    chat.say("Bo", "I'm thinking pizza")
    parts.append(chat.say("Ada", "what do I check first?", after=3))
    chat.wait(60)
    assert [part.action for part in parts] == ["pending"] * 3
    assert [chat.final(part).reason for part in parts] == ["waited", "merged", "merged"]
    assert not other.addressed
    (prompt,) = chat.prompts
    assert prompt.author == "ada"
    assert "won't start" in prompt.user


@pytest.mark.parametrize(
    ("call", "question", "after", "answered"),
    [
        ("Johnny, I tried to install docker", "what should I do?", 3, True),
        ("Джонни, я обновила сервер", "как вернуть всё обратно?", 3, True),
        ("Johnny, I tried to install docker", "Bo, what should I do?", 3, False),
        ("Johnny, I tried to install docker", "anyone up for lunch?", 3, False),
        ("Johnny, I tried to install docker", "where are we having lunch?", 900, False),
    ],
)
def test_the_question_that_a_call_lacked_is_not_lost(call, question, after, answered):
    chat = Chat()
    assert chat.say("Ada", call).action == "answer"
    for who, text in [("Bo", "hi all"), ("Ada", "sudo apt"), ("Bo", "nice weather"), ("Ada", "error 13")]:
        chat.say(who, text)
    asked = chat.say("Ada", question, after)
    chat.finish()
    final = chat.final(asked)
    assert (final.action == "answer" or final.reason == "merged") is answered


def test_a_turn_to_someone_else_does_not_join_a_waiting_question():
    chat = in_cooldown()
    chat.say("Bo", "hello")
    chat.say("Ada", "Johnny, how do I mount a disk?")
    assert chat.say("Ada", "Bo, lunch?").reason == "not_addressed"


def test_deleting_one_fragment_keeps_the_rest():
    chat = in_cooldown()
    first, second = chat.say("Ada", "Johnny, about nginx:"), chat.say("Ada", "why won't it start?")
    chat.event("delete", id=first.message)
    chat.finish()
    assert (chat.final(first).reason, chat.final(second).action) == ("deleted", "answer")


def test_a_second_question_waits_for_the_answer_under_way():
    chat = Chat({"cooldown.seconds": 0}, speech="reported")
    chat.say("Ada", "Johnny, what is a socket?")
    waiting = chat.say("Bo", "Johnny, what is a port?")
    assert waiting.reason == "busy"
    chat.report(after=20)
    assert chat.final(waiting).action == "answer"


def test_an_answer_whose_outcome_never_comes_is_given_up():
    chat = Chat(speech="reported")
    chat.say("Ada", "Johnny, what is a socket?")
    waiting = chat.say("Bo", "Johnny, what is a port?")
    (answer,) = chat.wait(300)
    assert (answer.message, answer.action) == (waiting.message, "answer")
    assert answer.ts > chat.prompts[0].deadline


def test_a_task_that_waits_too_long_expires():
    chat = in_cooldown({"cooldown.seconds": 5000})
    waiting = chat.say("Ada", "Johnny, what is a socket?")
    chat.finish()
    assert (chat.final(waiting).reason, chat.final(waiting).ts) == ("expired", waiting.ts + 600)


def test_a_full_queue_makes_room_for_a_newcomer():
    chat = in_cooldown({"pending.per_chat": 3})
    floods = [chat.say("Ada", f"Johnny, what is port {number}?") for number in range(4)]
    newcomer = chat.say("Bo", "Johnny, what is a pipe?")
    chat.finish()
    assert [chat.final(decision).reason for decision in floods] == ["waited", "waited", "overflow", "overflow"]
    assert chat.final(newcomer).action == "answer"


def test_a_chats_new_cooldown_reaches_a_waiting_task():
    chat = in_cooldown({"cooldown.seconds": 500})
    waiting = chat.say("Ada", "Johnny, what is a socket?")
    chat.event("settings", 20, set={"cooldown.seconds": 5})
    assert chat.final(waiting).action == "answer"


@pytest.mark.parametrize(
    ("stage", "status", "signs"), [("llm", "failed", 1), ("llm", "declined", 0), ("delivery", "failed", 0)]
)
def test_only_a_failed_model_leads_to_a_sign_and_only_once(stage, status, signs):
    chat = Chat(speech="reported")
    for who in ("Ada", "Bo"):
        chat.say(who, "Johnny, what is a socket?", after=60)
        chat.report(status, stage=stage)
    assert len(chat.notices) == signs


def test_history_causes_no_prompt_or_send():
    chat = Chat(speech="reported")
    chat.say("Ada", "Johnny, what is a socket?", imported=True)
    waiting = chat.say("Bo", "Johnny, what is a port?", imported=True)
    chat.say("Cy", "Johnny, thanks!", imported=True)
    chat.say("Cy", "/help", imported=True)
    chat.event("end")
    assert chat.final(waiting).action == "answer"
    assert not chat.prompts + chat.of(Response)
