"""The settings form, the preview of a change, and trials."""

import pytest

from reticent.console import trying
from reticent.schemas import overrides
from reticent.schemas.settings import Settings
from tests.support.lab import JOHNNY, TWO_QUESTIONS, said


def two_chats(**configuration):
    return [JOHNNY | configuration, *(event | {"chat": chat} for chat in "cd" for event in TWO_QUESTIONS[1:])]


def flipped(console, **asked):
    return sorted(flip["key"] for flip in console.post("settings/preview", **asked)["flips"])


def test_every_setting_has_its_help_and_takes_its_own_value_back(on_file):
    console = on_file(TWO_QUESTIONS)
    form = console.get("settings")
    assert [each["key"] for each in form["settings"]] == list(overrides.defaults(Settings))
    assert all(each["help"] and each["takes"] for each in form["settings"])
    assert flipped(console, set={each["key"]: each["value"] for each in form["settings"]}) == []
    assert {"type": "number", "min": 0, "max": 1}.items() <= console.setting("share.max").items()
    assert form["personas"]["engineer"]


def test_a_value_says_where_it_comes_from(on_file):
    own = {"type": "settings", "chat": "c", "ts": 0, "set": {"share.max": 0.9}}
    console = on_file([*two_chats(chats={"c": {"preset": "quiet"}}), own])
    found = [console.setting(key, **{"key": "c"}) for key in ("preset", "cooldown.seconds", "share.max")]
    assert [(each["origin"], each["locked"]) for each in found] == [("chat", False), ("preset", False), ("event", True)]


@pytest.mark.parametrize(
    ("change", "error"),
    [
        ({"share.max": 2}, "share.max takes a number from 0 up to 1"),
        ({"cooldown.second": 2}, "did you mean cooldown.seconds?"),
        ({"llm.base_url": "http://example.test"}, "deployment setting"),
        ({"persona.file": "notes.txt"}, "only the settings file may"),
    ],
)
def test_a_bad_change_is_refused_with_its_reason(on_file, change, error):
    console = on_file(TWO_QUESTIONS)
    for path in ("settings/preview", "try"):
        assert error in console.post(path, 400, set=change)["error"]


def test_a_preview_covers_the_chats_that_the_change_would_reach(on_file):
    change = {"cooldown.seconds": 0}
    console = on_file(two_chats())
    assert (flipped(console, set=change), flipped(console, key="d", set=change)) == (["c", "d"], ["d"])
    (flip,) = console.post("settings/preview", key="d", set=change)["flips"]
    assert [[each["action"] for each in flip[side]] for side in ("before", "after")] == [
        ["pending", "answer"],
        ["answer"],
    ]
    console = on_file(two_chats(chats={"d": {"cooldown.seconds": 0}}))
    assert flipped(console, set={"cooldown.seconds": 20}) == []
    assert flipped(console, key="d", set={"cooldown.seconds": None}) == ["d"]
    assert flipped(on_file(two_chats(), "cooldown.seconds=0"), set={"cooldown.seconds": 20}) == ["c", "d"]


def test_several_people_try_the_bot_while_time_passes(on_file):
    console = on_file([said(1, 0, "Ada", "hello")])
    key = console.post("try", set={"cooldown.seconds": 3600, "pending.max_seconds": 7200})["key"]
    console.post("try/say", key=key, name="Ada", text="Johnny, how do I list open ports?")
    (first,) = console.messages(key, lambda rows: "outcome" in rows[0])
    console.post(
        "try/say", key=key, name="Bo", text="and what is a zombie process?", reply_to=first["outcome"]["sent"][0]
    )
    second = console.messages(key)[1]
    assert (second["author"]["name"], second["decision"]["reason"], "then" in second) == ("Bo", "cooldown", False)
    console.post("try/wait", key=key, seconds=6000)
    assert console.messages(key)[1]["then"]["action"] == "answer"
    console.post("try/say", key=key, name="Bo", text="/forget")
    assert "zombie" not in console.everything(key)
    assert console.messages(key)[-1]["decision"]["reason"] == "own_message"  # the command's reply
    assert console.get("chats")["total"] == 1


def test_the_oldest_trial_makes_room(on_file):
    console = on_file(TWO_QUESTIONS)
    first, *others = [console.post("try")["key"] for _ in range(trying.MAX_CHATS + 1)]
    assert "start a new one" in console.get("chat", 404, key=first)["error"]
    assert console.get("chat", key=others[0])["messages"] == []
