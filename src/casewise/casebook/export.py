"""Everything out of a casebook again, as files that `validate` and `fit` accept."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple, fields
from pathlib import Path, PurePath
from typing import IO
from zipfile import ZipFile

from casewise.casebook.intake.bases import basis_columns
from casewise.casebook.records.basis import Basis
from casewise.casebook.records.events import Event, list_events
from casewise.casebook.records.ledger import Entry, Ledger, case_sheet
from casewise.casebook.records.photos import Photo, jpeg_of, photos_of
from casewise.casebook.records.plans import Plan
from casewise.casebook.records.record import Record, read_records
from casewise.casebook.records.standing import basis_of, standing_of
from casewise.casebook.records.stored_study import (
    CONSULTS_NAME,
    EVENTS_NAME,
    HISTORY_NAME,
    IMAGES_NAME,
    STUDY_NAME,
    TABLE_NAME,
    StoredStudy,
    cell_in,
)
from casewise.casebook.records.visits import Visit
from casewise.errors import InputError
from casewise.output.files import make_folder, staged
from casewise.output.spreadsheet import csv_bytes
from casewise.reading.photos import SEPARATOR
from casewise.reading.study import Verification
from casewise.reading.study_text import study_text

MARK = "# Exported from a casebook. Exporting to this folder again replaces these files.\n"
ANSWER_COLUMNS = ("revision", "status", "answer", "risk", "own_call")
# After the study's own columns, so that a program which reads by position finds those where they were.
_PLAN = ("recall", "note", "decision", "closed_because", "basis", "stable_months", "mode")
CONSULT_COLUMNS = ("consult", "saved", *ANSWER_COLUMNS, "truth", "case")
CONSULT_ENDING = ("action", *_PLAN, "first_call", "unaided", "first_action")
HISTORY_COLUMNS = ("record", "reference", "time", "user", "action", "visit", *ANSWER_COLUMNS)
HISTORY_ENDING = ("planned", *_PLAN)


def export_files(ledger: Ledger, folder: Path) -> list[Path]:
    names = (TABLE_NAME, STUDY_NAME, CONSULTS_NAME, *ledger.stored.files, EVENTS_NAME, HISTORY_NAME)
    paths = [folder / name for name in names]
    _spare_originals(folder, paths)
    # An earlier export may hold the photos of a patient who was erased since.
    stale = [f"{IMAGES_NAME}/{path.name}" for path in (folder / IMAGES_NAME).glob("record-*-photo-*.jpg")]
    with staged(folder, stale) as scratch:
        (scratch / IMAGES_NAME).mkdir()
        for name, content in _contents(ledger, read_records(ledger, "revision IS NOT NULL")):
            (scratch / name).write_bytes(content)
        has_photos = any((scratch / IMAGES_NAME).iterdir())
    make_folder(folder / IMAGES_NAME)
    return [*paths, folder / IMAGES_NAME] if has_photos else paths


def export_archive(ledger: Ledger, file: IO[bytes]) -> None:
    """For the pages, so without hidden answers. No file is made that a killed server could leave behind."""
    consults = [record.as_shown() for record in read_records(ledger, "revision IS NOT NULL")]
    with ZipFile(file, "w") as archive:
        for name, content in _contents(ledger, consults):
            archive.writestr(name, content)


def is_export(folder: Path) -> bool:
    return (folder / STUDY_NAME).is_file() and (folder / STUDY_NAME).read_bytes().startswith(MARK.encode())


def _contents(ledger: Ledger, consults: Sequence[Record]) -> Iterator[tuple[str, bytes]]:
    stored, given = ledger.stored, {entry.version: entry for record in consults for entry in record.entries}
    entries = [given.get(entry.version, entry) for entry in ledger.select("1")]
    photos = photos_of(ledger.database, {entry.record for entry in entries})
    # The column of photos comes last, and only if there is need of it.
    image = stored.unused_name(stored.study.image or "photo") if stored.study.image or photos else None
    last = [image] if image else []

    def named_photos(record: int, visit: int, with_late: bool = True) -> list[str]:
        of_visit = (photo for photo in photos.get(record, ()) if photo.visit == visit)
        own = (_image_name(record, photo) for photo in of_visit if with_late or not photo.late)
        return [SEPARATOR.join(own)] * len(last)

    with_late = not stored.study.photos.learn  # or the exported study would learn from them
    cases = ledger.cases()
    sheet = case_sheet(stored, cases)
    basis = basis_columns(stored) if any(case.basis for case in cases) else ()
    case_rows = (
        (*row, *named_photos(case.record, case.visit, with_late), *_basis(case, stored)[: len(basis)])
        for row, case in zip(sheet.rows(), cases, strict=True)
    )
    visits = [(record, visit) for record in consults for visit in record.course]
    visits.sort(key=lambda pair: (pair[1].time, abs(pair[1].entries[0].version)))
    consult_rows = (
        (
            *_consult(stored, record, visit),
            *named_photos(record.number, visit.number),
            *_ending(record, visit),
        )
        for record, visit in visits
    )
    study = stored.own_study.model_copy(
        update={"image": image, "verification": _verification(consults, *basis[:1])}
    )
    events, slots = map(astuple, reversed(list_events(ledger.database))), ledger.studies.slots
    consult_header = _header((*CONSULT_COLUMNS, *stored.columns, *last), CONSULT_ENDING)
    history_header = _header((*HISTORY_COLUMNS, *slots), HISTORY_ENDING)
    yield TABLE_NAME, csv_bytes((*sheet.names, *last, *basis), case_rows)
    yield CONSULTS_NAME, csv_bytes(consult_header, consult_rows)
    yield EVENTS_NAME, csv_bytes([column.name for column in fields(Event)], events)
    yield HISTORY_NAME, csv_bytes(history_header, (_history_row(entry, slots) for entry in entries))
    for name, text in {STUDY_NAME: MARK + study_text(study, remarks={}), **stored.files}.items():
        yield PurePath(name).name, text.encode()
    for record, own in photos.items():
        for photo in own:
            yield _image_name(record, photo), jpeg_of(ledger.database, photo.number) or b""


def _basis(case: Entry, stored: StoredStudy) -> tuple[str, int | None]:
    kind = basis_of(case, stored)
    return kind, case.basis.months if case.basis and kind == "stable" else None


def _verification(consults: Sequence[Record], basis: str | None = None) -> Verification:
    """So that a validation of the export says what its cases leave out."""
    answers = [one.answer for one in map(standing_of, consults) if one.truth == "unverified"]
    return Verification(basis=basis, unverified=len(answers), cleared=answers.count("cleared"))


def _image_name(record: int, photo: Photo) -> str:
    return f"{IMAGES_NAME}/record-{record}-photo-{photo.number}.jpg"


def _header(start: Sequence[str], ending: Sequence[str]) -> list[str]:
    """A study's own column keeps its name, so a unit's `note` is never mixed up with the consult's."""
    return [*start, *(f"consult_{name}" if name in start else name for name in ending)]


