"""What runs in the background. Each task takes names within the folder, so a moved folder resumes too."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from casewise.api.clinic.verdicts import Verdict
from casewise.api.photos import with_photos
from casewise.api.rules import find_rules
from casewise.api.validate import validate
from casewise.api.workspace.aims import aims_of
from casewise.api.workspace.folder import Folder
from casewise.api.workspace.photo_learning import (
    as_if_learning,
    encoder_lacks,
    encoder_of,
    kept_vectors,
    write_gallery,
)
from casewise.api.workspace.results import HELD_OUT, Results, begin, fingerprint_of, latest_results
from casewise.api.workspace.study_file import StudyFile
from casewise.api.workspace.whole_table import readable, without_unreadable
from casewise.casebook.casebook import Casebook, account_name
from casewise.casebook.creation import create_file
from casewise.casebook.folder.tables import marks_in
from casewise.casebook.records.encoding import Remembered
from casewise.casebook.revisions.fitting import THE_MODEL, Recipe, validate_ahead
from casewise.diagnosis import wording
from casewise.diagnosis.diagnosis import Diagnosis
from casewise.errors import InputError, collected_notices
from casewise.methods.registry import DEFAULT_METHOD
from casewise.notices import PAGE, Notice
from casewise.output.files import staged
from casewise.output.spreadsheet import write_csv
from casewise.output.written import LABEL, VECTORS
from casewise.photos.fetching import fetch_encoder
from casewise.reading.audit.audit import audit_study
from casewise.reading.cohort import Cohort, load_cohort, own_sheet
from casewise.reading.study import Study
from casewise.reading.study_files import OpenStudy
from casewise.report.rules.listing import origin_mark
from casewise.report.validation.summary import findings
from casewise.report.validation.view import View
from casewise.stopping import Stopped, stopping_when
from casewise.validation.run import Progress, Validation
from casewise.validation.running.pool import keep_helpers

ANSWERS_SHOWN = 200
UNREADABLE = "Not answered, as a cell cannot be read"
CHANGED = Notice("The study or its table has changed since it was tested. Test it again first.")
ERASED = Notice("A patient was erased meanwhile, so this was not kept. Start it again.")


def preview_study(root: str, study: str, jobs: int | None, progress: Progress) -> str:
    """Validate the casebook's own method and nothing else: enough to choose an aim."""
    with _study_job(root, study, "preview", None, jobs, progress) as (job, cohort, results):
        held_out = job.folder.path(f"{results.name}/{HELD_OUT}")
        validation = validate_ahead(cohort, held_out, jobs, job.progress)
        return results.finish(job.folder, _summary(validation, _audit_warnings(cohort)))


def validate_study(
    root: str, study: str, protocol: str, jobs: int | None, progress: Progress, aim: float | None = None
) -> str:
    """The full report, with the casebook's method at `aim`."""
    with _study_job(root, study, protocol, aim, jobs, progress) as (job, cohort, results):
        opened, out = OpenStudy(_aimed(cohort.study, aim), cohort.files), job.folder.path(results.name)
        validation = validate(
            opened,
            cohort.sheet,
            out=out,
            protocol=protocol,
            jobs=jobs,
            progress=job.progress,
            vectors=job.vectors,
        )
        return results.finish(job.folder, _summary(validation, _audit_warnings(cohort)))


def seek_rules(root: str, study: str, jobs: int | None, progress: Progress) -> str:
    with _study_job(root, study, "rules", None, jobs, progress) as (job, cohort, results):
        opened, out = OpenStudy(cohort.study, cohort.files), job.folder.path(results.name)
        find_rules(opened, cohort.sheet, out=out, jobs=jobs, progress=job.progress)
        return results.finish(job.folder, {"opening": [], "warnings": []})


def look_at_photos(root: str, study: str, may_fetch: bool, jobs: int | None, progress: Progress) -> None:
    """Encode the photos and rank them, whether or not the study will learn from them."""
    with _Job(root, progress) as job:
        file = StudyFile(job.folder, study)
        opened = as_if_learning(file.opened())
        if may_fetch and encoder_lacks(job.folder, opened.study) == "fetch":
            fetch_encoder(opened.study.photos.encoder)
        with collected_notices():  # they are told when the study is tested
            sheet = job.folder.admitted(own_sheet(opened), opened.study)
            cohort = load_cohort(opened, sheet, all_columns=True)
        fingerprint = fingerprint_of(opened, sheet)
        with job.encoding(study, opened) as home:
            write_gallery(home, file, with_photos(cohort, job.progress, job.vectors, jobs=jobs), fingerprint)


