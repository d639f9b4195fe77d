"""Which rules cover which cases: a row a rule, a column a case, and a panel a class."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from casewise.cases.cases import Cases, Label
from casewise.report.rules_listing import Entry

MOST_COLUMNS = 1_200  # more would be finer than a screen


@dataclass(frozen=True)
class Panel:
    outcome: Label
    cases: int
    columns: int
    paths: list[str]  # for each rule, the SVG path of the runs of cases that it covers, one unit high
    uncovered: str  # the same for the cases that none of them covers


def panels(entries: Sequence[Entry], cases: Cases) -> list[Panel]:
    """The positive class first. Cases that meet the same rules stand together."""
    covers = np.zeros((len(entries), len(cases)), dtype=bool)
    for row, entry in zip(covers, entries, strict=True):
        row[entry.support.covered] = True
    order = np.lexsort((np.arange(len(cases)), *~covers[::-1]))
    step = -(-len(cases) // MOST_COLUMNS)
    drawn = []
    for at in sorted(np.flatnonzero(cases.class_counts), key=lambda at: at != cases.positive):
        own = covers[:, order[cases.outcomes[order] == at][::step]]
        size = int(cases.class_counts[at])
        drawn.append(
            Panel(cases.classes[at], size, own.shape[1], [*map(_runs, own)], _runs(own.sum(axis=0) == 0))
        )
    return drawn


def _runs(covered: np.ndarray) -> str:
    edges = np.flatnonzero(np.diff(covered, prepend=False, append=False)).reshape(-1, 2)
    return "".join(f"M{start} 0H{end}V1H{start}z" for start, end in edges.tolist())
