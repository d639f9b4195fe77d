"""The one set of rules by which cells become values, whether from a file, a DataFrame or a form."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from numbers import Real

import numpy as np

from casewise.cases.findings import UNKNOWN, Column, Finding, Level, level_key
from casewise.cases.text import number_text, spelling_key, suggestion, tidy
from casewise.errors import InputError
from casewise.limits import MAX_SYMBOL_VALUES

UNKNOWN_WORDS = frozenset({"", "?", "na", "n/a", "unk"})
COLLECTIONS = (set, frozenset, list, tuple)


def cell_text(cell: object) -> str:
    if cell is None:
        return ""
    if isinstance(cell, float | np.floating):
        return "" if np.isnan(cell) else number_text(float(cell))
    return tidy(str(cell))


def read_column(
    finding: Finding,
    codes: np.ndarray,
    distinct: Sequence[object],
    place: Callable[[int], str],
    unknown: Collection[str] = (),
) -> Column:
    """Read a column whose cell in each row is `distinct[codes[row]]`, or blank where the code is -1.

    `place` names a row's cell for a message. `unknown` are more words for an unknown value.
    """
    unknown_keys = UNKNOWN_WORDS | set(map(spelling_key, unknown))
    cells = [*distinct, None]
    counts = np.roll(np.bincount(codes + 1, minlength=len(cells)), -1)
    values = []
    for index, cell in enumerate(cells):
        try:
            values.append(_read_cell(finding, cell, unknown_keys) if counts[index] else None)
        except InputError as fault:
            raise InputError(f"{place(int(np.argmax(codes % len(cells) == index)))}: {fault}") from None
    if finding.kind == "number":
        return Column(finding, np.array(values, dtype=np.float64)[codes])
    return _with_merged_spellings(finding, codes, values, counts)  # type: ignore[arg-type]


def _read_cell(finding: Finding, cell: object, unknown_keys: Collection[str]) -> Level | float | None:
    if finding.kind == "set" and isinstance(cell, COLLECTIONS):
        return tuple(_grouped(finding, cell_text(member)) for member in cell)
    text = cell_text(cell) or finding.blank or ""
    if spelling_key(text) in unknown_keys:
        return None
    if finding.kind == "number":
        return _read_number(cell if isinstance(cell, Real) else text)
    if finding.kind == "set":
        return tuple(_grouped(finding, tidy(part)) for part in text.split(finding.separator) if part.strip())
    text = _grouped(finding, text)
    if finding.kind == "order" and np.isnan(finding.rank(text)):
        remedy = suggestion(text, finding.values) if finding.values else "List the order's `values`."
        raise InputError(f"{text!r} has no place in the order. {remedy}")
    return text


def _read_number(cell: Real | str) -> float:
    try:
        number = float(cell)
    except ValueError:
        number = np.nan
    if not np.isfinite(number):
        raise InputError(f"{cell!r} is not a number. Correct it, or leave it blank if it is unknown.")
    return number


def _grouped(finding: Finding, text: str) -> str:
    key = spelling_key(text)
    return next((name for name, words in finding.groups.items() if key in map(spelling_key, words)), text)


def _with_merged_spellings(
    finding: Finding, codes: np.ndarray, values: Sequence[Level | None], counts: np.ndarray
) -> Column:
    uses: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for value, count in zip(values, counts, strict=True):
        for word in (value,) if isinstance(value, str) else value or ():
            uses[spelling_key(word)][word] += count
    if len(uses) > MAX_SYMBOL_VALUES:
        raise InputError(
            f"Column {finding.name!r} has {len(uses):,} different values; the limit is "
            f"{MAX_SYMBOL_VALUES:,}. Make it a number, or leave it out if it is an id or free text."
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
