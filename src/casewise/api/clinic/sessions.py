"""Who is signed in, which outlasts a restart, and how fast passwords may be tried, which does not."""

import hashlib
import math
import secrets
import sqlite3
from collections.abc import Iterable
from contextlib import suppress
from threading import Lock
from time import monotonic, time

from casewise.api.clinic.server_folder import server_folder
from casewise.casebook.accounts import User
from casewise.casebook.casebook import Casebook
from casewise.cases.text import spelling_key
from casewise.errors import InputError, MachineError, warn
from casewise.output.files import make_folder

IDLE_MINUTES = 30
FREE_TRIES, FREE_TRIES_OF_A_DEVICE = 5, 20
FIRST_WAIT, LONGEST_WAIT = 15, 300  # seconds; the wait doubles with each wrong password
FORGIVEN_AFTER = 3600

# A session's key and its user's stamp are kept as digests, so the file lets nobody in.
_TABLES = """
CREATE TABLE IF NOT EXISTS signing (one INTEGER PRIMARY KEY, secret BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS sessions (key TEXT PRIMARY KEY, stamp TEXT, active REAL, idle_seconds REAL);
"""


class TooManyTries(InputError):
    pass


class Sessions:
    """`secret` signs the cookies. The file is made at the first sign-in, and several servers may share it."""

    def __init__(self, casebook: Casebook, idle_minutes: float = IDLE_MINUTES) -> None:
        self._casebook, self.idle_minutes = casebook, idle_minutes
        self._file = server_folder(casebook.path) / "sessions.sqlite"
        self._database: sqlite3.Connection | None = None
        self._active: dict[str, float] = {}  # by key. The file lags, so that a tap waits for no disk.
        self._failures: dict[int | str, tuple[int, float]] = {}  # how many, and the last one's time
        self._one_try_at_a_time, self._lock = Lock(), Lock()
        self.secret = secrets.token_bytes()
        with suppress(OSError):  # as in another user's folder; signing in will tell of it
            if self._file.exists():
                self.secret = self._query("SELECT secret FROM signing")[0][0]

    def check(self, name: str, password: str, device: str | None = None) -> User:
        """Names that do not exist are slowed alike, so that the reply does not tell who works here.

        `device` is an address on the network, which is slowed too, whichever names it tries.
        """
        named = hash(spelling_key(name))
        free: dict[int | str, int] = {named: FREE_TRIES}
        if device:
            free[device] = FREE_TRIES_OF_A_DEVICE
        with self._one_try_at_a_time:
            now = monotonic()
            self._failures = {k: f for k, f in self._failures.items() if now - f[1] < FORGIVEN_AFTER}
            failed = {key: self._failures.get(key, (0, now)) for key in free}
            until = max(last + _wait(count - free[key]) for key, (count, last) in failed.items())
            if (left := math.ceil(until - now)) > 0:
                raise TooManyTries("Too many wrong passwords. Try again in {count} {second|seconds}.", left)
            user = self._casebook.accounts.check(name, password)
            if user is None:
                self._failures |= {key: (count + 1, now) for key, (count, _) in failed.items()}
                raise InputError("The name or the password is wrong.")
            slips = failed[named][0]  # forgiven, also to the device
            self._failures |= {key: (max(count - slips, 0), last) for key, (count, last) in failed.items()}
            return user

    def open(self, user: User) -> str:
        key = secrets.token_urlsafe()
        self._query("DELETE FROM sessions WHERE active + 2 * idle_seconds < ?", time())
        row = _digest(key), _digest(user.stamp), time(), self.idle_minutes * 60
        self._query("INSERT INTO sessions VALUES (?, ?, ?, ?)", *row)
        return key

    def user(self, key: str, users: Iterable[User], active: bool) -> User | None:
        """Which of today's users has this session, if it still holds. `active` starts the idle time anew."""
        rows = self._query("SELECT stamp, active, idle_seconds FROM sessions WHERE key = ?", _digest(key))
        if not rows:
            return None
        (stamp, noted, idle_seconds), now = rows[0], time()
        idle_seconds = min(idle_seconds, self.idle_minutes * 60)
        # By `abs`, a clock that is put back does not keep a session open.
        if abs(now - max(noted, self._active.get(key, 0))) > idle_seconds:
            self.close(key)
            return None
        if active:
            self._active[key] = now
            if now - noted > idle_seconds / 60:
                with suppress(MachineError):  # a full disk need not stop a consult
                    self._query("UPDATE sessions SET active = ? WHERE key = ?", now, _digest(key))
        return next((user for user in users if _digest(user.stamp) == stamp), None)

    def close(self, key: str) -> None:
        self._active.pop(key, None)
        self._query("DELETE FROM sessions WHERE key = ?", _digest(key))

    def release(self) -> None:
        """Let go of the file. The sessions stay open."""
        with self._lock:
            if self._database:
                self._database.close()
                self._database = None

    def _query(self, query: str, *values: object) -> list[tuple]:
        with self._lock:
            self._database = self._database or self._kept_or_in_memory()
            try:
                return self._database.execute(query, values).fetchall()
            except sqlite3.Error as fault:
                raise MachineError("Cannot keep track of who is signed in: {cause}.", str(fault)) from fault

    def _kept_or_in_memory(self) -> sqlite3.Connection:
        try:
            make_folder(self._file.parent)
            self._file.touch(0o600)
            return self._connect(str(self._file))
        except (OSError, sqlite3.Error):
            warn(
                "A restart will sign everyone out, because {file} is damaged or cannot be written.",
                self._file,
            )
            return self._connect(":memory:")

    def _connect(self, place: str) -> sqlite3.Connection:
        database = sqlite3.connect(place, isolation_level=None, check_same_thread=False)
        database.executescript(_TABLES)
        database.execute("INSERT OR IGNORE INTO signing VALUES (1, ?)", [self.secret])
        return database


def _wait(tries_too_many: int) -> int:
    return min(FIRST_WAIT * 2**tries_too_many, LONGEST_WAIT) if tries_too_many >= 0 else 0


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
