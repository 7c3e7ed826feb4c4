"""Logistic regression for one head, in which words of like meaning share what they learn."""

from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse
from scipy.special import expit

STEPS = 50
SMOOTHING = 8


class Cases(NamedTuple):
    matrix: sparse.csr_matrix
    answers: np.ndarray  # from 0 to 1
    shares: np.ndarray  # how much each case counts


def solve(cases: Cases, ease: np.ndarray, vectors: np.ndarray) -> tuple[np.ndarray, float]:
    """Return the weights and the bias that minimise the loss plus half the squares of `own` and `direction`.

    A row's weight is `ease * own + vectors @ direction`. The second part reaches rows that no case holds, and folds
    into the table, so reading pays nothing for it.
    """
    matrix, answers, shares = cases
    # Scaling each unknown by a guess at its curvature lets so few steps suffice.
    rate = np.average(answers, weights=shares)
    bends = shares * rate * (1 - rate) * 0.3
    own_scale = 1 / np.sqrt(1 + ease**2 * (matrix.power(2).T @ bends))
    sample = matrix[::10] @ vectors
    curvatures, axes = np.linalg.eigh((sample.T * bends[::10] * 10) @ sample)
    direction_scale, bias_scale = axes / np.sqrt(1 + curvatures), 1 / np.sqrt(bends.sum())

    def unpack(point: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
        own, direction = point[: len(ease)] * own_scale, direction_scale @ point[len(ease) : -1]
        weights = (ease * own).astype(np.float32) + vectors @ direction.astype(np.float32)
        return own, direction, weights, point[-1] * bias_scale

    def loss_and_slope(point: np.ndarray) -> tuple[float, np.ndarray]:
        own, direction, weights, bias = unpack(point)
        logits = matrix @ weights + bias
        errors = shares * (expit(logits) - answers)
        pull = matrix.T @ errors.astype(np.float32)
        loss = shares @ (np.logaddexp(0, logits) - answers * logits) + (own @ own + direction @ direction) / 2
        slopes = (ease * pull + own) * own_scale, (pull @ vectors + direction) @ direction_scale
        return loss, np.concatenate([*slopes, [errors.sum() * bias_scale]])

    start = np.zeros(len(ease) + vectors.shape[1] + 1)
    best = optimize.minimize(
        loss_and_slope, start, jac=True, method="L-BFGS-B", options={"maxiter": STEPS, "maxcor": 5}
    )
    return unpack(best.x)[2:]


def telling(cases: Cases) -> np.ndarray:
    """Penalise an n-gram less the more it tells by itself, as in the NBSVM of Wang and Manning (2012)."""
    matrix, answers, shares = cases
    present, rate = matrix.sign().T, np.average(answers, weights=shares)
    for_yes = present @ (shares * answers) / rate + SMOOTHING
    for_no = present @ (shares * (1 - answers)) / (1 - rate) + SMOOTHING
    return 0.3 + np.minimum(np.abs(np.log(for_yes / for_no)), 3)
