"""Saved consults: confirming them, and how they turned out."""

from collections.abc import Callable

import numpy as np
from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from casewise.api.clinic.track_record import track_record
from casewise.api.clinic.verdicts import Verdict
from casewise.cases.findings import Finding
from casewise.cases.text import find, spelling_key
from casewise.errors import InputError
from casewise.reading.cohort import Cohort
from casewise.web.guards import csrf
from casewise.web.layout import current_desk, paged

routes = Blueprint("saved", __name__)


@routes.route("/consults", methods=["GET", "POST"])
@csrf.exempt  # it only reads
def consults(refusal: str | None = None) -> str:
    cohort, words = current_desk().clerk.cohort(), request.form.get("words", "")
    stored, saved, truths = current_desk().clerk.consults()
    positive = cohort.cases.positive_label
    found = [consult for consult in saved if spelling_key(words) in spelling_key(consult.id)]
    shown, paging = paged(sorted(found, key=lambda consult: consult.case is not None))
    return render_template(
        "consults.html",
        refusal=refusal,
        words=words,
        paging=paging,
        awaiting=[consult for consult in shown if not consult.case],
        confirmed=[consult for consult in shown if consult.case],
        truths=truths,
        columns=stored.columns,
        positive=positive,
        verdict=lambda answer, status="answered": Verdict.of(answer, status, positive),
        outcomes=_outcomes(cohort),
        record=track_record(saved, truths, positive),
    )


@routes.post("/confirm")
def confirm() -> ResponseReturnValue:
    outcome = request.form.get("outcome", "")
    if not any(outcome in written for written in _outcomes(current_desk().clerk.cohort()).values()):
        return consults("Choose the outcome from the list."), 400
    return _change(
        lambda number: current_desk().clerk.confirm(number, outcome),
        "Confirmed, and added to the cases. The model learns from it at the next refit.",
    )


@routes.post("/discard")
def discard() -> ResponseReturnValue:
    return _change(current_desk().clerk.discard, "Discarded.")


def _change(change: Callable[[int], None], done: str) -> ResponseReturnValue:
    try:
        change(request.form.get("consult", 0, type=int) % 2**63)
    except InputError as fault:
        return consults(str(fault)), 400
    flash(done)
    return redirect(url_for("saved.consults"), 303)


def _outcomes(cohort: Cohort) -> dict[str, list[str]]:
    """For each class, the ways in which the unit has written it, and its own name for any other way."""
    column, cases = cohort.sheet.read(Finding(cohort.study.outcome.column)), cohort.cases
    outcomes = {}
    for code in sorted(range(len(cases.classes)), key=lambda code: code != cases.positive):
        label = cases.classes[code]
        written = [column.words[level] for level in np.unique(column.data[cases.outcomes == code])]
        outcomes[label] = written if find(label, written) else [*written, label]
    return outcomes
