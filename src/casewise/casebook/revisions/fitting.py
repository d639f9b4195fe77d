"""Fitting and validating everything that a revision holds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, cast

import numpy as np

from casewise.casebook.format.codec import Packed, pack
from casewise.casebook.records.ledger import Entry, read_cases
from casewise.casebook.records.standing import basis_of
from casewise.casebook.records.stored_study import StoredStudy
from casewise.casebook.revisions.case_vectors import CaseVectors
from casewise.casebook.revisions.succession import (
    LEADS,
    Figures,
    counts_of,
    figures_as_it_stands,
    is_no_worse,
    lead_over,
    shortfall,
)
from casewise.cases.cases import Cases
from casewise.cases.findings import Finding, FindingTable
from casewise.cases.intervals import Estimates
from casewise.errors import InputError, collected_notices, noted, warn
from casewise.methods.core.aim import Aim
from casewise.methods.core.base import Learner, withheld_answer
from casewise.methods.core.parameters import require_whole
from casewise.methods.precedent import PrecedentClassifier
from casewise.methods.registry import (
    COLLECT,
    DEFAULT_METHOD,
    fixed_methods,
    make_method,
    needs_positive,
    require_positive,
    study_method,
)
from casewise.notices import Notice, Setting
from casewise.reading.cohort import Cohort
from casewise.reading.sheet import Sheet
from casewise.rules.conditions import Rule
from casewise.rules.rule_file import RuleBook, parse_rules
from casewise.validation.cautions import cautions, no_skill
from casewise.validation.photos import photo_doubts
from casewise.validation.run import Progress, Validation, cross_validate
from casewise.validation.running.journal import remove_journals
from casewise.validation.running.kept import keep_trials, kept_trials
from casewise.validation.running.trial import Extras
from casewise.validation.splits.plan import SplitPlan
from casewise.validation.statistics.answers import Answers
from casewise.validation.statistics.measures import headline
from casewise.validation.statistics.risks import main_figures

OTHER_OPINIONS = ("knn", "lid", "either", "points")
MEASURES = ("sensitivity", "specificity", "accuracy", "auroc")
BASIS = "by basis"  # a subgroup, and the kind of figures that it gives
WITHOUT_PHOTOS = "without photos"  # the kind of figures of the same cases, from their findings alone
MOST_RULES = 500  # kept for browsing
THE_MODEL = Notice("the-model")  # in its cautions, since a method's name tells a clinician nothing


@dataclass(frozen=True)
class Recipe:
    """How a revision is made from its cases."""

    method: str = DEFAULT_METHOD
    sensitivity: float | None = None
    confidence: float | None = None
    review: float | None = None
    seed: int = 0
    validate: bool = True
    prevalence: float | None = None

    @property
    def aim(self) -> Aim:
        return Aim(self.sensitivity, self.confidence, self.review)

    @property
    def plan(self) -> SplitPlan:
        return SplitPlan(seed=self.seed, learning_curve=False)


@dataclass(frozen=True, eq=False)
class Models:
    """All that is fitted, so that opening a casebook fits nothing."""

    cases: Cases
    model: Learner
    others: dict[str, Learner]
    rules: tuple[Rule, ...]


@dataclass(frozen=True)
class Draft:
    """A revision that is not yet in the file."""

    study: int
    recipe: Recipe
    versions: Sequence[int]
    packed: Packed
    figures: Figures
    cautions: Sequence[Notice]
    encoder: str | None = None  # the identity of the one whose vectors the model holds
    photos: str | None = None  # whether they count


def draft_revision(
    stored: StoredStudy,
    cases: Sequence[Entry],
    recipe: Recipe,
    jobs: int | None,
    progress: Progress | None,
    held_out: Path | None = None,
    vectors: CaseVectors | None = None,
) -> Draft:
    """`held_out` is a file of `validate_ahead`. It is reused only for the same cases and settings."""
    cohort, learned = read_cases(stored, cases)
    if vectors:
        cohort = vectors.added_to(cohort, learned)
    _require_prevalence(recipe.prevalence, cohort.cases)
    learners, others = _learners(cohort, recipe), {}
    with collected_notices() as warnings:
        model = learners.pop(recipe.method).fit_cases(cohort.cases)
    # A method that needs no cases answers alone until they are enough for others to learn from.
    is_alone = not model.needs_cases and shortfall(cohort.study, counts_of(cohort.cases)) is not None
    for name, learner in learners.items() if model.gives_risk and not is_alone else ():
        # Cases too few for another opinion are still enough for a casebook, and each shows its own figures.
        with noted([]), collected_notices():
            others[name] = learner.fit_cases(cohort.cases)
    fitted = {recipe.method: model, **others}
    figures: Figures = {}
    doubts: list[Notice] = []
    if recipe.validate and model.gives_risk and len(cohort.cases):
        with_bases = _with_bases(cohort, stored, learned)
        figures, doubts = _validated(stored, with_bases, recipe, fitted, jobs, progress, held_out)
    elif not model.gives_risk and recipe.method != COLLECT and len(cohort.cases):
        figures = {"methods": {recipe.method: figures_as_it_stands(model, cohort.cases)}}
    told = [*dict.fromkeys([*warnings, *model.doubts_, *(() if is_alone else cohort.doubts), *doubts])]
    for caution in told:
        warn(caution)
    photos = model.photo_status if isinstance(model, PrecedentClassifier) else None
    if vectors and vectors.by_record and not photos and model.gives_risk:
        warn("Only a model that is learned from your own cases alone, by the usual method, can use photos.")
    rules = () if is_alone else _rules(cohort, recipe)
    packed = pack(vars(Models(cohort.cases.with_photos(None), model, others, rules)))
    versions, encoder = [case.version for case in learned], vectors.encoder if vectors and photos else None
    return Draft(stored.number, recipe, versions, packed, figures, told, encoder, photos)


def draft_successor(
    stored: StoredStudy,
    cases: Sequence[Entry],
    fixed: Recipe,
    jobs: int | None,
    progress: Progress | None,
    vectors: CaseVectors | None,
) -> Draft | None:
    """The learned model, if validation shows it to be no worse than a fixed method. If not, it says why."""
    if lack := shortfall(stored.study, counts_of(read_cases(stored, cases)[0].cases)):
        warn(lack)
        return None
    faults: list[Notice] = []
    with noted(faults), collected_notices():
        recipe = Recipe(seed=fixed.seed, prevalence=fixed.prevalence)
        draft = draft_revision(stored, cases, recipe, jobs, progress, vectors=vectors)
        if is_no_worse(draft.figures, recipe.method, fixed.method):
            return draft
    warn(
        "A learned model was tried, and validation does not yet show it to be as good as it must be to take "
        "over. Refit again when there are more cases. {faults:sentences}",
        faults,
    )
    return None


def validate_ahead(cohort: Cohort, held_out: Path, jobs: int | None, progress: Progress) -> Validation:
    """Validate the default method as a revision would, but at every aim, and keep the answers."""
    learner, plan = study_method(DEFAULT_METHOD, cohort), Recipe().plan
    validation = cross_validate(
        cohort,
        {DEFAULT_METHOD: learner},
        plan,
        progress,
        jobs=jobs,
        resume_in=held_out.parent,
        as_advised=True,
        lead_extras=Extras(at_aims=True),
    )
    keep_trials(held_out, cohort, learner, plan, validation.record.trials[DEFAULT_METHOD])
    remove_journals(held_out.parent)
    return validation


def _require_prevalence(prevalence: float | None, cases: Cases) -> None:
    if prevalence is None:
        return
    if not isinstance(prevalence, float) or not 0 < prevalence < 1:
        remedy = "For 2 in 100, use {setting}."
        raise InputError(
            "A prevalence is a share above 0 and below 1, not {given!r}.",
            prevalence,
            setting=Setting("prevalence", 0.02),
            remedy=remedy,
        )
    if cases.positive is None:
        raise InputError(
            "A prevalence needs a positive class.", remedy="Add `positive` to the study's [outcome]."
        )


def require_jobs(jobs: int | None) -> None:
    """Refuse a bad `jobs` at once. Later, its fault would be mistaken for a failed validation."""
    if jobs is not None:
        require_whole("jobs", jobs)


def usable_checklists(stored: StoredStudy, cases: Cases) -> dict[str, RuleBook]:
    """A checklist stops fitting when the last case with a value that it names is corrected or erased."""
    books = {}
    for name, text in stored.checklists.items():
        try:
            books[name] = parse_rules(text, cases, name)
        except InputError as fault:
            warn("The unit's own rules no longer fit the cases, and are left out. {fault}", fault)
    return books


def _learners(cohort: Cohort, recipe: Recipe) -> dict[str, Learner]:
    """The recipe's method, then those that give their opinion beside it."""
    settings = cohort.study.methods
    make = partial(study_method, cohort=cohort, seed=recipe.seed)
    learners = {recipe.method: make(recipe.method, aim=recipe.aim)}
    require_positive(cohort.cases, [recipe.method], settings, bool(recipe.aim))
    for name in OTHER_OPINIONS:
        if name not in learners and (cohort.cases.positive is not None or not needs_positive(name, settings)):
            learners[name] = make(name)
    return learners


