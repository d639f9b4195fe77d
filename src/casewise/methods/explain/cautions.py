"""The cautions that any method's answer may carry."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from casewise.cases.cases import Label, TrainingSummary
from casewise.cases.intervals import wilson
from casewise.cases.opinions import TIE
from casewise.diagnosis.clearing import HIGH_AIM, risk_ceiling
from casewise.diagnosis.diagnosis import Diagnosis
from casewise.diagnosis.precedents import Precedents
from casewise.notices import Notice

FEW_CASES = 5
FEW_POSITIVES = 19  # with fewer, even finding them all does not promise a sensitivity of 0.95


def with_interval(diagnosis: Diagnosis) -> Diagnosis:
    """Where the risk is the plain share among some past cases, its interval follows from their number."""
    counts = _cases_behind(diagnosis)
    if diagnosis.interval or diagnosis.risk is None or not (total := sum(counts.values())):
        return diagnosis
    hits = counts[diagnosis.positive]
    if abs(hits / total - diagnosis.risk) > TIE:
        return diagnosis
    return replace(diagnosis, interval=wilson(hits, total, 1 - 0.05 / _groups_chosen_among(diagnosis)))


def _cases_behind(diagnosis: Diagnosis) -> Mapping[Label, float]:
    """By class, how many past cases gave the answer. A model without its cases knows only their counts."""
    if diagnosis.illustrative:
        return {}
    precedents = diagnosis.precedents
    return precedents.counts() if isinstance(precedents, Precedents) else diagnosis.support or {}


def with_threshold(diagnosis: Diagnosis, sensitivity: float | None) -> Diagnosis:
    """Lower the threshold to what the rule of clearing allows: to 0 if no risk would clear the case."""
    own, objection = diagnosis.threshold, diagnosis.objection
    if diagnosis.past_prevalence is None or (own is None and objection is None):
        return diagnosis
    ceiling = risk_ceiling(diagnosis.past_prevalence, sensitivity) if objection in (None, "risk") else 0.0
    return replace(diagnosis, threshold=ceiling if own is None else min(own, ceiling))


def _groups_chosen_among(diagnosis: Diagnosis) -> int:
    """A rule is chosen for how well its cases agree, so its interval must hold for all its rivals too."""
    if diagnosis.support is None:
        return 1
    lengths = range(1, max(len(diagnosis.conditions), 1) + 1)
    return min(max(sum(math.comb(diagnosis.assessed, length) for length in lengths), 1), 10**12)


def cautions(diagnosis: Diagnosis, allows_for_unknowns: bool) -> Iterator[Notice]:
    """The cautions about this case, as opposed to its model."""
    if diagnosis.status == "no opinion" or diagnosis.little_known:
        return
    usual = diagnosis.past_prevalence
    risk = diagnosis.risk
    if diagnosis.cleared and usual and risk is not None and risk >= risk_ceiling(usual, HIGH_AIM):
        yield Notice("usual-risk", diagnosis.positive, HIGH_AIM * 100)
    if diagnosis.unassessed and not allows_for_unknowns:
        yield Notice("partly-assessed", diagnosis.assessed, diagnosis.assessed + len(diagnosis.unassessed))
    if 0 < (behind := round(sum(_cases_behind(diagnosis).values()))) <= FEW_CASES:
        yield Notice("few-precedents", behind)


def broken_promises(
    diagnosis: Diagnosis,
    training: TrainingSummary,
    doubts: Sequence[Notice],
    has_skill: bool,
    needs_cases: bool,
) -> Sequence[Notice]:
    """Cautions about the model. A low answer carries them all; others do only if it has no skill."""
    if not diagnosis.cleared and not diagnosis.objection:
        return () if has_skill or diagnosis.status == "no opinion" else doubts
    positives = int(training.class_counts[training.positive])
    if doubts or positives >= FEW_POSITIVES or not needs_cases:
        return doubts
    return (Notice("few-positives", diagnosis.positive, positives),)


def sign_caution(diagnosis: Diagnosis) -> Iterator[Notice]:
    """One for all the warning signs of a case whose risk is low."""
    is_low = diagnosis.cleared or diagnosis.objection in ("warning sign", "photo")
    if (signs := diagnosis.warning_signs) and is_low:
        yield Notice("warning-signs", signs, count=len(signs))
