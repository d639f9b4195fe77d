"""The penalised logistic model whose coefficients are the findings' evidence."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from casewise.cases.cases import Cases
from casewise.cases.findings import FindingTable
from casewise.cases.folds import class_order, shuffled_rows
from casewise.learners.precedent.ridge import ridge_path
from casewise.learners.precedent.terms import Term, terms_of

MOST_CASES = 50_000  # more would not move a coefficient, only fill memory
MOST_CELLS = 2_000_000  # cases times terms


@dataclass(frozen=True)
class EvidenceModel:
    """Log odds as a sum over terms.

    Each design column is centred on the cases where it is known, and an unknown takes the centre. So an
    unknown has no evidence, and the pattern of blanks cannot be learned. With two classes there is one
    output, the log odds of the second; with more, an output a class.
    """

    terms: tuple[Term, ...]
    centres: tuple[np.ndarray, ...]
    coefficients: tuple[np.ndarray, ...]  # for each term, a row a design column and a column an output
    intercepts: np.ndarray
    present: np.ndarray  # which classes had any case

    def evidence(self, table: FindingTable) -> Iterator[np.ndarray]:
        """For each term, a row a case and a column an output; NaN where the finding is unknown."""
        return map(np.matmul, centred(self.terms, self.centres, table), self.coefficients)

    def probabilities(self, table: FindingTable, blocks: Iterable[np.ndarray] | None = None) -> np.ndarray:
        """`blocks` are the table's `centred` columns, for a caller that tries many models on it."""
        scores = np.tile(self.intercepts, (len(table), 1))
        for evidence in self.evidence(table) if blocks is None else map(np.matmul, blocks, self.coefficients):
            np.add(scores, evidence, out=scores, where=~np.isnan(evidence))
        if scores.shape[1] == 1:
            scores = np.hstack([np.zeros_like(scores), scores])
        return softmax(np.where(self.present, scores, -np.inf), axis=1)


class EvidenceFitter:
    """Fits the model to one set of cases under many penalties."""

    def __init__(self, cases: Cases) -> None:
        self._terms = terms_of(cases.table)
        self._present = cases.class_counts > 0
        self._order = class_order(cases)[: self._present.sum()]
        sample = cases.take(
            _sample(cases, min(MOST_CASES, max(2000, MOST_CELLS // max(len(self._terms), 1))))
        )
        self._outcomes = np.argsort(class_order(cases))[sample.outcomes]
        self._centres, blocks = [], []
        for term in self._terms:
            block = term.design(sample.table[term.finding])
            self._centres.append(np.nansum(block, axis=0) / max(np.isfinite(block[:, 0]).sum(), 1))
            blocks.append(np.nan_to_num(block - self._centres[-1]))
        self._widths = [block.shape[1] for block in blocks]
        self._design = np.hstack([*blocks, np.zeros((len(sample), 1))])  # never without a column
        self._strengths = np.array([_strength(block, self._outcomes) for block in blocks])

    def blocks(self, table: FindingTable) -> list[np.ndarray]:
        return [*centred(self._terms, self._centres, table)]

    def fit(self, penalties: Sequence[float], focus: float) -> Iterator[EvidenceModel]:
        """A model for each penalty. With `focus`, terms that say little alone are penalised more."""
        strengths = self._strengths**focus
        strengths *= np.sqrt(len(strengths) / (strengths @ strengths or 1))
        scales = np.append(np.repeat(strengths, self._widths), 0)
        for solution in ridge_path(self._design * scales, self._outcomes, penalties):
            rows = self._by_output(solution * np.append(scales, 1)[:, np.newaxis])
            coefficients = np.split(rows, np.cumsum(self._widths, dtype=int))[:-1]
            yield EvidenceModel(
                self._terms, tuple(self._centres), tuple(coefficients), rows[-1], self._present
            )

    def _by_output(self, rows: np.ndarray) -> np.ndarray:
        """From the solver's classes, which are in an order that no spelling affects, to ours."""
        if rows.shape[1] == 1:
            rows = np.hstack([-rows / 2, rows / 2])
        by_class = np.zeros((len(rows), len(self._present)))
        by_class[:, self._order] = rows
        return np.diff(by_class, axis=1) if len(self._present) == 2 else by_class


def centred(
    terms: Sequence[Term], centres: Sequence[np.ndarray], table: FindingTable
) -> Iterator[np.ndarray]:
    return (term.design(table[term.finding]) - centre for term, centre in zip(terms, centres, strict=True))


def _sample(cases: Cases, size: int) -> np.ndarray:
    """Random rows, with every class that has a case."""
    rows = shuffled_rows(cases)
    firsts = np.unique(cases.outcomes[rows], return_index=True)[1]
    return rows[np.union1d(np.arange(min(size, len(rows))), firsts)]


def _strength(block: np.ndarray, outcomes: np.ndarray) -> float:
    """How much a term says alone: the root of its best column's chi-squared for the classes."""
    indicators = np.eye(outcomes.max() + 1)[outcomes]
    between = ((indicators.T @ block) ** 2 / indicators.sum(axis=0)[:, np.newaxis]).sum(axis=0)
    return float(np.sqrt((between / (block.var(axis=0) + 1e-12)).max() + 1e-6))
