"""The default method: a risk from the findings that are known, held to an asked sensitivity."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np
from scipy.special import expit, logit

from casewise.cases.cases import Cases
from casewise.cases.findings import FindingTable
from casewise.cases.folds import present_classes, seed_from, shuffled_rows
from casewise.cases.opinions import Opinions, are_cleared
from casewise.diagnosis.account import Evidence, Explanation, PhotoStatus
from casewise.diagnosis.diagnosis import Diagnosis
from casewise.errors import InputError, warn
from casewise.methods.core.aim import Aim
from casewise.methods.core.aimed import AimedLearner
from casewise.methods.core.base import with_parameters
from casewise.methods.core.cutoffs import decide, groups_to_find, lowest_to_find, set_aside
from casewise.methods.explain.gaps import GapChecks
from casewise.methods.precedent.account import complete_weights, explanations
from casewise.methods.precedent.checklist import ChecklistTerm
from casewise.methods.precedent.declared import contradicted, declared_symbols
from casewise.methods.precedent.design import TrainingSample, first_of_each, lay_out
from casewise.methods.precedent.illustration import illustrations
from casewise.methods.precedent.patterns import PatternModels
from casewise.methods.precedent.photo_account import PastPhotos, photo_statuses, with_photo_accounts
from casewise.methods.precedent.photo_fit import PhotoFit, Worth, fit_photos, with_scores
from casewise.methods.precedent.photo_solver import sample_with
from casewise.methods.precedent.risk import RiskModel
from casewise.methods.precedent.scorer import Scorer
from casewise.methods.precedent.solver import PatternSolver, Reserve
from casewise.methods.precedent.space import Axes, EvidenceSpace, draw_stand_ins
from casewise.methods.precedent.terms import terms_of
from casewise.methods.precedent.tuning import tune
from casewise.rules.rule_file import read_rules
from casewise.threads import one_thread

BREADTH = 2.4  # precedents, as a multiple of the root of the number of cases
REVERSAL_WORK = 500_000_000  # cases times squared columns, over the refits that one case's reversals may take


@with_parameters
class PrecedentClassifier(AimedLearner):
    """Weighs the evidence of the findings that are known, and shows the past cases that are most alike.

    The risk comes from a ridge logistic model, which is fitted on just the findings that are known of a case.
    Each such pattern has its own threshold, so the sensitivity holds for a partly assessed case too. A value
    that clearly goes with the disease does not count against it.

    Parameters
    ----------
    sensitivity : float or None
        The share of positive cases to find, on average. With None, the answer is the likeliest class.
    confidence : float, optional
        Guarantee the sensitivity at this confidence, from positive cases that are set aside.
    review : float, optional
        The specificity asked of a positive answer. Risks between the two thresholds get "review".
    random_state : int, optional
        Seeds the draw of the cases that are set aside.
    pos_label
        The class that must not be missed. It is never guessed: without one, there is no threshold.
    builds_on : dict, optional
        The text of rule files, by name. The score and the call of each are evidence too, if they help.

    Attributes
    ----------
    classes_ : array
        The outcomes, in the order of `predict_proba`.
    threshold_ : float or None
        The risk below which the suspicion is low, for a case with every finding known.

    Examples
    --------
    >>> import pandas as pd
    >>> past = pd.DataFrame({"veil": ["present"] * 40 + ["absent"] * 60, "size": [*range(100, 0, -1)]})
    >>> outcomes = ["melanoma"] * 30 + ["nevus"] * 70
    >>> model = PrecedentClassifier(pos_label="melanoma").fit(past, outcomes)
    >>> model.diagnose(pd.DataFrame({"veil": ["absent"], "size": [None]}))[0].headline
    'Low suspicion of melanoma'
    """

    method_name = "precedent"
    allows_for_unknowns = honours_directions = reads_photos = True

    sensitivity: float | None = 0.95
    confidence: float | None = None
    review: float | None = None
    random_state: Any = 0
    pos_label: Any = None
    builds_on: Mapping[str, str] | None = None

    # Annotated, these would be parameters.
    photo_ = cast(PhotoFit | None, None)
    _with_photo = cast(Scorer | None, None)

    def _fit(self, cases: Cases) -> None:
        aim, kept, reserve = self._checked_aim(cases), cases, None
        order = kept_order = shuffled_rows(cases)
        if aim and aim.sensitivity and aim.confidence:
            kept, reserve = set_aside(cases, aim.sensitivity, aim.confidence, seed_from(self.random_state))
            kept_order = shuffled_rows(kept)
        terms = (*terms_of(kept.table), *self._checklists(kept, kept_order))
        self.layout_, self.sample_, aside = lay_out(terms, kept, kept_order, reserve)

        solvers = {}
        for outcome in _modelled_classes(cases):
            model = self._risk_model(outcome)
            declaring = cases.table if outcome == cases.positive else None
            solvers[outcome] = PatternSolver(model, *tune(model, declaring))
        self.beliefs_ = {outcome: solver.belief for outcome, solver in solvers.items()}
        self.refits_ = {outcome: solver.complete for outcome, solver in solvers.items()}
        positive = None if cases.positive is None else solvers.get(cases.positive)
        self.declared_ = declared_symbols(positive.model, cases.table) if positive else ()
        self.reserve_ = self.cutoffs_ = None
        if aim and positive:
            if reserve and aside:
                self.reserve_ = _reserve(self._scorer_of(solvers), cases, aim, reserve, aside)
                positive.reserve = self.reserve_
            self.cutoffs_ = positive.cutoffs(self.layout_.complete, aim)
            usable = self.sample_.known.any(axis=0) | (not terms)
            self._judge_the_aim(cases, expit(positive.complete.held_out[usable]), positive.model.ill[usable])
        self.photo_ = None
        if positive and kept.table.photos is not None and len(cases.classes) == 2:
            sampled = kept.take(first_of_each(kept, kept_order)[: len(self.sample_)])
            self.photo_ = fit_photos(sampled, positive, aim, reserve)
            if self.photo_.is_too_telling:
                warn("photos-too-telling")
            if aim and reserve and aside and self.photo_.worth == "counted":
                self.photo_ = self._guaranteed(self.photo_, positive, aim, reserve, aside)

        # Past cases are alike by the findings' own evidence, without any checklist's.
        own = [solver.weights(~self.layout_.checklists).coefficients for solver in solvers.values()]
        self._place_precedents(cases, np.column_stack(own), order)

    def _guaranteed(
        self, fit: PhotoFit, findings: PatternSolver, aim: Aim, reserve: Cases, aside: TrainingSample
    ) -> PhotoFit:
        """With those of the cases set aside that have a usable photo."""
        scorer, scores = self._photo_scorer(fit, findings), fit.scores_of(reserve.table)
        rows = np.flatnonzero(~np.isnan(scores))
        scored = replace(reserve, table=with_scores(reserve.table, scores)).take(rows)
        sample = sample_with(aside, rows, scorer.layout, scores[rows])
        return replace(fit, reserve=_reserve(scorer, self.cases_, aim, scored, sample))

    def _photo_scorer(self, fit: PhotoFit, findings: PatternSolver) -> Scorer:
        solver = fit.solver(findings)
        return Scorer(self.training_, solver.model.layout, {solver.model.outcome: solver}, self.declared_)

    def _place_precedents(self, cases: Cases, coefficients: np.ndarray, order: np.ndarray) -> None:
        self.axes_ = Axes.fit(self.layout_, coefficients, cases.table)
        self.n_precedents_ = max(1, min(round(BREADTH * math.sqrt(len(cases))), len(cases) // 3))
        self.stand_ins_ = draw_stand_ins(cases.table, order)

    def _checklists(self, cases: Cases, order: np.ndarray) -> Iterator[ChecklistTerm]:
        if not self.builds_on:
            return
        if not isinstance(self.builds_on, Mapping) or not all(
            isinstance(t, str) for t in self.builds_on.values()
        ):
            raise InputError(
                "precedent cannot build on {given}.",
                repr(self.builds_on),
                remedy="builds_on must give the text of rule files by name.",
            )
        if cases.positive is None:
            raise InputError("To build on a checklist needs a positive class.")
        for name, text in sorted(self.builds_on.items()):
            term = ChecklistTerm.of(name, read_rules(text, cases, name), cases, cases.positive)
            if against := contradicted(term, cases.table.take(order)):
                warn("checklist-contradicted", name, against[0])
            else:
                yield term

    def _prepare(self) -> None:
        self._scorer = self._scorer_of(self._pattern_models())
        self._aim = None if self.cutoffs_ is None else Aim(self.sensitivity, self.confidence, self.review)
        if self.has_cases:
            self._space = EvidenceSpace(self.axes_, self.cases_, self.stand_ins_)
        self._with_photo = None
        if self.photo_ and self.photo_.worth == "counted":
            self._with_photo = self._photo_scorer(self.photo_, self.solver())
        self._past_photos = PastPhotos(self.cases_) if self.photo_ and self.has_cases else None

    def _pattern_models(self) -> Mapping[int, PatternModels]:
        """By class. Nothing else reads `sample_`, `beliefs_`, `refits_` or `reserve_` once it is fitted."""
        return {
            outcome: PatternSolver(self._risk_model(outcome), belief, self.refits_[outcome], self.reserve_)
            for outcome, belief in self.beliefs_.items()
        }

    def solver(self) -> PatternSolver:
        """Of the positive class."""
        solver = self._scorer.risks[self._scorer.subject]
        assert isinstance(solver, PatternSolver)
        return solver

    def _risk_model(self, outcome: int) -> RiskModel:
        return RiskModel(self.layout_, self.sample_, outcome, self.training_.class_shares[outcome])

    def _scorer_of(self, models: Mapping[int, PatternModels]) -> Scorer:
        return Scorer(self.training_, self.layout_, models, self.declared_)

    def assess(self, queries: FindingTable) -> Opinions:
        """With an aim, the rule of what may be cleared is part of the method."""
        return self.own_opinions(queries) if self._aim is None else self.advise(queries)

    def most_unassessed_tried(self, unassessed: Sequence[str]) -> int:
        terms = np.array([term.finding not in unassessed for term in self._scorer.layout.terms], dtype=bool)
        work = sum(models.work(terms) for models in self._scorer.risks.values()) or 1
        return min(max(1, REVERSAL_WORK // work), super().most_unassessed_tried(unassessed))

    def _trust(self, queries: FindingTable, risks: np.ndarray, aim: Aim) -> tuple[np.ndarray, np.ndarray]:
        if self._aim is None:  # no threshold follows the findings that are known
            return GapChecks(self).cannot_matter(queries), risks
        skilled, upper = np.empty(len(queries), dtype=bool), np.empty(len(queries))
        for scorer, rows, table in self._by_scorer(queries):
            skilled[rows], upper[rows] = scorer.trust(table, risks[rows], aim)
        return skilled, upper

    def _by_scorer(self, queries: FindingTable) -> list[tuple[Scorer, np.ndarray, FindingTable]]:
        """The cases whose photo counts, and the others: each with what scores them, and their rows."""
        if self.photo_ is None or self._with_photo is None or queries.photos is None:
            return [(self._scorer, np.arange(len(queries)), queries)]
        scores = self.photo_.scores_of(queries)
        parts = (
            (self._scorer, np.flatnonzero(np.isnan(scores)), queries),
            (self._with_photo, np.flatnonzero(~np.isnan(scores)), with_scores(queries, scores)),
        )
        return [
            (scorer, rows, table if len(rows) == len(table) else table.take(rows))
            for scorer, rows, table in parts
            if len(rows)
        ]

    def _doubts_photos(self) -> bool:
        return bool(self.photo_ and self.photo_.is_too_telling)

    def _needs_photo(self, queries: FindingTable, asked: np.ndarray, aim: Aim) -> np.ndarray:
        needs = np.zeros(len(queries), dtype=bool)
        if self._with_photo and queries.photos and len(rows := np.flatnonzero(asked & queries.photos.known)):
            bare = queries.take(rows).with_photos(None)
            alone = self._vetted(bare, self._opinions(bare, self._aim and aim), aim)
            needs[rows] = ~are_cleared(alone.answers, self.training_.positive)
        return needs

    def _assess(self, queries: FindingTable) -> Opinions:
        return self._opinions(queries, self._aim)

    def _opinions(self, queries: FindingTable, aim: Aim | None) -> Opinions:
        probabilities = np.empty((len(queries), len(self.training_.classes)))
        answers = np.empty(len(queries), dtype=int)
        for scorer, rows, table in self._by_scorer(queries):
            opinions, cutoffs = scorer.assess(table, aim)
            if aim is not None and self.training_.positive is not None:
                opinions = decide(opinions, self.training_.positive, *cutoffs)
            probabilities[rows], answers[rows] = opinions.probabilities, opinions.answers
        return Opinions(probabilities, answers)

    def _answers_at(self, queries: FindingTable, sensitivities: Sequence[float]) -> list[np.ndarray]:
        aims = (Aim(asked, None, self.review) for asked in sensitivities)
        return [self._vetted(queries, self._opinions(queries, aim), aim).answers for aim in aims]

    def _explain(self, queries: FindingTable, opinions: Opinions) -> Iterator[Explanation]:
        by_row: dict[int, Explanation] = {}
        for scorer, rows, table in self._by_scorer(queries):
            own = Opinions(opinions.probabilities[rows], opinions.answers[rows])
            by_row.update(zip(rows.tolist(), explanations(scorer, self._aim, table, own), strict=True))
        return (by_row[row] for row in range(len(queries)))

    @one_thread()
    def explain(self, queries: FindingTable, as_assessed: bool = False) -> list[Diagnosis]:
        diagnoses = super().explain(queries, as_assessed)
        if self.photo_ is None:
            return diagnoses
        ask = self.assess if as_assessed else self.advise
        return [*with_photo_accounts(diagnoses, queries, self.photo_, self.training_, ask, self._past_photos)]

    def photo_statuses(self, queries: FindingTable) -> list[PhotoStatus]:
        """Whether each case's photo counts, or why not. Empty if the model was given no photos."""
        return photo_statuses(self.photo_, queries, self.training_.table) if self.photo_ else []

    @property
    def photo_status(self) -> Worth | None:
        """Whether photos count at all; None if the model was given none."""
        return self.photo_.worth if self.photo_ else None

    def _illustrate(self, queries: FindingTable, opinions: Opinions) -> Iterator[Explanation]:
        return illustrations(self._scorer, self._space, self.n_precedents_, queries, opinions)

    def checklists_weighed(self) -> list[str]:
        layout = self._scorer.layout
        weights = self._scorer.risks[self._scorer.subject].weights(layout.complete)
        counts = layout.by_term(np.abs(weights.coefficients)) > 1e-9
        return sorted(layout.terms[at].finding for at in np.flatnonzero(counts & layout.checklists))

    def weights(self) -> tuple[float, tuple[Evidence, ...]]:
        """The intercept and each value's evidence, in log odds, for a case with every finding known."""
        return complete_weights(self._scorer, (self.cases_ if self.has_cases else self.training_).table)


def _modelled_classes(cases: Cases) -> list[int]:
    """Each class that has a case; of two, one is enough."""
    present = present_classes(cases).tolist()
    if len(present) > 2:
        return present
    return [at for at in present if at == cases.positive] or present[1:]


def _reserve(scorer: Scorer, cases: Cases, aim: Aim, reserve: Cases, aside: TrainingSample) -> Reserve:
    """Where past cases have blanks, new ones like them come in many patterns, which one bound must cover."""
    assert aim.sensitivity is not None
    if all(column.known.all() for column in cases.table):
        return Reserve(aside, math.inf)
    opinions, cutoffs = scorer.assess(reserve.table, replace(aim, confidence=None))
    margins = logit(opinions.probabilities[:, reserve.positive]) - logit(cutoffs[0])
    return Reserve(aside, lowest_to_find(margins, groups_to_find(reserve), aim.sensitivity, aim.confidence))
