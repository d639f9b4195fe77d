"""Values of a new case that no past case had."""

import numpy as np

from casewise.cases.findings import Column, FindingTable
from casewise.cases.text import spelling_key, suggestion


def unseen_values(queries: FindingTable, past: FindingTable) -> dict[int, list[str]]:
    """By row, a warning for each such symbol or member of a set."""
    warnings: dict[int, list[str]] = {}
    for known in past:
        column = queries[known.name]
        for code, words in enumerate(_unseen_words(column, known)):
            for word in words:
                message = (
                    f"No past case has {word!r} in {known.name!r}, so it matches none of them. "
                    f"{suggestion(word, known.words)}"
                )
                for row in np.flatnonzero(column.data == code).tolist():
                    warnings.setdefault(row, []).append(message)
    return warnings


def has_usable_finding(queries: FindingTable, past: FindingTable) -> np.ndarray:
    usable = np.zeros(len(queries), dtype=bool)
    for known in past:
        column = queries[known.name]
        if column.kind == "symbol":
            usable |= column.codes_in(known.keys) >= 0
        else:
            usable |= column.known
        if usable.all():
            break
    return usable


def _unseen_words(column: Column, known: Column) -> list[list[str]]:
    if column.kind in ("number", "order"):  # these have a place on their scale, seen or not
        return []
    seen = set(map(spelling_key, known.words))
    return [
        [word for word in ((level,) if isinstance(level, str) else level) if spelling_key(word) not in seen]
        for level in column.levels
    ]
