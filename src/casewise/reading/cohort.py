"""A table read by a study: the confirmed cases, and what is reported beside them."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
import pandas as pd

from casewise.cases.cases import Cases
from casewise.cases.findings import UNKNOWN, Column, Finding, FindingTable
from casewise.cases.text import counted, find, listing, spelling_key
from casewise.cells.cells import Writing, merged_spellings, plain_numbers, without_labels
from casewise.cells.dates import Dates, plain_dates, read_dates
from casewise.cells.numerals import Notation
from casewise.errors import InputError, noted, refuse, warn
from casewise.notices import PAGE, Notice
from casewise.reading.calls import RecordedCalls, backwards, read_calls
from casewise.reading.joining import joined
from casewise.reading.outcomes import EXCLUDED, read_outcomes, require_classes, require_placed
from casewise.reading.patients import with_patients
from casewise.reading.settling import respelled, settled
from casewise.reading.sheet import Cells, Sheet
from casewise.reading.slips import error_cells, idle_signs, limits_read, slips
from casewise.reading.study import FindingEntry, Study, Verification
from casewise.reading.study_files import NO_FILES, AnyStudy, OpenStudy, StudyFiles, open_study
from casewise.reading.tables import read_sheet, sheet_from_bytes, sheet_in_hand

if TYPE_CHECKING:
    from casewise.rules.rule_book import RuleBook

Table: TypeAlias = Sheet | pd.DataFrame | Path | str

MOST_SUBGROUPS = 12  # a subgroup column with more numbers than this is a measurement


@dataclass(frozen=True)
class Flow:
    """What became of the table's rows."""

    read: int
    excluded: int
    blank_outcome: int


@dataclass(frozen=True, eq=False)
class Cohort:
    study: Study
    files: StudyFiles
    source: str  # the table's name
    checksum: str  # SHA-256 of the file, or of the cells if there is none
    cases: Cases
    rows: np.ndarray  # each case's data row, from 1, with excluded ones counted
    flow: Flow
    subgroups: FindingTable  # symbols, but for measurements and for findings, which keep their kind
    comparators: Mapping[str, RecordedCalls]  # those that are columns of this table
    notes: tuple[str, ...]
    sheet: Sheet  # all the rows as they were written; case `i` is its row `rows[i] - 1`
    dates: np.ndarray | None = None  # datetime64[D], with NaT for unknown; a year counts as 1 January
    dates_are_years: bool = False
    centres: Column | None = None

    @cached_property
    def doubts(self) -> tuple[Notice, ...]:
        """Repeats and leaks, which would flatter a validation. They name no file, id or patient."""
        from casewise.reading.screening.flattery import flattery  # slow, as it loads SciPy

        return tuple(flattery(self.study, self.cases, self.sheet.take(self.rows - 1)))

    @property
    def patient_keys(self) -> np.ndarray | None:
        """Each case's patient, equal across tables; None for a case without one."""
        if self.study.patient is None or self.study.patient not in self.sheet:
            return None
        cells = self.sheet[self.study.patient]
        keys = np.array([key or None for key in cells.distinct_keys(self.study.unknown)], dtype=object)
        return keys[cells.codes[self.rows - 1]]

    def rule_book(self, file: str, cases: Cases | None = None) -> "RuleBook":
        """A rule file that the study names, checked against these cases or others."""
        from casewise.rules.rule_file import parse_rules  # slow and large, as it loads the compiler

        against = self.cases if cases is None else cases
        return parse_rules(self.files.text(file), against, self.files.source(file))


def load_cohort(
    study: AnyStudy, table: Table | None = None, *, audited: bool = False, all_columns: bool = False
) -> Cohort:
    """The cases to learn from: those of the study's own table, or of one that replaces it.

    It warns of likely typing slips, unless the caller has `audited` the table. Another table need have only
    the findings and the outcome, unless `all_columns` is set.
    """
    study, files = opened = open_study(study)
    sheet = own_sheet(opened) if table is None else given_sheet(opened, table)
    if table is not None:  # the counts of unverified lesions are about the study's own table
        study = study.model_copy(update={"verification": Verification(basis=study.verification.basis)})
    cohort = cohort_from(study, sheet, files, to_learn_from=True, all_columns=all_columns or table is None)
    rows = cohort.rows - 1
    for column in cohort.cases.table:
        for message in (*idle_signs(column), *(() if audited else slips(column, cohort.sheet, rows))):
            warn(message)
    return cohort


