"""Ridge logistic regression under linear constraints, with its posterior and its leave-one-out scores.

Matrices have a row a column of the design and a column a case.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotrs
from scipy.optimize import nnls
from scipy.special import expit

from casewise.stopping import checkpoint

MOST_STEPS = 100
SETTLED = 1e-3  # a step that promises no more of the loss than this is the last
NEAR = 0.3  # until some score has moved by this much, an earlier curvature will do
SLACK = 1e-11  # by which a constraint may be broken

Covariance = Callable[[np.ndarray], np.ndarray]  # multiplies by the posterior covariance


@dataclass(frozen=True, eq=False)
class Problem:
    design: np.ndarray
    ill: np.ndarray
    weights: np.ndarray  # of the cases
    variances: np.ndarray  # of the coefficients, before any case is seen
    constraints: np.ndarray  # each row times the coefficients is at least 0
    means: np.ndarray | float = 0.0  # of the coefficients, before any case is seen

    def losses(self, scores: np.ndarray) -> np.ndarray:
        return self.weights * np.logaddexp(0, np.where(self.ill, -scores, scores))

    def losses_without_findings(self) -> np.ndarray:
        odds = self.weights[self.ill].sum() / self.weights[~self.ill].sum()
        return self.losses(np.full(len(self.ill), np.log(odds)))

    def curvatures(self, scores: np.ndarray) -> np.ndarray:
        risks = expit(scores)
        return self.weights * risks * (1 - risks) + 1e-12

    def covariance(self, scores: np.ndarray) -> Covariance:
        """The inverse of the loss's curvature, by way of the cases if they are fewer than the columns."""
        scaled = self.design * np.sqrt(self.curvatures(scores))
        if len(scaled) <= scaled.shape[1] or not len(scores):
            return inverse(scaled @ scaled.T, 1 / self.variances)
        spread = scaled * self.variances[:, np.newaxis]
        inner = inverse(scaled.T @ spread, 1.0)
        return lambda matrix: (self.variances * matrix.T).T - spread @ inner(spread.T @ matrix)


@dataclass(frozen=True, eq=False)
class Solution:
    problem: Problem
    coefficients: np.ndarray
    scores: np.ndarray
    covariance: Covariance
    curvatures: np.ndarray  # of the cases, from which `covariance` came

    def held_out(self, patients: np.ndarray | None, pulls: np.ndarray) -> np.ndarray:
        """Each case's score without its patient's cases, by one Newton step from this solution.

        `pulls` is how leaving out each case would lower the gradient of the penalty. It is overwritten.
        The step ignores the constraints: held fixed, they would flatter the model.
        """
        problem = self.problem
        design, curvatures = problem.design, self.curvatures
        reach = self.covariance(design)
        pulls += design * (problem.weights * (expit(self.scores) - problem.ill))
        shifts = _dots(reach, pulls) / (1 - curvatures * _dots(reach, design))
        for rows in repeated(patients):
            own = reach.T[rows]
            leverage = own @ design.T[rows].transpose(0, 2, 1) * curvatures[rows][:, np.newaxis]
            first = own @ pulls.T[rows].sum(axis=1)[:, :, np.newaxis]
            shifts[rows] = np.linalg.solve(np.eye(rows.shape[1]) - leverage, first)[:, :, 0]
        return self.scores + shifts


def solve(problem: Problem, start: np.ndarray) -> Solution:
    """Newton's method, from coefficients that meet the constraints."""

    def loss(coefficients: np.ndarray, scores: np.ndarray) -> float:
        moved = coefficients - problem.means
        return problem.losses(scores).sum() + moved @ (moved / problem.variances) / 2

    coefficients, scores = start, start @ problem.design
    covariance, tried = problem.covariance(scores), np.zeros(len(problem.constraints), dtype=bool)
    before, measured_at = loss(coefficients, scores), scores
    for _ in range(MOST_STEPS):
        checkpoint()
        gradient = problem.design @ (problem.weights * (expit(scores) - problem.ill))
        gradient += (coefficients - problem.means) / problem.variances
        goal = nearest_allowed(coefficients - covariance(gradient), covariance, problem.constraints, tried)
        step = goal - coefficients
        promise, moves = -gradient @ step, step @ problem.design
        if promise < SETTLED:
            return Solution(problem, goal, scores + moves, covariance, problem.curvatures(measured_at))
        while (after := loss(coefficients + step, scores + moves)) > before:
            step, moves = step / 2, moves / 2
        coefficients, scores, before = coefficients + step, scores + moves, after
        if np.abs(scores - measured_at).max(initial=0) > NEAR:
            covariance, measured_at = problem.covariance(scores), scores
    return Solution(problem, coefficients, scores, covariance, problem.curvatures(measured_at))


def repeat_inflation(
    problem: Problem, scores: np.ndarray, covariance: Covariance, patients: np.ndarray
) -> float:
    """How many times wider the coefficients vary because a patient's cases are alike."""
    pulls = problem.design * (problem.weights * (expit(scores) - problem.ill))
    by_patient = np.zeros((patients.max() + 1, len(pulls)))
    np.add.at(by_patient, patients, pulls.T)
    together, apart = (_dots(covariance(each), each).sum() for each in (by_patient.T, pulls))
    return max(1.0, together / (apart or 1))


def nearest_allowed(
    free: np.ndarray, covariance: Covariance, constraints: np.ndarray, tried: np.ndarray
) -> np.ndarray:
    """The least costly coefficients that meet the constraints.

    Only constraints that have been broken are worked on. `tried` keeps them from step to step.
    """
    goal = free
    broken = constraints @ goal < -SLACK
    while broken.any():
        tried |= broken
        rows = constraints[tried]
        held = covariance(rows.T)
        gram = rows @ held
        root = np.linalg.cholesky(gram + np.diag(1e-11 * gram.diagonal() + 1e-18))
        forces = nnls(root.T, np.linalg.solve(root, -rows @ free), maxiter=30 * len(rows))[0]
        goal = free + held @ forces
        broken = (constraints @ goal < -SLACK) & ~tried
    return goal


def inverse(matrix: np.ndarray, ridge: np.ndarray | float) -> Covariance:
    """Of the matrix with a ridge on its diagonal. It is overwritten."""
    matrix.flat[:: len(matrix) + 1] += ridge
    factor = dpotrf(matrix.T, lower=True, overwrite_a=True)[0]  # SciPy's checks would cost more than this
    return lambda right: dpotrs(factor, right, lower=True)[0]


def _dots(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->j", left, right)


def repeated(patients: np.ndarray | None) -> list[np.ndarray]:
    """For each number of cases above one, the cases of the patients who have that many: a row a patient."""
    if patients is None:
        return []
    order = np.argsort(patients, kind="stable")
    sizes = np.bincount(patients)[patients[order]]
    return [order[sizes == size].reshape(-1, size) for size in np.unique(sizes[sizes > 1])]
