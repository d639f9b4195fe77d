"""Any method that gives a risk, held to an asked sensitivity."""

from collections.abc import Callable, Iterator
from dataclasses import fields
from typing import Any

import numpy as np

from casewise.cases.cases import Cases
from casewise.cases.findings import FindingTable
from casewise.errors import warn
from casewise.learners.base import Learner, Summary
from casewise.learners.cutoffs import Cutoffs, check_aim, choose_cutoffs, set_aside
from casewise.learners.folds import assign_folds, seed_from
from casewise.learners.knn import OverlapKNNClassifier
from casewise.learners.members import out_of_fold, unfitted_copy
from casewise.learners.opinions import NO_OPINION, Opinions

INNER_FOLDS = 10
_FRAME = {"id", "method", "answer", "status", "probabilities", "positive", "threshold"}

# Gives the outcomes of training cases, and opinions of them from models that had not seen them.
HeldOut = Callable[[], tuple[np.ndarray, Opinions]]


class AimedLearner(Learner):
    """A method whose answer is positive from a threshold on its risk."""

    sensitivity: float | None
    confidence: float | None
    review: float | None
    random_state: Any
    cutoffs_: Cutoffs | None

    def _fit_risk(self, cases: Cases, seed: int) -> HeldOut:
        raise NotImplementedError

    def _risk(self, queries: FindingTable) -> Opinions:
        raise NotImplementedError

    def _fit(self, cases: Cases) -> None:
        seed, self.cutoffs_ = seed_from(self.random_state), None
        if self.sensitivity is not None:
            check_aim(self.sensitivity, self.confidence, self.review)
        if self.sensitivity is None or cases.positive is None:
            if self.sensitivity is not None and len(cases.classes) == 2:
                warn("A sensitivity needs pos_label. Without it, the answer is the likelier class.")
            self._fit_risk(cases, seed)
            return
        if self.confidence is not None:
            cases, reserve = set_aside(cases, self.sensitivity, self.confidence, seed)
            self.cases_ = cases = cases.for_learning()
        outcomes, opinions = self._fit_risk(cases, seed)()
        risks, answered = opinions.probabilities[:, cases.positive], opinions.answers != NO_OPINION
        positives = risks[answered & (outcomes == cases.positive)]
        if self.confidence is not None:
            positives = self.ready().assess(reserve.table).probabilities[:, cases.positive]
        negatives = risks[answered & (outcomes != cases.positive)]
        self.cutoffs_ = choose_cutoffs(positives, negatives, self.sensitivity, self.confidence, self.review)

    def _assess(self, queries: FindingTable) -> Opinions:
        opinions = self._risk(queries)
        if self.cutoffs_ is None or self.cases_.positive is None:
            return opinions
        return self.cutoffs_.decide(opinions, self.cases_.positive)

    @property
    def threshold_(self) -> float | None:
        """The risk below which the suspicion is low."""
        return None if self.cutoffs_ is None else self.cutoffs_.low


class SensitivityClassifier(AimedLearner):
    """Answers positive from the risk that gives an asked sensitivity on out-of-fold training cases.

    Parameters
    ----------
    estimator : classifier with `predict_proba`, optional
        By default `knn`.
    sensitivity : float
        The share of positive cases to find, on average.
    confidence : float, optional
        Guarantee the sensitivity at this confidence, from positive cases that are set aside.
    review : float, optional
        The specificity asked of a positive answer. Risks between the two thresholds get "review".
    random_state : int, optional
        Seeds the inner folds.
    pos_label
        The class that must not be missed. Without one, there is no threshold.
    """

    def __init__(
        self,
        estimator: Any = None,
        sensitivity: float | None = 0.95,
        confidence: float | None = None,
        review: float | None = None,
        random_state: Any = 0,
        pos_label: Any = None,
    ) -> None:
        self.estimator = estimator
        self.sensitivity = sensitivity
        self.confidence = confidence
        self.review = review
        self.random_state = random_state
        self.pos_label = pos_label

    @property
    def name(self) -> str:
        return self._unfitted().name

    def summary(self) -> Summary:
        return self.estimator_.summary()

    def _unfitted(self) -> Learner:
        return OverlapKNNClassifier() if self.estimator is None else unfitted_copy(self.estimator)

    def _fit_risk(self, cases: Cases, seed: int) -> HeldOut:
        self.estimator_ = self._unfitted().fit_cases(cases)
        folds = assign_folds(cases, INNER_FOLDS, seed)
        return lambda: (cases.outcomes, out_of_fold(self._unfitted(), cases, folds))

    def _risk(self, queries: FindingTable) -> Opinions:
        return self.estimator_.assess(queries)

    def _explain(self, queries: FindingTable, opinions: Opinions) -> Iterator[dict[str, Any]]:
        for diagnosis in self.estimator_.explain(queries):
            own = {field.name: getattr(diagnosis, field.name) for field in fields(diagnosis)}
            yield {name: value for name, value in own.items() if name not in _FRAME} | {
                "threshold": self.threshold_
            }
