import json

import pytest

from reticent.processors.aspects.answers import Quadruple
from tests.support.deployed import Deployed
from tests.support.dialogue import Agents
from tests.support.fake_llm import FakeLlm, Step

SAID = [("Bo", "we use Poetry"), ("Ada\x1b[2J", "it is slow"), ("Cy", "I love poetry"), ("Bo", "and pip is fine")]
AGENTS = Agents(
    [
        Quadruple(2, "Poetry", "it", "slow", "negative"),
        Quadruple(1, "Poetry", None, "love", "positive"),
        Quadruple(2, "pip", None, "fine", "neutral"),
    ]
)


@pytest.fixture
def llm():
    with FakeLlm(default=AGENTS) as server:
        yield server


@pytest.fixture
def aspects(tmp_path, llm):
    bot = Deployed(tmp_path, llm=llm, settings={"insights.window_messages": 2, "llm.concurrency": 3, "llm.attempts": 1})
    events = [
        {"type": "message", "chat": "c", "id": n, "ts": n, "author": {"id": who[0], "name": who}, "text": text}
        for n, (who, text) in enumerate(SAID, 1)
    ]

    def run(*options, more=(), **expected):
        (log := tmp_path / "log.jsonl").write_text("".join(f"{json.dumps(event)}\n" for event in [*events, *more]))
        return bot.command("aspects", log, "--cache", tmp_path / "cache", *options, **expected)

    return run


def test_it_shows_for_each_entity_who_said_what(aspects):
    result = aspects()
    assert result.stdout.splitlines() == [
        "Chat c",
        "",
        "Poetry: 1 negative, 1 positive",
        '  − Ada\ufffd[2J: "slow", as "it" (message 2)',
        '  + Cy: "love" (message 3)',
        "",
        "pip: 1 neutral",
        '  · Bo: "fine" (message 4)',
        "",
    ]
    assert "2 windows: about 8 LLM calls, and 32 at most" in result.stderr


def test_an_opinion_with_a_low_reward_is_marked(aspects, llm):
    llm.default = Agents([Quadruple(4, "pip", None, "fine", "positive")], truth=[])
    assert '  + Bo: "fine" (message 4, unconfirmed)' in aspects().stdout.splitlines()


def test_an_estimate_calls_nothing(aspects, llm):
    assert ("2 windows" in aspects("--estimate").stderr, llm.requests) == (True, [])


def test_after_an_interruption_it_reads_only_what_is_left(aspects, llm, tmp_path):
    llm.script += [AGENTS] * 4 + [Step(status=503)]
    assert "http_503" in aspects(status=2).stderr
    [progress] = (tmp_path / "cache").iterdir()
    progress.write_bytes(progress.read_bytes() + b'\n{"type":"insi')
    resumed = aspects("--json")
    assert [(entity["entity"], len(entity["opinions"])) for entity in resumed.records] == [("Poetry", 2), ("pip", 1)]
    assert aspects("--json").stdout == resumed.stdout
    assert len(llm.requests) == 9


def test_deleted_and_edited_messages_are_read_as_they_finally_stand(aspects):
    more = [
        {"type": "delete", "chat": "c", "id": 4, "ts": 9},
        {"type": "edit", "chat": "c", "id": 2, "ts": 9, "text": "hm"},
    ]
    assert [said["opinion"] for entity in aspects("--json", more=more).records for said in entity["opinions"]] == [
        "love"
    ]


def forget(user):
    return [{"type": "message", "chat": "c", "id": 9, "ts": 9, "author": {"id": user}, "text": "/forget"}]


def test_a_forgotten_person_is_neither_shown_nor_sent_to_the_model(aspects, llm):
    assert "slow" in aspects().stdout
    llm.requests.clear()
    after = aspects(more=forget("A")).stdout
    assert "love" in after and "slow" not in after
    assert llm.bodies and not any("it is slow" in json.dumps(body) for body in llm.bodies)


def test_the_cache_holds_nothing_that_people_wrote_and_still_gives_the_same_result(aspects, llm, tmp_path):
    first, calls = aspects("--json").stdout, len(llm.requests)
    [progress] = (tmp_path / "cache").iterdir()
    assert not any(word in progress.read_text() for word in ("Poetry", "slow", "love", "pip", "fine", "Ada"))
    assert (aspects("--json").stdout, len(llm.requests)) == (first, calls)


def test_a_cache_of_version_1_loses_the_forgotten_persons_opinions(aspects, tmp_path):
    said = [("A", "slow", "2"), ("C", "love", "3")]
    opinions = [
        {"speaker": who, "entity": "Poetry", "opinion": words, "polarity": "neutral", "messages": [message]}
        for who, words, message in said
    ]
    insight = {"type": "insight", "chat": "c", "id": "w", "ts": 4, "as_of": 4, "reward": 1, "path": "accepted"}
    (tmp_path / "cache").mkdir()
    (old := tmp_path / "cache" / "aspects-0123456789ab.jsonl").write_text(json.dumps(insight | {"opinions": opinions}))
    aspects("--estimate", more=forget("A"))
    assert json.loads(old.read_text())["opinions"] == opinions[1:]


def test_a_bad_record_and_an_unreadable_window_are_named_and_the_rest_is_shown(aspects, llm):
    llm.script += ["no", "no"]
    result = aspects("--json", more=[{"type": "message"}], status=1)
    assert "line 5" in result.stderr
    assert "messages 1 to 2: no usable answer" in result.stderr
    assert len(result.records) == 2


def test_without_a_model_it_says_what_to_set(tmp_path):
    (log := tmp_path / "log.jsonl").touch()
    assert "llm.base_url" in Deployed(tmp_path).command("aspects", log, status=2).stderr


def test_it_reaches_back_to_the_window_before_and_counts_no_opinion_twice(aspects, llm):
    slow, awful = Quadruple(2, "Poetry", "it", "slow", "negative"), Quadruple(5, "pip", "it", "awful", "negative")
    llm.default = Agents([slow, awful])
    more = [{"type": "message", "chat": "c", "id": 5, "ts": 5, "author": {"id": "D"}, "text": "no, it is awful"}]
    found = [said["messages"] for entity in aspects("--json", more=more).records for said in entity["opinions"]]
    assert found == [["2", "1"], ["5", "4"]]
