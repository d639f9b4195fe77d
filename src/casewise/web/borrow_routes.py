"""Borrowing another unit's shared model, and matching its findings and values to this unit's."""

from flask import Blueprint, abort, render_template, request
from flask.typing import ResponseReturnValue

from casewise.api.clinic import tasks
from casewise.api.clinic.borrowing import Matching, lenders_of
from casewise.casebook.records.stored_study import StoredStudy
from casewise.errors import InputError
from casewise.limits import MAX_SHARED_BYTES
from casewise.methods.precedent.borrowing.matching import Pairs
from casewise.notices import Notice
from casewise.reading.files import decoded
from casewise.web.access import acting_name, for_admins
from casewise.web.base import go_to
from casewise.web.guards import accepts
from casewise.web.language import in_words
from casewise.web.layout import current_casebook, currently_served, record_words

_UNNAMED = Notice("The file")

routes = Blueprint("borrow", __name__)


@routes.get("/borrowed")
@for_admins
def borrowed(refusal: Notice | None = None) -> str:
    model = currently_served().adviser().in_use.models.model
    weights = model.lenders_weights() if hasattr(model, "lenders_weights") else {}
    lenders = lenders_of(_stored())
    return render_template(
        "borrowed.html", lenders=lenders, weights=weights, refusal=refusal, words=record_words()
    )


@routes.post("/borrow")
@for_admins
@accepts(MAX_SHARED_BYTES + 10_000)
def borrow() -> ResponseReturnValue:
    """A new file, or one that is borrowed already and is to be matched again."""
    if "name" in request.form:
        name, text = _named_file()
    else:
        file = request.files.get("model") or abort(400, "Choose a file.")
        name, text = file.filename or in_words(_UNNAMED), None
    try:
        matching = _matching(name, text or decoded(file.read(), name).read())
    except InputError as fault:
        return borrowed(fault.notice), 400
    return go_to(".match", file=currently_served().lent.put(acting_name(), matching.text))


@routes.route("/match", methods=["GET", "POST"])
@for_admins
def match() -> ResponseReturnValue:
    text = currently_served().lent.get(acting_name(), request.args.get("file", ""))
    matching = _matching(
        in_words(_UNNAMED), text or abort(404, "That file is no longer kept. Choose it again.")
    )
    pairs, refusal, form = matching.stored_pairs(), None, request.form
    if request.method == "POST":
        try:
            pairs, is_unseen = _chosen(matching)
            if "save" in form and not is_unseen:
                matching.require_usable(pairs)
                return _refit(matching.name, matching.text, pairs)
        except InputError as fault:
            refusal = fault.notice
    rows = [*matching.rows(pairs)]
    page = render_template(
        "matching.html", matching=matching, pairs=pairs, rows=rows, refusal=refusal, words=record_words()
    )
    return page, 400 if refusal else 200


@routes.post("/stop-borrowing")
@for_admins
def stop() -> ResponseReturnValue:
    return _refit(*_named_file(), None)


def _chosen(matching: Matching) -> tuple[Pairs, bool]:
    """What the form says, and whether it pairs a finding whose values the page has not shown yet."""
    form, partners, values, is_unseen = request.form, {}, {}, False
    for at, theirs in enumerate(matching.lender.file.order):
        partners[theirs] = form.get(f"finding:{at}", "")
        if partners[theirs] == form.get(f"shown:{at}", ""):
            values[theirs] = dict(zip(form.getlist(f"ours:{at}"), form.getlist(f"theirs:{at}"), strict=False))
        else:
            is_unseen |= bool(partners[theirs])
    pairs = matching.pairs_of(partners, values, "same_disease" in form)
    [*matching.rows(pairs)]  # refuses a name that the page did not offer
    return pairs, is_unseen


def _refit(name: str, text: str, pairs: Pairs | None) -> ResponseReturnValue:
    runner, lender = (
        currently_served().runner,
        {"name": name, "text": text, "pairs": pairs and pairs.model_dump()},
    )
    run = runner.start("refit", tasks.refit, user=acting_name(), prevalence=None, method=None, lender=lender)
    if run.arguments.get("lender") != lender:
        abort(409, "Another refit is running. Try again when it has ended.")
    return go_to("track.model")


def _matching(name: str, text: str) -> Matching:
    return Matching.of_upload(_stored(), currently_served().cases()[0].cases.table, name, text)


def _named_file() -> tuple[str, str]:
    stored, name = _stored(), request.form.get("name", "")
    if name not in lenders_of(stored):
        abort(404, "That model is not borrowed.")
    return name, stored.files[name]


def _stored() -> StoredStudy:
    with current_casebook().reading() as ledger:
        return ledger.stored
