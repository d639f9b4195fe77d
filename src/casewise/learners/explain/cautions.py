"""What any method's answer must own up to."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from casewise.cases.cases import Cases
from casewise.cases.intervals import wilson
from casewise.cases.opinions import TIE
from casewise.cases.text import counted
from casewise.diagnosis.diagnosis import Diagnosis
from casewise.diagnosis.names import Sentence
from casewise.diagnosis.precedents import Precedents

FEW_CASES = 5
FEW_POSITIVES = 19  # with fewer, even finding them all does not promise a sensitivity of 0.95
WEAK_EVIDENCE = 1.5  # findings that move the odds by less than this factor tell little


def odds_ratio(risk: float, usual: float) -> float:
    return risk * (1 - usual) / (usual * (1 - risk)) if risk < 1 else math.inf


def with_interval(diagnosis: Diagnosis) -> Diagnosis:
    """Where the risk is the plain share among the precedents, its interval follows from their number."""
    precedents = diagnosis.precedents
    if diagnosis.interval or diagnosis.risk is None or not isinstance(precedents, Precedents):
        return diagnosis
    hits = precedents.counts()[diagnosis.positive]
    if diagnosis.illustrative or not precedents or abs(hits / len(precedents) - diagnosis.risk) > TIE:
        return diagnosis
    confidence = 1 - 0.05 / _groups_chosen_among(diagnosis)
    return replace(diagnosis, interval=wilson(hits, len(precedents), confidence))


def _groups_chosen_among(diagnosis: Diagnosis) -> int:
    """A rule is chosen for how well its cases agree, so its interval must hold for all its rivals too."""
    if diagnosis.support is None:
        return 1
    lengths = range(1, max(len(diagnosis.conditions), 1) + 1)
    return min(max(sum(math.comb(diagnosis.assessed, length) for length in lengths), 1), 10**12)


def cautions(
    diagnosis: Diagnosis, cases: Cases, doubts: Sequence[str], allows_for_unknowns: bool
) -> Iterator[str]:
    positive = diagnosis.positive
    if diagnosis.cleared and (how := _how_likely(diagnosis)):
        yield Sentence(
            "Suspicion is called low, yet by the past cases {outcome} is {how}. Do not take this answer as "
            "reassurance.",
            outcome=positive,
            how=how,
        )
    if diagnosis.unassessed and diagnosis.status != "no opinion" and not allows_for_unknowns:
        yield _partly_assessed(diagnosis)
    if diagnosis.cleared:
        yield from doubts
        n_positives = int(cases.class_counts[cases.positive])
        if n_positives < FEW_POSITIVES:
            yield Sentence(
                "The model learned {outcome} from only {count}, too few for a low answer to be relied on.",
                outcome=positive,
                count=counted(n_positives, "case"),
            )
    if 0 < len(diagnosis.precedents) <= FEW_CASES and not diagnosis.illustrative:
        yield f"This answer rests on only {counted(len(diagnosis.precedents), 'past case')}."


def _how_likely(diagnosis: Diagnosis) -> str | None:
    """A method that goes by the likelier class clears many a case whose findings point to the disease."""
    risk = diagnosis.probabilities[diagnosis.positive]
    if risk > 0.5 + TIE:
        return "more likely than not"
    if risk > 0.5 - TIE:
        return "as likely as not"
    is_lowered = odds_ratio(risk, diagnosis.past_prevalence or 0.5) < 1 / WEAK_EVIDENCE
    return None if is_lowered else "scarcely less likely here than usual, if at all"


def _partly_assessed(diagnosis: Diagnosis) -> str:
    total = diagnosis.assessed + len(diagnosis.unassessed)
    told = (
        f"Only {diagnosis.assessed:,} of {counted(total, 'finding')} "
        f"{'is' if diagnosis.assessed == 1 else 'are'} assessed, and this model does not allow for that. "
    )
    if not diagnosis.cleared:
        return told + "Its figures may be far off."
    return Sentence(
        told + "It may miss more {outcome} cases than in validation. Assess the rest before you rely on it.",
        outcome=diagnosis.positive,
    )
