"""The records' photos in the file, and those that a table names."""

import hashlib
import io
import json
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Lock
from typing import IO

from casewise.casebook.database import CasebookFault, now, scrub
from casewise.casebook.records.ledger import AMONG, Entry, Ledger
from casewise.casebook.records.pictures import Picture, read_photo
from casewise.casebook.records.vectors import keep_vectors
from casewise.cases.text import quoted
from casewise.errors import MOST_SHOWN, Faults, InputError, warn
from casewise.notices import Notice, phrase
from casewise.output.files import scratch_file
from casewise.reading.photos import PhotoFinder, photo_names
from casewise.reading.sheet import Sheet
from casewise.reading.study import Study
from casewise.reading.study_files import StudyFiles
from casewise.validation.run import Progress


@dataclass(frozen=True)
class Photo:
    number: int
    visit: int
    width: int
    height: int
    late: bool = False  # it may show the biopsy's wound, so it never teaches: see `attach`


def photos_of(database: sqlite3.Connection, records: Collection[int] | None) -> dict[int, tuple[Photo, ...]]:
    """Of some records or of all. Each record's begin with those of its current visit."""
    which, values = ("", []) if records is None else (f"AND record {AMONG}", [json.dumps([*records])])
    rows = database.execute(
        "SELECT record, number, photos.visit, width, height, late FROM photos JOIN entries USING (record) "
        f"WHERE current {which} ORDER BY photos.visit != entries.visit, number",
        values,
    )
    photos: dict[int, tuple[Photo, ...]] = {}
    for record, *photo in rows:
        photos[record] = (*photos.get(record, ()), Photo(*photo))
    return photos


def jpeg_of(database: sqlite3.Connection, photo: int, small: bool = False) -> bytes | None:
    query = f"SELECT {'thumbnail' if small else 'jpeg'} FROM pictures WHERE photo {AMONG}"
    row = database.execute(query, [json.dumps([photo])]).fetchone()
    return row and row[0]


def attach(ledger: Ledger, entry: Entry, pictures: Iterable[Picture], of_its_table: bool = False) -> None:
    """A picture that the visit has already is not kept twice.

    Pictures are late from a day after their visit was saved, and once the record has had an outcome. Those
    that the table of a new case names are not.
    """
    database, added = ledger.database, 0
    is_over = database.execute(
        "SELECT 1 FROM entries WHERE record = ? "
        "AND (confirmed OR visit = ? AND datetime(time, '+1 day') < datetime(?))",
        [entry.record, entry.visit, now()],
    )
    late = bool(is_over.fetchone()) and not (of_its_table and entry.action == "added")
    for picture in pictures:
        own = entry.record, entry.visit, hashlib.sha256(picture.jpeg).hexdigest()
        if database.execute("SELECT 1 FROM photos WHERE (record, visit, digest) = (?, ?, ?)", own).fetchone():
            continue
        query = "INSERT INTO photos (record, visit, digest, width, height, late) VALUES (?, ?, ?, ?, ?, ?)"
        number = database.execute(query, (*own, picture.width, picture.height, late)).lastrowid or 0
        padding = bytes(database.execute("PRAGMA page_size").fetchone()[0])
        row = number, padding, picture.thumbnail, picture.jpeg
        database.execute("INSERT INTO pictures VALUES (?, ?, ?, ?)", row)
        for encoder, vector in picture.vectors.items():
            keep_vectors(database, encoder, {number: vector})
        added += 1
    if added:
        ledger.log("photos added", entry.record, phrase("trail-photos", added))


def delete_photos(database: sqlite3.Connection, column: str, numbers: Collection[int]) -> None:
    """By their `number` or their `record`. Pictures and vectors need no scrubbing: see the schema."""
    which, values = f"FROM photos WHERE {column} {AMONG}", [json.dumps([*numbers])]
    for table in ("pictures", "vectors"):
        database.execute(f"DELETE FROM {table} WHERE photo IN (SELECT number {which})", values)
    database.execute(f"DELETE {which}", values)
    scrub(database, "photos")


class Spool:
    """A table's pictures, made ready before the casebook is locked. They may be too many for memory."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._reading = file, Lock()
        self._places: dict[int, list[tuple[int, int, int, int, int]]] = {}

    def put(self, row: int, picture: Picture) -> None:
        sizes = len(picture.jpeg), len(picture.thumbnail), picture.width, picture.height
        self._places.setdefault(row, []).append((self._file.tell(), *sizes))
        self._file.write(picture.jpeg + picture.thumbnail)

    def of_row(self, row: int) -> Iterator[Picture]:
        for start, jpeg, thumbnail, width, height in self._places.get(row, ()):
            with self._reading:
                self._file.seek(start)
                picture = Picture(self._file.read(jpeg), self._file.read(thumbnail), width, height)
            yield picture

    def __contains__(self, row: int) -> bool:
        return row in self._places


@contextmanager
def spooled(
    sheet: Sheet,
    study: Study,
    rows: Sequence[int],
    files: StudyFiles | None,
    beside: Path,
    progress: Progress | None,
    skip_bad: bool = False,
) -> Iterator[Spool]:
    """The pictures that these rows name. Without `files` to find them in, none is taken."""
    column = study.image
    if files is None or column is None or column not in sheet:
        yield Spool(io.BytesIO())
        return
    cells = sheet[column].texts()
    named = [(row, name) for row in rows for name in photo_names(cells[row])]
    finder, faults = PhotoFinder(files), list[Notice]()
    if study.photo_column is None:  # they go by the ids, so a case need not have one
        named = _with_photos(named, finder)
    place = next(folder for folder in beside.absolute().parents if folder.is_dir())
    try:
        with scratch_file(place) as file:
            spool = Spool(file)
            for done, (row, name) in enumerate(named, 1):
                try:
                    spool.put(row, read_photo(finder.path(name), quoted(name)))
                except InputError as fault:
                    faults.append(fault.notice.at(sheet.place(row, column)))
                if len(faults) == MOST_SHOWN and not skip_bad:
                    break
                if progress:
                    progress(done, len(named))
            if faults and skip_bad:
                warn("Left out: {count} {photo|photos}. {faults:sentences}", len(faults), faults[:3])
            elif faults:
                raise Faults(faults, Notice("Nothing was changed."))
            yield spool
    except OSError as fault:
        raise CasebookFault(
            "Cannot write to {where}: {cause}. Nothing was changed.", place, fault.strerror
        ) from fault


def _with_photos(ids: Sequence[tuple[int, str]], finder: PhotoFinder) -> list[tuple[int, str]]:
    found, lacking = [], []
    for row, id in ids:
        with suppress(InputError, OSError):
            if finder.path(id).is_file():
                found.append((row, id))
                continue
        lacking.append(id)
    if lacking:
        warn("No one photo is named after {count} {case|cases}: {ids!r:3}.", len(lacking), lacking)
    return found
