"""Adapts the meaning model to an owner's labelled examples, with numpy alone."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple
from zlib import crc32

import numpy as np

from reticent.processors.meaning.fitting import Entries, Floats, design_matrix, quantise, unquantise
from reticent.processors.meaning.model import HEADS, SCORES, MeaningModel
from reticent.schemas.errors import ReticentError

MIN_EXAMPLES = 20  # for each score that is adapted
_HELD_OUT_ONE_IN = 5
_PULL = 0.03  # the penalty on moving a weight, which keeps what the examples do not speak of
_STEPS = 200
_FOREIGN = "foreign"


class Labelled(NamedTuple):
    text: str
    labels: Mapping[str, float]  # by the names in SCORES, in their ranges


class Figures(NamedTuple):
    error: float  # the mean distance between a score and its label
    auc: float | None  # None unless the labels fall on both sides of their range's middle


class Change(NamedTuple):
    score: str
    examples: int
    held_out: int
    before: Figures
    after: Figures


def adapt(model: MeaningModel, examples: Sequence[Labelled]) -> tuple[MeaningModel, list[Change]]:
    """Return a model fitted to all the examples, and what a fit to four fifths of them does on the other fifth."""
    groups = {name: [each for each in examples if name in each.labels] for name in SCORES}
    groups = {name: group for name, group in groups.items() if group}
    for name, group in groups.items():
        if (count := len({_wording(each) for each in group})) < MIN_EXAMPLES:
            raise ReticentError(f"adapting `{name}` needs at least {MIN_EXAMPLES} different texts; there are {count}")
    changes = [_trial(model, name, group) for name, group in groups.items()]
    return _refit(model, examples), changes


def _trial(model: MeaningModel, name: str, examples: list[Labelled]) -> Change:
    # The split is by wording, so a repeated message cannot be on both sides, and the order of lines does not matter.
    wordings = sorted({_wording(each) for each in examples}, key=lambda words: (crc32(words.encode()), words))
    hidden = set(wordings[::_HELD_OUT_ONE_IN])
    testing = [each for each in examples if _wording(each) in hidden]
    learning = [Labelled(each.text, {name: each.labels[name]}) for each in examples if _wording(each) not in hidden]
    before, after = (_figures(tried, name, testing) for tried in (model, _refit(model, learning)))
    return Change(name, len(examples), len(testing), before, after)


def _wording(example: Labelled) -> str:
    return " ".join(example.text.casefold().split())


def _figures(model: MeaningModel, name: str, examples: list[Labelled]) -> Figures:
    scores = np.array([getattr(meaning, name) for meaning in model.read([each.text for each in examples])])
    labels = np.array([each.labels[name] for each in examples])
    shares = _as_share(name, labels)
    yes, no = scores[shares > 0.5], np.sort(scores[shares < 0.5])
    pairs_in_order = (no.searchsorted(yes, "left") + no.searchsorted(yes, "right")).sum() / 2
    auc = float(pairs_in_order / len(yes) / len(no)) if len(yes) and len(no) else None
    return Figures(float(np.abs(scores - labels).mean()), auc)


def _as_share(name: str, labels: Floats) -> Floats:
    return (labels + 1) / 2 if name == "tone" else labels


def _refit(model: MeaningModel, examples: Sequence[Labelled]) -> MeaningModel:
    weights, bias = unquantise(model.arrays)
    entries = design_matrix([each.text for each in examples], model.arrays["alphabet"])
    rows, columns = np.unique(entries.rows, return_inverse=True)
    entries = entries._replace(rows=columns)
    targets = {name: np.array([each.labels.get(name, np.nan) for each in examples]) for name in SCORES}
    targets[_FOREIGN] = np.zeros(len(examples))  # whatever the owner labels is in a language of theirs
    for name, labels in targets.items():
        if not np.isnan(labels).all():
            head = HEADS.index(name)
            weights[rows, head] = _descend(entries, weights[rows, head], bias[head], _as_share(name, labels))
    return MeaningModel(model.arrays | quantise(weights, bias, model.arrays["gain"]))


def _descend(entries: Entries, start: Floats, bias: float, targets: Floats) -> Floats:
    """Minimise the logistic loss plus the pull towards `start`, by Nesterov's method. A NaN target teaches nothing."""
    labelled = ~np.isnan(targets[entries.texts])
    texts, rows, values = entries.texts[labelled], entries.rows[labelled], entries.values[labelled]
    # A bound on the curvature along each weight, so that no step overshoots.
    curvature = np.bincount(rows, values * np.bincount(texts, values)[texts], len(start)) / 4 + _PULL
    weights = ahead = start
    for step in range(_STEPS):
        logits = np.bincount(texts, values * ahead[rows], len(targets)) + bias
        errors = (1 + np.tanh(logits / 2)) / 2 - targets
        slope = np.bincount(rows, values * errors[texts], len(start)) + _PULL * (ahead - start)
        previous, weights = weights, ahead - slope / curvature
        ahead = weights + (weights - previous) * step / (step + 3)
    return weights
