"""A visit beside the one before it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from casewise.api.clinic.words import RecordWords
from casewise.casebook.records.photos import Photo
from casewise.casebook.records.record import Record
from casewise.casebook.records.visits import Visit
from casewise.cases.findings import level_key
from casewise.errors import InputError
from casewise.reading.one_case import read_cell


@dataclass(frozen=True)
class Since:
    earlier: Visit
    then: Mapping[str, str]  # what was assessed at that visit, as it is shown, by finding
    photos: Sequence[Photo]  # of the last earlier visit that has any
    changed: Sequence[tuple[str, str, str]]  # each finding, with its value then (or "") and now
    unchanged: int
    unassessed: Sequence[str]  # today, though they were then

    @classmethod
    def of(cls, record: Record, visit: int, cells: Mapping[str, str], words: RecordWords) -> "Since | None":
        """`cells` are the findings of that visit, which may not be saved yet. A first visit gives None."""
        if visit < 2:
            return None
        label, before = words.names.finding, record.visits[visit - 2].cells
        then, now = _assessed(before, words), _assessed(cells, words)
        changed = [
            (label(name), then.get(name, ""), value)
            for name, value in now.items()
            if name not in then or not _is_same(name, before[name], cells[name], words)
        ]
        pictured = max((photo.visit for photo in record.photos if photo.visit < visit), default=None)
        return cls(
            earlier=record.course[visit - 2],
            then=then,
            photos=[photo for photo in record.photos if photo.visit == pictured],
            changed=changed,
            unchanged=len(now) - len(changed),
            unassessed=[label(name) for name in then if name not in now],
        )


def _assessed(cells: Mapping[str, str], words: RecordWords) -> dict[str, str]:
    shown = {name: words.cell(name, cells[name]) for name in words.findings if name in cells}
    return {name: value for name, value in shown.items() if value}


def _is_same(name: str, before: str, after: str, words: RecordWords) -> bool:
    """By value, so that 5,0 is 5 and the order of a set's members is no change."""
    try:
        values = [read_cell(words.study, words.findings[name], text).value(0) for text in (before, after)]
    except InputError:
        return before == after
    return len({level_key(value) if isinstance(value, str | tuple) else value for value in values}) == 1
