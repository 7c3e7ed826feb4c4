"""Micro-averaged F1 on exact spans, ignoring only case, spacing and the punctuation around them."""

from collections.abc import Iterable, Sequence

from benchmarks.aspects.datasets import Labelled
from reticent.processors.aspects.spans import canonical

ENTITY, MENTION, OPINION, POLARITY = range(4)
WITH_MENTIONS = {
    "entity-opinion": (ENTITY, OPINION),
    "mention-opinion": (MENTION, OPINION),
    "entity-mention": (ENTITY, MENTION),
    "whole": (ENTITY, MENTION, OPINION, POLARITY),
}
WITHOUT_MENTIONS = {"entity-opinion": (ENTITY, OPINION), "whole": (ENTITY, OPINION, POLARITY)}


def f1(found: Sequence[Sequence[Labelled]], gold: Sequence[Sequence[Labelled]], parts: Sequence[int]) -> float:
    ours, theirs = _units(found, parts), _units(gold, parts)
    return 2 * len(ours & theirs) / (len(ours) + len(theirs)) if ours or theirs else 0.0


def _units(dialogues: Iterable[Sequence[Labelled]], parts: Sequence[int]) -> set[tuple[int, tuple[str, ...]]]:
    """An absent mention is part of a whole tuple, but makes no pair."""
    units = {
        (number, tuple(canonical(labels[part] or "").replace(" ", "") for part in parts))
        for number, dialogue in enumerate(dialogues)
        for labels in dialogue
    }
    return {(number, spans) for number, spans in units if len(spans) > 2 or all(spans)}
