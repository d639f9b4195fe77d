"""Choosing how the casebook runs: live, call first or silent."""

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from casewise.web.access import acting_casebook, for_admins
from casewise.web.base import done, go_to
from casewise.web.layout import current_casebook

routes = Blueprint("modes", __name__)


@routes.route("/mode", methods=["GET", "POST"])
@for_admins
def mode() -> ResponseReturnValue:
    if request.method == "POST":
        acting_casebook().set_mode(request.form.get("mode", ""))
        done("The mode is set. Open consult pages follow within 20 seconds.")
        return go_to("modes.mode")
    with current_casebook().reading() as ledger:
        modes = ledger.modes
    return render_template("mode.html", modes=modes)
