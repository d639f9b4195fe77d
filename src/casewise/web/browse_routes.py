"""Browsing and searching the cases and the rules."""

from dataclasses import dataclass

import numpy as np
from flask import Blueprint, render_template, request

from casewise.api.clinic.search import matching_cases, starts_a_word, terms_of
from casewise.api.clinic.track_record import Share
from casewise.api.clinic.verdicts import Verdict
from casewise.cases.cases import Cases
from casewise.errors import InputError
from casewise.rules.conditions import Rule
from casewise.web.guards import csrf
from casewise.web.layout import current_desk, paged

routes = Blueprint("browse", __name__)


@dataclass(frozen=True)
class CountedRule:
    rule: Rule
    verdict: Verdict
    share: Share  # of the cases that meet it, those with its outcome


@routes.route("/cases", methods=["GET", "POST"])
@csrf.exempt  # it only reads
def cases() -> str:
    cohort, words, refusal = current_desk().clerk.cohort(), request.form.get("words", ""), None
    try:
        rows = matching_cases(cohort, words)[::-1]
    except InputError as fault:
        rows, refusal = np.arange(0), str(fault)
    shown, paging = paged(rows.tolist())
    first = [cohort.sheet.position(str(name)) for name in (cohort.study.id, cohort.study.outcome.column)]
    order = list(dict.fromkeys([*first, *range(len(cohort.sheet.names))]))
    return render_template(
        "cases.html",
        refusal=refusal,
        words=words,
        paging=paging,
        counts=zip(cohort.cases.classes, cohort.cases.take(rows).class_counts.tolist(), strict=True),
        columns=[cohort.sheet.names[at] for at in order],
        rows=[[cells[at] for at in order] for cells in cohort.sheet.take(np.array(shown, dtype=int)).rows()],
    )


@routes.route("/rules", methods=["GET", "POST"])
@csrf.exempt  # it only reads
def rules() -> str:
    adviser, words = current_desk().adviser(), request.form.get("words", "")
    tests = [starts_a_word(term.replace("=", "is")) for term in terms_of(words)]
    shown, paging = paged(
        [rule for rule in adviser.models.rules if all(test(_spoken(rule)) for test in tests)]
    )
    return render_template(
        "rules.html",
        words=words,
        paging=paging,
        rules=[_counted(rule, adviser.cases) for rule in shown],
        revision=adviser.revision,
        model_text=adviser.models.model.summary().text,
        checklists=adviser.stored.checklists,
    )


def _spoken(rule: Rule) -> str:
    return " and ".join([*(condition.in_words() for condition in rule.conditions), rule.outcome])


def _counted(rule: Rule, cases: Cases) -> CountedRule:
    outcomes = cases.outcomes[rule.covers(cases.table)]
    share = Share(int((outcomes == cases.classes.index(rule.outcome)).sum()), len(outcomes))
    return CountedRule(rule, Verdict.of(rule.outcome, "answered", cases.positive_label), share)
