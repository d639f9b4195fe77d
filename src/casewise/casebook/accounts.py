"""Who may use a casebook's pages: users with passwords, and record systems with tokens."""

import hashlib
import secrets
import sqlite3
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from werkzeug.security import check_password_hash, generate_password_hash

from casewise.casebook.database import now, transaction
from casewise.casebook.records.events import log
from casewise.cases.text import spelling_key, tidy
from casewise.errors import InputError
from casewise.notices import Notice, phrase

ROLES = ("clinician", "admin")
ROLE_NAMES = {"clinician": Notice("role-clinician"), "admin": Notice("role-admin")}
SHORTEST_PASSWORD = 8
LONGEST_NAME = 80
ACCOUNT_TABLES = ("users", "tokens")


@dataclass(frozen=True)
class User:
    name: str
    role: str
    added: str
    stamp: str = field(repr=False)  # a new one ends all their sessions

    @property
    def is_admin(self) -> bool:
        return self.role == "admin"


@dataclass(frozen=True)
class Token:
    name: str
    added: str
    keeps_consults: bool  # whether it may save, read and confirm them, and not only ask for answers


class Accounts:
    """Each call is one transaction, and each change goes into the audit trail as done `by` someone."""

    def __init__(self, path: Path, by: str | None) -> None:
        self._path, self._by = path, by

    def users(self) -> list[User]:
        with transaction(self._path) as database:
            return list_users(database)

    def add(self, name: str, role: str, password: str | None) -> None:
        name, hashed = _checked_name(name), None if password is None else _hashed(password)
        _require_role(role)
        with transaction(self._path, write=True) as database:
            row = (spelling_key(name), name, role, hashed, secrets.token_hex(), now())
            added = database.execute(
                "INSERT OR IGNORE INTO users (key, name, role, password, stamp, added) "
                "VALUES (?, ?, ?, ?, ?, ?)",
                row,
            )
            if not added.rowcount:
                raise InputError("There is already a user {name!r}.", name)
            log(database, self._by, "user added", detail=phrase("trail-list", [name, ROLE_NAMES[role]]))

    def set_password(self, name: str, password: str) -> None:
        """This signs the user out everywhere."""
        hashed = _hashed(password)
        with transaction(self._path, write=True) as database:
            name = _stored_name(database, "user", name)
            query = "UPDATE users SET password = ?, stamp = ? WHERE name = ?"
            database.execute(query, (hashed, secrets.token_hex(), name))
            log(database, self._by, "password changed", detail=name)

    def set_role(self, name: str, role: str) -> None:
        _require_role(role)
        with transaction(self._path, write=True) as database:
            name = _stored_name(database, "user", name)
            database.execute("UPDATE users SET role = ? WHERE name = ?", (role, name))
            log(
                database,
                self._by,
                "role changed",
                detail=phrase("trail-list", [name, ROLE_NAMES[role]]),
            )

    def remove(self, name: str) -> None:
        self._remove("user", name)

    def check(self, name: str, password: str) -> User | None:
        """The user, if that is their password. An unknown name takes as long to refuse."""
        with transaction(self._path) as database:
            query = "SELECT password, name, role, added, stamp FROM users WHERE key = ? AND password NOT NULL"
            row = database.execute(query, [spelling_key(name)]).fetchone()
        if not check_password_hash(row[0] if row else _nobodys_hash(), password) or not row:
            return None
        return User(*row[1:])

    def tokens(self) -> list[Token]:
        with transaction(self._path) as database:
            return _tokens(database, "1")

    def add_token(self, name: str, keeps_consults: bool = True) -> str:
        """Returns the secret, which is not stored and cannot be shown again."""
        name, secret = _checked_name(name), secrets.token_urlsafe()
        with transaction(self._path, write=True) as database:
            query = "INSERT OR IGNORE INTO tokens VALUES (?, ?, ?, ?, ?)"
            added = database.execute(
                query, (spelling_key(name), name, _digest(secret), now(), keeps_consults)
            )
            if not added.rowcount:
                raise InputError("There is already a token {name!r}. Revoke it, or use another name.", name)
            log(
                database,
                self._by,
                "token added",
                detail=name if keeps_consults else phrase("trail-answers-only", name),
            )
        return secret

    def remove_token(self, name: str) -> None:
        self._remove("token", name)

    def token(self, secret: str) -> Token | None:
        with transaction(self._path) as database:
            return next(iter(_tokens(database, "digest = ?", _digest(secret))), None)

    def _remove(self, kind: str, name: str) -> None:
        with transaction(self._path, write=True) as database:
            name = _stored_name(database, kind, name)
            database.execute(f"DELETE FROM {kind}s WHERE name = ?", [name])
            log(database, self._by, f"{kind} removed", detail=name)


def list_users(database: sqlite3.Connection) -> list[User]:
    return [User(*row) for row in database.execute("SELECT name, role, added, stamp FROM users ORDER BY key")]


def _tokens(database: sqlite3.Connection, where: str, *values: str) -> list[Token]:
    query = f"SELECT name, added, keeps_consults FROM tokens WHERE {where} ORDER BY key"
    return [Token(name, added, bool(keeps)) for name, added, keeps in database.execute(query, values)]


def as_of_today(tokens: list[tuple]) -> list[tuple]:
    """Rows of `tokens` from a file of any format. Those of formats 2 and 3 could only diagnose."""
    return [(*row, 0)[:5] for row in tokens]


def write_accounts(database: sqlite3.Connection, tables: dict[str, list[tuple]]) -> None:
    """Another file's rows of `ACCOUNT_TABLES`, in place of this one's."""
    for name, rows in tables.items():
        database.execute(f"DELETE FROM {name}")
        for row in rows:
            database.execute(f"INSERT INTO {name} VALUES ({', '.join('?' * len(row))})", row)


def _stored_name(database: sqlite3.Connection, kind: str, name: str) -> str:
    row = database.execute(f"SELECT name FROM {kind}s WHERE key = ?", [spelling_key(name)]).fetchone()
    if row is None:
        raise InputError(
            "There is no user {name!r}." if kind == "user" else "There is no token {name!r}.", name
        )
    return row[0]


def _checked_name(name: str) -> str:
    name = tidy(name)
    if not (name[:1].isalnum() and len(name) <= LONGEST_NAME and name.isprintable()):
        raise InputError(
            "A name starts with a letter or a digit, and has at most {most} characters.", LONGEST_NAME
        )
    return name


def _require_role(role: str) -> None:
    if role not in ROLES:
        raise InputError("A user's role is {roles:or}.", ROLES)


def _hashed(password: str) -> str:
    if len(password) < SHORTEST_PASSWORD or not password.strip():
        raise InputError(
            "A password needs at least {least} characters. A few words make a good one.", SHORTEST_PASSWORD
        )
    return generate_password_hash(password, "scrypt")


@cache
def _nobodys_hash() -> str:
    return _hashed(secrets.token_urlsafe())


def _digest(secret: str) -> str:
    """A token is random and long, so a fast hash is enough."""
    return hashlib.sha256(secret.encode()).hexdigest()