def make_casebook(
    root: str, study: str, seen: str, name: str, aim: float | None, jobs: int | None, progress: Progress
) -> list[dict[str, Any]]:
    """`seen` is the fingerprint of the preview that the aim was chosen from. Returns any new warnings."""
    with _Job(root, progress) as job:
        folder, opened = job.folder, StudyFile(job.folder, study).opened()
        with collected_notices():
            sheet = own_sheet(opened)
        preview = latest_results(folder, study, seen).get("preview")
        if preview is None or fingerprint_of(opened, folder.admitted(sheet, opened.study)) != seen:
            raise InputError(CHANGED)
        if opened.study.photos.learn:
            with job.encoding(study, opened):
                pass  # the preview has encoded them
        with collected_notices() as warnings:
            create_file(
                folder.path(name),
                account_name(),
                opened,
                Recipe(sensitivity=aim),
                sheet=sheet,
                held_out=folder.path(f"{preview.name}/{HELD_OUT}"),
                remembered=job.vectors,
                skip_bad_photos=True,
                jobs=jobs,
                progress=job.progress,
            )
        job.made = folder.path(name)
    return _stored(warning for warning in warnings if warning not in preview.warnings)


def try_on_table(root: str, casebook: str, table: str, jobs: int | None, progress: Progress) -> str:
    with _Job(root, progress) as job, job.writing(casebook, "test") as results:
        folder, book = job.folder, Casebook(job.folder.path(casebook))
        with collected_notices() as warnings:
            sheet = without_unreadable(book.study, folder.path(table))
            validation = validate(book, sheet, out=folder.path(results.name))
        of_reading = [warning for warning in warnings if warning not in validation.notices]
        about = {"table": table, "revision": _revision(book)}
        return results.finish(folder, _summary(validation, of_reading) | about)


def answer_table(root: str, casebook: str, table: str, jobs: int | None, progress: Progress) -> str:
    """No past case is named in what is kept, so that erasing one leaves nothing behind here."""
    with _Job(root, progress) as job, collected_notices() as warnings:
        folder, book = job.folder, Casebook(job.folder.path(casebook))
        sheet, faults = readable(book.study, folder.path(table))
        answers = [
            _unanswered(diagnosis, faults[row]) if row in faults else _answer_in_words(diagnosis)
            for row, diagnosis in zip(
                sheet.case_rows.tolist(), book.diagnose(sheet, progress=job.progress), strict=True
            )
        ]
        tally = pd.Series([answer["answer"] for answer in answers]).value_counts()
        summary = {
            "table": table,
            "opening": [f"{headline}: {count:,} of {len(answers):,}." for headline, count in tally.items()],
            "warnings": _stored(warnings),
            "revision": _revision(book),
            "answers": answers[:ANSWERS_SHOWN],
            "rows": len(answers),
        }
        header = ["id", "answer", "risk", "risk_in_words", "reasons", "cautions"]
        with job.writing(casebook, "answers") as results:
            with staged(folder.path(results.name)) as scratch:
                write_csv(scratch / "answers.csv", header, ([own[key] for key in header] for own in answers))
            return results.finish(folder, summary)


def compile_kernels(root: str, jobs: int | None, progress: Progress) -> None:
    """Validate on a few made-up cases, so that the methods are compiled before anyone waits for them."""
    keep_helpers(jobs, __name__)
    rng = np.random.default_rng(0)
    table = pd.DataFrame({name: rng.integers(3, size=60) for name in ("symbol", "order", "set")})
    table = table.assign(number=rng.random(60), outcome=table["order"] + rng.random(60) > 1.5)
    findings = {kind: kind for kind in ("symbol", "order", "number", "set")}
    study = Study.model_validate(
        {"table": "-", "outcome": {"column": "outcome", "positive": "True"}, "findings": findings}
    )
    with collected_notices(), suppress(InputError):  # the real job will say what is wrong
        validate(study, table, folds=2, repeats=1, learning_curve=False, jobs=1)


class _Job:
    """Work on patients' data, which stops and deletes what it has made if someone is erased meanwhile.

    An erasure clears the files that it finds, but cannot reach the cases that a job holds in memory.
    """

    def __init__(self, root: str, progress: Progress) -> None:
        self.folder, self._progress = Folder(Path(root)), progress
        self.made: Path | None = None
        self.vectors: Remembered = {}
        self._erased_before = marks_in(self.folder.root)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is Stopped or self._someone_was_erased():
            if self.made and self.made.is_dir():
                shutil.rmtree(self.made)
            elif self.made:
                self.made.unlink(missing_ok=True)
            raise InputError(ERASED)

    def progress(self, done: int, total: int) -> None:
        if self._someone_was_erased():
            raise Stopped
        self._progress(done, total)

    @contextmanager
    def writing(
        self, subject: str, kind: str, fingerprint: str = "", aim: float | None = None
    ) -> Iterator[Results]:
        """An erasure begins by deleting the results that hold the patient. From then on nothing is added."""
        results = begin(self.folder, subject, kind, fingerprint, aim)
        self.made = self.folder.path(results.name)
        label = self.made / LABEL
        try:
            with stopping_when(lambda: not label.exists()):
                yield results
        finally:
            if not label.exists():  # also if the job was cancelled, or failed because its files went
                raise Stopped

    @contextmanager
    def encoding(self, study: str, opened: OpenStudy) -> Iterator[Path]:
        """Loads the study's `vectors`, and keeps those that the block adds. Yields their folder."""
        encoder = encoder_of(self.folder, opened.study)
        with self.writing(study, VECTORS) as results:
            home = self.folder.path(results.name)
            with kept_vectors(home, encoder) as self.vectors:
                yield home

    def _someone_was_erased(self) -> bool:
        return bool(marks_in(self.folder.root) - self._erased_before)


