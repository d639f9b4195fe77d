"""A record once its outcome is known: confirming it, correcting it, and taking a confirmation back.

`seen` is the version of the record that the user had before them, and `counts_as` is what they said of an
outcome that no case has had.
"""

from collections.abc import Mapping
from dataclasses import replace

from casewise.casebook.intake.consults import visit_of
from casewise.casebook.records.basis import Basis
from casewise.casebook.records.checks import check_cases, findings_of, require_free_id
from casewise.casebook.records.ledger import Entry, Ledger, id_key
from casewise.casebook.records.record import (
    Changes,
    Record,
    RecordFault,
    changes_between,
    find_records,
    only,
    require_unchanged,
    the_record,
)
from casewise.casebook.records.stored_study import Slots, StoredStudy, with_cells
from casewise.casebook.records.wordings import Choice, Unclassed, Wording, Wordings, class_in_words
from casewise.casebook.revisions.in_use import by_column
from casewise.cases.text import spelling_key
from casewise.cells.cells import cell_text
from casewise.errors import InputError, warn
from casewise.notices import Notice, Place


class Disagreement(RecordFault):
    """The record was confirmed with another outcome."""


def disagreement(record: Record, outcome: str) -> Notice:
    return Notice(
        "{id!r} was already confirmed by {user} as {old!r}, which disagrees with {new!r}."
        if record.confirmed_by
        else "{id!r} was already confirmed as {old!r}, which disagrees with {new!r}.",
        record.id,
        record.outcome,
        outcome,
        user=record.confirmed_by,
    )


def record_to_confirm(ledger: Ledger, id: str, number: int | None) -> Record:
    """Of the records that an id may mean, one that still waits is preferred."""
    found = find_records(ledger, id)
    if not ledger.stored.study.id:  # the id is then a consult's reference, and never a case's number
        found = [record for record in found if record.visits and id_key(record.id) == id_key(id)]
    waiting = [record for record in found if not record.confirmed and number is None]
    return only(waiting or found, id, number)


def confirm(
    ledger: Ledger,
    number: int,
    outcome: str,
    *,
    visit: int | None = None,
    counts_as: Choice = None,
    basis: Basis | None = None,
    seen: int | None = None,
) -> None:
    """Make one visit a case, also of a closed record. The same outcome again can only add its basis.

    If `counts_as` says that the outcome is no result, the consult goes on waiting.
    """
    record, outcome = the_record(ledger, number), cell_text(outcome)
    if not outcome:
        raise InputError("Give the outcome.")
    if record.confirmed:
        wordings = Wordings.of(ledger).choosing({outcome: counts_as} if counts_as else {})
        if len({spelling_key(wordings[text].diagnosis) for text in (outcome, str(record.outcome))}) > 1:
            remedy = "Check the report. If the record is wrong, use {casewise correct}."
            problem = disagreement(record, wordings[outcome].text)
            raise Disagreement("{problem}", problem, remedy=remedy, record=record)
        if visit not in (None, record.last.visit):
            raise Disagreement("{id!r} was confirmed for visit {visit}.", record.last.visit, record=record)
        if basis and basis != record.basis:
            if record.basis:
                remedy = "If the record is wrong, use {casewise correct}."
                raise Disagreement("{id!r} was confirmed on another basis.", remedy=remedy, record=record)
            _write(ledger, replace(record.last, action="corrected", basis=basis))
        return
    require_unchanged(record, seen)
    before = visit_of(record, ledger.stored, record.visit_to_confirm if visit is None else visit)
    if (wording := _admitted(ledger, outcome, counts_as)).counts_as is not None:
        cells = with_cells(before.cells, {ledger.stored.outcome_slot: wording.text})
        _write(ledger, replace(before, action="confirmed", confirmed=True, cells=cells, basis=basis))


