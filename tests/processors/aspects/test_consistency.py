import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reticent.processors.aspects.answers import Link, Quadruple
from reticent.processors.aspects.consistency import Review, merge, reward

POETRY = Quadruple(2, "Poetry", "it", "slow", "negative")
UV = Quadruple(4, "uv", "that thing", "amazing", "positive")
PIP = Quadruple(5, "pip", None, "fine", "neutral")


def review(oe=(), om=(), em=()):
    return Review(*([Link(*pair) for pair in pairs] for pairs in (oe, om, em)))


def test_equal_matches_of_om_and_em_weigh_in_at_a_quarter_each():
    answers = review(
        oe=[("slow", "Poetry"), ("amazing", "uv"), ("fine", "uv")],  # 2 of 3
        om=[("slow", "it"), ("amazing", None)],  # 1 of 2
        em=[("uv", "that thing")],  # 1 of 2
    )
    assert reward([POETRY, UV, PIP], answers) == pytest.approx(0.5 * 2 / 3 + 0.25 * (1 / 2 + 1 / 2))


def test_unequal_matches_of_om_and_em_leave_the_reward_to_oe():
    answers = review(
        oe=[("slow", "Poetry"), ("amazing", "uv")],  # 2 of 3
        om=[("slow", "it"), ("amazing", "that thing")],  # 2 of 2
        em=[("uv", "that thing")],  # 1 of 2
    )
    assert reward([POETRY, UV, PIP], answers) == pytest.approx(2 / 3)


def test_no_match_from_either_mention_agent_counts_as_equal():
    assert reward([POETRY], review(oe=[("slow", "Poetry")])) == 0.5


def test_a_result_without_mentions_is_judged_by_oe_alone():
    assert reward([PIP], review(oe=[("fine", "pip")], om=[("fine", "it")])) == 1
    assert reward([PIP], review()) == 0


def test_an_empty_result_cannot_be_contradicted():
    assert reward([], review(oe=[("slow", "Poetry")])) == 1


def test_one_mention_with_two_opinions_still_lets_om_and_em_agree():
    buggy = Quadruple(2, "Poetry", "it", "buggy", "negative")
    answers = review(oe=[("slow", "Poetry")], om=[("slow", "it"), ("buggy", "it")], em=[("Poetry", "it")])
    assert reward([POETRY, buggy], answers) == 0.5 * 0.5 + 0.25 * (1 + 1)


def test_matching_ignores_case_and_quotes_and_counts_a_repeat_once():
    assert reward([PIP, UV], review(oe=[("Fine", '"PIP"')] * 3, om=[("amazing", "that  thing")])) == 0.5


def test_merge_takes_the_entity_from_oe_and_a_mention_that_both_others_confirm():
    answers = review(
        oe=[("slow", "uv"), ("amazing", "uv")],
        om=[("slow", "it"), ("amazing", "that thing")],
        em=[("Poetry", "it"), ("uv", "that thing")],
    )
    assert merge([POETRY, UV], answers) == [Quadruple(2, "uv", None, "slow", "negative"), UV]


def test_merge_reaches_an_entity_through_the_mention_and_drops_an_opinion_without_one():
    answers = review(oe=[("slow", None)], om=[("slow", "it")], em=[("uv", "it")])
    assert merge([POETRY, PIP], answers) == [Quadruple(2, "uv", "it", "slow", "negative")]


def test_merge_keeps_apart_two_things_that_are_judged_in_the_same_words():
    conda = Quadruple(6, "conda", None, "fine", "neutral")
    assert merge([PIP, conda], review(oe=[("fine", "conda"), ("fine", "pip")])) == [PIP, conda]


words = st.sampled_from("abc")
links = st.lists(st.builds(Link, words, st.none() | words), max_size=5)
results = st.lists(st.builds(Quadruple, st.just(1), words, st.none() | words, words, st.just("neutral")), max_size=4)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(results, st.builds(Review, links, links, links))
def test_the_reward_is_a_share_and_full_agreement_earns_all_of_it(result, answers):
    agreement = review(
        [(q.opinion, q.entity) for q in result],
        [(q.opinion, q.mention) for q in result],
        [(q.entity, q.mention) for q in result],
    )
    assert 0 <= reward(result, answers) <= reward(result, agreement) == 1


def test_agents_agree_with_or_without_an_article_or_a_demonstrative():
    result = [Quadruple(2, "Ritz", "that hotel", "dull", "negative")]
    assert reward(result, Review([Link("dull", "the Ritz")], [Link("dull", "hotel")], [Link("Ritz", "hotel")])) == 1
