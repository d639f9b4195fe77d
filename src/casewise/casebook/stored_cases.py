"""The casebook's confirmed cases: reading, adding and correcting them."""

import json
import secrets
import sqlite3
from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np

from casewise.casebook.database import now
from casewise.casebook.stored_study import StoredCase, StoredStudy
from casewise.cases.faults import MOST_SHOWN, refuse
from casewise.cases.findings import Finding, FindingTable
from casewise.cases.text import counted, listing
from casewise.cells.cells import cell_text
from casewise.errors import Fault, InputError, Job, Setting, warn
from casewise.learners.explain.unseen import unseen_values
from casewise.reading.cohort import Cohort, cohort_from
from casewise.reading.sheet import Sheet


def select_cases(
    database: sqlite3.Connection, where: str = "current", values: Sequence[object] = ()
) -> list[StoredCase]:
    """In the order in which the cases were first written. `where` is SQL of our own, never a user's text."""
    rows = database.execute(
        f"SELECT version, number, id, cells FROM cases WHERE {where} ORDER BY number", values
    )
    return [StoredCase(version, number, id, json.loads(cells)) for version, number, id, cells in rows]


def cases_in(database: sqlite3.Connection, versions: Collection[int]) -> list[StoredCase]:
    return select_cases(database, "version IN (SELECT value FROM json_each(?))", [json.dumps([*versions])])


def stamp_of(database: sqlite3.Connection) -> str:
    return database.execute("SELECT stamp FROM casebook").fetchone()[0]


def renew_stamp(database: sqlite3.Connection) -> None:
    database.execute("UPDATE casebook SET stamp = ?", [secrets.token_hex(8)])


def insert_cases(database: sqlite3.Connection, cases: Iterable[StoredCase]) -> None:
    written = now()
    database.executemany(
        "INSERT INTO cases (version, number, id, cells, written) VALUES (?, ?, ?, ?, ?)",
        ((c.version, c.number, c.id, json.dumps(c.cells, ensure_ascii=False), written) for c in cases),
    )
    renew_stamp(database)


def numbered_cases(stored: StoredStudy, cohort: Cohort, numbers: Iterable[int]) -> list[StoredCase]:
    """A table's cases, ready to be stored. Where the unit has no ids, a case's number is its id."""
    rows, cases = stored.cells_of(cohort.sheet.take(cohort.rows - 1)), []
    for number, id, cells in zip(numbers, cohort.cases.table.ids, rows, strict=False):
        if stored.study.id:
            cells[stored.position(stored.study.id)] = id
        cases.append(StoredCase(number, number, id if stored.study.id else str(number), cells))
    return cases


def add_cases(database: sqlite3.Connection, stored: StoredStudy, table: Sheet) -> list[StoredCase]:
    cohort = cohort_from(stored.study, table)
    sheet, first = cohort.sheet.take(cohort.rows - 1), _next_version(database)
    if not len(sheet):
        raise InputError(
            f"{table.source} holds no case: every {stored.study.outcome.column!r} is blank, or one that the "
            "study excludes. Only confirmed cases can be added."
        )
    past, new = select_cases(database), numbered_cases(stored, cohort, range(first, first + len(sheet)))
    if stored.study.id:
        _require_new_ids(sheet, stored.study.id, past)
    elif {tuple(case.cells) for case in new} <= {tuple(case.cells) for case in past} and len(new) > 1:
        warn(f"Every row of {table.source} equals a case on file. Was it added twice?")
    _check_together(stored, past, new, sheet)
    if left_out := cohort.flow.excluded + cohort.flow.blank_outcome:
        warn(f"{counted(left_out, 'row')} of {table.source} left out, for a blank or excluded outcome.")
    if absent := [name for name in stored.columns if name not in table]:
        warn(f"{table.source} has no column {listing(absent)}; the new cases have it blank.")
    insert_cases(database, new)
    return new


