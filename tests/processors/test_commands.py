import pytest

from reticent.processors.languages import LANGUAGES
from reticent.schemas.codec import encode
from reticent.schemas.events import Correction, Snapshot
from tests.support.chat import Chat

ADMIN = {"is_admin": True}


def live(settings=None):
    return Chat(settings, speech="reported")


@pytest.mark.parametrize(
    ("command", "seconds"),
    [("/mute", 3600), ("/mute 30m", 1800), ("/MUTE@johnny_bot 2 hours", 7200), ("Johnny /mute 1д", 86_400)],
)
def test_an_admin_mutes_the_bot_for_a_while(command, seconds):
    chat = live()
    assert chat.say("Ada", command, author=ADMIN).reason == "command"
    assert chat.say("Bo", "Johnny, what is a socket?", after=seconds - 1).reason == "muted"
    assert chat.say("Bo", "Johnny, what is a port?", after=2).action == "answer"


def test_muting_ends_waiting_tasks_and_unmuting_brings_the_bot_back():
    chat = live()
    chat.bot_says("Good morning.")
    waiting = chat.say("Bo", "Johnny, what is a socket?")
    chat.say("Ada", "/mute", author=ADMIN)
    assert chat.final(waiting).reason == "muted"
    chat.say("Ada", "/unmute", author=ADMIN)
    assert chat.say("Bo", "Johnny, what is a port?", after=30).action == "answer"


@pytest.mark.parametrize("command", ["/mute", "/preset quiet", "/unmute", "/status"])
def test_others_are_told_that_it_takes_an_admin(command):
    chat = live()
    chat.say("Bo", command)
    assert chat.notices == [LANGUAGES["en"].notices["admins_only"]]
    assert (chat.state.suppress.muted_until, chat.state.overrides) == (0, {})


@pytest.mark.parametrize("command", ["/mute forever", "/mute 99d", "/mute 3 weeks", "/preset loud"])
def test_a_bad_argument_gets_the_usage(command):
    chat = live()
    chat.say("Ada", command, author=ADMIN)
    assert chat.notices == [LANGUAGES["en"].notices[command.split()[0][1:] + "_usage"]]


def test_a_preset_wins_over_the_configuration_and_normal_returns_to_it():
    chat = live({"cooldown.seconds": 7})
    chat.say("Ada", "/preset quiet", author=ADMIN)
    assert chat.engine.settings_of("", "c").cooldown.seconds == 60
    chat.say("Ada", "/status", author=ADMIN)
    assert "quiet" in chat.notices[-1]
    chat.say("Ada", "/preset normal", author=ADMIN)
    assert chat.engine.settings_of("", "c").cooldown.seconds == 7


def test_another_bots_command_is_left_alone():
    chat = live()
    assert chat.say("Ada", "/mute@other_bot", author=ADMIN).reason == "other_bot"
    assert not chat.notices


def test_why_tells_the_latest_decision_and_its_layer():
    chat = live()
    remark = chat.say("Ada", "nice weather")
    for number in range(100):
        chat.say("Bo", f"chatter {number}")
    chat.say("Ada", "/why", reply_to=remark.message)
    assert all(word in chat.notices[-1] for word in ("silent", "routing", "not_addressed"))
    assert not chat.prompts


def test_notices_follow_the_bots_language():
    chat = live({"bot.language": "ru"})
    chat.say("Ada", "/memory")
    assert chat.notices == [LANGUAGES["ru"].notices["no_memory"]]
    assert all(each.notices.keys() <= LANGUAGES["en"].notices.keys() for each in LANGUAGES.values())


def test_notices_are_rate_limited():
    chat = live()
    for _ in range(40):
        chat.say("Bo", "/help")
    assert len(chat.notices) == 10


