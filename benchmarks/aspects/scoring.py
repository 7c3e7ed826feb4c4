"""Micro-averaged F1 on exact spans, ignoring only case, spacing and the punctuation around them; AUC; intervals."""

import random
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeVar

from benchmarks.aspects.datasets import Labelled
from reticent.processors.aspects.spans import canonical

T = TypeVar("T")

ENTITY, MENTION, OPINION, POLARITY = range(4)
WITH_MENTIONS = {
    "whole": (ENTITY, MENTION, OPINION, POLARITY),
    "entity-opinion": (ENTITY, OPINION),
    "entity-polarity": (ENTITY, POLARITY),
}
WITHOUT_MENTIONS = WITH_MENTIONS | {"whole": (ENTITY, OPINION, POLARITY)}
_RESAMPLES = 2000


class Counts(NamedTuple):
    """Of one dialogue."""

    right: int
    found: int
    labelled: int


def count(found: Iterable[Labelled], gold: Iterable[Labelled], parts: Sequence[int]) -> Counts:
    ours, theirs = (
        {tuple(canonical(labels[part] or "").replace(" ", "") for part in parts) for labels in each}
        for each in (found, gold)
    )
    return Counts(len(ours & theirs), len(ours), len(theirs))


def f1(dialogues: Iterable[Counts]) -> float:
    """Finding nothing where there is nothing scores 1."""
    right, found, labelled = map(sum, zip(*dialogues, strict=True))
    return 2 * right / (found + labelled) if found + labelled else 1.0


def precision(dialogues: Iterable[Counts]) -> float | None:
    right, found, _ = map(sum, zip(*dialogues, strict=True))
    return right / found if found else None


def gain(pairs: Sequence[tuple[Counts, Counts]]) -> float:
    """Of the second variant over the first."""
    return f1(after for _, after in pairs) - f1(before for before, _ in pairs)


def auc(results: Sequence[tuple[float, bool]]) -> float | None:
    """The chance that a right result has a higher score than a wrong one. A tie counts half."""
    right, wrong = ([score for score, is_right in results if is_right is kind] for kind in (True, False))
    wins = sum((high > low) + (high == low) / 2 for high in right for low in wrong)
    return wins / (len(right) * len(wrong)) if right and wrong else None


def with_interval(measure: Callable[[Sequence[T]], float | None], dialogues: Sequence[T], sign: str = "") -> str:
    """The figure and its 95% bootstrap interval. Dialogues are resampled whole, so a comparison stays paired."""
    if (figure := measure(dialogues)) is None:
        return "undefined"
    chance = random.Random(0)
    resampled = (measure(chance.choices(dialogues, k=len(dialogues))) for _ in range(_RESAMPLES))
    figures = sorted(each for each in resampled if each is not None)
    tail = len(figures) // 40
    return f"{figure:{sign}.2f} ({figures[tail]:{sign}.2f} to {figures[-1 - tail]:{sign}.2f})"
