"""Removing a patient from the file: from the cases, the consults and every model that learned from them."""

import json
import sqlite3
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from casewise.casebook.consults import Consult, list_consults
from casewise.casebook.database import scrub, transaction
from casewise.casebook.fitting import Draft, draft_revision
from casewise.casebook.revisions import Revision, delete_revision, list_revisions, versions_of, write_revision
from casewise.casebook.stored_cases import cases_in, renew_stamp, select_cases
from casewise.casebook.stored_study import StoredCase, StoredStudy
from casewise.cases.text import counted, listing, spelling_key, tidy
from casewise.errors import Fault, InputError, Job, MachineError, warn
from casewise.validation.run import Progress

_AMONG = "number IN (SELECT value FROM json_each(?))"


@dataclass(frozen=True)
class Erasure:
    """How many cases and consults an erasure takes, and the numbers of the revisions that it changes."""

    cases: int
    consults: int
    revisions: tuple[int, ...]


@dataclass(frozen=True)
class _Refit:
    """A revision, and the versions of the cases that it keeps."""

    number: int
    checksum: str
    kept: tuple[int, ...]


@dataclass(frozen=True)
class _Traces:
    cases: set[int]
    consults: set[int]
    refits: dict[_Refit, Revision]
    staying: list[str]  # the ids of other cases of the same patients

    @property
    def summary(self) -> Erasure:
        return Erasure(len(self.cases), len(self.consults), tuple(refit.number for refit in self.refits))


def preview_erasure(path: Path, ids: Collection[str], patient: str | None) -> Erasure:
    with transaction(path) as database:
        return _traces(database, ids, patient).summary


def erase(
    path: Path, ids: Collection[str], patient: str | None, jobs: int | None, progress: Progress | None
) -> Erasure:
    """Refit each revision without holding the file, and swap them all at once when none is left to refit."""
    drafts: dict[_Refit, Draft | None] = {}
    while True:
        with transaction(path, write=True) as database:
            stored, traces = StoredStudy.read(database), _traces(database, ids, patient)
            refit = next((refit for refit in traces.refits if refit not in drafts), None)
            if refit is None:
                _remove(database, traces, drafts)
                break
            cases = cases_in(database, refit.kept)
        try:
            drafts[refit] = draft_revision(stored, cases, traces.refits[refit].recipe, jobs, progress)
        except MachineError:
            raise
        except InputError as fault:
            drafts[refit] = None
            warn(f"Revision {refit.number} cannot be refitted from the cases left, so it is removed. {fault}")
    if traces.staying:
        warn(
            f"The same patient has {counted(len(traces.staying), 'other case')}: {listing(traces.staying)}. "
            "If the patient has withdrawn, erase those too."
        )
    return traces.summary


def _traces(database: sqlite3.Connection, ids: Collection[str], patient: str | None) -> _Traces:
    stored, current, consults = StoredStudy.read(database), select_cases(database), list_consults(database)
    if not ids and patient is None:
        raise InputError("Name the id of a case to erase, or a patient.")
    named = [_with_id(database, stored, consults, tidy(id)) for id in ids]
    if patient is not None:
        named.append(_of_patient(stored, current, consults, patient))
    numbers = {case.number for cases, _ in named for case in cases}
    own_consults = {consult.number for _, found in named for consult in found}
    own_consults |= {
        consult.number for consult in consults if consult.case and consult.case.number in numbers
    }

    versions = {case.version for case in select_cases(database, _AMONG, [json.dumps([*numbers])])}
    refits = {}
    for revision in list_revisions(database):
        kept = tuple(version for version in versions_of(database, revision) if version not in versions)
        if len(kept) < revision.cases:
            refits[_Refit(revision.number, revision.checksum, kept)] = revision
    patients = {stored.patient_of(case.cells) for case in current if case.number in numbers} - {None}
    staying = [c.id for c in current if c.number not in numbers and stored.patient_of(c.cells) in patients]
    return _Traces(numbers, own_consults, refits, staying)


def _with_id(
    database: sqlite3.Connection, stored: StoredStudy, consults: Sequence[Consult], id: str
) -> tuple[list[StoredCase], list[Consult]]:
    cases = select_cases(database, "current AND id = ?", [id])
    if cases and not stored.study.id:  # a consult's own reference may equal a case's number by chance
        return cases, []
    found = [consult for consult in consults if consult.id.casefold() == id.casefold()]
    if not cases and not found:
        raise InputError(Fault(f"No case or consult has the id {id!r}.", Job("export"), " lists them all."))
    if cases:
        return cases, [consult for consult in found if not consult.case]
    return [consult.case for consult in found if consult.case], found


def _of_patient(
    stored: StoredStudy, current: Sequence[StoredCase], consults: Sequence[Consult], patient: str
) -> tuple[list[StoredCase], list[Consult]]:
    if not stored.study.patient:
        raise InputError("The study has no `patient` column. Erase each of the patient's cases by its id.")
    key = spelling_key(patient)
    cases = [case for case in current if stored.patient_of(case.cells) == key]
    found = [consult for consult in consults if not consult.case and stored.patient_of(consult.cells) == key]
    if not cases and not found:
        raise InputError(
            Fault(f"No case or consult has the patient {patient!r}.", Job("export"), " lists them all.")
        )
    return cases, found


def _remove(database: sqlite3.Connection, traces: _Traces, drafts: dict[_Refit, Draft | None]) -> None:
    database.execute(f"DELETE FROM cases WHERE {_AMONG}", [json.dumps([*traces.cases])])
    database.execute(f"DELETE FROM consults WHERE {_AMONG}", [json.dumps([*traces.consults])])
    for revision in traces.refits.values():
        delete_revision(database, revision)
    scrub(database, "cases", "consults", "revisions", "arrays")
    for refit, revision in traces.refits.items():
        if draft := drafts[refit]:
            write_revision(database, draft, replacing=revision)
    database.execute(
        "UPDATE casebook SET in_use = (SELECT max(number) FROM revisions) "
        "WHERE in_use NOT IN (SELECT number FROM revisions)"
    )
    renew_stamp(database)
