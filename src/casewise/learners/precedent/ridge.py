"""Ridge logistic regression under a series of penalties, each starting from the last one's answer."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from casewise.learners.linear.solvers import fit_quietly, penalised

NEWTON_COLUMNS = 200  # beyond this many, L-BFGS is quicker
MOST_STEPS = 100
SETTLED = 1e-4  # a step that promises no more of the loss than this is the last


def ridge_path(design: np.ndarray, outcomes: np.ndarray, penalties: Sequence[float]) -> Iterator[np.ndarray]:
    """For each penalty, a row for each column and a last one of intercepts; with two classes, one output."""
    if outcomes.max() == 1 and design.shape[1] <= NEWTON_COLUMNS:
        return _newton_path(np.column_stack([design, np.ones(len(design))]), outcomes, penalties)
    return _lbfgs_path(design, outcomes, penalties)


def _newton_path(design: np.ndarray, ill: np.ndarray, penalties: Sequence[float]) -> Iterator[np.ndarray]:
    """Tuning takes some fifty small fits, on which scikit-learn's checks cost more than its solving."""
    weights = np.zeros(design.shape[1])
    for penalty in penalties:
        weights = _newton(design, ill, np.append(np.full(len(weights) - 1, penalty), 0), weights)
        yield weights[:, np.newaxis]


def _newton(design: np.ndarray, ill: np.ndarray, ridge: np.ndarray, weights: np.ndarray) -> np.ndarray:
    def loss(weights: np.ndarray) -> float:
        scores = design @ weights
        return np.logaddexp(0, scores).sum() - scores @ ill + ridge @ weights**2 / 2

    for _ in range(MOST_STEPS):
        risks = expit(design @ weights)
        gradient = (risks - ill) @ design + ridge * weights
        scaled = design * np.sqrt(risks * (1 - risks) + 1e-12)[:, np.newaxis]
        step = cho_solve(cho_factor(scaled.T @ scaled + np.diag(ridge)), gradient)
        if gradient @ step < SETTLED:
            return weights - step
        before = loss(weights)
        while loss(weights - step) > before:
            step /= 2
        weights = weights - step
    return weights


def _lbfgs_path(design: np.ndarray, outcomes: np.ndarray, penalties: Sequence[float]) -> Iterator[np.ndarray]:
    solver = LogisticRegression(warm_start=True, max_iter=300)
    for penalty in penalties:
        fit_quietly(penalised(solver, C=1 / penalty), design, outcomes)
        yield np.vstack([solver.coef_.T, solver.intercept_])
