"""A new casebook: from a study and its table, or from a form alone."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from casewise.casebook.accounts import ACCOUNT_TABLES, write_accounts
from casewise.casebook.database import CasebookFault, creating, require_vacant, transaction
from casewise.casebook.folder.tables import erased_in
from casewise.casebook.intake.bases import TableBases
from casewise.casebook.intake.matching import erased_rows, held_back
from casewise.casebook.records.encoding import Remembered
from casewise.casebook.records.erased import Erased
from casewise.casebook.records.ledger import Entry, Ledger, open_ledger
from casewise.casebook.records.modes import Modes, choose_mode
from casewise.casebook.records.photos import attach, spooled
from casewise.casebook.records.stored_study import StoredStudy, stored_columns
from casewise.casebook.revisions.case_vectors import first_vectors
from casewise.casebook.revisions.fitting import Draft, Recipe, draft_revision
from casewise.casebook.revisions.revision import use_revision, write_revision
from casewise.errors import InputError, warn
from casewise.methods.registry import DEFAULT_METHOD, fixed_methods, study_method
from casewise.notices import phrase
from casewise.output.files import require_writable
from casewise.output.written import open_folder_of
from casewise.photos.encoder import open_encoder
from casewise.reading.cohort import Cohort, Table, cohort_from, given_sheet, load_cohort, own_sheet
from casewise.reading.photos import folder_of_photos
from casewise.reading.sheet import Sheet
from casewise.reading.study import Study
from casewise.reading.study_files import AnyStudy, OpenStudy, StudyFiles, open_study
from casewise.validation.run import Progress


def create_file(
    path: Path,
    user: str | None,
    study: AnyStudy,
    recipe: Recipe,
    *,
    table: Table | None = None,
    sheet: Sheet | None = None,
    held_out: Path | None = None,
    remembered: Remembered | None = None,
    replace: bool = False,
    skip_bad_photos: bool,
    jobs: int | None,
    progress: Progress | None,
) -> None:
    """`table` replaces the study's own. `sheet` is the study's own, if the caller has read it already.

    `remembered` has the vectors of any photos that were encoded before.
    """
    require_vacant(path, replace)
    require_writable(path.parent)
    opened = open_study(study)
    if sheet is None:
        sheet = own_sheet(opened) if table is None else given_sheet(opened, table)
    held, erased = _erasures_that_hold(path, sheet, opened.study)
    if held:
        warn(held_back(sheet, held))
        sheet = sheet.without(held)
    cohort = load_cohort(opened, sheet, all_columns=table is None)
    stored = StoredStudy.of(cohort)
    encoder = open_encoder(stored.study.photos.encoder) if stored.study.photos.learn else None
    for entry in cohort.study.compare.values():
        if entry.rules:
            cohort.rule_book(entry.rules)
    cases, rows = _first_cases(stored, cohort), (cohort.rows - 1).tolist()
    with spooled(
        cohort.sheet, stored.study, rows, _photo_files(cohort, table), path, progress, skip_bad_photos
    ) as spool:
        records = {row: case.record for row, case in zip(rows, cases, strict=True)}
        vectors = (
            first_vectors(encoder, spool, records, remembered or {}, jobs, progress) if encoder else None
        )
        draft = draft_revision(stored, cases, recipe, jobs, progress, held_out, vectors)
        with _new_ledger(path, user, replace, stored, erased, draft) as ledger:
            ledger.append(cases)
            ledger.note_columns(sheet.names)
            for row, case in zip(rows, cases, strict=True):
                attach(ledger, case, spool.of_row(row), of_its_table=True)
            if vectors:
                vectors.keep(ledger.database, cases)


def start_file(path: Path, user: str | None, form: OpenStudy, method: str | None, replace: bool) -> None:
    """A casebook with no cases. Without a `method`, it answers by the best that needs none."""
    require_vacant(path, replace)
    require_writable(path.parent)
    study = form.study
    if not study.outcome.positive:
        raise InputError(
            "A form must say which outcome is not to be missed.", remedy="Add `positive` to its [outcome]."
        )
    sheet = Sheet.from_rows(stored_columns(study), [], "The form")
    cohort = cohort_from(study, sheet, form.files)
    for entry in study.compare.values():
        if entry.rules:
            cohort.rule_book(entry.rules)
    if method is None:
        method = (
            fixed_methods(study)[0] if study_method(DEFAULT_METHOD, cohort).needs_cases else DEFAULT_METHOD
        )
    if study_method(method, cohort).needs_cases:
        raise InputError(
            "{method} needs cases to learn from. Choose one of {fixed!r}.", method, fixed_methods(study)
        )
    if bare := [own.name for own in study.finding_list if own.kind in ("symbol", "set") and not own.values]:
        warn(
            "The form has no values for {names!r}, so they must be typed at each consult.",
            bare,
            remedy="List them as `values`.",
        )
    stored, (_, erased) = StoredStudy.of(cohort), _erasures_that_hold(path, sheet, study)
    draft = draft_revision(stored, [], Recipe(method), 1, None)
    with _new_ledger(path, user, replace, stored, erased, draft):
        pass


@contextmanager
def _new_ledger(
    path: Path, user: str | None, replace: bool, stored: StoredStudy, erased: Erased, draft: Draft
) -> Iterator[Ledger]:
    """To which the caller adds the cases. The file appears whole, or not at all."""
    with creating(path, replace) as database:
        # SQLite starts its count only with the first entry, but events and restores read it before that.
        database.execute("INSERT INTO sqlite_sequence VALUES ('entries', 0)")
        ledger = Ledger(database, user)
        ledger.adopt(stored)
        erased.write(database)
        yield ledger
        use_revision(database, write_revision(database, draft))
        ledger.log("created", detail=phrase("trail-in-use", 1))
        _keep_access(path, ledger)


def _erasures_that_hold(path: Path, sheet: Sheet, study: Study) -> tuple[list[int], Erased]:
    """Those of the casebook that is replaced, and of its like in an `open` folder, with their rows."""
    root = open_folder_of(path)
    rows, erased = erased_in(root, sheet, study) if root else ([], Erased())
    with suppress(CasebookFault), open_ledger(path) as old:  # unless nothing that can be read is replaced
        return sorted({*rows, *erased_rows(old, sheet, study)}), Erased([*old.erased.marks, *erased.marks])
    return rows, erased


def _first_cases(stored: StoredStudy, cohort: Cohort) -> list[Entry]:
    """A case's number is its row. Where the unit has no ids, that is its id too."""
    rows, cases = stored.cells_of(cohort.sheet.take(cohort.rows - 1)), []
    bases = TableBases(stored, cohort.sheet)
    for number, id, cells in zip(cohort.rows.tolist(), cohort.cases.table.ids, rows, strict=True):
        if stored.study.id:
            cells[stored.slot_of(stored.study.id)] = id
        own_id, basis = id if stored.study.id else str(number), bases.of_row(number - 1)
        cases.append(Entry(number, number, "added", True, 0, own_id, cells, basis=basis))
    for note in bases.notes():
        warn(note)
    return cases


def _photo_files(cohort: Cohort, table: Table | None) -> StudyFiles:
    home = cohort.files.folder
    return folder_of_photos(home, home / cohort.study.table if table is None else table)


def _keep_access(replaced: Path, ledger: Ledger) -> None:
    """Without its users and its mode, a casebook that is being served would show everything to everyone."""
    try:
        with transaction(replaced) as old:
            accounts = {name: old.execute(f"SELECT * FROM {name}").fetchall() for name in ACCOUNT_TABLES}
            mode = Modes.read(old).current
    except CasebookFault:  # nothing is replaced, or nothing that a server could use
        return
    write_accounts(ledger.database, accounts)
    choose_mode(ledger.database, ledger.user, mode)
    if accounts["users"]:
        warn("Kept from the casebook that is replaced: {count} {user|users}.", len(accounts["users"]))