def correct_case(
    database: sqlite3.Connection,
    stored: StoredStudy,
    id: str,
    changes: Mapping[str, object],
    number: int | None,
) -> dict[str, tuple[str, str]]:
    """Write a new version of a case. Returns the old and the new text of each cell that changed."""
    case = _the_case(database, stored, id, number)
    cells = list(case.cells)
    for column, value in changes.items():
        cells[stored.position(column)] = cell_text(value)
    sheet = stored.one_case(cells)
    if not len(cohort_from(stored.study, sheet).cases):
        raise InputError("A case needs an outcome that the study does not exclude. To remove it, erase it.")
    cells = stored.cells_of(sheet)[0]
    new_id = cells[stored.position(stored.study.id)] if stored.study.id else case.id
    corrected = StoredCase(_next_version(database), case.number, new_id, cells)
    past = select_cases(database)
    if stored.study.id and new_id.casefold() != case.id.casefold():
        _require_new_ids(sheet, stored.study.id, past)
    _check_together(stored, past, [corrected], sheet)
    pairs = zip(stored.columns, case.cells, cells, strict=True)
    changed = {column: (old, new) for column, old, new in pairs if old != new}
    if changed:
        database.execute("UPDATE cases SET current = 0 WHERE version = ?", [case.version])
        insert_cases(database, [corrected])
    return changed


def _the_case(database: sqlite3.Connection, stored: StoredStudy, id: str, number: int | None) -> StoredCase:
    found = [
        case for case in select_cases(database, "current AND id = ?", [id]) if number in (None, case.number)
    ]
    if not found:
        numbered = "" if number is None else f" and the number {number}"
        raise InputError(Fault(f"No case has the id {id!r}{numbered}.", Job("export"), " lists them all."))
    if len(found) > 1:
        lines: list[str | Setting] = []
        for case in found:
            lines += ["\n  ", Setting("number", case.number), f": {', '.join(case.cells)}"]
        raise InputError(
            Fault(
                f"{len(found)} cases have the id {id!r}.", f"Say which ({', '.join(stored.columns)}):", *lines
            )
        )
    return found[0]


def _next_version(database: sqlite3.Connection) -> int:
    """One that no case ever had, even an erased one."""
    return database.execute("SELECT seq + 1 FROM sqlite_sequence WHERE name = 'cases'").fetchone()[0]


def _require_new_ids(sheet: Sheet, column: str, past: Sequence[StoredCase]) -> None:
    holders = dict.fromkeys((case.id.casefold() for case in past), "in the casebook")
    faults = []
    for row, id in enumerate(sheet[column].texts()):
        if not id:
            faults.append(f"{sheet.place(row, column)}: the id is blank. Give every case one.")
        elif id.casefold() in holders:
            faults.append(
                Fault(
                    f"{sheet.place(row, column)}: the id {id!r} is already {holders[id.casefold()]}.",
                    "Give a new case a new id; to change a case on file, use ",
                    Job("correct"),
                    ".",
                )
            )
        holders.setdefault(id.casefold(), "in an earlier row")
    refuse(faults)


def _check_together(
    stored: StoredStudy, past: Sequence[StoredCase], new: Sequence[StoredCase], written: Sheet
) -> None:
    """Refuse what would make the cases unreadable as one table, and point out values that may be slips."""
    cohort = stored.cohort([*past, *new], "The casebook with the new cases")
    outcomes = cohort.sheet.read(Finding(stored.study.outcome.column))
    table = FindingTable((*cohort.cases.table, outcomes), cohort.cases.table.ids)
    before = table.take(np.arange(len(past)))
    before = FindingTable(tuple(column.compacted() for column in before), before.ids)
    unseen = unseen_values(table.take(np.arange(len(past), len(table))), before)
    first_rows = {message: row for row in sorted(unseen, reverse=True) for message in unseen[row]}
    for message, row in sorted(first_rows.items(), key=lambda pair: pair[1])[:MOST_SHOWN]:
        warn(f"{written.line_place(written.lines[row])}: {message}")
