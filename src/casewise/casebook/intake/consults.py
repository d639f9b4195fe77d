"""A record before its outcome is known: saving a visit, changing it, and closing or discarding it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from casewise.casebook.database import now
from casewise.casebook.erasure.removal import delete_records
from casewise.casebook.records.checks import findings_of, require_free_id
from casewise.casebook.records.discarded import discarded_consults, log_discard
from casewise.casebook.records.ledger import Entry, Ledger, SavedAnswer, ShownBefore, id_key
from casewise.casebook.records.plans import NO_PLAN, Plan, read_note, read_plan
from casewise.casebook.records.record import (
    Record,
    RecordFault,
    find_records,
    holders,
    numbered,
    require_unchanged,
    the_record,
)
from casewise.casebook.records.stored_study import Slots, StoredStudy, with_cells
from casewise.casebook.records.visits import Visit
from casewise.casebook.revisions.in_use import InUse
from casewise.casebook.revisions.new_photo import NO_PHOTO, NewPhoto
from casewise.cases.text import find
from casewise.cells.cells import cell_text
from casewise.diagnosis.wording import headline
from casewise.errors import InputError, warn


class Taken(RecordFault):
    """Another record has the id."""


def consult_cells(in_use: InUse, id: str, typed: Mapping[int, str], over: Slots = ()) -> list[str | None]:
    """What was typed, laid over what the visit had."""
    stored = in_use.stored
    if not id:
        raise InputError("Give the consult an id, by which to find it when the outcome is known.")
    own: dict[int, str | None] = {**typed, stored.outcome_slot: None}
    if (slot := stored.slot(stored.study.id)) is not None:
        own[slot] = id
    return with_cells(over, own)


def read_call(call: object, classes: Sequence[str]) -> str | None:
    if call in (None, ""):
        return None
    if (found := find(str(call), classes)) is None:
        raise InputError("Choose your own call from the list: {classes!r}.", classes)
    return found


def answered(
    in_use: InUse, cells: Slots, own_call: object, earlier: Sequence[Visit] = (), photo: NewPhoto = NO_PHOTO
) -> SavedAnswer:
    findings, diagnosis = findings_of(in_use.stored, cells), in_use.verdict(cells, earlier, photo)
    if not diagnosis.assessed and not any(column.known[0] for column in findings):
        raise InputError("No finding is assessed yet.")
    call = read_call(own_call, in_use.models.cases.classes)
    return SavedAnswer(
        *(in_use.revision.number, diagnosis.status, diagnosis.answer, diagnosis.risk, call),
        headline=headline(diagnosis),
        interval=[*diagnosis.interval] if diagnosis.interval else None,
        prevalence=in_use.revision.prevalence,
        little_known=diagnosis.little_known,
        cautions=[*map(diagnosis.names.labelled, diagnosis.cautions)],
        study=in_use.revision.study,
        photo=account.status if (account := diagnosis.photo) and account.status != "absent" else None,
        risk_without_photo=account.risk_without if account else None,
    )


def save(
    ledger: Ledger,
    id: str,
    cells: Slots,
    seen: SavedAnswer,
    new_visit: bool,
    plan: Plan = NO_PLAN,
    aided: bool = False,
    visit: int | None = None,
) -> Entry:
    """Start a record, or add a visit to the one that has the id. The very same again changes nothing.

    `aided` says that the answer was on screen, whatever the mode has become since. `visit` is the number
    that this one must get, if the caller counts them.
    """
    stored, version = ledger.stored, ledger.next_version
    found = holders(ledger, [id]).get(id_key(id), [])
    record = min(found, key=lambda record: record.confirmed, default=None)
    shown = "this visit" if aided or ledger.mode == "live" else _shown_before_visit(ledger, id, record)
    seen = replace(seen, mode=ledger.mode, shown_before=shown)
    plan = replace(plan, decided=shown == "this visit" and bool(plan.action))
    entry = Entry(version, version, "saved", False, 1, id, cells, seen, plan=plan)
    if record is None:
        if visit not in (None, 1):
            raise InputError("{id!r} has no earlier visit. Save this one as its first.", id)
        if find_records(ledger, id):
            warn("{id!r} is also the number of another case. To correct or erase either, say which.", id)
        ledger.append([entry])
        return entry
    if record.confirmed:
        raise Taken(
            "The id {id!r} is already a confirmed case. Give this one an id of its own.", record=record
        )
    if visit not in (None, len(record.course) + 1):
        raise Taken(
            "{id!r} is on file already, and this is no repeat of it. Its next visit would be number {next}.",
            next=len(record.course) + 1,
            record=record,
        )
    if new_visit:
        entry = _of_same_patient(stored, entry, record)
    last = record.answered[-1]
    is_same = _is_repeat(ledger, entry, last) and replace(last.plan, decided=plan.decided) == plan
    if is_same and record.waiting and visit is None:
        return last
    if not new_visit:
        raise Taken(
            "A consult with the id {id!r} is on file, and was closed."
            if record.closed
            else "A consult with the id {id!r} already awaits its outcome.",
            remedy="Use another id, or save this as a later visit of that lesion with {--new_visit=True}.",
            record=record,
        )
    entry = replace(entry, record=record.number, action="visited", visit=len(record.visits) + 1)
    ledger.append([entry])
    return entry


def visits_of(ledger: Ledger, id: str) -> Sequence[Visit]:
    """Those that a later visit under this id would follow."""
    found = holders(ledger, [id]).get(id_key(id), [])
    return next((record.course for record in found if not record.confirmed), ())


def _shown_before_visit(ledger: Ledger, id: str, record: Record | None) -> ShownBefore:
    if record is None:  # or a call could be made anew by discarding the consult, once its answer is known
        was_discarded = any(id_key(line.id) == id_key(id) for line in discarded_consults(ledger))
        return "this visit" if was_discarded else "nothing"
    return "nothing" if _shown_so_far(record) == "nothing" else "earlier visit"


def _shown_so_far(record: Record) -> ShownBefore:
    return record.course[-1].seen.shown_before if record.hidden else "this visit"


def latest_visit(record: Record, stored: StoredStudy) -> Entry:
    if record.confirmed:
        raise RecordFault("{id!r} is confirmed already. Correct the case instead.", record=record)
    if record.closed:
        raise RecordFault("{id!r} is closed. Reopen it, or save a later visit.", record=record)
    return visit_of(record, stored, None)


def visit_of(record: Record, stored: StoredStudy, visit: int | None) -> Entry:
    """A visit as it stands, by default the latest. The id and the patient are those of the whole record."""
    visit = len(record.visits) if visit is None else visit
    entries = [entry for entry in record.entries if entry.visit == visit]
    if not entries:
        raise InputError(
            "{id!r} has no visit {visit}. Its last is {last}.", record.id, visit, len(record.visits)
        )
    return entries[-1].with_id_of(record.last, stored).with_patient_of(record.last, stored)


def edit(
    ledger: Ledger,
    number: int,
    id: str,
    cells: Slots,
    seen: SavedAnswer,
    version: int,
    plan: Plan | None = None,
    aided: bool = False,
) -> Entry:
    """Change the latest visit, which the user saw as `version` of the record. No `plan` keeps its own."""
    record = the_record(ledger, number)
    before = latest_visit(record, ledger.stored)
    shown = "this visit" if aided else _shown_so_far(record)
    seen = replace(seen, mode=ledger.mode, shown_before=shown)
    old, plan = before.plan, plan or before.plan
    decided = old.decided or (shown == "this visit" and plan.action != old.action)
    plan = replace(plan, decision=old.decision, decided=decided)
    entry = replace(
        before, version=ledger.next_version, action="edited", id=id, cells=cells, seen=seen, plan=plan
    )
    if plan == old and _is_repeat(ledger, entry, record.answered[-1]):
        return before
    require_unchanged(record, version)
    require_free_id(ledger, record, id)
    ledger.append([entry])
    return entry


def commit_call(ledger: Ledger, number: int, call: str | None, seen: int | None = None) -> None:
    """Give this user's call on a consult whose answer is hidden. That answer stays as it was stored."""
    record = the_record(ledger, number)
    before = latest_visit(record, ledger.stored)
    if call is None:
        raise InputError("Make your own call first.")
    if record.calls.get(ledger.user) == call:
        return
    if not record.hidden:
        raise RecordFault(
            "The answer on {id!r} has been shown, so it is too late for a first call.", record=record
        )
    require_unchanged(record, seen)
    answer = replace(record.course[-1].seen, own_call=call, call_is_own=True)
    ledger.append([replace(before, version=ledger.next_version, action="called", seen=answer)])


