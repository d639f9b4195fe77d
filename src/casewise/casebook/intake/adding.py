"""Previewing a table, and adding it with its photos."""

from pathlib import Path

from casewise.casebook.intake.awaited import AwaitedPhotos
from casewise.casebook.intake.planning import plan_intake
from casewise.casebook.intake.table import Choices, Intake, take_in
from casewise.casebook.records.ledger import Ledger, open_ledger
from casewise.casebook.records.photos import attach, spooled
from casewise.casebook.records.record import Stale
from casewise.errors import collected_notices
from casewise.reading.cohort import Table, sheet_for
from casewise.reading.photos import photo_names
from casewise.reading.study_files import StudyFiles
from casewise.validation.run import Progress


def preview_table(ledger: Ledger, table: Table, choices: Choices) -> Intake:
    with collected_notices():
        return plan_intake(ledger, sheet_for(ledger.stored.study, table), choices)


def add_table(
    path: Path,
    user: str | None,
    table: Table,
    choices: Choices,
    folder: Path | None = None,
    progress: Progress | None = None,
    *,
    skip_bad_photos: bool = False,
    shown: str | None = None,
    awaited: AwaitedPhotos | None = None,
) -> Intake:
    """`shown` is the fingerprint of a preview. Without a `folder` of photos, they are noted as `awaited`."""
    with open_ledger(path) as ledger:
        study = ledger.stored.study
    sheet, rows = sheet_for(study, table), []
    names = sheet[study.image].texts() if study.image and study.image in sheet else None
    if names is not None:
        with open_ledger(path) as ledger:
            preview = preview_table(ledger, sheet, choices)
        preview.require_clean(choices)
        rows = [row.position for row in (*preview.matched, *preview.new)]
    wanted = {*rows}
    files = None if folder is None else StudyFiles(folder, within=folder)
    with (
        spooled(sheet, study, sorted(rows), files, path, progress, skip_bad_photos) as spool,
        open_ledger(path, user, write=True) as ledger,
    ):
        intake = plan_intake(ledger, sheet, choices)
        if shown not in (None, intake.fingerprint):
            raise Stale("Nothing was changed: the records are no longer as you saw them. Check them again.")
        intake.require_clean(choices)
        for row, entry in zip(intake.taken, take_in(ledger, intake), strict=True):
            attach(ledger, entry, spool.of_row(row.position), of_its_table=True)
            if awaited is not None and names is not None and row.position in wanted:
                awaited.note(entry, photo_names(names[row.position]))
    return intake
