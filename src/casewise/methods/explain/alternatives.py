"""The usual values of each finding, which a case is tried with."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from casewise.cases.cases import Cases, TrainingSummary
from casewise.cases.findings import UNKNOWN, Column, Finding, FindingTable, Value, level_key
from casewise.cases.text import spelling_key
from casewise.methods.encoding.symbols import Symbols
from casewise.methods.explain.unseen import assessed_findings

MOST_LEVELS = 20  # of one finding: its commonest are tried
QUANTILES = (0.05, 0.275, 0.5, 0.725, 0.95)  # of a number


@dataclass(frozen=True, eq=False)
class Alternatives:
    """Values that a finding might have had. An alternative is a position in these four sequences."""

    training: TrainingSummary
    findings: np.ndarray  # positions among the model's findings
    values: tuple[Value, ...]
    shares: np.ndarray  # of the past cases in which the finding is known
    # A value's share in the positive class (or else the commonest), less its share in the others.
    leans: np.ndarray

    @classmethod
    def fit(cls, cases: Cases, training: TrainingSummary) -> "Alternatives":
        sought = cases.outcomes == (cases.class_counts.argmax() if cases.positive is None else cases.positive)
        rows = [
            (at, *usual) for at, column in enumerate(cases.table) for usual in _usual_values(column, sought)
        ]
        findings, values, shares, leans = zip(*rows, strict=True) if rows else [()] * 4
        return cls(training, np.array(findings, dtype=int), values, np.array(shares), np.array(leans))

    @cached_property
    def positions(self) -> dict[str, int]:
        return {name: at for at, name in enumerate(self.training.table.names)}

    @cached_property
    def alarming(self) -> dict[int, int]:
        """For each finding, the alternative that leans most towards the positive class."""
        return {int(self.findings[at]): at for at in self._by_lean}

    @cached_property
    def harmless(self) -> dict[int, int]:
        return {int(self.findings[at]): at for at in reversed(self._by_lean)}

    @property
    def _by_lean(self) -> list[int]:
        return np.argsort(self.leans.round(9), kind="stable").tolist()

    def completed(self, queries: FindingTable, values: Mapping[int, int]) -> FindingTable:
        """Copies of the cases, with the `alarming` or the `harmless` value of each unassessed finding."""
        assessed = assessed_findings(queries, self.training)
        gaps = {values[self.positions[name]]: np.flatnonzero(~rows) for name, rows in assessed.items()}
        chosen = np.repeat([*gaps], [*map(len, gaps.values())])
        return self.given(queries.take(np.arange(len(queries))), np.concatenate([*gaps.values()]), chosen)

    def given(self, copies: FindingTable, rows: np.ndarray, chosen: np.ndarray) -> FindingTable:
        """Write each chosen alternative into its row of `copies`."""
        columns = list(copies.columns)
        for index in np.unique(chosen).tolist():
            finding = self.findings[index]
            column, cell = columns[finding], self.values[index]
            if isinstance(cell, str | tuple):
                if level_key(cell) not in column.keys:
                    column = columns[finding] = replace(column, levels=(*column.levels, cell))
                cell = column.keys.index(level_key(cell))
            column.data[rows[chosen == index]] = cell
        return copies.with_columns(columns)


def _usual_values(column: Column, sought: np.ndarray) -> list[tuple[Value, float, float]]:
    symbols = Symbols.of(column)
    codes = symbols.encode(column)
    sides = (side & (codes != UNKNOWN) for side in (sought, ~sought))
    tallies = [np.bincount(codes[side], minlength=len(symbols)) for side in sides]
    leans = np.append(np.subtract(*(tally / max(tally.sum(), 1) for tally in tallies)), 0)
    if column.kind == "number":
        known = column.data[column.known]
        numbers = np.quantile(known, QUANTILES, method="nearest") if len(known) else known
        distinct, counts = np.unique(numbers, return_counts=True)
        own = symbols.encode(Column(column.finding, distinct))
        return list(zip(distinct.tolist(), counts / len(QUANTILES), leans[own], strict=True))
    counts = column.level_counts()
    commonest = np.argsort(-counts, kind="stable")[:MOST_LEVELS].tolist()
    return [(column.levels[code], counts[code] / counts.sum(), leans[code]) for code in commonest]


def step(finding: Finding, now: Value, value: Value, share: float) -> float:
    """How large a change is, to be compared only within one finding. Of symbols, a commoner one is nearer."""
    match now, value:
        case float(old), float(new):
            return abs(new - old)
        case tuple(old_members), tuple(new_members):
            return len({*level_key(old_members)} ^ {*level_key(new_members)})
        case str(old_word), str(new_word) if finding.kind == "order":
            return abs(finding.rank(new_word) - finding.rank(old_word))
    return -share


def declared_effect(finding: Finding, old: Value, new: Value) -> int:
    """1 if the study says that this change raises the risk, -1 if it lowers it, and 0 if it does not say."""
    effects = {spelling_key(word): 1 for word in finding.raises}
    effects |= {spelling_key(word): -1 for word in finding.lowers}
    sign = {"rises": 1, "falls": -1}.get(finding.direction or "", 0)
    match old, new:
        case float(before), float(after):
            return sign * int(np.sign(after - before))
        case str(was), str(now) if sign:
            return sign * int(np.sign(finding.rank(now) - finding.rank(was)))
        case str(was), str(now):
            return int(np.sign(effects.get(spelling_key(now), 0) - effects.get(spelling_key(was), 0)))
        case tuple(old_members), tuple(new_members):
            had, has = {*map(spelling_key, old_members)}, {*map(spelling_key, new_members)}
            each = {effects.get(word, 0) * (1 if word in has else -1) for word in had ^ has}
            return each.pop() if len(each) == 1 else 0
    return 0
