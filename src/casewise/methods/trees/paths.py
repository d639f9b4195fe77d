"""Methods that answer by the ends that a case reaches: a tree's leaves, or a list's rules."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from casewise.cases.cases import Label
from casewise.cases.findings import FindingTable
from casewise.cases.opinions import TIE, Opinions, leaders
from casewise.diagnosis.account import Explanation
from casewise.diagnosis.precedents import Precedents
from casewise.diagnosis.rounding import in_hundred
from casewise.methods.core.base import Learner
from casewise.notices import Notice, phrase
from casewise.rules.conditions import Condition

PATHS_SHOWN = 3
TESTS_KEPT = 256
_COUNTED_IN_PART = Notice("Past cases with an unknown finding on the way count in part, beside those below.")


class Arrival(NamedTuple):
    """The queries that reach one end, and how much of each does."""

    end: int
    rows: np.ndarray
    weights: np.ndarray


class Tester:
    """Tests conditions on one table. The same ones recur all over a tree."""

    def __init__(self, table: FindingTable) -> None:
        self.known = {column.name: column.known for column in table}
        self.holds: Callable[[Condition], np.ndarray] = lru_cache(TESTS_KEPT)(lambda test: test.holds(table))

    def passing(self, condition: Condition, share: float, rows: np.ndarray) -> np.ndarray:
        """How much of each case goes on: all, none, or for an unknown the past cases' share."""
        return np.where(self.known[condition.finding][rows], self.holds(condition)[rows], share)


class PathLearner(Learner):
    def _arrivals(self, queries: FindingTable) -> Iterator[Arrival]:
        raise NotImplementedError

    def _conditions(self, end: int) -> tuple[Condition, ...]:
        raise NotImplementedError

    def _counts(self, end: int) -> tuple[float, ...]:
        """The weight of training cases at an end, by class."""
        raise NotImplementedError

    def _remark(self, end: int) -> tuple[Notice, ...]:
        """What there is to say of an end besides its conditions."""
        raise NotImplementedError

    def _comparable(self, end: int) -> np.ndarray:
        """The training cases among which an end's precedents are sought."""
        return np.arange(len(self.cases_))

    def __str__(self) -> str:
        return self.summary().text if hasattr(self, "training_") else repr(self)

    def _shares(self, end: int) -> np.ndarray:
        return np.divide(self._counts(end), sum(self._counts(end)))

    def _outcome(self, end: int) -> Label:
        """As `predict` would answer."""
        leading = leaders(self._shares(end)[np.newaxis])[0]
        if leading.sum() > 1 and self.training_.positive is not None:
            return self.training_.positive_label
        return self.training_.classes[np.where(leading, self.training_.class_counts, -1).argmax()]

    def _majority(self, end: int) -> str:
        counts = self._counts(end)
        size, right = round(float(sum(counts)), 2), round(float(max(counts)), 2)
        return phrase("{right} of {size}", right, size)

    def _tally(self, end: int) -> str:
        is_tied = leaders(self._shares(end)[np.newaxis]).sum() > 1
        return self._majority(end) + (", a tie" if is_tied else "")

    def _assess(self, queries: FindingTable) -> Opinions:
        votes = np.zeros((len(queries), len(self.classes_)))
        for end, rows, weights in self._arrivals(queries):
            votes[rows] += np.outer(weights, self._shares(end))
        return Opinions.from_votes(votes)

    def _explain(self, queries: FindingTable, opinions: Opinions) -> Iterator[Explanation]:
        for row, (ends, main) in enumerate(self._reached(queries, opinions)):
            unknown = {column.name for column in queries if column.value(row) is None}
            yield {
                "conditions": self._met(main, queries, row),
                "support": None if len(ends) > 1 else self._by_class(np.array(self._counts(main))),
                "grounds": self._divided(ends, unknown) if len(ends) > 1 else self._remark(main),
            }

    def _illustrate(self, queries: FindingTable, opinions: Opinions) -> Iterator[Explanation]:
        """The support is counted again from whole cases, so that it agrees with the precedents."""
        past = Tester(self.cases_.table)
        for row, (ends, main) in enumerate(self._reached(queries, opinions)):
            alike = self._comparable(main)
            for condition in self._met(main, queries, row):
                alike = alike[past.holds(condition)[alike]]
            counts = np.bincount(self.cases_.outcomes[alike], minlength=len(self.classes_))
            fields: Explanation = {
                "support": self._by_class(counts) if len(alike) else None,
                "precedents": Precedents(self.cases_, queries, row, alike),
            }
            mismatch = np.abs(counts - opinions.probabilities[row] * len(alike)).max()
            if len(ends) == 1 and mismatch > 0.005 * len(alike) + TIE:
                fields["grounds"] = (*self._remark(main), _COUNTED_IN_PART)
            yield fields

    def _reached(self, queries: FindingTable, opinions: Opinions) -> Iterator[tuple[dict[int, float], int]]:
        """How much of each case reaches each end; and the end that adds most to its likeliest class."""
        reached: list[dict[int, float]] = [{} for _ in range(len(queries))]
        for end, rows, weights in self._arrivals(queries):
            for row, weight in zip(rows.tolist(), weights.tolist(), strict=True):
                reached[row][end] = weight
        for ends, likeliest in zip(reached, opinions.probabilities.argmax(axis=1), strict=True):
            added = {end: round(weight * self._shares(end)[likeliest], 9) for end, weight in ends.items()}
            yield ends, max(added, key=added.__getitem__)

    def _met(self, end: int, queries: FindingTable, row: int) -> tuple[Condition, ...]:
        """An end's conditions, less those on findings that are unknown in this case."""
        return tuple(c for c in self._conditions(end) if queries[c.finding].value(row) is not None)

    def _divided(self, ends: dict[int, float], unknown: set[str]) -> tuple[Notice, ...]:
        asked = {condition.finding for end in ends for condition in self._conditions(end)}
        lacking = sorted(asked & unknown)
        sentences = [
            Notice(
                "As {findings:and} {is|are} unknown, the answer blends {paths:,} paths, each weighted by the "
                "share of past cases that took it.",
                lacking,
                len(ends),
                count=len(lacking),
            )
        ]
        for end in sorted(ends, key=lambda end: -round(ends[end], 9))[:PATHS_SHOWN]:
            sentences.append(
                Notice(
                    "Weight {weight}: if {conditions:and}, {tally} past cases were {outcome}."
                    if self._conditions(end)
                    else "Weight {weight}: otherwise, {tally} past cases were {outcome}.",
                    in_hundred(ends[end]),
                    self._majority(end),
                    self._likeliest(end),
                    conditions=self._conditions(end),
                )
            )
        return tuple(sentences)

    def _likeliest(self, end: int) -> Label:
        return self.training_.classes[self._shares(end).argmax()]


def tightest(conditions: Iterable[Condition]) -> tuple[Condition, ...]:
    """A path's conditions, without the thresholds that later ones narrow."""
    kept = {
        (c.finding, c.operator, c.value if c.operator in ("has", "lacks") else None): c for c in conditions
    }
    return tuple(kept.values())
