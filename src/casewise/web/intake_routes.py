"""A table of biopsy results or of cases: its preview, with all that the user may choose, and taking it in."""

from collections import Counter
from dataclasses import replace

from flask import Blueprint, abort, g, render_template, request
from flask.typing import ResponseReturnValue

from casewise.casebook.erasure.readmission import readmit
from casewise.casebook.intake.adding import add_table, preview_table
from casewise.casebook.intake.awaited import AwaitedPhotos
from casewise.casebook.intake.planning import ColumnsUnknown
from casewise.casebook.intake.table import Choices, Intake
from casewise.casebook.records.record import Stale
from casewise.casebook.records.wordings import Wording, Wordings
from casewise.casebook.revisions.changes import unlearned_by
from casewise.casebook.revisions.revision import revision_in_use
from casewise.errors import InputError, warn
from casewise.notices import Notice, together
from casewise.reading.cohort import sheet_of_bytes
from casewise.reading.sheet import Sheet
from casewise.web.access import acting_casebook, acting_name, is_admin
from casewise.web.base import done, go_to
from casewise.web.guards import accepts
from casewise.web.layout import currently_served, record_words
from casewise.web.wording_routes import choice_of

MAX_TABLE_BYTES = 10 << 20
WORDING = "wording:"  # starts the name of each wording's menu

routes = Blueprint("intake", __name__)


@routes.route("/results", methods=["GET", "POST"])
@accepts(MAX_TABLE_BYTES)
def results() -> ResponseReturnValue:
    served = currently_served()
    if request.method != "POST":
        unlearned, awaited = 0, served.awaited.get(acting_name(), request.args.get("photos", ""))
        if "taken" in request.args:
            with served.casebook.reading() as ledger:
                unlearned = unlearned_by(ledger, revision_in_use(ledger.database)).cases
        return render_template(
            "results.html",
            study=served.casebook.study,
            unlearned=unlearned,
            awaited=len(awaited or ()),
            words=record_words(),
        )
    file = request.files.get("table") or abort(400, "Choose a file.")
    return to_preview(file.filename or "", file.read())


def to_preview(name: str, content: bytes) -> ResponseReturnValue:
    served = currently_served()
    key = served.tables.put(acting_name(), sheet_of_bytes(content, name, served.casebook.study))
    return go_to("intake.preview", table=key)


@routes.route("/results-preview", methods=["GET", "POST"])
def preview() -> ResponseReturnValue:
    served, form, key = currently_served(), request.form, request.args.get("table", "")
    sheet = served.tables.get(acting_name(), key)
    if sheet is None:
        abort(404, "That table is used already, or no longer kept. Saved consults shows what is confirmed.")
    chosen = {name.removeprefix(WORDING): choice_of(form[name]) for name in form if name.startswith(WORDING)}
    choices = Choices(
        {text: choice for text, choice in chosen.items() if choice},
        form.get("id_column"),
        form.get("outcome_column"),
        all_new="all_new" in form,
        skip_known=True,
        skip_unmatched=True,
    )
    intake = None
    try:
        intake = _preview(sheet, choices)
        if lines := _admins_lines("readmit"):
            subjects = [subject for row in intake.erased if row.line in lines for subject in row.subjects]
            with acting_casebook().writing() as ledger:
                readmit(ledger, subjects)
            intake = _preview(sheet, choices)
        elif "take" in form:
            awaited = _take(sheet, intake, choices)
            served.tables.take(acting_name(), key)
            return go_to(
                ".results", taken=1, photos=served.awaited.put(acting_name(), awaited) if awaited else None
            )
    except InputError as fault:
        if isinstance(fault, ColumnsUnknown) and not form:
            return _page(sheet, None)
        return _page(sheet, intake, together(*fault.notices[:10])), 409 if isinstance(fault, Stale) else 400
    return _page(sheet, intake)


def _preview(sheet: Sheet, choices: Choices) -> Intake:
    with currently_served().casebook.reading() as ledger:
        return preview_table(ledger, sheet, choices)


def _admins_lines(name: str) -> list[int]:
    if name in request.form and not is_admin():
        abort(403, "Only an admin may do that.")
    return request.form.getlist(name, int)


def _take(sheet: Sheet, shown: Intake, choices: Choices) -> AwaitedPhotos:
    """Choices for single rows are applied at once. Any other change to the preview is shown first."""
    form, path = request.form, currently_served().casebook.path
    if form.get("seen") != shown.fingerprint:
        raise Stale("Nothing was changed, as the preview was no longer what you saw. Check it again.")
    fates = {row.line: form.get(f"changed:{row.line}") for row in shown.changed}
    usual = "overwrite" if "overwrite_all" in form else None
    overwrite = [line for line, fate in fates.items() if (fate or usual) == "overwrite"]
    if overwrite and not is_admin():
        abort(403, "Only an admin may correct a case.")
    apart = [line for line, fate in fates.items() if fate == "apart"]
    passed = [*shown.held, *(shown.conflicts if "without_conflicts" in form else ())]
    unchosen = fates.keys() - {*overwrite, *apart}
    leave_out = {*form.getlist("leave_out", int), *(row.line for row in passed), *unchosen}
    choices = replace(choices, leave_out=leave_out, overwrite={*overwrite}, apart={*apart})
    awaited, seen = AwaitedPhotos(), _preview(sheet, choices).fingerprint
    taken = add_table(path, acting_name(), sheet, choices, shown=seen, awaited=awaited)
    # The preview has shown the table's own notes.
    g.warnings[:] = [warning for warning in g.warnings if warning not in taken.notes]
    if kept := len(fates) - len(overwrite) - len(apart):
        warn("Not corrected: {count} {case|cases} that the table has otherwise. An admin can do that.", kept)
    counts = [
        Notice("Confirmed {count} {consult|consults}.", len(taken.matched)),
        Notice("Added {count} new {case|cases}.", len(taken.new)),
        Notice("Updated {count} {case|cases}.", len(taken.updated)),
    ]
    told = [notice for notice in counts if notice.parts["count"]]
    done(together(*told) if told else "No row was taken in.")
    return awaited


def _page(sheet: Sheet, intake: Intake | None, refusal: Notice | None = None) -> str:
    wordings = currently_served().wordings()
    return render_template(
        "preview.html",
        sheet=sheet,
        intake=intake,
        wordings=wordings,
        asked=_asked(intake, wordings) if intake else {},
        study=wordings.stored.study,
        words=record_words(),
        refusal=refusal,
    )


def _asked(intake: Intake, wordings: Wordings) -> dict[Wording, int]:
    """The table's wordings that are open to a choice, as they stood before it, with their numbers of rows."""
    passed_over = (*intake.held, *intake.already, *intake.changed, *intake.left_out, *intake.conflicts)
    rows = (*intake.taken, *passed_over)
    uses = Counter(wordings[row.outcome] for row in sorted(rows, key=lambda row: row.line))
    return {wording: count for wording, count in uses.items() if wording.open_to_choice}
