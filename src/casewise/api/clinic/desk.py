"""What a server keeps in memory for one casebook."""

from threading import Lock

from casewise.api.clinic import tasks
from casewise.api.clinic.adviser import Adviser
from casewise.api.clinic.sessions import Sessions
from casewise.api.clinic.shelf import Shelf
from casewise.api.jobs import Runner
from casewise.casebook.casebook import Casebook, Picture
from casewise.reading.sheet import Sheet


class Desk:
    def __init__(self, casebook: Casebook, idle_minutes: float) -> None:
        self.casebook, self.clerk = casebook, casebook.clerk
        self.sessions = Sessions(casebook, idle_minutes)
        self.runner = Runner([tasks.refit, tasks.erase], common={"path": str(casebook.path.absolute())})
        self.photos = Shelf[Picture](room=200)  # of consults that are not saved yet
        self.drafts = Shelf[str](room=200)
        self.searches = Shelf[str](room=2000)
        self.tables = Shelf[Sheet](room=8)  # between their preview and their use
        self._adviser: Adviser | None = None
        self._lock = Lock()

    def adviser(self) -> Adviser:
        """For the revision in use, whichever process chose it."""
        with self._lock:
            in_use = self.clerk.in_use()
            if self._adviser is None or self._adviser.in_use is not in_use:
                self._adviser = Adviser(in_use)
            return self._adviser

    def close(self) -> None:
        self.runner.close()
