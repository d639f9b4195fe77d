"""`precedent` as casebooks of format 1 hold it. It can answer as it did."""

from collections.abc import Iterator

import numpy as np
from scipy.special import softmax

from casewise.cases.cases import Cases
from casewise.cases.findings import FindingTable
from casewise.cases.intervals import wilson
from casewise.cases.opinions import Opinions
from casewise.diagnosis.account import Explanation, Prior
from casewise.learners.core.aimed import AimedLearner
from casewise.learners.precedent import comparison
from casewise.learners.precedent.classifier import PrecedentClassifier
from casewise.learners.precedent.space import EvidenceSpace


class FirstPrecedentClassifier(PrecedentClassifier):
    """The risk is the weighted vote of the precedents, with the evidence's own risk as a prior.

    An unknown finding is taken as average, and the threshold is that of complete cases.
    """

    allows_for_unknowns = honours_directions = False
    prior_share_: float

    _assess = AimedLearner._assess

    def __sklearn_clone__(self) -> PrecedentClassifier:
        return PrecedentClassifier(**self.get_params())

    def _fit(self, cases: Cases) -> None:
        """Fitted again, it becomes today's method."""
        self.__dict__.pop("prior_share_", None)
        self.__class__ = PrecedentClassifier
        PrecedentClassifier._fit(self, cases)

    def _prepare(self) -> None:
        self._space = EvidenceSpace(self.axes_, self.cases_, self.stand_ins_)

    def _risk(self, queries: FindingTable) -> Opinions:
        votes = self._space.votes(queries, [self.n_precedents_])[:, 0]
        shares = (1 - self.prior_share_) * votes / votes.sum(axis=1, keepdims=True)
        return Opinions.from_votes(shares + self.prior_share_ * self._priors(queries))

    def _priors(self, queries: FindingTable) -> np.ndarray:
        model = self.axes_.model
        scores = np.tile(model.intercepts, (len(queries), 1))
        for evidence in model.evidence(queries):
            np.add(scores, evidence, out=scores, where=~np.isnan(evidence))
        if scores.shape[1] == 1:
            scores = np.hstack([np.zeros_like(scores), scores])
        return softmax(np.where(model.present, scores, -np.inf), axis=1)

    def _explain(self, queries: FindingTable, opinions: Opinions) -> Iterator[Explanation]:
        cases, axes, priors = self.cases_, self.axes_, self._priors(queries)
        by_term = list(axes.model.evidence(queries))
        for row, distances in enumerate(self._space.distances(queries, totals=True)):
            leaning, probabilities = (
                comparison.leaning_of(opinions, row, cases.positive),
                opinions.probabilities[row],
            )
            subject = leaning if cases.positive is None else cases.positive
            weights = comparison.nearest(distances, self.n_precedents_)[1]
            effective = weights.sum() ** 2 / (weights @ weights)
            prior_weight = float(weights.sum() * self.prior_share_ / (1 - self.prior_share_))
            log_odds = np.reshape([evidence[row] for evidence in by_term], (-1, len(axes.model.intercepts)))
            if len(cases.classes) == 2:
                log_odds = log_odds * [-1, 1]
            evidence = comparison.listed_evidence(
                axes.model.terms, queries, row, log_odds[:, subject], cases.classes[subject]
            )
            yield {
                "threshold": self.threshold_,
                "interval": wilson(probabilities[subject] * effective, effective),
                "prior": Prior(self._by_class(priors[row]), prior_weight),
                "evidence": comparison.strongest_first(evidence),
                **comparison.alike_cases(
                    cases, queries, row, distances, axes.unit, self.n_precedents_, leaning
                ),
                **comparison.short_rule(
                    cases,
                    axes.model.terms,
                    queries,
                    row,
                    log_odds[:, leaning],
                    leaning,
                    probabilities[leaning],
                ),
            }
