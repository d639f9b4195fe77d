"""`casewise.Casebook`: the public calls on a casebook, and the transactions that its pages work in."""

import getpass
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from copy import copy
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from threading import Lock
from typing import Any, Literal

from casewise.casebook.accounts import Accounts
from casewise.casebook.backups import CasebookSummary, Restoration, back_up, preview_restore, restore
from casewise.casebook.creation import create_file, start_file
from casewise.casebook.database import SUFFIX, CasebookFault, Damaged, is_casebook, require_sound
from casewise.casebook.erasing import erase_everywhere
from casewise.casebook.erasure.readmission import readmit
from casewise.casebook.erasure.removal import Erasure, Target, named_records
from casewise.casebook.export import export_files
from casewise.casebook.intake import confirming, consults
from casewise.casebook.intake.adding import add_table, preview_table
from casewise.casebook.intake.table import Choices
from casewise.casebook.records.basis import read_basis
from casewise.casebook.records.ledger import Ledger, open_ledger, read_cases
from casewise.casebook.records.modes import Mode, choose_mode
from casewise.casebook.records.photos import attach
from casewise.casebook.records.pictures import Picture, read_photo
from casewise.casebook.records.plans import NO_PLAN, Plan, read_plan
from casewise.casebook.records.record import Changes, Record, Stale, find_records, only, the_record
from casewise.casebook.records.study_change import adopt_study, changed_study
from casewise.casebook.records.wordings import Choice, Under, Wording, Wordings, reclass_wordings
from casewise.casebook.revisions.case_vectors import vectors_for_refit
from casewise.casebook.revisions.fitting import Recipe, draft_revision, draft_successor, require_jobs
from casewise.casebook.revisions.in_use import Answerer, InUse, learned_cohort, sheet_as_then
from casewise.casebook.revisions.new_photo import NO_ENCODER, NO_PHOTO, of_table
from casewise.casebook.revisions.renewal import Renewals
from casewise.casebook.revisions.revision import (
    Revision,
    delete_revisions,
    list_revisions,
    load_models,
    numbered_revision,
    revision_in_use,
    use_revision,
    write_revision,
)
from casewise.cases.text import find
from casewise.cells.cells import cell_text
from casewise.diagnosis.diagnosis import Diagnosis
from casewise.diagnosis.wording import WHY_NO_PHOTO
from casewise.errors import InputError, warn
from casewise.methods.core.aim import Aim
from casewise.methods.core.base import Learner
from casewise.methods.precedent.borrowing.study import form_of_lender
from casewise.methods.precedent.shared.document import is_shared_model
from casewise.methods.registry import DEFAULT_METHOD, fixed_methods
from casewise.notices import phrase
from casewise.photos.encoder import open_encoder
from casewise.photos.fetching import agree_to_fetch
from casewise.reading.cohort import Cohort, Table, cohort_from, read_new_cases
from casewise.reading.forms import open_form
from casewise.reading.outcomes import require_placed, written_outcomes
from casewise.reading.photos import folder_of_photos, photo_names
from casewise.reading.sheet import Sheet
from casewise.reading.study import Study
from casewise.reading.study_files import AnyStudy, OpenStudy, StudyFiles, open_study
from casewise.validation.run import Progress

__all__ = ["SUFFIX", "Casebook", "CasebookFault", "Damaged", "is_casebook"]

CHECKED_ON_OPENING = 64 << 20  # bytes; a larger file is checked by each refit and backup


@dataclass
class _Cache:
    """The models that a casebook has loaded or renewed, which its `acting_as` copies share."""

    in_use: InUse | None = None
    renewals: Renewals = field(default_factory=Renewals)
    lock: Lock = field(default_factory=Lock)

    def __reduce__(self) -> tuple[type, tuple[()]]:
        """A casebook that is sent to another process starts with an empty cache."""
        return _Cache, ()


