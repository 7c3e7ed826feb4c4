"""The benchmark's tables, in Markdown."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from benchmarks.aspects.datasets import Case, Labelled
from benchmarks.aspects.scoring import Counts, auc, count, f1, gain, precision, with_interval
from reticent.processors.aspects.spans import attributed
from reticent.streams.llm.aspects import Draft

VARIANTS = ("main agent alone", "checked, a low reward dropped", "with reflection", "with the merge")
Measures = Mapping[str, Sequence[int]]


class Reading(NamedTuple):
    case: Case
    path: str
    drafts: Sequence[Draft]  # one for each variant

    def found(self, variant: int) -> list[Labelled]:
        opinions = attributed(self.drafts[variant].quadruples, self.case.dialogue.lines)
        return [(each.entity, each.mention, each.opinion, each.polarity) for each in opinions]

    def counts(self, variant: int, parts: Sequence[int]) -> Counts:
        return count(self.found(variant), self.case.gold, parts)


def report(readings: Sequence[Reading], measures: Measures) -> str:
    labels, paths = sum(len(each.case.gold) for each in readings), Counter(each.path for each in readings)
    summary = f"{len(readings)} dialogues, {labels} labels; paths {dict(paths)}."
    whole = measures["whole"]
    tables = _table(_variants(readings, measures)), _table(_rewards(readings, whole))
    return "\n\n".join([summary, *tables, "\n".join(_separation(readings, whole))])


def _variants(readings: Sequence[Reading], measures: Measures) -> Iterator[list[str]]:
    whole, *others = measures
    yield [
        "Variant",
        "F1, whole",
        "Gain",
        "Precision",
        *(f"F1, {name}" for name in others),
        "Calls",
        "Tokens read",
        "Written",
    ]
    alone = [each.counts(0, measures[whole]) for each in readings]
    for variant, name in enumerate(VARIANTS):
        counts = [each.counts(variant, measures[whole]) for each in readings]
        drafts = [each.drafts[variant] for each in readings]
        yield [
            name,
            with_interval(f1, counts),
            with_interval(gain, list(zip(alone, counts, strict=True)), "+") if variant else "",
            f"{precision(counts) or 0:.2f}",
            *(f"{f1(each.counts(variant, measures[other]) for each in readings):.2f}" for other in others),
            f"{sum(draft.calls for draft in drafts) / len(drafts):.1f}",
            f"{sum(draft.input_tokens for draft in drafts) / len(drafts):,.0f}",
            f"{sum(draft.output_tokens for draft in drafts) / len(drafts):,.0f}",
        ]


def _rewards(readings: Sequence[Reading], whole: Sequence[int]) -> Iterator[list[str]]:
    """How right the main agent's first result is, by the reward that it got."""
    yield ["Reward", "Results", "Tuples", "Precision", "F1, whole"]
    for name, low, high in ("below 0.5", 0, 0.5), ("0.5 to below 1", 0.5, 1), ("1", 1, 2):
        if counts := [each.counts(0, whole) for each in readings if low <= each.drafts[0].reward < high]:
            tuples = sum(each.found for each in counts)
            yield [name, str(len(counts)), str(tuples), f"{precision(counts) or 0:.2f}", f"{f1(counts):.2f}"]


def _separation(readings: Sequence[Reading], whole: Sequence[int]) -> Iterator[str]:
    scored = [(each.drafts[0].reward, each.counts(0, whole)) for each in readings]
    for name, least in ("an F1 of 0.5 or more", 0.5), ("every tuple right and none missed", 1):
        results = [(reward, f1([counts]) >= least) for reward, counts in scored]
        right = sum(is_right for _, is_right in results)
        yield f"The reward's AUC for {name} ({right} of {len(results)} results): {with_interval(auc, results)}."


def _table(rows: Iterator[list[str]]) -> str:
    head = next(rows)
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *rows))
