"""Confirmed cases: findings with their outcomes."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from casewise.cases.findings import Column, FindingTable
from casewise.cases.photos import Photos
from casewise.cases.text import spelling_key

Label = Any  # a class as the user wrote it: text, a number or a truth value


@dataclass(frozen=True, eq=False)
class Cases:
    table: FindingTable
    outcomes: np.ndarray  # int32 positions in `classes`
    classes: tuple[Label, ...]  # sorted; a subset of the cases keeps them all
    positive: int | None = None  # position of the class that must not be missed
    patients: np.ndarray | None = None  # whole numbers, equal for one patient's rows
    diagnoses: Column | None = None  # the outcomes as written, of which a class may have several
    # Each entry that is held to the aim by itself, with the diagnoses that it takes in.
    must_find: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # Diagnoses that are not positive, but that a low answer must name if they are likely.
    serious: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.outcomes)

    @cached_property
    def class_counts(self) -> np.ndarray:
        return np.bincount(self.outcomes, minlength=len(self.classes))

    @property
    def class_shares(self) -> np.ndarray:
        return self.class_counts / max(len(self), 1)

    @property
    def positive_label(self) -> Label | None:
        return None if self.positive is None else self.classes[self.positive]

    def take(self, rows: np.ndarray) -> "Cases":
        patients = None if self.patients is None else self.patients[rows]
        diagnoses = None if self.diagnoses is None else self.diagnoses.take(rows)
        table, outcomes = self.table.take(rows), self.outcomes[rows]
        return replace(self, table=table, outcomes=outcomes, patients=patients, diagnoses=diagnoses)

    def with_photos(self, photos: Photos | None) -> "Cases":
        """Cases with the same picture then count as one patient's, so that no split parts them."""
        if photos is None:
            return replace(self, table=self.table.with_photos(None))
        from casewise.cases.twins import joined_patients  # slow, as it loads scikit-learn

        patients = joined_patients(self.patients, photos)
        return replace(self, table=self.table.with_photos(photos), patients=patients)

    def diagnosed_as(self, words: Collection[str]) -> np.ndarray:
        """Which cases have one of these diagnoses."""
        if self.diagnoses is None:
            return np.zeros(len(self), dtype=bool)
        keys = set(map(spelling_key, words))
        return self.diagnoses.spread([key in keys for key in self.diagnoses.keys], False, bool)

    def for_learning(self) -> "Cases":
        """With findings in name order and only the levels that occur, so that nothing else shapes a model."""
        columns = tuple(self.table[name].compacted() for name in sorted(self.table.names))
        diagnoses = None if self.diagnoses is None else self.diagnoses.compacted()
        photos = None if self.table.photos is None else self.table.photos.compacted()
        return replace(self, table=FindingTable(columns, self.table.ids, photos), diagnoses=diagnoses)


@dataclass(frozen=True, eq=False)
class TrainingSummary:
    """What a model knows of its training cases without keeping any: their vocabulary and their counts."""

    table: FindingTable  # with no rows: the findings, each with the values that occurred
    ranges: Mapping[str, tuple[float, float]]  # the least and the greatest of each number
    classes: tuple[Label, ...]
    positive: int | None
    class_counts: np.ndarray

    @classmethod
    def of(cls, cases: Cases) -> "TrainingSummary":
        numbers = [column for column in cases.table if column.kind == "number" and column.known.any()]
        ranges = {own.name: (float(np.nanmin(own.data)), float(np.nanmax(own.data))) for own in numbers}
        no_rows = cases.table.take(np.empty(0, dtype=int)).with_photos(None)
        return cls(no_rows, ranges, cases.classes, cases.positive, cases.class_counts)

    @cached_property
    def class_shares(self) -> np.ndarray:
        return self.class_counts / max(self.class_counts.sum(), 1)

    @property
    def positive_label(self) -> Label | None:
        return None if self.positive is None else self.classes[self.positive]

    @cached_property
    def ever_known(self) -> tuple[Column, ...]:
        """The findings that some case had a value of."""
        return tuple(column for column in self.table if column.levels or column.name in self.ranges)
