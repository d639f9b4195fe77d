"""`casewise.Casebook`."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from casewise.casebook.clerk import Clerk, InUse
from casewise.casebook.consults import Consult, confirm_by_id
from casewise.casebook.database import CasebookFault, creating, is_casebook, require_vacant, transaction
from casewise.casebook.erasure import Erasure, erase, preview_erasure
from casewise.casebook.export import export_files
from casewise.casebook.fitting import Figures, Recipe, draft_revision, require_jobs
from casewise.casebook.revisions import (
    Revision,
    list_revisions,
    load_models,
    revision_in_use,
    use_revision,
    write_revision,
)
from casewise.casebook.stored_cases import (
    add_cases,
    cases_in,
    correct_case,
    insert_cases,
    numbered_cases,
    select_cases,
)
from casewise.casebook.stored_study import StoredCase, StoredStudy
from casewise.cases.text import tidy
from casewise.diagnosis.diagnosis import Diagnosis
from casewise.errors import InputError
from casewise.learners.core.aim import Aim
from casewise.learners.core.base import Learner
from casewise.methods import DEFAULT_METHOD
from casewise.output.files import require_writable
from casewise.reading.cohort import Cohort, Table, cohort_from, load_cohort, read_new_cases, sheet_for
from casewise.reading.study import Study
from casewise.reading.study_files import AnyStudy, StudyFiles
from casewise.validation.run import Progress

__all__ = [
    "Casebook",
    "CasebookFault",
    "Consult",
    "Figures",
    "InUse",
    "Revision",
    "StoredCase",
    "StoredStudy",
    "is_casebook",
]


class Casebook:
    """A unit's cases, study and model revisions, in one file.

    Nothing is held open: each call is one transaction, and sees what other processes have written. A table
    is a file's path or a DataFrame. `jobs` are the cores to validate on, by default all, and `progress` is
    called with the steps done and the steps in all.

    Attributes
    ----------
    path, study, method
        The file, the study that its cases are read by, and the name of the method in use.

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
    >>> folder.cleanup()
    """

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self._stored()  # a file that is no casebook is refused at once
        self.clerk = Clerk(self.path)  # for casewise's own pages, and not public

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
        seed: int = 0,
        validate: bool = True,
        replace: bool = False,
        jobs: int | None = None,
        progress: Progress | None = None,
    ) -> "Casebook":
        """Fit and cross-validate a method on a study's cases, and save them together as revision 1."""
        path = Path(path)
        require_jobs(jobs)
        require_vacant(path, replace)
        require_writable(path.parent)
        cohort = load_cohort(study, table)
        stored = StoredStudy.of(cohort)
        for entry in cohort.study.compare.values():
            if entry.rules:
                cohort.rule_book(entry.rules)
        cases = numbered_cases(stored, cohort, cohort.rows.tolist())
        recipe = Recipe(method or DEFAULT_METHOD, sensitivity, confidence, review, seed, validate)
        draft = draft_revision(stored, cases, recipe, jobs, progress)
        with creating(path, replace) as database:
            stored.write(database)
            insert_cases(database, cases)
            use_revision(database, write_revision(database, draft))
        return cls(path)

    @property
    def study(self) -> Study:
        return self._stored().study

    @property
    def method(self) -> str:
        """The name of the method in use."""
        with transaction(self.path) as database:
            return revision_in_use(database).method

    def cohort(self) -> Cohort:
        """The cases as they stand now, which may be more than the model has learned from."""
        with transaction(self.path) as database:
            stored, cases = StoredStudy.read(database), select_cases(database)
        return stored.cohort(cases, self.path.name)

    def model(self) -> Learner:
        """The fitted classifier of the revision in use, exactly as it was saved."""
        with transaction(self.path) as database:
            return load_models(database, revision_in_use(database)).model

    def diagnose(self, table: Table) -> list[Diagnosis]:
        """An explained answer for each row."""
        return self.model().diagnose(read_new_cases(self.study, table))

    def read(self, table: Table) -> Cohort:
        """Another centre's confirmed cases, read by this study. They are not added."""
        stored = self._stored()
        return cohort_from(stored.study, table, StudyFiles(texts=stored.files))

    def add(self, table: Table) -> int:
        """Add a table's confirmed cases, all or none, and return their number. `refit` learns from them."""
        sheet = sheet_for(self.study, table)
        with transaction(self.path, write=True) as database:
            stored = StoredStudy.read(database)
            cases = add_cases(database, stored, sheet)
            if stored.study.id:
                confirm_by_id(database, cases)
        return len(cases)

    def correct(
        self, id: str, changes: Mapping[str, object], *, number: int | None = None
    ) -> dict[str, tuple[str, str]]:
        """Change cells of one case, and return the old and new text of each. `refit` learns from it.

        `number` tells apart cases that share an id.
        """
        with transaction(self.path, write=True) as database:
            return correct_case(database, StoredStudy.read(database), tidy(str(id)), changes, number)

    def erase(
        self,
        *ids: str,
        patient: str | None = None,
        dry_run: bool = False,
        jobs: int | None = None,
        progress: Progress | None = None,
    ) -> Erasure:
        """Remove for good the cases and consults with these ids, or of this patient.

        Every revision that learned from them is fitted and validated again without them.
        """
        require_jobs(jobs)
        wanted = [*map(str, ids)], None if patient is None else str(patient)
        return preview_erasure(self.path, *wanted) if dry_run else erase(self.path, *wanted, jobs, progress)

    def refit(
        self,
        *,
        method: str | None = None,
        sensitivity: float | None = None,
        confidence: float | None = None,
        review: float | None = None,
        validate: bool = True,
        jobs: int | None = None,
        progress: Progress | None = None,
    ) -> Revision:
        """Make a new revision from the cases as they stand, and use it.

        It is made as the one in use was, but for what is given here. A `method` starts from its defaults.
        """
        require_jobs(jobs)
        with transaction(self.path) as database:
            stored, cases = StoredStudy.read(database), select_cases(database)
            recipe = next((r.recipe for r in list_revisions(database) if r.in_use), Recipe())
        asked: dict[str, Any] = Aim(sensitivity, confidence, review).asked
        recipe = replace(Recipe(method, seed=recipe.seed) if method else recipe, **asked, validate=validate)
        draft = draft_revision(stored, cases, recipe, jobs, progress)
        with transaction(self.path, write=True) as database:
            if cases_in(database, draft.versions) != cases:
                raise InputError(f"A case was erased from {self.path} during the refit. Refit it again.")
            use_revision(database, write_revision(database, draft))
            return revision_in_use(database)

    def revisions(self) -> list[Revision]:
        """Oldest first."""
        with transaction(self.path) as database:
            return list_revisions(database)

    def use(self, revision: int) -> None:
        """Answer from another revision, as it was saved."""
        with transaction(self.path, write=True) as database:
            use_revision(database, revision)

    def export(self, out: str | Path) -> list[Path]:
        """Write cases.csv, study.toml, consults.csv and the study's rule files, and return their paths."""
        with transaction(self.path) as database:
            return export_files(database, Path(out))

    def _stored(self) -> StoredStudy:
        with transaction(self.path) as database:
            return StoredStudy.read(database)