def _consult(stored: StoredStudy, record: Record, visit: Visit) -> tuple[object, ...]:
    """A visit as it was last answered."""
    entry, seen = visit.answered[-1], visit.seen
    became = record.confirmed and record.last.visit == visit.number
    case = (record.truth, record.last.case_id(stored)) if became else (None, None)
    status, call = "closed" if record.closed else seen.status, next(reversed(visit.calls.values()), None)
    answer = seen.revision, status, seen.answer, seen.risk, call
    return entry.id, visit.time, *answer, *case, *stored.texts(entry.cells)


def _ending(record: Record, visit: Visit) -> tuple[object, ...]:
    basis = record.basis if record.last.visit == visit.number else None
    unaided = None if not visit.calls and not visit.first_calls else "yes" if visit.unaided else "no"
    return *_plan(visit.plan, record.closed, basis), visit.mode, visit.first_call, unaided, visit.first_action


def _plan(plan: Plan, closed: str | None, basis: Basis | None) -> tuple[object, ...]:
    stated = (basis.kind, basis.months) if basis else (None, None)
    return plan.action, plan.recall, plan.note, plan.decision, closed, *stated


def _history_row(entry: Entry, slots: Mapping[str, int]) -> tuple[object, ...]:
    step = entry.record, entry.id, entry.time, entry.user, entry.action, entry.visit or None
    ending = *_plan(entry.plan, entry.closed, entry.basis), entry.seen and entry.seen.mode
    return *step, *_answer(entry), *(cell_in(entry.cells, slot) for slot in slots.values()), *ending


def _answer(entry: Entry) -> Iterator[object]:
    return (entry.seen and getattr(entry.seen, name) for name in ANSWER_COLUMNS)


def _spare_originals(folder: Path, paths: list[Path]) -> None:
    """The unit's own cases.csv may have columns that the casebook never held."""
    for path in () if is_export(folder) else filter(Path.exists, paths):
        raise InputError("{path} exists and is not from an earlier export. Choose another folder.", path)
