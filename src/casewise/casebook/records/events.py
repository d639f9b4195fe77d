"""The audit trail: who did what to which record, and when."""

import json
import sqlite3
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice, starmap
from typing import Any

from casewise.casebook.database import now
from casewise.notices import Notice, Phrase, phrase

BACKED_UP = "backed up"


@dataclass(frozen=True)
class Event:
    time: str
    user: str | None
    action: str
    record: int | None
    id: str | None  # the record's, as it stands
    detail: str


def log(
    database: sqlite3.Connection, user: str | None, action: str, record: int | None = None, detail: str = ""
) -> None:
    """Note something other than an entry. `detail` outlasts erasures, so it must say nothing of a patient.

    A `Phrase` is stored as its notice, so that each reader gets it in their language.
    """
    notice = json.dumps(detail.notice.to_data()) if isinstance(detail, Phrase) else None
    database.execute(
        "INSERT INTO events (after, time, user, action, record, detail, notice) "
        "SELECT seq, ?, ?, ?, ?, ?, ? FROM sqlite_sequence WHERE name = 'entries'",
        (now(), user, action, record, "" if notice else detail, notice),
    )


def list_events(
    database: sqlite3.Connection,
    record: int | None = None,
    most: int | None = None,
    wanted: Callable[[Event], bool] = bool,
) -> list[Event]:
    """Newest first."""
    rows = database.execute(
        """
        SELECT trail.time, trail.user, trail.action, trail.record, coalesce(entries.id, trail.id),
            detail, notice
        FROM (
            SELECT time, user, action, record, NULL AS id, '' AS detail, NULL AS notice,
                version AS after, 0 AS number
            FROM entries
            UNION ALL SELECT time, user, action, record, id, detail, notice, after, number FROM events
        ) AS trail
        LEFT JOIN entries ON entries.record = trail.record AND current
        WHERE :record IS NULL OR trail.record = :record
        ORDER BY trail.time DESC, after DESC, number DESC
        """,
        {"record": record},
    )
    return [*islice(filter(wanted, starmap(_event, rows)), most)]


def _event(*row: Any) -> Event:
    time, user, action, record, id, detail, notice = row
    return Event(
        time, user, action, record, id, phrase(Notice.from_data(json.loads(notice))) if notice else detail
    )


def last_backup(database: sqlite3.Connection) -> str | None:
    return database.execute("SELECT max(time) FROM events WHERE action = ?", [BACKED_UP]).fetchone()[0]
