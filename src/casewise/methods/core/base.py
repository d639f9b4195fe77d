"""What every method shares: scikit-learn's contract, and the frame of a diagnosis."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import or_
from typing import Any, ClassVar, Self, TypeVar, dataclass_transform

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from casewise.cases.cases import Cases, TrainingSummary
from casewise.cases.findings import FindingTable
from casewise.cases.opinions import NO_OPINION, REVIEW, Advice, Opinions, are_cleared, leaders, status_of
from casewise.cells.frames import as_frame, has_names, infer_table, read_frame
from casewise.diagnosis.account import Explanation
from casewise.diagnosis.clearing import Facts, objections, photo_is_not_enough
from casewise.diagnosis.diagnosis import Diagnosis
from casewise.errors import InputError, warn
from casewise.methods.core.aim import AIM, Aim
from casewise.methods.core.cutoffs import has_skill
from casewise.methods.core.labels import labelled_cases, lost_positive, position_of
from casewise.methods.encoding.overlap import OverlapIndex
from casewise.methods.explain.alternatives import Alternatives
from casewise.methods.explain.cautions import (
    broken_promises,
    cautions,
    sign_caution,
    with_interval,
    with_threshold,
)
from casewise.methods.explain.differential import Subtypes, with_differentials
from casewise.methods.explain.gaps import GapChecks
from casewise.methods.explain.probes import Prober
from casewise.methods.explain.unseen import (
    Novelty,
    assessed_findings,
    has_usable_finding,
    unseen_values,
    unusual_values,
)
from casewise.methods.explain.warning_signs import fit_warning_signs, shows_any, signs_shown
from casewise.notices import Notice, Place, together
from casewise.rules.conditions import Condition
from casewise.stopping import checkpoint
from casewise.threads import one_thread

Kind = TypeVar("Kind")

MOST_UNASSESSED_TRIED = 40  # in the search for reversals
# Fitted when first needed, since most fits are those of a validation, which needs few of them.
_TO_ADVISE, _TO_DIAGNOSE = ("warning_signs_", "alternatives_"), ("differential_", "novelty_")


@dataclass(frozen=True)
class Summary:
    """What a fitted model has to show in a report."""

    text: str = ""  # the tree, the rules or the evolved rule, as printed
    curves: tuple[tuple[float, ...], ...] = ()  # a search's best fitness by generation, a curve a run


def withheld_answer(positive: int, aim: Aim) -> int:
    """For a case that may not be cleared. A review band promises the specificity of a positive answer."""
    return positive if aim.review is None else REVIEW


@dataclass_transform(eq_default=False)
def with_parameters(method: type[Kind]) -> type[Kind]:
    """Make the class's annotated attributes its parameters. Its `repr` stays that of scikit-learn."""
    return dataclass(eq=False, repr=False)(method)