def change_plan(ledger: Ledger, number: int, changes: Mapping[str, object], seen: int | None = None) -> None:
    """Change any of the latest visit's `action`, `recall`, `note` and `decision`, and answer nothing anew.

    A blank clears one. The decision is a class, as `read_call` gives it.
    """
    record = the_record(ledger, number)
    before = latest_visit(record, ledger.stored)
    old, decision = before.plan, cell_text(changes.get("decision", before.plan.decision)) or None
    if record.hidden and decision not in (None, old.decision):
        raise RecordFault("The answer on {id!r} is not shown, so no decision can follow it.", record=record)
    # A new date is enough to make it a follow-up, and another action is enough to drop the date.
    action = changes.get("action", None if changes.get("recall") else old.action)
    recall = changes.get("recall", old.recall if read_plan(action).action == "follow up" else None)
    plan = read_plan(action, recall, changes.get("note", old.note))
    is_choice = plan.action != old.action or any(changes.get(name) for name in ("action", "decision"))
    decided = old.decided or (is_choice and _shown_so_far(record) == "this visit")
    if (plan := replace(plan, decision=decision, decided=decided)) != old:
        require_unchanged(record, seen)
        ledger.append([replace(before, version=ledger.next_version, action="planned", seen=None, plan=plan)])


def close(ledger: Ledger, number: int, reason: object, seen: int | None = None) -> None:
    """Stop waiting for an outcome. Closing it again changes only the reason."""
    record, text = the_record(ledger, number), read_note(reason)
    if text is None:
        raise InputError("Give the reason for closing it, such as that the patient has moved away.")
    if record.confirmed:
        raise RecordFault("{id!r} no longer awaits an outcome: it was confirmed.", record=record)
    if text != record.closed:
        require_unchanged(record, seen)
        before = visit_of(record, ledger.stored, None)
        ledger.append([replace(before, version=ledger.next_version, action="closed", seen=None, closed=text)])


