"""Browsing and searching the saved consults, the cases and the rules."""

from dataclasses import dataclass

import numpy as np
from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from casewise.api.clinic.adviser import Adviser
from casewise.api.clinic.search import find_cases, find_rules
from casewise.api.clinic.track_record import ALL
from casewise.api.clinic.verdicts import Verdict
from casewise.api.clinic.work_list import WORK, work_list
from casewise.cases.opinions import REVIEW
from casewise.cases.text import spelling_key
from casewise.notices import Notice
from casewise.rules.conditions import Rule
from casewise.web.access import acting_name
from casewise.web.base import flash_warnings, go_to
from casewise.web.language import reader
from casewise.web.layout import consults_at, currently_served, paged, record_words

routes = Blueprint("browse", __name__)
KEPT_CHARACTERS = 2000  # more than a search may have, so that a long one is still refused
FIRST_OF_PART = {"cancers": 5, "visit": 20, "result": 20}  # on the work list; the rest are a click away


@routes.route("/consults", methods=["GET", "POST"])
def consults() -> ResponseReturnValue:
    if request.method == "POST":
        return to_results()
    typed = searched_words()
    with currently_served().index.current() as lists:
        parts = [lists.lines(WORK, "open"), lists.lines(WORK, "ended"), lists.lines(ALL, "confirmed")]
        if key := spelling_key(typed):
            parts = [[line for line in part if key in line.id or key in line.patient] for part in parts]
        lines, paging = paged([line for part in parts for line in reversed(part)])
        count = len(parts[0])
    shown = consults_at(lines)
    return render_template(
        "consults.html",
        typed=typed,
        paging=paging,
        waiting=count,
        awaiting=[consult for consult in shown if consult.record.due],
        ended=[consult for consult in shown if not (consult.record.due or consult.record.confirmed)],
        confirmed=[consult for consult in shown if consult.record.confirmed],
        words=record_words(),
        wordings=currently_served().wordings(),
    )


@routes.get("/work-list")
def work() -> str:
    with currently_served().index.current() as lists:
        parts = work_list(lists)
    if (part := request.args.get("part", "")) in parts:
        lines, paging = paged(parts[part].lines)
        shown = {part: lines}
    else:
        shown, paging = {name: own.lines[: FIRST_OF_PART[name]] for name, own in parts.items()}, None
        if not shown["cancers"]:
            del shown["cancers"]
    return render_template(
        "work_list.html",
        parts=parts,
        shown={name: consults_at(lines) for name, lines in shown.items()},
        paging=paging,
        words=record_words(),
        wordings=currently_served().wordings(),
    )


@dataclass(frozen=True)
class CountedRule:
    rule: Rule
    verdict: Verdict
    agreeing: int  # the cases that meet it and have its outcome
    meeting: int


@routes.route("/cases", methods=["GET", "POST"])
def cases() -> ResponseReturnValue:
    if request.method == "POST":
        return to_results()
    (cohort, numbers), typed, words = currently_served().cases(), searched_words(), record_words()
    found = find_cases(cohort, words.names, typed, reader())
    shown, paging = paged(found.positions[::-1].tolist())
    sheet = cohort.sheet.take(cohort.rows[shown] - 1)
    columns = [n for n in dict.fromkeys([cohort.study.outcome.column, *sheet.names]) if n != cohort.study.id]
    cells = [[words.cell(name, text) for text in sheet[name].texts()] for name in columns]
    counts = np.bincount(cohort.cases.outcomes[found.positions], minlength=len(cohort.cases.classes))
    return render_template(
        "cases.html",
        typed=typed,
        found=found,
        paging=paging,
        names=words.names,
        counts=zip(cohort.cases.classes, counts.tolist(), strict=True),
        columns=[str(cohort.study.id), *columns],
        rows=zip(
            [numbers[row] for row in shown],
            cohort.cases.table.ids[shown],
            zip(*cells, strict=True),
            strict=True,
        ),
    )


@routes.route("/rules", methods=["GET", "POST"])
def rules() -> ResponseReturnValue:
    if request.method == "POST":
        return to_results()
    adviser, typed = currently_served().adviser(), searched_words()
    models = adviser.in_use.models
    found = find_rules(models.rules, adviser.cases, adviser.model_names, typed, reader())
    shown, paging = paged(found.positions.tolist())
    return render_template(
        "rules.html",
        typed=typed,
        found=found,
        paging=paging,
        names=adviser.model_names,
        rules=[_counted(models.rules[at], adviser) for at in shown],
        revision=adviser.revision,
        model_text=models.model.summary().text,
        card=getattr(models.others.get("points"), "book", None),
        checklists=adviser.in_use.checklists,
        review=Verdict.of_code(REVIEW, adviser.cases, adviser.names),
        checklist_texts=adviser.in_use.checklist_texts,
        words=record_words(),
    )


def _counted(rule: Rule, adviser: Adviser) -> CountedRule:
    cases = adviser.cases
    outcomes, code = cases.outcomes[rule.covers(cases.table)], cases.classes.index(rule.outcome)
    agreeing = int((outcomes == code).sum())
    return CountedRule(rule, Verdict.of_code(code, cases, adviser.names), agreeing, len(outcomes))


def to_results() -> ResponseReturnValue:
    """A posted search gets an address with a random key, so that Back works and no patient is in it."""
    words = request.form.get("words", "").strip()[:KEPT_CHARACTERS]
    key = currently_served().searches.put(acting_name(), words) if words else None
    return go_to(str(request.endpoint), search=key)


def searched_words() -> str:
    key = request.args.get("search")
    words = currently_served().searches.get(acting_name(), key) if key else ""
    if words is None:
        flash_warnings([Notice("That search is no longer kept, so everything is listed.")])
    return words or ""
