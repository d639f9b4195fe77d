"""The three ways to run a casebook, and which of them it has run in since when."""

import sqlite3
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

from casewise.casebook.database import now
from casewise.casebook.records.events import log
from casewise.cases.text import find
from casewise.errors import InputError
from casewise.notices import phrase

Mode = Literal["live", "call first", "silent"]
MODES: tuple[Mode, ...] = get_args(Mode)
_NAMES = {
    "live": phrase("mode-live"),
    "call first": phrase("mode-call-first"),
    "silent": phrase("mode-silent"),
}


class Period(NamedTuple):
    after: int  # the last entry before it
    time: str
    mode: Mode


@dataclass(frozen=True)
class Modes:
    periods: tuple[Period, ...]  # oldest first; before the first, a casebook is live

    @classmethod
    def read(cls, database: sqlite3.Connection) -> "Modes":
        rows = database.execute("SELECT after, time, mode FROM modes ORDER BY number")
        return cls(tuple(Period(*row) for row in rows))

    @property
    def current(self) -> Mode:
        return self.periods[-1].mode if self.periods else "live"

    def since(self, version: int) -> set[Mode]:
        """The mode in which an entry was written, and all that came after."""
        earlier = Modes(tuple(period for period in self.periods if period.after < version))
        return {earlier.current, *(period.mode for period in self.periods if period.after >= version)}


def choose_mode(database: sqlite3.Connection, user: str | None, mode: str) -> None:
    if (chosen := find(mode.replace("-", " ").replace("_", " "), MODES)) is None:
        raise InputError("There is no mode {mode!r}. Choose from {modes!r}.", mode, MODES)
    if chosen != Modes.read(database).current:
        database.execute(
            "INSERT INTO modes (after, time, mode) "
            "SELECT seq, ?, ? FROM sqlite_sequence WHERE name = 'entries'",
            (now(), chosen),
        )
        log(database, user, "mode chosen", detail=_NAMES[chosen])
