"""What a server keeps in memory for one casebook."""

from collections import Counter
from contextlib import suppress
from threading import Lock, Thread

from casewise.api.clinic import tasks
from casewise.api.clinic.adviser import Adviser
from casewise.api.clinic.consult_index import ConsultIndex
from casewise.api.clinic.memory_store import MemoryStore
from casewise.api.clinic.photo_learning import look_at_photos
from casewise.api.clinic.sessions import Sessions
from casewise.api.clinic.track_record import lists_of
from casewise.api.clinic.words import page_names
from casewise.api.clinic.work_list import work_lists_of
from casewise.api.jobs import Run, Runner
from casewise.api.start import outlook
from casewise.casebook.casebook import Casebook
from casewise.casebook.intake.awaited import AwaitedPhotos
from casewise.casebook.records.ledger import Ledger, read_cases
from casewise.casebook.records.pictures import Picture
from casewise.casebook.records.wordings import Wordings
from casewise.casebook.revisions.changes import Bookmark, outcomes_since
from casewise.casebook.revisions.renewal import Unfittable
from casewise.errors import CasewiseError, collected_notices, warn
from casewise.notices import Notice
from casewise.reading.cohort import Cohort
from casewise.reading.sheet import Sheet


class Renewing(Exception):
    """The revision in use is being fitted again, and gives no answers until then."""

    def __init__(self, run: Run) -> None:
        self.run = run


class ServedCasebook:
    def __init__(self, casebook: Casebook, idle_minutes: float) -> None:
        self.casebook = casebook
        self.sessions = Sessions(casebook, idle_minutes)
        common = {"path": str(casebook.path.absolute())}
        jobs = tasks.refit, tasks.use, tasks.erase, tasks.remove_photo, tasks.restore, tasks.share
        self.runner = Runner([*jobs, look_at_photos], common=common)
        self.index = ConsultIndex(casebook, lambda record: [*lists_of(record), *work_lists_of(record)])
        self.photos = MemoryStore[Picture](room=200)  # of consults that are not saved yet
        self.drafts = MemoryStore[str](room=200)
        self.searches = MemoryStore[str](room=2000)
        self.tables = MemoryStore[Sheet](room=8)  # between their preview and their use
        self.awaited = MemoryStore[AwaitedPhotos](room=8)  # of tables that were taken in
        self.lent = MemoryStore[str](room=4)  # shared models, while their findings are matched
        self._adviser: Adviser | None = None
        self._renewal: Run | None = None
        self._cases: tuple[str, Cohort, list[int]] | None = None  # with the casebook's stamp
        self._outcomes: tuple[Bookmark | None, Counter[str]] = None, Counter()
        self._lock, self._cases_lock = Lock(), Lock()

    def prepare(self, wait: bool) -> None:
        """Get ready to answer. Unless told to `wait`, renew an outdated revision in the background."""
        with self.index.current():
            pass
        if not wait and any(revision.in_use and revision.outdated for revision in self.casebook.revisions()):
            self._renewal = Run("renew", "renew", {})
            # In a thread, not a worker: if the file is read-only, the new model lives only in this process.
            Thread(target=self._renew, daemon=True).start()
            return
        try:
            self.adviser().warm_up()
        except Unfittable as fault:  # the records and the admin's refit need no model
            warn(fault.notice)

    def _renew(self) -> None:
        def progress(done: int, total: int) -> None:
            self._renewal = Run("renew", "renew", {}, "running", done, total)

        try:
            with suppress(CasewiseError), collected_notices():  # the next page meets the fault, and shows it
                Adviser(self.casebook.in_use(progress)).warm_up()
        finally:
            self._renewal = None

    def adviser(self) -> Adviser:
        """For the revision in use, whichever process chose it."""
        if run := self._renewal:
            raise Renewing(run)
        with self._lock:
            in_use = self.casebook.in_use()
            if self._adviser is None or self._adviser.in_use is not in_use:
                self._adviser = Adviser(in_use)
            return self._adviser

    def ready_adviser(self, ledger: Ledger) -> Adviser | None:
        """`adviser` within a transaction that is open anyway. None if a model must be loaded first."""
        adviser = self._adviser
        return adviser if adviser and self.casebook.is_in_use(adviser.in_use, ledger) else None

    def cases(self) -> tuple[Cohort, list[int]]:
        """The cases as they stand, and the number of each one's record."""
        with self._cases_lock, self.casebook.reading() as ledger:
            if self._cases is None or self._cases[0] != ledger.stamp:
                cohort, entries = read_cases(ledger.stored, ledger.cases(), self.casebook.path.name)
                self._cases = ledger.stamp, cohort, [entry.record for entry in entries]
            return self._cases[1:]

    def wordings(self) -> Wordings:
        """Only the records that changed since the last call are counted again."""
        with self.casebook.reading() as ledger:
            counted = self._outcomes = outcomes_since(ledger, *self._outcomes)
            return Wordings(ledger.stored, counted[1])

    def outlook(self) -> Notice | None:
        wordings = self.wordings()
        told = outlook(self.casebook.revisions(), wordings)
        return told and page_names(wordings.stored.study).labelled(told)

    def close(self) -> None:
        self.runner.close()
        self.sessions.release()
