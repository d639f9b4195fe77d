"""Searching past cases by the number of findings that they share with a new one."""

from collections.abc import Iterator

import numpy as np

from casewise.cases.cases import Cases
from casewise.cases.findings import FindingTable
from casewise.encoding.symbols import SymbolCoder
from casewise.learners.overlap_kernel import nearest_votes, pack, shared_findings


class OverlapIndex:
    def __init__(self, cases: Cases, coder: SymbolCoder) -> None:
        self._cases, self._coder = cases, coder
        self._bits = self._pack(cases.table)

    def votes(self, queries: FindingTable, k: int) -> tuple[np.ndarray, np.ndarray]:
        """The votes of every case as close as the k-th, and how many findings that case shares."""
        cases, n_findings = self._cases, len(self._coder.findings)
        return nearest_votes(
            self._bits, cases.outcomes, len(cases.classes), self._pack(queries), len(queries), n_findings, k
        )

    def distances(self, queries: FindingTable) -> Iterator[np.ndarray]:
        """For each query in turn, how many findings differ in each past case."""
        bits = self._pack(queries)
        for row in range(len(queries)):
            yield len(self._coder.findings) - shared_findings(self._bits, len(self._cases), bits, row)

    def _pack(self, table: FindingTable) -> np.ndarray:
        return pack(self._coder.encode(table), self._coder.sizes)
