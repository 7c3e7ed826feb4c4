"""Logistic regression for one head, in which words of like meaning share what they learn."""

from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse
from scipy.special import expit

STEPS = 50
SMOOTHING = 8


class Problem(NamedTuple):
    matrix: sparse.csr_matrix
    targets: np.ndarray  # from 0 to 1
    importance: np.ndarray  # how much each sample counts


def solve(problem: Problem, freedom: np.ndarray, vectors: np.ndarray) -> tuple[np.ndarray, float]:
    """Return the weights and the bias that minimise the loss plus half the squares of `own` and `direction`.

    A row's weight is `freedom * own + vectors @ direction`. The second part reaches rows that no sample holds. It is
    added into the table, so reading pays nothing for it.
    """
    matrix, targets, importance = problem
    # Scaling each unknown by a guess at its curvature makes L-BFGS converge in few steps.
    rate = np.average(targets, weights=importance)
    curvature_guess = importance * rate * (1 - rate) * 0.3
    own_scale = 1 / np.sqrt(1 + freedom**2 * (matrix.power(2).T @ curvature_guess))
    sample = matrix[::10] @ vectors
    curvatures, axes = np.linalg.eigh((sample.T * curvature_guess[::10] * 10) @ sample)
    direction_scale, bias_scale = axes / np.sqrt(1 + curvatures), 1 / np.sqrt(curvature_guess.sum())

    def unpack(point: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
        own, direction = point[: len(freedom)] * own_scale, direction_scale @ point[len(freedom) : -1]
        weights = (freedom * own).astype(np.float32) + vectors @ direction.astype(np.float32)
        return own, direction, weights, point[-1] * bias_scale

    def loss_and_gradient(point: np.ndarray) -> tuple[float, np.ndarray]:
        own, direction, weights, bias = unpack(point)
        logits = matrix @ weights + bias
        errors = importance * (expit(logits) - targets)
        gradient = matrix.T @ errors.astype(np.float32)
        loss = importance @ (np.logaddexp(0, logits) - targets * logits) + (own @ own + direction @ direction) / 2
        parts = (freedom * gradient + own) * own_scale, (gradient @ vectors + direction) @ direction_scale
        return loss, np.concatenate([*parts, [errors.sum() * bias_scale]])

    start = np.zeros(len(freedom) + vectors.shape[1] + 1)
    best = optimize.minimize(
        loss_and_gradient, start, jac=True, method="L-BFGS-B", options={"maxiter": STEPS, "maxcor": 5}
    )
    return unpack(best.x)[2:]


def informativeness(problem: Problem) -> np.ndarray:
    """Penalise an n-gram less the better it predicts the label alone, as in NBSVM (Wang and Manning 2012)."""
    matrix, targets, importance = problem
    present, rate = matrix.sign().T, np.average(targets, weights=importance)
    for_yes = present @ (importance * targets) / rate + SMOOTHING
    for_no = present @ (importance * (1 - targets)) / (1 - rate) + SMOOTHING
    return 0.3 + np.minimum(np.abs(np.log(for_yes / for_no)), 3)
