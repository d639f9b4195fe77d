"""A casebook at work on whole tables. These routes join its own application, and so share its sign-in."""

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from casewise.api.workspace.results import results_of
from casewise.errors import InputError
from casewise.web.guards import accepts
from casewise.web.workspace.shared import (
    MAX_UPLOAD_BYTES,
    current_workspace,
    progress_of,
    refusal_of,
    result_file,
    uploads,
)

routes = Blueprint("tables", __name__, url_prefix="/tables")

KINDS = ("answers", "test")


def _name() -> str:
    return request.script_root.rpartition("/")[2]


@routes.get("")
def tables(refusal: str | None = None) -> str:
    workspace = current_workspace()
    runs = {kind: workspace.run(_name(), kind) for kind in KINDS}
    finished = [results for results in results_of(workspace.folder, _name()) if results.summary]
    found = {kind: [results for results in finished if results.kind == kind] for kind in KINDS}
    return render_template("workspace/tables.html", runs=runs, found=found, refusal=refusal)


@routes.post("/<any(answers, test):kind>")
@accepts(MAX_UPLOAD_BYTES)
def start(kind: str) -> ResponseReturnValue:
    workspace = current_workspace()
    try:
        if "cancel" in request.form:
            workspace.cancel(_name(), kind)
        elif len(sent := uploads()) != 1:
            raise InputError("Choose one table.")
        else:
            workspace.use_on_table(_name(), kind, *sent[0])
    except InputError as fault:
        return tables(refusal_of(fault)), 400
    return redirect(url_for(".tables", _anchor=kind), 303)


@routes.get("/<any(answers, test):kind>")
def progress(kind: str) -> ResponseReturnValue:
    return progress_of(_name(), kind)


@routes.get("/files/<results>/<path:file>")
def download(results: str, file: str) -> ResponseReturnValue:
    return result_file(_name(), results, file)