def sheet_for(study: Study, table: Table) -> Sheet:
    """Any table with the study's columns, which need not be saved as the study's own is."""
    return respelled(study, joined(_as_read(study, table), study.outcome.column, study.findings))


def sheet_of_bytes(data: bytes, name: str, study: Study) -> Sheet:
    """As `sheet_for`, of a file that is not on disk."""
    return sheet_for(study, sheet_from_bytes(data, name, wanted=_wanted(study), usual=study))


def own_sheet(opened: OpenStudy) -> Sheet:
    """The study's own table, read as the study says it was saved."""
    study, files = opened
    if not study.table:
        raise InputError(
            "The study is a form: it names no table of cases.",
            remedy="Name one as `table`, or begin a casebook with no cases by {casewise start}.",
        )
    sheet = read_sheet(files.path(study.table), study, study.used_columns, dictionary=_dictionary(opened))
    return with_patients(study, sheet)


def given_sheet(opened: OpenStudy, table: Table) -> Sheet:
    """A table in the place of the study's own."""
    return _as_read(opened.study, table, _dictionary(opened))


def _dictionary(opened: OpenStudy) -> Path | None:
    return opened.files.path(opened.study.dictionary) if opened.study.dictionary else None


def _as_read(study: Study, table: Table, dictionary: Path | None = None) -> Sheet:
    if isinstance(table, str | Path):
        table = read_sheet(Path(table), wanted=_wanted(study), usual=study, dictionary=dictionary)
    else:
        table = sheet_in_hand(table, dictionary)
    return with_patients(study, table)


def _wanted(study: Study) -> list[str]:
    return [name for name in study.used_columns if name != study.outcome.column]


def cohort_from(
    study: Study,
    table: Table,
    files: StudyFiles = NO_FILES,
    *,
    to_learn_from: bool = False,
    all_columns: bool = False,
) -> Cohort:
    """Read confirmed cases.

    They may be few or of one class, unless they are `to_learn_from`. Only the findings and the outcome must
    be there, unless `all_columns` is set.
    """
    whole = _as_read(study, table)
    faults = [*whole.faults, *_column_faults(whole, study.used_columns if all_columns else study.findings)]
    with noted(faults):
        whole = joined(whole, study.outcome.column, study.findings)
        study = settled(study, whole) if to_learn_from else study
        whole = respelled(study, whole)
    if to_learn_from and not study.patient and (study.patient_in_id or study.patient_carried_down):
        warn("The study says how to find the patient, but names none.", remedy="Add `patient`.")
    outcomes = None
    with noted(faults):
        outcomes = read_outcomes(study.outcome, whole, study.unknown)
        if to_learn_from:
            require_placed(study.outcome, whole, outcomes.written)
            require_classes(study.outcome, outcomes, whole.source)
    kept = np.arange(len(whole)) if outcomes is None else np.flatnonzero(outcomes.codes >= 0)
    sheet, rows = whole.take(kept), kept + 1
    with noted(faults):
        ids = _ids(study, sheet, rows)  # first, so that the findings reuse its scratch memory
    findings = _read_findings(study, sheet, faults)
    subgroups = _read_subgroups(study, sheet, findings, faults)
    comparators = _read_calls(study, sheet, faults)
    dates = centres = None
    with noted(faults):
        dates = _dates(study, sheet)
    with noted(faults):
        if study.centre and study.centre in sheet:
            labels = sheet.about(study.centre).labels
            centres = sheet.read_labels(study.centre, study.unknown_in(study.centre), labels)
    refuse(faults)
    assert outcomes is not None  # or there was a fault

    blank = whole.lines[outcomes.codes == UNKNOWN]
    notes = reading_notes(whole, [*findings, outcomes.written])
    if whole.file_name:
        for message in error_cells(whole, study.outcome.column):
            warn(message)
    if len(blank):
        first = whole.line_place(blank[0])
        notes.append(f"Left out for a blank outcome: {counted(len(blank), 'row')}, the first at {first}.")
    if absent := [name for name in study.used_columns if name not in sheet]:
        lack = Notice("{source} has no column {names!r}, so what needs it is left out.", whole.source, absent)
        notes.append(str(lack))
        if to_learn_from:
            warn(lack)
    for name, calls in comparators.items() if to_learn_from and outcomes.positive is not None else ():
        if query := backwards(name, calls, outcomes.codes[kept] == outcomes.positive):
            notes.append(query.worded(PAGE))
            warn(query)
    return Cohort(
        study=study,
        files=files,
        source=whole.file_name or whole.source,
        checksum=whole.checksum or _checksum(whole),
        cases=Cases(
            FindingTable(findings, ids),
            outcomes.codes[kept],
            outcomes.classes,
            outcomes.positive,
            _patients(study, sheet),
            outcomes.written.take(kept).compacted(),
            outcomes.must_find,
            outcomes.serious,
        ),
        rows=rows,
        flow=Flow(len(whole.case_rows), int((outcomes.codes == EXCLUDED).sum()), len(blank)),
        subgroups=FindingTable(subgroups, ids),
        comparators=comparators,
        notes=tuple(notes),
        sheet=whole,
        dates=dates.days if dates else None,
        dates_are_years=bool(dates and dates.are_years),
        centres=centres,
    )


