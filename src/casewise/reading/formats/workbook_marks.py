"""What calamine does not tell of a sheet: its error cells, its hidden rows and, in ods, its merged cells."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product
from xml.etree import ElementTree

from casewise.cells.cells import SPREADSHEET_ERRORS
from casewise.limits import MAX_COLUMNS

# A part is parsed only if it shows one of these, as parsing takes several times as long as reading the cells.
_XLSX_SIGNS = re.compile(rb"t=[\"']e[\"']|hidden=[\"'][1t]|f><(?:/(?:\w+:)?c>|(?:\w+:)?v ?(?:/>|></))")
_ODS_SIGNS = re.compile(rb"rows-spanned=[\"'](?!1[\"'])|visibility=[\"'][cf]|:formula=|type=[\"']error")
_ADDRESS = re.compile(r"([A-Za-z]{1,3})\d+")
NO_RESULT = "#N/A"


@dataclass
class Marks:
    """Rows and columns count from 0."""

    errors: dict[int, dict[int, str]] = field(default_factory=dict)  # by row, then column
    hidden: list[range] = field(default_factory=list)
    merged: list[tuple[int, int, int]] = field(default_factory=list)  # top row, column, bottom row

    def note_error(self, row: int, column: int, text: str) -> None:
        self.errors.setdefault(row, {})[column] = text if text.lower() in SPREADSHEET_ERRORS else NO_RESULT


def marks_of(data: bytes, sheet: str, rows: int) -> Marks | None:
    """Of a sheet that has so many rows. None for xls and xlsb, which are not XML."""
    if not zipfile.is_zipfile(io.BytesIO(data)):
        return None
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if "content.xml" in archive.namelist():
            return _ods_marks(_elements(archive, "content.xml", _ODS_SIGNS), sheet, rows)
        part = _xlsx_part(archive, sheet)
        return None if part is None else _xlsx_marks(_elements(archive, part, _XLSX_SIGNS))


def column_number(letters: str) -> int:
    """From 1."""
    return sum(
        (ord(letter) - ord("A") + 1) * 26**power for power, letter in enumerate(letters.upper()[::-1][:8])
    )


def _local(name: str) -> str:
    return name.rpartition("}")[2]


def _attributes(element: ElementTree.Element) -> dict[str, str]:
    return {_local(name): value for name, value in element.items()}


def _elements(archive: zipfile.ZipFile, part: str, signs: re.Pattern[bytes]) -> Iterator[ElementTree.Element]:
    """Each table as it starts and each row as it ends; none if the part shows none of the signs."""
    with archive.open(part) as file:
        tail = b""
        while not signs.search(tail + (block := file.read(1 << 22))):
            if not block:
                return
            tail = block[-100:]
    with archive.open(part) as file:
        for event, element in ElementTree.iterparse(file, ("start", "end")):
            if event == "start" and element.tag.endswith("}table"):
                yield element
            elif event == "end" and element.tag.endswith(("}row", "}table-row")):
                yield element
                element.clear()


def _xlsx_part(archive: zipfile.ZipFile, sheet: str) -> str | None:
    parts = {name.lower().replace("\\", "/"): name for name in archive.namelist()}

    def entries(part: str) -> list[dict[str, str]]:
        return (
            [*map(_attributes, ElementTree.fromstring(archive.read(parts[part])).iter())]
            if part in parts
            else []
        )

    link = next(
        (entry["id"] for entry in entries("xl/workbook.xml") if entry.get("name") == sheet and "id" in entry),
        "",
    )
    targets = (
        entry.get("Target", "") for entry in entries("xl/_rels/workbook.xml.rels") if entry.get("Id") == link
    )
    return parts.get(posixpath.normpath(posixpath.join("/xl", next(targets, ""))).lstrip("/").lower())


def _xlsx_marks(rows: Iterator[ElementTree.Element]) -> Marks:
    marks, row = Marks(), -1
    for element in rows:
        row, column = int(element.get("r", row + 2)) - 1, -1
        if element.get("hidden") in ("1", "true"):
            marks.hidden.append(range(row, row + 1))
        for cell in element:
            address = _ADDRESS.fullmatch(cell.get("r", ""))
            column = column_number(address[1]) - 1 if address else column + 1
            parts = {_local(part.tag): part.text or "" for part in cell}
            # A program that writes a formula may leave it for the spreadsheet to work out.
            is_unworked = "f" in parts and not parts.get("v") and cell.get("t", "n") == "n"
            if cell.get("t") == "e" or is_unworked:
                marks.note_error(row, column, parts.get("v", ""))
    return marks


def _ods_marks(elements: Iterator[ElementTree.Element], sheet: str, rows: int) -> Marks:
    marks, row, table = Marks(), 0, None
    for element in elements:
        about = _attributes(element)
        if element.tag.endswith("}table"):
            table = about.get("name")
        elif table == sheet:
            span = range(row, min(row + int(about.get("number-rows-repeated", 1)), rows))
            if about.get("visibility", "visible") != "visible":
                marks.hidden.append(span)
            _note_ods_cells(marks, element, span)
            row = span.stop
    return marks


def _note_ods_cells(marks: Marks, cells: ElementTree.Element, rows: range) -> None:
    column = 0
    for cell in cells:
        about, text = _attributes(cell), "".join(cell.itertext()).strip()
        columns = range(column, min(column + int(about.get("number-columns-repeated", 1)), MAX_COLUMNS))
        if (height := int(about.get("number-rows-spanned", 1))) > 1:
            marks.merged += [(rows.start, at, rows.start + height - 1) for at in columns]
        is_error = any(name.endswith("}value-type") and value == "error" for name, value in cell.items())
        if is_error or ("formula" in about and text.lower() in SPREADSHEET_ERRORS):
            for row, at in product(rows, columns):
                marks.note_error(row, at, text)
        column = columns.stop
