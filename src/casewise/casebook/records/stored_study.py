"""The studies that a casebook has had, and the way between users' tables and stored cells.

A cell is stored in a numbered slot, and a study gives each of its columns one. So a change of study rewrites
no record: a renamed finding keeps its slot, a new one gets an empty slot, and a retired one's is left alone.
"""

import json
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import count
from pathlib import PurePath
from typing import Any

import numpy as np

from casewise.cases.findings import FindingTable
from casewise.cases.text import find, spelling_key
from casewise.cells.cells import unknown_keys
from casewise.errors import collected_notices
from casewise.limits import MAX_LANGUAGE_CHARACTERS, MAX_SHARED_BYTES
from casewise.methods.precedent.borrowing.study import telling_name, with_files_renamed
from casewise.methods.registry import grammar_file
from casewise.notices import Place
from casewise.reading.cohort import Cohort, cohort_from, plain_sheet
from casewise.reading.one_case import plain_text, read_case
from casewise.reading.outcomes import read_outcomes, serious_among
from casewise.reading.sheet import Cells, Sheet
from casewise.reading.study import Outcome, Study, parse_study
from casewise.reading.study_files import StudyFiles
from casewise.reading.study_text import study_text

TABLE_NAME, STUDY_NAME, CONSULTS_NAME = "cases.csv", "study.toml", "consults.csv"  # in an export
EVENTS_NAME, HISTORY_NAME, IMAGES_NAME = "events.csv", "history.csv", "images"
NOT_ASSESSED = "?"

Slots = Sequence[str | None]  # a record's cells


class _OneCase(Sheet):
    """A case that was typed in, so a message has no row to name."""

    def place(self, row: int, name: str) -> Place:
        return Place("{column}", name)


class _OnFile(Sheet):
    """Stored records, which a message names by their ids. Those are the first column."""

    def place(self, row: int, name: str) -> Place:
        ids = self.columns[0]
        return Place("Record {id!r}, column {column!r}", ids.distinct[ids.codes[row]], name)


