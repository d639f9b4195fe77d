"""Confirmed cases: findings with their outcomes."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from casewise.cases.findings import FindingTable

Label = Any  # a class as the user wrote it: text, a number or a truth value


@dataclass(frozen=True, eq=False)
class Cases:
    table: FindingTable
    outcomes: np.ndarray  # int32 positions in `classes`
    classes: tuple[Label, ...]  # sorted; a subset of the cases keeps them all
    positive: int | None = None  # position of the class that must not be missed
    patients: np.ndarray | None = None  # whole numbers, equal for one patient's rows

    def __len__(self) -> int:
        return len(self.outcomes)

    @cached_property
    def class_counts(self) -> np.ndarray:
        return np.bincount(self.outcomes, minlength=len(self.classes))

    @property
    def class_shares(self) -> np.ndarray:
        return self.class_counts / len(self)

    @property
    def positive_label(self) -> Label | None:
        return None if self.positive is None else self.classes[self.positive]

    def take(self, rows: np.ndarray) -> "Cases":
        patients = None if self.patients is None else self.patients[rows]
        return replace(self, table=self.table.take(rows), outcomes=self.outcomes[rows], patients=patients)

    def for_learning(self) -> "Cases":
        """With findings in name order and only the levels that occur, so that nothing else shapes a model."""
        columns = tuple(self.table[name].compacted() for name in sorted(self.table.names))
        return replace(self, table=FindingTable(columns, self.table.ids))
