"""Knowing a record system's request again, however long ago it was saved and whatever was done since."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from casewise.casebook.records.comparing import CellKeys, id_key
from casewise.casebook.records.ledger import Entry, Ledger
from casewise.casebook.records.plans import Plan
from casewise.casebook.records.record import Record, read_records
from casewise.casebook.records.stored_study import with_cells
from casewise.cases.text import find


@dataclass(frozen=True)
class SentVisit:
    id: str
    visit: int
    cells: Mapping[int, str]  # by slot
    own_call: str | None
    plan: Plan

    def on_file(self, ledger: Ledger) -> Record | None:
        """The record as this very visit left it, if it was saved. It is `hidden` as the record is today."""
        keys, stored = CellKeys(ledger.studies), ledger.stored
        slots = self.cells.keys() - {stored.slot(stored.study.id)}  # where the id is the patient's, too
        sent = keys.of(with_cells((), self.cells), slots)
        for record in read_records(ledger, "key = ? AND visit = ?", id_key(self.id), self.visit):
            first = record.course[self.visit - 1].entries[0]
            if self._is(first) and keys.of(first.cells, slots) == sent:
                return replace(record, entries=tuple(e for e in record.entries if e.version <= first.version))
        return None

    def _is(self, entry: Entry) -> bool:
        return (
            id_key(entry.id) == id_key(self.id)
            and (entry.seen and entry.seen.own_call) == self.own_call
            and replace(entry.plan, decided=False) == self.plan
        )


def was_taken_back(ledger: Ledger, record: Record, outcome: str) -> bool:
    """Whether a consult had this outcome once, so that a late repeat must not give it again."""
    had = (ledger.stored.outcome_of(entry.cells) for entry in record.entries if entry.confirmed)
    return not record.confirmed and find(ledger.stored.outcome_in_words(outcome), had) is not None
