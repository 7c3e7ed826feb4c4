"""The benchmark's arithmetic, and its resuming."""

from benchmarks.aspects.__main__ import read_all
from benchmarks.aspects.datasets import Case
from benchmarks.aspects.recording import Recording
from benchmarks.aspects.report import report
from benchmarks.aspects.scoring import WITH_MENTIONS, Counts, auc, count, f1, gain, with_interval
from reticent.processors.aspects.answers import Quadruple
from reticent.processors.aspects.dialogue import Dialogue
from reticent.schemas.deployment import Deployment, Llm
from tests.support.dialogue import Agents, dialogue
from tests.support.fake_llm import FakeLlm


def test_it_scores_whole_tuples_and_pairs():
    gold = [("uv", "it", "fast", "positive"), ("pip", None, "slow", "negative")]
    found = [("UV", None, "fast", "positive"), ("pip", None, "slow", "negative"), ("pip", "it", "fast", "positive")]
    assert [f1([count(found, gold, parts)]) for parts in WITH_MENTIONS.values()] == [2 / 5, 4 / 5, 4 / 5]


def test_a_tie_counts_half_and_one_class_has_no_auc():
    assert (auc([(1, True), (0.5, True), (0.5, False), (0, False)]), auc([(1, True)])) == (3.5 / 4, None)


def test_the_interval_of_a_gain_is_paired():
    same = [(Counts(right, 4, 4), Counts(right + 1, 4, 4)) for right in (0, 3, 1, 2)]
    assert with_interval(gain, same, "+") == "+0.25 (+0.25 to +0.25)"


async def test_one_run_gives_every_variant_and_a_second_calls_nothing(tmp_path):
    case = Case(Dialogue(dialogue("Ada: pip or uv?", "Bo: uv is great")), [("uv", None, "great", "positive")])
    wrong, right = (Quadruple(2, entity, None, "great", "positive") for entity in ("pip", "uv"))
    with FakeLlm(default=Agents([wrong], truth=[right])) as llm:
        deployment = Deployment(llm=Llm(base_url=llm.base_url, model="small"))
        first = await read_all(deployment, [case], Recording(tmp_path / "answers"), 2)
        calls = len(llm.requests)
        assert await read_all(deployment, [case], Recording(tmp_path / "answers"), 2) == first
        assert len(llm.requests) == calls
    rows = [row.split(" | ") for row in report(first, WITH_MENTIONS).splitlines()[4:8]]
    assert [(row[1][:4], row[6]) for row in rows] == [
        ("0.00", "1.0"),
        ("0.00", "4.0"),
        ("0.00", "5.0"),
        ("1.00", "8.0"),
    ]
