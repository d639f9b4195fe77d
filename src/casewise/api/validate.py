"""How well methods do on cases that they have not seen."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from casewise.api.photos import Remembered, for_methods
from casewise.api.shared_models import require_as_saved, validate_shared
from casewise.casebook.casebook import Casebook, is_casebook
from casewise.errors import InputError
from casewise.methods.core.aim import Aim
from casewise.methods.core.base import Learner
from casewise.methods.precedent.shared.document import is_shared_model
from casewise.methods.registry import COLLECT, needs_positive, require_positive, study_method
from casewise.output.files import require_writable
from casewise.reading.cohort import Cohort, Table, load_cohort
from casewise.reading.study_files import AnyStudy
from casewise.validation.run import Progress, Validation, cross_validate, validate_frozen
from casewise.validation.running.journal import remove_journals
from casewise.validation.running.workers import Workers
from casewise.validation.splits.plan import SplitPlan

DEFAULT_METHODS = ("precedent", "knn", "lid", "either", "c45", "logistic")


def validate(
    source: AnyStudy | Casebook,
    table: Table | None = None,
    *,
    out: str | Path | None = None,
    methods: str | Sequence[str] | None = None,
    protocol: str | None = None,
    folds: int | None = None,
    repeats: int | None = None,
    sensitivity: float | None = None,
    confidence: float | None = None,
    review: float | None = None,
    prevalence: float | None = None,
    learning_curve: bool = True,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    photo_progress: Progress | None = None,
    vectors: Remembered | None = None,
) -> Validation:
    """Validate a study's methods by resampling, or a casebook's or a shared model on another table.

    Parameters
    ----------
    source, table
        A study or its file, whose table `table` may replace; or a casebook or a shared model's path, and
        the cases to test it on.
    out
        The folder for report.html, results.json, predictions.csv, manuscript.docx and figures/.
        An interrupted run resumes from it.
    methods
        Their names. The report opens with the first, and explains the cases that it misses.
    protocol, folds, repeats
        "cv" is `repeats` cross-validations (3, or 1 from 10,000 cases) of `folds` folds (10).
        "splits" is `repeats` random splits (100). "time" tests up to `folds` later periods (5), each on the
        cases before it, and needs the study's `date`. "centres" leaves out each `centre` in turn.
    sensitivity, confidence, review
        What every method aims at, as in `make_method`.
    prevalence
        The share of positive cases at which to state predictive values. By default the table's.
    learning_curve
        Whether cross-validation also fits each method on smaller training sets.
    jobs, scheduler
        The cores to use, by default all; or the address of a Dask scheduler, which is sent the cases.
    progress
        Called with the fits done and the fits in all. What it raises stops the run.
    photo_progress, vectors
        If the study learns from photos: the same for the photos that are read first; and a dict that keeps
        their vectors, so that a later call with the same encoder need not encode them again.

    Returns
    -------
    Validation
        `results` is the content of results.json, and `predictions` that of predictions.csv.
    """
    workers = Workers(jobs, scheduler)
    folder = None if out is None else Path(out)
    if folder is not None:
        require_writable(folder)
    names = [methods] if isinstance(methods, str) else list(methods or ())
    aim = Aim(sensitivity, confidence, review)
    plan = SplitPlan(protocol or "cv", folds, repeats, seed, prevalence, learning_curve)
    if isinstance(source, str | Path) and is_casebook(source):
        source = Casebook(source)
    resampling = {"protocol": protocol, "folds": folds, "repeats": repeats, "scheduler": scheduler}
    for_fitting = {"method": names or None, **resampling, **aim.asked}
    with workers:
        if isinstance(source, Casebook):
            validation = _external(source, table, plan, for_fitting)
        elif isinstance(source, str | Path) and is_shared_model(source):
            require_as_saved(source, for_fitting)
            validation = validate_shared(source, table, plan)
        else:
            cohort = load_cohort(source, table)
            learners = _learners(cohort, names, aim, seed)
            cohort = for_methods(cohort, learners.values(), table, photo_progress, vectors, jobs)
            validation = cross_validate(
                cohort, learners, plan, progress, workers=workers, resume_in=folder, in_full=True
            )
        if folder is not None:
            from casewise.report.validation.files import write_validation  # matplotlib is slow to import

            write_validation(validation, folder, workers)
            remove_journals(folder)
    return validation


def _learners(cohort: Cohort, names: Sequence[str], aim: Aim, seed: int) -> dict[str, Learner]:
    """Each on one core, because the folds are what is spread over the cores."""
    settings, two_sided = cohort.study.methods, cohort.cases.positive is not None
    names = names or [name for name in DEFAULT_METHODS if two_sided or not needs_positive(name, settings)]
    require_positive(cohort.cases, names, settings, aimed=bool(aim))
    return {name: study_method(name, cohort, aim, seed=seed) for name in names}


def _external(
    casebook: Casebook, table: Table | None, plan: SplitPlan, out_of_place: dict[str, Any]
) -> Validation:
    if table is None:
        raise InputError(
            "{path} is a casebook.",
            casebook.path,
            remedy="Name a table of other cases to test its model on, or run {casewise export} and validate "
            "the study that it writes.",
        )
    require_as_saved(casebook.path, out_of_place)
    model = casebook.model()  # refused if there is none
    revision = next(revision for revision in casebook.revisions() if revision.in_use)
    if revision.method == COLLECT:
        raise InputError("{path} only collects cases so far, so it has no answers to test.", casebook.path)
    validation = validate_frozen(
        model,
        casebook.read(table),
        name=revision.method,
        prevalence=plan.prevalence,
        seed=plan.seed,
        learned=casebook.learned(),
    )
    if development := validation.results["development"]:
        development["casebook"], development["revision"] = casebook.path.name, revision.number
        development["cross_validated"] = dict(revision.figures)
        development["restated_for"] = revision.prevalence
    return validation
