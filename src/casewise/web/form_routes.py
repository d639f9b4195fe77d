"""The form's findings and values, to which an admin can add."""

from typing import Any

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from casewise.api.clinic import amending
from casewise.api.form_building import KINDS, TypedFinding
from casewise.errors import InputError
from casewise.web.access import acting_casebook, for_admins
from casewise.web.base import done, go_to
from casewise.web.language import in_words
from casewise.web.layout import currently_served

routes = Blueprint("form", __name__)


@routes.get("/form")
@for_admins
def form(**values: Any) -> str:
    adviser = currently_served().adviser()
    values = {"typed": TypedFinding(), "refused": {}} | values
    return render_template("form.html", form=adviser.form, names=adviser.names, kinds=KINDS, **values)


@routes.post("/add-finding")
@for_admins
def add_finding() -> ResponseReturnValue:
    typed = TypedFinding(*(request.form.get(key, "") for key in ("name", "kind", "values", "help")))
    try:
        amending.add_finding(acting_casebook(), typed)
    except InputError as fault:
        return form(typed=typed, refusal=fault.notice), 400
    done("{name} is on the form. The cases so far have it as not assessed.", typed.name)
    return go_to(".form")


@routes.post("/add-value")
@for_admins
def add_value() -> ResponseReturnValue:
    finding, value = request.form.get("finding", ""), request.form.get("value", "")
    adviser = currently_served().adviser()
    fields = (field for field in adviser.form.findings if field.name == finding)
    offered = tuple(word for field in fields for word in (*field.options, field.none_word) if word)
    offered += tuple(in_words(adviser.names.value(finding, word)) for word in offered)
    try:
        amending.add_value(acting_casebook(), finding, value, offered, request.form.get("sure") == value)
    except InputError as fault:
        return form(refused={finding: value}, refusal=fault.notice), 400
    done("{value} is on the form.", value)
    return go_to(".form")