def new_sheet(study: Study, table: Table) -> Sheet:
    """As `sheet_for`, of cases that need have no outcome."""
    return respelled(study, joined(_as_read(study, table), None, study.findings))


def read_new_cases(study: Study, table: Table) -> FindingTable:
    """Read every row's findings by the study's kinds. No other column is needed."""
    whole = new_sheet(study, table)
    sheet = whole.take(whole.case_rows)
    faults = [*sheet.faults, *_column_faults(sheet, study.findings)]
    findings = _read_findings(study, sheet, faults)
    refuse(faults)
    if not len(sheet):
        raise InputError("{source} has no cases. Add a row for each case.", sheet.source)
    return FindingTable(findings, _ids(study, sheet, whole.case_rows + 1))


def plain_sheet(study: Study, table: Table) -> Sheet:
    """The table as text that means the same wherever it is kept: among other tables' rows, or in a CSV.

    Numbers get a decimal point and no thousands marks, dates start with the year, and sets are joined.
    """
    sheet = sheet_for(study, table)
    refuse(sheet.faults)
    columns = [
        np.array(plain_cells(study, name, cells, sheet.notation), dtype=object)[cells.codes].tolist()
        for name, cells in zip(sheet.names, sheet.columns, strict=True)
    ]
    return Sheet.from_rows(sheet.names, zip(*columns, strict=True), sheet.source)


def plain_cells(study: Study, name: str, cells: Cells, notation: Notation) -> list[str]:
    """The text of each distinct cell of one column, as `plain_sheet` gives it."""
    entry, unknown = study.entry_of(name), study.unknown_in(name)
    scores = [
        str(compare.column) for compare in study.compare.values() if compare.column and not compare.positive
    ]
    if entry is None and find(name, scores) is not None:
        entry = FindingEntry(kind="number", unit=cells.unit(unknown))
    if entry and (entry.kind == "number" or (entry.kind == "order" and not entry.values)):
        writing = Writing(unknown, entry.labels, entry.unit, has_limits=True)
        return plain_numbers(entry.finding(name), cells.distinct.tolist(), writing, notation)
    texts = cells.distinct_texts(entry.separator if entry else ";")
    if entry and entry.labels:
        return without_labels(entry.finding(name), texts, Writing(unknown, entry.labels))
    if study.date and find(name, [study.date]) is not None:
        dates = plain_dates(cells.distinct_keys(unknown))
        return [date or text for date, text in zip(dates, texts, strict=True)]
    return texts


