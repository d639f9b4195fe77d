"""A new case beside its closest past cases of two outcomes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from casewise.cases.cases import Cases, Label
from casewise.cases.findings import FindingTable, Value, value_text
from casewise.diagnosis.diagnosis import Diagnosis
from casewise.diagnosis.precedents import Precedent, Precedents
from casewise.encoding.overlap import OverlapIndex
from casewise.encoding.symbols import SymbolCoder

CASES_A_SIDE = 2
NOTABLE = 0.5  # standard deviations; a smaller difference in a number is not marked


@dataclass(frozen=True)
class PastCase:
    id: str
    recorded: str | None  # the outcome as it was written, where that says more than the class


@dataclass(frozen=True)
class Side:
    outcome: Label
    cases: Sequence[PastCase]
    counted: bool  # whether they are among the answer's own precedents


@dataclass(frozen=True)
class Cell:
    text: str
    mark: Literal["", "differs", "higher", "lower"] = ""


@dataclass(frozen=True)
class Row:
    finding: str
    own: str
    sides: Sequence[Sequence[Cell]]


@dataclass(frozen=True)
class Comparison:
    sides: Sequence[Side]
    rows: Sequence[Row]  # the assessed findings, those that weigh most first
    has_numbers: bool


class Comparer:
    def __init__(self, cases: Cases, recorded: Mapping[str, str]) -> None:
        """`cases` are the model's own, and `recorded` their outcomes as written, by id."""
        self._cases, self._recorded = cases, recorded
        self._index = OverlapIndex(cases, SymbolCoder.fit(cases.table))
        self._rows = {
            cases.classes[code]: np.flatnonzero(cases.outcomes == code) for code in np.unique(cases.outcomes)
        }
        self._margins = {
            column.name: NOTABLE * float(np.nanstd(column.data))
            for column in cases.table
            if column.kind == "number" and column.known.any()
        }

    def compare(self, query: FindingTable, diagnosis: Diagnosis) -> Comparison:
        distances = next(self._index.distances(query))
        found = {
            outcome: self._closest(query, diagnosis, outcome, distances)
            for outcome in self._outcomes(diagnosis, distances)
        }
        sides = [
            Side(outcome, [PastCase(p.id, self._recorded.get(p.id)) for p in precedents], counted)
            for outcome, (precedents, counted) in found.items()
        ]
        weightiest = [condition.finding for condition in diagnosis.conditions]
        names = dict.fromkeys(
            [*(evidence.finding for evidence in diagnosis.evidence), *weightiest, *query.names]
        )
        own = {name: query[name].value(0) for name in names if name in query.names and query[name].known[0]}
        rows = [
            Row(
                name,
                value_text(value),
                [[self._cell(name, value, p) for p in side] for side, _ in found.values()],
            )
            for name, value in own.items()
        ]
        return Comparison(sides, rows, any(name in self._margins for name in own))

    def _outcomes(self, diagnosis: Diagnosis, distances: np.ndarray) -> list[Label]:
        """The positive class, or else the answer, and the likeliest other; of equals, the nearest."""
        ranks = {
            label: (
                label != diagnosis.positive,
                label != diagnosis.answer,
                -diagnosis.probabilities[label],
                distances[rows].min(),
            )
            for label, rows in self._rows.items()
        }
        return sorted(ranks, key=ranks.__getitem__)[:2]

    def _closest(
        self, query: FindingTable, diagnosis: Diagnosis, outcome: Label, distances: np.ndarray
    ) -> tuple[list[Precedent], bool]:
        """The answer's own precedents if it has any; otherwise those that share most findings."""
        precedents = diagnosis.precedents
        if isinstance(precedents, Precedents) and (own := precedents.closest(outcome, CASES_A_SIDE)):
            return own, True
        if diagnosis.contrast and diagnosis.contrast.outcome == outcome:
            return [diagnosis.contrast], False
        rows = self._rows[outcome]
        rows = rows[distances[rows] <= np.sort(distances[rows])[:CASES_A_SIDE].max()]
        return Precedents(self._cases, query, 0, rows, distances=distances[rows])[:CASES_A_SIDE], False

    def _cell(self, finding: str, own: Value, precedent: Precedent) -> Cell:
        table, row = self._cases.table, precedent.position
        if row < len(table) and table.ids[row] == precedent.id:
            past = table[finding].value(row)
        else:  # it comes from a member that set some cases aside
            past = next((d.past for d in precedent.differences if d.finding == finding), own)
        if isinstance(past, float) and isinstance(own, float):
            notable = abs(past - own) > self._margins[finding]
            return Cell(value_text(past), ("higher" if past > own else "lower") if notable else "")
        return Cell(value_text(past), "" if past in (own, None) else "differs")
