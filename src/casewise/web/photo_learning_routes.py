"""The admin's page on which a casebook starts or stops learning from its photos."""

from flask import Blueprint, abort, render_template, request, url_for
from flask.typing import ResponseReturnValue

from casewise.api.clinic import tasks
from casewise.api.clinic.photo_learning import look_at_photos
from casewise.api.photo_review import Extremes, are_vouched_for
from casewise.casebook.records.ledger import Ledger
from casewise.casebook.records.record import numbered
from casewise.casebook.records.vectors import teaching_photos
from casewise.photos.encoder import lacking
from casewise.web.access import acting_name, for_admins
from casewise.web.base import done, go_to
from casewise.web.layout import currently_served, record_words
from casewise.web.photo_gallery import GalleryPhoto, encoder_values

LOOKING = "look at photos"  # the key of the job

routes = Blueprint("photo_learning", __name__)


@routes.get("/photo-learning")
@for_admins
def page() -> str:
    served = currently_served()
    run, in_use = served.runner.get(LOOKING), [own for own in served.casebook.revisions() if own.in_use]
    with served.casebook.reading() as ledger:
        study, teaching = ledger.stored.study, teaching_photos(ledger.database, ledger.cases())
        gallery = _gallery(ledger, run.result, teaching) if run and run.state == "done" else None
    return render_template(
        "photo_learning.html",
        run=run,
        gallery=gallery,
        photos=len(teaching),
        has_positive=bool(study.outcome.positive),
        revision=next(iter(in_use), None),
        **encoder_values(study.photos, lacking(study.photos.encoder)),
    )


@routes.post("/photo-learning")
@for_admins
def change() -> ResponseReturnValue:
    runner, asked = currently_served().runner, request.form.get("do")
    if asked in ("look", "fetch"):
        runner.start(LOOKING, look_at_photos, may_fetch=asked == "fetch")
        return go_to(".page")
    if asked == "cancel":
        runner.cancel(LOOKING)
        return go_to(".page")
    learn, run = asked == "answer" and are_vouched_for(request.form), runner.get(LOOKING)
    if learn and not (run and run.state == "done" and run.result["most"]):
        abort(409, "Look at the photos first.")
    if learn == currently_served().casebook.study.photos.learn:
        done("Nothing was changed." if learn else "Nothing is learned from the photos.")
        return go_to(".page")
    settings = {"user": acting_name(), "prevalence": None, "method": None, "photos": learn}
    if runner.start("refit", tasks.refit, **settings).arguments != settings:
        abort(409, "Another refit is running. Try again when it has ended.")
    runner.forget(LOOKING)
    return go_to("track.model")


def _gallery(ledger: Ledger, found: Extremes, teaching: dict[int, int]) -> list[list[GalleryPhoto]]:
    """Without photos that have gone since, or whose record's answer is hidden."""
    words, ends = record_words(), (found["most"], found["least"])
    wanted = [record for record, photo in teaching.items() if any(photo in end for end in ends)]
    shown = {
        teaching[record.number]: GalleryPhoto(
            url_for("photos.photo", number=teaching[record.number]),
            url_for("photos.photo", number=teaching[record.number], small=1),
            record.id,
            words.outcome(record.outcome or ""),
            record.truth == record.positive,
        )
        for record in numbered(ledger, wanted)
        if not record.hidden
    }
    return [[shown[photo] for photo in end if photo in shown] for end in ends]
