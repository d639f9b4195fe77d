"""What is worth a warning in cases that can be read."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from casewise.cases.findings import Column
from casewise.cases.text import counted, listing, number_text, spelling_key
from casewise.errors import Place
from casewise.reading.audit.flattery import repeats
from casewise.reading.audit.kinds import LIKELY_UNKNOWN
from casewise.reading.audit.repeats import patterns
from casewise.reading.cohort import Cohort
from casewise.reading.slips import slips

CASES_PER_FINDING = 5  # of the rarest class, below which a validation says little
FEWEST_IN_A_CLASS = 5
_CODES_FOR_UNKNOWN = (-1, -9, -99, -999, -9999, 9, 99, 999, 9999)


def doubts(cohort: Cohort) -> Iterator[str]:
    for column in cohort.cases.table:
        if column.kind == "number":
            yield from _code_for_unknown(cohort, column)
        else:
            yield from slips(column, cohort.sheet, cohort.rows - 1)
            yield from _words_for_unknown(cohort, column)
            yield from _idle_groups(cohort, column)
    yield from _repeats(cohort)
    yield from _too_few(cohort)


def _place(cohort: Cohort, column: Column, holds: np.ndarray) -> Place:
    return cohort.sheet.place(int(cohort.rows[holds.argmax()]) - 1, column.name)


def _words_for_unknown(cohort: Cohort, column: Column) -> Iterator[str]:
    for code, level in enumerate(column.levels):
        word = level if isinstance(level, str) else " + ".join(level)
        if word and spelling_key(word) in LIKELY_UNKNOWN:
            place = _place(cohort, column, column.data == code)
            yield f"{place}: {word!r} is read as a value. If it means unknown, add it to `unknown`."


def _idle_groups(cohort: Cohort, column: Column) -> Iterator[str]:
    grouped = [word for words in column.finding.groups.values() for word in words]
    if grouped:
        written = spelling_key(" ".join(set(cohort.sheet[column.name].texts().tolist())))
        if idle := [word for word in grouped if spelling_key(word) not in written]:
            yield f"`groups` of {column.name!r} names {listing(idle)}, which no case has. Is it misspelt?"


def _code_for_unknown(cohort: Cohort, column: Column) -> Iterator[str]:
    """Statistics packages write 999 or -9 for unknown, far outside the real values."""
    is_code = np.isin(column.data, _CODES_FOR_UNKNOWN)
    rest = column.data[column.known & ~is_code]
    if len(rest) < 10:
        return
    low, high = rest.min(), rest.max()
    for code in np.unique(column.data[is_code]).tolist():
        if code > high + (high - low) or code < 0 <= low:
            yield (
                f"{_place(cohort, column, column.data == code)}: {number_text(code)} is far from the other "
                f"values, {number_text(low)} to {number_text(high)}. If it means unknown, blank it or add "
                "it to `unknown`."
            )


def _repeats(cohort: Cohort) -> Iterator[str]:
    sheet = cohort.sheet.take(cohort.rows - 1)
    found = [*repeats(cohort.study, cohort.cases, sheet)]
    yield from found
    if found or cohort.cases.patients is not None:
        return
    # Even one copy of a whole row is worth a look, in a table that is too varied to give any by chance.
    agreement = [np.square(np.bincount(cells.codes) / len(sheet)).sum() for cells in sheet.columns]
    if len(sheet) ** 2 / 2 * np.prod(agreement) < 0.25:
        copies = np.flatnonzero(pd.Series(patterns([cells.codes for cells in sheet.columns])).duplicated())
        if len(copies):
            place = sheet.line_place(sheet.lines[copies[0]])
            count = counted(len(copies), "such row")
            yield f"{place} repeats an earlier row ({count}). Was it entered twice?"


def _too_few(cohort: Cohort) -> Iterator[str]:
    cases, findings = cohort.cases, len(cohort.cases.table.columns)
    counts = dict(zip(cases.classes, cases.class_counts.tolist(), strict=True))
    if cases.positive is None and (
        rare := [name for name, count in counts.items() if count < FEWEST_IN_A_CLASS]
    ):
        yield (
            f"Too few cases, under {FEWEST_IN_A_CLASS}, have the outcome {listing(rare)}. "
            "Join outcomes into two classes with `positive`, or `exclude` these."
        )
    elif len(counts) == 2 and (fewest := min(counts.values())) < CASES_PER_FINDING * findings:
        yield (
            f"Too few cases are {min(counts, key=counts.__getitem__)!r} for {counted(findings, 'finding')}: "
            f"{fewest:,}, where {CASES_PER_FINDING * findings:,} or more would be safer. Expect wide "
            "intervals; add cases, or keep only the findings that matter."
        )
