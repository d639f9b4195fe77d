"""Refusing a small workbook that would fill the memory, before calamine reads it.

Calamine makes room for every cell up to the farthest, and gives each cell its own copy of a shared text.
"""

import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterator

from casewise.errors import InputError
from casewise.limits import MAX_WORKBOOK_BYTES
from casewise.notices import phrase
from casewise.reading.formats.workbook_marks import ODS_PART, column_number, ods_cells, ods_rows
from casewise.reading.sheet import require_size

BYTES_PER_CELL = 32
_FILLED_CELL = re.compile(rb"<(?:\w+:)?c [^<>]*?\br=[\"']([A-Za-z]+)(\d{1,12})[\"'][^<>]*(?<!/)>(?!</)")
_SHARED_TEXT = re.compile(rb"<(?:\w+:)?si[ />]")
_USE_OF_TEXT = re.compile(rb"t=[\"']s[\"'][^<>]*>\s*<(?:\w+:)?v>(\d{1,12})<")

Extent = tuple[int, int, int]  # of a sheet: its last filled row and column, and the bytes of its texts


def require_bounded(data: bytes, source: str) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        _require_within(sum(member.file_size for member in archive.infolist()), source)
        needed = 0
        for rows, columns, texts in (_ods_extents if ODS_PART in archive.namelist() else _xlsx_extents)(
            archive
        ):
            needed += rows * columns * BYTES_PER_CELL + texts
            filled = phrase("{source}, filled to row {rows:,} and column {columns:,},", source, rows, columns)
            require_size(rows, columns, filled)
            _require_within(needed, filled)


def _require_within(size: int, source: str) -> None:
    if size > MAX_WORKBOOK_BYTES:
        raise InputError(
            "{source} unpacks to more than the limit of {most:,} bytes. Delete any stray cell or long text "
            "that is not needed, or save it as CSV.",
            source,
            MAX_WORKBOOK_BYTES,
        )


def _xlsx_extents(archive: zipfile.ZipFile) -> Iterator[Extent]:
    shared = (archive.read(name) for name in archive.namelist() if name.lower().endswith("sharedstrings.xml"))
    lengths = [*map(len, _SHARED_TEXT.split(next(shared, b""))[1:])]
    for member in archive.infolist():
        rows, columns, texts, tail = 0, 0, 0, b""
        with archive.open(member) as part:
            while block := part.read(1 << 22):
                if cells := _FILLED_CELL.findall(tail + block):
                    letters, numbers = map(set, zip(*cells, strict=True))
                    rows = max(rows, *map(int, numbers))
                    columns = max(columns, *(column_number(name.decode()) for name in letters))
                uses = Counter(map(int, _USE_OF_TEXT.findall(block)))
                texts += sum(lengths[text] * count for text, count in uses.items() if text < len(lengths))
                tail = block[-200:]
        yield rows, columns, texts


def _ods_extents(archive: zipfile.ZipFile) -> Iterator[Extent]:
    extents: dict[str, Extent] = {}
    for sheet, rows, row in ods_rows(archive):
        for columns, _, text in ods_cells(row):
            if text:
                _, width, texts = extents.get(sheet, (0, 0, 0))
                copies = (rows.stop - rows.start) * (columns.stop - columns.start)
                extents[sheet] = (rows.stop, max(width, columns.stop), texts + len(text) * copies)
    yield from extents.values()
