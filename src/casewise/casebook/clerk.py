"""What pages ask of a casebook, beyond its public calls."""

import sqlite3
from collections.abc import Sequence
from pathlib import Path
from threading import Lock

from casewise.casebook import consults
from casewise.casebook.database import transaction
from casewise.casebook.fitting import usable_checklists
from casewise.casebook.revisions import Revision, load_models, revision_in_use, versions_of
from casewise.casebook.stored_cases import cases_in, select_cases, stamp_of
from casewise.casebook.stored_study import StoredStudy
from casewise.diagnosis.diagnosis import Diagnosis
from casewise.errors import InputError
from casewise.reading.cohort import Cohort


class InUse:
    """The revision that answers, with all that it needs to."""

    def __init__(self, database: sqlite3.Connection, revision: Revision) -> None:
        self.stored, self.revision = StoredStudy.read(database), revision
        self.models = load_models(database, revision)
        self.written = cases_in(database, versions_of(database, revision))
        self.checklists = usable_checklists(self.stored, self.models.cases)


class Clerk:
    """Safe to share among threads. What it keeps in memory is renewed when any process changes the file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._in_use: InUse | None = None
        self._cohort: tuple[str, Cohort] | None = None
        self._in_use_lock, self._cohort_lock = Lock(), Lock()

    def in_use(self) -> InUse:
        """The same object, until the revision in use changes."""
        with self._in_use_lock, transaction(self.path) as database:
            revision = revision_in_use(database)
            if self._in_use is None or self._in_use.revision != revision:
                self._in_use = InUse(database, revision)
            return self._in_use

    def cohort(self) -> Cohort:
        with self._cohort_lock, transaction(self.path) as database:
            stamp = stamp_of(database)
            if self._cohort is None or self._cohort[0] != stamp:
                cohort = StoredStudy.read(database).cohort(select_cases(database), self.path.name)
                self._cohort = stamp, cohort
            return self._cohort[1]

    def consults(self) -> tuple[StoredStudy, list[consults.Consult], dict[int, str]]:
        """The study; the consults, newest first; and the class of each confirmed one, by its number."""
        with transaction(self.path) as database:
            stored, saved = StoredStudy.read(database), consults.list_consults(database)
        return stored, saved, consults.confirmed_classes(stored, saved)

    def save(
        self, id: str, cells: Sequence[str], diagnosis: Diagnosis, own_call: str | None, seen: str
    ) -> None:
        """`seen` is the checksum of the revision whose answer the clinician read."""
        with transaction(self.path, write=True) as database:
            revision = revision_in_use(database)
            if seen != revision.checksum:
                raise InputError(
                    "The model changed since the answer that you saw. Read the new one, and save again."
                )
            stored = StoredStudy.read(database)
            consults.save_consult(database, stored, id, cells, revision.number, diagnosis, own_call)

    def confirm(self, number: int, outcome: str) -> None:
        with transaction(self.path, write=True) as database:
            consults.confirm_consult(database, StoredStudy.read(database), number, outcome)

    def discard(self, number: int) -> None:
        with transaction(self.path, write=True) as database:
            consults.discard_consult(database, number)
