"""The one set of rules by which cells become values, whether from a file, a DataFrame or a form."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from numbers import Real

import numpy as np

from casewise.cases.faults import refuse
from casewise.cases.findings import UNKNOWN, Column, Finding, Level, level_key
from casewise.cases.text import counted, number_text, quoted, spelling_key, suggestion, tidy
from casewise.cells.numerals import Notation, looks_like_date, readings
from casewise.errors import Fault, InputError, Place
from casewise.limits import MAX_SYMBOL_VALUES

# A workbook's error cells arrive as blanks, so the same cells saved as text are unknown too.
_SPREADSHEET_ERRORS = {"#n/a", "#nv", "#n/d", "#null!", "#div/0!", "#value!", "#ref!", "#num!", "#name?"}
UNKNOWN_WORDS = frozenset({"", "?", "na", "n/a", "unk", *_SPREADSHEET_ERRORS})
UNKNOWN_NUMBERS = frozenset({"nan", "."})  # as R, SPSS, Stata and SAS write them
COLLECTIONS = (set, frozenset, list, tuple, np.ndarray)
FAULTS_PER_COLUMN = 20

# Most numbers, which need no further thought. Three decimals may be thousands.
_PLAIN_NUMBER = re.compile(r"-?(?:\d{1,30}(?:\.(?:\d\d?|\d{4,30}))?|0\.\d{3})")
_POINT_NOTATION = Notation()


def cell_text(cell: object) -> str:
    if cell is None:
        return ""
    if isinstance(cell, float | np.floating):
        return "" if np.isnan(cell) else number_text(float(cell))
    return tidy(str(cell))


def unknown_keys(unknown: Iterable[str] = ()) -> frozenset[str]:
    return UNKNOWN_WORDS | set(map(spelling_key, unknown))


def members_of(text: str, separator: str) -> list[str]:
    return [member for member in map(tidy, text.split(separator)) if member]


def read_column(
    finding: Finding,
    codes: np.ndarray,
    distinct: Sequence[object],
    place: Callable[[int], Place],
    unknown: Collection[str] = (),
    notation: Notation = _POINT_NOTATION,
) -> Column:
    """Read a column whose cell in each row is `distinct[codes[row]]`, or blank where the code is -1.

    `place` names a row's cell for a message. `unknown` are more words for an unknown value. `notation` is how
    the rest of the table writes numbers. All the faulty cells are reported in one error.
    """
    cells = [*distinct, None]
    counts = np.roll(np.bincount(codes + 1, minlength=len(cells)), -1)
    used = np.flatnonzero(counts).tolist()
    reader = _CellReader(finding, [cells[index] for index in used], unknown_keys(unknown), notation)
    read = reader.number if finding.kind == "number" else reader.level
    values: list = [None] * len(cells)
    faults = {}
    for index in used:
        try:
            values[index] = read(cells[index])
        except InputError as fault:
            faults[index] = fault.faults[0]
            if len(faults) > FAULTS_PER_COLUMN:
                break
    if faults:
        refuse(_placed(faults, codes % len(cells), place))
    if finding.kind == "number":
        return Column(finding, np.array(values, dtype=np.float64)[codes])
    return _with_merged_spellings(finding, codes, values, counts.tolist(), place)


def plain_numbers(
    finding: Finding, cells: Sequence[object], unknown: Collection[str], notation: Notation
) -> list[str]:
    """A column's cells with a decimal point and no thousands marks."""
    return [*map(_CellReader(finding, cells, unknown_keys(unknown), notation).plain, cells)]


