"""The track record, and refitting the model."""

from heapq import merge
from io import BytesIO

from flask import Blueprint, Response, abort, render_template, request, send_file
from flask.typing import ResponseReturnValue

from casewise.api.clinic import tasks
from casewise.api.clinic.drift import FEWEST, recent_drifts
from casewise.api.clinic.track_record import ALL, STATES, reasons_to_refit, track_record
from casewise.api.clinic.track_report import track_document
from casewise.api.start import cases_lacking
from casewise.casebook.revisions.changes import unlearned_by
from casewise.casebook.revisions.fitting import BASIS
from casewise.casebook.revisions.revision import proposed_among, revision_in_use
from casewise.cells.numerals import Notation
from casewise.methods.registry import COLLECT, DEFAULT_METHOD, fixed_methods
from casewise.web.access import acting_casebook, acting_name, for_admins
from casewise.web.base import done, go_to
from casewise.web.layout import NUMBER, PAGE_SIZE, consults_at, currently_served, record_words

routes = Blueprint("track", __name__)


@routes.get("/track-record")
def track() -> str:
    served, words = currently_served(), record_words()
    adviser = served.adviser()
    with served.casebook.reading() as ledger:
        unlearned = unlearned_by(ledger, revision_in_use(ledger.database))
    with served.index.current() as lists:
        newest = merge(*(reversed(lists.lines(ALL, mark)) for mark in STATES), reverse=True)
        drifts, compared = recent_drifts(adviser, served.casebook, (line.number for line in newest))
        track = track_record(lists)
        due = [*reasons_to_refit(adviser.revision, unlearned, lists, bool(drifts))]
    return render_template(
        "track_record.html",
        track=track,
        misses=[consult.as_missed() for consult in consults_at(track.misses[:PAGE_SIZE])],
        due=due,
        drifts=drifts,
        compared=compared,
        fewest=FEWEST,
        unlearned=unlearned.cases,
        revision=adviser.revision,
        words=words,
    )


@routes.get("/track-record.docx")
def report() -> Response:
    from casewise.report.document.word import write_word  # python-docx is slow to import

    served, file = currently_served(), BytesIO()
    with served.index.current() as lists:
        track = track_record(lists)
    write_word(track_document(served.casebook, track), file)
    file.seek(0)
    return send_file(file, as_attachment=True, download_name=f"{served.casebook.path.stem}-track-record.docx")


@routes.get("/model")
@for_admins
def model() -> str:
    served = currently_served()
    revisions, run = served.casebook.revisions(), served.runner.get("refit")
    in_use = next((revision for revision in revisions if revision.in_use), None)
    study = served.casebook.study
    proposed = proposed_among(revisions, study)
    wanted = request.args.get("compare", run.result if run else proposed and proposed.number, int)
    other = next((r for r in revisions if r.number == wanted and not r.in_use), None)
    with served.index.current() as lists:
        in_clinic = track_record(lists).figures.casewise.score
    return render_template(
        "model.html",
        in_clinic=in_clinic,
        by_basis={r.number: r.all_figures.get(BASIS, {}) for r in revisions},
        revisions=revisions[::-1],
        in_use=in_use,
        other=other,
        run=run,
        words=record_words(),
        outlook=served.outlook(),
        learned=None if cases_lacking(served.wordings()) else DEFAULT_METHOD,
        fixed=fixed_methods(study),
        collect=COLLECT,
    )


@routes.post("/refit")
@for_admins
def refit() -> ResponseReturnValue:
    typed = request.form.get("prevalence", "").strip().removesuffix("%").strip()
    prevalence = Notation().read(typed) / 100 if typed else None
    if prevalence is not None and not 0 < prevalence < 1:
        abort(400, "The prevalence is a number of cases in 100, above 0 and below 100.")
    settings = {"prevalence": prevalence, "method": request.form.get("method") or None}
    currently_served().runner.start("refit", tasks.refit, user=acting_name(), **settings)
    return go_to("track.model")


@routes.post("/stop-refit")
@for_admins
def stop() -> ResponseReturnValue:
    currently_served().runner.cancel("refit")
    return go_to("track.model")


@routes.post(f"/use-{NUMBER}")
@for_admins
def use(number: int) -> ResponseReturnValue:
    casebook = acting_casebook()
    chosen = next((revision for revision in casebook.revisions() if revision.number == number), None)
    if chosen and chosen.outdated:
        if (
            currently_served().runner.start("refit", tasks.use, user=acting_name(), number=number).task
            != "use"
        ):
            abort(409, "Another refit is running. Choose the revision again when it has ended.")
        return go_to("track.model")
    if not (chosen and chosen.in_use):
        casebook.use(number)
    currently_served().runner.forget("refit")
    currently_served().adviser().warm_up()
    done("Revision {number} gives the answers.", number)
    return go_to("track.model")
