"""Photos: those of records, and those that wait with an unsaved consult."""

from flask import Blueprint, Response, abort, render_template, request
from flask.typing import ResponseReturnValue

from casewise.api.clinic import tasks
from casewise.casebook.erasure.photo import erase_photo, revisions_with
from casewise.casebook.records.photos import attach, jpeg_of
from casewise.casebook.records.pictures import Picture, prepare_photo
from casewise.casebook.records.record import NoRecord, the_record
from casewise.cases.text import quoted
from casewise.notices import Notice
from casewise.web.access import acting_casebook, acting_name, for_admins, is_admin
from casewise.web.base import done, flash_warnings, go_to
from casewise.web.guards import accepts
from casewise.web.layout import NUMBER, current_casebook, currently_served

MAX_UPLOAD_BYTES = 40 << 20

routes = Blueprint("photos", __name__)


@routes.get(f"/photo-{NUMBER}")
def photo(number: int) -> Response:
    with current_casebook().reading() as ledger:
        jpeg = jpeg_of(ledger.database, number, small="small" in request.args)
    if not jpeg:
        raise NoRecord("There is no such photo. It may have been removed meanwhile.")
    return Response(jpeg, mimetype="image/jpeg")


@routes.get("/unsaved-photo")
def unsaved() -> Response:
    picture = currently_served().photos.get(acting_name(), request.args.get("key", "")) or abort(404)
    return Response(picture.thumbnail if "small" in request.args else picture.jpeg, mimetype="image/jpeg")


@routes.post("/hold-photo")
@accepts(MAX_UPLOAD_BYTES)
def hold() -> dict[str, str]:
    served, picture = currently_served(), _uploaded()[0]
    served.adviser().in_use.photo([picture])  # encodes it now, so that no tap waits for that
    return {"key": served.photos.put(acting_name(), picture)}


@routes.post(f"/add-photos-{NUMBER}")
@accepts(MAX_UPLOAD_BYTES)
def add(number: int) -> ResponseReturnValue:
    pictures = _uploaded()
    with acting_casebook().writing() as ledger:
        attach(ledger, the_record(ledger, number).last, pictures)
    done("Added {count} {photo|photos}.", len(pictures))
    return go_to("records.record", number=number)


@routes.post("/table-photos")
@accepts(MAX_UPLOAD_BYTES)
def of_table() -> dict[str, list[str]]:
    """The page's script first asks which of its files are wanted, and then sends each."""
    awaited = currently_served().awaited.get(acting_name(), request.args.get("photos", ""))
    if awaited is None:
        abort(404, "That table is no longer kept. Add its photos to each record.")
    files = request.form.get("files", "").splitlines()
    if request.files and files:
        picture = _uploaded()[0]
        with acting_casebook().writing() as ledger:
            awaited.take(ledger, files[0], picture)
    return {"wanted": awaited.among(files)}


@routes.route(f"/remove-photo-{NUMBER}", methods=["GET", "POST"])
def remove(number: int) -> ResponseReturnValue:
    record = current_casebook().record(number)
    wanted = request.args.get("photo", type=int)
    photo = next((photo for photo in record.photos if photo.number == wanted), None)
    with current_casebook().reading() as ledger:
        learned = bool(photo and revisions_with(ledger, photo.number))
    if (record.confirmed or learned) and not is_admin():
        abort(403, "Only an admin may remove a photo from a confirmed case.")
    if photo and request.method != "POST":
        return render_template("remove_photo.html", record=record, photo=photo, learned=learned)
    if photo and learned:
        runner = currently_served().runner
        runner.start(f"photo-{photo.number}", tasks.remove_photo, user=acting_name(), photo=photo.number)
        return go_to(".removing", number=number, photo=photo.number)
    if photo:
        erase_photo(current_casebook().path, acting_name(), photo.number)
    done("The photo is removed.")
    return go_to("records.record", number=number)


@routes.get(f"/removing-photo-{NUMBER}")
@for_admins
def removing(number: int) -> ResponseReturnValue:
    runner = currently_served().runner
    if run := runner.get(f"photo-{request.args.get('photo')}"):
        if run.active:
            return render_template("working.html", run=run)
        runner.forget(run.key)
        flash_warnings(run.warnings)
        if run.state != "done":
            abort(409, Notice("Not erased. {faults:sentences}", run.faults))
        done("The photo is removed.")
    return go_to("records.record", number=number)


def _uploaded() -> list[Picture]:
    files = [file for file in request.files.getlist("photo") if file.filename] or abort(
        400, "Choose a photo."
    )
    return [prepare_photo(file.read(), quoted(file.filename)) for file in files]
