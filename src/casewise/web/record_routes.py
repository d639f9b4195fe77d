"""A record's own page, and what can be done to it. Whatever changes an outcome or is final asks first."""

from dataclasses import astuple
from datetime import datetime
from functools import partial
from typing import Any

from flask import Blueprint, abort, g, render_template, request, session
from flask.typing import ResponseReturnValue

from casewise.api.clinic import tasks
from casewise.api.clinic.trail import action_words
from casewise.api.clinic.visit_changes import Since
from casewise.api.clinic.words import page_names
from casewise.casebook.erasing import erase_everywhere
from casewise.casebook.erasure.removal import Target
from casewise.casebook.intake import confirming, consults
from casewise.casebook.intake.confirming import Disagreement
from casewise.casebook.records.basis import Basis, read_basis
from casewise.casebook.records.events import list_events
from casewise.casebook.records.plans import CLEARING
from casewise.casebook.records.record import NoRecord, Record, Stale, the_record
from casewise.casebook.records.wordings import Unclassed, Wordings
from casewise.cases.text import find
from casewise.errors import InputError
from casewise.notices import Notice, together
from casewise.web.access import acting_casebook, acting_name, for_admins, is_admin
from casewise.web.base import done, go_to
from casewise.web.language import in_words, reader
from casewise.web.layout import NUMBER, current_casebook, currently_served, readers_form, record_words
from casewise.web.wording_routes import choice_of

UNDOABLE = 20  # of a session's latest confirmations
MONTH_DAYS = 30.44

routes = Blueprint("records", __name__)


@routes.get(f"/record-{NUMBER}")
def record(number: int, refusal: Notice | None = None) -> str:
    with current_casebook().reading() as ledger:
        found, events = the_record(ledger, number).as_shown(), list_events(ledger.database, number)
    visits, words, wordings = found.visits, record_words(), currently_served().wordings()
    return _page(
        "record.html",
        found,
        mode=g.mode,
        action_words=action_words,
        since=Since.of(found, len(visits), visits[-1].cells, words) if visits else None,
        calls=[(label, words.call(label).words) for label in wordings.classes or wordings.menu],
        refusal=refusal,
        wordings=wordings,
        may_reopen=_may_reopen(found),
        events=[event for event in events if "photo" in event.action],
    )


@routes.post(f"/confirm-{NUMBER}")
def confirm(number: int) -> ResponseReturnValue:
    """The outcome and the class that it joins are shown first, and then confirmed."""
    casebook, form = acting_casebook(), request.form
    found, outcome = casebook.record(number), form.get("new_outcome", "").strip() or form.get("outcome", "")
    if not outcome:
        return record(number, Notice("Choose the outcome, or type a new one.")), 400
    wordings = currently_served().wordings()
    outcome = _as_written(outcome, wordings)
    wording = wordings[outcome]
    basis = _typed_basis() if "sure" in form else _likely_basis(found, wordings.stored.is_cancer(outcome))
    ask = partial(_page, "confirm.html", found, wording=wording, wordings=wordings, basis=basis)
    if "sure" not in form and not found.confirmed:
        return ask()
    try:
        with casebook.writing() as ledger:
            visit, seen, choice = form.get("visit", type=int), form.get("seen", 0, int), form.get("counts_as")
            confirming.confirm(
                ledger, number, outcome, visit=visit, counts_as=choice_of(choice), basis=_basis(), seen=seen
            )
            confirmed = the_record(ledger, number)
    except Disagreement as fault:
        advice = Notice("Yours was not recorded. Check the report; an admin can correct the record.")
        return record(number, together(fault.notice, advice)), 409
    except Unclassed:
        return ask(refusal=Notice("Say what the outcome counts as.")), 400
    except InputError as fault:
        is_basis = form.get("basis") == "stable" and not isinstance(fault, Stale)
        return ask(refusal=fault.notice) if is_basis else record(number, fault.notice), 400
    if not confirmed.confirmed:
        done("That is no result, so {id} still awaits its outcome.", confirmed.id)
        return go_to("records.record", number=number)
    if not found.confirmed:
        session["confirmed"] = [*session.get("confirmed", []), confirmed.version][-UNDOABLE:]
    shown = record_words().names.outcome(confirmed.outcome)
    done("Confirmed {id} as {outcome}. The model learns from it at the next refit.", confirmed.id, shown)
    return go_to("records.record", number=number)


@routes.post(f"/reopen-{NUMBER}")
def reopen(number: int) -> ResponseReturnValue:
    found, seen = current_casebook().record(number), request.form.get("seen", type=int)
    if found.confirmed and seen in (None, found.version) and not _may_reopen(found):
        abort(403, "Only an admin may take back a confirmation that you have not just made.")
    try:
        with acting_casebook().writing() as ledger:
            confirming.reopen(ledger, number, seen)
    except Stale as fault:
        return record(number, Notice("Nothing was taken back. {fault}", fault)), 409
    done("{id} is open again." if found.closed else "{id} awaits its outcome again.", found.id)
    return go_to("records.record", number=number)


@routes.route(f"/discard-{NUMBER}", methods=["GET", "POST"])
def discard(number: int) -> ResponseReturnValue:
    if request.method != "POST":
        return _page("discard.html", current_casebook().record(number))
    with acting_casebook().writing() as ledger:
        consults.discard(ledger, number, seen=request.form.get("seen", 0, int))
    done("Discarded.")
    return go_to("browse.consults")


