"""Photos: those of records, and those that wait with an unsaved consult."""

from flask import Blueprint, Response, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from casewise.casebook.casebook import Picture, prepare_photo
from casewise.cases.text import counted, quoted
from casewise.web.access import acting_casebook, acting_name, is_admin
from casewise.web.base import done
from casewise.web.guards import accepts
from casewise.web.layout import NUMBER, current_desk

MAX_UPLOAD_BYTES = 40 << 20

routes = Blueprint("photos", __name__)


@routes.get(f"/photo-{NUMBER}")
def photo(number: int) -> Response:
    return Response(current_desk().clerk.photo(number, small="small" in request.args), mimetype="image/jpeg")


@routes.get("/unsaved-photo")
def unsaved() -> Response:
    picture = current_desk().photos.get(acting_name(), request.args.get("key", "")) or abort(404)
    return Response(picture.thumbnail if "small" in request.args else picture.jpeg, mimetype="image/jpeg")


@routes.post("/hold-photo")
@accepts(MAX_UPLOAD_BYTES)
def hold() -> dict[str, str]:
    return {"key": current_desk().photos.put(acting_name(), _uploaded()[0])}


@routes.post(f"/add-photos-{NUMBER}")
@accepts(MAX_UPLOAD_BYTES)
def add(number: int) -> ResponseReturnValue:
    pictures = _uploaded()
    acting_casebook().clerk.add_photos(number, pictures)
    done(f"Added {counted(len(pictures), 'photo')}.")
    return redirect(url_for("records.record", number=number), 303)


@routes.route(f"/remove-photo-{NUMBER}", methods=["GET", "POST"])
def remove(number: int) -> ResponseReturnValue:
    record = current_desk().clerk.record(number)
    wanted = request.args.get("photo", type=int)
    photo = next((photo for photo in record.photos if photo.number == wanted), None)
    if record.confirmed and not is_admin():
        abort(403, "Only an admin may remove a photo from a confirmed case.")
    if photo and request.method != "POST":
        return render_template("remove_photo.html", record=record, photo=photo)
    if photo:
        acting_casebook().clerk.remove_photo(photo.number)
    done("The photo is removed.")
    return redirect(url_for("records.record", number=number), 303)


def _uploaded() -> list[Picture]:
    files = [file for file in request.files.getlist("photo") if file.filename] or abort(
        400, "Choose a photo."
    )
    return [prepare_photo(file.read(), quoted(file.filename)) for file in files]
