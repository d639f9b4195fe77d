"""Making, downloading and restoring backups."""

from flask import Blueprint, Response, abort, render_template, request, send_file
from flask.typing import ResponseReturnValue

from casewise.api.clinic import tasks
from casewise.api.clinic.backups import Backups
from casewise.api.clinic.track_record import ALL
from casewise.notices import Notice
from casewise.web.access import acting_casebook, acting_name, for_admins
from casewise.web.base import done, go_to
from casewise.web.guards import accepts
from casewise.web.layout import current_casebook, currently_served

MAX_UPLOAD_BYTES = 40 << 20

routes = Blueprint("backups", __name__)


@routes.get("/backups")
@for_admins
def backups() -> str:
    return render_template("backups.html", backups=_backups(), most_bytes=MAX_UPLOAD_BYTES)


@routes.post("/back-up")
@for_admins
def back_up() -> ResponseReturnValue:
    name = _backups().make(acting_casebook())
    done("Made and checked {name}. Download it, and keep it on another disk.", name)
    return go_to("backups.backups")


@routes.get("/download-backup")
@for_admins
def download() -> Response:
    with currently_served().index.current() as lists:
        if lists.lines(ALL, "hidden"):
            abort(
                403,
                "A backup holds the answers that are still hidden, so it cannot be downloaded. "
                "Copy it from the backups folder on the server's computer.",
            )
    return send_file(_backups().path(request.args.get("file", "")).absolute(), as_attachment=True)


@routes.route("/delete-backup", methods=["GET", "POST"])
@for_admins
def delete() -> ResponseReturnValue:
    path = _backups().path(request.args.get("file", ""))
    if request.method != "POST":
        return render_template("delete_backup.html", file=path.name)
    path.unlink()
    done("Deleted {name}.", path.name)
    return go_to("backups.backups")


@routes.post("/upload-backup")
@for_admins
@accepts(MAX_UPLOAD_BYTES)
def upload() -> ResponseReturnValue:
    file = request.files.get("backup") or abort(400, "Choose a file.")
    return go_to("backups.restore", file=_backups().receive(file.stream))


@routes.route("/restore", methods=["GET", "POST"])
@for_admins
def restore() -> ResponseReturnValue:
    name = _backups().path(request.args.get("file", "")).name
    if request.method != "POST":
        return render_template("restore.html", file=name, plan=_backups().preview(name))
    currently_served().runner.start("restore", tasks.restore, user=acting_name(), name=name)
    return go_to("backups.restoring")


@routes.get("/restoring")
@for_admins
def restoring() -> ResponseReturnValue:
    runner = currently_served().runner
    run = runner.get("restore")
    if run and run.active:
        return render_template("working.html", run=run)
    if run:
        runner.forget(run.key)
        if run.state != "done":
            abort(409, Notice("Not restored. {faults:sentences}", run.faults))
        done(run.result)
    return go_to("backups.backups")


def _backups() -> Backups:
    return Backups(current_casebook().path)
