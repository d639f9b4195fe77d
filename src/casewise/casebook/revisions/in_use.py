"""The revision that answers, and the way from today's columns to those that it learned from."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from casewise.casebook.records.ledger import Ledger, read_cases
from casewise.casebook.records.photos import photos_of
from casewise.casebook.records.pictures import Picture
from casewise.casebook.records.record import Record
from casewise.casebook.records.stored_study import (
    Slots,
    StoredStudy,
    Studies,
    cell_in,
    with_cells,
    with_unassessed,
)
from casewise.casebook.records.visits import Visit
from casewise.casebook.revisions.changes import unlearned_by
from casewise.casebook.revisions.fitting import usable_checklists
from casewise.casebook.revisions.new_photo import LEFT_OUT, NO_PHOTO, NewPhoto, of_picture, of_saved_photo
from casewise.casebook.revisions.revision import Revision, load_models, versions_of
from casewise.cases.findings import UNKNOWN, Column, Finding, FindingTable
from casewise.cases.text import find, suggestion
from casewise.diagnosis.diagnosis import Diagnosis
from casewise.diagnosis.gains import EarlierVisits
from casewise.diagnosis.names import Names
from casewise.diagnosis.precedents import Precedents
from casewise.errors import InputError, collected_notices, warn
from casewise.methods.explain.warning_signs import declared_signs
from casewise.reading.cohort import Cohort, Table, sheet_for
from casewise.reading.sheet import Sheet
from casewise.reading.study import Study
from casewise.rules.conditions import Condition

MOST_SUGGESTED = 12


@dataclass(frozen=True)
class Learned:
    record: int
    version: int
    id: str
    patient: str | None  # equal for one patient's cases
    outcome: str  # as written
    visit: int


class Answerer:
    """A revision's model, with the study that it was made with."""

    def __init__(self, ledger: Ledger, revision: Revision) -> None:
        self.revision, self.studies = revision, ledger.studies
        self.stored, self.then = ledger.stored, ledger.studies[revision.study]
        self.models = load_models(ledger.database, revision)
        self._stamp: str | None = None
        self.follow(ledger)

    def is_of(self, revision: Revision, ledger: Ledger) -> bool:
        """Whether it was loaded from this revision, under the study that the casebook has now."""
        return (self.revision, self.stored) == (revision, ledger.stored)

    def follow(self, ledger: Ledger) -> None:
        """Note cases whose outcome was taken back or changed. They count until a refit, but are hidden."""
        if self._stamp != ledger.stamp:
            self.withdrawn, self._stamp = unlearned_by(ledger, self.revision).withdrawn, ledger.stamp

    def diagnose_all(self, queries: FindingTable, photos: NewPhoto = NO_PHOTO) -> list[Diagnosis]:
        diagnoses = self.models.model.diagnose(queries.with_photos(photos.vectors))
        return photos.explained(map(self.as_stated, diagnoses))

    def as_stated(self, diagnosis: Diagnosis) -> Diagnosis:
        if self.revision.prevalence is not None and diagnosis.probabilities:
            diagnosis = diagnosis.restated(self.revision.prevalence)
        if self.withdrawn:
            diagnosis = _without(diagnosis, self.withdrawn)
        return diagnosis.shown_as(self._names)

    @cached_property
    def _names(self) -> Names:
        """Today's labels, unless the revision's findings have changed since."""
        same = all(self.stored.slots.get(name) == slot for name, slot in self.then.slots.items())
        return (self.stored if same else self.then).study.names


def _without(diagnosis: Diagnosis, ids: Collection[str]) -> Diagnosis:
    precedents, contrast, photo = diagnosis.precedents, diagnosis.contrast, diagnosis.photo
    return replace(
        diagnosis,
        photo=photo and replace(photo, look_alike=[own for own in photo.look_alike if own.id not in ids]),
        precedents=precedents.without(ids) if isinstance(precedents, Precedents) else precedents,
        contrast=None if contrast and contrast.id in ids else contrast,
        members=tuple(_without(member, ids) for member in diagnosis.members),
    )


