"""What the server keeps in memory, renewed whenever any process has changed the casebook."""

import sqlite3
from contextlib import AbstractContextManager
from threading import Lock

from casewise.api.clinic.adviser import Adviser
from casewise.casebook.casebook import Casebook
from casewise.casebook.database import transaction
from casewise.casebook.revisions import revision_in_use
from casewise.casebook.stored_cases import select_cases, stamp_of
from casewise.casebook.stored_study import StoredStudy
from casewise.reading.cohort import Cohort


class Desk:
    def __init__(self, casebook: Casebook) -> None:
        self.casebook, self.path = casebook, casebook.path
        self._adviser: Adviser | None = None
        self._cohort: tuple[str, Cohort] | None = None
        self._adviser_lock, self._cohort_lock = Lock(), Lock()

    def transaction(self, write: bool = False) -> AbstractContextManager[sqlite3.Connection]:
        return transaction(self.path, write)

    def adviser(self) -> Adviser:
        """The revision in use."""
        with self._adviser_lock, self.transaction() as database:
            revision = revision_in_use(database)
            if self._adviser is None or self._adviser.revision != revision:
                self._adviser = Adviser(database, revision)
            return self._adviser

    def cohort(self) -> Cohort:
        """The cases as they stand."""
        with self._cohort_lock, self.transaction() as database:
            stamp = stamp_of(database)
            if self._cohort is None or self._cohort[0] != stamp:
                self._cohort = (
                    stamp,
                    StoredStudy.read(database).cohort(select_cases(database), self.path.name),
                )
            return self._cohort[1]
