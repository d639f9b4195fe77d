"""A record with its history, and how a reference leads to one."""

import json
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby, pairwise
from typing import Any, Literal

from casewise.casebook.records.basis import Basis
from casewise.casebook.records.ledger import AMONG, Action, Entry, Ledger, SavedAnswer, id_key
from casewise.casebook.records.photos import Photo, photos_of
from casewise.casebook.records.plans import CLEARING, NO_PLAN, Due, Plan, local_day
from casewise.casebook.records.stored_study import Studies, cell_in
from casewise.casebook.records.visits import Visit, is_hidden
from casewise.cases.text import counted, quoted, spelling_key
from casewise.errors import InputError
from casewise.notices import Notice, Setting

Changes = dict[str, tuple[str, str]]  # by column, the old text and the new
Result = Literal["right", "missed", "false alarm", "differs"]


class NoRecord(InputError):
    """There is no such record or photo, or there is none any more."""


class Stale(InputError):
    """What the user acted on has changed since they saw it."""


class RecordFault(InputError):
    """A refusal because of a record, which a page can then show. Its id is the notice's part `id`."""

    def __init__(self, told: Notice | str, /, *values: object, record: "Record", **options: Any) -> None:
        super().__init__(told, *values, id=record.id, **options)
        self.record = record


@dataclass(frozen=True)
class Step:
    action: Action
    time: str
    user: str | None
    visit: int
    cells: Mapping[str, str]
    changes: Changes
    answer: SavedAnswer | None
    plan: Plan
    closed: str | None
    basis: Basis | None


