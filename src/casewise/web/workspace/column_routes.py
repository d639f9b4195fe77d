"""The step at which each column is given its role, and mended."""

import math

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.datastructures import MultiDict

from casewise.api.workspace import checklist, finding, photos, roles
from casewise.api.workspace.study_file import StudyFile
from casewise.cases.text import counted
from casewise.errors import InputError
from casewise.limits import MAX_STUDY_BYTES
from casewise.web.guards import accepts
from casewise.web.workspace.shared import (
    MAX_UPLOAD_BYTES,
    current_workspace,
    refusal_of,
    sent_back,
    uploads,
)

routes = Blueprint("columns", __name__, url_prefix="/study/<name>")


@routes.get("/columns")
def columns(name: str, refusal: str | None = None) -> ResponseReturnValue:
    workspace = current_workspace()
    workspace.compile_kernels()
    study = workspace.study(name)
    try:
        if workspace.unanswered(study):
            return redirect(url_for("questions.questions", name=name))
        review, sheet = workspace.review(study), workspace.tables.sheet(study)
    except InputError as fault:
        return sent_back(fault, "setup.outcome")
    edited = next((c for c in review.columns if c.name == request.args.get("edit") and c.entry), None)
    return render_template(
        "workspace/columns.html",
        study=study,
        review=review,
        edited=edited,
        values=finding.values_of(study, sheet, edited.name) if edited else [],
        photos=photos.photos_of(study, sheet),
        checklists={own: own in checklist.built_on(study) for own in checklist.checklists(study)},
        roles=roles.ROLES,
        kinds=finding.KINDS,
        not_recorded=finding.NOT_RECORDED,
        refusal=refusal,
    )


@routes.post("/columns")
@accepts(MAX_STUDY_BYTES)
def change(name: str) -> ResponseReturnValue:
    try:
        with current_workspace().editing(name) as study:
            _apply(study, request.form["column"], request.form)
    except InputError as fault:
        return columns(name, refusal_of(fault))
    # The editor stays open while its kind is changed, and closes on Save.
    edit = request.args.get("edit") if "close" not in request.form else None
    return redirect(url_for(".columns", name=name, edit=edit), 303)


def _apply(study: StudyFile, column: str, form: MultiDict[str, str]) -> None:
    codes = [*filter(None, map(str.strip, form.get("codes", "").split(";")))]
    if form["do"] == "everywhere":
        study.put("unknown", value=codes)
        return
    proposal = current_workspace().tables.proposal(study)
    audit = next((audit for audit in proposal.columns if audit.name == column), None)
    if audit is None or form["do"] == "forget":
        roles.release(study, column)
        roles.put_subgroup(study, column, False)
        return
    match form["do"]:
        case "role":
            roles.put_role(study, proposal, audit, form["role"])
        case "call":
            roles.put_call(
                study, column, form.getlist("positive"), form.get("side", ""), form.get("limit", "")
            )
        case "unknown":
            finding.count_as_unknown(study, column, form.getlist("word"))
        case "merge":
            finding.merge(study, column, form["word"], form["into"])
        case "finding":
            keys = ("kind", "label", "unit", "direction", "separator", "blank")
            settings: dict[str, object] = {key: form[key].strip() for key in keys if key in form}
            if form.get("separator", "").isspace():
                settings["separator"] = " "
            if "codes" in form:
                settings["unknown"] = codes
            finding.put_finding(study, column, settings, _values(form))
            roles.put_subgroup(study, column, "subgroup" in form)


def _values(form: MultiDict[str, str]) -> list[finding.Value]:
    return [
        finding.Value(
            word,
            form.get(f"as:{at}", ""),
            form.get(f"label:{at}", "").strip(),
            form.get(f"effect:{at}", ""),
            form.get(f"place:{at}", math.inf, type=float),
        )
        for at, word in enumerate(form.getlist("word"))
    ]


@routes.post("/photos")
@accepts(MAX_UPLOAD_BYTES)
def add_photos(name: str) -> ResponseReturnValue:
    """The page's script sends many photos in several requests, and counts the answers."""
    workspace = current_workspace()
    study = workspace.study(name)
    sent = uploads()
    kept = photos.receive(study, workspace.tables.sheet(study), sent)
    if kept and study.stated.photos.learn:  # the user has vouched only for those that were there
        with workspace.editing(name) as edited:
            edited.put("photos", "learn", value=None)
    if request.accept_mimetypes.best == "application/json":
        return {"kept": kept}
    flash(f"Added {kept:,} of {counted(len(sent), 'photo')}. Any others were not missing.")
    return redirect(url_for(".columns", name=name), 303)
