"""The entries of the records, as one transaction reads and appends them."""

import json
import re
import secrets
import sqlite3
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from casewise.casebook.database import now, transaction
from casewise.casebook.records.basis import Basis
from casewise.casebook.records.comparing import id_key
from casewise.casebook.records.erased import Erased, Kind
from casewise.casebook.records.events import log
from casewise.casebook.records.modes import Mode, Modes
from casewise.casebook.records.plans import NO_PLAN, Plan
from casewise.casebook.records.stored_study import Slots, StoredStudy, Studies, cell_in, with_cells
from casewise.cases.opinions import Status
from casewise.errors import InputError
from casewise.notices import Notice, phrase
from casewise.reading.cohort import Cohort
from casewise.reading.sheet import Sheet

Action = Literal[
    "added",
    "saved",
    "edited",
    "visited",
    "called",
    "planned",
    "closed",
    "confirmed",
    "corrected",
    "reclassed",
    "reopened",
]
ShownBefore = Literal["nothing", "earlier visit", "this visit"]

AMONG = "IN (SELECT value FROM json_each(?))"
TO_READMIT = Notice(
    "If that no longer holds, an admin can readmit them.", remedy="The command is {casewise readmit}."
)
_SOURCE = phrase("The casebook")
_NO_ID = re.compile(r"row \d+")  # what a first table's row is called if its id is blank
_SHOWN = (
    "headline",
    "interval",
    "prevalence",
    "little_known",
    "cautions",
    "study",
    "call_is_own",
    "mode",
    "shown_before",
    "photo",
    "risk_without_photo",
)


@dataclass(frozen=True)
class SavedAnswer:
    """What a consult was answered. The precedents are not kept: they are other patients, who may withdraw."""

    revision: int
    status: Status | Literal["hidden"]  # the latter once it is `blanked`
    answer: str | None
    risk: float | None
    own_call: str | None
    headline: Notice | None = None
    interval: Sequence[float] | None = None
    prevalence: float | None = None  # that the risk was stated for
    little_known: bool = False
    cautions: Sequence[Notice] = field(default_factory=list)
    study: int = 1  # whose classes the answer and the own call are of
    call_is_own: bool = True  # up to 0.2.0, an edit carried on the call of whoever had saved the consult
    mode: Mode = field(default="live", compare=False)
    # Which answers on this lesion anyone could have seen by then. Up to 0.3.0, each was on screen at once.
    shown_before: ShownBefore = field(default="this visit", compare=False)
    photo: str | None = None  # its `PhotoStatus`, if there was one and the model was given photos
    risk_without_photo: float | None = None  # if it counted

    def blanked(self) -> "SavedAnswer":
        """Without all that casewise said. A field that is added later is left out unless it is named here."""
        kept = {name: getattr(self, name) for name in ("study", "call_is_own", "mode", "shown_before")}
        return SavedAnswer(self.revision, "hidden", None, None, self.own_call, **kept)


@dataclass(frozen=True, slots=True)
class Entry:
    """A record as it stood after one step of its history."""

    version: int
    record: int
    action: Action
    confirmed: bool
    visit: int
    id: str
    cells: Slots
    seen: SavedAnswer | None = None
    time: str = field(default="", compare=False)
    user: str | None = field(default=None, compare=False)
    plan: Plan = NO_PLAN  # of this visit
    closed: str | None = None  # the reason
    basis: Basis | None = None

    def case_id(self, stored: StoredStudy) -> str:
        """Where the unit has no ids, a case's number is its id, whatever reference its consult had."""
        return self.id if stored.study.id else str(self.record)

    def names(self, stored: StoredStudy) -> dict[Kind, str]:
        """Its id and its patient, if the unit gave them. An id that the casebook made up is left out."""
        names: dict[Kind, str] = {}
        if (stored.study.id or self.visit) and is_own_id(self.id):
            names["id"] = self.id
        if stored.patient_of(self.cells):
            names["patient"] = str(cell_in(self.cells, stored.slot(stored.study.patient)))
        return names

    def with_id_of(self, other: "Entry", stored: StoredStudy) -> "Entry":
        return replace(self._with_cell_of(other, stored.slot(stored.study.id)), id=other.id)

    def with_patient_of(self, other: "Entry", stored: StoredStudy) -> "Entry":
        slot = stored.slot(stored.study.patient)
        if slot is not None and slot == stored.slot(stored.study.id):
            return self.with_id_of(other, stored)
        return self._with_cell_of(other, slot)

    def _with_cell_of(self, other: "Entry", slot: int | None) -> "Entry":
        changes = {} if slot is None else {slot: cell_in(other.cells, slot)}
        return replace(self, cells=with_cells(self.cells, changes))