@routes.route(f"/correct-{NUMBER}", methods=["GET", "POST"])
@for_admins
def correct(number: int) -> ResponseReturnValue:
    casebook, form, given = acting_casebook(), readers_form(currently_served().adviser()), request.form
    found = casebook.record(number)
    if not found.confirmed:
        return go_to("consult.edit", number=number)
    wordings = currently_served().wordings()
    own = {
        "id": [found.id],
        "outcome": [_to_type(found.outcome or "", wordings)],
        "seen": [str(found.version)],
    }
    filled = given.to_dict(flat=False) or form.filled(found.cells) | own
    outcomes = [_to_type(text, wordings) for texts in wordings.menu.values() for text in texts]
    basis = _typed_basis() if given else astuple(found.basis) if found.basis else ("", None)
    shown = {"form": form, "filled": filled, "outcomes": outcomes, "wordings": wordings, "basis": basis}
    page = partial(_page, "correct.html", found, **shown)
    if request.method != "POST":
        return page(wording=None)

    try:
        changes, wording, choice = form.changes(found.cells, filled), None, None
    except InputError as fault:
        return page(wording=None, refusal=fault.notice), 400
    if (outcome := _as_written(given.get("outcome", ""), wordings)) != found.outcome:
        changes[form.study.outcome.column], wording = outcome, wordings[outcome]
        choice = choice_of(given.get("counts_as")) if given.get("agreed") == wording.text else None
        if wording.open_to_choice and not choice:
            return page(wording=wording)
    try:
        with casebook.writing() as ledger:
            id, seen = given.get("id"), given.get("seen", 0, int)
            confirming.correct(ledger, number, changes, id=id, counts_as=choice, basis=_basis(), seen=seen)
            made = the_record(ledger, number).version != found.version
    except InputError as fault:
        return page(wording=wording, refusal=fault.notice), 400
    done("Corrected. The model learns from it at the next refit." if made else "Nothing was changed.")
    return go_to("records.record", number=number)


@routes.route(f"/erase-{NUMBER}", methods=["GET", "POST"])
@for_admins
def erase(number: int) -> ResponseReturnValue:
    served = currently_served()
    try:
        found = served.casebook.record(number)
    except NoRecord:
        if served.runner.get(f"erase-{number}"):  # a second click
            return go_to("admin.erasing", number=number)
        raise
    patient = found.patient if "patient" in request.args else None
    if request.method != "POST":
        target = Target([number], patient)
        erasure = erase_everywhere(served.casebook.path, acting_name(), target, dry_run=True)
        return _page("erase.html", found, erasure=erasure, patient=patient)
    versions = request.form.getlist("version", int)
    served.runner.start(
        f"erase-{number}", tasks.erase, user=acting_name(), number=number, patient=patient, versions=versions
    )
    served.searches.clear()
    served.tables.clear()
    served.awaited.clear()
    return go_to("admin.erasing", number=number)


@routes.post("/readmit")
@for_admins
def readmit() -> ResponseReturnValue:
    name = request.form.get("name", "")
    count = acting_casebook().readmit(name, patient=name)
    done(
        "Readmitted {count} erased {record|records}. Nothing comes back until a table or a consult has it.",
        count,
    )
    return go_to("admin.events")


def saved_notice(saved: Record) -> Notice:
    if saved.due is None:
        return Notice("Saved {id}.", saved.id)
    if saved.due.what == "visit":
        return Notice("Saved {id}. It is due for a visit on {day:date}.", saved.id, saved.due.day)
    return Notice("Saved {id}. Confirm it here when the outcome is known.", saved.id)


def _typed_basis() -> tuple[str, str]:
    return request.form.get("basis", ""), request.form.get("months", "")


def _basis() -> Basis | None:
    """The box of months may hold a suggestion, which counts only for a stable lesion."""
    kind, months = _typed_basis()
    return read_basis(kind, months if kind == "stable" else None)


def _likely_basis(found: Record, is_cancer: bool) -> tuple[str, int | None]:
    """What the lesion's own path suggests, and the months that it was watched. Else none is presumed."""
    if not found.course:
        return "", None
    first, last = (datetime.fromisoformat(found.course[at].time) for at in (0, -1))
    months = round((last - first).days / MONTH_DAYS) or None
    action = found.course[found.visit_to_confirm - 1].plan.action
    if action == "biopsy":
        return "histology", months
    return "stable" if months and action in CLEARING and not is_cancer else "", months


def _may_reopen(found: Record) -> bool:
    return bool(found.visits) and (is_admin() or found.version in session.get("confirmed", []))


def _page(template: str, found: Record, **values: Any) -> str:
    return render_template(template, record=found.as_shown(), words=record_words(), **values)


def _as_written(typed: str, wordings: Wordings) -> str:
    """The translation of a form's diagnosis means that diagnosis, unless the unit has that very wording."""
    if find(typed, (wording.text for wording in wordings.all)):
        return typed
    shown = page_names(wordings.stored.study).worded(reader()).outcomes
    return next((text for text, label in shown.items() if label != text and find(typed, [label])), typed)


def _to_type(outcome: str, wordings: Wordings) -> str:
    """In the reader's language, if that reads back as the same."""
    shown = in_words(page_names(wordings.stored.study).outcome(outcome))
    return shown if _as_written(shown, wordings) == outcome else outcome
