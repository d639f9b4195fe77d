"""The values that alarm a clinician by themselves, whatever else is found."""

import numpy as np

from casewise.cases.cases import Cases
from casewise.cases.findings import UNKNOWN, FindingTable
from casewise.cases.intervals import wilson
from casewise.encoding.symbols import SymbolCoder
from casewise.learners.explain.cautions import odds_ratio

ALARMING = 2.0  # the least factor on the odds, at the low end of its interval


class WarningSigns:
    def __init__(self, cases: Cases, coder: SymbolCoder) -> None:
        self._coder = coder
        is_positive = cases.outcomes == cases.positive
        self._signs = [
            _alarming_symbols(symbols.encode(column), is_positive)
            for column, symbols in zip(cases.table, coder.findings, strict=True)
        ]

    def includes(self, finding: int, symbol: int) -> bool:
        return symbol in self._signs[finding]

    def shown_by(self, queries: FindingTable) -> list[set[int]]:
        """For each case, the findings whose value is a warning sign."""
        return [
            {finding for finding, symbol in enumerate(row) if self.includes(finding, symbol)}
            for row in self._coder.encode(queries).tolist()
        ]


def _alarming_symbols(codes: np.ndarray, is_positive: np.ndarray) -> set[int]:
    known = codes != UNKNOWN
    totals, hits = np.bincount(codes[known]), np.bincount(codes[known], is_positive[known])
    if not 0 < hits.sum() < totals.sum():
        return set()
    usual = hits.sum() / totals.sum()
    return {
        symbol
        for symbol in np.flatnonzero(hits > usual * totals).tolist()
        if odds_ratio(wilson(hits[symbol], totals[symbol])[0], usual) >= ALARMING
    }