def test_a_person_sees_only_their_own_memory():
    chat = live()
    chat.event("fact", user="ada", text="uses *Arch*", message="m1")
    chat.say("Ada", "/memory")
    chat.say("Bo", "/memory", author={"name": "Ada"})
    assert "`uses *Arch*`" in chat.notices[0]
    assert chat.notices[1] == LANGUAGES["en"].notices["no_memory"]


def test_forgetting_erases_facts_and_words_and_a_late_fact_cannot_return():
    chat = live()
    asked = chat.say("Ada", "Johnny, I live in Tromsø, what is the weather?")
    chat.report(text="Cold in Tromsø.")
    chat.event("fact", user="ada", text="lives in Tromsø", message=asked.message)
    chat.event("fact", user="bo", text="likes tea", message="m0")
    chat.say("Ada", "/forget")
    (snapshot,) = chat.of(Snapshot)
    chat.event("fact", 5, user="ada", text="lives in Tromsø", message=asked.message, as_of=asked.ts)
    for state in (snapshot.state, chat.state):
        assert "Tromsø" not in encode(state).decode()
        assert [fact.text for fact in state.memory.facts] == ["likes tea"]


def test_an_answer_under_way_does_not_bring_erased_words_back():
    chat = live()
    chat.say("Ada", "Johnny, I live in Tromsø, what is the weather?")
    chat.say("Ada", "/forget")
    chat.report(text="Cold in Tromsø.")
    assert "Tromsø" not in encode(chat.state).decode()


def test_an_unlisted_chat_is_not_served_and_not_remembered():
    chat = live({"access.chats": ["other"]})
    assert chat.say("Ada", "Johnny, what is a socket?").reason == "not_served"
    assert chat.say("Ada", "/help").reason == "not_served"
    assert not chat.notices
    assert not chat.state.history.recent


def corrections(chat):
    return [(each.message, each.want) for each in chat.of(Correction)]


def test_an_admin_corrects_the_bot_by_replying():
    chat, admin = Chat(speech="reported"), {"is_admin": True}
    asked, passed = chat.say("Ada", "Johnny, how do I list open ports?"), chat.say("Bo", "nice weather today, all")
    chat.report()
    answer = chat.events[-1].sent[0]
    chat.say("Cy", "/wrong that was for me", reply_to=answer, author=admin)
    chat.say("Cy", "/missed", reply_to=passed.message, author=admin)
    chat.say("Cy", "/missed Reaction", reply_to=passed.message, author=admin)
    assert corrections(chat) == [(asked.message, "silent"), (passed.message, "answer"), (passed.message, "reaction")]
    assert "`silent`" in chat.notices[0]


@pytest.mark.parametrize(
    ("private", "fields", "told"),
    [
        (False, {"reply_to": "m1"}, "admin"),
        (True, {"reply_to": "m1", "author": {"is_admin": True}}, "admin"),
        (False, {"author": {"is_admin": True}}, "as a reply"),
    ],
)
def test_a_correction_needs_an_admin_of_a_group_and_a_reply(private, fields, told):
    chat = Chat(speech="reported", private=private)
    chat.say("Ada", "Johnny, how do I list open ports?")
    chat.say("Ada", "/wrong", **fields)
    assert not corrections(chat)
    assert told in chat.notices[0]


def test_a_correction_changes_no_state_and_makes_no_chat():
    chat = Chat()
    chat.event("correction", message="m0", want="answer")
    assert not chat.engine.chats
    chat.say("Ada", "Johnny, how do I list open ports?")
    before = chat.state
    assert not chat.event("correction", after=600, message="m2", want="silent")
    assert chat.state == before


def test_why_also_says_why_an_answer_waited():
    chat = Chat(speech="reported")
    chat.say("Ada", "Johnny, how do I list open ports?")
    chat.report()
    waiting = chat.say("Bo", "Johnny, what is a zombie process?")
    chat.wait(60)
    chat.say("Bo", "/why", reply_to=waiting.message)
    assert "`waited`" in chat.notices[-1]
    assert "`cooldown`. The bot spoke a moment ago." in chat.notices[-1]