@dataclass(frozen=True)
class StoredStudy:
    number: int
    study: Study
    slots: Mapping[str, int]  # for each stored column, by name
    files: Mapping[str, str]  # the text of each file that the study names
    _classes: dict[str, str | None] = field(default_factory=dict, init=False, compare=False, repr=False)

    @classmethod
    def of(cls, cohort: Cohort) -> "StoredStudy":
        """The cohort's study, less what its table lacks."""
        document, sheet = cohort.study.model_dump(), cohort.sheet
        for key in ("id", "patient", "date", "centre"):
            document[key] = document[key] if document[key] and document[key] in sheet else None
        document["subgroups"] = [name for name in document["subgroups"] if name in sheet]
        entries = document["compare"].items()
        document["compare"] = {name: own for name, own in entries if own["rules"] or own["column"] in sheet}
        study, files = taken_in(document, cohort.files)
        return cls(1, study, {name: slot for slot, name in enumerate(stored_columns(study))}, files)

    def write(self, database: sqlite3.Connection) -> None:
        database.execute(
            "INSERT OR REPLACE INTO studies (number, study, slots, files) VALUES (?, ?, ?, ?)",
            (self.number, study_text(self.study), json.dumps(self.slots), json.dumps(self.files)),
        )

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self.slots)

    @cached_property
    def own_study(self) -> Study:
        """The study of the stored cases. Where the unit has no ids, the cases' numbers become a column."""
        id_column = self.study.id or self.unused_name("case")
        return self.study.for_table(TABLE_NAME).model_copy(update={"id": id_column, "image": None})

    @cached_property
    def open(self) -> "StoredStudy":
        """The same study, except that an outcome on no list counts as negative."""
        outcome = self.study.outcome
        if not outcome.negative:
            return self
        return self.with_outcome(outcome.model_copy(update={"negative": (*outcome.negative, "*")}))

    def with_outcome(self, outcome: Outcome) -> "StoredStudy":
        return replace(self, study=self.study.model_copy(update={"outcome": outcome}))

    def unused_name(self, word: str) -> str:
        names = (f"{word} {number}" if number > 1 else word for number in count(1))
        return next(name for name in names if find(name, self.slots) is None)

    @property
    def checklists(self) -> dict[str, str]:
        """The text of the unit's own rules and scores, by name."""
        return {name: self.files[entry.rules] for name, entry in self.study.compare.items() if entry.rules}

    def slot(self, column: str | None) -> int | None:
        return None if column is None else self._slots_by_key.get(spelling_key(column))

    def slot_of(self, column: str) -> int:
        """As `slot`, for a column that the study is known to have."""
        return self._slots_by_key[spelling_key(column)]

    @cached_property
    def outcome_slot(self) -> int:
        return self.slot_of(self.study.outcome.column)

    @cached_property
    def _slots_by_key(self) -> dict[str, int]:
        return {spelling_key(name): slot for name, slot in self.slots.items()}

    def is_known(self, text: str | None) -> bool:
        return text is not None and spelling_key(text) not in self._unknown_keys

    @cached_property
    def _unknown_keys(self) -> frozenset[str]:
        return unknown_keys(self.study.unknown)

    def patient_of(self, cells: Slots) -> str | None:
        """Equal for the records of one patient; None if the patient is unknown."""
        text = cell_in(cells, self.slot(self.study.patient))
        return spelling_key(text) if text and self.is_known(text) else None

    def outcome_of(self, cells: Slots) -> str:
        return self.outcome_in_words(cell_in(cells, self.outcome_slot))

    def outcome_in_words(self, text: str | None) -> str:
        """As it was written, but for a code that has a label, and a blank in a tick column."""
        text, labels = text or self.study.outcome.blank or "", self.study.outcome.labels
        return labels.get(find(text, labels) or "", text)

    def diagnosis_of(self, wording: str) -> str:
        """The one that it is filed under, or else itself."""
        return self._filed.get(spelling_key(wording), wording)

    @cached_property
    def _filed(self) -> dict[str, str]:
        return {spelling_key(wording): own for wording, own in self.study.outcome.filed_under.items()}

    def class_of(self, outcome: str) -> str | None:
        """None for an unknown or excluded outcome. One that the study's `negative` leaves out is a fault."""
        if outcome not in self._classes:
            sheet = _OneCase.from_rows([self.study.outcome.column], [[outcome]])
            with collected_notices():
                read = read_outcomes(self.study.outcome, sheet, self.study.unknown)
            self._classes[outcome] = read.classes[read.codes[0]] if read.codes[0] >= 0 else None
        return self._classes[outcome]

    def is_cancer(self, outcome: str) -> bool:
        """Whether an outcome is of the positive class, or is another that is serious."""
        truth, lists = self.open.class_of(outcome), self.study.outcome
        return truth is not None and (
            truth == lists.positive_class or bool(serious_among(lists, [self.diagnosis_of(outcome)]))
        )

    def texts(self, cells: Slots) -> list[str]:
        """A record's text in each column."""
        return [
            absent if slot >= len(cells) or (text := cells[slot]) is None else text
            for slot, absent in self._absent.items()
        ]

    @cached_property
    def _absent(self) -> dict[int, str]:
        """In a tick column a blank is a value, so "not assessed" is spelled out there."""
        ticks = {self.slot(finding.name) for finding in self.study.finding_list if finding.blank}
        return {slot: NOT_ASSESSED if slot in ticks else "" for slot in self.slots.values()}

    def cells_of(self, sheet: Sheet) -> list[list[str | None]]:
        """Each row's text in the stored columns. Nothing else of a table is kept."""
        plain = plain_sheet(self.study, sheet)
        columns: list[list] = [[None] * len(plain)] * (max(self.slots.values()) + 1)
        for name, slot in self.slots.items():
            if name in plain:
                columns[slot] = plain[name].texts().tolist()
        return [list(row) for row in zip(*columns, strict=True)]

    def typed(self, cells: Mapping[str, object]) -> dict[int, str]:
        """By slot, the text to store for values that were typed in under this study's names."""
        return {self.slot_of(name): plain_text(self.study, name, value) for name, value in cells.items()}

    def findings_in(self, cells: Slots) -> FindingTable:
        return read_case(self.study, dict(zip(self.columns, self.texts(cells), strict=True)))

    def one_case(self, cells: Slots) -> Sheet:
        return _OneCase.from_rows(self.columns, [self.texts(cells)], "The case")

    def sheet(self, records: Iterable[tuple[str, Slots]], source: str) -> Sheet:
        """From each record's id and cells."""
        if self.study.id:
            return _OnFile.from_rows(self.columns, (self.texts(cells) for _, cells in records), source)
        header = (str(self.own_study.id), *self.columns)
        return _OnFile.from_rows(header, ((id, *self.texts(cells)) for id, cells in records), source)

    def cohort(self, sheet: Sheet) -> Cohort:
        return cohort_from(self.own_study, sheet, StudyFiles(texts=self.files))


