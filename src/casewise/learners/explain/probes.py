"""Questions about an answer that any method can be asked: what would change it, and what to assess next."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from casewise.cases.cases import Cases
from casewise.cases.findings import Column, FindingTable, Value, level_key
from casewise.cases.opinions import NO_OPINION, TIE, Opinions, status_of
from casewise.diagnosis.account import Change
from casewise.diagnosis.diagnosis import Diagnosis
from casewise.encoding.overlap import OverlapIndex
from casewise.learners.explain.novelty import Novelty

MOST_LEVELS = 20  # of one finding: its commonest are tried
QUANTILES = (0.05, 0.275, 0.5, 0.725, 0.95)  # of a number
CELLS_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class _Alternative:
    """A value that a finding might have had."""

    finding: int
    value: Value
    share: float  # of the past cases in which the finding is known


class Prober:
    def __init__(self, cases: Cases, novelty: Novelty) -> None:
        self._cases, self._novelty = cases, novelty
        self._index = OverlapIndex(cases, novelty.coder)

    def probe(
        self, queries: FindingTable, diagnoses: list[Diagnosis], assess: Callable[[FindingTable], Opinions]
    ) -> list[Diagnosis]:
        """Complete each diagnosis by trying its case with one finding changed at a time."""
        queries = queries.select(self._cases.table.names)
        oddities = self._novelty.warnings(queries, self._index)
        tried = self._try_alternatives(queries, assess)
        return [
            replace(
                diagnosis,
                reversals=self._reversals(queries, row, diagnosis, opinions),
                worth_assessing=self._worth_assessing(queries, row, opinions),
                warnings=(*diagnosis.warnings, *oddities[row]),
            )
            for row, (diagnosis, opinions) in enumerate(zip(diagnoses, tried, strict=True))
        ]

    @cached_property
    def _alternatives(self) -> list[_Alternative]:
        return [
            _Alternative(index, value, share)
            for index, column in enumerate(self._cases.table)
            for value, share in _usual_values(column)
        ]

    def _try_alternatives(
        self, queries: FindingTable, assess: Callable[[FindingTable], Opinions]
    ) -> Iterator[Opinions]:
        """For each query, the opinion under each alternative."""
        count = len(self._alternatives)
        step = max(1, CELLS_AT_ONCE // len(queries.columns))
        batch = max(1, step // max(count, 1))
        for first in range(0, len(queries), batch):
            rows = np.arange(first, min(first + batch, len(queries)))
            pairs = np.arange(len(rows) * count)
            parts = [
                assess(self._changed(queries.take(rows[part // count]), part % count))
                for part in np.split(pairs, range(step, len(pairs), step))
                if count
            ]
            probabilities = np.concatenate([part.probabilities for part in parts] or [np.empty((0, 1))])
            answers = np.concatenate([part.answers for part in parts] or [np.empty(0)])
            for at in range(len(rows)):
                own = slice(at * count, (at + 1) * count)
                yield Opinions(probabilities[own], answers[own])

    def _changed(self, copies: FindingTable, alternatives: np.ndarray) -> FindingTable:
        """Give each row of `copies` its alternative."""
        columns = list(copies.columns)
        for index, alternative in enumerate(self._alternatives):
            column, cell = columns[alternative.finding], alternative.value
            if isinstance(cell, str | tuple):
                if level_key(cell) not in column.keys:
                    column = columns[alternative.finding] = replace(column, levels=(*column.levels, cell))
                cell = column.keys.index(level_key(cell))
            column.data[alternatives == index] = cell
        return FindingTable(tuple(columns), copies.ids)

    def _reversals(
        self, queries: FindingTable, row: int, diagnosis: Diagnosis, tried: Opinions
    ) -> tuple[Change, ...]:
        """For each known finding, the least change of it that gives another answer; strongest first."""
        cases = self._cases
        best: dict[int, tuple[float, float, Change]] = {}
        for alternative, answer, probabilities in zip(
            self._alternatives, tried.answers.tolist(), tried.probabilities, strict=True
        ):
            column = queries.columns[alternative.finding]
            label = cases.classes[answer] if answer >= 0 else None
            now = column.value(row)
            if now is None or label == diagnosis.answer or (label is None and status_of(answer) != "review"):
                continue
            risk = None if cases.positive is None else float(probabilities[cases.positive])
            shift = np.abs(probabilities - list(diagnosis.probabilities.values())).sum()
            change = Change(column.name, alternative.value, label, status_of(answer), risk)
            entry = (_step(column, now, alternative), -round(shift, 9), change)
            if alternative.finding not in best or entry[:2] < best[alternative.finding][:2]:
                best[alternative.finding] = entry
        return tuple(entry[2] for entry in sorted(best.values(), key=lambda entry: entry[1]))

    def _worth_assessing(self, queries: FindingTable, row: int, tried: Opinions) -> tuple[str, ...]:
        """Unknown findings, by how much the answer, and then the probabilities, depend on what is found."""
        findings = np.array([alternative.finding for alternative in self._alternatives])
        worth = {}
        for index, column in enumerate(queries):
            if column.value(row) is not None:
                continue
            own = np.flatnonzero((findings == index) & (tried.answers != NO_OPINION))
            if len(own) < 2:
                continue
            shares = np.array([self._alternatives[at].share for at in own])
            shares /= shares.sum()
            probabilities, answers = tried.probabilities[own], tried.answers[own]
            doubt = 1 - max(shares[answers == answer].sum() for answer in set(answers))
            spread = shares @ np.abs(probabilities - shares @ probabilities).sum(axis=1)
            if doubt + spread > TIE:
                worth[column.name] = round(doubt + spread, 9)
        return tuple(sorted(worth, key=lambda name: -worth[name]))


def _usual_values(column: Column) -> list[tuple[Value, float]]:
    if column.kind == "number":
        known = column.data[column.known]
        numbers = np.quantile(known, QUANTILES, method="nearest") if len(known) else known
        distinct, counts = np.unique(numbers, return_counts=True)
        return list(zip(distinct.tolist(), counts / len(QUANTILES), strict=True))
    counts = column.level_counts()
    commonest = np.argsort(-counts, kind="stable")[:MOST_LEVELS]
    return [(column.levels[code], counts[code] / counts.sum()) for code in commonest]


def _step(column: Column, now: Value, alternative: _Alternative) -> float:
    """How large a change is, to be compared only within one finding."""
    match now, alternative.value:
        case float(old), float(new):
            return abs(new - old)
        case tuple(old_members), tuple(new_members):
            return len({*level_key(old_members)} ^ {*level_key(new_members)})
        case str(old_word), str(new_word) if column.kind == "order":
            return abs(column.finding.rank(new_word) - column.finding.rank(old_word))
    return -alternative.share
