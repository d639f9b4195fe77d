"""A score card learned from the cases, with the cut-off for an asked sensitivity."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from casewise.cases.cases import Cases
from casewise.cases.findings import UNKNOWN, FindingTable
from casewise.cases.folds import assign_folds, class_order, seed_from, splits
from casewise.cases.opinions import Opinions
from casewise.diagnosis.account import Explanation
from casewise.diagnosis.clearing import Facts, objections
from casewise.errors import warn
from casewise.methods.core.base import with_parameters
from casewise.methods.core.cutoffs import (
    aim_cautions,
    at_prevalence,
    check_aim,
    groups_to_find,
    lowest_to_find,
    set_aside,
)
from casewise.methods.core.parameters import require_whole
from casewise.methods.discovery.card.checklist import item_sentences
from casewise.methods.discovery.card.risk import ScoreRisk, line_fit
from casewise.methods.discovery.card.search import CardSearch
from casewise.methods.discovery.rule_learner import RuleLearner, sample_to_search
from casewise.notices import Notice, phrase
from casewise.output.pages import render
from casewise.rules.conditions import Condition, Rule
from casewise.rules.points import Item, items_met, possible_scores, score_range, score_text
from casewise.rules.rule_book import FOR_REVIEW, SCORE, RuleBook

INNER_FOLDS = 5
MOST_ITEMS = 30


@with_parameters
class PointsClassifier(RuleLearner):
    """Adds up the points of a few items, and answers the positive class from a cut-off.

    A card fits the cases that it was chosen on better than new ones. Inner cross-validation measures by how
    much, and that lowers the cut-off and flattens the risks.

    With unknown findings the score is a range, and a case is undecided unless all of it is on one side of the
    cut-off. A symbol's value that no past case had counts as unknown.

    Parameters
    ----------
    max_items : int
        The most lines that give points. Each gives from 1 to 5.
    sensitivity : float
        The least share of new positive cases to find, on average.
    random_state : int, optional
        Seeds the inner folds.
    confidence : float, optional
        Guarantee the sensitivity at this confidence, from positive cases that are set aside.
    review : float, optional
        The specificity asked of a positive answer. Scores between the card's two cut-offs get "review".
    pos_label
        The class that must not be missed. It is never guessed: without one, `fit` warns, the points count
        for the rarest class, and the cut-off is where that becomes the likeliest.

    Attributes
    ----------
    card_ : str
        The card as a rule file, which gives the model's answers.
    cutoff_ : int
        The least score that is not cleared.
    alarm_cutoff_ : int
        The least score that is suspicious. It is higher than `cutoff_` only with `review`.
    risks_ : Series
        The risk at each score that the card can give.

    Examples
    --------
    >>> import pandas as pd
    >>> from casewise import PointsClassifier
    >>> past = pd.DataFrame({"veil": ["present", "absent"] * 20, "site": ["back"] * 40})
    >>> model = PointsClassifier(pos_label="melanoma").fit(past, ["melanoma", "nevus"] * 20)
    >>> print(model.card_)
    1 point if veil = present
    if score >= 1 then melanoma
    otherwise nevus
    """

    method_name = "points"
    allows_for_unknowns = honours_directions = True

    max_items: int = 8
    sensitivity: float = 0.9
    random_state: Any = 0
    pos_label: Any = None
    confidence: float | None = None
    review: float | None = None

    def _fit(self, cases: Cases) -> None:
        require_whole("max_items", self.max_items, 1, MOST_ITEMS)
        check_aim(self.sensitivity, self.confidence, self.review)
        seed = seed_from(self.random_state)
        present = [at for at in class_order(cases).tolist() if cases.class_counts[at]]
        self.target_ = present[-1] if cases.positive is None else cases.positive
        self.otherwise_ = cases.classes[next(at for at in present if at != self.target_)]
        kept, reserve = cases, None
        if self.confidence is not None and cases.positive is not None:
            kept, reserve = set_aside(cases, self.sensitivity, self.confidence, seed)
            kept = at_prevalence(kept, cases.class_shares[cases.positive], seed)
        searched = replace(sample_to_search(kept, seed), positive=self.target_)
        self.items_ = CardSearch(searched).items(self.max_items)
        log_odds, standings = self._held_out(searched, seed)

        tested, ill = ~np.isnan(log_odds), searched.outcomes == self.target_
        shrinkage = np.clip(line_fit(log_odds[tested], ill[tested])[1], 0, 1) if tested.any() else 0
        met, all_ill = items_met(self.items_, kept.table), kept.outcomes == self.target_
        self.risk_ = ScoreRisk.fit(_points(self.items_), met, all_ill).shrunk(float(shrinkage), met, all_ill)
        if cases.positive is None:
            warn("no-positive-class", "points")
            scores = possible_scores(self.items_, cases.table)
            likeliest = self._probabilities(self.risk_.at(scores)).argmax(axis=1) == self.target_
            self.cutoff_ = self.alarm_cutoff_ = int(scores[likeliest].min(initial=scores.max() + 1))
            return
        for caution in aim_cautions(cases, self.sensitivity):
            self._doubt(caution)
        self._doubt_skill(log_odds[tested], ill[tested])
        self.cutoff_ = self._cutoff(searched, standings, reserve)
        self.alarm_cutoff_ = max(self.cutoff_, self._alarm_cutoff(kept))
        if self.cutoff_ == 0:
            warn("all-positive", self.sensitivity)

    def _held_out(self, cases: Cases, seed: int) -> tuple[np.ndarray, np.ndarray]:
        """Each case's log odds and standing by a card found without it, or else NaN and the lowest."""
        log_odds, standings = np.full(len(cases), np.nan), np.full(len(cases), -np.inf)
        ill = cases.outcomes == self.target_
        for training, held_out in splits(assign_folds(cases, INNER_FOLDS, seed)):
            if len(set(ill[training])) == 2:
                items = CardSearch(cases.take(training)).items(self.max_items)
                log_odds[held_out] = held_out_log_odds(items, cases, training, held_out)
                lows = score_range(items, cases.table)[0]
                standings[held_out] = _standing(lows[held_out], lows[training][ill[training]])
        return log_odds, standings

    def _cutoff(self, cases: Cases, standings: np.ndarray, reserve: Cases | None) -> int:
        """The highest that finds enough of the past positives, and would have of the held-out ones.

        A case counts by the least that it could score, so the aim holds however many findings are assessed.
        The card as printed must give the answers, so it clears no score that the rule of clearing would not.
        """
        groups, lows = groups_to_find(cases), score_range(self.items_, cases.table)[0]
        highest = lowest_to_find(lows, groups, self.sensitivity)
        if reserve is not None:
            reserved = score_range(self.items_, reserve.table)[0]
            guaranteed = lowest_to_find(reserved, groups_to_find(reserve), self.sensitivity, self.confidence)
            highest = min(highest, guaranteed)
        scores = np.arange(math.floor(max(highest, 0)) + 1)
        needed = lowest_to_find(standings, groups, self.sensitivity)
        too_low = _standing(scores, lows[cases.outcomes == self.target_]) < needed
        risks, usual = self.risk_.at(scores), float(self.training_.class_shares[self.target_])
        facts = Facts(
            risks, risks, usual, self.sensitivity, self.has_skill_, share_assessed=1, has_warning_sign=False
        )
        return int((too_low & (objections(facts) == ""))[:-1].sum())

    def _alarm_cutoff(self, cases: Cases) -> int:
        """The least score that so few of the other cases could reach as `review` allows."""
        highs = score_range(self.items_, cases.table)[1][cases.outcomes != self.target_]
        if self.review is None or not self.items_ or not len(highs):
            return 0
        return int(np.quantile(highs, self.review, method="higher")) + 1

    def _prepare(self) -> None:
        label = self.training_.classes[self.target_]
        if not self.items_:
            self._book = RuleBook(self.training_.classes, (), self.otherwise_ if self.cutoff_ else label)
            return
        low, high = float(self.cutoff_), float(self.alarm_cutoff_)
        cutoffs = [Rule((Condition(SCORE.name, ">=", high),), label)]
        if low < high:
            cutoffs.append(Rule((Condition(SCORE.name, "between", (low, high)),), FOR_REVIEW))
        self._book = RuleBook(self.training_.classes, (), self.otherwise_, self.items_, cutoffs)

    @property
    def cutoffs_in_words(self) -> str:
        if self.alarm_cutoff_ > self.cutoff_:
            return phrase("{cutoff}, with review below {alarm}", self.cutoff_, self.alarm_cutoff_)
        return str(self.cutoff_)

    @property
    def card_(self) -> str:
        return str(self.book)

    @property
    def risks_(self) -> pd.Series:
        scores = possible_scores(self.items_, self.training_.table)
        return pd.Series(self.risk_.at(scores), pd.Index(scores.astype(int), name="score"), name="risk")

    def scores(self, queries: FindingTable) -> tuple[np.ndarray, np.ndarray]:
        """The least and the most that each case could score."""
        return score_range(self.items_, self._trusted(queries))

    def _trusted(self, queries: FindingTable) -> FindingTable:
        """A mistyped sign would otherwise score nothing, and reassure."""
        past = self.training_.table
        columns = (
            replace(own, data=np.where(own.codes_in(past[own.name].keys) == UNKNOWN, UNKNOWN, own.data))
            if own.kind == "symbol"
            else own
            for own in queries.select(past.names)
        )
        return FindingTable(tuple(columns), queries.ids)

    def _probabilities(self, risks: np.ndarray) -> np.ndarray:
        """The other classes share the rest as in the past cases. The one that is answered leads in a tie."""
        lead = 1e-6 * np.array([label == self.otherwise_ for label in self.training_.classes])
        shares = np.tile(self.training_.class_shares + lead, (len(risks), 1))
        return Opinions.from_risk(shares, self.target_, risks, risks > 0).probabilities

    def _assess(self, queries: FindingTable) -> Opinions:
        queries = self._trusted(queries)
        risks = expit(self.risk_.log_odds(items_met(self.items_, queries)))
        return Opinions(self._probabilities(risks), self.book.judge(queries).answers)

    def _explain(self, queries: FindingTable, opinions: Opinions) -> Iterator[Explanation]:
        met = items_met(self.items_, self._trusted(queries))
        for own, low, high in zip(met, *self.scores(queries), strict=True):
            told = Notice(
                "Its score is {score}, and the card's cut-off is {cutoff}.",
                score_text(low, high),
                self.cutoffs_in_words,
            )
            told = told if self.items_ else Notice("No finding earned a place on the card.")
            yield {"grounds": (told, *item_sentences(self.items_, own))}

    def _repr_html_(self) -> str | None:
        return (
            render("methods/discovery/templates/card.html", model=self) if hasattr(self, "items_") else None
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # one card tells only one class from the others
        return tags


def held_out_log_odds(
    items: tuple[Item, ...], cases: Cases, training: np.ndarray, held_out: np.ndarray
) -> np.ndarray:
    """Beside those of the training cases' prevalence, so that the folds' can be pooled."""
    met, ill = items_met(items, cases.table), cases.outcomes[training] == cases.positive
    return ScoreRisk.fit(_points(items), met[training], ill).log_odds(met[held_out]) - logit(ill.mean())


def _points(items: tuple[Item, ...]) -> np.ndarray:
    return np.array([item.points for item in items])


def _standing(scores: np.ndarray, positives: np.ndarray) -> np.ndarray:
    """A scale that all cards share: the share of their own positive cases that score no higher.

    Below them all, it is the points short of the lowest, as a negative number.
    """
    if not len(positives):
        return np.zeros(len(scores))
    shares = np.searchsorted(np.sort(positives), scores, side="right") / len(positives)
    return np.where(shares > 0, shares, scores - positives.min())
