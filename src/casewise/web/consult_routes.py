"""The consult page, for a new case or for a saved consult that is being edited."""

from collections.abc import Mapping, Sequence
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
from casewise.casebook.intake.consults import Taken
from casewise.casebook.records.record import Record, Stale
from casewise.diagnosis import wording
from casewise.errors import InputError
from casewise.methods.registry import COLLECT
from casewise.notices import Notice, Place
from casewise.stopping import Stopped, stopping_when
from casewise.web.access import acting_casebook, acting_name
from casewise.web.base import done, go_to, wants_json
from casewise.web.guards import client_has_left, csrf
from casewise.web.language import in_words
from casewise.web.layout import NUMBER, current_casebook, currently_served

routes = Blueprint("consult", __name__)


@routes.route("/", methods=["GET", "POST"])
@csrf.exempt  # it only reads
def consult() -> str:
    return _page(_posted(), _edited())


@routes.get(f"/edit-{NUMBER}")
def edit(number: int) -> ResponseReturnValue:
    record = current_casebook().record(number)
    if record.confirmed or not record.seen:
        return go_to("records.record", number=number)
    filled = currently_served().adviser().form.filled(record.cells)
    call = record.calls.get(acting_name(), "")
    own = {"id": [record.id], "own_call": [call], "seen": [str(record.version)]}
    return _page(filled | own, record)


@routes.post("/answer")
@csrf.exempt  # it only reads
def answer() -> dict[str, Any]:
    adviser = g.adviser or currently_served().adviser()
    if _is_another_form(adviser):
        return {"reload": True}
    values = _answer(adviser, _posted(), hurry="hurry" in request.form)
    is_whole = values["answer"] is None or values["answer"].reversals is not None
    notes = {name: in_words(note) for name, note in values["notes"].items()}
    return {"html": render_template("answer.html", **values), "notes": notes, "whole": is_whole}


@routes.post("/save")
def save() -> ResponseReturnValue:
    served, adviser, record, form = currently_served(), currently_served().adviser(), _edited(), request.form
    if _is_another_form(adviser):
        return _not_saved(
            Notice("The casebook's findings have changed. Check them, and save again."), stale=True
        )
    photos = {key: served.photos.get(acting_name(), key) for key in form.getlist("photo")}
    if lost := [key for key, photo in photos.items() if photo is None]:
        return _not_saved(Notice("The server no longer holds a photo. Add it again, and save."), lost=lost)
    cells = adviser.form.changes(record.cells, _posted()) if record else adviser.form.cells(_posted())
    doubts = [doubt.at(_field(adviser, field.name)) for field, doubt in adviser.form.doubts(cells)]
    # "Save it as it is" sends back a checksum of the doubts shown, so that a new doubt is asked about again.
    agreed = f"{crc32(repr(doubts).encode()):x}"
    if doubts and form.get("agreed") != agreed:
        return _not_saved(Notice("Check this first."), doubts=doubts, agreed=agreed)

    casebook, id, own_call = acting_casebook(), form.get("id", ""), form.get("own_call")
    shared: dict[str, Any] = {"photos": [*photos.values()], "model": form.get("revision", "")}
    try:
        if record:
            seen = form.get("seen", 0, int)
            saved = casebook.edit(record.number, cells, own_call, id=id, seen=seen, **shared)
        else:
            saved = casebook.save(id, cells, own_call, new_visit="new_visit" in form, **shared)
    except Taken as fault:
        return _not_saved(fault.notice, taken=fault.record, agreed=agreed)
    except InputError as fault:
        return _not_saved(fault.notice, stale=isinstance(fault, Stale))
    for key in photos:
        served.photos.take(acting_name(), key)
    done("Saved {id}. Confirm it here when the outcome is known.", saved.id)
    address = url_for("records.record", number=saved.number)
    return {"saved": address} if wants_json() else redirect(address, 303)


@routes.errorhandler(CSRFError)
def out_of_date(_: CSRFError) -> ResponseReturnValue:
    return _not_saved(
        Notice("The page was out of date, or came from another site. Check it, and save again."), 403
    )


def _posted() -> Filled:
    return request.form.to_dict(flat=False)


def _edited() -> Record | None:
    number = request.form.get("record", 0, int) % 2**63
    return current_casebook().record(number) if number else None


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
    return _page(_posted(), _edited(), unsaved), status


def _page(filled: Filled, record: Record | None, unsaved: Mapping[str, Any] | None = None) -> str:
    adviser = currently_served().adviser()
    cases, names = adviser.cases, adviser.names
    order = sorted(range(len(cases.classes)), key=lambda code: code != cases.positive)
    return render_template(
        "consult.html",
        form=adviser.form,
        filled=filled,
        record=record,
        unsaved=unsaved,
        calls=[(cases.classes[code], Verdict.of_code(code, cases, names).words) for code in order],
        **_answer(adviser, filled),
    )


def _answer(adviser: Adviser, filled: Filled, hurry: bool = False) -> dict[str, Any]:
    model = adviser.in_use.models.model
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
    }
    try:
        with stopping_when(client_has_left):
            given = adviser.answer(adviser.form.cells(filled, adviser.form.findings), hurry)
    except Stopped:
        raise RequestTimeout from None  # nobody reads it: the page has asked again, or is closed
    except InputError as refusal:
        column_of = adviser.in_use.column_of
        placed = ((fault.place.column, fault.at(None)) for fault in refusal.notices if fault.place)
        by_field = {column_of.get(column, column): fault for column, fault in placed if column}
        faults = [fault.at(_field(adviser, name)) for name, fault in by_field.items()] or [refusal.notice]
        return values | {"answer": None, "notes": by_field, "faults": faults}
    return values | {"answer": given, "notes": given.notes, "photos": adviser.in_use.photos}
