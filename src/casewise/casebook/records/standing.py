"""Where one lesion stands in the track record: what was said of it, what was done, and what it proved to be.

A lesion is judged by its first visit. That answer set its path, and a later one must not cover up a miss.
"""

from typing import Literal, NamedTuple

from casewise.casebook.records.basis import BASES
from casewise.casebook.records.ledger import Entry
from casewise.casebook.records.plans import CLEARING
from casewise.casebook.records.record import Record
from casewise.casebook.records.stored_study import StoredStudy
from casewise.casebook.records.visits import Visit
from casewise.cases.text import spelling_key

# Without a positive class no lesion is ill, a right answer is "cleared" and a wrong one "suspicious".
Side = Literal["suspicious", "cleared", "open"]
Truth = Literal["ill", "well", "unverified"]
Decision = Literal["kept", "to biopsy", "from biopsy"]
NOT_STATED = "not stated"
# How an outcome is known, or else why there is none.
GROUNDS = (*BASES, NOT_STATED, "awaited", "discharged", "closed")


class Standing(NamedTuple):
    truth: Truth
    ground: str
    answer: Side
    call: Side | None = None  # if it was made unaided
    decision: Decision | None = None  # if there was one after an unaided call, in call first
    biopsied: bool = False  # or referred, at any visit


def standing_of(record: Record) -> Standing:
    first = record.course[0]
    positive, truth = record.classes_at(first.seen)
    decided = (_decision(record, visit) for visit in record.course if visit.mode == "call first")
    ground = _ground(record, verified=truth is not None)
    is_ill = truth is not None and truth == positive
    had_biopsy = is_ill or ground == "histology"
    return Standing(
        truth="unverified" if truth is None else "ill" if is_ill else "well",
        ground=ground,
        answer=answer_at(record, first),
        call=side_of(record, first, first.first_call) if first.unaided else None,
        decision=next(filter(None, decided), None),
        biopsied=had_biopsy or any(_is_biopsy(visit.plan.action) for visit in record.course),
    )


def basis_of(case: Entry, stored: StoredStudy) -> str:
    """One of the `GROUNDS` of a verified lesion."""
    basis = case.basis
    return basis.kind if basis and basis.can_show(stored.outcome_of(case.cells), stored) else NOT_STATED


def answer_at(record: Record, visit: Visit) -> Side:
    return side_of(record, visit, None if visit.seen.little_known else visit.seen.answer)


def side_of(record: Record, visit: Visit, label: str | None) -> Side:
    positive, truth = record.classes_at(visit.seen)
    if label is None:
        return "open"
    if positive is not None:
        return "suspicious" if spelling_key(label) == spelling_key(positive) else "cleared"
    if truth is None:
        return "open"
    return "cleared" if spelling_key(label) == spelling_key(truth) else "suspicious"


def _ground(record: Record, verified: bool) -> str:
    if verified:
        return record.basis.kind if record.basis else NOT_STATED
    if not record.waiting:
        return "closed"
    return "awaited" if record.due else "discharged"


def _is_biopsy(action: str | None) -> bool:
    return action is not None and action not in CLEARING


def _decision(record: Record, visit: Visit) -> Decision | None:
    plan = visit.plan
    if not visit.unaided or record.classes_at(visit.seen)[0] is None or not (plan.action or plan.decision):
        return None
    call = side_of(record, visit, visit.first_call)
    before = _is_biopsy(visit.first_action) if visit.first_action else call == "suspicious"
    after = _is_biopsy(plan.action) if plan.action else side_of(record, visit, plan.decision) == "suspicious"
    if not visit.first_action:
        # Clinicians also biopsy lesions that they call benign, and watch some that they suspect. That is no
        # change of mind if their call stood, or if casewise had agreed with it.
        second = side_of(record, visit, plan.decision) if plan.decision else answer_at(record, visit)
        if second == call:
            return "kept"
    return "kept" if before == after else "to biopsy" if after else "from biopsy"
