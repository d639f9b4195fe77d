"""The default method: a risk from the nearest past cases, held to an asked sensitivity."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from casewise.cases.cases import Cases
from casewise.cases.findings import FindingTable
from casewise.cases.intervals import wilson
from casewise.cases.opinions import REVIEW, Opinions
from casewise.diagnosis.account import Evidence, Explanation, Prior
from casewise.diagnosis.precedents import Precedent, Precedents
from casewise.learners.core.aimed import AimedLearner, HeldOut
from casewise.learners.precedent.evidence import EvidenceFitter
from casewise.learners.precedent.short_rule import CANDIDATES, shortest_rule
from casewise.learners.precedent.space import Axes, EvidenceSpace, draw_stand_ins
from casewise.learners.precedent.tuning import blend, neighbourhood, tune


class PrecedentClassifier(AimedLearner):
    """Weighs each finding's evidence, then answers from the past cases whose evidence is most alike.

    The risk is the weighted share of the positive class among the precedents, with the evidence's own risk
    as a prior of at most equal weight. The penalty, the number of precedents and the prior's weight are
    chosen by inner validation.

    Parameters
    ----------
    sensitivity : float or None
        The share of positive cases to find, on average. With None, the answer is the likeliest class.
    confidence : float, optional
        Guarantee the sensitivity at this confidence, from positive cases that are set aside.
    review : float, optional
        The specificity asked of a positive answer. Risks between the two thresholds get "review".
    random_state : int, optional
        Seeds the inner folds.
    pos_label
        The class that must not be missed. It is never guessed: without one, there is no threshold.
    """

    method_name = "precedent"

    def __init__(
        self,
        sensitivity: float | None = 0.95,
        confidence: float | None = None,
        review: float | None = None,
        random_state: Any = 0,
        pos_label: Any = None,
    ) -> None:
        self.sensitivity = sensitivity
        self.confidence = confidence
        self.review = review
        self.random_state = random_state
        self.pos_label = pos_label

    def _fit_risk(self, cases: Cases, seed: int) -> HeldOut:
        tuning, outcomes, opinions = tune(cases, seed)
        model = next(EvidenceFitter(cases).fit([tuning.penalty], tuning.focus))
        self.axes_ = Axes.fit(model, cases.table)
        self.n_precedents_ = neighbourhood(tuning.breadth, len(cases))
        self.stand_ins_ = draw_stand_ins(cases)
        self.prior_share_ = tuning.prior_share
        return lambda: (outcomes, opinions)

    def _prepare(self) -> None:
        self._space = EvidenceSpace(self.axes_, self.cases_, self.stand_ins_)

    def _risk(self, queries: FindingTable) -> Opinions:
        votes = self._space.votes(queries, [self.n_precedents_])[:, 0]
        return Opinions.from_votes(blend(votes, self.axes_.model.probabilities(queries), self.prior_share_))

    def _explain(self, queries: FindingTable, opinions: Opinions) -> Iterator[Explanation]:
        cases, positive = self.cases_, self.cases_.positive
        priors = self.axes_.model.probabilities(queries)
        by_term = list(self.axes_.model.evidence(queries))
        for row, distances in enumerate(self._space.distances(queries)):
            answer, probabilities = int(opinions.answers[row]), opinions.probabilities[row]
            leaning = positive if answer == REVIEW and positive is not None else answer
            leaning = leaning if leaning >= 0 else int(probabilities.argmax())
            subject = leaning if positive is None else positive

            reach = np.partition(distances, self.n_precedents_ - 1)[self.n_precedents_ - 1]
            nearest = np.flatnonzero(distances <= reach)
            weights = np.exp(-distances[nearest].astype(float) / max(reach, 1))
            effective = weights.sum() ** 2 / (weights @ weights)
            prior_weight = float(weights.sum() * self.prior_share_ / (1 - self.prior_share_))
            log_odds = _log_odds([evidence[row] for evidence in by_term], len(cases.classes))
            yield {
                "threshold": self.threshold_,
                "interval": wilson(probabilities[subject] * effective, effective),
                "precedents": Precedents(
                    cases, queries, row, nearest, weights, distances[nearest] * self.axes_.unit
                ),
                "prior": Prior(self._by_class(priors[row]), prior_weight),
                "contrast": self._contrast(queries, row, distances, leaning),
                "evidence": self._evidence(queries, row, log_odds[:, subject], subject),
                **self._short_rule(queries, row, log_odds[:, leaning], leaning, probabilities[leaning]),
            }

    def _contrast(self, queries: FindingTable, row: int, distances: np.ndarray, leaning: int) -> Precedent:
        others = self.cases_.outcomes != leaning
        least = np.where(others, distances, np.iinfo(distances.dtype).max).min()
        tied = np.flatnonzero(others & (distances == least))
        return Precedents(
            self.cases_, queries, row, tied, np.zeros(len(tied)), distances[tied] * self.axes_.unit
        )[0]

    def _evidence(
        self, queries: FindingTable, row: int, weights: np.ndarray, subject: int
    ) -> tuple[Evidence, ...]:
        known = [
            Evidence(
                term.finding,
                term.describe(queries[term.finding].value(row)),
                weight,
                self.cases_.classes[subject],
            )
            for term, weight in zip(self.axes_.model.terms, weights.tolist(), strict=True)
            if not np.isnan(weight)
        ]
        return tuple(sorted(known, key=lambda evidence: -round(abs(evidence.weight), 9)))

    def _short_rule(
        self, queries: FindingTable, row: int, weights: np.ndarray, leaning: int, probability: float
    ) -> Explanation:
        strongest = [
            self.axes_.model.terms[at] for at in np.argsort(-weights)[:CANDIDATES] if weights[at] > 0
        ]
        candidates = [term.conditions(queries[term.finding].value(row)) for term in strongest]
        rule = shortest_rule(self.cases_, candidates, leaning, probability)
        return {} if rule is None else {"conditions": rule[0], "support": self._by_class(rule[1])}


def _log_odds(evidence: list[np.ndarray], n_classes: int) -> np.ndarray:
    """A row a term, a column a class."""
    if n_classes == 2:
        return np.reshape(evidence, (-1, 1)) * [-1, 1]
    return np.reshape(evidence, (-1, n_classes))
