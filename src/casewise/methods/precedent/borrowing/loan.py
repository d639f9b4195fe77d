"""A lender's model, as it answers for the unit's findings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
from scipy.special import logit, ndtri

from casewise.cases.findings import UNKNOWN, Column, Finding, FindingTable, Value
from casewise.cases.opinions import are_cleared
from casewise.methods.precedent.borrowing.matching import Match
from casewise.methods.precedent.design import DesignLayout
from casewise.methods.precedent.patterns import by_pattern
from casewise.methods.precedent.shared.document import SharedFile, parse_shared
from casewise.methods.precedent.shared.model import SharedModel
from casewise.methods.precedent.shared.table import SharedTerm
from casewise.rules.conditions import Condition

AMPLE = 50  # cases of its rarer outcome. More add ever less to a lender's weight, since units differ.
LOGISTIC_DEVIATION = np.pi / np.sqrt(3)
NAMELESS = "\0"  # a value that no shared model has


@dataclass(frozen=True, eq=False)
class Lender:
    name: str  # who made it, or else its file's name
    file: SharedFile
    model: SharedModel

    @cached_property
    def log_odds(self) -> float:
        return float(logit(self.file.about.positives / self.file.about.cases))

    @cached_property
    def worth(self) -> float:
        rarer = min(self.file.about.positives, self.file.about.cases - self.file.about.positives)
        return rarer / (rarer + AMPLE)


@lru_cache(maxsize=8)  # each fold of a validation reads the same files
def read_lender(text: str, source: str) -> Lender:
    file = parse_shared(text, source)
    return Lender(file.about.made_by or source, file, SharedModel.of(file))


def lent_log_odds(lenders: Sequence[Lender]) -> float:
    return float(np.average([one.log_odds for one in lenders], weights=[one.worth for one in lenders]))


@dataclass(frozen=True, eq=False)
class LentTerm:
    """A lender's term, read off one of the unit's findings."""

    match: Match
    theirs: SharedTerm

    @property
    def finding(self) -> str:
        return self.match.ours

    def design(self, column: Column) -> np.ndarray:
        return self.theirs.design(self.match.translated(column, self.theirs.asked))

    def describe(self, value: Value) -> Value:
        return value

    def conditions(self, value: Value) -> list[Condition]:
        if isinstance(value, float):
            return [Condition(self.finding, ">=", value), Condition(self.finding, "<=", value)]
        return [Condition(self.finding, "=", value)]


@dataclass(frozen=True, eq=False)
class Offer:
    """What a lender says of one pattern. Its scores are log odds, less those of its prevalence."""

    findings: frozenset[str]  # of the unit, that it weighs
    used: np.ndarray  # which of the loan's terms those are
    coefficients: np.ndarray
    base: float  # the score of an average case
    low: float  # its threshold
    sensitivity: float  # that this keeps
    cancers: int  # that it was set on
    deviation: float  # of their scores
    has_skill: bool
    worth: float  # its weight beside other lenders, before any own case
    scores: np.ndarray  # of the unit's cases, by those of the pattern's findings that each has

    def threshold(self, sensitivity: float) -> float:
        """Its own, unless more is asked. Then the cancers' scores are taken to have a long tail."""
        if sensitivity <= self.sensitivity:
            return self.low
        normal = ndtri(sensitivity) - ndtri(self.sensitivity)
        logistic = (logit(sensitivity) - logit(self.sensitivity)) / LOGISTIC_DEVIATION
        return self.low - self.deviation * max(normal, logistic)


class Loan:
    """A pattern here says which of its matches are known."""

    def __init__(self, lender: Lender, matches: tuple[Match, ...], own: FindingTable) -> None:
        self.lender, self.matches, theirs = lender, matches, lender.model.layout_
        self._places = [lender.file.order.index(match.theirs) for match in matches]
        self._columns = np.concatenate([np.r_[theirs.spans[at]] for at in self._places])
        terms = tuple(map(LentTerm, matches, [theirs.terms[at] for at in self._places]))  # type: ignore[arg-type]
        self.layout = DesignLayout(terms, theirs.widths[self._places], theirs.centres[self._columns])  # type: ignore[arg-type]
        self.own_matrix, self.own_known = self.layout.encode(own)

    def _theirs(self, pattern: np.ndarray) -> np.ndarray:
        known = np.zeros(len(self.lender.file.order), dtype=bool)
        known[self._places] = pattern
        return known

    def offer(self, pattern: np.ndarray, size: int) -> Offer:
        """The unit's first `size` cases are scored."""
        lender, theirs = self.lender, self._theirs(pattern)
        table, aim, scores = lender.model.table_, lender.model.aim, np.empty(size)
        for known, rows in by_pattern(self.own_known[:, :size] & pattern[:, np.newaxis]):
            own = table.weights(self._theirs(known))
            scores[rows] = own.coefficients[self._columns] @ self.own_matrix[:, rows] + own.intercept
        weights, (_, deviation, cancers) = table.weights(theirs), table.cancers(theirs)
        used = weights.terms[self._places]
        return Offer(
            findings=frozenset(
                match.ours for match, is_used in zip(self.matches, used, strict=True) if is_used
            ),
            used=used,
            coefficients=weights.coefficients[self._columns],
            base=weights.intercept - lender.log_odds,
            low=float(logit(table.cutoffs(theirs, aim).low)) - lender.log_odds,
            sensitivity=lender.file.aim.sensitivity,
            cancers=cancers,
            deviation=deviation,
            has_skill=table.has_skill(theirs, aim),
            worth=lender.worth * float(np.clip(deviation, 0.1, 1.5)),  # scores that hardly vary tell little
            scores=scores - lender.log_odds,
        )

    def clears(self, queries: FindingTable, strange: Sequence[tuple[str, str]]) -> np.ndarray:
        """The lender's own verdicts, if it takes these values of the unit's findings as its most alarming."""
        model, blanks = self.lender.model, np.full(len(queries), UNKNOWN, dtype=np.int32)
        columns = {
            own.name: replace(own, data=np.full(len(queries), np.nan) if own.kind == "number" else blanks)
            for own in model.training_.table
        }
        for match in self.matches:
            theirs = columns[match.theirs].finding
            stand_ins = {word: self._most_alarming(theirs) for name, word in strange if name == match.ours}
            widened = replace(match, values={**match.values, **stand_ins}) if match.values else match
            columns[match.theirs] = widened.translated(queries[match.ours], theirs)
        answers = model.advise(FindingTable(tuple(columns.values()), queries.ids)).answers
        return are_cleared(answers, model.training_.positive)

    def _most_alarming(self, theirs: Finding) -> str:
        """A shared model has a weight for any value that it does not name, except on a scale."""
        if theirs.kind != "order":
            return NAMELESS
        usual = self.lender.model.alternatives_
        return str(usual.values[usual.alarming[usual.positions[theirs.name]]])

    def margins(self, pattern: np.ndarray, matrix: np.ndarray) -> np.ndarray:
        theirs = np.zeros((len(self.lender.model.layout_.centres), matrix.shape[1]))
        theirs[self._columns] = matrix
        return self.lender.model.table_.margins(self._theirs(pattern), theirs)
