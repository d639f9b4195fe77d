"""The marks that keep erased patients out of a casebook: making them, matching them, and removing them."""

import json
from collections.abc import Collection, Iterator, Sequence
from itertools import product

from casewise.casebook.database import scrub
from casewise.casebook.records.comparing import CellKeys
from casewise.casebook.records.discarded import discarded_consults, patient_digest
from casewise.casebook.records.erased import Erased, Kind, Mark
from casewise.casebook.records.ledger import AMONG, Ledger, id_key
from casewise.casebook.records.record import NoRecord, Record
from casewise.casebook.records.stored_study import cell_in
from casewise.notices import phrase


def marks_of(ledger: Ledger, records: Sequence[Record], patient: str | None) -> Erased:
    """The marks for records that are about to be erased, and for the patient who was named."""
    leaving = {record.number for record in records}
    others = (entry for entry in ledger.select("current") if entry.record not in leaving)
    staying = {(kind, id_key(name)) for entry in others for kind, name in entry.names(ledger.stored).items()}
    marks: list[Mark] = []
    for record in records:
        names: set[tuple[Kind, str]] = {
            ("id", id) for entry in record.entries if (id := entry.names(ledger.stored).get("id"))
        }
        names |= {("patient", record.patient)} if record.patient else set()
        shares_id = any(kind == "id" and (kind, id_key(name)) in staying for kind, name in names)
        names = {(kind, name) for kind, name in names if (kind, id_key(name)) not in staying}
        names |= {("patient", patient_digest(name)) for kind, name in names if kind == "patient"}
        has_id = ledger.stored.study.id and ("id", record.id) in names and not shares_id
        rows = [] if has_id else [*_rows_of(ledger, record)]
        marks += ledger.erased.marks_for(record.number, names, rows)
    if patient:
        marks += ledger.erased.marks_for(None, [("patient", patient), ("patient", patient_digest(patient))])
    return Erased(marks)


def _rows_of(ledger: Ledger, record: Record) -> Iterator[dict[str, str]]:
    """The record as a table may have it: as it stood at any time, with its patient or with none.

    It is given under today's study and under the first, which every backup knows too.
    """
    today, keys = ledger.stored, CellKeys(ledger.studies)
    for stored, entry in product((today, ledger.studies[1]), record.entries):
        study = stored.study
        # A finding that came after a case's table may be filled in by a later one.
        findings = [name for name in study.findings if stored.slot(name) in today.slots.values()]
        if not entry.visit:
            findings = [name for name in findings if cell_in(entry.cells, stored.slot(name)) is not None]
        id = study.id if "id" in entry.names(today) else None
        # An earlier erasure may have taken the patient out of a version that was corrected.
        patient = None if entry.confirmed and entry is not record.last else study.patient
        columns = filter(None, [*findings, study.outcome.column if entry.confirmed else None, id, patient])
        row = {name: keys.of(entry.cells, [stored.slot_of(name)])[0] for name in columns}
        if findings:
            yield from (row, row | dict.fromkeys(filter(None, [patient]), ""))


def marked_records(ledger: Ledger, erased: Erased) -> list[int]:
    """The numbers of the records that were erased from another copy of this casebook."""
    entries = ledger.select("current")
    record_of = {mark.subject: mark.record for mark in erased.marks}
    alike = erased.alike(ledger.studies, [entry.cells for entry in entries])
    return [
        entry.record
        for entry, subjects in zip(entries, alike, strict=True)
        if entry.record in map(record_of.get, subjects)
        or any(erased.named(kind, name, exactly=True) for kind, name in entry.names(ledger.stored).items())
    ] + [
        line.record
        for line in discarded_consults(ledger)
        if erased.named("id", line.id, exactly=True) or erased.named("patient", line.patient, exactly=True)
    ]


def readmit(ledger: Ledger, subjects: Collection[str]) -> int:
    """Forget that these were erased, with the other records of their patients. Returns how many records."""
    if not subjects:
        raise NoRecord("No erased record is held back by that. Nothing was changed.")
    subjects = ledger.erased.with_same_patients(subjects)
    count = len({mark.subject for mark in ledger.erased.marks if mark.subject in subjects and mark.record})
    ledger.database.execute(f"DELETE FROM erased WHERE subject {AMONG}", [json.dumps([*subjects])])
    scrub(ledger.database, "erased")
    del ledger.erased
    ledger.log("readmitted", detail=phrase("trail-readmitted", count))
    return count
