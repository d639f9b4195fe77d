"""Point scores, which are a range when findings are unknown."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from casewise.cases.findings import Column, Finding, FindingTable
from casewise.cases.text import number_text
from casewise.notices import phrase
from casewise.rules.conditions import Condition

DECIMALS = 9  # so that 0.1 + 0.2 points reach a cutoff of 0.3


@dataclass(frozen=True)
class Item:
    """A line of a checklist: points if all of its conditions hold or, with `any_of`, if one does."""

    points: float
    conditions: tuple[Condition, ...]
    any_of: bool = False

    def covers(self, table: FindingTable, unknown: bool = False) -> np.ndarray:
        """`unknown` is whether a condition on an unknown finding is taken to hold."""
        met = [np.where(table[c.finding].known, c.holds(table), unknown) for c in self.conditions]
        return np.any(met, axis=0) if self.any_of else np.all(met, axis=0)

    @property
    def worth(self) -> str:
        return f"{number_text(self.points)} {'point' if abs(self.points) == 1 else 'points'}"

    @property
    def test(self) -> str:
        return (" or " if self.any_of else " and ").join(map(str, self.conditions))

    def __str__(self) -> str:
        return f"{self.worth} if {self.test}"


def score_text(low: float, high: float) -> str:
    return phrase("{score}", low + 0.0) if low == high else phrase("{low} to {high}", low + 0.0, high + 0.0)


def items_met(items: Sequence[Item], table: FindingTable) -> np.ndarray:
    """For each case and item 1, 0 or, if that depends on an unknown finding, NaN."""
    met = np.empty((len(table), len(items)))
    for at, item in enumerate(items):
        surely = item.covers(table)
        met[:, at] = np.where(surely == item.covers(table, unknown=True), surely, np.nan)
    return met


def possible_scores(items: Sequence[Item], table: FindingTable) -> np.ndarray:
    """The totals that items of one condition each can give, in order."""
    by_finding = defaultdict(list)
    for item in items:
        by_finding[item.conditions[0].finding].append(item)
    scores = np.zeros(1)
    for name, own in by_finding.items():
        if table[name].kind == "set":
            choices = [np.array([0, item.points]) for item in own]
        else:
            choices = [_total(own, telling_values(table[name].finding, [i.conditions[0] for i in own]))]
        for points in choices:
            scores = np.unique(np.add.outer(scores, points))
    return scores


def score_range(items: Sequence[Item], table: FindingTable) -> tuple[np.ndarray, np.ndarray]:
    """The least and the most that each case could score, whatever its unknown findings are."""
    bounds = np.zeros((2, len(table)))
    by_finding = defaultdict(list)
    for item in items:
        name, *others = {condition.finding for condition in item.conditions}
        if others or table[name].kind == "set":
            bounds += np.sort([item.points * item.covers(table, guess) for guess in (False, True)], axis=0)
        else:
            by_finding[name].append(item)
    # A finding has one value, so items such as "1 if mild" and "2 if severe" cannot both count.
    for name, own in by_finding.items():
        conditions = [condition for item in own for condition in item.conditions]
        possible = _total(own, telling_values(table[name].finding, conditions))
        bounds += np.where(table[name].known, _total(own, table), [[possible.min()], [possible.max()]])
    low, high = bounds.round(DECIMALS)
    return low, high


def telling_values(finding: Finding, conditions: Sequence[Condition]) -> FindingTable:
    """A value of the finding for every way in which the conditions can come out."""
    named = [v for c in conditions for v in (c.value if isinstance(c.value, tuple) else (c.value,))]
    if finding.kind == "symbol":
        levels = (*named, "")  # no value is empty, so the last stands for every other
    elif finding.values:
        levels = finding.values
    else:
        numbers = np.array(named, dtype=np.float64)
        numbers = np.concatenate([numbers, np.nextafter(numbers, -np.inf), np.nextafter(numbers, np.inf)])
        if finding.kind == "number":
            return FindingTable((Column(finding, numbers),), numbers)
        levels = tuple(map(number_text, numbers))
    codes = np.arange(len(levels), dtype=np.int32)
    return FindingTable((Column(finding, codes, levels),), codes)


def _total(items: Sequence[Item], table: FindingTable) -> np.ndarray:
    return np.sum([item.points * item.covers(table) for item in items], axis=0)
