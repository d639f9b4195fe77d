"""Finding the header among titles, legends and cases."""

from collections import Counter
from collections.abc import Collection, Sequence

from casewise.cases.text import spelling_key
from casewise.cells.cells import UNKNOWN_WORDS
from casewise.cells.numerals import looks_like_date, readings
from casewise.output.spreadsheet import unguarded
from casewise.reading.sheet import Row


def _keys(cells: Sequence[str]) -> list[str]:
    return [spelling_key(unguarded(cell)) for cell in cells]


def names_in(row: Row, wanted: Collection[str]) -> int:
    return len(set(_keys(row[1])).intersection(map(spelling_key, wanted)))


def header_by_names(head: Sequence[Row], wanted: Collection[str]) -> Row | None:
    """The row that holds most of the wanted names. Of equals the fullest, as a legend may name one too."""
    keys = set(map(spelling_key, wanted))
    best = max(head, key=lambda row: (len(keys.intersection(_keys(row[1]))), _filled(row)), default=None)
    return best if best and names_in(best, wanted) else None


def first_of_table(head: Sequence[Row]) -> Row:
    """The first row that spans the table. Titles and legends above it are narrower."""
    uses = Counter(index for _, cells in head for index, cell in enumerate(cells) if cell.strip())
    usual = {index for index, count in uses.items() if count >= max(uses.values()) / 4}
    widths = Counter(len(cells) for _, cells in head)
    width = max(widths, key=lambda width: (widths[width] * width, width))

    def spans(row: Row) -> bool:
        named = {index for index, cell in enumerate(row[1]) if cell.strip()} & usual
        # R and pandas leave their column of row numbers unnamed.
        is_full = len(named) >= 0.75 * len(usual) or usual - named == {0}
        return len(row[1]) >= width - 1 and is_full and len(named) >= min(2, len(usual))

    return next(filter(spans, head), max(head, key=_filled))


def is_title(row: Row) -> bool:
    first, *rest = row[1]
    return not rest or (" " in first.strip() and not "".join(rest).strip())


def is_case(row: Row, head: Sequence[Row]) -> bool:
    """Whether a row is like those below it, where a header's cells would be unlike them."""
    below = [_keys(cells) for line, cells in head if line > row[0]]
    alike = unlike = 0
    for index, key in enumerate(_keys(row[1])):
        others = [cells[index] for cells in below if index < len(cells) and cells[index] not in UNKNOWN_WORDS]
        if key in UNKNOWN_WORDS or not others:
            continue
        if sum(map(_is_numeral, others)) > len(others) / 2:
            alike, unlike = alike + _is_numeral(key), unlike + (not _is_numeral(key))
        elif len(set(others)) <= len(others) / 2 or key in others:
            alike, unlike = alike + (key in others), unlike + (key not in others)
    return alike > unlike


def _is_numeral(text: str) -> bool:
    return bool(readings(text)) or looks_like_date(text)


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row[1])