@dataclass(frozen=True)
class Record:
    """One lesion: a consult that awaits its outcome or is closed, a case, or the one become the other.

    Attributes
    ----------
    number, id, patient
        The number is the casebook's own, and no other record ever has it.
    cells, confirmed, outcome
        The text of each column as it stands, and for a case its outcome as written.
    """

    entries: tuple[Entry, ...] = field(repr=False)
    photos: tuple[Photo, ...] = field(repr=False)
    _studies: Studies = field(repr=False, compare=False)
    _spellings: Mapping[str, str] = field(repr=False, compare=False)  # of the outcomes, by key
    hidden: bool = field(default=False, compare=False)  # whether its answers may be shown to nobody yet

    def __repr__(self) -> str:
        return f"<Record {self.number}: {self}>"

    def __str__(self) -> str:
        """Enough for a person to recognise it."""
        study = self._studies.current.study
        findings = [f"{f.name} {text}" for f in study.finding_list if (text := self.cells.get(f.name))]
        state = "closed" if self.closed else "awaits its outcome"
        parts = [
            f"patient {quoted(self.patient)}" if self.patient else "",
            f"{study.outcome.column} {quoted(self.outcome)}" if self.confirmed else state,
            f"{'consult of' if self.consult else 'on file since'} {self.entries[0].time[:10]}",
            counted(len(self.visits), "visit") if len(self.visits) > 1 else "",
            counted(len(self.photos), "photo") if self.photos else "",
        ]
        shown = ", ".join([*findings[:6], *["..."] * (len(findings) > 6)])
        return f"{quoted(self.id)}, {', '.join(filter(None, parts))} ({shown or 'no findings'})"

    @property
    def last(self) -> Entry:
        return self.entries[-1]

    @property
    def number(self) -> int:
        return self.last.record

    @property
    def version(self) -> int:
        return self.last.version

    @property
    def id(self) -> str:
        return self.last.id

    @property
    def confirmed(self) -> bool:
        return self.last.confirmed

    @property
    def closed(self) -> str | None:
        """The reason, if it is closed without an outcome."""
        return self.last.closed

    @property
    def waiting(self) -> bool:
        return not self.confirmed and not self.closed

    @property
    def basis(self) -> Basis | None:
        """None if it is not stated. "Stable" lapses if the outcome has come to count as a cancer."""
        basis = self.last.basis if self.confirmed else None
        return basis if basis and basis.can_show(self.outcome, self._studies.current) else None

    def as_shown(self) -> "Record":
        """What a page or a reply may be given: with every answer blank, for as long as they are hidden."""
        if not self.hidden:
            return self
        blank = (replace(entry, seen=entry.seen and entry.seen.blanked()) for entry in self.entries)
        return replace(self, entries=tuple(blank))

    @cached_property
    def cells(self) -> dict[str, str]:
        return self._studies.named(self.last.cells)

    @property
    def patient(self) -> str | None:
        return patient_in(self.entries, self._studies)

    @property
    def outcome(self) -> str | None:
        return self._studies.current.outcome_of(self.last.cells) if self.confirmed else None

    @property
    def was_a_case(self) -> bool:
        return any(entry.confirmed for entry in self.entries)

    @cached_property
    def course(self) -> tuple[Visit, ...]:
        """Its visits, oldest first. A case that came in a table has none."""
        numbers = sorted({entry.visit for entry in self.entries if entry.seen})
        return tuple(Visit(tuple(e for e in self.entries if e.visit == number)) for number in numbers)

    @property
    def visit(self) -> Visit | None:
        """The one that became the case, or else the latest."""
        return self.course[self.last.visit - 1 if self.confirmed else -1] if self.course else None

    @property
    def visit_to_confirm(self) -> int:
        """The number of the visit that an outcome is of, unless one is named. It is 0 for a table's case.

        That is the latest. But a follow-up or a discharge after a biopsy saw what the biopsy had left.
        """
        visit = next((own for own in reversed(self.course) if own.plan.action not in CLEARING), None)
        return visit.number if visit and visit.plan.action == "biopsy" else len(self.course)

    @cached_property
    def answered(self) -> tuple[Entry, ...]:
        """Each answering of `visit`."""
        return self.visit.answered if self.visit else ()

    @property
    def plan(self) -> Plan:
        return self.visit.plan if self.visit else NO_PLAN

    @property
    def due(self) -> Due | None:
        """A discharge does not end the wait for an earlier biopsy's result."""
        if not (self.visit and self.waiting):
            return None
        return self.visit.due or self.course[self.visit_to_confirm - 1].due

    @property
    def is_cancer(self) -> bool:
        return self.outcome is not None and self._studies.current.is_cancer(self.outcome)

    @property
    def was_cleared(self) -> bool:
        """Whether it was ever discharged or followed up. An action changed on the same day was a slip."""
        return any(visit.plan.action in CLEARING for visit in self.course) or any(
            entry.plan.action in CLEARING and local_day(entry.time) != local_day(later.time)
            for entry, later in pairwise(self.entries)
        )

    @property
    def seen(self) -> SavedAnswer | None:
        """The answer that counts."""
        return self.answered[-1].seen if self.answered else None

    @cached_property
    def calls(self) -> dict[str | None, str]:
        """Each clinician's own call on that visit, the latest last."""
        return self.visit.calls if self.visit else {}

    @property
    def positive(self) -> str | None:
        return self._studies.current.study.outcome.positive_class

    @property
    def truth(self) -> str | None:
        """Its class, spelled as it was answered or else as the cases spell it."""
        truth = None if self.outcome is None else self._studies.current.class_of(self.outcome)
        if truth is None or self._studies.current.study.outcome.positive:
            return truth
        answer = self.seen and self.seen.answer
        key = spelling_key(truth)
        return answer if answer and spelling_key(answer) == key else self._spellings.get(key, truth)

    def classes_at(self, seen: SavedAnswer) -> tuple[str | None, str | None]:
        """The positive class and this lesion's own, in the study that an answer was given under."""
        then, today = self._studies[seen.study], self._studies.current
        positive = then.study.outcome.positive_class
        classing = today if today.study.outcome.positive_class == positive else then.open
        return positive, None if self.outcome is None else classing.class_of(self.outcome)

    @property
    def result(self) -> Result | None:
        return self.result_of(self.seen) if self.seen else None

    def result_of(self, seen: SavedAnswer) -> Result | None:
        """How an answer turned out, in the classes of the study that it was given under."""
        if seen.answer is None:
            return None
        positive, truth = self.classes_at(seen)
        if truth is None:
            return None
        if spelling_key(truth) == spelling_key(seen.answer):
            return "right"
        return "differs" if positive is None else "missed" if truth == positive else "false alarm"

    @property
    def confirmed_by(self) -> str | None:
        made = [entry for entry in self.entries if entry.action in ("added", "confirmed")]
        return made[-1].user if self.confirmed else None

    @cached_property
    def history(self) -> tuple[Step, ...]:
        named = [self._studies.named(entry.cells) for entry in self.entries]
        changes = [{}, *(changes_between(*pair, self._studies) for pair in pairwise(self.entries))]
        return tuple(
            Step(e.action, e.time, e.user, e.visit, cells, changed, e.seen, e.plan, e.closed, e.basis)
            for e, cells, changed in zip(self.entries, named, changes, strict=True)
        )

    @cached_property
    def visits(self) -> tuple[Step, ...]:
        """Each visit, as it was last answered."""
        return tuple({step.visit: step for step in self.history if step.answer}.values())

    @property
    def consult(self) -> Step | None:
        """The visit that became the case, or else the latest."""
        if not self.visits:
            return None
        return self.visits[self.last.visit - 1 if self.confirmed else -1]


