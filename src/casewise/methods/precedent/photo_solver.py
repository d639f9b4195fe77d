"""The risk of a case with a photo: its findings' score and its photo's, each with a weight.

The findings' own models learn from every past case, and stay as they would be without photos. For each
pattern of known findings, the two weights come from the held-out scores of the past cases with a photo.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from casewise.methods.core.aim import Aim
from casewise.methods.core.cutoffs import Cutoffs, misses_allowed, positives_needed
from casewise.methods.precedent.declared import CLEAR
from casewise.methods.precedent.design import DesignLayout, TrainingSample
from casewise.methods.precedent.ridge import Problem, Solution, repeat_inflation, solve
from casewise.methods.precedent.risk import INTERCEPT_VARIANCE, Refit, RiskModel, Z
from casewise.methods.precedent.solver import PatternSolver, Reserve
from casewise.methods.precedent.terms import ScaleTerm

PHOTO = " photo"  # the derived number's name, which no finding can have, as theirs are trimmed
PHOTO_COLUMNS = 2  # its straight line, which has the weight, and a ramp, which has none
# Of the findings' weight, the photo's and the intercept, before any case is seen.
MEANS, VARIANCES = np.array([1.0, 0.0, 0.0]), np.array([0.25, 16.0, INTERCEPT_VARIANCE])


@dataclass(frozen=True, eq=False)
class Blend(Refit):
    findings: Refit
    alone: np.ndarray  # each case's held-out score by its findings alone
    factor: float  # on the findings' score
    covariance: np.ndarray  # of that, the photo's weight and the intercept


def layout_with(layout: DesignLayout, term: ScaleTerm, scores: np.ndarray) -> DesignLayout:
    """The photo's term comes first, centred on these scores."""
    centres = np.append(term.design_at(scores).mean(axis=0), layout.centres)
    return DesignLayout((term, *layout.terms), np.append(PHOTO_COLUMNS, layout.widths), centres)


def sample_with(
    sample: TrainingSample, rows: np.ndarray, layout: DesignLayout, scores: np.ndarray
) -> TrainingSample:
    """Those rows of a sample that have a photo, with their scores."""
    term = layout.terms[0]
    assert isinstance(term, ScaleTerm)
    columns = (term.design_at(scores) - layout.centres[:PHOTO_COLUMNS]).T
    return TrainingSample(
        np.vstack([columns.astype(np.float32), sample.matrix[:, rows]]),
        np.vstack([np.ones(len(rows), dtype=bool), sample.known[:, rows]]),
        sample.outcomes[rows],
        None if sample.patients is None else sample.patients[rows],
        {name: members[rows] for name, members in sample.groups.items()},
    )


