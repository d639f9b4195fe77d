"""What the pages share: their frame, and long lists cut into pages."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from flask import get_flashed_messages, request

from casewise.cases.findings import value_text
from casewise.cases.text import counted
from casewise.diagnosis import wording
from casewise.output.pages import render
from casewise.web.desk import current_desk
from casewise.web.form import readable
from casewise.web.guards import csrf_token

PAGE_SIZE = 50
_HELPERS = {"wording": wording, "value_text": value_text, "counted": counted, "readable": readable}

Entry = TypeVar("Entry")


def fragment(name: str, **values: Any) -> str:
    return render(f"web/templates/{name}.html", **_HELPERS, **values)


def page(name: str, refusal: str | None = None, **values: Any) -> str:
    messages = [("done", message) for message in get_flashed_messages()]
    if refusal:
        messages.append(("fault", refusal))
    return fragment(name, casebook=current_desk().path.name, messages=messages, token=csrf_token(), **values)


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