@dataclass(frozen=True)
class Studies:
    """Every study that the casebook has had, oldest first."""

    all: tuple[StoredStudy, ...]

    @classmethod
    def read(cls, database: sqlite3.Connection) -> "Studies":
        rows = database.execute("SELECT number, study, slots, files FROM studies ORDER BY number")
        return cls(tuple(_parsed(*row) for row in rows))

    def __getitem__(self, number: int) -> StoredStudy:
        return self.all[number - 1]

    @property
    def current(self) -> StoredStudy:
        return self.all[-1]

    @cached_property
    def slots(self) -> dict[str, int]:
        """Each slot by its latest name: today's columns, then the retired ones."""
        slots: dict[str, int] = {}
        for stored in reversed(self.all):
            for name, slot in stored.slots.items():
                if slot not in slots.values():
                    slots[name if find(name, slots) is None else f"{name} (study {stored.number})"] = slot
        return slots

    @cached_property
    def names(self) -> dict[int, str]:
        return {slot: name for name, slot in self.slots.items()}

    @cached_property
    def required(self) -> list[str]:
        """The findings that a table of cases must have. The unit's exports may lack one that came later."""
        first, today = self.all[0].slots.values(), self.current
        return [name for name in today.study.findings if today.slot(name) in first] or [*today.study.findings]

    def slot_once(self, column: str) -> int | None:
        """The slot of the column that has this name today, or had it in an earlier study."""
        slots = (stored.slot(column) for stored in reversed(self.all))
        return next((slot for slot in slots if slot is not None), None)

    def named(self, cells: Slots) -> dict[str, str]:
        """A record's text in today's columns, and in any retired column where it has some."""
        retired = {name: text for name, slot in self.slots.items() if (text := cell_in(cells, slot))}
        today = dict(zip(self.current.columns, self.current.texts(cells), strict=True))
        return today | retired


def cell_in(cells: Slots, slot: int | None) -> str | None:
    return None if slot is None or slot >= len(cells) else cells[slot]


def with_cells(cells: Slots, changes: Mapping[int, str | None]) -> list[str | None]:
    width = max([len(cells), *(slot + 1 for slot in changes)])
    return [changes.get(slot, cell_in(cells, slot)) for slot in range(width)]


def with_unassessed(sheet: Sheet, names: Iterable[str]) -> Sheet:
    """The table, with each of these columns that it lacks added as unknown."""
    absent = [name for name in names if name not in sheet]
    unknown = Cells(np.zeros(len(sheet), dtype=np.int32), np.array([NOT_ASSESSED], dtype=object))
    return replace(sheet, names=(*sheet.names, *absent), columns=(*sheet.columns, *[unknown] * len(absent)))


def stored_columns(study: Study) -> tuple[str, ...]:
    """A photo's file name is not kept: it may well name the patient."""
    return study.model_copy(update={"image": None}).used_columns


def taken_in(document: dict[str, Any], named: StudyFiles) -> tuple[Study, dict[str, str]]:
    """A study that needs no other file, and the text of those that it names, named for an export."""
    files: dict[str, str] = {}

    def take(path: str, most: int = MAX_LANGUAGE_CHARACTERS) -> str:
        name = telling_name(path)
        exported = (TABLE_NAME, STUDY_NAME, CONSULTS_NAME, EVENTS_NAME, HISTORY_NAME, IMAGES_NAME)
        while find(name, [*files, *exported]):
            name = f"_{name}"
        files[name] = named.text(path, most)
        return name

    for entry in document["compare"].values():
        if entry["rules"]:
            entry["rules"] = take(entry["rules"])
    for parameters in document["methods"].values():
        if grammar := grammar_file(parameters):
            parameters["grammar"] = take(grammar)
        with_files_renamed(parameters, lambda path: take(path, MAX_SHARED_BYTES))
    if (encoder := named.path(document["photos"]["encoder"])).is_dir():  # too large to take in
        document["photos"]["encoder"] = str(encoder.resolve())
    alone = document | {"table": PurePath(document["table"]).name, "dictionary": None}
    alone.pop("verification", None)  # it is about one table, and a casebook keeps its own count
    return Study.model_validate(alone), files


@lru_cache(maxsize=256)
def _parsed(number: int, study: str, slots: str, files: str) -> StoredStudy:
    parsed = parse_study(study, "The casebook's study")
    return StoredStudy(number, parsed, json.loads(slots), json.loads(files))
