"""The consult page."""

from typing import Any

from flask import Blueprint, flash, redirect, request
from flask.typing import ResponseReturnValue

from casewise.casebook.consults import save_consult
from casewise.casebook.revisions import revision_in_use
from casewise.cases.text import tidy
from casewise.errors import InputError
from casewise.web.adviser import Adviser
from casewise.web.desk import current_desk
from casewise.web.form import readable
from casewise.web.guards import has_token
from casewise.web.layout import fragment, page
from casewise.web.verdicts import Verdict

routes = Blueprint("consult", __name__)


@routes.route("/", methods=["GET", "POST"])
def consult(refusal: str | None = None) -> str:
    adviser = current_desk().adviser()
    cases = adviser.cases
    order = sorted(range(len(cases.classes)), key=lambda code: code != cases.positive)
    return page(
        "consult",
        refusal,
        form=request.form,
        fields=adviser.form.findings,
        details=adviser.form.details,
        id_label=readable(adviser.stored.study.id or "your reference"),
        calls=[(cases.classes[code], Verdict.of_code(code, cases).words) for code in order],
        **_answer(adviser),
    )


@routes.post("/answer")
def answer() -> str:
    return fragment("answer", **_answer(current_desk().adviser()))


@routes.post("/save")
def save() -> ResponseReturnValue:
    """A refusal shows the form as it was filled, so that no finding has to be entered twice."""
    if not has_token():
        return consult("Not saved: the page was out of date, or came from another site. Check it first."), 403
    try:
        _save(current_desk().adviser())
    except InputError as fault:
        return consult(f"Not saved. {fault}"), 400
    flash("Saved. Confirm it here when the outcome is known.")
    return redirect("consults", 303)


def _answer(adviser: Adviser) -> dict[str, Any]:
    try:
        given, fault = adviser.answer(adviser.form.cells(request.form)), None
    except InputError as refusal:
        given, fault = None, str(refusal)
    return {"answer": given, "fault": fault, "revision": adviser.revision}


def _save(adviser: Adviser) -> None:
    form, revision = request.form, adviser.revision
    cells, own_call = adviser.form.cells(form), form.get("own_call") or None
    if own_call not in (None, *adviser.cases.classes):
        raise InputError("Choose your own call from the list.")
    if not any(field.cell(form.getlist(field.key)) != field.cell([]) for field in adviser.form.findings):
        raise InputError("No finding is assessed yet.")
    diagnosis = adviser.diagnose(cells)
    with current_desk().transaction(write=True) as database:
        if form.get("revision") != revision.checksum or revision_in_use(database) != revision:
            raise InputError(
                "The model changed since the answer that you saw. Read the new one, and save again."
            )
        save_consult(
            database, adviser.stored, tidy(form.get("id", "")), cells, revision.number, diagnosis, own_call
        )
