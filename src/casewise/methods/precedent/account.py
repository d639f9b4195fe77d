"""What an answer of `precedent` rests on: each finding's evidence, the threshold and the interval."""

from collections.abc import Iterator

import numpy as np
from scipy.special import expit, logit

from casewise.cases.findings import FindingTable
from casewise.cases.opinions import REVIEW, Opinions
from casewise.diagnosis.account import Evidence, Explanation
from casewise.methods.core.aim import Aim
from casewise.methods.linear.scoring import strongest_first
from casewise.methods.precedent.patterns import by_pattern
from casewise.methods.precedent.scorer import Scorer
from casewise.notices import Notice

ROWS_AT_ONCE = 500


def batches(queries: FindingTable, opinions: Opinions) -> Iterator[tuple[FindingTable, Opinions]]:
    for rows in np.array_split(np.arange(len(queries)), len(queries) // ROWS_AT_ONCE + 1):
        yield queries.take(rows), Opinions(opinions.probabilities[rows], opinions.answers[rows])


def leanings(opinions: Opinions, positive: int | None) -> np.ndarray:
    """Each case's answer, or the likeliest class if it has none. A review counts as the positive class."""
    answers = np.where(opinions.answers >= 0, opinions.answers, opinions.probabilities.argmax(axis=1))
    return answers if positive is None else np.where(opinions.answers == REVIEW, positive, answers)


def explanations(
    scorer: Scorer, aim: Aim | None, queries: FindingTable, opinions: Opinions
) -> Iterator[Explanation]:
    for table, own in batches(queries, opinions):
        yield from map(_Explainer(scorer, aim, table, own).of, range(len(table)))


def complete_weights(scorer: Scorer, past: FindingTable) -> tuple[float, tuple[Evidence, ...]]:
    """For the positive class, or else for the first class that has a model."""
    layout, label = scorer.layout, scorer.training.classes[scorer.subject]
    weights = scorer.risks[scorer.subject].weights(layout.complete)
    evidence = [
        Evidence(term.finding, value, float(design @ weights.coefficients[span]), label)
        for term, span, used in zip(layout.terms, layout.spans, weights.terms, strict=True)
        if used
        for value, design in term.landmarks(past, layout.centres[span])
    ]
    return weights.intercept, tuple(evidence)


class _Explainer:
    """A case's subject is the class that its evidence speaks of: the positive one, or else its answer."""

    def __init__(self, scorer: Scorer, aim: Aim | None, queries: FindingTable, opinions: Opinions) -> None:
        self._scorer, self._layout, self._queries, self._opinions = scorer, scorer.layout, queries, opinions
        self._matrix, self._known = scorer.layout.encode(queries)
        self._thresholds = scorer.assess(queries, aim)[1][0].tolist() if aim else [None] * len(queries)
        self._verdicts = [term.verdicts(queries) for term in scorer.layout.checklist_terms]
        positive = scorer.training.positive
        self._subjects = leanings(opinions, None) if positive is None else np.full(len(queries), positive)
        self._margins = np.zeros((2, len(queries)))
        for pattern, rows in by_pattern(self._known):
            for subject in np.unique(self._subjects[rows]).tolist():
                own = rows[self._subjects[rows] == subject]
                models, sign = scorer.models_of(subject)
                self._margins[:, own] = models.margins(pattern, self._matrix[:, own])[::sign]

    def of(self, row: int) -> Explanation:
        subject, layout = int(self._subjects[row]), self._layout
        weights = self._scorer.evidence(self._known[:, row], self._matrix[:, row], subject)
        values = [term.describe(self._queries[term.finding].value(row)) for term in layout.findings]
        values += [verdicts[row] for verdicts in self._verdicts]
        evidence = [
            Evidence(term.finding, value, weight, self._scorer.training.classes[subject])
            for term, value, weight in zip(layout.terms, values, weights.tolist(), strict=True)
            if not np.isnan(weight)
        ]
        score = logit(self._opinions.probabilities[row, subject])
        low, high = expit(score + self._margins[:, row] * (-1, 1)).tolist()
        return {
            "threshold": self._thresholds[row],
            "interval": (low, high),
            "illustrative": True,
            "evidence": strongest_first(evidence),
            "grounds": (self._basis(row, subject), *self._of_checklists(row, subject, weights)),
        }

    def _basis(self, row: int, subject: int) -> Notice:
        learned_from = self._scorer.models_of(subject)[0].learned_from(self._known[:, row])
        if not learned_from:
            return Notice("The assessed findings never varied among past cases, so they say nothing.")
        return Notice(
            "The chance adds up the evidence of the assessed findings, as a logistic model of {count} past "
            "{case|cases} weighs it."
            if self._scorer.training.positive is None
            else "The risk adds up the evidence of the assessed findings, as a logistic model of {count} "
            "past {case|cases} weighs it.",
            learned_from,
        )

    def _of_checklists(self, row: int, subject: int, weights: np.ndarray) -> Iterator[Notice]:
        first = len(self._layout.findings)
        used = self._scorer.models_of(subject)[0].weights(self._layout.complete).terms
        checklists = zip(self._layout.checklist_terms, self._verdicts, strict=True)
        for at, (term, verdicts) in enumerate(checklists, first):
            told = Notice("{finding} {value}", term.finding, verdicts[row])
            if not used[at]:
                yield Notice(
                    "{call}. It added nothing to the findings on past cases, so it does not count.", told
                )
            elif np.isnan(weights[at]):
                yield Notice(
                    "{call}. Until all of its findings are assessed, each of them counts by itself.", told
                )
            else:
                yield Notice(
                    "{call}, which counts {weight:+.2f} in log odds. What the past cases teach beyond it "
                    "adds {added:+.2f}.",
                    told,
                    weights[at],
                    np.nansum(weights[:first]),
                )
