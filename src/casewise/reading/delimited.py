"""CSV and its kin."""

import csv
import re
from collections.abc import Collection, Iterator
from typing import TextIO

import clevercsv

from casewise.cases.text import find
from casewise.errors import InputError
from casewise.limits import MAX_CELL_CHARACTERS, MAX_COLUMNS, MAX_ROW_CHARACTERS, MAX_ROWS
from casewise.reading.grid import Grid
from casewise.reading.sheet import Row, require_size

SEPARATORS = (",", ";", "\t", "|")
SAMPLE_CHARACTERS = 20_000
_NO_SEPARATOR = "\x1f"  # for a table of one column, as csv insists on having one


def delimited_grid(
    text: TextIO, source: str, stated: str | None, usual: str | None, wanted: Collection[str]
) -> Grid:
    """`stated` is this file's separator. `usual` is a related file's, which is only one more candidate."""
    sample = (text.read(SAMPLE_CHARACTERS) + text.readline(SAMPLE_CHARACTERS)).replace("\0", "").strip()
    text.seek(0)
    separator = stated or ""
    # Under a header of one name, `5,1` and `a;b` are single cells.
    if sample and not stated and find(sample.splitlines()[0].strip('"'), wanted) is None:
        candidates = [*SEPARATORS, *filter(None, [usual])]
        dialect = clevercsv.Detector().detect(_with_short_cells(sample, candidates), delimiters=candidates)
        if dialect is None:
            raise InputError(
                f"{source}: cannot tell what separates the columns. State the study's `separator`, "
                "or save the table as xlsx."
            )
        separator = dialect.delimiter or ""
    notes = (f"encoding {text.encoding.lower()}", f"separator {separator!r}" if separator else "one column")
    return Grid(source, _rows(text, source, separator or _NO_SEPARATOR), "line", notes, separator)


def _with_short_cells(sample: str, separators: list[str]) -> str:
    """CleverCSV can take minutes to guess the type of a very long cell."""
    in_cell = "[^" + re.escape("".join(['"\r\n', *separators])) + "]"
    return re.sub(f"({in_cell}{{100}}){in_cell}+", r"\1", sample)


def _rows(text: TextIO, source: str, separator: str) -> Iterator[Row]:
    start, size, empty = 1, 0, 0
    written: list[str] = []  # the lines of the row that is being read

    def lines() -> Iterator[str]:
        nonlocal size
        while line := text.readline(MAX_ROW_CHARACTERS + 1):
            size += len(line)
            if size > MAX_ROW_CHARACTERS:
                raise InputError(
                    f"{source}, line {start}: the row is longer than the limit of {MAX_ROW_CHARACTERS:,} "
                    "characters. Check that the file is a table with a line for each case."
                )
            written.append(line)
            yield line.rstrip("\x1a").replace("\0", "")

    try:
        for cells in csv.reader(lines(), delimiter=separator, skipinitialspace=separator != " "):
            if len(written) > 1 and _has_stray_quote(written, cells, separator):
                raise InputError(
                    f'{source}, line {start}: a quote (") opens here and swallows the lines up to '
                    f"{start + len(written) - 1}. Remove it, or close it."
                )
            # A spreadsheet writes a separator for every column that was ever formatted.
            if len(cells) > MAX_COLUMNS:
                require_size(
                    0, max((at for at, cell in enumerate(cells, 1) if cell.strip()), default=0), source
                )
                del cells[MAX_COLUMNS:]
            if any(map(str.strip, cells)):
                yield start, cells
            elif (empty := empty + 1) > MAX_ROWS:
                require_size(empty, 0, source)
            start, size = start + len(written), 0
            written.clear()
    except csv.Error:
        raise InputError(
            f"{source}, line {start}: a cell is longer than the limit of {MAX_CELL_CHARACTERS:,} characters. "
            'Look for a quote (") that is never closed.'
        ) from None


def _has_stray_quote(written: list[str], cells: list[str], separator: str) -> bool:
    """Whether a row that spans lines is several rows, rather than one with a line break in a cell."""
    try:
        next(csv.reader(written, delimiter=separator, skipinitialspace=separator != " ", strict=True))
    except csv.Error:
        return True
    # Two stray quotes, such as ditto marks, pair up: then each line is as wide as the whole row.
    return len(cells) > 1 and all(line.count(separator) == len(cells) - 1 for line in written if line.strip())
