"""What a server keeps in memory for one casebook."""

from threading import Lock

from casewise.api.clinic.adviser import Adviser
from casewise.casebook.casebook import Casebook


class Desk:
    def __init__(self, casebook: Casebook) -> None:
        self.casebook, self.clerk = casebook, casebook.clerk
        self._adviser: Adviser | None = None
        self._lock = Lock()

    def adviser(self) -> Adviser:
        """For the revision in use, whichever process chose it."""
        with self._lock:
            in_use = self.clerk.in_use()
            if self._adviser is None or self._adviser.revision != in_use.revision:
                self._adviser = Adviser(in_use)
            return self._adviser
