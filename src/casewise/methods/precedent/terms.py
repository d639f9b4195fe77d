"""The parts of a case that carry evidence: a symbol, a number or order, or one member of a set.

Each term turns a column into the columns of a design matrix, with NaN where the finding is unknown.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from casewise.cases.findings import Column, FindingTable, Value
from casewise.cases.text import spelling_key
from casewise.methods.encoding.symbols import round_between
from casewise.notices import phrase
from casewise.rules.conditions import Condition

KNOTS = (0.01, 0.2, 0.4, 0.6, 0.8, 0.99)  # quantiles; evidence is flat beyond the outer two
SLOPE = 0.5  # a scale's standard deviation counts as much as an evenly split symbol's
BEND = 0.5  # departures from a straight line are penalised more than the line

# The values at which a term's weights are shown, each with its centred columns.
Landmarks = Iterable[tuple[Value, np.ndarray]]


@dataclass(frozen=True)
class SymbolTerm:
    finding: str
    values: tuple[str, ...]

    def design(self, column: Column) -> np.ndarray:
        return self._rows[column.codes_in(self._keys)]

    @cached_property
    def _keys(self) -> list[str]:
        return [*map(spelling_key, self.values)]

    @cached_property
    def _rows(self) -> np.ndarray:
        """One for each value, and a last one for unknown."""
        return np.vstack([np.eye(len(self.values)), np.full(len(self.values), np.nan)])

    def landmarks(self, table: FindingTable, centres: np.ndarray) -> Landmarks:
        return zip(self.values, np.eye(len(centres)) - centres, strict=True)

    def describe(self, value: Value) -> Value:
        return value

    def conditions(self, value: Value) -> list[Condition]:
        return [Condition(self.finding, "=", value)]


def absence_of(member: str) -> str:
    return phrase("without {value}", member)


@dataclass(frozen=True)
class MemberTerm:
    finding: str
    member: str

    def design(self, column: Column) -> np.ndarray:
        present = [spelling_key(self.member) in key for key in column.keys]
        return column.spread(present, np.nan, np.float64)[:, np.newaxis]

    def landmarks(self, table: FindingTable, centres: np.ndarray) -> Landmarks:
        return [(self.member, 1 - centres), (self.describe(()), -centres)]

    def describe(self, value: Value) -> Value:
        return self.member if self._is_in(value) else absence_of(self.member)

    def conditions(self, value: Value) -> list[Condition]:
        return [Condition(self.finding, "has" if self._is_in(value) else "lacks", self.member)]

    def _is_in(self, value: Value) -> bool:
        return isinstance(value, tuple) and spelling_key(self.member) in map(spelling_key, value)


@dataclass(frozen=True)
class ScaleTerm:
    """A straight line, and a ramp between each pair of knots by which it may bend."""

    finding: str
    knots: tuple[float, ...]
    deviation: float
    bounds: tuple[float, ...]  # round numbers near the knots, for rules

    def design(self, column: Column) -> np.ndarray:
        return self.design_at(column.numbers())

    def landmarks(self, table: FindingTable, centres: np.ndarray) -> Landmarks:
        """The knots of a number, and every value of an order."""
        column = table[self.finding]
        numbers = [*map(column.finding.rank, column.words)] or self.knots
        return zip(column.words or self.knots, self.design_at(np.array(numbers)) - centres, strict=True)

    def steps(self) -> np.ndarray:
        """How the columns change from each knot to the next."""
        return np.diff(self.design_at(np.array(self.knots)), axis=0)

    def design_at(self, numbers: np.ndarray) -> np.ndarray:
        knots = np.array(self.knots)
        numbers = np.clip(numbers, knots[0], knots[-1])[:, np.newaxis]
        ramps = np.clip((numbers - knots[:-1]) / np.diff(knots), 0, 1)
        return np.hstack([SLOPE * (numbers - knots[0]) / self.deviation, BEND * ramps])

    def describe(self, value: Value) -> Value:
        return value

    def conditions(self, value: Value) -> list[Condition]:
        if not isinstance(value, float):
            return [Condition(self.finding, ">=", value), Condition(self.finding, "<=", value)]
        below = [Condition(self.finding, ">=", bound) for bound in self.bounds if bound <= value]
        above = [Condition(self.finding, "<", bound) for bound in self.bounds if bound > value]
        return below[-1:] + above[:1]


Term = SymbolTerm | MemberTerm | ScaleTerm


def terms_of(table: FindingTable) -> tuple[Term, ...]:
    """A term for everything that varies among these cases."""
    return tuple(term for column in table for term in _terms(column))


def _terms(column: Column) -> list[Term]:
    if column.kind == "set":
        return [MemberTerm(column.name, member) for member in column.words if len(column.levels) > 1]
    if column.kind == "symbol":
        # A value that the unit has spoken for keeps its side, even if no case had it.
        declared = {spelling_key(word): word for word in (*column.finding.raises, *column.finding.lowers)}
        unseen = (word for key, word in sorted(declared.items()) if key not in column.keys)
        return [SymbolTerm(column.name, (*column.words, *unseen))] if len(column.levels) > 1 else []
    numbers = column.numbers()[column.known]
    distinct, counts = np.unique(numbers, return_counts=True)
    if len(distinct) < 2:
        return []
    knots = np.unique(np.quantile(numbers, KNOTS, method="nearest"))
    if len(knots) < 2 or len(distinct) <= len(KNOTS):
        knots = distinct if len(distinct) <= len(KNOTS) else distinct[[0, -1]]
    elif len(knots) < len(KNOTS):  # ties took some away, as in grades of which one is much the commonest
        spare = np.flatnonzero((knots[0] < distinct) & (distinct < knots[-1]) & ~np.isin(distinct, knots))
        commonest = spare[np.argsort(-counts[spare], kind="stable")[: len(KNOTS) - len(knots)]]
        knots = np.union1d(knots, distinct[commonest])
    above = np.searchsorted(distinct, knots[1:])
    bounds = tuple(round_between(float(distinct[at - 1]), float(distinct[at])) for at in above)
    deviation = float(np.sort(np.clip(numbers, knots[0], knots[-1])).std())
    return [ScaleTerm(column.name, tuple(knots.tolist()), deviation, bounds)]
