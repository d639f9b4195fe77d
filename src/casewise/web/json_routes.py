"""JSON for record systems. No route needs a CSRF token: it either only reads, or is closed to cookies.

A consult's id travels in the body, because proxies log addresses.
"""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from flask import Blueprint, abort, g, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import BadRequest, ServiceUnavailable

from casewise.api.clinic.adviser import Adviser
from casewise.api.clinic.form import Field, Form
from casewise.casebook.intake import confirming, consults
from casewise.casebook.intake.repeated import SentVisit, was_taken_back
from casewise.casebook.records.basis import read_basis
from casewise.casebook.records.comparing import id_key
from casewise.casebook.records.ledger import Ledger
from casewise.casebook.records.plans import read_plan
from casewise.casebook.records.record import NoRecord, Record, RecordFault, Stale, find_records, the_record
from casewise.casebook.records.visits import Visit
from casewise.casebook.revisions.revision import Revision
from casewise.cases.text import find, suggestion
from casewise.cells.cells import cell_text
from casewise.errors import InputError, collected_notices
from casewise.methods.explain.unseen import unseen_values
from casewise.notices import PAGE, Notice
from casewise.web.access import acting_casebook, for_record_systems
from casewise.web.guards import csrf
from casewise.web.layout import current_casebook, currently_served

routes = Blueprint("api", __name__, url_prefix="/api")
csrf.exempt(routes)

_SHAPE = Notice('Send a JSON object like {"findings": {"NAME": "VALUE"}}, with an "id" if you want it back.')
_TEXT, _ID, _WHOLE = str | None, str | int | None, int | None
_MOST_VISITS = 999
_PLAN = {"action": _TEXT, "recall": _TEXT, "note": _TEXT}


@routes.get("/model")
def model() -> dict[str, Any]:
    adviser = currently_served().adviser()
    return {
        "revision": _revision(adviser.revision),
        "classes": adviser.cases.classes,
        "positive": adviser.cases.positive_label,
        "findings": [
            {"name": field.finding.name, "kind": field.finding.kind, "values": field.options}
            for field in adviser.form.findings
        ],
    }


@routes.post("/diagnose")
def diagnose() -> dict[str, Any]:
    if (mode := current_casebook().mode) != "live":
        abort(403, Notice("The casebook's mode is {mode!r}, so it answers no case that is not saved.", mode))
    body, adviser = _case({}), currently_served().adviser()
    diagnosis = adviser.in_use.diagnose(_cells(adviser.form, body["findings"]))
    return diagnosis.to_dict() | {"id": body.get("id"), "revision": _revision(adviser.revision)}


@routes.post("/consults")
@for_record_systems
def save_consult() -> dict[str, Any]:
    body = _case({"patient": _ID, "visit": _WHOLE, "own_call": _TEXT, **_PLAN})
    adviser, id = currently_served().adviser(), cell_text(body.get("id")) or _id_from_key()
    in_use, cells = adviser.in_use, _cells(adviser.form, body["findings"])
    with collected_notices() as doubts:
        plan = read_plan(*map(body.get, _PLAN))
    call = consults.read_call(body.get("own_call"), adviser.cases.classes)
    visit, patient = _visit_number(body) or 1, cell_text(body.get("patient"))
    if in_use.study.patient and (patient or visit == 1):
        cells[in_use.study.patient] = patient
    elif patient:
        raise InputError("This casebook keeps no patients, only lesions. Leave the patient out.")
    record = _saved_once(SentVisit(id, visit, in_use.typed(cells), call, plan), cells, adviser)
    if record.hidden:  # a value that no case had says nothing of the answer, and must not pass unnoticed
        unseen = unseen_values(in_use.query(cells), adviser.cases.table).get(0, ())
        reply: dict[str, Any] = {
            "status": "hidden",
            "answer": None,
            "risk": None,
            "warnings": [*map(str, unseen)],
        }
    else:
        reply = in_use.answer_on(record).to_dict()
    reply["warnings"] += map(str, doubts)
    return reply | {
        "id": body["id"] if cell_text(body.get("id")) else id,
        "revision": _revision(adviser.revision),
    }


