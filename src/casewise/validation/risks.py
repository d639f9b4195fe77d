"""How well risks rank cases, whether they mean what they say, and what acting on them is worth."""

import numpy as np
from scipy.special import expit, logit
from sklearn.metrics import roc_curve

from casewise.validation.answers import Answers
from casewise.validation.estimates import bounded, normal, normal_p
from casewise.validation.result_types import Calibration, Curve, Estimate

CURVE_POINTS = 200
CALIBRATION_GROUPS = 10
SUREST = 0.001  # a risk of 0 or 1 has no log odds, so the slope takes it as this far from either
DECISION_THRESHOLDS = np.arange(1, 61) / 100


def auroc(answers: Answers) -> Estimate | None:
    """Over the answers that have a risk, with DeLong's variance."""
    answers = answers.where(answers.rated)
    area = _area(answers, _placements(answers))
    return area and bounded(*area)


def auroc_difference(ours: Answers, theirs: Answers) -> Estimate | None:
    """DeLong's paired test, where both have a risk or a score."""
    both = ours.rated & theirs.rated
    ours, theirs = ours.where(both), theirs.where(both)
    area = _area(ours, _placements(ours) - _placements(theirs))
    if area is None:
        return None
    difference, variance, _ = area
    return {**normal(difference, variance), "p": normal_p(difference, variance)}


def roc_points(answers: Answers) -> Curve | None:
    ill, risks = answers.ill[answers.rated], answers.risks[answers.rated]
    if ill.all() or not ill.any():
        return None
    false_alarms, found, _ = roc_curve(ill, risks)
    kept = np.unique(np.searchsorted(false_alarms + found, np.linspace(0, 2, CURVE_POINTS)))
    kept = kept if len(found) > CURVE_POINTS else np.arange(len(found))
    return {"sensitivity": found[kept].tolist(), "specificity": (1 - false_alarms[kept]).tolist()}


def calibration(answers: Answers) -> Calibration | None:
    answers = answers.where(answers.rated)
    if not len(answers):
        return None
    ill, risks, share = answers.ill, answers.risks, answers.sample.share
    log_odds = logit(np.clip(risks, SUREST, 1 - SUREST))
    ones = np.ones(len(answers))
    cuts = np.quantile(risks, np.arange(1, CALIBRATION_GROUPS) / CALIBRATION_GROUPS, method="lower")
    groups = np.searchsorted(cuts, risks)
    return {
        "brier": share((risks - ill) ** 2, answers.everyone),
        "slope": _last_coefficient(answers, np.column_stack([ones, log_odds]), 0 * ones),
        "intercept": _last_coefficient(answers, ones[:, np.newaxis], log_odds),
        "mean_risk": float(risks.mean()),
        "observed": float(ill.mean()),
        "curve": [
            {"risk": float(risks[groups == group].mean()), "observed": share(ill, groups == group)}
            for group in np.unique(groups)
        ],
    }


def net_benefit(answers: Answers, by_risk: bool) -> list[float]:
    """Vickers and Elkin's, at each threshold: of a biopsy from that risk up, or of one for each alarm."""
    risks = np.nan_to_num(answers.risks) if by_risk else answers.alarmed.astype(np.float64)
    found, needless = (
        mask.sum() - np.searchsorted(np.sort(risks[mask]), DECISION_THRESHOLDS)
        for mask in (answers.ill, ~answers.ill)
    )
    return ((found - needless * DECISION_THRESHOLDS / (1 - DECISION_THRESHOLDS)) / len(answers)).tolist()


def _placements(answers: Answers) -> np.ndarray:
    """For each answer, the share of the other class that it is rightly ranked against. Ties count half."""
    placements = np.zeros(len(answers))
    for own, sign in ((answers.ill, 1), (~answers.ill, -1)):
        others, risks = np.sort(sign * answers.risks[~own]), sign * answers.risks[own]
        beaten = np.searchsorted(others, risks, "left") + np.searchsorted(others, risks, "right")
        placements[own] = beaten / max(1, 2 * len(others))
    return placements


def _area(answers: Answers, placements: np.ndarray) -> tuple[float, float, float] | None:
    """The mean placement, its variance, and the size of the smaller class."""
    ill, well = answers.sample.mean(placements, answers.ill), answers.sample.mean(placements, ~answers.ill)
    if ill is None or well is None:
        return None
    variance = sum(mean.spread / max(1, mean.size - 1) for mean in (ill, well))
    return ill.value, variance, min(ill.size, well.size)


def _last_coefficient(answers: Answers, design: np.ndarray, offset: np.ndarray) -> Estimate | None:
    """Of a logistic regression of the truth, by Newton's method. None if it has no finite answer."""
    coefficients = np.zeros(design.shape[1])
    for _ in range(40):
        fitted = expit(design @ coefficients + offset)
        information = (design.T * (fitted * (1 - fitted))) @ design / len(design)
        if np.linalg.eigvalsh(information)[0] < 1e-9:
            return None
        influence = (design * (answers.ill - fitted)[:, np.newaxis]) @ np.linalg.inv(information)
        step = influence.mean(axis=0)
        if np.abs(step).max() < 1e-9:
            mean = answers.sample.mean(influence[:, -1], answers.everyone)
            return None if mean is None else normal(float(coefficients[-1]), mean.variance)
        coefficients += step / max(1, np.abs(step).max())  # a full step can overshoot from far away
    return None