def sheet_as_then(studies: Studies, then: StoredStudy, table: Table) -> Sheet:
    """A table under the names of an earlier study, whether it has those or today's."""
    sheet, today = sheet_for(studies.current.study, table), studies.current
    if then.slots == today.slots:
        return sheet
    earlier = {slot: name for name, slot in then.slots.items()}
    renamed = {name: earlier[slot] for name in sheet.names if (slot := today.slot(name)) in earlier}
    names = [renamed.get(name, "" if find(name, renamed.values()) else name) for name in sheet.names]
    sheet = replace(sheet, names=tuple(names))
    retired = [name for name in then.study.findings if then.slot(name) not in today.slots.values()]
    if absent := [name for name in retired if name not in sheet]:
        warn(
            "The revision in use still reads {absent!r}, which {source} lacks, as unknown.",
            absent,
            sheet.source,
        )
    return with_unassessed(sheet, absent)


class InUse(Answerer):
    """The revision in use, with all that a page needs to ask for a case and to show the answer."""

    def __init__(self, ledger: Ledger, revision: Revision, path: Path) -> None:
        self._path = path
        self._photos_as_of: object = None
        super().__init__(ledger, revision)
        self._entries = ledger.with_versions(versions_of(ledger.database, revision))
        self.checklists = usable_checklists(self.then, self.models.cases)
        self.checklist_texts = self.then.checklists
        names = self.studies.names
        self.column_of = {name: names[self.then.slot_of(name)] for name in self.models.cases.table.names}
        self._retired = {name: old for old, name in self.column_of.items() if self.stored.slot(name) is None}

    def follow(self, ledger: Ledger) -> None:
        """Also keep the list of photos current. Adding or removing one is always an event."""
        super().follow(ledger)
        state = ledger.stamp, ledger.database.execute("SELECT max(number) FROM events").fetchone()
        if state != self._photos_as_of:
            self.photos, self._photos_as_of = photos_of(ledger.database, None), state

    @property
    def study(self) -> Study:
        return self.stored.study

    @cached_property
    def asked(self) -> FindingTable:
        """Today's findings and any others that the revision reads, with their values in its cases."""
        past = self.models.cases.table
        learned = {self.then.slot(column.name): column for column in past}
        columns = []
        for finding in self.study.finding_list:
            column = learned.pop(self.stored.slot(finding.name), None)
            same = column is not None and column.kind == finding.kind
            columns.append(
                replace(column, finding=finding) if column and same else _unknown(finding, len(past))
            )
        for column in learned.values():
            columns.append(replace(column, finding=replace(column.finding, name=self.column_of[column.name])))
        return FindingTable(tuple(columns), past.ids)

    @cached_property
    def details(self) -> tuple[str, ...]:
        """What else the study keeps of a case, such as the patient, subgroups and calls."""
        others = [*self.asked.names, self.study.outcome.column, self.study.id or ""]
        return tuple(name for name in self.stored.columns if find(name, others) is None)

    def usual(self, column: str, most: int = MOST_SUGGESTED) -> tuple[str, ...]:
        """What a column has held, to suggest, if that is a short list and not one of patients."""
        slot = self.stored.slot(column)
        texts = {text for entry in self._entries if (text := cell_in(entry.cells, slot))}
        is_patient = slot == self.stored.slot(self.study.patient)
        return () if is_patient or len(texts) > most else tuple(sorted(texts))

    @cached_property
    def learned(self) -> list[Learned]:
        """The record behind each of the models' cases, in the same order."""
        then = self.then
        return [
            Learned(
                e.record,
                e.version,
                e.case_id(then),
                then.patient_of(e.cells),
                then.outcome_of(e.cells),
                e.visit,
            )
            for e in self._entries
        ]

    def query(self, cells: Mapping[str, object]) -> FindingTable:
        return self.then.findings_in(with_cells((), self.typed(cells)))

    def diagnose(self, cells: Mapping[str, object]) -> Diagnosis:
        return self.answer(with_cells((), self.typed(cells)))

    def photo(
        self, unsaved: Sequence[Picture] = (), record: Record | None = None, left_out: bool = False
    ) -> NewPhoto:
        """The one that is read: the first of a record's visit that counts, or else the first unsaved one."""
        visit = record.answered[-1].visit if record and record.answered else None
        saved = [own.number for own in (record.photos if record else ()) if own.visit == visit]
        if not self.revision.photos or not (saved or unsaved):
            return NO_PHOTO
        if left_out:
            return LEFT_OUT
        encoder = self.then.study.photos.encoder
        return of_saved_photo(encoder, self._path, saved[0]) if saved else of_picture(encoder, unsaved[0])

    def photo_as_saved(self, record: Record) -> NewPhoto:
        """Not one that was added after the answer, nor one that was left out of it."""
        status = record.seen.photo if record.seen else None
        return self.photo((), record, status == "left out") if status else NO_PHOTO

    def answer(self, cells: Slots, photo: NewPhoto = NO_PHOTO) -> Diagnosis:
        return self.diagnose_all(self.then.findings_in(cells), photo)[0]

    def answer_on(self, record: Record) -> Diagnosis:
        """On the visit that counts, in the light of those before it."""
        visit = record.answered[-1]
        earlier, query = self.earlier(record.course[: visit.visit - 1]), self.then.findings_in(visit.cells)
        answer = self.answer(visit.cells, self.photo_as_saved(record))
        return replace(earlier.cautioned(answer, query), id=record.id)

    def verdict(self, cells: Slots, earlier: Sequence[Visit] = (), photo: NewPhoto = NO_PHOTO) -> Diagnosis:
        """`answer` without the search for what would change it."""
        query = self.then.findings_in(cells).with_photos(photo.vectors)
        (verdict,) = photo.explained(self.models.model.verdicts(query))
        return self.earlier(earlier).cautioned(self.as_stated(verdict), query)

    def earlier(self, visits: Sequence[Visit]) -> EarlierVisits:
        tables = []
        for visit in visits:
            with suppress(InputError):  # it was stored under a study that read its cells otherwise
                tables.append(self.then.findings_in(visit.answered[-1].cells))
        return EarlierVisits(tables, self._signs if tables else ())

    @cached_property
    def _signs(self) -> list[Condition]:
        """The model's, the study's, and whatever scores by itself in one of the unit's checklists."""
        declared = (sign for finding in self.then.study.finding_list for sign in declared_signs(finding))
        items = (item for book in self.checklists.values() for item in book.items if item.points > 0)
        scoring = (c for item in items if item.any_of or len(item.conditions) == 1 for c in item.conditions)
        return [*self.models.model.warning_signs_, *declared, *scoring]

    def typed(self, cells: Mapping[str, object]) -> dict[int, str]:
        """By slot. A retired finding is taken only while the revision in use reads it."""
        named = by_column(cells, [*self.stored.columns, *self._retired])
        retired = {self._retired[name]: named.pop(name) for name in self._retired.keys() & named}
        return self.stored.typed(named) | self.then.typed(retired)


def by_column(cells: Mapping[str, object], columns: list[str]) -> dict[str, object]:
    """Values under the columns' own spellings of their names."""
    named: dict[str, object] = {}
    for written, value in cells.items():
        name = find(str(written), columns)
        if name is None:
            raise InputError(
                "The casebook has no column {written!r}. {hint}", written, suggestion(str(written), columns)
            )
        if name in named:
            raise InputError("The column {name!r} is given twice. Keep one.", name)
        named[name] = value
    return named


def learned_cohort(ledger: Ledger, revision: Revision, source: str = "The casebook") -> Cohort:
    entries = ledger.with_versions(versions_of(ledger.database, revision))
    with collected_notices():
        return read_cases(ledger.studies[revision.study], entries, source)[0]


def _unknown(finding: Finding, cases: int) -> Column:
    blanks = np.full(cases, np.nan) if finding.kind == "number" else np.full(cases, UNKNOWN, np.int32)
    return Column(finding, blanks)