@routes.post("/consults/read")
@for_record_systems
def read_consult() -> dict[str, Any]:
    body = _body({"id": _ID})
    with current_casebook().reading() as ledger:
        return _consult(_named(ledger, body))


@routes.post("/consults/plan")
@for_record_systems
def plan_consult() -> dict[str, Any]:
    changes = _body({"id": _ID, "version": _WHOLE, "own_call": _TEXT, "decision": _TEXT, **_PLAN})
    casebook = acting_casebook()
    with casebook.reading() as ledger:
        number = _named(ledger, changes).number
    del changes["id"]
    if (version := changes.pop("version", None)) is None:  # or a late repeat could undo a clinician's change
        raise InputError('Give the "version" that the consult had when you last read it.')
    if "own_call" not in changes:
        return _consult(casebook.change_plan(number, version, **changes))
    if len(changes) > 1:  # the rest would count as decided after an answer that nobody had read
        raise InputError("Send the own call by itself, and the rest once the answer is read.")
    return _consult(casebook.commit_call(number, changes["own_call"], version))


@routes.post("/consults/result")
@for_record_systems
def post_result() -> dict[str, Any]:
    body = _body({"id": _ID, "outcome": _ID, "basis": _TEXT, "months": _WHOLE, "visit": _WHOLE})
    basis, visit = read_basis(body.get("basis"), body.get("months")), _visit_number(body)
    with acting_casebook().writing() as ledger:
        record, outcome = _named(ledger, body), cell_text(body.get("outcome"))
        if was_taken_back(ledger, record, outcome):
            raise RecordFault(
                "That result of {id!r} was taken back. Only a person can give it again.", record=record
            )
        confirming.confirm(ledger, record.number, outcome, visit=visit, basis=basis)
        return _consult(the_record(ledger, record.number))


@routes.errorhandler(RecordFault)
@routes.errorhandler(Stale)
def conflict(fault: InputError) -> ResponseReturnValue:
    return {"error": fault.notice.worded(PAGE)}, 409


def _saved_once(sent: SentVisit, cells: Mapping[str, str], adviser: Adviser) -> Record:
    """The file is asked again after a refusal, as a twin of this request may have been saved meanwhile."""
    casebook = acting_casebook()
    with casebook.reading() as ledger:
        if record := sent.on_file(ledger):
            return record
    try:
        model = adviser.revision.checksum
        return casebook.save(sent.id, cells, sent.own_call, plan=sent.plan, visit=sent.visit, model=model)
    except Stale:
        raise ServiceUnavailable("The model has just changed. Send the consult again.") from None
    except consults.Taken:
        with casebook.reading() as ledger:
            if record := sent.on_file(ledger):
                return record
        raise


def _id_from_key() -> str:
    """Two patients can have the same findings, so those alone never show that a request is a repeat."""
    if not (key := request.headers.get("Idempotency-Key", "").strip()):
        raise InputError('Give the consult an "id", or send the header Idempotency-Key to have one made.')
    return f"api-{hashlib.sha256(json.dumps([g.token.name, key]).encode()).hexdigest()[:16]}"


def _named(ledger: Ledger, body: Mapping[str, Any]) -> Record:
    """A consult, and never a case that came in a table."""
    if not (id := cell_text(body.get("id"))):
        raise InputError('Give the "id" of the consult.')
    for record in find_records(ledger, id):
        if record.course and id_key(record.id) == id_key(id):
            return record
    raise NoRecord("No consult has the id {id!r}.", id)


