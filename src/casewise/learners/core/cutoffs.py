"""From risks to answers, at an asked sensitivity."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.stats import binom

from casewise.cases.cases import Cases
from casewise.cases.folds import shuffled_patients, shuffled_rows
from casewise.cases.opinions import NO_OPINION, REVIEW, TIE, Opinions
from casewise.errors import InputError, warn
from casewise.learners.core.parameters import require_between

GUARANTEE_SHARE = 3  # one positive patient in this many is set aside, or more if the guarantee needs them


@dataclass(frozen=True)
class Cutoffs:
    """Below `low` the suspicion is low, and from `high` the answer is positive. Between them lies review."""

    low: float
    high: float

    def decide(self, opinions: Opinions, positive: int) -> Opinions:
        risk = opinions.probabilities[:, positive]
        answers = Opinions.from_risk(opinions.probabilities, positive, risk, risk >= self.low - TIE).answers
        answers[(answers == positive) & (risk < self.high - TIE)] = REVIEW
        answers[opinions.answers == NO_OPINION] = NO_OPINION
        return Opinions(opinions.probabilities, answers)


def check_aim(sensitivity: Any, confidence: Any, review: Any) -> None:
    require_between("sensitivity", sensitivity, 0, 1, ends=False)
    for name, value in (("confidence", confidence), ("review", review)):
        if value is not None:
            require_between(name, value, 0, 1, ends=False)


def positives_needed(sensitivity: float, confidence: float) -> int:
    """The fewest held-out positives whose lowest risk guarantees the sensitivity."""
    return math.ceil(math.log1p(-confidence) / math.log(sensitivity) - TIE)


def misses_allowed(n_positives: int, sensitivity: float, confidence: float | None = None) -> int:
    """How many of the positives, ranked by held-out risk, may fall below the threshold.

    A new positive falls below the (m + 1)-th lowest of n with chance (m + 1) / (n + 1). With a confidence,
    m is the most for which a true sensitivity below the asked one is that unlikely.
    """
    if confidence is None:
        return max(0, math.floor((n_positives + 1) * (1 - sensitivity) + TIE) - 1)
    chances = binom.cdf(np.arange(n_positives), n_positives, 1 - sensitivity)
    return int((chances <= 1 - confidence + TIE).sum()) - 1


def set_aside(cases: Cases, sensitivity: float, confidence: float, seed: int) -> tuple[Cases, Cases]:
    """Split into cases to learn from, and one positive case from each of some other patients."""
    patients = shuffled_patients(cases, seed)[0]
    rows = shuffled_rows(cases, seed)
    rows = rows[cases.outcomes[rows] == cases.positive]
    rows = rows[np.unique(patients[rows], return_index=True)[1]]  # the guarantee needs independent cases
    needed = positives_needed(sensitivity, confidence)
    to_learn_from = max(10, needed // 4)
    if len(rows) < needed + to_learn_from:
        raise InputError(
            f"To guarantee a sensitivity of {sensitivity:g} at a confidence of {confidence:g} takes {needed} "
            f"held-out patients with {cases.positive_label}, and {to_learn_from} more to learn from. "
            f"The training cases have {len(rows)}. Add cases, ask for less, or do without the guarantee."
        )
    held_out = rows[: max(needed, len(rows) // GUARANTEE_SHARE)]
    return cases.take(np.flatnonzero(~np.isin(patients, patients[held_out]))), cases.take(held_out)


def choose_cutoffs(
    positives: np.ndarray,
    negatives: np.ndarray,
    sensitivity: float,
    confidence: float | None,
    review: float | None,
) -> Cutoffs:
    """Cutoffs from held-out risks. `review` is the specificity asked of a positive answer."""
    if not len(positives) or not len(negatives):
        raise InputError(
            "A sensitivity can be asked only of cases with both outcomes and some known findings."
        )
    low = float(np.sort(positives)[misses_allowed(len(positives), sensitivity, confidence)])
    if low <= negatives.min() + TIE:
        warn(
            f"To reach a sensitivity of {sensitivity:g}, the threshold calls every case positive. "
            "Ask for less, or use a method with finer risks."
        )
    if review is None:
        return Cutoffs(low, low)
    return Cutoffs(low, max(low, float(np.quantile(negatives, review, method="higher")) + 2 * TIE))
