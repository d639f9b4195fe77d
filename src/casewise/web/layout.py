"""What the pages share: the casebook, times, and long lists cut into pages."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TypeVar

from flask import current_app, request
from markupsafe import Markup

from casewise.api.clinic.adviser import Adviser
from casewise.api.clinic.consult_index import Line
from casewise.api.clinic.form import Form
from casewise.api.clinic.served import ServedCasebook
from casewise.api.clinic.track_record import Consult
from casewise.api.clinic.words import RecordWords
from casewise.casebook.casebook import Casebook
from casewise.casebook.records.events import last_backup
from casewise.casebook.records.record import numbered
from casewise.web.language import reader

PAGE_SIZE = 50
NUMBER = "<int(max=9000000000000000000):number>"  # in an address; SQLite holds no larger

Entry = TypeVar("Entry")


def currently_served() -> ServedCasebook:
    return current_app.extensions["served"]


def current_casebook() -> Casebook:
    return currently_served().casebook


def readers_form(adviser: Adviser) -> Form:
    """Its numbers are shown and read with the reader's decimal mark."""
    return adviser.form.with_decimal(reader().decimal)


def record_words() -> RecordWords:
    return RecordWords(current_casebook().study)


def consults_at(lines: Sequence[Line]) -> list[Consult]:
    """Read from the file, for the few that a page shows. Hidden answers are blank."""
    with current_casebook().reading() as ledger:
        found = {record.number: record for record in numbered(ledger, [line.number for line in lines])}
    return [Consult.of(found[line.number].as_shown()) for line in lines if line.number in found]


def last_backup_time() -> str | None:
    with current_casebook().reading() as ledger:
        return last_backup(ledger.database)


def when(time: str) -> Markup:
    """A stored time, which the page's script puts in the reader's own zone."""
    moment = datetime.fromisoformat(time)
    return Markup('<time datetime="{}">{}, {} UTC</time>').format(
        time, reader().date(time), f"{moment:%H:%M}"
    )


@dataclass(frozen=True)
class Paging:
    page: int
    pages: int
    total: int


def paged(entries: Sequence[Entry]) -> tuple[Sequence[Entry], Paging]:
    """The entries on the page that the request asks for."""
    pages = max(1, -(-len(entries) // PAGE_SIZE))
    number = min(max(request.args.get("page", 1, type=int), 1), pages)
    return entries[(number - 1) * PAGE_SIZE : number * PAGE_SIZE], Paging(number, pages, len(entries))
