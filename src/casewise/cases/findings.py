"""Findings, and their values over a number of cases."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from casewise.cases.photos import Photos
from casewise.cases.text import number_text, spelling_key

Kind = Literal["symbol", "order", "number", "set"]
Direction = Literal["rises", "falls"]
Level = str | tuple[str, ...]  # a symbol, an order's value, or a set's members
Value = Level | float | None  # None is unknown

UNKNOWN = -1


@dataclass(frozen=True)
class Finding:
    """What a column holds, and so how its cells are read."""

    name: str
    kind: Kind = "symbol"
    # An order's values, lowest first; empty if it is ordered by numeric value. Those of a symbol or a set
    # exist whether or not a case has them, and cases may have others.
    values: tuple[str, ...] = ()
    separator: str = ";"  # between a set's members
    blank: str | None = None  # what a blank cell means in a tick column
    groups: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # a name for several values
    raises: tuple[str, ...] = ()  # values or members that the unit knows to count for the positive class
    lowers: tuple[str, ...] = ()  # and against it
    direction: Direction | None = None  # of the risk, as a number or an order goes up

    def rank(self, value: str) -> float:
        """Where a value stands in this order; NaN if it has no place there."""
        key = spelling_key(value)
        try:
            return float([*map(spelling_key, self.values)].index(key) if self.values else key)
        except ValueError:
            return np.nan


def level_key(level: Level) -> Level:
    """Equal for all spellings of one level. Compare levels of different tables by this."""
    return spelling_key(level) if isinstance(level, str) else tuple(sorted(map(spelling_key, level)))


def value_text(value: Value) -> str:
    if value is None:
        return "unknown"
    if isinstance(value, tuple):
        return " + ".join(value) or "none"
    return value if isinstance(value, str) else number_text(value)


@dataclass(frozen=True, eq=False)
class Column:
    """One finding over many cases.

    A number's `data` are floats, with NaN for unknown. Otherwise they are int32 positions in `levels`, with
    `UNKNOWN`. An order's levels run from lowest to highest; the others are sorted by their keys.
    """

    finding: Finding
    data: np.ndarray
    levels: tuple[Level, ...] = ()

    @property
    def name(self) -> str:
        return self.finding.name

    @property
    def kind(self) -> Kind:
        return self.finding.kind

    @property
    def known(self) -> np.ndarray:
        return ~np.isnan(self.data) if self.kind == "number" else self.data != UNKNOWN

    @cached_property
    def keys(self) -> tuple[Level, ...]:
        return tuple(map(level_key, self.levels))

    @cached_property
    def words(self) -> tuple[str, ...]:
        """The levels, or for a set every member that occurs."""
        if self.kind != "set":
            return tuple(map(str, self.levels))
        return tuple(sorted({member for level in self.levels for member in level}, key=spelling_key))

    @cached_property
    def vocabulary(self) -> tuple[str, ...]:
        """What a form offers and a rule may name: the study's values, then any others that occur."""
        listed = set(map(spelling_key, self.finding.values))
        return (*self.finding.values, *(word for word in self.words if spelling_key(word) not in listed))

    def value(self, row: int) -> Value:
        cell = self.data[row]
        if self.kind == "number":
            return None if np.isnan(cell) else float(cell)
        return None if cell == UNKNOWN else self.levels[cell]

    def spread(self, per_level: Sequence[object] | np.ndarray, unknown: object, dtype: type) -> np.ndarray:
        """Give each case what was worked out for its level."""
        return np.array([*per_level, unknown], dtype=dtype)[self.data]

    def numbers(self) -> np.ndarray:
        """A number's values or an order's ranks, with NaN for unknown."""
        if self.kind == "number":
            return self.data
        return self.spread([self.finding.rank(word) for word in self.words], np.nan, np.float64)

    def codes_in(self, keys: Sequence[Level]) -> np.ndarray:
        """Each case's position among another table's keys; `UNKNOWN` if its level is not there."""
        position = {key: code for code, key in enumerate(keys)}
        return self.spread([position.get(key, UNKNOWN) for key in self.keys], UNKNOWN, np.int32)

    def level_counts(self) -> np.ndarray:
        return np.bincount(self.data + 1, minlength=len(self.levels) + 1)[1:]

    def take(self, rows: np.ndarray) -> "Column":
        return replace(self, data=self.data[rows])

    def compacted(self) -> "Column":
        """Without the levels that no case has, such as those of held-out cases."""
        if self.kind == "number" or (used := self.level_counts() > 0).all():
            return self
        levels = tuple(level for level, is_used in zip(self.levels, used, strict=True) if is_used)
        return Column(self.finding, self.spread(np.cumsum(used) - 1, UNKNOWN, np.int32), levels)

    def to_pandas(self) -> np.ndarray | pd.Categorical:
        if self.kind == "number":
            return self.data
        if self.kind == "set":
            return self.spread([frozenset(level) for level in self.levels], None, object)
        return pd.Categorical.from_codes(self.data, list(self.levels), ordered=self.kind == "order")


@dataclass(frozen=True, eq=False)
class FindingTable:
    """The findings of some cases, whether or not their outcomes are known."""

    columns: tuple[Column, ...]
    ids: np.ndarray  # shown to users as text
    photos: Photos | None = None  # if they are learned from

    def __len__(self) -> int:
        return len(self.ids)

    def __iter__(self) -> Iterator[Column]:
        return iter(self.columns)

    def __getitem__(self, name: str) -> Column:
        return self._by_name[name]

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self._by_name)

    @property
    def findings(self) -> tuple[Finding, ...]:
        return tuple(column.finding for column in self.columns)

    def take(self, rows: np.ndarray) -> "FindingTable":
        photos = None if self.photos is None else self.photos.take(rows)
        return FindingTable(tuple(column.take(rows) for column in self.columns), self.ids[rows], photos)

    def with_columns(self, columns: Iterable[Column]) -> "FindingTable":
        """The same cases, with these findings."""
        return FindingTable(tuple(columns), self.ids, self.photos)

    def with_photos(self, photos: Photos | None) -> "FindingTable":
        return self if photos is self.photos else FindingTable(self.columns, self.ids, photos)

    def with_value(self, name: str, value: Value) -> "FindingTable":
        """The same cases, all with this value of one finding."""
        finding = self[name].finding
        if isinstance(value, str | tuple):
            return self.with_column(Column(finding, np.zeros(len(self), dtype=np.int32), (value,)))
        return self.with_column(Column(finding, np.full(len(self), value, dtype=float)))

    def with_column(self, column: Column) -> "FindingTable":
        return self.with_columns(column if own.name == column.name else own for own in self)

    def select(self, names: Sequence[str]) -> "FindingTable":
        return self.with_columns(self[name] for name in names)

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame({column.name: column.to_pandas() for column in self.columns}, index=self.ids)
