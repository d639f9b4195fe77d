"""The consult page, for a new case, a later visit, or a saved consult that is being edited.

All that casewise says of a case comes from `_answer`, which works nothing out that the mode would hide.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any
from zlib import crc32

from flask import Blueprint, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import CSRFError
from werkzeug.exceptions import RequestTimeout

from casewise.api.clinic.adviser import Adviser
from casewise.api.clinic.form import Filled
from casewise.api.clinic.verdicts import Verdict
from casewise.api.clinic.visit_changes import Since
from casewise.api.clinic.words import RecordWords
from casewise.api.clinic.work_list import usual_recall
from casewise.casebook.intake.consults import Taken
from casewise.casebook.records.plans import read_plan
from casewise.casebook.records.record import Record, Stale
from casewise.casebook.revisions.new_photo import NO_PHOTO, NewPhoto
from casewise.cases.text import find
from casewise.diagnosis import wording
from casewise.errors import InputError
from casewise.methods.registry import COLLECT
from casewise.notices import Notice, Place
from casewise.photos.encoder import is_on_disk
from casewise.stopping import Stopped, stopping_when
from casewise.web.access import acting_casebook, acting_name
from casewise.web.base import done, go_to, wants_json
from casewise.web.guards import client_has_left, csrf
from casewise.web.language import in_words
from casewise.web.layout import NUMBER, current_casebook, currently_served, readers_form
from casewise.web.record_routes import saved_notice

routes = Blueprint("consult", __name__)


@dataclass(frozen=True)
class _Subject:
    """Whose findings the page holds: a new lesion's, a record's latest visit's, or those of a `later` one."""

    record: Record | None = None  # as it may be shown
    later: bool = False
    deciding: bool = False  # the findings are those that were saved, and not typed ones

    @property
    def visit(self) -> int:
        return len(self.record.course) + self.later if self.record else 1

    @property
    def may_be_answered(self) -> bool:
        return not self.record.hidden if self.record and self.deciding else g.mode == "live"


@routes.route("/", methods=["GET", "POST"])
@csrf.exempt  # it only reads
def consult() -> str:
    return _page(_posted(), _subject())


@routes.get(f"/edit-{NUMBER}")
def edit(number: int) -> ResponseReturnValue:
    record = current_casebook().record(number).as_shown()
    if not record.waiting:
        return go_to("records.record", number=number)
    filled = readers_form(currently_served().adviser()).filled(record.cells)
    own = {
        "id": record.id,
        "own_call": record.calls.get(acting_name()),
        "seen": record.version,
        "action": record.plan.action,
        "recall": record.due.day if record.due and record.due.what == "visit" else None,
        "note": record.plan.note,
        "without_photo": record.seen and record.seen.photo == "left out",
    }
    return _page(filled | {key: [str(value or "")] for key, value in own.items()}, _Subject(record))


@routes.get(f"/visit-{NUMBER}")
def visit(number: int) -> ResponseReturnValue:
    """Only what names the lesion and its patient is filled in. Every finding starts as not assessed."""
    record, form = current_casebook().record(number).as_shown(), currently_served().adviser().form
    if record.confirmed:
        return go_to("records.record", number=number)
    before, study = form.filled(record.cells), form.study
    lasting = [study.patient or "", study.centre or "", *study.subgroups]
    filled = {field.key: before[field.key] for field in form.details if find(field.name, lasting)}
    return _page(filled | {"id": [record.id]}, _Subject(record, later=True))


@routes.get(f"/decide-{NUMBER}")
def decide(number: int) -> ResponseReturnValue:
    """The whole answer on a saved visit, for as long as the model that gave it is in use."""
    record, adviser = current_casebook().record(number).as_shown(), currently_served().adviser()
    if record.hidden or not record.waiting or record.course[-1].seen.revision != adviser.revision.number:
        return go_to("records.record", number=number)
    values = _answer(adviser, readers_form(adviser).filled(record.cells), _Subject(record, deciding=True))
    return render_template("decide.html", record=record, calls=_calls(adviser), deciding=True, **values)


