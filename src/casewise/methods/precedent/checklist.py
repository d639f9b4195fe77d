"""A unit's checklist as evidence: its score, and its call."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from casewise.cases.cases import Cases, Label
from casewise.cases.findings import FindingTable
from casewise.cases.opinions import REVIEW, UNDECIDED
from casewise.methods.precedent.terms import SLOPE, Landmarks
from casewise.notices import phrase
from casewise.rules.conditions import Condition, Rule
from casewise.rules.points import Item, score_text
from casewise.rules.rule_book import RuleBook


@dataclass(frozen=True)
class ChecklistTerm:
    """Counts only where all of its findings are known. Elsewhere the known ones count by themselves."""

    finding: str  # the checklist's name
    classes: tuple[Label, ...]
    positive: int
    rules: tuple[Rule, ...]
    otherwise: Label | None
    items: tuple[Item, ...]
    cutoffs: tuple[Rule, ...]
    deviation: float = 1.0  # of the score, with the sign that makes a higher one more suspicious

    @classmethod
    def of(cls, name: str, book: RuleBook, cases: Cases, positive: int) -> "ChecklistTerm":
        term = cls(name, book.classes, positive, book.rules, book.otherwise, book.items, book.cutoffs)
        design = term.design(cases.table)
        scores, calls = design[~np.isnan(design[:, 0])].T
        if not len(scores) or not np.ptp(scores):
            return term
        reassuring = (scores - scores.mean()) @ calls < -1e-9
        return replace(term, deviation=float(np.sort(scores).std()) / SLOPE * (-1 if reassuring else 1))

    @cached_property
    def book(self) -> RuleBook:
        return RuleBook(self.classes, self.rules, self.otherwise, self.items, self.cutoffs)

    @cached_property
    def conditions(self) -> list[Condition]:
        lines: tuple[Item | Rule, ...] = (*self.items, *self.rules)
        return [condition for line in lines for condition in line.conditions]

    @cached_property
    def findings(self) -> tuple[str, ...]:
        return tuple(sorted({condition.finding for condition in self.conditions}))

    def design(self, table: FindingTable) -> np.ndarray:
        judged = self.book.judge(table)
        scores = np.zeros(len(table)) if judged.low is None else judged.low
        calls = (judged.answers == self.positive) + np.isin(judged.answers, (UNDECIDED, REVIEW)) / 2
        design = np.column_stack([SLOPE * scores / self.deviation, calls])
        for name in self.findings:
            design[~table[name].known] = np.nan
        return design

    def landmarks(self, table: FindingTable, centres: np.ndarray) -> Landmarks:
        """Each score and call that a past case got."""
        design, verdicts = self.design(table), self.verdicts(table)
        rows = np.flatnonzero(~np.isnan(design[:, 0]))
        rows = rows[np.unique(design[rows], axis=0, return_index=True)[1]]
        return [(verdicts[row], design[row] - centres) for row in rows]

    def verdicts(self, table: FindingTable) -> list[str]:
        """For each case, the score or its range; without points, the call."""
        judged = self.book.judge(table)
        if judged.low is None or judged.high is None:
            return [
                phrase("says {outcome}{#a checklist}", str(self.classes[at]))
                if at >= 0
                else phrase("gives no call{#a checklist}")
                for at in judged.answers
            ]
        return [
            phrase("scores {score}{#a checklist}", score_text(*ends))
            for ends in zip(judged.low, judged.high, strict=True)
        ]
