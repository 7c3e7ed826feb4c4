"""Adapts the meaning model to an owner's examples, by the least change of weights that gives each its label."""

from collections.abc import Sequence
from typing import NamedTuple
from zlib import crc32

import numpy as np
from scipy import optimize, sparse, special

from reticent.lab.training.meaning.linear import MAX_WEIGHT, Floats, design_matrix, scales
from reticent.processors.meaning.model import HEADS, SCORES, MeaningModel
from reticent.streams.readers.labelled import Labelled

MIN_TO_HOLD_OUT = 20  # different texts; with fewer, held-out figures would be noise
_HELD_OUT_ONE_IN = 5
_SURE = 0.97  # a yes is fitted up to this score, and a no down to its complement
_PULL = 1e-5  # the penalty on moving the weight of an n-gram that training never met
_MAX_STEPS = 300


class Figures(NamedTuple):
    error: float | None = None  # the mean distance between a score and its label
    auc: float | None = None  # None unless the labels fall on both sides of their range's middle


class Change(NamedTuple):
    score: str
    examples: int
    held_out: int = 0
    before: Figures = Figures()
    after: Figures = Figures()

    @property
    def is_worse(self) -> bool:
        return (self.after.error or 0) > (self.before.error or 0)


def adapt(model: MeaningModel, examples: Sequence[Labelled]) -> tuple[MeaningModel, list[Change]]:
    """Return a model fitted to all the examples, and what a fit to four fifths of them does on the other fifth."""
    groups = {name: [each for each in examples if name in each.labels] for name in SCORES}
    return refit(model, examples), [_trial(model, name, group) for name, group in groups.items() if group]


def _trial(model: MeaningModel, name: str, examples: list[Labelled]) -> Change:
    # The split is by wording, so a repeated message cannot be on both sides, and the order of lines does not matter.
    wordings = sorted({_wording(each) for each in examples}, key=lambda words: (crc32(words.encode()), words))
    if len(wordings) < MIN_TO_HOLD_OUT:
        return Change(name, len(examples))
    hidden = set(wordings[::_HELD_OUT_ONE_IN])
    testing = [each for each in examples if _wording(each) in hidden]
    learning = [Labelled(each.text, {name: each.labels[name]}) for each in examples if _wording(each) not in hidden]
    before, after = (_figures(tried, name, testing) for tried in (model, refit(model, learning)))
    return Change(name, len(examples), len(testing), before, after)


def _wording(example: Labelled) -> str:
    return " ".join(example.text.casefold().split())


def _figures(model: MeaningModel, name: str, examples: list[Labelled]) -> Figures:
    scores = np.array([getattr(meaning, name) for meaning in model.read([each.text for each in examples])])
    labels = np.array([each.labels[name] for each in examples])
    targets = _as_probability(name, labels)
    yes, no = scores[targets > 0.5], np.sort(scores[targets < 0.5])
    pairs_in_order = (no.searchsorted(yes, "left") + no.searchsorted(yes, "right")).sum() / 2
    auc = float(pairs_in_order / len(yes) / len(no)) if len(yes) and len(no) else None
    return Figures(float(np.abs(scores - labels).mean()), auc)


def _as_probability(name: str, labels: Floats) -> Floats:
    return (labels + 1) / 2 if name == "tone" else labels


def refit(model: MeaningModel, examples: Sequence[Labelled]) -> MeaningModel:
    matrix = design_matrix([each.text for each in examples], model.arrays["alphabet"])
    rows = np.unique(matrix.indices)
    matrix = matrix[:, rows]
    # A common n-gram is costly to move, since that would also change the many other texts that hold it.
    training_texts = model.arrays["commonness"][rows].astype(float) ** 2
    freedom = 1 / np.sqrt(_PULL * (1 + training_texts))
    labels = {name: np.array([each.labels.get(name, np.nan) for each in examples]) for name in SCORES}
    labels["foreign"] = np.zeros(len(examples))  # or a text in a new language would still score zero throughout
    labels["closing"] = np.where(labels["low_value"] < 1, labels["low_value"], np.nan)  # it too can raise low_value
    weights, (units, biases) = model.arrays["weights"].copy(), scales(model.arrays)
    for name, values in labels.items():
        head, given = HEADS.index(name), ~np.isnan(values)
        if given.any():
            start, unit = weights[rows, head].astype(float), units[head]
            targets = _as_probability(name, values[given])
            fitted = _fit(matrix[given] * unit, start, biases[head], freedom / unit, targets)
            weights[rows, head] = np.rint(fitted)
    return MeaningModel(model.arrays | {"weights": weights})


def _fit(matrix: sparse.csr_matrix, start: Floats, bias: float, freedom: Floats, targets: Floats) -> Floats:
    """Minimise the squared errors of the logits, plus the squared moves of the weights in units of `freedom`."""
    wanted = special.logit(targets.clip(1 - _SURE, _SURE))
    # A yes or a no that the model is already surer of is no error.
    lowest, highest = np.where(targets <= 1 - _SURE, -np.inf, wanted), np.where(targets >= _SURE, np.inf, wanted)

    def loss_and_gradient(moves: Floats) -> tuple[float, Floats]:
        logits = matrix @ (start + freedom * moves) + bias
        errors = logits - logits.clip(lowest, highest)
        return (errors @ errors + moves @ moves) / 2, freedom * (matrix.T @ errors) + moves

    bounds = optimize.Bounds((-MAX_WEIGHT - start) / freedom, (MAX_WEIGHT - start) / freedom)
    best = optimize.minimize(
        loss_and_gradient, np.zeros(len(start)), jac=True, bounds=bounds, options={"maxiter": _MAX_STEPS}
    )
    fitted: Floats = start + freedom * best.x
    return fitted