def is_own_id(id: str) -> bool:
    return not _NO_ID.fullmatch(id)


def case_sheet(stored: StoredStudy, entries: Iterable[Entry], source: str = _SOURCE) -> Sheet:
    return stored.sheet(((entry.case_id(stored), entry.cells) for entry in entries), source)


def read_cases(
    stored: StoredStudy, entries: Sequence[Entry], source: str = _SOURCE
) -> tuple[Cohort, list[Entry]]:
    """Entries as a cohort, and the entry of each of its cases. A later study may exclude some."""
    cohort = stored.cohort(case_sheet(stored, entries, source))
    return cohort, [entries[row - 1] for row in cohort.rows.tolist()]


class Ledger:
    """A casebook within one transaction, and the user who acts in it."""

    def __init__(self, database: sqlite3.Connection, user: str | None) -> None:
        self.database, self.user = database, user
        self._leaving: Collection[int] = ()

    @cached_property
    def studies(self) -> Studies:
        return Studies.read(self.database)

    @property
    def stored(self) -> StoredStudy:
        return self.studies.current

    @cached_property
    def modes(self) -> Modes:
        return Modes.read(self.database)

    @property
    def mode(self) -> Mode:
        return self.modes.current

    @cached_property
    def erased(self) -> Erased:
        return Erased.read(self.database)

    def erased_as(self, kind: Kind, name: str | None) -> set[str]:
        """Which erasures an id or patient matches. None does if a record on file has exactly this name."""
        subjects = self.erased.named(kind, name)
        return subjects if subjects and (kind, id_key(name or "")) not in self._names_on_file else set()

    def as_if_erased(self, numbers: Collection[int], marks: Erased) -> None:
        """Hold these records back for the rest of the transaction, without changing the file."""
        self.erased, self._leaving = Erased([*self.erased.marks, *marks.marks]), numbers

    @cached_property
    def _names_on_file(self) -> set[tuple[Kind, str]]:
        entries = (entry for entry in self.select("current") if entry.record not in self._leaving)
        return {(kind, id_key(name)) for entry in entries for kind, name in entry.names(self.stored).items()}

    @property
    def stamp(self) -> str:
        """Changes whenever the cases or the study do."""
        return self.database.execute("SELECT stamp FROM casebook").fetchone()[0]

    @property
    def next_version(self) -> int:
        """One that no entry ever had, even an erased one. A record's number is that of its first entry."""
        query = "SELECT seq + 1 FROM sqlite_sequence WHERE name = 'entries'"
        return self.database.execute(query).fetchone()[0]

    def select(self, where: str, *values: object) -> list[Entry]:
        """By record, then oldest first. `where` is SQL of our own, never a user's text."""
        rows = self.database.execute(
            "SELECT version, record, action, confirmed, visit, id, cells, time, user, "
            "plan, closed, basis, months, revision, status, answer, risk, own_call, shown "
            f"FROM entries WHERE {where} ORDER BY record, version",
            values,
        )
        return [*map(_entry, rows)]

    def cases(self) -> list[Entry]:
        return self.select("current AND confirmed")

    def outcomes(self, where: str) -> Counter[str]:
        """How many entries like this have each outcome, as it is written."""
        query = f"SELECT json_extract(cells, ?), count(*) FROM entries WHERE {where} GROUP BY 1"
        uses = Counter[str]()
        for text, count in self.database.execute(query, [f"$[{self.stored.outcome_slot}]"]):
            uses[self.stored.outcome_in_words(text)] += count
        return uses

    @property
    def known_columns(self) -> list[str]:
        return [name for (name,) in self.database.execute("SELECT name FROM known_columns")]

    def note_columns(self, names: Iterable[str]) -> None:
        new = {*names} - {"", *self.known_columns}
        self.database.executemany("INSERT INTO known_columns (name) VALUES (?)", zip(sorted(new)))

    def with_versions(self, versions: Collection[int]) -> list[Entry]:
        return self.select(f"version {AMONG}", json.dumps([*versions]))

    def append(self, entries: Sequence[Entry]) -> None:
        """Make each the current entry of its record. All writes come here, so erased patients are refused."""
        for entry in entries if self.erased else ():
            for kind, name in entry.names(self.stored).items():
                if self.erased_as(kind, name):
                    raise InputError(
                        "The id {name!r} was erased, so nothing was saved. {advice}"
                        if kind == "id"
                        else "The patient {name!r} was erased, so nothing was saved. {advice}",
                        name,
                        TO_READMIT,
                    )
        stamp = now(), self.user
        records = json.dumps([entry.record for entry in entries])
        self.database.execute(f"UPDATE entries SET current = 0 WHERE record {AMONG}", [records])
        rows = (
            (e.version, e.record, e.confirmed, e.visit, *_identity(e), e.action, *stamp, *_rest(e))
            for e in entries
        )
        self.database.executemany(f"INSERT INTO entries VALUES (?, ?, 1{', ?' * 18})", rows)
        if any(entry.confirmed or entry.action == "reopened" for entry in entries):
            self.renew_stamp()

    def overwrite(self, entries: Iterable[Entry]) -> None:
        """Only an erasure changes what was written."""
        rows = ((*_identity(e), _answer(e.seen)[-1], e.plan.to_json(), e.closed, e.version) for e in entries)
        query = (
            "UPDATE entries SET (id, key, cells, shown, plan, closed) = (?, ?, ?, ?, ?, ?) WHERE version = ?"
        )
        self.database.executemany(query, rows)

    def adopt(self, stored: StoredStudy) -> None:
        """Make a study the casebook's, or put it in the place of the one with its number."""
        stored.write(self.database)
        self.studies = Studies.read(self.database)
        self.renew_stamp()

    def renew_stamp(self) -> None:
        self.database.execute("UPDATE casebook SET stamp = ?", [secrets.token_hex(8)])

    def log(self, action: str, record: int | None = None, detail: str = "") -> None:
        log(self.database, self.user, action, record, detail)


