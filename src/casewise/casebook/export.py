"""Everything out of a casebook again, as files that `validate` and `fit` accept."""

import sqlite3
from pathlib import Path

from casewise.casebook.consults import Consult, confirmed_classes, list_consults
from casewise.casebook.stored_cases import select_cases
from casewise.casebook.stored_study import CONSULTS_NAME, STUDY_NAME, TABLE_NAME, StoredStudy, write_files
from casewise.errors import InputError
from casewise.output.files import staged
from casewise.output.spreadsheet import write_csv
from casewise.reading.study import study_text

MARK = "# Exported from a casebook. Exporting to this folder again replaces these files.\n"
CONSULT_COLUMNS = ("consult", "saved", "revision", "status", "answer", "risk", "own_call", "truth", "case")


def export_files(database: sqlite3.Connection, folder: Path) -> list[Path]:
    stored, consults = StoredStudy.read(database), list_consults(database)
    sheet, truths = stored.sheet(select_cases(database), TABLE_NAME), confirmed_classes(stored, consults)
    paths = [folder / name for name in (TABLE_NAME, STUDY_NAME, CONSULTS_NAME, *stored.files)]
    _spare_originals(folder, paths)
    consult_rows = (_consult_row(consult, truths.get(consult.number)) for consult in reversed(consults))
    with staged(folder) as scratch:
        write_csv(scratch / TABLE_NAME, sheet.names, sheet.rows())
        write_csv(scratch / CONSULTS_NAME, (*CONSULT_COLUMNS, *stored.columns), consult_rows)
        write_files({**stored.files, STUDY_NAME: MARK + study_text(stored.own_study)}, scratch)
        for name in (TABLE_NAME, CONSULTS_NAME):
            (scratch / name).chmod(0o600)
    return paths


def _consult_row(consult: Consult, truth: str | None) -> tuple[object, ...]:
    given = (consult.revision, consult.status, consult.answer, consult.risk, consult.own_call)
    return consult.id, consult.saved, *given, truth, consult.case and consult.case.id, *consult.cells


def _spare_originals(folder: Path, paths: list[Path]) -> None:
    """The unit's own cases.csv may have columns that the casebook never held."""
    study = folder / STUDY_NAME
    if study.is_file() and study.read_bytes().startswith(MARK.encode()):
        return
    for path in filter(Path.exists, paths):
        raise InputError(f"{path} exists and is not from an earlier export. Choose another folder.")
