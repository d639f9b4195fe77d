"""The one rule of what may be called low suspicion. It knows no model and no patient, only plain facts.

A method proposes to clear a case, and this rule may refuse. It never clears a case itself.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from casewise.cases.opinions import TIE

Objection = Literal["risk", "warning sign", "no skill", "wide interval", "photo"]

HIGH_AIM = 0.9  # from this sensitivity on, the findings must lower the usual odds
CLEAR_FACTOR = 1.5  # findings that move the odds by less than this factor tell little
# How far an interval may reach above the ceiling, in odds. At a high aim that is up to the usual risk on a
# mostly empty form, and otherwise up to three times the usual odds, as a small table's intervals are wide.
REACH_IF_MOSTLY_EMPTY, REACH = 1.5, 4.5


@dataclass(frozen=True)
class Facts:
    """Each is one value, or an array with one for each case. Risks are at the past cases' prevalence."""

    risk: float | np.ndarray
    upper: float | np.ndarray  # the high end of the risk's 95% interval; the risk, if there is none
    usual: float  # the share of positive cases among the past ones
    sensitivity: float | None  # that was asked for
    has_skill: bool | np.ndarray  # whether the method can be trusted with just the findings that are known
    # Of all the findings. A value that the study says raises the risk does not count, or noting one more
    # could get a case cleared.
    share_assessed: float | np.ndarray
    has_warning_sign: bool | np.ndarray
    # Whether the findings would not clear the case without its photo. Read only where `photo_is_not_enough`.
    needs_photo: bool | np.ndarray = False
    doubts_photos: bool = False  # past photos told the outcome too well to be believed


def objections(facts: Facts) -> np.ndarray:
    """For each case, the first reason not to clear it, or "" if there is none."""
    ceiling = risk_ceiling(facts.usual, facts.sensitivity)
    is_mostly_empty = _is_mostly_empty(facts)
    strict, lenient = with_odds_times(ceiling, REACH_IF_MOSTLY_EMPTY), with_odds_times(ceiling, REACH)
    reasons: dict[Objection, bool | np.ndarray] = {
        "risk": facts.risk >= ceiling - TIE,
        "warning sign": facts.has_warning_sign & is_mostly_empty,
        "no skill": np.logical_not(facts.has_skill),
        "wide interval": facts.upper >= np.where(is_mostly_empty, strict, lenient),
        "photo": facts.needs_photo & photo_is_not_enough(facts),
    }
    return np.select([*reasons.values()], [*reasons], "")


def photo_is_not_enough(facts: Facts) -> bool | np.ndarray:
    """Where a photo may raise the alarm, but only the findings may clear."""
    return facts.has_warning_sign | _is_mostly_empty(facts) | facts.doubts_photos


def _is_mostly_empty(facts: Facts) -> bool | np.ndarray:
    return facts.share_assessed < 0.5 - TIE


def risk_ceiling(usual: float, sensitivity: float | None) -> float:
    """No risk from this one up is low. A lower aim, or none, accepts more, but never a likely cancer."""
    if sensitivity is not None and sensitivity >= HIGH_AIM:
        return with_odds_times(usual, 1 / CLEAR_FACTOR)
    return max(usual, 0.5)


def with_odds_times(risk: float, factor: float) -> float:
    return factor * risk / (factor * risk + 1 - risk)
