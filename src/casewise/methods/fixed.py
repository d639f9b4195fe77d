"""What answers before a unit has cases to learn from: its checklist as it is written, or nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from casewise.cases.cases import Cases
from casewise.cases.findings import UNKNOWN, Column, FindingTable, Level
from casewise.cases.opinions import NO_OPINION, REVIEW, UNDECIDED, Opinions, are_cleared
from casewise.cases.text import find, is_slip_for, spelling_key, suggestion
from casewise.diagnosis.account import Explanation
from casewise.diagnosis.diagnosis import Diagnosis
from casewise.methods.core.aim import Aim
from casewise.methods.core.base import Learner, Summary, with_parameters
from casewise.methods.discovery.card.checklist import item_sentences
from casewise.methods.explain.cautions import FEW_POSITIVES, sign_caution
from casewise.methods.explain.warning_signs import declared_signs
from casewise.notices import Notice, phrase
from casewise.rules.conditions import Condition, Rule
from casewise.rules.points import Item, items_met, score_text
from casewise.rules.rule_book import RuleBook
from casewise.rules.rule_file import read_rules


class FixedMethod(Learner):
    """Its answers do not come from past cases. It states no risk, as nothing would support one."""

    needs_cases = gives_risk = False
    allows_for_unknowns = True

    def _without_risks(self, answers: np.ndarray) -> Opinions:
        return Opinions(np.full((len(answers), len(self.training_.classes)), np.nan), answers)

    def verdicts(self, queries: FindingTable) -> list[Diagnosis]:
        return [replace(own, cautions=(*sign_caution(own), *own.cautions)) for own in self.explain(queries)]

    def with_changes(self, queries: FindingTable, verdicts: Sequence[Diagnosis]) -> list[Diagnosis]:
        return [*verdicts]

    def finish_fitting(self, to_diagnose: bool = True) -> None:
        """Nothing is left to fit."""


@with_parameters
class Collector(FixedMethod):
    """Has no opinion of any case, so that a casebook can collect cases before it can answer."""

    method_name = "collect"

    pos_label: Any = None

    def _fit(self, cases: Cases) -> None:
        self.training_, self.warning_signs_ = (
            replace(self.training_, table=self.training_.table.select(())),
            (),
        )

    def _assess(self, queries: FindingTable) -> Opinions:
        return self._without_risks(np.full(len(queries), NO_OPINION))

    def explain(self, queries: FindingTable, as_assessed: bool = False) -> list[Diagnosis]:
        why = (Notice("This casebook only collects cases so far."),)
        return [replace(diagnosis, grounds=why) for diagnosis in super().explain(queries)]


@with_parameters
class FixedChecklist(FixedMethod):
    """Answers as a rule file does, but clears no case that its unassessed findings could make suspicious."""

    method_name = "checklist"

    rules: str = ""
    title: str = "checklist"
    pos_label: Any = None

    @property
    def name(self) -> str:
        return self.title

    def _fit(self, cases: Cases) -> None:
        book = read_rules(self.rules, cases, self.title)
        self.rules_, self.otherwise_ = book.rules, book.otherwise
        self.items_, self.cutoffs_ = book.items, book.cutoffs
        self._prepare()
        lines: list[Item | Rule] = [*sorted(book.items, key=lambda item: -abs(item.points)), *book.rules]
        tested = [condition for line in lines for condition in line.conditions]
        names = dict.fromkeys(condition.finding for condition in tested)
        no_rows = self.training_.table
        read = FindingTable(tuple(_with_values(no_rows[name], tested) for name in names), no_rows.ids)
        ranges = {column.name: (-np.inf, np.inf) for column in read if column.kind == "number"}
        self.training_ = replace(self.training_, table=read, ranges=ranges)
        self.warning_signs_ = tuple(sign for finding in read.findings for sign in declared_signs(finding))

        answers = self.advise(cases.table).answers
        judged = book.judge(self._readable(cases.table)).answers
        # A row for each class that the checklist itself answers, and a column for each true class.
        self.counts_ = np.zeros((len(cases.classes),) * 2, dtype=np.int64)
        np.add.at(self.counts_, (judged[judged >= 0], cases.outcomes[judged >= 0]), 1)
        ill, spoken = cases.outcomes == cases.positive, (judged >= 0) | (judged == REVIEW)
        # A few cases can show no skill in any checklist, so they do not overrule it.
        if min((ill & spoken).sum(), (~ill & spoken).sum()) >= FEW_POSITIVES:
            self._doubt_skill(1.0 - are_cleared(answers, cases.positive)[spoken], ill[spoken])

    def _prepare(self) -> None:
        training = self.training_
        self._book = RuleBook(training.classes, self.rules_, self.otherwise_, self.items_, self.cutoffs_)
        self._alarms = [Item(1, r.conditions) for r in self.rules_ if r.outcome == training.positive_label]

    def summary(self) -> Summary:
        return Summary(str(self._book))

    def assess(self, queries: FindingTable) -> Opinions:
        return self.advise(queries)

    def _assess(self, queries: FindingTable) -> Opinions:
        """A score that is still a range is proposed as low, for the rule of clearing to refuse."""
        judged = self._book.judge(self._readable(queries))
        is_a_range = (judged.answers == UNDECIDED) & (judged.low != judged.high)
        assert self.training_.positive is not None
        return self._without_risks(np.where(is_a_range, 1 - self.training_.positive, judged.answers))

    def _trust(self, queries: FindingTable, risks: np.ndarray, aim: Aim) -> tuple[np.ndarray, np.ndarray]:
        table = self._readable(queries)
        is_settled = are_cleared(self._book.judge(table).answers, self.training_.positive)
        for alarm in self._alarms:
            is_settled &= ~alarm.covers(table, unknown=True)
        return is_settled, risks

    def _readable(self, queries: FindingTable) -> FindingTable:
        """A value that is not on the form may be a slip for one that scores, so it counts as not assessed."""
        columns = []
        for known in self.training_.table:
            column = queries[known.name]
            if column.kind in ("symbol", "set"):
                is_strange = column.spread([bool(_strangers(v, known)) for v in column.levels], False, bool)
                column = replace(column, data=np.where(is_strange, UNKNOWN, column.data))
            columns.append(column)
        return FindingTable(tuple(columns), queries.ids)

    def explain(self, queries: FindingTable, as_assessed: bool = False) -> list[Diagnosis]:
        explained = []
        for row, diagnosis in enumerate(super().explain(self._readable(queries))):
            strange = (
                Notice("not-on-the-form", word, known.name, suggestion(word, known.words))
                for known in self.training_.table
                if known.kind in ("symbol", "set")
                for word in _strangers(queries[known.name].value(row), known)
            )
            if diagnosis.objection:  # whatever it is, more findings are what is missing
                diagnosis = replace(diagnosis, objection="no skill", little_known=True)
            if not diagnosis.assessed:
                diagnosis = replace(diagnosis, grounds=(Notice("No finding of the checklist is assessed."),))
            # The findings are in the order of their points.
            wanted = diagnosis.unassessed if diagnosis.little_known or not diagnosis.assessed else ()
            explained.append(
                replace(diagnosis, cautions=(*strange, *diagnosis.cautions), worth_assessing=wanted)
            )
        return explained

    def _explain(self, queries: FindingTable, opinions: Opinions) -> Iterator[Explanation]:
        judged, met = self._book.judge(queries), items_met(self.items_, queries)
        coverage = self._book.index.over(queries)
        for row, answer in enumerate(judged.answers.tolist()):
            rules = (self.rules_[at] for at in coverage.rules_met(row))
            grounds = [
                Notice("It meets a rule for {outcome}: {conditions:and}.", r.outcome, r.conditions)
                for r in rules
            ]
            if judged.low is not None and judged.high is not None:
                score = Notice("Its score is {score}.", score_text(judged.low[row], judged.high[row]))
                grounds += [score, *self._cutoff_sentences(), *item_sentences(self.items_, met[row])]
            fields: Explanation = {
                "grounds": (*grounds,) or (Notice("It meets no rule."),),
                "illustrative": True,
            }
            if answer >= 0 and answer == opinions.answers[row] and self.counts_[answer].any():
                fields["support"] = self._by_class(self.counts_[answer])
            yield fields

    def _cutoff_sentences(self) -> Iterator[Notice]:
        for cutoff in self.cutoffs_:
            tests = [test.notice.with_parts(finding=phrase("score")) for test in cutoff.conditions]
            yield Notice("The checklist says {outcome} if the {conditions:and}.", cutoff.outcome, tests)


def _with_values(column: Column, tested: Sequence[Condition]) -> Column:
    """With the values of the study, the rules and the cases, but for those of cases that look mistyped."""
    if column.kind == "number":
        return column
    finding = column.finding
    own = (condition.value for condition in tested if condition.finding == finding.name)
    named = [word for value in own for word in (value if isinstance(value, tuple) else (value,))]
    stated = [*finding.values, *finding.raises, *finding.lowers, *named]
    met = (word for word in column.words if not any(is_slip_for(word, other) for other in stated))
    words = {spelling_key(word): word for word in (*met, *stated)}.values()
    return replace(column, levels=tuple((word,) if column.kind == "set" else word for word in words))


def _strangers(value: Level | float | None, known: Column) -> list[str]:
    words = value if isinstance(value, tuple) else (value,) if isinstance(value, str) else ()
    return [word for word in words if find(word, known.words) is None]
