"""A checked copy of a casebook, and putting one back in its place."""

import hashlib
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import count
from pathlib import Path

from casewise.casebook.accounts import ACCOUNT_TABLES, as_of_today, list_users, write_accounts
from casewise.casebook.database import (
    SUFFIX,
    CasebookFault,
    Damaged,
    Unwritable,
    copy,
    damaged,
    held,
    is_casebook,
    journal_of,
    placing,
    require_sound,
    salvaging,
    transaction,
)
from casewise.casebook.erasure.readmission import marked_records
from casewise.casebook.erasure.removal import enforce
from casewise.casebook.records.erased import Erased, Mark
from casewise.casebook.records.events import BACKED_UP, list_events
from casewise.casebook.records.ledger import Ledger, open_ledger
from casewise.casebook.records.modes import choose_mode
from casewise.casebook.revisions.revision import list_revisions, stored_models
from casewise.cases.text import counted
from casewise.errors import InputError, warn
from casewise.notices import Notice, phrase
from casewise.output.files import make_folder, make_private, require_writable, scratch_folder
from casewise.output.written import note_written
from casewise.validation.run import Progress

_REPLACED = "-replaced"  # in the name of a file that is set aside


@dataclass(frozen=True)
class CasebookSummary:
    """Enough to recognise a casebook. `changed` is the time of its last change; ISO 8601, in UTC."""

    cases: int
    waiting: int
    changed: str

    def __str__(self) -> str:
        when = self.changed[:16].replace("T", " ")
        return (
            f"{counted(self.cases, 'case')} and {counted(self.waiting, 'waiting consult')}, as of {when} UTC"
        )


@dataclass(frozen=True)
class Restoration:
    """What a restore does.

    Attributes
    ----------
    backup, replaced
        Each one's `cases`, `waiting` consults, and when it was last `changed`. `replaced` is None if there is
        no such file, or it is damaged.
    erased, erasures_known
        How many of the backup's records were erased since, and are erased again; and whether the casebook's
        erasures could all be read.
    aside
        Where the replaced file is kept.
    """

    backup: CasebookSummary
    replaced: CasebookSummary | None
    erased: int
    erasures_known: bool
    aside: Path | None = None


@dataclass(frozen=True)
class _Lasting:
    """What a casebook hands on to the backup that replaces it. None where it could not be read."""

    erased: tuple[Mark, ...] | None = None
    accounts: dict[str, list[tuple]] | None = None
    last_numbers: dict[str, int] | None = None
    trail: list[tuple[str, str, str]] | None = None  # of erasures and backups
    tokens: list[tuple] | None = None
    mode: str | None = None  # also None if none was ever chosen


def back_up(path: Path, user: str | None, out: Path, overwrite: bool) -> CasebookSummary:
    _require_different(path, out)
    if out.exists() and not out.is_dir() and not overwrite:
        raise InputError(
            "{out} exists already.", out, remedy="Choose another name, or pass {--replace=True}."
        )
    with placing(out, overwrite) as draft:
        with transaction(path) as database:
            copy(database, draft, shown_as=out)
        contents = _checked(draft, shown_as=path)
    try:
        with open_ledger(path, user, write=True) as ledger:
            ledger.log(BACKED_UP)
    except Unwritable as fault:
        warn("The backup is made, but is not noted in the casebook. {fault}", fault)
    return contents


def preview_restore(backup: Path, path: Path) -> Restoration:
    _require_different(backup, path)
    if path.is_dir() or (path.exists() and not is_casebook(path)):
        raise InputError("{path} is not a casebook. Name the casebook that the backup is to replace.", path)
    try:
        contents = _checked(backup, shown_as=backup)
    except Damaged as fault:
        raise InputError(
            "{backup} is not a whole casebook, so nothing was restored. Try another backup.", backup
        ) from fault
    replaced, lasting = _as_it_stands(path)
    with open_ledger(backup) as ledger:
        erased = len(marked_records(ledger, Erased(lasting.erased or ())))
    # Up to 0.2.0 an erasure left only its line in the trail.
    later = any(action == "erased" and time > contents.changed for time, _, action in lasting.trail or ())
    known = lasting.erased is not None and bool(lasting.erased or not later)
    return Restoration(contents, replaced, erased, known)


