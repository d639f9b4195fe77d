"""An explained answer for each new case."""

from pathlib import Path

from casewise.api.photos import for_methods, photos_of_new_cases
from casewise.api.shared_models import diagnose_by_shared, require_as_saved
from casewise.casebook.casebook import Casebook, is_casebook
from casewise.diagnosis.diagnosis import Diagnosis
from casewise.errors import InputError, warn
from casewise.methods.core.aim import Aim
from casewise.methods.precedent.shared.document import is_shared_model
from casewise.methods.registry import DEFAULT_METHOD, require_positive, study_method
from casewise.reading.cohort import Table, load_cohort, read_new_cases
from casewise.reading.study_files import AnyStudy
from casewise.validation.run import Progress


def diagnose(
    source: AnyStudy | Casebook,
    new_cases: Table,
    *,
    method: str | None = None,
    table: Table | None = None,
    sensitivity: float | None = None,
    confidence: float | None = None,
    review: float | None = None,
    seed: int = 0,
    jobs: int | None = None,
    photo_progress: Progress | None = None,
) -> list[Diagnosis]:
    """Diagnose each row of `new_cases`, from a study or a casebook, each a path or the thing itself.

    A study's model is fitted now; `table` replaces its table of past cases. A casebook answers with its saved
    model, unless another method or aim is asked for, which is then fitted to its cases. `source` may also be
    the path of a shared model, which answers as it was made. `photo_progress` is called with the photos
    that have been read and the photos in all, if a study learns from them.
    """
    aim = Aim(sensitivity, confidence, review)
    if isinstance(source, str | Path) and is_casebook(Path(source)):
        source = Casebook(source)
    if isinstance(source, str | Path) and is_shared_model(source):
        require_as_saved(source, {"method": method, "table": table, **aim.asked})
        return diagnose_by_shared(source, new_cases)
    if isinstance(source, Casebook):
        if table is not None:
            raise InputError(
                "{path} is a casebook, which holds its own cases.", source.path, remedy="Leave out {--table}."
            )
        if method in (None, source.method) and not aim:
            diagnoses = source.diagnose(new_cases, progress=photo_progress)
            for caution in next(revision for revision in source.revisions() if revision.in_use).notices:
                warn(caution)
            return diagnoses
        cohort, method = source.cohort(), method or source.method
        if cohort.study.photos.learn:
            warn("The photos are left out: only a casebook's saved model reads them.")
    else:
        cohort, method = load_cohort(source, table), method or DEFAULT_METHOD
    model = study_method(method, cohort, aim, seed=seed, jobs=jobs)
    require_positive(cohort.cases, [method], cohort.study.methods, bool(aim))
    queries = read_new_cases(cohort.study, new_cases)  # first, as its faults need not wait for the photos
    if not isinstance(source, Casebook):
        cohort = for_methods(cohort, [model], table, photo_progress, None, jobs)
        queries = queries.with_photos(photos_of_new_cases(cohort, new_cases, photo_progress, jobs))
    model.fit_cases(cohort.cases)
    for doubt in cohort.doubts:
        warn(doubt)
    return [diagnosis.shown_as(cohort.study.names) for diagnosis in model.diagnose(queries)]
