"""`casewise.validate`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from casewise.learners.base import Learner
from casewise.methods import make_method, needs_positive, require_positive
from casewise.output.files import require_writable
from casewise.reading.cohort import Cohort, load_cohort
from casewise.report.validation_files import write_validation
from casewise.validation.journal import remove_journals
from casewise.validation.plan import Plan
from casewise.validation.run import Progress, Validation, cross_validate

DEFAULT_METHODS = ("precedent", "knn", "lid", "either", "c45", "logistic")


def validate(
    study: Any,
    table: Any = None,
    *,
    out: str | Path | None = None,
    methods: Sequence[str] | None = None,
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
) -> Validation:
    """Measure methods on cases that they have not seen."""
    folder = None if out is None else Path(out)
    if folder is not None:
        require_writable(folder)
    aim = {"sensitivity": sensitivity, "confidence": confidence, "review": review}
    plan = Plan(protocol or "cv", folds, repeats, seed, prevalence, learning_curve)
    cohort = load_cohort(Path(study), table)
    learners = _learners(cohort, methods, aim, seed)
    validation = cross_validate(
        cohort, learners, plan, progress, jobs=jobs, scheduler=scheduler, resume_in=folder
    )
    if folder is not None:
        write_validation(validation, folder)
        remove_journals(folder)
    return validation


def _learners(
    cohort: Cohort, names: Sequence[str] | None, aim: dict[str, Any], seed: int
) -> dict[str, Learner]:
    settings, two_sided = cohort.study.methods, cohort.cases.positive is not None
    names = names or [name for name in DEFAULT_METHODS if two_sided or not needs_positive(name, settings)]
    require_positive(cohort.cases, names, settings, aimed=any(aim.values()))
    return {name: make_method(name, settings, **aim, seed=seed) for name in names}
