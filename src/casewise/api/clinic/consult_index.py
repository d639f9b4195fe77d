"""The saved consults in sorted lists, which follow the file's changes. A page costs what it shows.

Every count of the track record is the length of a list. To count or list something new, name its lists in
the function that the index is given.
"""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from threading import Lock
from typing import Any, NamedTuple

from casewise.casebook.casebook import Casebook
from casewise.casebook.records.record import Record, numbered, read_records
from casewise.casebook.revisions.changes import Bookmark, changed_since
from casewise.cases.text import spelling_key


class Line(NamedTuple):
    """What is kept of a consult. Lines sort by their time."""

    saved: str  # when the visit that counts was first saved
    number: int
    risk: float | None  # at the first visit
    id: str  # this and the patient as they are searched
    patient: str

    @classmethod
    def of(cls, record: Record) -> "Line":
        keys = map(spelling_key, (record.id, record.patient or ""))
        return cls(record.answered[0].time, record.number, record.course[0].seen.risk, *keys)


class Lists:
    """Each list is oldest first. Its name is a group of consults and what marks these among them."""

    def __init__(self) -> None:
        self._lists: dict[Hashable, dict[Hashable, list[Line]]] = defaultdict(lambda: defaultdict(list))
        self._places: dict[int, tuple[Line, tuple[list[Line], ...]]] = {}

    def lines(self, group: Hashable, mark: Hashable) -> Sequence[Line]:
        return self._lists.get(group, {}).get(mark, ())

    def marks(self, group: Hashable) -> dict[Any, Sequence[Line]]:
        """A group's lists that are not empty."""
        return {mark: lines for mark, lines in self._lists.get(group, {}).items() if lines}

    def groups(self) -> list[Hashable]:
        return [group for group, lists in self._lists.items() if any(lists.values())]

    def add(self, line: Line, names: Iterable[tuple[Hashable, Hashable]]) -> None:
        lists = tuple(self._lists[group][mark] for group, mark in names)
        for own in lists:
            if own and line < own[-1]:
                insort(own, line)
            else:
                own.append(line)
        self._places[line.number] = line, lists

    def remove(self, number: int) -> None:
        if number in self._places:
            line, lists = self._places.pop(number)
            for own in lists:
                del own[bisect_left(own, line)]


def before(lines: Sequence[Line], time: str) -> int:
    """How many of a list were saved before then."""
    return bisect_left(lines, time, key=lambda line: line.saved)


class ConsultIndex:
    def __init__(
        self, casebook: Casebook, lists_of: Callable[[Record], Iterable[tuple[Hashable, Hashable]]]
    ) -> None:
        self._casebook, self._lists_of = casebook, lists_of
        self._lists, self._lock = Lists(), Lock()
        self._bookmark: Bookmark | None = None

    @contextmanager
    def current(self) -> Iterator[Lists]:
        """The lists as the file now stands. They do not change within the block."""
        with self._lock:
            with self._casebook.reading() as ledger:
                bookmark, numbers = changed_since(ledger, self._bookmark)
                if numbers is None:
                    records = read_records(ledger, "revision IS NOT NULL")
                else:
                    records = numbered(ledger, numbers)
            self._bookmark = None  # so that a failure halfway starts afresh
            if numbers is None:
                self._lists = Lists()
            for number in numbers or ():
                self._lists.remove(number)
            for record in (record for record in records if record.answered):
                self._lists.add(Line.of(record), self._lists_of(record))
            self._bookmark = bookmark
            yield self._lists
