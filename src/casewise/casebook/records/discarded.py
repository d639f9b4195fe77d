"""The audit trail's line for a discarded consult. It keeps the id, so an erasure must be able to find it."""

import hashlib
from dataclasses import dataclass

from casewise.casebook.records.ledger import Ledger
from casewise.casebook.records.record import Record
from casewise.cases.text import spelling_key
from casewise.notices import phrase


@dataclass(frozen=True)
class Discarded:
    record: int
    id: str
    patient: str | None  # as `patient_digest` gives it


def patient_digest(patient: str) -> str:
    return hashlib.sha256(spelling_key(patient).encode()).hexdigest()


def log_discard(ledger: Ledger, record: Record) -> None:
    first = record.entries[0]
    day = first.time[:10]
    saved = phrase("trail-saved-by", first.user, day) if first.user else phrase("trail-saved", day)
    ledger.log("discarded", record.number, saved)
    query = "UPDATE events SET id = ?, patient = ? WHERE number = last_insert_rowid()"
    ledger.database.execute(query, [record.id, record.patient and patient_digest(record.patient)])


def discarded_consults(ledger: Ledger) -> list[Discarded]:
    rows = ledger.database.execute("SELECT record, id, patient FROM events WHERE id IS NOT NULL")
    return [Discarded(*row) for row in rows]