@routes.post("/answer")
@csrf.exempt  # it only reads
def answer() -> dict[str, Any]:
    adviser = g.adviser or currently_served().adviser()
    if _is_another_form(adviser) or request.form.get("mode", g.mode) != g.mode:
        return {"reload": True}
    values = _answer(adviser, _posted(), _subject(), hurry="hurry" in request.form)
    is_whole = values["answer"] is None or values["answer"].reversals is not None
    notes = {name: in_words(note) for name, note in values["notes"].items()}
    return {"html": render_template("answer.html", **values), "notes": notes, "whole": is_whole}


@routes.post("/save")
def save() -> ResponseReturnValue:
    served, adviser, subject, form = (
        currently_served(),
        currently_served().adviser(),
        _subject(),
        request.form,
    )
    record = None if subject.later else subject.record
    if _is_another_form(adviser):
        return _not_saved(
            Notice("The casebook's findings have changed. Check them, and save again."), stale=True
        )
    photos = {key: served.photos.get(acting_name(), key) for key in form.getlist("photo")}
    if lost := [key for key, photo in photos.items() if photo is None]:
        return _not_saved(Notice("The server no longer holds a photo. Add it again, and save."), lost=lost)
    try:
        asked = readers_form(adviser)
        cells = asked.changes(record.cells, _posted()) if record else asked.cells(_posted())
    except InputError as fault:
        return _not_saved(fault.notice)
    doubts = [doubt.at(_field(adviser, field.name)) for field, doubt in adviser.form.doubts(cells)]
    # "Save it as it is" sends back a checksum of the doubts shown, so that a new doubt is asked about again.
    agreed = f"{crc32(repr(doubts).encode()):x}"
    if doubts and form.get("agreed") != agreed:
        return _not_saved(Notice("Check this first."), doubts=doubts, agreed=agreed)

    casebook, id, own_call = acting_casebook(), form.get("id", ""), form.get("own_call")
    shared: dict[str, Any] = {"photos": [*photos.values()], "model": form.get("revision", "")}
    shared["without_photo"] = "without_photo" in form
    shared["aided"] = bool(form.get("aided"))
    try:
        if "action" in form:  # the date is always filled in, and counts only for a follow-up
            recall = form.get("recall") if form["action"] == "follow up" else None
            shared["plan"] = read_plan(form["action"], recall, form.get("note"))
        if record:
            seen = form.get("seen", 0, int)
            saved = casebook.edit(record.number, cells, own_call, id=id, seen=seen, **shared)
        elif subject.record:
            saved = casebook.save(subject.record.id, cells, own_call, new_visit=True, **shared)
        else:
            saved = casebook.save(id, cells, own_call, new_visit="new_visit" in form, **shared)
    except Taken as fault:
        return _not_saved(
            fault.notice, taken=None if subject.later else fault.record.as_shown(), agreed=agreed
        )
    except InputError as fault:
        return _not_saved(fault.notice, stale=isinstance(fault, Stale))
    for key in photos:
        served.photos.take(acting_name(), key)
    decides = g.mode == "call first" and not saved.hidden
    done(Notice("Saved {id}.", saved.id) if decides else saved_notice(saved))
    address = url_for("consult.decide" if decides else "records.record", number=saved.number)
    return {"saved": address} if wants_json() else redirect(address, 303)


@routes.errorhandler(CSRFError)
def out_of_date(_: CSRFError) -> ResponseReturnValue:
    return _not_saved(
        Notice("The page was out of date, or came from another site. Check it, and save again."), 403
    )


def _posted() -> Filled:
    return request.form.to_dict(flat=False)


def _subject() -> _Subject:
    if number := request.form.get("record", 0, int) % 2**63:
        return _Subject(current_casebook().record(number).as_shown(), "later" in request.form)
    return _Subject()


def _is_another_form(adviser: Adviser) -> bool:
    return request.form.get("form", adviser.form.signature) != adviser.form.signature


def _field(adviser: Adviser, name: str) -> Place:
    return Place("{label}", adviser.names.finding(name))


