"""The steps of a waiting consult that give no new answer: its first call, its action, and closing it."""

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from casewise.api.clinic.work_list import usual_recall
from casewise.casebook.intake import consults
from casewise.casebook.records.plans import ACTIONS, LONGEST_NOTE
from casewise.errors import InputError
from casewise.web.access import acting_casebook
from casewise.web.base import done, go_to
from casewise.web.layout import NUMBER, current_casebook, record_words
from casewise.web.record_routes import record, saved_notice

routes = Blueprint("path", __name__)
routes.app_context_processor(lambda: {"actions": ACTIONS, "longest_note": LONGEST_NOTE})


@routes.post(f"/call-{NUMBER}")
def call(number: int) -> ResponseReturnValue:
    try:
        acting_casebook().commit_call(number, request.form.get("own_call"), request.form.get("seen", 0, int))
    except InputError as fault:
        return record(number, fault.notice), 400
    return go_to("consult.decide", number=number)


@routes.post(f"/plan-{NUMBER}")
def plan(number: int) -> ResponseReturnValue:
    form = request.form
    changes = {name: form[name] for name in ("action", "recall", "note", "decision") if name in form}
    if changes.get("action", "follow up") != "follow up":  # the page still held the last action's date
        changes.pop("recall", None)
    elif "action" in changes and not changes.get("recall"):
        changes["recall"] = usual_recall()
    try:
        changed = acting_casebook().change_plan(number, form.get("seen", 0, int), **changes)
    except InputError as fault:
        return record(number, fault.notice), 400
    done(saved_notice(changed))
    return go_to("records.record", number=number)


@routes.route(f"/close-{NUMBER}", methods=["GET", "POST"])
def close(number: int) -> ResponseReturnValue:
    found, refusal = current_casebook().record(number).as_shown(), None
    if request.method == "POST":
        try:
            with acting_casebook().writing() as ledger:
                consults.close(ledger, number, request.form.get("reason"), request.form.get("seen", 0, int))
        except InputError as fault:
            refusal = fault.notice
        else:
            done("Closed {id}. It can still get a late result.", found.id)
            return go_to("records.record", number=number)
    page = render_template("close.html", record=found, words=record_words(), refusal=refusal)
    return page, 400 if refusal else 200
