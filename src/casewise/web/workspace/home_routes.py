"""The home page: drop a table, try the demo, or go on with what is in the folder."""

from flask import Blueprint, current_app, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from casewise.api.workspace.dropped import Dropped
from casewise.errors import InputError
from casewise.limits import MAX_FILE_BYTES
from casewise.methods.precedent.shared.document import is_shared_model
from casewise.reading.files import read_bytes
from casewise.reading.tables import TABLES
from casewise.web.guards import accepts
from casewise.web.workspace import form_routes
from casewise.web.workspace.shared import (
    MAX_UPLOAD_BYTES,
    current_workspace,
    just_dropped,
    offer,
    refusal_of,
    take_dropped,
    tell_warnings,
    uploads,
)

routes = Blueprint("home", __name__)


@routes.get("/")
def home(refusal: str | None = None) -> str:
    contents, on_network = current_workspace().contents(), current_app.extensions["casebooks"].on_network()
    return render_template("workspace/home.html", contents=contents, on_network=on_network, refusal=refusal)


@routes.post("/start")
@accepts(MAX_UPLOAD_BYTES)
def start() -> ResponseReturnValue:
    workspace = current_workspace()
    if any(is_shared_model(name) for name, _ in uploads()[:1]):
        return form_routes.start()
    try:
        if "dropped" in request.form:
            dropped = take_dropped(request.form["dropped"])
        else:
            dropped = _listed(request.form["table"]) if "table" in request.form else just_dropped()
            if casebooks := workspace.casebooks_for(dropped):
                return offer(
                    dropped, casebooks, "workspace/base.html", "It is for another study.", "Start a new study"
                )
        if dropped.in_folder:
            name = workspace.start_study(dropped.name)
        else:
            name = workspace.start_from_upload(dropped.uploads)
        tell_warnings()
    except InputError as fault:
        return home(refusal_of(fault)), 400
    return redirect(url_for("setup.table", name=name), 303)


def _listed(name: str) -> Dropped:
    folder = current_workspace().folder
    if name not in folder.names(TABLES):
        raise InputError("There is no table {name!r} in this folder.", name)
    return Dropped(name, read_bytes(folder.path(name), MAX_FILE_BYTES), in_folder=True)


@routes.post("/study/<name>/remove")
def remove(name: str) -> ResponseReturnValue:
    current_workspace().remove_study(name)
    flash(f"{name} is removed.")
    return redirect(url_for(".home"), 303)


@routes.post("/demo")
def demo() -> ResponseReturnValue:
    return redirect(url_for("results.results", name=current_workspace().start_demo()), 303)