def changes_between(before: Entry, after: Entry, studies: Studies) -> Changes:
    old, new = studies.named(before.cells), studies.named(after.cells)
    pairs = {name: (old.get(name, ""), new.get(name, "")) for name in old | new}
    if not studies.current.study.id:
        pairs[studies.current.unused_name("reference")] = before.id, after.id
    return {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}


def patient_in(entries: Sequence[Entry], studies: Studies) -> str | None:
    """Format 1 let a table confirm a consult without its patient, who is then known only from the consult."""
    stored, patient = studies.current, None
    slot = stored.slot(stored.study.patient)
    for before, entry in pairwise([entries[0], *entries]):
        if stored.patient_of(entry.cells):
            patient = cell_in(entry.cells, slot)
        elif stored.patient_of(before.cells) and entry.action != "confirmed":
            patient = None
    return patient


def commonest_spellings(uses: Counter[str]) -> dict[str, str]:
    """By key."""
    return {spelling_key(text): text for text in sorted(sorted(uses, reverse=True), key=uses.__getitem__)}


def read_records(ledger: Ledger, where: str, *values: object) -> list[Record]:
    """The records that have an entry like this, by number."""
    entries = ledger.select(f"record IN (SELECT record FROM entries WHERE {where})", *values)
    photos = photos_of(ledger.database, {entry.record for entry in entries})
    own_classes = not ledger.stored.study.outcome.positive and any(entry.confirmed for entry in entries)
    spellings = commonest_spellings(ledger.outcomes("current AND confirmed")) if own_classes else {}
    histories = ((number, (*own,)) for number, own in groupby(entries, lambda entry: entry.record))
    return [
        Record(own, photos.get(number, ()), ledger.studies, spellings, is_hidden(own, ledger.modes))
        for number, own in histories
    ]


def numbered(ledger: Ledger, numbers: Collection[int]) -> list[Record]:
    return read_records(ledger, f"record {AMONG}", json.dumps([*numbers]))


def the_record(ledger: Ledger, number: int) -> Record:
    for record in numbered(ledger, [number]):
        return record
    raise NoRecord("There is no such record. It may have been discarded or erased meanwhile.")


def require_unchanged(record: Record, seen: int | None) -> None:
    if seen not in (None, record.version):
        raise Stale(
            "{id!r} was changed by {user} since you opened it. Read it again first."
            if record.last.user
            else "{id!r} was changed since you opened it. Read it again first.",
            record.id,
            user=record.last.user,
        )


def holders(ledger: Ledger, ids: Collection[str]) -> dict[str, list[Record]]:
    """By key, the records that the unit gave one of these ids. The casebook's own numbers do not count."""
    found: dict[str, list[Record]] = {}
    for record in read_records(ledger, f"current AND key {AMONG}", json.dumps([*map(id_key, ids)])):
        if ledger.stored.study.id or record.last.visit:
            found.setdefault(id_key(record.id), []).append(record)
    return found


def find_records(ledger: Ledger, reference: str) -> list[Record]:
    """Every record that a reference may mean. Without ids in the study, a case is known by its number too."""
    key = id_key(reference)
    is_number = not ledger.stored.study.id and key.isdecimal() and len(key) < 18 and str(int(key)) == key
    where = "current AND (key = ? OR confirmed AND record = ?)"
    return read_records(ledger, where, key, int(key) if is_number else None)


def only(found: Sequence[Record], reference: str, number: int | None) -> Record:
    """The one record meant. `number` tells apart those that share a reference."""
    found = [record for record in found if number in (None, record.number)]
    if not found:
        raise NoRecord(
            "No case or consult has the id {id!r}."
            if number is None
            else "No case or consult has the id {id!r} and the number {number}.",
            reference,
            number=number,
            remedy="{casewise export} lists them all.",
        )
    if len(found) > 1:
        choices = [Notice("{setting}: {record}", Setting("number", one.number), str(one)) for one in found]
        raise InputError(
            "The id {id!r} is ambiguous: {count} records have it.",
            reference,
            len(found),
            choices,
            remedy="Say which:\n  {choices:lines}",
        )
    return found[0]
