"""Whether a new case is unlike any on file."""

import numpy as np

from casewise.cases.cases import Cases
from casewise.cases.findings import FindingTable
from casewise.cases.folds import shuffled_rows
from casewise.cases.text import counted, number_text
from casewise.encoding.overlap import OverlapIndex
from casewise.encoding.symbols import SymbolCoder

SAMPLE = 500
USUAL = 0.99  # the share of past cases that count as having a neighbour
MARGIN = 0.1  # of a number's range, allowed beyond either end


class Novelty:
    def __init__(self, cases: Cases) -> None:
        self._coder = SymbolCoder.fit(cases.table)
        self._index = OverlapIndex(cases, self._coder)
        sample = cases.table.take(shuffled_rows(cases)[:SAMPLE])
        # A past case is its own nearest, so its second nearest is what a new case would find.
        self._usual = int(np.quantile(self._differences(sample, k=2), USUAL, method="higher"))
        self._ranges = {
            column.name: (np.nanmin(column.data), np.nanmax(column.data))
            for column in cases.table
            if column.kind == "number" and column.known.any()
        }

    def warnings(self, queries: FindingTable) -> list[list[str]]:
        warnings: list[list[str]] = [[] for _ in range(len(queries))]
        differences = self._differences(queries, k=1)
        for row in np.flatnonzero(differences > self._usual):
            warnings[row].append(
                f"This case is unlike any on file: the closest differs in "
                f"{counted(differences[row], 'finding')}, where {USUAL:.0%} of past cases have another "
                f"within {self._usual}."
            )
        for name, (low, high) in self._ranges.items():
            numbers, margin = queries[name].data, MARGIN * (high - low)
            for row in np.flatnonzero((numbers < low - margin) | (numbers > high + margin)):
                warnings[row].append(
                    f"This case is unlike any on file: {name} is {number_text(numbers[row])}, and past cases "
                    f"range from {number_text(low)} to {number_text(high)}."
                )
        return warnings

    def _differences(self, queries: FindingTable, k: int) -> np.ndarray:
        """In how many of its known findings each query differs from its k-th nearest case."""
        known = sum(
            (queries[symbols.name].known for symbols in self._coder.findings if len(symbols)),
            start=np.zeros(len(queries), dtype=np.int64),
        )
        return known - self._index.votes(queries, k)[1]
