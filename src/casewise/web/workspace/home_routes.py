"""The home page: drop a table, try the demo, or go on with what is in the folder."""

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from casewise.errors import InputError
from casewise.web.guards import accepts
from casewise.web.workspace.shared import (
    MAX_UPLOAD_BYTES,
    current_workspace,
    refusal_of,
    uploads,
)

routes = Blueprint("home", __name__)


@routes.get("/")
def home(refusal: str | None = None) -> str:
    return render_template("workspace/home.html", contents=current_workspace().contents(), refusal=refusal)


@routes.post("/start")
@accepts(MAX_UPLOAD_BYTES)
def start() -> ResponseReturnValue:
    workspace = current_workspace()
    try:
        files = (request.form["table"], None) if "table" in request.form else workspace.receive(uploads())
        name = workspace.start_study(*files)
    except InputError as fault:
        return home(refusal_of(fault)), 400
    return redirect(url_for("setup.table", name=name), 303)


@routes.post("/demo")
def demo() -> ResponseReturnValue:
    return redirect(url_for("results.results", name=current_workspace().start_demo()), 303)
