"""The step at which the user looks at the photos, and says whether they may be learned from."""

from flask import Blueprint, Response, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from casewise.api.photo_review import are_vouched_for
from casewise.api.workspace.photo_learning import encoder_lacks, gallery_of
from casewise.api.workspace.photos import photos_of
from casewise.casebook.records.pictures import read_photo
from casewise.errors import InputError
from casewise.output.written import VECTORS
from casewise.web.photo_gallery import GalleryPhoto, encoder_values
from casewise.web.workspace.shared import current_workspace, sent_back

routes = Blueprint("photo_step", __name__, url_prefix="/study/<name>")


@routes.get("/photo-learning")
def page(name: str) -> ResponseReturnValue:
    workspace = current_workspace()
    study, run = workspace.study(name), workspace.run(name, VECTORS)
    try:
        if workspace.unanswered(study) or not study.stated.findings:
            return redirect(url_for("columns.columns", name=name))
        sheet = workspace.tables.sheet(study)
        named, ends = photos_of(study, sheet), gallery_of(study, sheet)
    except InputError as fault:
        return sent_back(fault, "columns.columns")

    def shown(end: int, at: int, photo: dict) -> GalleryPhoto:
        small, large = (url_for(".photo", name=name, end=end, at=at, small=own) for own in (1, None))
        return GalleryPhoto(large, small, photo["id"], photo["outcome"], photo["is_positive"])

    return render_template(
        "workspace/photos.html",
        study=study,
        run=run,
        gallery=[[shown(end, *pair) for pair in enumerate(own)] for end, own in enumerate(ends or ())],
        photos=len(named.found) if named else 0,
        **encoder_values(study.stated.photos, encoder_lacks(workspace.folder, study.stated)),
    )


@routes.post("/photo-learning")
def change(name: str) -> ResponseReturnValue:
    workspace, asked = current_workspace(), request.form.get("do")
    if asked in ("look", "fetch"):
        workspace.look_at_photos(workspace.study(name), may_fetch=asked == "fetch")
        return redirect(url_for(".page", name=name), 303)
    learn = asked == "answer" and are_vouched_for(request.form)
    try:
        with workspace.editing(name) as study:
            if learn and not any(gallery_of(study, workspace.tables.sheet(study)) or ()):
                raise InputError("Look at the photos first.")
            study.put("photos", "learn", value=learn or None)
    except InputError as fault:
        return sent_back(fault, ".page")
    flash("Learning from photos is on." if learn else "Nothing is learned from the photos.")
    return redirect(url_for("columns.columns", name=name), 303)


@routes.get("/gallery-<int:end>-<int:at>")
def photo(name: str, end: int, at: int) -> Response:
    """Only a photo of the gallery, and as a casebook would keep it."""
    study = current_workspace().study(name)
    try:
        file = (gallery_of(study) or [])[end][at]["file"]
    except IndexError:
        abort(404, "There is no such photo. It may have been removed meanwhile.")
    picture = read_photo(study.folder.path(file))
    return Response(picture.thumbnail if "small" in request.args else picture.jpeg, mimetype="image/jpeg")