def restore(
    backup: Path, path: Path, user: str | None, aside_in: Path, jobs: int | None, progress: Progress | None
) -> Restoration:
    """The backup is made ready in a scratch file. If someone erases meanwhile, that is done again."""
    require_writable(path.parent)
    while True:
        plan, lasting = preview_restore(backup, path), _as_it_stands(path)[1]
        with _scratch_copy(backup, path) as draft:
            _hand_on(lasting, draft, user)
            enforce(draft, user, Erased(lasting.erased or ()), jobs, progress)
            with open_ledger(draft, user, write=True) as ledger:
                ledger.renew_stamp()
                ledger.log("restored", detail=_restored(plan.backup))
            aside = dated_name(aside_in, path.stem + _REPLACED) if path.exists() else None
            if plan.replaced is None or aside is None:
                _swap(draft, path, aside)
            elif not _overwrite(draft, path, aside, lasting):
                continue
        if not plan.erasures_known:
            warn("Erasures since the backup was made could not be read. Erase those patients again.")
        return replace(plan, aside=aside)


def backups_beside(path: Path) -> list[Path]:
    """The pages' backups of a casebook and the files that restores set aside, also under a former name."""
    names = {file: file.parent.name for file in backup_folder(path).parent.glob(f"*/*{SUFFIX}")}
    for file in path.parent.glob(f"*{_REPLACED}-*{SUFFIX}"):
        names[file] = file.name.rpartition(_REPLACED)[0]
    taken, created = {file.stem for file in path.parent.glob(f"*{SUFFIX}")}, _created(path)
    return sorted(
        file
        for file, name in names.items()
        if name == path.stem or (name not in taken and created and _created(file) == created)
    )


def _created(path: Path) -> tuple[str, str | None] | None:
    """When and by whom, which only copies of one casebook share."""
    with suppress(CasebookFault), transaction(path) as database:
        return database.execute("SELECT time, user FROM events WHERE action = 'created'").fetchone()
    return None


def _restored(backup: CasebookSummary) -> str:
    counts = Notice("trail-cases", backup.cases), Notice("trail-waiting", backup.waiting)
    return phrase("trail-restored", *counts, backup.changed[:10], backup.changed[11:16])


def backup_folder(path: Path) -> Path:
    """Where the pages keep a casebook's backups. Each has its own, since its admin may download them."""
    return path.parent / "backups" / path.stem


def dated_name(folder: Path, stem: str) -> Path:
    """A backup's name with the date and time, and a number if a file has that name already."""
    dated = f"{stem}-{datetime.now():%Y-%m-%d-%H%M}"
    names = (folder / f"{dated}{f'-{number}' * (number > 1)}{SUFFIX}" for number in count(1))
    return next(name for name in names if not name.exists())


def is_whole(path: Path) -> bool:
    with suppress(Damaged):
        return bool(_checked(path, shown_as=path))
    return False


def _require_different(one: Path, other: Path) -> None:
    if one.exists() and other.exists() and one.samefile(other):
        raise InputError("{path} is the casebook itself. A backup is another file.", one)


def _checked(path: Path, shown_as: Path) -> CasebookSummary:
    """Every page, record, model and photo is read."""
    try:
        with open_ledger(path) as ledger:
            database = ledger.database
            require_sound(database, path)
            ledger.select("1")
            for revision in list_revisions(database):
                stored_models(database, revision)
            photos = database.execute("SELECT digest, jpeg FROM photos LEFT JOIN pictures ON photo = number")
            if not ledger.studies.all or any(
                hashlib.sha256(jpeg or b"").hexdigest() != digest for digest, jpeg in photos
            ):
                raise damaged(path)
            return _contents(ledger)
    except Damaged as fault:
        raise damaged(shown_as) from fault


def _contents(ledger: Ledger) -> CasebookSummary:
    query = "SELECT total(confirmed), count(*) FROM entries WHERE current AND closed IS NULL"
    cases, records = ledger.database.execute(query).fetchone()
    changed = next(event.time for event in list_events(ledger.database) if event.action != BACKED_UP)
    return CasebookSummary(int(cases), records - int(cases), changed)