def _admitted(ledger: Ledger, outcome: str, counts_as: Choice) -> Wording:
    """What an outcome counts as, after storing the user's `counts_as`. Here None means no choice."""
    wordings = Wordings.of(ledger).choosing({outcome: counts_as} if counts_as else {})
    if (wording := wordings[outcome]).held:
        remedy = "Say it with {--counts_as}, as one of {choices!r}."
        raise Unclassed(wording.question(remedy, choices=wordings.choices_for(wording)))
    if wording.counts_as is None and not counts_as:
        raise InputError(
            "The outcome {outcome!r} is unknown, or one that the study excludes, so it makes no case. To "
            "remove a record, erase it.",
            outcome,
        )
    wordings.keep(ledger)
    return wording


def correct(
    ledger: Ledger,
    number: int,
    changes: Mapping[str, object],
    *,
    id: str | None = None,
    counts_as: Choice = None,
    basis: Basis | None = None,
    seen: int | None = None,
) -> Changes:
    """Without a `basis`, the case keeps its own, unless it was "stable" and turns out a cancer."""
    record, id = the_record(ledger, number), None if id is None else cell_text(id)
    stored, before = ledger.stored, record.last
    if not record.confirmed:
        raise RecordFault("{id!r} awaits its outcome. Edit the consult instead.", record=record)
    own = stored.typed(by_column(changes, [*stored.columns]))
    if (slot := stored.slot(stored.study.id)) is not None:
        id = own[slot] = own.get(slot, record.id) if id is None else id
    elif id not in (None, record.id) and not before.visit:
        raise InputError("The study has no ids, so a case from a table keeps its number.")
    entry = replace(before, id=record.id if id is None else id, cells=with_cells(before.cells, own))
    outcome = stored.outcome_of(entry.cells)
    if counts_as and outcome == record.outcome:
        _admitted(ledger, outcome, counts_as)
    if not changes_between(before, entry, ledger.studies) and basis in (None, record.basis):
        return {}
    require_unchanged(record, seen)
    require_free_id(ledger, record, entry.id)
    if outcome != record.outcome:
        truth = _admitted(ledger, outcome, counts_as).counts_as
        if truth is None and record.visits:
            raise RecordFault("That is no result. Take the confirmation of {id!r} back.", record=record)
        if stored.study.outcome.positive and truth != record.truth:
            warn(
                "{id!r} now counts as {new}, and no longer as {old}.",
                entry.id,
                class_in_words(truth),
                class_in_words(record.truth),
            )
    findings_of(ledger.stored, entry.cells)
    kept = None if basis_fault(record.basis, ledger.stored, entry.cells) else record.basis
    entry = replace(entry, basis=basis or kept)
    _write(ledger, replace(entry, action="corrected"))
    return changes_between(before, entry, ledger.studies)


def reopen(ledger: Ledger, number: int, seen: int | None = None) -> None:
    """Let a consult await its outcome again, as when it was closed, or the result was another lesion's."""
    record = the_record(ledger, number)
    if not record.visits:
        raise RecordFault("{id!r} was never a consult. Correct its outcome, or erase it.", record=record)
    if not record.waiting:
        require_unchanged(record, seen)
        latest = visit_of(record, ledger.stored, None)  # which need not be the one that was the case
        cells = with_cells(latest.cells, {ledger.stored.outcome_slot: None})
        entry = replace(latest, version=ledger.next_version, action="reopened", confirmed=False)
        ledger.append([replace(entry, cells=cells, closed=None, basis=None)])


def basis_fault(basis: Basis | None, stored: StoredStudy, cells: Slots) -> Notice | None:
    if basis and not basis.can_show(outcome := stored.outcome_of(cells), stored):
        return Notice("A stable follow-up cannot show {outcome!r}. Check the outcome and its basis.", outcome)
    return None


def _write(ledger: Ledger, case: Entry) -> None:
    if fault := basis_fault(case.basis, ledger.stored, case.cells):
        raise InputError(fault)
    case = replace(case, version=ledger.next_version, seen=None, closed=None)
    check_cases(ledger, [case], lambda _: Place("{id!r}", case.id))
    ledger.append([case])
