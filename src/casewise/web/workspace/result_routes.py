"""Testing a study, choosing its aim, and making its casebook."""

from urllib.parse import quote

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from casewise.api.workspace.photo_learning import NeedsEncoder
from casewise.api.workspace.results import results_of
from casewise.api.workspace.workspace import CASEBOOK, kinds_for
from casewise.cases.text import find
from casewise.errors import InputError
from casewise.notices import Notice
from casewise.output.written import VECTORS
from casewise.web.workspace.casebooks import PREFIX
from casewise.web.workspace.shared import current_workspace, progress_of, result_file, sent_back
from casewise.web.workspace.trade_off import TradeOff

routes = Blueprint("results", __name__, url_prefix="/study/<name>")


@routes.get("/results")
def results(name: str) -> ResponseReturnValue:
    workspace = current_workspace()
    study = workspace.study(name)
    if not study.stated.findings:
        return redirect(url_for("columns.columns", name=name))
    # The runs first: one that ends in between is then shown with its results, never with neither.
    runs = {kind: workspace.run(name, kind) for kind in kinds_for(study)}
    found = workspace.results(study)
    aims = found["preview"].aims if "preview" in found else None
    every, stop = results_of(workspace.folder, name), request.args.get("stop", type=int)
    last_aim = next((own.aim for own in every if own.aim), None)
    return render_template(
        "workspace/results.html",
        study=study,
        runs=runs,
        casebook=find(study.stem + CASEBOOK, workspace.folder.names([CASEBOOK])),
        found=found,
        earlier=[own for own in every if own.summary and own not in found.values()],
        trade_off=TradeOff.of(aims, last_aim, stop) if aims else None,
    )


@routes.post("/jobs/<kind>")
def start(name: str, kind: str) -> ResponseReturnValue:
    workspace, stop = current_workspace(), request.form.get("stop", type=int)
    if "cancel" in request.form:
        workspace.cancel(name, kind)
    else:
        try:
            workspace.start(workspace.study(name), kind, stop)
        except InputError as fault:
            return sent_back(
                fault, "photo_step.page" if isinstance(fault, NeedsEncoder) else "columns.columns"
            )
    if kind == VECTORS:
        return redirect(url_for("photo_step.page", name=name), 303)
    anchor = None if kind in ("preview", "casebook") else kind
    return redirect(url_for(".results", name=name, stop=stop, _anchor=anchor), 303)


@routes.get("/jobs/<kind>")
def progress(name: str, kind: str) -> ResponseReturnValue:
    return progress_of(name, kind)


@routes.get("/files/<results>/<path:file>")
def download(name: str, results: str, file: str) -> ResponseReturnValue:
    return result_file(current_workspace().study(name).name, results, file)


@routes.post("/casebook")
def make_casebook(name: str) -> ResponseReturnValue:
    workspace, form = current_workspace(), request.form
    try:
        workspace.make_casebook(
            workspace.study(name), form["seen"], form.get("stop", type=int), "read" in form
        )
    except InputError as fault:
        return sent_back(fault, "results.results")
    return redirect(url_for(".casebook", name=name), 303)


@routes.get("/casebook")
def casebook(name: str) -> ResponseReturnValue:
    workspace = current_workspace()
    run = workspace.run(name, "casebook")
    if run is None or run.state == "cancelled":
        return redirect(url_for(".results", name=name))
    address = f"/{PREFIX}/{quote(run.arguments['name'])}/"
    if run.state == "done" and not run.result:
        return redirect(address)
    study, warnings = workspace.study(name), [*map(Notice.from_data, run.result or ())]
    return render_template(
        "workspace/casebook.html", study=study, run=run, warnings=warnings, address=address
    )
