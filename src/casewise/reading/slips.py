"""Values that look like a commoner one, mistyped."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator

import numpy as np

from casewise.cases.findings import Column
from casewise.cases.text import counted, find, is_slip_for, suggestion
from casewise.errors import Fault
from casewise.reading.sheet import Sheet

COMMONEST = 50  # values that a rarer one is compared with


def slips(column: Column, sheet: Sheet, rows: np.ndarray) -> Iterator[str]:
    """A warning for each. `rows` are the cases' rows in the sheet, from 0."""
    if column.kind == "number":
        return
    members = [(level,) if isinstance(level, str) else level for level in column.levels]
    uses: Counter[str] = Counter()
    for words, count in zip(members, column.level_counts().tolist(), strict=True):
        uses.update(dict.fromkeys(words, count))
    common = uses.most_common(COMMONEST)
    for word, count in uses.items():
        meant = next(
            (
                other
                for other, more in common
                if (more >= 2 * count and is_slip_for(word, other))
                or ((more, other) > (count, word) and _unaccented(word) == _unaccented(other))
            ),
            None,
        )
        if meant:
            first = column.spread([word in words for words in members], False, bool).argmax()
            yield Fault(
                f"{word!r} ({counted(count, 'case')}) looks like a slip for {meant!r} ({uses[meant]:,}).",
                "Correct it, or join the two with `groups`.",
                place=sheet.place(int(rows[first]), column.name),
            )


def _unaccented(word: str) -> str:
    """`Si` and `Sí` are one word, however common both are."""
    return re.sub("[\\u0300-\\u036f]", "", unicodedata.normalize("NFD", word.casefold()))


def idle_signs(column: Column) -> Iterator[str]:
    """A misspelt value in `raises` or `lowers` would bind nothing."""
    for key in ("raises", "lowers"):
        for word in getattr(column.finding, key):
            if find(word, (*column.words, *column.finding.values)) is None:
                remedy = suggestion(word, column.words)
                yield f"`{key}` of {column.name!r} names {word!r}, which no case has. {remedy}"
