"""The consult page."""

from typing import Any

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import CSRFError

from casewise.api.clinic.adviser import Adviser
from casewise.api.clinic.form import readable
from casewise.api.clinic.verdicts import Verdict
from casewise.cases.text import tidy
from casewise.errors import InputError
from casewise.web.guards import csrf
from casewise.web.layout import current_desk

routes = Blueprint("consult", __name__)


@routes.route("/", methods=["GET", "POST"])
@csrf.exempt  # it only reads
def consult(refusal: str | None = None) -> str:
    adviser = current_desk().adviser()
    cases = adviser.cases
    order = sorted(range(len(cases.classes)), key=lambda code: code != cases.positive)
    return render_template(
        "consult.html",
        refusal=refusal,
        form=request.form,
        fields=adviser.form.findings,
        details=adviser.form.details,
        id_label=readable(adviser.stored.study.id or "your reference"),
        calls=[(cases.classes[code], Verdict.of_code(code, cases).words) for code in order],
        **_answer(adviser),
    )


@routes.post("/answer")
@csrf.exempt  # it only reads
def answer() -> str:
    return render_template("answer.html", **_answer(current_desk().adviser()))


@routes.post("/save")
def save() -> ResponseReturnValue:
    """A refusal shows the form as it was filled, so that no finding has to be entered twice."""
    try:
        _save(current_desk().adviser())
    except InputError as fault:
        return consult(f"Not saved. {fault}"), 400
    flash("Saved. Confirm it here when the outcome is known.")
    return redirect(url_for("saved.consults"), 303)


@routes.errorhandler(CSRFError)
def out_of_date(_: CSRFError) -> ResponseReturnValue:
    return consult("Not saved: the page was out of date, or came from another site. Check it first."), 403


def _answer(adviser: Adviser) -> dict[str, Any]:
    try:
        given, fault = adviser.answer(adviser.form.cells(request.form.to_dict(flat=False))), None
    except InputError as refusal:
        given, fault = None, str(refusal)
    return {"answer": given, "fault": fault, "revision": adviser.revision}


def _save(adviser: Adviser) -> None:
    form = request.form
    cells, own_call = adviser.form.cells(form.to_dict(flat=False)), form.get("own_call") or None
    if own_call not in (None, *adviser.cases.classes):
        raise InputError("Choose your own call from the list.")
    if not any(field.cell(form.getlist(field.key)) != field.cell([]) for field in adviser.form.findings):
        raise InputError("No finding is assessed yet.")
    id, seen = tidy(form.get("id", "")), form.get("revision", "")
    current_desk().clerk.save(id, cells, adviser.diagnose(cells), own_call, seen)