def discard(ledger: Ledger, number: int, seen: int | None = None) -> None:
    if not (found := numbered(ledger, [number])):  # as after a double click
        return
    record = found[0]
    if record.confirmed:
        raise RecordFault("{id!r} no longer awaits an outcome: it was confirmed.", record=record)
    if record.was_a_case:
        raise RecordFault("{id!r} was a case once, and a model may hold it. Erase it.", record=record)
    require_unchanged(record, seen)
    delete_records(ledger, [record.number])
    log_discard(ledger, record)


def _of_same_patient(stored: StoredStudy, entry: Entry, record: Record) -> Entry:
    here, there = stored.patient_of(entry.cells), stored.patient_of(record.last.cells)
    if here and there and here != there:
        raise Taken(
            "The consult {id!r} is of the patient {patient!r}, so this is no visit of that lesion. Check the "
            "id and the patient.",
            record.patient,
            record=record,
        )
    entry = entry.with_id_of(record.last, stored)
    return entry.with_patient_of(record.last, stored) if there else entry


def _is_repeat(ledger: Ledger, entry: Entry, last: Entry) -> bool:
    """As from a double click. The same findings on a later day are another visit."""
    named = ledger.studies.named
    is_same = (last.id, named(last.cells), last.seen) == (entry.id, named(entry.cells), entry.seen)
    return is_same and (last.user, last.time[:10]) == (ledger.user, now()[:10])
