"""What a constrained model can answer, and what is made of a free one's answer."""

import pytest
from jsonschema import Draft202012Validator
from msgspec import to_builtins

from benchmarks.aspects import datasets
from reticent.processors.aspects.answers import (
    Link,
    Quadruple,
    extraction_schema,
    links_schema,
    read_extraction,
    read_links,
    write_extraction,
)
from reticent.processors.aspects.dialogue import Dialogue
from reticent.processors.aspects.spans import grounded
from reticent.schemas.codec import encode
from tests.support.dialogue import dialogue

TALK = Dialogue(dialogue("Ada: C++ is fun. Poetry too?", "Bo: it's slow, sadly", "Cy: 它很好用", "Johnny: nice"), 1)
SLOW = Quadruple(2, "Poetry", "it", "slow", "negative")


def allows(schema, answer):
    return Draft202012Validator(schema).is_valid(to_builtins(answer))


@pytest.mark.parametrize(
    ("line", "entity", "mention", "opinion", "allowed"),
    [
        (2, "Poetry", "it", "slow", True),
        (3, "C++", "它", "好用", True),
        (2, "Johnny", "it", "slow", True),
        (2, "conda", "it", "slow", False),
        (2, "it", "it", "slow", False),
        (2, "Poetry", "它", "slow", False),
        (2, "Poetry", "it", "fun", False),
        (2, "Poetry", "it", "slow, sadly", False),
    ],
)
def test_only_the_dialogues_own_spans_can_be_answered(line, entity, mention, opinion, allowed):
    answer = write_extraction(TALK, [Quadruple(line, entity, mention, opinion, "negative")])
    assert allows(extraction_schema(TALK, spans=True), answer) == allowed
    assert allows(extraction_schema(TALK, spans=False), answer)


def test_neither_the_overlap_nor_the_bots_line_is_asked_about():
    assert [key[0] for key in extraction_schema(TALK, spans=True)["properties"]] == ["2", "3"]


@pytest.mark.parametrize(
    ("agent", "right", "wrong"),
    [
        ("oe", {"2. slow": "Poetry"}, {"2. slow": "conda"}),
        ("oe", {"2. slow": "C++"}, {}),
        ("om", {"2. slow": "it"}, {"2. slow": "它"}),
        ("em", {"Poetry": ["it", "它"]}, {"Poetry": ["that"]}),
    ],
)
def test_a_narrow_agent_must_answer_for_each_span_that_it_is_given(agent, right, wrong):
    schema = links_schema(agent, TALK, [SLOW], spans=True)
    assert (allows(schema, right), allows(schema, wrong)) == (True, False)


def test_the_longest_window_has_a_schema_of_bounded_size():
    said = [f"Ada: {' '.join(chr(0x4E00 + 20 * line + n) * 2 for n in range(166))}" for line in range(24)]
    assert len(encode(extraction_schema(Dialogue(dialogue(*said)), spans=True))) < 1_000_000


@pytest.mark.parametrize("key", ["2", "2.", "2. it's slow"])
def test_a_free_answer_may_write_its_keys_loosely(key):
    text = f'Sure! {{"{key}": [{{"entity": "Poetry", "mention": "it", "opinion": "slow", "polarity": "negative"}}]}}'
    assert read_extraction(text) == [SLOW]


def test_a_free_link_may_leave_out_the_line_and_a_version_is_no_line():
    text = '{"slow": "Poetry", "2. 10x faster": ["uv"], "3.5 stars": null}'
    assert read_links("oe", text) == [Link("slow", "Poetry"), Link("10x faster", "uv"), Link("3.5 stars", None)]


@pytest.mark.parametrize("text", ["", "[]", '{"2": ["slow"]}', '{"2": [{"opinion": "slow"}]}', '{"2":' * 10_000 + "}"])
def test_anything_else_is_malformed(text):
    assert read_extraction(text) is None


@pytest.mark.parametrize("name", ["development", "test"])
def test_every_label_of_the_benchmark_can_be_answered(name):
    for talk, gold in datasets.chats(name):
        result = grounded([Quadruple(0, *labels) for labels in gold], talk)
        assert [(each.entity, each.mention, each.opinion, each.polarity) for each in result] == gold
        schema = extraction_schema(talk, spans=True)
        assert allows(schema, write_extraction(talk, result)), gold


def test_words_that_judge_nothing_are_dropped_and_a_lukewarm_opinion_is_neutral():
    remarks = [{"opinion": word, "entity": "uv", "polarity": word} for word in ("neutral", "so-so")]
    text = encode({"1": "question", "2": remarks, "3": [], "4": None}).decode()
    assert read_extraction(text) == [Quadruple(2, "uv", None, "so-so", "neutral")]
