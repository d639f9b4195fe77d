"""What every record must meet before it is written."""

from collections.abc import Callable, Sequence

import numpy as np

from casewise.casebook.records.ledger import Entry, Ledger, id_key, read_cases
from casewise.casebook.records.record import Record, holders
from casewise.casebook.records.stored_study import Slots, StoredStudy, with_cells
from casewise.cases.findings import FindingTable
from casewise.cases.text import find
from casewise.errors import MOST_SHOWN, InputError, collected_notices, warn
from casewise.methods.explain.unseen import unseen_values
from casewise.notices import Place, phrase
from casewise.reading.cohort import cohort_from


def as_if_confirmed(stored: StoredStudy, cells: Slots) -> Slots:
    """With an outcome that the study admits, so that the other cells can be read as a case's would be."""
    return with_cells(cells, {stored.outcome_slot: stored.study.outcome.positive_class or "awaited"})


def findings_of(stored: StoredStudy, cells: Slots) -> FindingTable:
    """One record's findings. A cell that could not be part of a case is refused, whatever its column."""
    with collected_notices():
        return cohort_from(stored.study, stored.one_case(as_if_confirmed(stored, cells))).cases.table


def require_free_id(ledger: Ledger, record: Record, id: str) -> None:
    if not id:
        raise InputError("The id is blank. Give every record one.")
    if id_key(id) != id_key(record.id) and holders(ledger, [id]):
        raise InputError("The id {id!r} is already in the casebook. Give each lesion its own.", id)


def check_cases(ledger: Ledger, new: Sequence[Entry], place: Callable[[int], Place]) -> None:
    """Refuse what would make the cases unreadable as one table, and point out values that may be slips."""
    with collected_notices():
        cohort, _ = read_cases(
            ledger.stored, [*ledger.cases(), *new], phrase("The casebook with the new cases")
        )
    table = cohort.cases.table
    first = len(table) - len(new)
    before = table.take(np.arange(first))
    before = FindingTable(tuple(column.compacted() for column in before), before.ids)
    unseen = unseen_values(table.take(np.arange(first, len(table))), before)
    first_rows = {
        message: row
        for row in sorted(unseen, reverse=True)
        for message in unseen[row]
        if find(message.parts["value"], table[message.parts["finding"]].finding.values) is None
    }
    for message, row in sorted(first_rows.items(), key=lambda pair: pair[1])[:MOST_SHOWN]:
        warn(message.at(place(row)))