@contextmanager
def open_ledger(path: Path, user: str | None = None, write: bool = False) -> Iterator[Ledger]:
    with transaction(path, write) as database:
        yield Ledger(database, user)


def _entry(row: Sequence) -> Entry:
    (
        version,
        record,
        action,
        confirmed,
        visit,
        id,
        cells,
        time,
        user,
        plan,
        closed,
        basis,
        months,
        *answer,
        shown,
    ) = row
    seen = None if shown is None else _saved_answer(answer, json.loads(shown))
    ending = Plan.from_json(plan), closed, basis and Basis(basis, months)
    return Entry(
        version, record, action, bool(confirmed), visit, id, json.loads(cells), seen, time, user, *ending
    )


def _saved_answer(columns: Sequence, shown: dict[str, Any]) -> SavedAnswer:
    shown["headline"] = Notice.from_data(shown["headline"]) if shown.get("headline") else None
    shown["cautions"] = [*map(Notice.from_data, shown.get("cautions", ()))]
    shown.setdefault("call_is_own", False)
    return SavedAnswer(*columns, **shown)


def _identity(entry: Entry) -> tuple[str, str, str]:
    return entry.id, id_key(entry.id), json.dumps(entry.cells, ensure_ascii=False)


def _rest(entry: Entry) -> tuple[object, ...]:
    basis = (entry.basis.kind, entry.basis.months) if entry.basis else (None, None)
    return *_answer(entry.seen), entry.plan.to_json(), entry.closed, *basis


def _answer(seen: SavedAnswer | None) -> tuple[object, ...]:
    if seen is None:
        return (None,) * 6
    fields = {name: getattr(seen, name) for name in _SHOWN}
    shown = json.dumps(fields, ensure_ascii=False, default=Notice.to_data)
    return seen.revision, seen.status, seen.answer, seen.risk, seen.own_call, shown
