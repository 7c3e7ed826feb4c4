import pytest

from reticent.processors.engine import Engine
from reticent.schemas.outputs import Decision
from tests.support.chat import Chat

VOICE = [{"kind": "voice", "ref": "v"}]


def listening(**settings):
    return Chat({"voice.transcribe_all": True} | settings, speech="reported")


def story(chat, note):
    return [(each.action, each.reason.value) for each in chat.decisions if each.message == note.message]


@pytest.mark.parametrize("attachment", [{"kind": "voice", "ref": "v"}, {"name": "a.pdf"}, {"kind": "location"}])
def test_an_attachment_alone_in_a_private_chat_is_answered(attachment):
    chat = Chat(private=True)
    assert [chat.say("Ada", "", 30, attachments=[attachment]).action for _ in range(2)] == ["answer", "answer"]


def test_the_bots_name_in_reply_to_a_file_points_at_it():
    chat = Chat(prompts=True)
    file = chat.say("Bo", "", attachments=[{"name": "a.pdf"}])
    assert chat.say("Ada", "@johnny_bot", reply_to=file.message).target == file.message


def test_by_default_only_a_voice_note_that_replies_to_the_bot_is_taken_up():
    chat = Chat({"cooldown.seconds": 0}, speech="reported")
    chat.say("Ada", "Johnny, what is a socket?")
    chat.report(text="An endpoint. Do you want an example?")
    assert chat.say("Ada", "", attachments=VOICE).reason == "not_addressed"
    assert chat.say("Ada", "", attachments=VOICE, reply_to=chat.events[2].sent[0]).action == "answer"
    assert [prompt.kind for prompt in chat.prompts] == ["answer", "answer"]


@pytest.mark.parametrize(
    ("words", "ending"),
    [
        ("Johnny, how do I list open ports?", ("answer", "named")),
        ("I will be ten minutes late.", ("silent", "not_addressed")),
        ("", ("silent", "not_addressed")),
        ("/forget", ("silent", "not_addressed")),
    ],
)
def test_a_note_is_decided_once_by_its_transcript(words, ending):
    chat = listening()
    note = chat.say("Ada", "", attachments=VOICE)
    chat.say("Bo", "lunch is here")
    assert (chat.prompts[0].kind, chat.prompts[0].voice_notes[0].ref) == ("transcript", "v")
    for _ in range(2):
        chat.event("transcript", 3, id=note.message, text=words)
    chat.wait(1000)
    assert story(chat, note) == [("pending", "transcribing"), ending]
    assert (words in chat.prompts[-1].user.splitlines()) == (ending[0] == "answer")
    assert chat.of(Decision, Engine(chat.engine.models).fold(chat.events)) == chat.decisions


def test_a_spoken_call_in_the_cooldown_gets_no_second_pending():
    chat = listening()
    note = chat.say("Ada", "", attachments=VOICE)
    chat.say("Bo", "Johnny, what is a socket?")
    chat.report()
    chat.event("transcript", 1, id=note.message, text="Johnny, how do I list open ports?")
    chat.wait(30)
    assert story(chat, note) == [("pending", "transcribing"), ("answer", "waited")]


@pytest.mark.parametrize(("event", "reason"), [("tick", "not_addressed"), ("delete", "deleted")])
def test_a_transcript_that_comes_too_late_reopens_nothing(event, reason):
    chat = listening()
    note = chat.say("Ada", "", attachments=VOICE)
    chat.event(event, 200 if event == "tick" else 1, id=note.message)
    chat.event("transcript", 1, id=note.message, text="Johnny, how do I list open ports?")
    assert story(chat, note) == [("pending", "transcribing"), ("silent", reason)]
    assert any("ports" in line.text for line in chat.state.history.recent) == (event == "tick")


def test_transcribing_keeps_to_the_budget_and_to_a_few_notes_at_once():
    chat = listening(**{"budget.person_calls": 2})
    reasons = [chat.say(who, "", attachments=VOICE).reason == "transcribing" for who in "AAABCD"]
    assert reasons == [True, True, False, True, True, False]