@dataclass(frozen=True)
class _CellReader:
    finding: Finding
    cells: Sequence[object]  # the column's other cells settle what one alone cannot
    unknown: frozenset[str]
    table_notation: Notation

    def number(self, cell: object) -> float | None:
        if isinstance(cell, str) and _PLAIN_NUMBER.fullmatch(cell):
            return None if float(cell) in self._unknown_numbers else float(cell)
        text = self._known_text(cell)
        if text is None or spelling_key(text) in UNKNOWN_NUMBERS:
            return None
        if isinstance(cell, Real) and math.isfinite(cell):
            return float(cell)
        return self._notation.read(text)

    def plain(self, cell: object) -> str:
        """A number's cell as text that reads the same whatever cells stand beside it."""
        text = cell_text(cell)
        if spelling_key(text) not in self.unknown and not isinstance(cell, Real):
            with suppress(InputError):  # a word, or a fault in a row that is not a case
                return number_text(self._notation.read(text))
        return text

    def level(self, cell: object) -> Level | None:
        if self.finding.kind == "set" and isinstance(cell, COLLECTIONS):
            return self._set(map(cell_text, cell))
        text = self._known_text(cell)
        if text is None:
            return None
        if self.finding.kind == "set":
            return self._set(members_of(text, self.finding.separator))
        if looks_like_date(text) and self._has_numerals and spelling_key(text) not in self._listed:
            raise InputError(
                f"{quoted(text)} is a date, which a spreadsheet may have made of a value such as 3-5. "
                "Format the column as text, and retype the cell."
            )
        text = self._grouped(text)
        return self._in_order(text) if self.finding.kind == "order" else text

    def _known_text(self, cell: object) -> str | None:
        text = cell_text(cell) or self.finding.blank or ""
        if spelling_key(text) in self.unknown:
            return None
        if self._unknown_numbers:
            with suppress(InputError):  # not a number, so not one of these
                if (cell if isinstance(cell, Real) else self._notation.read(text)) in self._unknown_numbers:
                    return None
        return text

    def _set(self, members: Iterable[str]) -> Level:
        return tuple(self._grouped(member) for member in members if member)

    def _grouped(self, text: str) -> str:
        return self._group_names.get(spelling_key(text), text)

    def _in_order(self, text: str) -> str:
        key = spelling_key(text)
        if key in self._listed:
            return self._listed[key]
        if self._listed:
            raise InputError(
                f"{quoted(text)} has no place in the order. {suggestion(text, self.finding.values)}"
            )
        if not any(map(str.isdigit, text)):
            raise InputError(
                f"{quoted(text)} has no place in the order. Correct it, or list the order's `values`."
            )
        return number_text(self._notation.read(text))

    @cached_property
    def _listed(self) -> dict[str, str]:
        return {spelling_key(value): value for value in self.finding.values}

    @cached_property
    def _group_names(self) -> dict[str, str]:
        return {
            spelling_key(word): name for name, words in self.finding.groups.items() for word in (name, *words)
        }

    @cached_property
    def _notation(self) -> Notation:
        return self.table_notation.seen_in(tidy(cell) for cell in self.cells if isinstance(cell, str))

    @cached_property
    def _unknown_numbers(self) -> set[float]:
        """A study writes its numbers with a decimal point."""
        return {found["."] for found in map(readings, self.unknown) if "." in found}

    @cached_property
    def _has_numerals(self) -> bool:
        texts = (*map(cell_text, self.cells), *self.finding.values)
        return any(re.search(r"\d", text) and not looks_like_date(text) for text in texts)


def _placed(faults: dict[int, Fault], codes: np.ndarray, place: Callable[[int], Place]) -> list[Fault]:
    rows = np.flatnonzero(np.isin(codes, list(faults))).tolist()
    messages = [faults[codes[row]].at(place(row)) for row in rows[:FAULTS_PER_COLUMN]]
    if rest := rows[FAULTS_PER_COLUMN:]:
        messages.append(
            Fault(f"the column has at least {counted(len(rest), 'more such cell')}.", place=place(rest[0]))
        )
    return messages


def _with_merged_spellings(
    finding: Finding,
    codes: np.ndarray,
    values: Sequence[Level | None],
    counts: Sequence[int],
    place: Callable[[int], Place],
) -> Column:
    uses: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for index, (value, count) in enumerate(zip(values, counts, strict=True)):
        for word in (value,) if isinstance(value, str) else value or ():
            uses[spelling_key(word)][word] += count
        if len(uses) > MAX_SYMBOL_VALUES:
            raise InputError(
                Fault(
                    f"the column has more different values than the limit of {MAX_SYMBOL_VALUES:,}.",
                    "Make it a number, or leave it out if it is an id or free text.",
                    place=place(int(np.argmax(codes % len(values) == index))),
                )
            )
    commonest = {key: max(sorted(spellings), key=spellings.__getitem__) for key, spellings in uses.items()}

    def merged(value: Level) -> Level:
        if isinstance(value, str):
            return commonest[spelling_key(value)]
        return tuple(commonest[key] for key in sorted(set(map(spelling_key, value))))

    spelled = [None if value is None else merged(value) for value in values]
    levels = sorted({level for level in spelled if level is not None}, key=level_key)
    if finding.kind == "order":
        levels.sort(key=lambda level: finding.rank(str(level)))
    position: dict[Level | None, int] = {level: code for code, level in enumerate(levels)}
    lookup = np.array([position.get(level, UNKNOWN) for level in spelled], dtype=np.int32)
    return Column(finding, lookup[codes], tuple(levels))


def merged_spellings(column: Column, distinct: Iterable[object]) -> dict[str, list[str]]:
    """For each of a column's values that was written in several ways, the other ways."""
    if column.kind == "number":
        return {}
    written: defaultdict[str, set[str]] = defaultdict(set)
    for cell in distinct:
        if isinstance(cell, str):
            for word in members_of(cell, column.finding.separator) if column.kind == "set" else [cell]:
                written[spelling_key(word)].add(word)
    spellings = {word: written[spelling_key(word)] for word in column.words}
    return {word: sorted(ways - {word}) for word, ways in spellings.items() if len(ways) > 1}
