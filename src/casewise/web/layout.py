"""What the pages share: the desk, and long lists cut into pages."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from flask import current_app, request

from casewise.api.clinic.desk import Desk

PAGE_SIZE = 50

Entry = TypeVar("Entry")


def current_desk() -> Desk:
    return current_app.extensions["desk"]


@dataclass(frozen=True)
class Paging:
    page: int
    pages: int
    total: int


def paged(entries: Sequence[Entry]) -> tuple[Sequence[Entry], Paging]:
    """The entries on the page that the request asks for."""
    pages = max(1, -(-len(entries) // PAGE_SIZE))
    number = min(max(request.form.get("page", 1, type=int), 1), pages)
    return entries[(number - 1) * PAGE_SIZE : number * PAGE_SIZE], Paging(number, pages, len(entries))