@contextmanager
def _study_job(
    root: str, study: str, kind: str, aim: float | None, jobs: int | None, progress: Progress
) -> Iterator[tuple[_Job, Cohort, Results]]:
    with _Job(root, progress) as job:
        opened = StudyFile(job.folder, study).opened()
        sheet = job.folder.admitted(own_sheet(opened), opened.study)
        cohort, fingerprint = load_cohort(opened, sheet, all_columns=True), fingerprint_of(opened, sheet)
        if opened.study.photos.learn and kind != "rules":
            with job.encoding(study, opened):
                cohort = with_photos(cohort, job.progress, job.vectors, jobs=jobs)
        with job.writing(study, kind, fingerprint, aim) as results:
            yield job, cohort, results


def _aimed(study: Study, aim: float | None) -> Study:
    """Only the casebook's method takes the aim. The report shows the others as they were published."""
    own = {**study.methods.get(DEFAULT_METHOD, {}), "sensitivity": aim}
    return (
        study if aim is None else study.model_copy(update={"methods": {**study.methods, DEFAULT_METHOD: own}})
    )


def _audit_warnings(cohort: Cohort) -> Iterator[Notice]:
    """A finding that both the cohort and its audit call flattering is told of once."""
    doubted = {(doubt.code, doubt.parts["finding"]) for doubt in cohort.doubts if "finding" in doubt.parts}
    yield from cohort.doubts
    yield from (
        own for own in audit_study(cohort).notices if (own.code, own.parts.get("finding")) not in doubted
    )
    for name, entry in cohort.study.compare.items():
        if entry.rules and origin_mark(cohort) in cohort.files.text(entry.rules):
            yield Notice(
                "The checklist {name!r} was learned from these very cases, so its counts flatter it.", name
            )


def _summary(validation: Validation, others: Iterable[Notice]) -> dict[str, Any]:
    """What a page shows. Warnings about the other methods are left to the report, as they bury the rest."""
    cautions = [caution.with_parts(method=THE_MODEL) for caution in validation.cautions]
    has_slider = bool(validation.record.at_aims)
    return {
        "aims": aims_of(validation) if has_slider else None,
        "photos": _photo_gain(validation),
        "opening": [] if has_slider else findings(View(validation)),
        "warnings": _stored([*validation.doubts, *cautions, *validation.remarks, *others]),
    }


def _photo_gain(validation: Validation) -> dict[str, float] | None:
    found: Any = validation.results["photos"]
    if not found:
        return None
    areas = {key: own["value"] for key in ("with_photo", "without_photo") if (own := found[key]["auroc"])}
    return {"cases": found["cases"], "counted": found["statuses"].get("counted", 0), **areas}


def _answer_in_words(diagnosis: Diagnosis) -> dict[str, Any]:
    return {
        "id": str(diagnosis.id),
        "tone": Verdict.of_diagnosis(diagnosis).tone,
        "answer": diagnosis.headline,
        "risk": diagnosis.risk,
        "risk_in_words": wording.risk_sentence(diagnosis) or "",
        "reasons": " ".join([*wording.basis(diagnosis), *wording.reasons(diagnosis), *_of_photo(diagnosis)]),
        "cautions": " ".join(caution for caution, _ in wording.cautions(diagnosis)),
    }


def _of_photo(diagnosis: Diagnosis) -> list[str]:
    return [sentence.worded(PAGE)] if (sentence := wording.photo_sentence(diagnosis)) else []


def _unanswered(diagnosis: Diagnosis, faults: Iterable[Notice]) -> dict[str, Any]:
    cautions = " ".join(
        Notice("Row {line}, {column}: {fault}", own.place.line, own.place.column, own.at(None)).worded(PAGE)
        for own in faults
        if own.place
    )
    nothing = {"tone": "", "risk": None, "risk_in_words": "", "reasons": ""}
    return nothing | {"id": str(diagnosis.id), "answer": UNREADABLE, "cautions": cautions}


def _stored(warnings: Iterable[Notice]) -> list[dict[str, Any]]:
    return [warning.to_data() for warning in dict.fromkeys(warnings)]


def _revision(casebook: Casebook) -> int:
    return next(revision.number for revision in casebook.revisions() if revision.in_use)


TASKS = (
    preview_study,
    validate_study,
    seek_rules,
    look_at_photos,
    make_casebook,
    try_on_table,
    answer_table,
    compile_kernels,
)
