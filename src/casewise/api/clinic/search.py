"""Finding cases by what is typed: words, or `column = value`, with commas between."""

import re
from collections.abc import Callable

import numpy as np

from casewise.api.clinic.form import readable
from casewise.cases.text import find, spelling_key, suggestion
from casewise.cells.cells import members_of
from casewise.errors import InputError
from casewise.reading.cohort import Cohort
from casewise.reading.sheet import Cells

MOST_TERMS = 20


def terms_of(words: str) -> list[str]:
    terms = [term for term in map(spelling_key, words.split(",")) if term]
    if len(terms) > MOST_TERMS:
        raise InputError(f"Search for at most {MOST_TERMS} things at once.")
    return terms


def starts_a_word(term: str) -> Callable[[str], bool]:
    """So that `regular` does not find `irregular`."""
    pattern = re.compile(rf"(?<![^\W_]){re.escape(readable(term))}")
    return lambda text: pattern.search(readable(spelling_key(text))) is not None


def matching_cases(cohort: Cohort, words: str) -> np.ndarray:
    """The rows that meet every term."""
    met = np.ones(len(cohort.cases), dtype=bool)
    for term in terms_of(words):
        name, sign, value = term.partition("=")
        if sign and name:
            met &= _equal(cohort, name, spelling_key(value))
        else:
            met &= np.any([_where(cells, starts_a_word(term)) for cells in cohort.sheet.columns], axis=0)
    return np.flatnonzero(met)


def _equal(cohort: Cohort, name: str, value: str) -> np.ndarray:
    cases, names = cohort.cases, {readable(column): column for column in cohort.sheet.names}
    column = names.get(find(readable(name), names) or "")
    if column is None:
        raise InputError(f"There is no column {name.strip()!r}. {suggestion(name, names)}")
    met = _where(cohort.sheet[column], lambda text: spelling_key(text) == value)
    if column == cohort.study.outcome.column and (label := find(value, cases.classes)):
        return cases.outcomes == cases.classes.index(label)
    if column in cases.table.names and (finding := cases.table[column].finding).kind == "set":
        met |= _where(
            cohort.sheet[column], lambda text: bool(find(value, members_of(text, finding.separator)))
        )
    return met


def _where(cells: Cells, test: Callable[[str], bool]) -> np.ndarray:
    return np.array([*map(test, cells.distinct.tolist())], dtype=bool)[cells.codes]
