"""The work list: who is due, whose result is awaited, and the cancers among lesions that were left alone."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from casewise.api.clinic.consult_index import Line, Lists
from casewise.casebook.records.plans import RECALL_DAYS
from casewise.casebook.records.record import Record

WORK = "work"  # the index's group of the consults without an outcome


@dataclass(frozen=True)
class WorkPart:
    lines: Sequence[Line]  # the most pressing first
    overdue: int = 0


def usual_recall() -> str:
    return (date.today() + timedelta(days=RECALL_DAYS)).isoformat()


def work_lists_of(record: Record) -> Iterator[tuple[Hashable, Hashable]]:
    """None depends on casewise's answer, so the work list is the same in every mode."""
    if not record.confirmed:
        yield WORK, "open" if record.due else "ended"
    elif record.was_cleared and record.is_cancer:
        yield "cancers", record.last.time  # so that a late result of an old consult comes first


def work_list(lists: Lists) -> dict[str, WorkPart]:
    """Its parts by name. The index has a list for each day on which something is due."""
    by_day = sorted(lists.marks("due").items(), key=lambda own: own[0].day)
    newest = sorted(lists.marks("cancers").items(), reverse=True)
    parts = {"cancers": WorkPart([line for _, lines in newest for line in lines])}
    for what in ("visit", "result"):
        days = [(due, lines) for due, lines in by_day if due.what == what]
        overdue = sum(len(lines) for due, lines in days if due.overdue)
        parts[what] = WorkPart([line for _, lines in days for line in lines], overdue)
    return parts
