import pytest

from reticent.processors.chat import history
from reticent.processors.chat.configuration import Overlay
from reticent.processors.engine import Engine
from reticent.schemas.codec import to_event
from reticent.schemas.events import Configuration
from reticent.schemas.outputs import DeadLetter, Decision, Prompt, Receipt, Trace
from reticent.streams.settings.models import load_models
from tests.support.chat import BOT, START, Chat


def settings_event(**changes):
    return to_event({"type": "settings", "chat": "c", "ts": START, "set": changes})


def test_each_layer_of_settings_wins_over_those_below():
    def cooldown(logged=None, file=None, table=None, event=None, forced=None):
        def layer(seconds):
            return {"cooldown.seconds": seconds} if seconds else {}

        engine = Engine(load_models(), overlay=Overlay(layer(file), {"c": layer(table)}, layer(forced)))
        engine.fold([Configuration(settings=layer(logged)), settings_event(**layer(event))])
        return engine.settings_of("", "c").cooldown.seconds

    assert [cooldown(*range(1, depth + 1)) for depth in range(6)] == [10, 1, 2, 3, 4, 5]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"cooldown.secs": 5}, "did you mean cooldown.seconds"),
        ({"llm.base_url": "http://elsewhere"}, "deployment setting"),
        ({"persona.file": "/etc/passwd"}, "local file"),
        ({"cooldown.seconds": 5, "share.max": 7}, "share.max"),
    ],
)
def test_a_bad_settings_event_is_a_dead_letter_and_changes_nothing(changes, cause):
    chat = Chat()
    chat.say("Ada", "hello")
    before = chat.state
    (letter,) = chat.fold(settings_event(**changes))
    assert cause in letter.cause
    assert chat.state is before


def test_null_removes_a_chats_override():
    chat = Chat()
    chat.event("settings", set={"cooldown": {"seconds": 5}})
    chat.event("settings", set={"cooldown.seconds": None})
    assert chat.engine.settings_of("", "c").cooldown.seconds == 10


def test_an_event_on_which_the_fold_raises_does_not_stop_its_batch():
    class Brittle:
        def read(self, texts):
            if "poison" in texts:
                raise ArithmeticError("cannot read that")
            return load_models().meaning.read(texts)

    chat = Chat()
    for text in ("hello", "poison", "Johnny, why?"):
        chat.say("Ada", text)
    outputs = Engine(load_models()._replace(meaning=Brittle())).fold(chat.events)
    assert [type(output) for output in outputs] == [Decision, DeadLetter, Decision]


def test_a_failure_midway_through_a_chats_batch_leaves_no_trace(monkeypatch):
    chat = Chat()
    for text in ("Johnny, why?", "poison", "Johnny, and how?"):
        chat.say("Ada", text)
    remember = history.remember
    monkeypatch.setattr(history, "remember", lambda state, line: 1 / (line.text != "poison") and remember(state, line))
    poisoned, clean = Engine(load_models()), Engine(load_models())
    first, letter, last = poisoned.fold(chat.events)
    assert type(letter) is DeadLetter and [first, last] == clean.fold([*chat.events[:2], chat.events[3]])
    assert poisoned.chats == clean.chats


def test_one_chat_id_on_two_platforms_is_two_chats_with_their_own_bot():
    engine = Engine(load_models())
    sources = {"a": {"bot.id": "1"}, "b": {"bot.id": "2"}}
    fields = {"type": "message", "chat": "c", "id": "m", "ts": START, "author": {"id": "1"}}
    outputs = engine.fold([Configuration(sources=sources), *(to_event(fields | {"source": name}) for name in "ab")])
    assert [(decision.source, decision.reason) for decision in outputs] == [
        ("a", "own_message"),
        ("b", "not_addressed"),
    ]


def live_log():
    chat = Chat(speech="reported")
    chat.say("Ada", "Johnny, what is a socket?")
    chat.report("failed", after=3)
    chat.say("Bo", "Johnny, what is a port?")
    return chat


def test_a_live_log_replays_as_recorded_even_with_its_own_settings_given():
    chat, engine = live_log(), Engine(load_models(), overlay=Overlay(BOT, forced={"share.max": 0.5}))
    assert engine.fold(chat.events) + engine.finish() == chat.outputs


def test_a_changed_setting_makes_a_live_log_a_what_if():
    engine = Engine(load_models(), overlay=Overlay(forced={"cooldown.seconds": 20}))
    outputs = engine.fold(live_log().events) + engine.finish()
    assert [(output.action, output.bot_share) for output in outputs] == [
        ("answer", 0),
        ("pending", 1 / 3),
        ("answer", 1 / 3),
    ]
    assert not [output for output in outputs if isinstance(output, Prompt)]


def test_a_trace_names_the_setting_that_decided():
    chat = Chat(traces=True)
    chat.bot_says("Good morning.")
    chat.say("Ada", "Johnny, what is a socket?", after=4)
    (deciding,) = [check for check in chat.of(Trace)[-1].checks if check.holds]
    assert (deciding.setting, deciding.value) == ("cooldown.seconds", 4)


def test_a_receipt_holds_the_decisions_of_its_event():
    chat = Chat()
    decision = chat.say("Ada", "hello", receipt="r1")
    assert [(receipt.id, receipt.decisions) for receipt in chat.of(Receipt)] == [("r1", (decision,))]
