"""Another unit's shared model, on this unit's table."""

from collections.abc import Mapping
from pathlib import Path

from casewise.diagnosis.diagnosis import Diagnosis
from casewise.errors import InputError, warn
from casewise.methods.precedent.shared.document import SharedFile, read_shared
from casewise.methods.precedent.shared.model import SharedModel
from casewise.notices import Setting
from casewise.reading.cohort import Cohort, Table, cohort_from, read_new_cases, sheet_for
from casewise.reading.outcomes import lists_of, require_placed, written_outcomes
from casewise.validation.run import Validation, validate_frozen
from casewise.validation.splits.plan import SplitPlan


def require_as_saved(path: str | Path, settings: Mapping[str, object]) -> None:
    """Refuse the settings that would need the model to be fitted again."""
    if given := [Setting(name) for name, value in settings.items() if value is not None]:
        raise InputError(
            "The model in {path} is used as it was saved.", path, given, remedy="Leave out {given}."
        )


def diagnose_by_shared(path: str | Path, table: Table) -> list[Diagnosis]:
    model = SharedModel.of(read_shared(path))
    for doubt in model.doubts_:
        warn(doubt)
    return [*map(model.as_stated, model.diagnose(read_new_cases(model.file.study, table)))]


def validate_shared(path: str | Path, table: Table | None, plan: SplitPlan) -> Validation:
    file = read_shared(path)
    if table is None:
        raise InputError("{path} is a shared model. Name a table of confirmed cases to test it on.", path)
    model, cohort = SharedModel.of(file), _confirmed(file, table)
    validation = validate_frozen(model, cohort, prevalence=plan.prevalence, seed=plan.seed)
    if development := validation.results["development"]:
        development["shared_by"], development["restated_for"] = file.about.made_by, file.prevalence
        development["cross_validated"] = file.validation.model_dump() if file.validation else {}
    return validation


def _confirmed(file: SharedFile, table: Table) -> Cohort:
    """Where the file withholds rare diagnoses, one that it does not name may be a cancer, and is left out."""
    study, outcome = file.study, file.study.outcome
    sheet = sheet_for(study, table)
    if outcome.column not in sheet:
        return cohort_from(study, sheet)  # which says so
    written = written_outcomes(outcome, sheet, study.unknown)
    unlisted = [word for word, side in lists_of(outcome, written.words).items() if side is None]
    if file.outcomes_withheld and unlisted:
        warn(
            "The model does not say what {outcomes!r} counts as, so those cases are left out. To test it on "
            "them too, write their outcome as {positive!r} or {negative!r}.",
            *(unlisted, outcome.positive_class, outcome.negative_class),
        )
        outcome = outcome.model_copy(update={"classed": outcome.classed | dict.fromkeys(unlisted, "exclude")})
    require_placed(outcome, sheet, written)
    return cohort_from(study.model_copy(update={"outcome": outcome}), sheet)
