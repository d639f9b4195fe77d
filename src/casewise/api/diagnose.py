"""An explained answer for each new case."""

from pathlib import Path

import pandas as pd

from casewise.casebook.casebook import Casebook, is_casebook
from casewise.diagnosis.diagnosis import Diagnosis
from casewise.errors import InputError
from casewise.learners.core.aim import Aim
from casewise.methods import DEFAULT_METHOD, require_positive, study_method
from casewise.reading.cohort import load_cohort, read_new_cases


def diagnose(
    source: str | Path,
    new_cases: str | Path | pd.DataFrame,
    *,
    method: str | None = None,
    table: str | Path | None = None,
    sensitivity: float | None = None,
    confidence: float | None = None,
    review: float | None = None,
    seed: int = 0,
    jobs: int | None = None,
) -> list[Diagnosis]:
    """Diagnose each row of `new_cases`, from a study file or a casebook.

    A study's model is fitted now; `table` replaces its table of past cases. A casebook answers with its saved
    model, unless another method or aim is asked for, which is then fitted to its cases.
    """
    aim = Aim(sensitivity, confidence, review)
    if is_casebook(Path(source)):
        if table is not None:
            raise InputError(f"{source} is a casebook, which holds its own cases. Leave out --table.")
        casebook = Casebook(source)
        if method in (None, casebook.method) and not aim:
            return casebook.diagnose(new_cases)
        cohort, method = casebook.cohort(), method or casebook.method
    else:
        cohort, method = load_cohort(Path(source), table), method or DEFAULT_METHOD
    model = study_method(method, cohort, aim, seed=seed, jobs=jobs)
    require_positive(cohort.cases, [method], cohort.study.methods, bool(aim))
    queries = read_new_cases(cohort.study, new_cases)
    return model.fit_cases(cohort.cases).diagnose(queries)
