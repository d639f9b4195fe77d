"""Whether a new case is unlike any on file."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from casewise.cases.cases import Cases
from casewise.cases.findings import FindingTable
from casewise.cases.text import counted, number_text
from casewise.encoding.overlap import OverlapIndex
from casewise.encoding.symbols import SymbolCoder

SAMPLE = 500
USUAL = 0.99  # the share of past cases that count as having a neighbour
MARGIN = 0.1  # of a number's range, allowed beyond either end


@dataclass(frozen=True)
class Novelty:
    """What is usual among the past cases."""

    coder: SymbolCoder
    usual: int  # the most findings in which a case differs from its nearest
    ranges: Mapping[str, tuple[float, float]]  # of the numbers

    @classmethod
    def fit(cls, cases: Cases, shuffled: np.ndarray) -> "Novelty":
        """`shuffled` are the rows in a random order."""
        coder = SymbolCoder.fit(cases.table)
        # A past case is its own nearest, so its second nearest is what a new case would find.
        differences = _differences(
            OverlapIndex(cases, coder), coder, cases.table.take(shuffled[:SAMPLE]), k=2
        )
        ranges = {
            column.name: (float(np.nanmin(column.data)), float(np.nanmax(column.data)))
            for column in cases.table
            if column.kind == "number" and column.known.any()
        }
        return cls(coder, int(np.quantile(differences, USUAL, method="higher")), ranges)

    def warnings(self, queries: FindingTable, past: OverlapIndex) -> list[list[str]]:
        warnings: list[list[str]] = [[] for _ in range(len(queries))]
        differences = _differences(past, self.coder, queries, k=1)
        for row in np.flatnonzero(differences > self.usual):
            warnings[row].append(
                f"This case is unlike any on file: the closest differs in "
                f"{counted(differences[row], 'finding')}, where {USUAL:.0%} of past cases have another "
                f"within {self.usual}."
            )
        for name, (low, high) in self.ranges.items():
            numbers, margin = queries[name].data, MARGIN * (high - low)
            for row in np.flatnonzero((numbers < low - margin) | (numbers > high + margin)):
                warnings[row].append(
                    f"This case is unlike any on file: {name} is {number_text(numbers[row])}, and past cases "
                    f"range from {number_text(low)} to {number_text(high)}."
                )
        return warnings


def _differences(index: OverlapIndex, coder: SymbolCoder, queries: FindingTable, k: int) -> np.ndarray:
    """In how many of its known findings each query differs from its k-th nearest case."""
    known = sum(
        (queries[symbols.name].known for symbols in coder.findings if len(symbols)),
        start=np.zeros(len(queries), dtype=np.int64),
    )
    return known - index.votes(queries, k)[1]