class Casebook:
    """A unit's records, study and model revisions, in one file.

    Nothing is held open: each call is one transaction, and sees what other processes have written. A table
    is a file's path or a DataFrame. `jobs` are the cores to validate on, by default all, and `progress` is
    called with the steps done and the steps in all.

    Attributes
    ----------
    path, study, method, mode
        The file, the study that its cases are read by, the name of the method in use, and how it runs.

    Examples
    --------
    >>> import tempfile
    >>> import pandas as pd
    >>> from pathlib import Path
    >>> folder = tempfile.TemporaryDirectory()
    >>> study = Path(folder.name, "study.toml")
    >>> _ = study.write_text('''
    ... table = "lesions.csv"
    ... outcome = { column = "histology" }
    ... findings = { veil = "symbol" }''')
    >>> past = pd.DataFrame({"veil": ["yes", "no"] * 10, "histology": ["melanoma", "nevus"] * 10})
    >>> path = study.with_name("unit.casewise")
    >>> casebook = Casebook.create(study, path, table=past, method="knn", validate=False)
    >>> casebook.diagnose(pd.DataFrame({"veil": ["yes"]}))[0].answer
    'melanoma'
    >>> casebook.save_consult("A17", {"veil": "no"}).answer
    'nevus'
    >>> casebook.confirm("A17", "nevus")
    >>> casebook.refit(validate=False).cases
    21
    >>> folder.cleanup()
    """

    def __init__(self, path: str | Path) -> None:
        self.path, self.user, self._cache = Path(path), account_name(), _Cache()
        with self.reading() as ledger:  # a file that is no whole casebook is refused at once
            _ = ledger.stored
            if self.path.stat().st_size <= CHECKED_ON_OPENING:
                require_sound(ledger.database, self.path)

    def __repr__(self) -> str:
        return f"Casebook({str(self.path)!r})"

    @classmethod
    def create(
        cls,
        study: AnyStudy,
        path: str | Path,
        *,
        table: Table | None = None,
        method: str | None = None,
        sensitivity: float | None = None,
        confidence: float | None = None,
        review: float | None = None,
        prevalence: float | None = None,
        seed: int = 0,
        validate: bool = True,
        replace: bool = False,
        skip_bad_photos: bool = False,
        jobs: int | None = None,
        progress: Progress | None = None,
    ) -> "Casebook":
        """Fit and cross-validate a method on a study's cases, and save them together as revision 1."""
        require_jobs(jobs)
        recipe = Recipe(method or DEFAULT_METHOD, sensitivity, confidence, review, seed, validate, prevalence)
        if (study := open_study(study)).study.photos.learn:
            agree_to_fetch(study.study.photos.encoder, study.files.folder)
        create_file(
            Path(path),
            account_name(),
            study,
            recipe,
            table=table,
            replace=replace,
            skip_bad_photos=skip_bad_photos,
            jobs=jobs,
            progress=progress,
        )
        return cls(path)

    @classmethod
    def start(
        cls, form: AnyStudy, path: str | Path, *, method: str | None = None, replace: bool = False
    ) -> "Casebook":
        """A casebook with no cases, from a shipped form's name, a shared model, or a study without its table.

        It answers by what it borrows, or else by the form's first checklist, or the one that `method` names.
        With none, it only collects.
        """
        is_shared = isinstance(form, str | Path) and is_shared_model(form)
        start_file(
            Path(path),
            account_name(),
            form_of_lender(form) if is_shared else open_form(form),
            method,
            replace,
        )
        return cls(path)

    def acting_as(self, user: str | None) -> "Casebook":
        """The same casebook, whose changes the audit trail puts down to this user, and not to the account."""
        acting = copy(self)
        acting.user = user
        return acting

    @property
    def study(self) -> Study:
        with self.reading() as ledger:
            return ledger.stored.study

    @property
    def method(self) -> str:
        """The name of the method in use."""
        with self.reading() as ledger:
            return revision_in_use(ledger.database).method

    @property
    def mode(self) -> Mode:
        with self.reading() as ledger:
            return ledger.mode

    def set_mode(self, mode: str) -> None:
        """Run "live", "call first" or "silent" from now on. Going live shows every answer that was hidden."""
        with self.writing() as ledger:
            choose_mode(ledger.database, self.user, cell_text(mode))

    def cohort(self) -> Cohort:
        """The cases as they stand now, which may be more than the model has learned from."""
        with self.reading() as ledger:
            stored, cases = ledger.stored, ledger.cases()
        return read_cases(stored, cases, self.path.name)[0]

    def learned(self) -> Cohort:
        """The cases that the revision in use learned from, as they then stood, and read by its study."""
        with self.reading() as ledger:
            return learned_cohort(ledger, revision_in_use(ledger.database), self.path.name)

    def model(self) -> Learner:
        """The fitted classifier of the revision in use, as it is saved."""
        with self._answering() as (ledger, revision):
            return load_models(ledger.database, revision).model

    def diagnose(self, table: Table, *, progress: Progress | None = None) -> list[Diagnosis]:
        """An explained answer for each row, with its risk stated for the revision's prevalence.

        If the revision learned from photos, those that the table names are read, with `progress`.
        """
        with self._answering() as (ledger, revision):
            answerer = Answerer(ledger, revision)
        sheet = sheet_as_then(answerer.studies, answerer.then, table)
        study, photos = answerer.then.study, NO_PHOTO
        queries = read_new_cases(study, sheet)
        if revision.photos:
            photos = of_table(study, sheet.take(sheet.case_rows), self._photo_folder(table), progress)
        return answerer.diagnose_all(queries, photos)

    def read(self, table: Table) -> Cohort:
        """Another centre's confirmed cases, read as the revision in use read its own. They are not added."""
        with self.reading() as ledger:
            studies, revisions = ledger.studies, list_revisions(ledger.database)
        then = next((studies[revision.study] for revision in revisions if revision.in_use), studies.current)
        sheet, study = sheet_as_then(studies, then, table), then.study
        if study.outcome.column in sheet:
            require_placed(study.outcome, sheet, written_outcomes(study.outcome, sheet, study.unknown))
        cohort = cohort_from(study, sheet, StudyFiles(texts=then.files))
        if not any(revision.in_use and revision.photos for revision in revisions):
            return cohort
        photos = of_table(study, cohort.sheet.take(cohort.rows - 1), self._photo_folder(table), None)
        return replace(cohort, cases=cohort.cases.with_photos(photos.vectors))

    def save_consult(
        self,
        id: str,
        cells: Mapping[str, object],
        own_call: str | None = None,
        *,
        photos: Iterable[str | Path] = (),
        new_visit: bool = False,
        action: str | None = None,
        recall: date | str | None = None,
        note: str | None = None,
    ) -> Diagnosis | None:
        """Answer a case, and keep it until its outcome is known.

        `cells` maps the study's columns to values, and `own_call` is the class that the clinician chose. An
        id that already awaits its outcome is refused, unless this is a `new_visit` of that lesion. `action`
        is "biopsy", "follow up", "discharge" or "refer", and a follow-up can have a `recall` date.

        Returns None if the casebook's mode hides the answer.
        """
        cells, paths, plan = dict(cells), [*photos], read_plan(action, recall, note)
        if (image := self.study.photo_column) and (column := find(image, cells)):
            paths += photo_names(cell_text(cells.pop(column)))
        pictures, in_use = [read_photo(Path(path)) for path in paths], self.in_use()
        model = in_use.revision.checksum
        record = self.save(id, cells, own_call, photos=pictures, model=model, new_visit=new_visit, plan=plan)
        if pictures and in_use.photo(pictures) is NO_ENCODER:
            warn(WHY_NO_PHOTO["no encoder"])
        return None if record.hidden else in_use.answer_on(record)

    def plan(
        self,
        id: str,
        *,
        action: str | None = None,
        recall: date | str | None = None,
        note: str | None = None,
        decision: str | None = None,
    ) -> None:
        """Change what a waiting consult ends in, without answering it anew. None keeps a value, "" clears it.

        `decision` is the class that the clinician settled on after seeing the answer.
        """
        given = {"action": action, "recall": recall, "note": note, "decision": decision}
        with self.reading() as ledger:
            number = confirming.record_to_confirm(ledger, cell_text(id), None).number
        self.change_plan(number, None, **{name: value for name, value in given.items() if value is not None})

    def close(self, id: str, reason: str) -> None:
        """Stop waiting for a consult's outcome. It teaches nothing, and is neither right nor wrong.

        It can still be confirmed, or have a later visit.
        """
        with self.writing() as ledger:
            consults.close(ledger, confirming.record_to_confirm(ledger, cell_text(id), None).number, reason)

    def confirm(
        self,
        id: str,
        outcome: str,
        counts_as: str | None = None,
        *,
        basis: str | None = None,
        months: int | None = None,
        visit: int | None = None,
        number: int | None = None,
    ) -> None:
        """Give a saved consult its outcome, which makes it a case. `refit` learns from it.

        An outcome that no case has had is refused, unless `counts_as` gives its class, a diagnosis on file to
        file it under, or "none" for no result. `visit` led to the biopsy, and is by default the last, or
        one with a biopsy if only follow-ups and discharges came after it. `basis` is "histology", or "stable"
        over so many `months` of follow-up.
        """
        with self.writing() as ledger:
            record = confirming.record_to_confirm(ledger, cell_text(id), number)
            confirming.confirm(
                ledger,
                record.number,
                outcome,
                visit=visit,
                counts_as=_said(counts_as),
                basis=read_basis(basis, months),
            )

    def add(
        self,
        table: Table,
        classes: Mapping[str, str | None] | None = None,
        *,
        id_column: str | None = None,
        outcome_column: str | None = None,
        leave_out: Collection[int] = (),
        skip_unmatched: bool = False,
        skip_known: bool = False,
        all_new: bool = False,
        skip_bad_photos: bool = False,
    ) -> int:
        """Add a table's confirmed cases, all or none, and return their number. `refit` learns from them.

        A row with the id of a waiting consult confirms it, and needs no other cell than its outcome.
        `classes` says what each outcome that no case has had counts as: a class, a diagnosis on file, or None
        for no result. `leave_out` are the lines of rows to pass over.
        """
        folder = Path(table).parent if isinstance(table, str | Path) else Path()
        choices = Choices(
            _choices(classes),
            id_column,
            outcome_column,
            leave_out,
            all_new=all_new,
            skip_known=skip_known,
            skip_unmatched=skip_unmatched,
        )
        intake = add_table(self.path, self.user, table, choices, folder, skip_bad_photos=skip_bad_photos)
        return len(intake.matched) + len(intake.new)

    def correct(
        self,
        id: str,
        changes: Mapping[str, object],
        *,
        number: int | None = None,
        counts_as: str | None = None,
        basis: str | None = None,
        months: int | None = None,
    ) -> Changes:
        """Change cells of one record, and return the old and new text of each. `refit` learns from it.

        `number` tells apart records that share an id, and the rest is as for `confirm`. A consult that
        still waits is answered anew.
        """
        record, stated = self.find(id, number), read_basis(basis, months)
        if record.confirmed:
            with self.writing() as ledger:
                return confirming.correct(
                    ledger, record.number, changes, counts_as=_said(counts_as), basis=stated
                )
        if stated or find(self.study.outcome.column, changes) is not None:
            raise InputError(
                "{id!r} is a consult that awaits its outcome.",
                record.id,
                remedy="Confirm it, as with a table of results for {casewise add}.",
            )
        edited = self.edit(record.number, changes, record.calls.get(self.user))
        return {} if edited.version == record.version else edited.history[-1].changes

    def outcomes(self) -> list[Wording]:
        """Each wording of the outcome, with what it counts as."""
        with self.reading() as ledger:
            return Wordings.of(ledger).all

    def reclass(
        self, classes: Mapping[str, str | None] | None = None, *, file_under: Mapping[str, str] | None = None
    ) -> int:
        """Change what wordings count as, for all their cases, and return the number of those.

        `classes` is as for `add`, and `file_under` makes a wording one with a diagnosis on file.
        """
        filed = {cell_text(text): Under(cell_text(own)) for text, own in (file_under or {}).items()}
        with self.writing() as ledger:
            return reclass_wordings(ledger, _choices(classes) | filed)

    def erase(
        self,
        *ids: str,
        patient: str | None = None,
        number: int | None = None,
        dry_run: bool = False,
        jobs: int | None = None,
        progress: Progress | None = None,
    ) -> Erasure:
        """Remove for good the records with these ids, or of this patient, with their histories and photos.

        Every revision that learned from them is fitted and validated again without them, and later tables
        hold them back. In a `casewise open` folder, whatever casewise wrote there loses them too.
        """
        with self.reading() as ledger:
            numbers = named_records(ledger, [*map(cell_text, ids)], number)
        target = Target(numbers, _said(patient))
        return erase_everywhere(self.path, self.user, target, dry_run, jobs, progress)

    def readmit(
        self, *ids: str, patient: str | None = None, table: Table | None = None, lines: Collection[int] = ()
    ) -> int:
        """Stop holding back erased records, with the others of their patients, and return their number.

        They go by their ids, by their patient, or by the `lines` of a `table` that were held back for them.
        """
        with self.writing() as ledger:
            held = () if table is None else preview_table(ledger, table, Choices()).erased
            subjects = ledger.erased.named("patient", _said(patient)).union(
                *(ledger.erased.named("id", cell_text(id)) for id in ids),
                *(row.subjects for row in held if row.line in lines),
            )
            return readmit(ledger, subjects)

    def refit(
        self,
        *,
        method: str | None = None,
        sensitivity: float | None = None,
        confidence: float | None = None,
        review: float | None = None,
        prevalence: float | Literal[False] | None = None,
        study: AnyStudy | None = None,
        rename: Mapping[str, str] | None = None,
        use: bool = True,
        validate: bool = True,
        jobs: int | None = None,
        progress: Progress | None = None,
    ) -> Revision:
        """Make a new revision from the cases as they stand, and `use` it.

        It is made as the one in use was, but for what is given here. A `method` starts from its defaults, and
        `prevalence=False` goes back to that of the cases. A `study` becomes the casebook's, and `rename` maps
        the old names of its columns to the new.

        While a checklist answers, or nothing does, a learned model is tried too. If it is no worse it is
        saved as the next revision, which answers only once it is chosen.
        """
        require_jobs(jobs)
        if rename and study is None:
            raise InputError("A column is renamed in a study.", remedy="Name that with {--study}.")
        opened = None if study is None else open_study(study)
        with self.reading() as ledger:
            require_sound(ledger.database, self.path)
            before, cases = ledger.stored, ledger.cases()
            stored = before if opened is None else changed_study(ledger, opened, rename or {})
            Wordings.of(ledger, stored).require_classed()
            old = next((r.recipe for r in list_revisions(ledger.database) if r.in_use), Recipe())
        asked: dict[str, Any] = Aim(sensitivity, confidence, review).asked
        asked["prevalence"] = (
            old.prevalence if prevalence is None else None if prevalence is False else prevalence
        )
        recipe = replace(Recipe(method, seed=old.seed) if method else old, **asked, validate=validate)
        if (photos := stored.study.photos).learn and photos != before.study.photos:
            if not isinstance(study, OpenStudy):  # which only pages pass, and they ask for themselves
                agree_to_fetch(photos.encoder, Path())
            open_encoder(photos.encoder)  # what is newly asked for is refused if it cannot be done
        vectors = vectors_for_refit(self.path, stored.study, cases, jobs, progress)
        draft, successor = draft_revision(stored, cases, recipe, jobs, progress, vectors=vectors), None
        if validate and not method and recipe.method in fixed_methods(stored.study):
            successor = draft_successor(stored, cases, recipe, jobs, progress, vectors)
        with self.writing() as ledger:
            if ledger.with_versions([case.version for case in cases]) != cases:
                raise Stale("A case was erased from {path} during the refit. Refit it again.", self.path)
            if vectors:
                vectors.require_on_file(ledger.database)
            if stored != before:
                adopt_study(ledger, before, stored)
            number = write_revision(ledger.database, draft)
            ledger.log("refitted", detail=phrase("trail-in-use" if use else "trail-revision", number))
            if use:
                use_revision(ledger.database, number)
            if successor:
                ledger.log(
                    "refitted", detail=phrase("trail-proposed", write_revision(ledger.database, successor))
                )
            return numbered_revision(ledger.database, number)

    def revisions(self) -> list[Revision]:
        """Oldest first."""
        with self.reading() as ledger:
            return [*map(self._cache.renewals.current, list_revisions(ledger.database))]

    def use(self, revision: int, *, progress: Progress | None = None) -> None:
        """Answer from another revision. One that is outdated is fitted and validated again first."""
        self._cache.renewals.renew(self.path, self.user, revision, progress)
        with self.writing() as ledger:
            use_revision(ledger.database, revision)
            ledger.log("revision chosen", detail=phrase("trail-revision", revision))

    def remove_revisions(self, *revisions: int) -> None:
        """Remove for good revisions that are not in use, so that an erasure need not refit them."""
        with self.writing() as ledger:
            for number in dict.fromkeys(revisions):
                if numbered_revision(ledger.database, number).in_use:
                    raise InputError("Revision {number} is in use. Go to another one first.", number)
                ledger.log("revision removed", detail=phrase("trail-revision", number))
            delete_revisions(ledger.database, revisions)

    def backup(self, out: str | Path, *, replace: bool = False) -> CasebookSummary:
        """Write a checked copy, even while it is served. Returns its `cases` and `waiting` consults."""
        return back_up(self.path, self.user, Path(out), replace)

    @staticmethod
    def restore(
        backup: str | Path,
        to: str | Path,
        *,
        dry_run: bool = False,
        jobs: int | None = None,
        progress: Progress | None = None,
    ) -> Restoration:
        """Check a backup and put it in the place of a casebook, which may be damaged or gone.

        The replaced file is kept beside it. Its erasures, users, tokens and mode stay in force.
        """
        require_jobs(jobs)
        if dry_run:
            return preview_restore(Path(backup), Path(to))
        return restore(Path(backup), Path(to), account_name(), Path(to).parent, jobs, progress)

    def export(self, out: str | Path) -> list[Path]:
        """Write the cases, study, consults, histories, audit trail and photos, and return their paths."""
        with self.reading() as ledger:
            return export_files(ledger, Path(out))

    # The rest is for casewise's own pages and commands, and is not public. For anything else they open a
    # transaction, and pass its `Ledger` to the functions of `records/` and `intake/`.

    def reading(self) -> AbstractContextManager[Ledger]:
        return open_ledger(self.path, self.user)

    def writing(self) -> AbstractContextManager[Ledger]:
        return open_ledger(self.path, self.user, write=True)

    @property
    def accounts(self) -> Accounts:
        return Accounts(self.path, self.user)

    def record(self, number: int) -> Record:
        with self.reading() as ledger:
            return the_record(ledger, number)

    def find(self, id: str, number: int | None = None) -> Record:
        """The one record that an id means. `number` tells apart those that share it."""
        with self.reading() as ledger:
            return only(find_records(ledger, cell_text(id)), cell_text(id), number)

    def in_use(self, progress: Progress | None = None) -> InUse:
        """The revision that answers. It is loaded again only when any process has changed it or the study."""
        cache = self._cache
        with cache.lock, self._answering(progress) as (ledger, revision):
            if cache.in_use is None or not cache.in_use.is_of(revision, ledger):
                cache.in_use = InUse(ledger, revision, self.path)
            cache.in_use.follow(ledger)
            return cache.in_use

    def is_in_use(self, loaded: InUse, ledger: Ledger) -> bool:
        """Whether an earlier result of `in_use` still holds. If so, it is brought up to date."""
        revisions = map(self._cache.renewals.current, list_revisions(ledger.database))
        if holds := any(loaded.is_of(revision, ledger) for revision in revisions):
            loaded.follow(ledger)
        return holds

    def save(
        self,
        id: str,
        cells: Mapping[str, object],
        own_call: str | None = None,
        *,
        photos: Sequence[Picture] = (),
        model: str | None = None,
        new_visit: bool = False,
        plan: Plan = NO_PLAN,
        aided: bool = False,
        visit: int | None = None,
        without_photo: bool = False,
    ) -> Record:
        """Answer a consult and save it.

        `model` is the checksum of the revision that the user read, and `aided` says that they saw it.
        `without_photo` keeps the photos, but leaves them out of the answer.
        """
        in_use, id, new_visit = self.in_use(), cell_text(id), new_visit or (visit or 1) > 1
        stored = consults.consult_cells(in_use, id, in_use.typed(cells))
        with self.reading() as ledger:
            earlier = consults.visits_of(ledger, id) if new_visit else ()
        answer = consults.answered(
            in_use, stored, own_call, earlier, in_use.photo(photos, None, without_photo)
        )
        with self._writing_answer_of(in_use, model) as ledger:
            entry = consults.save(ledger, id, stored, answer, new_visit, plan, aided, visit)
            attach(ledger, entry, photos)
            return the_record(ledger, entry.record)

    def edit(
        self,
        number: int,
        cells: Mapping[str, object],
        own_call: str | None = None,
        *,
        id: str | None = None,
        photos: Sequence[Picture] = (),
        model: str | None = None,
        seen: int | None = None,
        plan: Plan | None = None,
        aided: bool = False,
        without_photo: bool | None = None,
    ) -> Record:
        """As `save`, for a waiting record's latest visit. `seen` is the version of it that the user had."""
        in_use, before = self.in_use(), self.record(number)
        typed, id_slot = in_use.typed(cells), in_use.stored.slot(in_use.study.id)
        if id is None:
            id = before.id if id_slot is None else typed.get(id_slot, before.id)
        id, visit = cell_text(id), consults.latest_visit(before, in_use.stored)
        stored = consults.consult_cells(in_use, id, typed, visit.cells)
        if without_photo is None:
            without_photo = bool(before.seen and before.seen.photo == "left out")
        photo = in_use.photo(photos, before, without_photo)
        answer = consults.answered(in_use, stored, own_call, before.course[:-1], photo)
        with self._writing_answer_of(in_use, model) as ledger:
            version = before.version if seen is None else seen
            entry = consults.edit(ledger, number, id, stored, answer, version, plan, aided)
            attach(ledger, entry, photos)
            return the_record(ledger, number)

    def commit_call(self, number: int, own_call: str | None, seen: int | None = None) -> Record:
        call = consults.read_call(own_call, self.in_use().models.cases.classes)
        with self.writing() as ledger:
            consults.commit_call(ledger, number, call, seen)
            return the_record(ledger, number)

    def change_plan(self, number: int, seen: int | None = None, **changes: object) -> Record:
        """Any of `action`, `recall`, `note` and `decision`, as they were typed. A blank clears one."""
        if decision := changes.get("decision"):
            changes["decision"] = consults.read_call(decision, self.in_use().models.cases.classes)
        with self.writing() as ledger:
            consults.change_plan(ledger, number, changes, seen)
            return the_record(ledger, number)

    def _photo_folder(self, table: Table) -> StudyFiles:
        """A file names its photos from its own folder, and a DataFrame as any path is named."""
        return (
            folder_of_photos(self.path.parent, table)
            if isinstance(table, str | Path | Sheet)
            else StudyFiles()
        )

    @contextmanager
    def _answering(self, progress: Progress | None = None) -> Iterator[tuple[Ledger, Revision]]:
        """A transaction in which the revision in use can answer. An outdated one is fitted again first."""
        renewals = self._cache.renewals
        while True:
            with self.reading() as ledger:
                if not (revision := renewals.current(revision_in_use(ledger.database))).outdated:
                    yield ledger, revision
                    return
            renewals.renew(self.path, self.user, revision.number, progress)

    @contextmanager
    def _writing_answer_of(self, in_use: InUse, checksum: str | None) -> Iterator[Ledger]:
        """A transaction that is refused if the model has changed since the user read its answer."""
        with self.writing() as ledger:
            revision = self._cache.renewals.current(revision_in_use(ledger.database))
            if checksum not in (None, revision.checksum) or not in_use.is_of(revision, ledger):
                raise Stale(
                    "The model changed since the answer that you saw. Read the new one, and save again."
                )
            yield ledger


def _said(value: object) -> str | None:
    return None if value is None else cell_text(value)


def _choices(classes: Mapping[str, str | None] | None) -> dict[str, Choice]:
    return {cell_text(text): _said(own) for text, own in (classes or {}).items()}


def account_name() -> str | None:
    try:
        return getpass.getuser()
    except (KeyError, OSError, ImportError):  # as in a container whose user has no name
        return None
