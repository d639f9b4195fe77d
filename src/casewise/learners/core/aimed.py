"""The base of methods that are held to an asked sensitivity."""

from collections.abc import Callable
from typing import Any

import numpy as np

from casewise.cases.cases import Cases
from casewise.cases.findings import FindingTable
from casewise.cases.folds import seed_from
from casewise.cases.opinions import NO_OPINION, Opinions
from casewise.errors import warn
from casewise.learners.core.base import Learner
from casewise.learners.core.cutoffs import Cutoffs, check_aim, choose_cutoffs, set_aside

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