def _column_faults(sheet: Sheet, names: Iterable[str]) -> list[Notice]:
    faults: list[Notice] = []
    for name in names:
        with noted(faults):
            sheet.position(name)
    return faults


def _read_findings(study: Study, sheet: Sheet, faults: list[Notice]) -> tuple[Column, ...]:
    columns = []
    for finding, entry in zip(study.finding_list, study.findings.values(), strict=True):
        with noted(faults):
            columns.append(sheet.read(finding, (*study.unknown, *entry.unknown), entry.labels, entry.unit))
            for message in _cautions(columns[-1], sheet):
                warn(message)
    return tuple(columns)


def _cautions(column: Column, sheet: Sheet) -> Iterator[Notice]:
    """Only a file gets any. Cells that were typed in, or kept in a casebook, have been seen before."""
    if not sheet.file_name:
        return
    yield from error_cells(sheet, column.name)
    if column.kind == "number":
        yield from limits_read(column, sheet)
    if sheet.about(column.name).is_stranded:
        yield Notice(
            "{source}: {name!r} is on another repeating form or event, so it is unknown in every case.",
            sheet.source,
            column.name,
        )


def _read_calls(study: Study, sheet: Sheet, faults: list[Notice]) -> dict[str, RecordedCalls]:
    comparators = {}
    for name, entry in study.compare.items():
        if entry.column and entry.column in sheet:
            with noted(faults):
                unknown, finding = study.unknown_in(entry.column), study.entry_of(entry.column)
                comparators[name] = read_calls(entry, sheet, unknown, finding)
    return comparators


def _read_subgroups(
    study: Study, sheet: Sheet, findings: Iterable[Column], faults: list[Notice]
) -> tuple[Column, ...]:
    columns = []
    for name in filter(sheet.__contains__, study.subgroup_columns):
        with noted(faults):
            columns.append(_subgroup(name, findings, sheet, study))
    return tuple(columns)


def _subgroup(name: str, findings: Iterable[Column], sheet: Sheet, study: Study) -> Column:
    for column in findings:
        if spelling_key(column.name) == spelling_key(name):
            return column
    if len(sheet[name].distinct) > MOST_SUBGROUPS and not sheet.about(name).labels:
        with suppress(InputError):
            return sheet.read(Finding(name, "number"), study.unknown)
    return sheet.read_labels(name, study.unknown, sheet.about(name).labels)


def _ids(study: Study, sheet: Sheet, rows: np.ndarray) -> np.ndarray:
    if study.id is None or study.id not in sheet:
        return np.array([*map(str, rows.tolist())], dtype=object)
    ids = sheet[study.id].texts()
    blank = np.flatnonzero(~ids.astype(bool))
    ids[blank] = [f"row {row}" for row in rows[blank].tolist()]
    return ids


def _dates(study: Study, sheet: Sheet) -> Dates | None:
    if (name := study.date) is None or name not in sheet:
        return None
    cells = sheet[name]
    return read_dates(cells.codes, cells.distinct_keys(study.unknown), lambda row: sheet.place(row, name))


def _patients(study: Study, sheet: Sheet) -> np.ndarray | None:
    """Equal numbers for one patient's rows. A row without a patient stands alone."""
    if study.patient is None or study.patient not in sheet:
        return None
    numbers = sheet[study.patient].numbered(study.unknown)
    return np.where(numbers < 0, len(numbers) + np.arange(len(numbers)), numbers)


def reading_notes(sheet: Sheet, columns: Iterable[Column]) -> list[str]:
    notes = [f"Read with: {', '.join(sheet.notes)}."] if sheet.notes else []
    for column in columns:
        for value, others in merged_spellings(column, sheet[column.name].distinct).items():
            notes.append(f"In {column.name!r}, {listing(others)} merged with {value!r}.")
    return notes


def _checksum(sheet: Sheet) -> str:
    digest = hashlib.sha256()
    for name, cells in zip(sheet.names, sheet.columns, strict=True):
        digest.update("\n".join([name, *cells.texts(), "\t"]).encode(errors="replace"))
    return digest.hexdigest()