def _as_it_stands(path: Path) -> tuple[CasebookSummary | None, _Lasting]:
    """The file that is to be replaced, which may be damaged or gone."""
    if not path.exists():
        return None, _Lasting()
    with suppress(Damaged), open_ledger(path) as ledger:
        require_sound(ledger.database, path)
        return _contents(ledger), _lasting(ledger.database)
    with suppress(CasebookFault), salvaging(path) as database:
        return None, _lasting(database)
    return None, _Lasting()


def _lasting(database: sqlite3.Connection) -> _Lasting:
    def rows(query: str) -> list | None:
        try:
            return database.execute(query).fetchall()
        except sqlite3.DatabaseError:
            return None

    try:
        erased = Erased.read(database).marks
    except sqlite3.DatabaseError:
        erased = None
    accounts = {name: rows(f"SELECT * FROM {name}") or [] for name in ACCOUNT_TABLES}
    accounts["tokens"] = as_of_today(accounts["tokens"])
    last_numbers = dict(rows("SELECT name, seq FROM main.sqlite_sequence") or ())
    trail = rows(f"SELECT time, user, action FROM events WHERE action IN ('erased', '{BACKED_UP}')")
    tokens = None if rows("SELECT 1 FROM tokens") is None else accounts["tokens"]
    modes = rows("SELECT mode FROM modes ORDER BY number")
    mode = modes[-1][0] if modes else None
    return _Lasting(erased, accounts if accounts["users"] else None, last_numbers, trail, tokens, mode)


def _hand_on(lasting: _Lasting, draft: Path, user: str | None) -> None:
    with open_ledger(draft, user, write=True) as ledger:
        database = ledger.database
        # Otherwise a removed user, an old password or a revoked token would work again.
        if lasting.accounts:
            write_accounts(database, lasting.accounts)
        elif lasting.tokens is not None and not list_users(database):  # tokens work without users too
            write_accounts(database, {"tokens": lasting.tokens})
        # Never give a number twice: a page that is still open could then act on another patient's record.
        for name, last in (lasting.last_numbers or {}).items():
            database.execute("UPDATE sqlite_sequence SET seq = max(seq, ?) WHERE name = ?", [last, name])
        if lasting.mode:  # or a backup from before a silent trial would end it
            choose_mode(database, user, lasting.mode)
        known = {(event.time, event.user, event.action) for event in list_events(database)}
        for time, by, action in lasting.trail or ():
            if action == BACKED_UP and (time, by, action) not in known:
                query = "INSERT INTO events (after, time, user, action, detail) VALUES (0, ?, ?, ?, '')"
                database.execute(query, [time, by, action])


@contextmanager
def _scratch_copy(backup: Path, path: Path) -> Iterator[Path]:
    try:
        make_folder(path.parent)
        with scratch_folder(path.parent) as scratch:
            (draft := Path(scratch, path.name)).touch()
            with transaction(backup) as database:
                copy(database, draft, shown_as=path)
            yield draft
    except OSError as fault:
        raise Unwritable("Cannot restore {path}: {cause}.", path, fault.strerror) from fault


def _overwrite(draft: Path, path: Path, aside: Path, lasting: _Lasting) -> bool:
    """Copy the draft into the open file, so that its servers carry on. False if `lasting` has changed."""
    with held(path) as database:
        now = _lasting(database)
        if (now.erased or (), now.accounts) != (lasting.erased or (), lasting.accounts):
            return False
        with placing(aside, replace=False) as kept:
            copy(database, kept, shown_as=aside)
        with transaction(draft) as source:
            source.backup(database)
    return True


def _swap(draft: Path, path: Path, aside: Path | None) -> None:
    """A damaged file moves aside as it is, with its journal."""
    if aside:
        make_folder(aside.parent)
        with suppress(FileNotFoundError):
            journal_of(path).rename(journal_of(aside))
        path.rename(aside)
        make_private(aside)
        note_written(aside)
    with placing(path, replace=False) as new:
        draft.replace(new)