def _consult(record: Record) -> dict[str, Any]:
    record, due = record.as_shown(), record.due
    return {
        "id": record.id,
        "patient": record.patient,
        "version": record.version,
        "state": "confirmed" if record.confirmed else "closed" if record.closed else "waiting",
        "outcome": record.outcome,
        "truth": record.truth,
        "basis": record.basis and record.basis.kind,
        "months": record.basis and record.basis.months,
        "closed_because": record.closed,
        "due": due and asdict(due) | {"day": due.day.isoformat(), "overdue": due.overdue},
        "visits": [
            _visit(visit, step.cells) for visit, step in zip(record.course, record.visits, strict=True)
        ],
    }


def _visit(visit: Visit, cells: Mapping[str, str]) -> dict[str, Any]:
    seen, plan = visit.seen, visit.plan
    return {
        "visit": visit.number,
        "saved": visit.time,
        "mode": visit.mode,
        "cells": cells,
        "revision": seen.revision,
        "status": seen.status,
        "answer": seen.answer,
        "risk": seen.risk,
        "little_known": seen.little_known,
        "headline": seen.headline and str(seen.headline),
        "warnings": [*map(str, seen.cautions)],
        "own_call": next(reversed(visit.calls.values()), None),
        "unaided": visit.unaided,
        "first_call": visit.first_call,
        "decision": plan.decision,
        "action": plan.action,
        "recall": plan.recall and plan.recall.isoformat(),
        "note": plan.note,
    }


def _case(more: Mapping[str, Any]) -> dict[str, Any]:
    body = _body({"id": _ID, "findings": dict | None, **more}, _SHAPE)
    if body.get("findings") is None:
        raise InputError(_SHAPE)
    return body


def _body(kinds: Mapping[str, Any], shape: Notice | None = None) -> dict[str, Any]:
    shape = shape or Notice("Send a JSON object with some of the keys {keys!r}.", kinds)
    try:
        body = request.get_json()
        json.dumps(
            body, ensure_ascii=False
        ).encode()  # JSON can spell half a character, which no file can hold
    except (BadRequest, RecursionError, UnicodeEncodeError):
        body = None
    if not isinstance(body, dict):
        raise InputError(shape)
    for key, value in body.items():
        if key not in kinds:
            raise InputError("{shape} The key {key!r} is unknown. {hint}", shape, key, suggestion(key, kinds))
        if isinstance(value, bool) or not isinstance(value, kinds[key]):
            raise InputError("{shape} The value of {key!r} is of another type.", shape, key)
    return body


def _visit_number(body: Mapping[str, Any]) -> int | None:
    if (visit := body.get("visit")) is not None and not 1 <= visit <= _MOST_VISITS:
        raise InputError("Visits are numbered from 1 to {most}.", _MOST_VISITS)
    return visit


def _revision(revision: Revision) -> dict[str, Any]:
    names = ("number", "method", "made", "cases", "figures", "cautions")
    # No photo comes with these requests.
    return {name: getattr(revision, name) for name in names} | {"figures": revision.figures_without_photos}


def _cells(form: Form, findings: dict[str, Any]) -> dict[str, str]:
    fields = {field.finding.name: field for field in form.findings}
    given: dict[str, list[str]] = {}
    for written, value in findings.items():
        name = find(written, fields)
        if name is None:
            raise InputError("There is no finding {written!r}. {hint}", written, suggestion(written, fields))
        if name in given:
            raise InputError("The finding {name!r} is given twice. Keep one.", name)
        given[name] = _texts(fields[name], value)
    return {name: field.cell(given.get(name, [])) for name, field in fields.items()}


def _texts(field: Field, value: Any) -> list[str]:
    is_set = field.finding.kind == "set"
    if is_set and value == []:
        return [field.nothing]
    values = value if is_set and isinstance(value, list) else [value]
    if any(isinstance(entry, list | dict) for entry in values):
        raise InputError(
            "{name}: give text, a number or null; only a set takes a list of them.", field.finding.name
        )
    return [*map(cell_text, values)]