def _not_saved(
    reason: Notice, status: int = 400, *, stale: bool = False, lost: Sequence[str] | None = None, **more: Any
) -> ResponseReturnValue:
    """The form stays as it was filled, so that nothing has to be entered twice."""
    unsaved = {"reason": reason, "doubts": (), "agreed": None, "taken": None} | more
    if wants_json():
        html = render_template("unsaved.html", unsaved=unsaved)
        return {"html": html, "stale": stale, "lost": lost}, status
    return _page(_posted(), _subject(), unsaved), status


def _calls(adviser: Adviser) -> list[tuple[object, Notice]]:
    cases, names = adviser.cases, adviser.names
    order = sorted(range(len(cases.classes)), key=lambda code: code != cases.positive)
    return [(cases.classes[code], Verdict.of_code(code, cases, names).words) for code in order]


def _page(filled: Filled, subject: _Subject, unsaved: Mapping[str, Any] | None = None) -> str:
    adviser = currently_served().adviser()
    return render_template(
        "consult.html",
        form=adviser.form,
        filled=filled,
        record=subject.record,
        later=subject.later,
        usual_recall=usual_recall(),
        has_encoder=adviser.revision.photos and is_on_disk(adviser.in_use.then.study.photos.encoder),
        unsaved=unsaved,
        calls=_calls(adviser),
        **_answer(adviser, filled, subject),
    )


def _photo(adviser: Adviser, filled: Filled, subject: _Subject) -> tuple[NewPhoto, bool]:
    """The one that the model is given, and whether that would be one which the server no longer holds."""
    in_use, record = adviser.in_use, None if subject.later else subject.record
    if record and subject.deciding:
        return in_use.photo_as_saved(record), False
    held = [currently_served().photos.get(acting_name(), key) for key in filled.get("photo", [])[:1]]
    photo = in_use.photo([*filter(None, held)], record, any(filled.get("without_photo", [])))
    return photo, bool(in_use.revision.photos and held and photo is NO_PHOTO)


def _answer(adviser: Adviser, filled: Filled, subject: _Subject, hurry: bool = False) -> dict[str, Any]:
    model, record, words = adviser.in_use.models.model, subject.record, RecordWords(adviser.in_use.study)
    aim = wording.aim(model.aim.asked, adviser.cases.positive_label, adviser.names)
    values = {
        "revision": adviser.revision,
        "names": adviser.names,
        "aim": aim if model.gives_risk else None,
        "outlook": None if model.gives_risk else currently_served().outlook(),
        "collects": adviser.revision.method == COLLECT,
        "study": adviser.in_use.study,
        "own_photo": next(iter(filled.get("photo", [])), None),
        "now": datetime.now(UTC).isoformat(timespec="seconds"),
        "mode": g.mode,
        "words": words,
        "since": None,
        "saved_photos": [photo for photo in record.photos if photo.visit == subject.visit] if record else [],
        "unsaved_photos": filled.get("photo", []),
        "answer": None,
        "faults": (),
    }
    try:
        form = readers_form(adviser)
        cells = form.cells(filled, form.findings)
        values["since"] = record and Since.of(record, subject.visit, cells, words)
        if not subject.may_be_answered:
            assessed, notes = adviser.check(cells)
            return values | {"assessed": assessed, "notes": notes}
        photo, values["photo_is_lost"] = _photo(adviser, filled, subject)
        with stopping_when(client_has_left):
            given = adviser.answer(cells, hurry, record.course[: subject.visit - 1] if record else (), photo)
    except Stopped:
        raise RequestTimeout from None  # nobody reads it: the page has asked again, or is closed
    except InputError as refusal:
        column_of = adviser.in_use.column_of
        placed = ((fault.place.column, fault.at(None)) for fault in refusal.notices if fault.place)
        by_field = {column_of.get(column, column): fault for column, fault in placed if column}
        faults = [fault.at(_field(adviser, name)) for name, fault in by_field.items()] or [refusal.notice]
        return values | {"notes": by_field, "faults": faults}
    photos = adviser.in_use.photos
    return values | {"answer": given, "assessed": given.assessed, "notes": given.notes, "photos": photos}
