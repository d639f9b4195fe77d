"""The study's `[compare]` entries as answers: calls on record in the table, and the unit's own rules."""

from dataclasses import dataclass

import numpy as np

from casewise.discovery.rule_file import read_rule_file
from casewise.learners.opinions import NO_OPINION
from casewise.reading.cohort import Cohort


@dataclass(frozen=True, eq=False)
class Comparator:
    """An entry a case. A call that is not on record is left out; rules that give no answer are counted."""

    answers: np.ndarray
    scores: np.ndarray  # NaN where there is none
    present: np.ndarray


def read_comparators(cohort: Cohort) -> dict[str, Comparator]:
    cases, comparators = cohort.cases, {}
    unscored = np.full(len(cases), np.nan)
    for name, entry in cohort.study.compare.items():
        if entry.rules is not None:
            judged = read_rule_file(cohort.folder / entry.rules, cases).judge(cases.table)
            scores = (
                unscored if judged.low is None else np.where(judged.low == judged.high, judged.low, np.nan)
            )
            comparators[name] = Comparator(judged.answers, scores, np.ones(len(cases), dtype=bool))
        elif name in cohort.comparators and cases.positive is not None:
            column = cohort.comparators[name]
            answers = np.array([1 - cases.positive, cases.positive, NO_OPINION])[column.calls]
            scores = unscored if column.scores is None else column.scores
            comparators[name] = Comparator(answers, scores, column.calls >= 0)
    return comparators
