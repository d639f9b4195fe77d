"""Saved consults: what was seen and answered before the outcome was known."""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from casewise.casebook.database import now, scrub
from casewise.casebook.stored_cases import add_cases, select_cases
from casewise.casebook.stored_study import StoredCase, StoredStudy
from casewise.cases.opinions import Status
from casewise.diagnosis.diagnosis import Diagnosis
from casewise.errors import InputError
from casewise.reading.cohort import cohort_from
from casewise.reading.sheet import Sheet


@dataclass(frozen=True)
class Consult:
    number: int
    saved: str
    id: str
    revision: int
    status: Status
    answer: str | None
    risk: float | None
    own_call: str | None
    cells: Sequence[str]
    case: StoredCase | None  # what it became when it was confirmed, with any later corrections


def list_consults(database: sqlite3.Connection) -> list[Consult]:
    """Newest first."""
    confirmed = select_cases(database, "current AND number IN (SELECT case_number FROM consults)")
    cases = {case.number: case for case in confirmed}
    rows = database.execute(
        "SELECT number, saved, id, revision, status, answer, risk, own_call, cells, case_number "
        "FROM consults ORDER BY number DESC"
    )
    return [
        Consult(
            number, saved, id, revision, status, answer, risk, own_call, json.loads(cells), cases.get(case)
        )
        for number, saved, id, revision, status, answer, risk, own_call, cells, case in rows
    ]


def save_consult(
    database: sqlite3.Connection,
    stored: StoredStudy,
    id: str,
    cells: Sequence[str],
    revision: int,
    diagnosis: Diagnosis,
    own_call: str | None,
) -> None:
    """The precedents are not kept: they are other patients, who may withdraw."""
    if not id:
        raise InputError("Give the consult an id, by which to find it when the outcome is known.")
    if stored.study.id and select_cases(database, "current AND id = ?", [id]):
        raise InputError(f"The id {id!r} is already a confirmed case. Give this one an id of its own.")
    if database.execute("SELECT 1 FROM consults WHERE id = ? AND case_number IS NULL", [id]).fetchone():
        raise InputError(
            f"A consult with the id {id!r} already awaits its outcome. Discard it, or use another id."
        )
    as_confirmed = _with_outcome(stored, cells, next(iter(diagnosis.probabilities)))
    cohort_from(stored.study, as_confirmed)  # what could not be confirmed later is refused now
    text = json.dumps(stored.cells_of(stored.one_case(cells))[0], ensure_ascii=False)
    database.execute(
        "INSERT INTO consults (saved, id, cells, revision, status, answer, risk, own_call) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        (now(), id, text, revision, diagnosis.status, diagnosis.answer, diagnosis.risk, own_call),
    )


def confirm_consult(database: sqlite3.Connection, stored: StoredStudy, number: int, outcome: str) -> None:
    """Add the consult to the cases."""
    (case,) = add_cases(database, stored, _with_outcome(stored, _awaiting(database, number), outcome))
    database.execute("UPDATE consults SET case_number = ? WHERE number = ?", (case.number, number))


def confirm_by_id(database: sqlite3.Connection, cases: Iterable[StoredCase]) -> None:
    """Cases that come in a table settle the consults that await them."""
    database.executemany(
        "UPDATE consults SET case_number = ? WHERE id = ? AND case_number IS NULL",
        ((case.number, case.id) for case in cases),
    )


def discard_consult(database: sqlite3.Connection, number: int) -> None:
    _awaiting(database, number)
    database.execute("DELETE FROM consults WHERE number = ?", [number])
    scrub(database, "consults")


def confirmed_classes(stored: StoredStudy, consults: Sequence[Consult]) -> dict[int, str]:
    """The class that each confirmed consult turned out to have, by the consult's number."""
    cases = {consult.number: consult.case for consult in consults if consult.case}
    if not cases:
        return {}
    read = cohort_from(stored.own_study, stored.sheet([*cases.values()], "The consults")).cases
    return {number: read.classes[outcome] for number, outcome in zip(cases, read.outcomes, strict=True)}


def _with_outcome(stored: StoredStudy, cells: Sequence[str], outcome: str) -> Sheet:
    position = stored.position(stored.study.outcome.column)
    return stored.one_case([*cells[:position], outcome, *cells[position + 1 :]])


def _awaiting(database: sqlite3.Connection, number: int) -> list[str]:
    row = database.execute(
        "SELECT cells FROM consults WHERE number = ? AND case_number IS NULL", [number]
    ).fetchone()
    if row is None:
        raise InputError("That consult no longer awaits an outcome: it was confirmed or discarded meanwhile.")
    return json.loads(row[0])
