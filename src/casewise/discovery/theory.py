"""A lazy domain theory: LID's explanations, kept as rules (Armengol and Puig 2011, section 5)."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from casewise.cases.cases import Cases
from casewise.cases.conditions import Rule
from casewise.cases.findings import UNKNOWN, FindingTable
from casewise.cases.precedents import Precedents
from casewise.discovery.rule_learner import RuleLearner
from casewise.encoding.symbols import SymbolCoder
from casewise.errors import warn
from casewise.learners.lid import Descriptions, LIDClassifier
from casewise.learners.opinions import Opinions
from casewise.learners.overlap import OverlapIndex
from casewise.learners.parameters import require_one_of

NEIGHBOURS = 3  # as in `knn`


class LazyTheoryClassifier(RuleLearner):
    """Runs LID on each training case with that case left out, and keeps the descriptions that were right.

    A new case that meets rules of one class gets it; of several, it is undecided; of none, no opinion. The
    classes whose rules it meets share the probability equally.

    Parameters
    ----------
    min_support, first
        As for `LIDClassifier`.
    combined : bool
        Make it the theory of `either`: a positive case that only `knn` catches also gives a rule, of what it
        shares with all of its positive neighbours. Such a rule may have past cases against it.
    pos_label : optional
        The class that must not be missed.

    Attributes
    ----------
    rules_ : list of Rule
        Those with most cases behind them come first. Conditions are in the order of the findings' names.
    """

    method_name = "theory"

    def __init__(
        self,
        min_support: int = 1,
        first: Sequence[str] | None = None,
        combined: bool = False,
        pos_label: Any = None,
    ) -> None:
        self.min_support = min_support
        self.first = first
        self.combined = combined
        self.pos_label = pos_label

    def _fit(self, cases: Cases) -> None:
        require_one_of("combined", self.combined, (False, True))
        lid = LIDClassifier(self.min_support, first=self.first).fit_cases(cases)
        ends = lid.describe_left_out()
        agreeing = ends.counts[np.arange(len(cases)), cases.outcomes]
        right = np.flatnonzero(agreeing == ends.counts.sum(axis=1))
        patterns, outcomes, support = ends.required(right), cases.outcomes[right], agreeing[right]
        if self.combined and cases.positive is None:
            warn("The combined theory needs pos_label to favour a class. Without it, the rules are LID's.")
        elif self.combined:
            for_knn = np.array([*_shared_with_neighbours(cases, lid.coder_, ends)], dtype=patterns.dtype)
            patterns = np.vstack([patterns, for_knn.reshape(-1, patterns.shape[1])])
            outcomes = np.append(outcomes, np.full(len(for_knn), cases.positive))
            support = np.append(support, np.zeros(len(for_knn), dtype=support.dtype))
        self.rules_ = _distinct_rules(patterns, outcomes, support, lid.coder_, cases)
        self.otherwise_ = None

    def _assess(self, queries: FindingTable) -> Opinions:
        return Opinions.from_votes(self.book.classes_met(queries))

    def _explain(self, queries: FindingTable, opinions: Opinions) -> Iterator[dict[str, Any]]:
        new, past = self.book.index.over(queries), self.book.index.over(self.cases_.table)
        for row, answer in enumerate(opinions.answers):
            met = new.rules_met(row)
            fields: dict[str, Any] = {"reasons": self._reasons(met)}
            if len(met):
                behind = np.unique(np.concatenate([past.cases_meeting(rule) for rule in met]))
                fields["precedents"] = Precedents(self.cases_, queries, row, behind)
            if answer >= 0:
                fields["conditions"] = self.rules_[met[0]].conditions
                outcomes = self.cases_.outcomes[past.cases_meeting(met[0])]
                fields["support"] = self._by_class(np.bincount(outcomes, minlength=len(self.classes_)))
            yield fields


def _shared_with_neighbours(cases: Cases, coder: SymbolCoder, ends: Descriptions) -> Iterator[np.ndarray]:
    """For each positive case that `knn` catches and LID does not, the codes common to its positive neighbours."""
    is_positive = cases.outcomes == cases.positive
    missed = np.flatnonzero(is_positive & (Opinions.from_votes(ends.counts).answers != cases.positive))
    index = OverlapIndex(cases, coder)
    # No case is nearer to a case than itself, so leaving it out is asking for one more and dropping its vote.
    votes, shared = index.votes(cases.table.take(missed), min(NEIGHBOURS + 1, len(cases)))
    votes[:, cases.positive] -= 1
    caught = Opinions.from_votes(votes).answers == cases.positive
    reaches = len(coder.findings) - shared[caught]
    for reach, distances in zip(reaches, index.distances(cases.table.take(missed[caught])), strict=True):
        codes = ends.codes[is_positive & (distances <= reach)]
        common = np.where((codes == codes[0]).all(axis=0), codes[0], UNKNOWN)
        if (common != UNKNOWN).any():
            yield common


def _distinct_rules(
    patterns: np.ndarray, outcomes: np.ndarray, support: np.ndarray, coder: SymbolCoder, cases: Cases
) -> list[Rule]:
    """A pattern has a code for each finding that it requires, and `UNKNOWN` for the others."""
    # Big-endian, so that rows sort as bytes in the same order on every machine.
    rows = np.ascontiguousarray(patterns, dtype=">i2").view(f"V{2 * patterns.shape[1]}").ravel()
    distinct = np.unique(rows, return_index=True)[1]
    distinct = distinct[np.argsort(-support[distinct], kind="stable")]
    patterns = patterns[distinct]
    conditions = [symbols.condition(code) for symbols in coder.findings for code in range(len(symbols))]
    numbers = (patterns + np.cumsum(coder.sizes) - coder.sizes)[patterns != UNKNOWN]
    used = [conditions[number] for number in numbers.tolist()]
    ends = np.cumsum((patterns != UNKNOWN).sum(axis=1)).tolist()
    return [
        Rule(tuple(used[start:end]), cases.classes[outcome])
        for start, end, outcome in zip([0, *ends], ends, outcomes[distinct].tolist(), strict=False)
    ]