def _rules(cohort: Cohort, recipe: Recipe) -> tuple[Rule, ...]:
    """The few rules of `compact`, then the theory's best supported."""
    rules: list[Rule] = []
    for name in ("theory",) if cohort.cases.positive is None else ("compact", "theory"):
        theory: Any = make_method(name, seed=recipe.seed)
        # Too few cases for good rules are still enough for a casebook, and the page shows each rule's counts.
        with noted([]), collected_notices():
            rules += theory.fit_cases(cohort.cases).rules_[:MOST_RULES]
    return tuple(dict.fromkeys(rules))[:MOST_RULES]


def _with_bases(cohort: Cohort, stored: StoredStudy, learned: Sequence[Entry]) -> Cohort:
    """With the basis of each outcome as its only subgroup, if any case has one."""
    if not any(case.basis for case in learned):
        return cohort
    sheet = Sheet.from_rows([BASIS], ([basis_of(case, stored)] for case in learned))
    return replace(
        cohort, subgroups=FindingTable((sheet.read(Finding(BASIS, "symbol"), ()),), cohort.subgroups.ids)
    )


def _validated(
    stored: StoredStudy,
    cohort: Cohort,
    recipe: Recipe,
    fitted: Mapping[str, Learner],
    jobs: int | None,
    progress: Progress | None,
    held_out: Path | None,
) -> tuple[dict[str, dict[str, Estimates]], list[Notice]]:
    """The cross-validated figures of the answers that a consult gets, and what they give cause to doubt.

    A fitted model that shows no skill here is marked so, and then clears nobody.
    """
    learners = {name: one for name, one in _learners(cohort, recipe).items() if name in fitted}
    usable = usable_checklists(stored, cohort.cases)
    compare = {name: entry for name, entry in cohort.study.compare.items() if entry.column or name in usable}
    cohort = replace(cohort, study=cohort.study.model_copy(update={"compare": compare}))
    kept = kept_trials(held_out, cohort, learners[recipe.method], recipe.plan) if held_out else []
    try:
        with collected_notices():
            validation = cross_validate(
                cohort,
                learners,
                recipe.plan,
                progress,
                jobs=jobs,
                as_advised=True,
                lead_extras=Extras(),
                finished=kept,
            )
    except InputError as fault:
        warn("The model is saved, but could not be validated. {fault}", fault)
        return {}, []
    results: Mapping[str, Any] = validation.results
    for remark in validation.remarks:
        warn(remark)
    # A few cases that cannot show skill do not refute what a borrowed model showed at home.
    too_few = not fitted[recipe.method].needs_cases and shortfall(cohort.study, counts_of(cohort.cases))
    for name, model in () if too_few else fitted.items():
        _hold_to_its_skill(model, name, validation)
    figures: dict[str, dict[str, Estimates]] = {
        kind: {name: {measure: own[measure] for measure in MEASURES} for name, own in results[kind].items()}
        for kind in ("methods", "comparators")
    }
    if recipe.method in validation.record.photo_readers:
        alone = validation.record.without_photos(recipe.method)
        given = alone if fitted[recipe.method].has_skill_ else _clearing_nobody(alone, fitted[recipe.method])
        figures[WITHOUT_PHOTOS] = {recipe.method: cast(Estimates, main_figures(given))}
    # The subgroups were counted before the test of skill, which may have made the model clear nobody.
    if BASIS in cohort.subgroups.names and fitted[recipe.method].has_skill_:
        groups = results["methods"][recipe.method]["subgroups"][BASIS]
        figures[BASIS] = {
            name: {measure: own[measure] for measure in MEASURES} for name, own in groups.items()
        }
    if cohort.cases.positive is not None:
        answers, figures[LEADS] = validation.record.methods[recipe.method], {}
        for name in filter(usable.__contains__, fixed_methods(cohort.study)):
            with collected_notices():
                checklist = study_method(name, cohort).fit_cases(cohort.cases)
            figures[LEADS][name] = lead_over(checklist, answers, cohort.cases)
    own, asked = results["methods"][recipe.method], fitted[recipe.method].aim.sensitivity
    doubts = cautions(validation.record, recipe.method, own, asked, THE_MODEL)
    if results["photos"] and results["photos"]["counted_in_splits"]:
        doubts += photo_doubts(results["photos"])
    return figures, [doubt for doubt in doubts if not (too_few and doubt.code == "no-skill-in-ranking")]


def _hold_to_its_skill(model: Learner, name: str, validation: Validation) -> None:
    """A model without skill clears nobody, so its figures become those of clearing nobody."""
    answers, figures = validation.record.methods[name], validation.results["methods"][name]
    if answers.positive is None:
        return
    if model.has_skill_ and (shown := no_skill(THE_MODEL, answers, figures)):
        model.has_skill_, model.doubts_ = False, (*model.doubts_, *shown)
    if not model.has_skill_:
        figures.update(headline(_clearing_nobody(answers, model)))


def _clearing_nobody(answers: Answers, model: Learner) -> Answers:
    assert answers.positive is not None
    withheld = withheld_answer(answers.positive, model.aim)
    return replace(answers, given=np.where(answers.cleared, withheld, answers.given))
