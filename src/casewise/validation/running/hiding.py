"""How a method does on partly assessed cases: held-out cases, with all but a few findings hidden."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypedDict

import numpy as np

from casewise.cases.cases import Cases
from casewise.cases.findings import UNKNOWN, FindingTable
from casewise.cases.folds import shuffled_rows
from casewise.cases.opinions import Opinions

FINDINGS_KNOWN = (1, 2, 3, 5, 8, 12)
MOST_SPLITS = 10  # in which findings are hidden; the orders and cases below are shared among them
ORDERS = 40  # in which findings are assessed. Few, as a method may refit for each choice of findings.
MOST_CASES = 1_500  # positive ones, and as many others


class PartlyAssessed(TypedDict):
    findings: int
    cases: list[int]
    answers: list[int]


@dataclass(frozen=True)
class Hiding:
    """One split's share of the work."""

    turn: int = 0
    turns: int = 1
    seed: int = 0

    def answers(
        self, ask: Callable[[FindingTable], Opinions], cases: Cases, rows: np.ndarray
    ) -> list[PartlyAssessed]:
        """For each number of findings, the answers for those cases that have as many on record."""
        rows = rows[shuffled_rows(cases.take(rows), self.seed)]
        ill, most = cases.outcomes[rows] == cases.positive, max(1, MOST_CASES // self.turns)
        rows = np.append(rows[ill][:most], rows[~ill][:most])
        table = cases.table.select(sorted(cases.table.names)).take(rows)
        places = self._places(np.column_stack([column.known for column in table]))
        answered: list[PartlyAssessed] = []
        for count in (count for count in FINDINGS_KNOWN if count < len(table.columns)):
            enough = np.flatnonzero((places == count).any(axis=1))
            if len(enough):
                answers = ask(_showing(table, places <= count).take(enough)).answers
                answered.append(
                    {"findings": count, "cases": rows[enough].tolist(), "answers": answers.tolist()}
                )
        return answered

    def _places(self, known: np.ndarray) -> np.ndarray:
        """When each of a case's known findings is assessed, from 1. Each finding leads equally often."""
        width, own = known.shape[1], max(2, ORDERS // self.turns)
        draws = range(self.turn * own, (self.turn + 1) * own)
        drawn = [np.roll(np.random.default_rng([self.seed, d // width]).permutation(width), d) for d in draws]
        orders = np.array(drawn)[np.arange(len(known)) % own]
        places = np.empty_like(orders)
        np.put_along_axis(places, orders, np.take_along_axis(known, orders, 1).cumsum(axis=1), 1)
        return np.where(known, places, width + 1)


def _showing(table: FindingTable, shown: np.ndarray) -> FindingTable:
    columns = (
        replace(column, data=np.where(kept, column.data, np.nan if column.kind == "number" else UNKNOWN))
        for column, kept in zip(table, shown.T, strict=True)
    )
    return table.with_columns(columns)
