"""What each format's reader gives: rows of text, among which the table is still to be found."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice

from casewise.errors import Place
from casewise.reading.sheet import Declared, Row, line_place

HEAD_ROWS = 200


@dataclass
class Grid:
    source: str
    rows: Iterator[Row]  # without the empty ones
    line_word: str
    notes: tuple[str, ...] = ()
    separator: str | None = None
    tab: str | None = None  # which sheet of a workbook that has several
    declared: Mapping[str, Declared] = field(default_factory=dict)
    names: tuple[str, ...] = ()  # if the format states them, so that there is no header to find

    @cached_property
    def head(self) -> list[Row]:
        """The first rows, in which to look for the header."""
        return list(islice(self.rows, HEAD_ROWS))

    def after(self, line: int) -> Iterator[Row]:
        return (row for row in chain(self.head, self.rows) if row[0] > line)

    def place(self, line: int) -> Place:
        return line_place(self.source, self.line_word, line)
