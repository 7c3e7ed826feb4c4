"""What an insight changes."""

import pytest
from msgspec import to_builtins

from reticent.processors.aspects.answers import Quadruple
from reticent.processors.aspects.dialogue import Dialogue
from reticent.processors.aspects.spans import attributed, grounded
from reticent.schemas.outputs import Window
from tests.support.chat import Chat

ON = {"insights.overlap_messages": 0, "insights.enabled": True, "insights.window_messages": 2, "cooldown.seconds": 0}


def talk(*said, settings=ON):
    chat = Chat(settings, speech="reported")
    for line in said:
        chat.say(*line.split(": ", 1), assumed=True)
    return chat


def understand(chat, *quadruples, **fields):
    """Returns the insight on the latest window, as the worker would make it."""
    window = chat.of(Window)[-1]
    opinions = attributed(
        grounded([Quadruple(*q) for q in quadruples], Dialogue(window.lines, window.overlap)), window.lines
    )
    assert len(opinions) == len(quadruples)
    insight = {"id": window.id, "as_of": window.ts, "opinions": to_builtins(opinions), "reward": 1, "path": "accepted"}
    chat.event("insight", **insight | fields)


def prompt_for(chat, who, text):
    assert chat.say(who, text, assumed=True).action == "answer"
    return chat.prompts[-1].user


def test_no_window_is_offered_until_insights_are_switched_on():
    said = [f"Ada: line {number}" for number in range(20)]
    assert talk(*said, settings={}).of(Window) == []
    assert [len(window.lines) for window in talk(*said, settings={"insights.enabled": True}).of(Window)] == [10, 15]


def test_memory_learns_who_dislikes_a_tool_and_follows_a_change_of_mind():
    chat = talk("Bo: we build with Poetry", "Ada: it is painfully slow")
    understand(chat, (2, "Poetry", "it", "painfully slow", "negative"))
    assert "dislikes Poetry" in prompt_for(chat, "Ada", "Johnny, which packaging tool should I use?")
    assert "dislikes" not in prompt_for(chat, "Bo", "Johnny, what should I build with?")
    chat.say("Bo", "version two is out")
    chat.say("Ada", "Poetry is great now")
    understand(chat, (2, "Poetry", None, "great", "positive"))
    assert [fact.text for fact in chat.state.memory.facts] == ['likes Poetry ("great")']


def test_the_prompt_says_what_it_is():
    chat = talk("Bo: we moved to Buildkite", "Cy: it is pricey")
    understand(chat, (2, "Buildkite", "it", "pricey", "negative"))
    assert '"it" meant "Buildkite"' in prompt_for(chat, "Ada", "Johnny, is it any good?")


def test_and_points_at_the_latest_thing_though_nobody_has_called_that_it():
    chat = talk("Bo: Jenkins? it is a nightmare", "Cy: Buildkite looks neat")
    understand(chat, (1, "Jenkins", "it", "nightmare", "negative"), (2, "Buildkite", None, "neat", "positive"))
    assert 'the next "it": "Buildkite"' in prompt_for(chat, "Ada", "Johnny, is it any good?")


@pytest.mark.parametrize(
    ("said", "entity", "mention", "opinion", "raised"),
    [
        ("Johnny, this printer is garbage", "printer", None, "garbage", "empathy"),
        ("Bo, you are useless", "you", None, "useless", "empathy"),
        ("Johnny, you are useless", "Johnny", "you", "useless", "tension"),
        ("Johnny, your answers are garbage", "your answers", None, "garbage", "tension"),
        ("this bot is garbage", "this bot", None, "garbage", "tension"),
        ("Джонни, ты бесполезен", "ты", None, "бесполезен", "tension"),
    ],
)
def test_anger_at_a_thing_raises_empathy_and_anger_at_the_bot_tension(said, entity, mention, opinion, raised):
    chat = talk("Bo: morning", f"Ada: {said}")
    before = to_builtins(chat.state.affect.mood)
    understand(chat, (2, entity, mention, opinion, "negative"))
    assert [name for name, value in to_builtins(chat.state.affect.mood).items() if value > before[name]] == [raised]
    assert bool(chat.state.memory.facts) == (entity == "printer")


@pytest.mark.parametrize(("reward", "least", "counts"), [(0.49, None, False), (0.5, None, True), (0.2, 0, True)])
def test_an_insight_with_a_low_reward_enters_neither_memory_nor_the_state(reward, least, counts):
    settings = ON if least is None else ON | {"insights.min_reward": least}
    chat = talk("Bo: morning", "Ada: this printer is garbage", settings=settings)
    before = chat.state.affect.mood
    understand(chat, (2, "printer", None, "garbage", "negative"), reward=reward)
    memory = chat.state.memory
    assert [bool(memory.facts), bool(memory.referents), chat.state.affect.mood != before] == [counts] * 3


def test_an_insight_counts_once_and_never_brings_erased_words_back():
    chat = talk("Bo: morning", "Ada: this printer is garbage")
    understand(chat, (2, "printer", None, "garbage", "negative"))
    once = chat.state.affect.mood
    understand(chat, (2, "printer", None, "garbage", "negative"))
    assert chat.state.affect.mood == once
    chat.say("Ada", "/forget")
    understand(chat, (2, "printer", None, "garbage", "negative"), id="another")
    assert (chat.state.memory.facts, chat.state.memory.referents) == ((), ())
