"""The model and the cutoffs for each pattern of known findings, solved when the pattern is first met.

This is the one part of a fitted `precedent` that answers from patients' data: the coded `TrainingSample`, the
reserve of a guarantee, and each refit's held-out scores.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TypeVar

import numpy as np
from scipy.special import expit, logit

from casewise.diagnosis.clearing import risk_ceiling
from casewise.methods.core.aim import Aim
from casewise.methods.core.cutoffs import Cutoffs, Groups, cutoffs_from, has_skill, lowest_to_find, too_few
from casewise.methods.precedent.design import TrainingSample
from casewise.methods.precedent.risk import Belief, Posterior, Refit, RiskModel
from casewise.methods.precedent.shortcut import Shortcut
from casewise.stopping import checkpoint

NEGLIGIBLE = 0.05  # of the scores' variance: unknown findings that hold no more are taken as average
WELL_KNOWN = 0.95  # a past case represents a pattern if this share of the pattern is known of it
ENOUGH = 150  # cases of a group to set a threshold by; if too few are well known, the next best join
KEPT = 1_024  # the most patterns whose models are remembered
POSTERIOR_CELLS = 4_000_000  # of all the posteriors that are kept

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Reserve:
    sample: TrainingSample  # positive cases that were not learned from
    margin: float  # in log odds, from the usual threshold to the one that the reserve's own patterns need


class PatternSolver:
    """The `PatternModels` of one class, worked out from the training sample and then remembered."""

    def __init__(
        self, model: RiskModel, belief: Belief, complete: Refit, reserve: Reserve | None = None
    ) -> None:
        self.model, self.belief, self.complete, self.reserve = model, belief, complete, reserve
        self._refits: dict[object, Refit] = {}
        self._cutoffs: dict[object, Cutoffs] = {}
        self._posteriors: dict[object, Posterior] = {}
        self._skills: dict[object, bool] = {}

    def weights(self, pattern: np.ndarray) -> Refit:
        return remembered(self._refits, pattern.tobytes(), KEPT, lambda: self._refit(pattern))

    def _refit(self, pattern: np.ndarray) -> Refit:
        unknown = self.complete.terms & ~pattern
        if not unknown.any():
            return self.complete
        if self._is_negligible(unknown):
            return self.model.without(self.complete, unknown)
        model, complete, terms = self.model, self.complete, self.complete.terms & pattern
        if Shortcut.suits(model, terms) and (quick := self._shortcut.refit(terms)):
            return quick
        columns = np.repeat(terms, model.layout.widths)
        start = np.append(complete.coefficients[columns], complete.intercept - complete.offset)
        return model.refit(self.belief, terms, start, model.refit_size(terms))

    def _is_negligible(self, unknown: np.ndarray) -> bool:
        if (unknown & self.model.layout.checklists).any() or 2 * unknown.sum() > len(unknown):
            return False
        return round(float(self._importances[unknown].sum()), 9) <= NEGLIGIBLE

    @cached_property
    def _shortcut(self) -> Shortcut:
        return Shortcut(self.model, self.belief, self.complete)

    @cached_property
    def _importances(self) -> np.ndarray:
        return self.model.importances(self.complete)

    def learned_from(self, pattern: np.ndarray) -> int:
        return int(np.count_nonzero(self.model.shares_known(pattern, self.weights(pattern).size)))

    def work(self, pattern: np.ndarray) -> int:
        cases = min(self.model.refit_size(pattern), len(self.model.sample))
        return cases * (int(self.model.layout.widths[pattern].sum()) + 1) ** 2

    def margins(self, pattern: np.ndarray, matrix: np.ndarray) -> np.ndarray:
        return self._posterior(pattern).margins(matrix)

    def _posterior(self, pattern: np.ndarray) -> Posterior:
        refit = self.weights(pattern)
        if refit.terms is self.complete.terms:
            return self._complete_posterior
        work = partial(self.model.posterior, self.belief, refit)
        kept = np.clip(POSTERIOR_CELLS // (len(refit.coefficients) + 1) ** 2, 4, KEPT)
        return remembered(self._posteriors, refit.terms.tobytes(), kept, work)

    @cached_property
    def _complete_posterior(self) -> Posterior:
        return self.model.posterior(self.belief, self.complete)

    def cutoffs(self, pattern: np.ndarray, aim: Aim) -> Cutoffs:
        key = (pattern.tobytes(), aim)
        return remembered(self._cutoffs, key, KEPT, lambda: self._choose_cutoffs(pattern, aim))

    def has_skill(self, pattern: np.ndarray, aim: Aim) -> bool:
        """Whether these findings told held-out cases apart, and are known in enough of them for the aim.

        What is true of all the findings together is the model's own doubt, and is not held against a pattern.
        """
        return bool(pattern.all()) or (self._ranks_well(pattern) and self._is_witnessed(pattern, aim))

    def _ranks_well(self, pattern: np.ndarray) -> bool:
        def work() -> bool:
            held_out = self.weights(pattern).held_out
            usable = self.model.shares_known(pattern, len(held_out)) > 0
            return has_skill(held_out[usable], self.model.ill[: len(held_out)][usable])

        return remembered(self._skills, pattern.tobytes(), KEPT, work)

    def _is_witnessed(self, pattern: np.ndarray, aim: Aim) -> bool:
        assert aim.sensitivity is not None

        def work(sensitivity: float = aim.sensitivity) -> bool:
            short = too_few(self._witnesses(pattern), sensitivity)
            return short.keys() <= too_few(self.model.sample.groups, sensitivity).keys()

        return aim.confidence is not None or remembered(self._skills, (pattern.tobytes(), aim), KEPT, work)

    def __getstate__(self) -> dict[str, object]:
        """Without the posteriors, which hold functions."""
        return {key: kept for key, kept in vars(self).items() if "posterior" not in key} | {"_posteriors": {}}

    def _choose_cutoffs(self, pattern: np.ndarray, aim: Aim) -> Cutoffs:
        assert aim.sensitivity is not None
        refit = self.weights(pattern)
        witnesses, scores = self._witnesses(pattern), refit.held_out.copy()
        rows = np.flatnonzero(np.any([*witnesses.values()], axis=0))
        scores[rows] = self.model.with_blanks_doubted(refit, pattern & refit.terms, rows)
        ceiling = logit(risk_ceiling(float(expit(self.model.log_odds)), aim.sensitivity))
        low = min(lowest_to_find(scores, witnesses, aim.sensitivity), ceiling)
        if (reserve := self.reserve) is not None:
            columns = np.repeat(pattern, self.model.layout.widths)
            scores = refit.coefficients[columns] @ reserve.sample.matrix[columns] + refit.intercept
            guaranteed = lowest_to_find(scores, reserve.sample.groups, aim.sensitivity, aim.confidence)
            low = min(ceiling, low + reserve.margin, guaranteed)
        negatives = np.empty(0)
        if aim.review is not None:
            negatives = refit.held_out[self._witnesses(pattern, {"": ~self.model.ill})[""]]
        return cutoffs_from(float(expit(low)), expit(negatives), aim.review)

    def positive_scores(self, pattern: np.ndarray) -> np.ndarray:
        """The held-out scores of the positive cases that stand for a pattern, as its threshold reads them."""
        refit, rows = (
            self.weights(pattern),
            np.flatnonzero(self._witnesses(pattern, {"": self.model.ill})[""]),
        )
        return self.model.with_blanks_doubted(refit, pattern & refit.terms, rows)

    def _witnesses(self, pattern: np.ndarray, groups: Groups | None = None) -> Groups:
        """The past cases that best stand for a pattern, in each group that is given or held to the aim."""
        model, size = self.model, len(self.weights(pattern).held_out)
        shares = model.shares_known(pattern & self.complete.terms, size)
        chosen = {}
        for name, members in (model.sample.groups if groups is None else groups).items():
            usable = members[:size] & (shares > 0)
            least = np.sort(shares[usable])[-ENOUGH:].min(initial=WELL_KNOWN)
            chosen[name] = usable & (shares >= least)
        return chosen


def remembered(memory: dict[object, T], key: object, most: int, work: Callable[[], T]) -> T:
    """Safe among threads, which at worst do the work twice. Unlike `lru_cache`, it can be copied."""
    if (found := memory.get(key)) is None:
        checkpoint()
        if len(memory) >= most:
            memory.clear()
        found = memory[key] = work()
    return found
