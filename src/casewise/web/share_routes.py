"""Sharing the model. The two files are held in memory until they are downloaded, and never written here."""

from io import BytesIO

from flask import Blueprint, Response, abort, render_template, request, send_file
from flask.typing import ResponseReturnValue

from casewise.api.clinic import tasks
from casewise.api.clinic.sharing.share import note_sharing, plan_release, require_current
from casewise.errors import InputError, noted
from casewise.notices import Notice
from casewise.output.languages import ENGLISH, language
from casewise.web.access import acting_casebook, for_admins
from casewise.web.base import go_to
from casewise.web.layout import current_casebook, currently_served, record_words

routes = Blueprint("sharing", __name__)


@routes.get("/share")
@for_admins
def share() -> str:
    runner, release, faults = currently_served().runner, None, list[Notice]()
    if (run := runner.get("share")) and run.active:
        return render_template("working.html", run=run)
    asked = run.arguments if run else {}
    with noted(faults):
        release = plan_release(current_casebook(), asked.get("made_by"), asked.get("population", ""))
    if run and not (release and release.revision == asked["revision"]):
        runner.forget(run.key)  # it may rest on a patient who has been erased since
        run = None
    return render_template("share.html", release=release, faults=faults, run=run, names=record_words().names)


@routes.post("/make-shared")
@for_admins
def make() -> ResponseReturnValue:
    typed = {key: request.form.get(key, "") for key in ("made_by", "population", "revision")}
    if not typed["made_by"].strip():
        raise InputError("Say which unit made the model.")
    require_current(current_casebook(), typed["revision"])
    code = language(request.form.get("language", ENGLISH.code)).code
    currently_served().runner.start("share", tasks.share, language=code, **typed)
    return go_to("sharing.share")


@routes.get("/download-shared")
@for_admins
def download() -> Response:
    run, name = currently_served().runner.get("share"), request.args.get("file", "")
    if not run or name not in (run.result or ()):
        abort(404, "Make the files first.")
    require_current(current_casebook(), run.arguments["revision"])
    note_sharing(acting_casebook())
    return send_file(BytesIO(run.result[name].encode()), as_attachment=True, download_name=name)