class PhotoSolver(PatternSolver):
    """For patterns in which the photo is known. Thresholds are set as ever, by the cases with a photo."""

    def __init__(
        self,
        findings: PatternSolver,
        model: RiskModel,
        rows: np.ndarray,
        diagnoses: np.ndarray,
        reserve: Reserve | None,
    ) -> None:
        """`model` has these `rows` of the findings' sample, which are in rising order."""
        self.model, self._findings, self._rows = model, findings, rows
        self._start = MEANS
        self._by_diagnosis = [np.flatnonzero(diagnoses == code) for code in np.unique(diagnoses[model.ill])]
        super().__init__(model, findings.belief, self._refit(model.layout.complete), reserve)

    def _refit(self, pattern: np.ndarray) -> Blend:
        findings = self._findings.weights(pattern[1:])
        problem = self._problem(pattern)
        solution = solve(problem, self._start)
        if self._start is MEANS:  # the complete pattern comes first, and is near all the others
            self._start = solution.coefficients
        factor, weight, intercept = solution.coefficients
        # It restores the prevalence, so that who has a photo teaches nothing.
        odds = problem.weights[problem.ill].sum() / problem.weights[~problem.ill].sum()
        offset, patients = self.model.log_odds - math.log(odds), self.model.sample.patients
        covariance = solution.covariance(np.eye(len(MEANS)))
        if patients is not None:
            covariance *= repeat_inflation(problem, solution.scores, solution.covariance, patients)
        return Blend(
            terms=np.append(True, findings.terms),
            coefficients=np.append([weight, 0], factor * findings.coefficients),
            intercept=factor * (findings.intercept - self.model.log_odds) + intercept + offset,
            size=len(self._rows),
            spread=findings.spread,
            offset=offset,
            held_out=self._held_out(solution) + offset,
            findings=findings,
            alone=problem.design[0] + self.model.log_odds,
            factor=factor,
            covariance=covariance,
        )

    def _problem(self, pattern: np.ndarray) -> Problem:
        model, findings, rows = self.model, self._findings.weights(pattern[1:]), self._rows
        # A large table has held-out scores for its first cases only, as one among so many hardly counts.
        scores = findings.held_out[rows[rows < len(findings.held_out)]]
        if len(scores) < len(rows):
            coefficients = findings.coefficients * np.repeat(pattern[1:], model.layout.widths[1:])
            later = model.sample.matrix[PHOTO_COLUMNS:, len(scores) :]
            scores = np.append(scores, coefficients.astype(np.float32) @ later + findings.intercept)
        design = np.vstack([scores - model.log_odds, model.sample.matrix[0], np.ones(len(rows))])
        weights = model.shares_known(pattern, len(rows))
        return Problem(design, model.ill, weights, VARIANCES, np.eye(3)[:2], MEANS)

    def _held_out(self, solution: Solution) -> np.ndarray:
        return solution.held_out(self.model.sample.patients, np.zeros(solution.problem.design.shape))

    def gains_clearly(self) -> bool:
        """Whether the held-out loss is clearly lower with the photo than with the findings' score alone."""
        problem = self._problem(self.model.layout.complete)
        blind = replace(problem, design=problem.design * [[1], [0], [1]])
        with_it, without = (own.losses(self._held_out(solve(own, MEANS))) for own in (problem, blind))
        gains, patients = without - with_it, self.model.sample.patients
        if patients is not None:
            gains = np.bincount(np.unique(patients, return_inverse=True)[1], gains)
        is_clear = gains.sum() > CLEAR * math.sqrt(len(gains)) * gains.std() + 1e-6
        return bool(is_clear and self.complete.coefficients[0] > 1e-8)

    def _choose_cutoffs(self, pattern: np.ndarray, aim: Aim) -> Cutoffs:
        """Low enough to find each positive diagnosis as often as the findings alone do, or as is asked.

        Photos can show the commonest cancer well and another badly. The misses that the aim allows would
        then all fall on the other. A diagnosis with too few cases for the aim has no say.
        """
        cutoffs, blend = super()._choose_cutoffs(pattern, aim), self.weights(pattern)
        assert isinstance(blend, Blend)
        assert aim.sensitivity is not None
        low, needed = cutoffs.low, positives_needed(aim.sensitivity)
        for rows in self._by_diagnosis if len(self._by_diagnosis) > 1 else ():
            if len(rows) >= needed:
                missed = int((blend.alone[rows] < logit(self._findings.cutoffs(pattern[1:], aim).low)).sum())
                # Less one, as a new case also falls below the lowest that is found now and then.
                misses = max(missed - 1, misses_allowed(len(rows), aim.sensitivity))
                low = min(low, float(expit(np.sort(blend.held_out[rows])[misses])))
        return Cutoffs(low, low if aim.review is None else cutoffs.high)

    def margins(self, pattern: np.ndarray, matrix: np.ndarray) -> np.ndarray:
        """The doubt about the findings' score, and that about the two weights, taken as independent."""
        blend, own = self.weights(pattern), matrix[PHOTO_COLUMNS:]
        assert isinstance(blend, Blend)
        scores = blend.findings.coefficients @ own + blend.findings.intercept - self.model.log_odds
        design = np.vstack([scores, matrix[0], np.ones(len(scores))])
        reach = Z * np.sqrt(np.einsum("ij,ij->j", design, blend.covariance @ design))
        return np.hypot(blend.factor * self._findings.margins(pattern[1:], own), reach)

    def has_skill(self, pattern: np.ndarray, aim: Aim) -> bool:
        """A photo never makes up for findings that could clear nobody."""
        return self._findings.has_skill(pattern[1:], aim) and self._is_witnessed(pattern, aim)

    def learned_from(self, pattern: np.ndarray) -> int:
        return self._findings.learned_from(pattern[1:])

    def work(self, pattern: np.ndarray) -> int:
        return self._findings.work(pattern[1:])