class Learner(ClassifierMixin, BaseEstimator):
    """The base of every method. Each writes `_fit` and `_assess`, and may add `_explain` and `_illustrate`.

    Attributes that end in an underscore are the fitted model, and are plain data that a casebook can store:
    numbers, text, arrays, tuples, dicts, frozen dataclasses and other learners. `_prepare` only builds
    indexes of them, whose names start with an underscore.

    What answers is kept apart from what illustrates. The verdict, the risk, the cautions and the evidence
    come from what was fitted and from `training_`, which has no patient's row. The rows are in `cases_`, and
    only add the precedents: a model without that attribute answers all the same. The exceptions are the
    methods that answer by the past cases themselves, such as `knn`.
    """

    method_name: ClassVar[str]
    allows_for_unknowns: ClassVar[bool] = False  # its risk and its aim hold for whichever findings are known
    honours_directions: ClassVar[bool] = False  # it never goes against `raises`, `lowers` or `direction`
    needs_cases: ClassVar[bool] = True  # if not, it answers from what it was given, with any cases or none
    gives_risk: ClassVar[bool] = True  # if not, its probabilities are NaN, and its diagnoses have none
    reads_photos: ClassVar[bool] = False  # if not, it never sees them, nor do its members
    pos_label: Any
    training_: TrainingSummary
    cases_: Cases
    doubts_: tuple[Notice, ...]  # why the model cannot keep its promise, which every low answer repeats
    has_skill_: bool  # false once held-out cases have shown none
    _overlap: OverlapIndex | None

    def _fit(self, cases: Cases) -> None:
        """Learn from cases of at least two classes; a class may have no case. Check parameters here."""
        raise NotImplementedError

    def _prepare(self) -> None:
        """Build what is derived from the fitted model, after fitting and after opening."""

    def _assess(self, queries: FindingTable) -> Opinions:
        """Answer for cases whose columns are those of `training_`, though their levels may be others."""
        raise NotImplementedError

    def _explain(self, queries: FindingTable, opinions: Opinions) -> Iterator[Explanation]:
        """For each case, the fields of its `Diagnosis` that are particular to the method."""
        return ({} for _ in range(len(queries)))

    def _illustrate(self, queries: FindingTable, opinions: Opinions) -> Iterator[Explanation]:
        """As `_explain`, for the fields that come from `cases_`. They are laid over the others."""
        return ({} for _ in range(len(queries)))

    def _trust(self, queries: FindingTable, risks: np.ndarray, aim: Aim) -> tuple[np.ndarray, np.ndarray]:
        """For each case that the method would clear: `Facts.has_skill` and `Facts.upper`."""
        if self.allows_for_unknowns:
            return np.ones(len(queries), dtype=bool), risks
        return GapChecks(self).cannot_matter(queries), risks

    def _needs_photo(self, queries: FindingTable, asked: np.ndarray, aim: Aim) -> np.ndarray:
        """For each case that the method would clear: `Facts.needs_photo`, if it is `asked` of that case."""
        return np.zeros(len(queries), dtype=bool)

    def _doubts_photos(self) -> bool:
        return False

    def _doubt(self, doubt: Notice) -> None:
        """In `_fit`: warn now, and again in every low answer."""
        warn(doubt)
        self.doubts_ += (doubt,)

    def _doubt_skill(self, scores: np.ndarray, ill: np.ndarray) -> None:
        """In `_fit`: clear nobody, unless held-out scores clearly put the ill above the others."""
        if not has_skill(scores, ill):
            self.has_skill_ = False
            self._doubt(Notice("no-skill-in-fit", len(ill)))

    def summary(self) -> Summary:
        return Summary()

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Learn from past cases.

        Parameters
        ----------
        X : DataFrame or array
            Text and categories are symbols, ordered categories are orders, and cells that hold sets or lists
            are sets. NaN and None are unknown. The index gives the precedents' ids.
        y : array
            The outcomes.
        groups : array, optional
            Each case's patient, so that inner validation keeps a patient's rows together.
        """
        frame = as_frame(X)
        self.fit_cases(labelled_cases(infer_table(frame), y, groups, type(self).__name__))
        if not has_names(frame):
            del self.feature_names_in_
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Always a class. Without an answer: the positive one if declared, else the commonest of the tied."""
        self._require_positive()
        opinions = self.assess(self._read(X, warn_of_unseen=True))
        tied_counts = np.where(leaders(opinions.probabilities), self.training_.class_counts, -1)
        fallback = tied_counts.argmax(axis=1) if self.training_.positive is None else self.training_.positive
        return self.classes_[np.where(opinions.answers >= 0, opinions.answers, fallback)]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's probability, in the order of `classes_`."""
        return self.assess(self._read(X, warn_of_unseen=True)).probabilities

    @one_thread()
    def diagnose(self, X: Any) -> list[Diagnosis]:
        """An explained answer for each case."""
        self._require_positive()
        queries = self._read(X, warn_of_unseen=False)
        return self.with_changes(queries, self.verdicts(queries))

    @one_thread()
    def verdicts(self, queries: FindingTable) -> list[Diagnosis]:
        """`diagnose` without what would change the answer, which is most of the work."""
        queries = queries.select(self.training_.table.names)
        diagnoses = with_differentials(self.explain(queries), queries, self.differential_)
        oddities = unusual_values(queries, self.training_)
        if self.has_cases:
            self._overlap = self._overlap or OverlapIndex(self.cases_, self.novelty_.coder)
            for row, warning in self.novelty_.warnings(queries, self._overlap):
                oddities[row].insert(0, warning)
        backward: list[list[Notice]] = [[]] * len(queries)
        if not self.honours_directions:
            backward = Prober(self).against_directions(queries, diagnoses)
        cautioned = []
        for diagnosis, odd, against in zip(diagnoses, oddities, backward, strict=True):
            # Warning signs lead. Cautions about one finding follow, as a slip there may explain the others.
            own = sorted((*diagnosis.cautions, *odd, *against), key=lambda told: "finding" not in told.parts)
            distinct = dict.fromkeys((*sign_caution(diagnosis), *own))
            cautioned.append(replace(diagnosis, cautions=tuple(distinct)))
        return cautioned

    @one_thread()
    def with_changes(self, queries: FindingTable, verdicts: Sequence[Diagnosis]) -> list[Diagnosis]:
        """The rest of `diagnose`."""
        return Prober(self).with_changes(queries.select(self.training_.table.names), verdicts)

    @one_thread()
    def fit_cases(self, cases: Cases) -> Self:
        """`fit`, for cases that are already read. Without a `pos_label`, theirs is the positive class."""
        present = [label for label, count in zip(cases.classes, cases.class_counts, strict=True) if count]
        if not present and self.needs_cases:
            raise InputError("There are no cases to learn from yet.")
        if len(present) < 2 and self.needs_cases:
            raise InputError(
                "The cases have only one class, {present!r}. Add cases of another outcome.", present
            )
        if self.pos_label is not None:
            cases = replace(cases, positive=position_of(self.pos_label, cases.classes))
        self.n_features_in_ = len(cases.table.columns)
        self.feature_names_in_ = np.array(cases.table.names, dtype=object)
        self.classes_ = np.array(cases.classes)
        self.cases_ = (cases if self.reads_photos else cases.with_photos(None)).for_learning()
        self.training_ = TrainingSummary.of(self.cases_)
        for name in (*_TO_ADVISE, *_TO_DIAGNOSE):
            self.__dict__.pop(name, None)
        self.doubts_, self.has_skill_ = (), True
        self._fit(self.cases_)
        return self.ready()

    @cached_property
    def warning_signs_(self) -> tuple[Condition, ...]:
        return fit_warning_signs(self.cases_)

    @cached_property
    def alternatives_(self) -> Alternatives:
        return Alternatives.fit(self.cases_, self.training_)

    @cached_property
    def differential_(self) -> tuple[Subtypes, ...]:
        """One for each class."""
        return tuple(Subtypes.fit(self.cases_, position) for position in range(len(self.classes_)))

    @cached_property
    def novelty_(self) -> Novelty:
        return Novelty.fit(self.cases_)

    def finish_fitting(self, to_diagnose: bool = True) -> None:
        """Fit now what would wait until it is needed. A member or another opinion never has to diagnose."""
        for name in (*_TO_ADVISE, *_TO_DIAGNOSE * to_diagnose) if self.has_cases else ():
            getattr(self, name)

    @property
    def has_cases(self) -> bool:
        return hasattr(self, "cases_")

    def ready(self) -> Self:
        """Make a model whose fitted attributes are set able to answer."""
        self._overlap = None
        self._prepare()
        return self

    def assess(self, queries: FindingTable) -> Opinions:
        """The answers of `predict` and `validate`. Those of the papers' methods are as published."""
        return self.own_opinions(queries)

    @one_thread()
    def own_opinions(self, queries: FindingTable) -> Opinions:
        """The method's own answers. With no opinion, the probabilities are the classes' shares."""
        checkpoint()
        queries = queries.select(self.training_.table.names)
        opinions = self._assess(queries)
        answers = np.where(has_usable_finding(queries, self.training_.table), opinions.answers, NO_OPINION)
        silent = (answers == NO_OPINION)[:, np.newaxis]
        return Opinions(np.where(silent, self.training_.class_shares, opinions.probabilities), answers)

    @one_thread()
    def advise(self, queries: FindingTable) -> Advice:
        """The answers of `diagnose`: the method's own, but no case is cleared that the rule objects to."""
        return self._vetted(queries.select(self.training_.table.names), self.own_opinions(queries), self.aim)

    def _vetted(self, queries: FindingTable, opinions: Opinions, aim: Aim) -> Advice:
        positive, answers = self.training_.positive, opinions.answers.copy()
        reasons = np.full(len(answers), "", dtype=object)
        if positive is not None and len(rows := np.flatnonzero(are_cleared(answers, positive))):
            low, risks = queries.take(rows), opinions.probabilities[rows, positive]
            trusted, upper = self._trust(low, risks, aim)
            facts = Facts(
                risk=risks,
                upper=upper,
                usual=float(self.training_.class_shares[positive]),
                sensitivity=aim.sensitivity,
                has_skill=trusted & self.has_skill_,
                share_assessed=GapChecks(self).share_filled(low),
                has_warning_sign=shows_any(self.warning_signs_, low),
                doubts_photos=self._doubts_photos(),
            )
            needs_photo = self._needs_photo(low, np.asarray(photo_is_not_enough(facts)), aim)
            reasons[rows] = objections(replace(facts, needs_photo=needs_photo))
            answers[reasons != ""] = withheld_answer(positive, aim)
        return Advice(opinions.probabilities, answers, reasons)

    def unseen_values(self, queries: FindingTable) -> dict[int, list[Notice]]:
        """By row, a warning for each symbol or member of a set that the model does not know."""
        return unseen_values(queries, self.training_.table)

    def most_unassessed_tried(self, unassessed: Sequence[str]) -> int:
        """Of a case's unassessed findings, how many the search for reversals can afford."""
        return MOST_UNASSESSED_TRIED

    @one_thread()
    def explain(self, queries: FindingTable, as_assessed: bool = False) -> list[Diagnosis]:
        """Each answer with the method's own account of it. `as_assessed` takes the answers of `assess`."""
        training = self.training_
        queries = queries.select(training.table.names)
        opinions = self.assess(queries) if as_assessed else self.advise(queries)
        advice = Advice.of(opinions)
        unseen, assessed = self.unseen_values(queries), assessed_findings(queries, training)
        has_any = has_usable_finding(queries, training.table)
        signs = signs_shown(self.warning_signs_, queries)
        little_known = GapChecks(self).little_known(queries, advice)
        has_risk = training.positive is not None and self.gives_risk
        prevalence = float(training.class_shares[training.positive]) if has_risk else None
        explanations = self._explain(queries, opinions)
        if self.has_cases:
            explanations = map(or_, explanations, self._illustrate(queries, opinions))
        diagnoses = []
        for row, fields in enumerate(explanations):
            answer = int(opinions.answers[row])
            unassessed = tuple(name for name, rows in assessed.items() if not rows[row])
            diagnosis = Diagnosis(
                id=str(queries.ids[row]),
                method=self.name,
                answer=training.classes[answer] if answer >= 0 else None,
                status=status_of(answer),
                probabilities=self._by_class(opinions.probabilities[row]) if self.gives_risk else {},
                positive=training.positive_label,
                assessed=len(assessed) - len(unassessed),
                unassessed=unassessed,
                little_known=bool(little_known[row]),
                objection=advice.objections[row] or None,
                warning_signs=signs[row],
                prevalence=prevalence,
                past_prevalence=prevalence,
                **(fields if has_any[row] else {"grounds": (Notice("No finding of this case is known."),)}),
            )
            if isinstance(opinions, Advice):
                diagnosis = with_threshold(diagnosis, self.aim.sensitivity)
            promises = broken_promises(diagnosis, training, self.doubts_, self.has_skill_, self.needs_cases)
            of_case = cautions(diagnosis, self.allows_for_unknowns)
            told = (*unseen.get(row, ()), *diagnosis.cautions, *of_case, *promises)
            diagnoses.append(replace(with_interval(diagnosis), cautions=tuple(dict.fromkeys(told))))
        return diagnoses

    @property
    def aim(self) -> Aim:
        return Aim(*(getattr(self, name, None) for name in AIM))

    @property
    def name(self) -> str:
        return self.method_name

    def _by_class(self, amounts: np.ndarray) -> dict[Any, Any]:
        return dict(zip(self.training_.classes, amounts.tolist(), strict=True))

    def _require_positive(self) -> None:
        """An answer that had quietly dropped the aim would miss cases that the user asked to find."""
        check_is_fitted(self)
        if self.pos_label is not None and self.training_.positive is None:
            raise InputError(lost_positive(self.pos_label, self.training_.classes))

    def _read(self, X: Any, warn_of_unseen: bool) -> FindingTable:
        check_is_fitted(self)
        queries = X if isinstance(X, FindingTable) else self._read_frame(as_frame(X))
        if warn_of_unseen and (unseen := self.unseen_values(queries)):
            row = min(unseen)
            others = len(unseen) - 1
            more = Notice("{count} more {row has|rows have} such values.", others) if others else None
            warn(together(unseen[row][0], more).at(Place("Row {row}", str(queries.ids[row]))))
        return queries

    def _read_frame(self, frame: pd.DataFrame) -> FindingTable:
        by_name = hasattr(self, "feature_names_in_") and has_names(frame)
        if not by_name and frame.shape[1] != self.n_features_in_:
            raise InputError(
                "X has {given} features, but {kind} is expecting {expected} features as input.",
                frame.shape[1],
                type(self).__name__,
                self.n_features_in_,
            )
        names = getattr(self, "feature_names_in_", [f"x{index}" for index in range(self.n_features_in_)])
        return read_frame(frame, self.training_.table.select(names).findings, by_name)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.categorical = tags.input_tags.allow_nan = True
        return tags
