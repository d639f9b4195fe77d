"""The vectors that a revision learns from: those on file, and those that are still to be computed."""

import sqlite3
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np

from casewise.casebook.records.encoding import Remembered, encoded_once, side_by_side
from casewise.casebook.records.ledger import Entry, Ledger, open_ledger
from casewise.casebook.records.photos import Spool, jpeg_of
from casewise.casebook.records.record import Stale
from casewise.casebook.records.vectors import keep_vectors, teaching_photos, vectors_of
from casewise.cases.photos import Photos
from casewise.errors import InputError, warn
from casewise.photos.encoder import Encoder, open_encoder
from casewise.reading.cohort import Cohort
from casewise.reading.study import Study
from casewise.validation.run import Progress

KEPT_AT_ONCE = 25  # vectors a transaction, so that little is lost if the work is stopped


@dataclass(frozen=True, eq=False)
class CaseVectors:
    encoder: str  # its identity
    by_record: Mapping[int, np.ndarray]
    photos: Mapping[int, int]  # by record, the photo that its vector is of; none in a casebook yet to be made

    def added_to(self, cohort: Cohort, entries: Sequence[Entry]) -> Cohort:
        """`entries` are those of the cohort's cases, row for row."""
        photos = Photos.of(self.encoder, [self.by_record.get(entry.record) for entry in entries])
        return replace(cohort, cases=cohort.cases.with_photos(photos))

    def keep(self, database: sqlite3.Connection, cases: Sequence[Entry]) -> None:
        """In a new casebook, once it has the photos."""
        photos = teaching_photos(database, cases)
        keep_vectors(database, self.encoder, {photos[record]: own for record, own in self.by_record.items()})

    def require_on_file(self, database: sqlite3.Connection) -> None:
        """A model must not bring back the vector of a photo that was removed while it was fitted."""
        if len(vectors_of(database, self.encoder, [*self.photos.values()])) < len(self.photos):
            raise Stale("A photo was removed during the refit. Refit it again.")


def stored_vectors(
    database: sqlite3.Connection, encoder: str, cases: Sequence[Entry], without: Collection[int] = ()
) -> CaseVectors:
    """Needs no encoder at hand, so that any computer can erase and renew. `without` are photos that go."""
    first = teaching_photos(database, cases)
    vectors = vectors_of(database, encoder, {*first.values()} - {*without})
    photos = {record: photo for record, photo in first.items() if photo in vectors}
    return CaseVectors(encoder, {record: vectors[photo] for record, photo in photos.items()}, photos)


def vectors_for_refit(
    path: Path, study: Study, cases: Sequence[Entry], jobs: int | None, progress: Progress | None
) -> CaseVectors | None:
    """Without the study's encoder at hand, those that it left on file. Nothing is fetched."""
    if not study.photos.learn:
        return None
    try:
        return computed_vectors(path, open_encoder(study.photos.encoder), cases, jobs, progress)
    except InputError as fault:
        with open_ledger(path) as ledger:
            last = _last_identity(ledger, study.photos.encoder)
            vectors = stored_vectors(ledger.database, last, cases) if last else None
            unread = len(teaching_photos(ledger.database, cases)) - len(vectors.photos if vectors else ())
        if unread:
            warn("Not learned from: {count} {photo|photos}. {fault}", unread, fault)
        return vectors


def computed_vectors(
    path: Path, encoder: Encoder, cases: Sequence[Entry], jobs: int | None, progress: Progress | None
) -> CaseVectors:
    """Encodes the photos that this encoder has not read yet. The file is not held meanwhile."""
    with open_ledger(path) as ledger:
        photos = {*teaching_photos(ledger.database, cases).values()}
        unread = sorted(photos - vectors_of(ledger.database, encoder.identity, photos).keys())

    def vector(photo: int) -> np.ndarray | None:
        with open_ledger(path) as ledger:
            jpeg = jpeg_of(ledger.database, photo)
        return encoder.encode(jpeg) if jpeg else None

    computed = side_by_side(vector, unread, jobs, progress)
    while batch := dict(islice(computed, KEPT_AT_ONCE)):
        with open_ledger(path, write=True) as ledger:
            found = {photo: own for photo, own in batch.items() if own is not None}
            keep_vectors(ledger.database, encoder.identity, found)
    with open_ledger(path) as ledger:
        return stored_vectors(ledger.database, encoder.identity, cases)


def first_vectors(
    encoder: Encoder,
    spool: Spool,
    records: Mapping[int, int],
    remembered: Remembered,
    jobs: int | None,
    progress: Progress | None,
) -> CaseVectors:
    """For a casebook that is being made. `records` has the record of each row."""

    def vector(row: int) -> np.ndarray:
        return encoded_once(encoder, next(spool.of_row(row)).jpeg, remembered)

    computed = side_by_side(vector, [row for row in records if row in spool], jobs, progress)
    return CaseVectors(encoder.identity, {records[row]: own for row, own in computed}, {})


def _last_identity(ledger: Ledger, name: str) -> str | None:
    """That of the encoder which last went by this name."""
    query = "SELECT study, encoder FROM revisions WHERE encoder IS NOT NULL ORDER BY number DESC"
    rows = ledger.database.execute(query).fetchall()
    return next((own for study, own in rows if ledger.studies[study].study.photos.encoder == name), None)
