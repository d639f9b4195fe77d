"""What a visit ends in: its action, recall date and note, and when the next step is due."""

import json
import re
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import date, datetime, timedelta
from typing import Literal

from casewise.cases.text import find
from casewise.cells.cells import cell_text
from casewise.errors import InputError, warn

ACTIONS = ("biopsy", "follow up", "discharge", "refer")
CLEARING = ("follow up", "discharge")  # the actions that leave the lesion where it is
RESULT_DAYS = 42  # for which a result is awaited before it is overdue
RECALL_DAYS = 90  # after which a follow-up without a date is due
LONGEST_NOTE = 2000
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff]")
_FARTHEST_RECALL = timedelta(days=5 * 366)


@dataclass(frozen=True, slots=True)
class Plan:
    action: str | None = None
    recall: date | None = None
    note: str | None = None
    decision: str | None = None  # the class that the clinician settled on, having seen the answer
    decided: bool = False  # whether the action or the decision was given after the answer was shown

    def to_json(self) -> str | None:
        return None if self == NO_PLAN else json.dumps(asdict(self), ensure_ascii=False, default=str)

    @staticmethod
    def from_json(text: str | None) -> "Plan":
        if text is None:
            return NO_PLAN
        fields = json.loads(text)
        return Plan(**fields | {"recall": fields["recall"] and date.fromisoformat(fields["recall"])})


NO_PLAN = Plan()


@dataclass(frozen=True)
class Due:
    what: Literal["result", "visit"]
    day: date

    @property
    def overdue(self) -> bool:
        return date.today() > self.day


def local_day(time: str) -> date:
    return datetime.fromisoformat(time).astimezone().date()


def due_under(plan: Plan, chosen: str) -> Due | None:
    """What a waiting consult is due for. `chosen` is the time since which it has had this action."""
    day = local_day(chosen)
    if plan.action == "discharge":
        return None
    if plan.action == "follow up":
        return Due("visit", plan.recall or day + timedelta(days=RECALL_DAYS))
    return Due("result", day + timedelta(days=RESULT_DAYS))


def read_plan(action: object = None, recall: object = None, note: object = None) -> Plan:
    """From what a user gave. A recall date by itself means a follow-up.

    >>> read_plan("Follow-up", "2027-03-01") == read_plan(recall=date(2027, 3, 1))
    True
    """
    chosen, day = _read_action(action), _read_day(recall)
    if day and chosen not in (None, "follow up"):
        raise InputError("Only a follow-up has a recall date. Leave the date out, or choose follow up.")
    return Plan("follow up" if day else chosen, day, read_note(note))


def read_note(note: object) -> str | None:
    """A note or a reason. It keeps its lines."""
    if isinstance(note, bytes | list | tuple | set | dict):
        raise InputError("A note or a reason must be text.")
    lines = note.splitlines() if isinstance(note, str) else [note]
    text = _UNPRINTABLE.sub("", "\n".join(map(cell_text, lines))).strip()
    if len(text) > LONGEST_NOTE:
        raise InputError("A note or a reason may have {most:,} characters. Shorten it.", LONGEST_NOTE)
    return text or None


def _read_action(action: object) -> str | None:
    if not (text := cell_text(action)):
        return None
    if found := find(text.replace("-", " ").replace("_", " "), ACTIONS):
        return found
    raise InputError("There is no action {action!r}. Choose from {actions!r}.", text, ACTIONS)


def _read_day(recall: object) -> date | None:
    if not (text := cell_text(recall)):
        return None
    with suppress(ValueError):
        day = datetime.fromisoformat(text).date()
        if day - date.today() > _FARTHEST_RECALL:
            warn("The recall date {day} is more than five years away. Check the year.", day.isoformat())
        return day
    raise InputError("The recall date {text!r} is not a day written as year-month-day.", text)
