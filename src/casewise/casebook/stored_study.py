"""The study as a casebook keeps it, and the way between users' tables and stored cells."""

import json
import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import count
from pathlib import Path, PurePath

from casewise.cases.text import find, spelling_key, suggestion
from casewise.cells.cells import unknown_keys
from casewise.errors import InputError
from casewise.methods import grammar_file
from casewise.reading.cohort import Cohort, cohort_from, plain_sheet
from casewise.reading.sheet import Sheet
from casewise.reading.study import Study, parse_study, study_text
from casewise.reading.study_files import StudyFiles

TABLE_NAME, STUDY_NAME, CONSULTS_NAME = "cases.csv", "study.toml", "consults.csv"  # in an export


@dataclass(frozen=True)
class StoredCase:
    version: int
    number: int
    id: str
    cells: Sequence[str]


class _OneCase(Sheet):
    """A case that was typed in, so a message has no row to name."""

    def place(self, row: int, name: str) -> str:
        return name


@dataclass(frozen=True, eq=False)
class StoredStudy:
    study: Study
    columns: tuple[str, ...]
    files: Mapping[str, str]  # the text of each file that the study names

    @classmethod
    def of(cls, cohort: Cohort) -> "StoredStudy":
        """The cohort's study, less what its table lacks, and with the files that it names taken in."""
        document, sheet = cohort.study.model_dump(), cohort.sheet
        files: dict[str, str] = {}
        for key in ("id", "patient"):
            document[key] = document[key] if document[key] and document[key] in sheet else None
        document["subgroups"] = [name for name in document["subgroups"] if name in sheet]
        for name, entry in list(document["compare"].items()):
            if entry["rules"]:
                entry["rules"] = _take_in(cohort.files, entry["rules"], files)
            elif entry["column"] not in sheet:
                del document["compare"][name]
        for parameters in document["methods"].values():
            if grammar := grammar_file(parameters):
                parameters["grammar"] = _take_in(cohort.files, grammar, files)
        study = Study.model_validate(document | {"table": PurePath(document["table"]).name})
        return cls(study, study.used_columns, files)

    @classmethod
    def read(cls, database: sqlite3.Connection) -> "StoredStudy":
        return _parsed(*database.execute("SELECT study, columns, files FROM casebook").fetchone())

    def write(self, database: sqlite3.Connection) -> None:
        database.execute(
            "INSERT INTO casebook (study, columns, files, stamp) VALUES (?, ?, ?, '')",
            (study_text(self.study), json.dumps(self.columns), json.dumps(self.files)),
        )

    @cached_property
    def own_study(self) -> Study:
        """The study of the stored cases. Where the unit has no ids, the cases' numbers become a column."""
        names = (f"case {number}" if number > 1 else "case" for number in count(1))
        id_column = self.study.id or next(name for name in names if find(name, self.columns) is None)
        return self.study.for_table(TABLE_NAME).model_copy(update={"id": id_column})

    @property
    def checklists(self) -> dict[str, str]:
        """The text of the unit's own rules and scores, by name."""
        return {name: self.files[entry.rules] for name, entry in self.study.compare.items() if entry.rules}

    def position(self, column: str) -> int:
        name = find(column, self.columns)
        if name is None:
            raise InputError(f"The casebook has no column {column!r}. {suggestion(column, self.columns)}")
        return self.columns.index(name)

    def patient_of(self, cells: Sequence[str]) -> str | None:
        """Equal for the rows of one patient; None if the patient is unknown."""
        if self._patient_position is None:
            return None
        key = spelling_key(cells[self._patient_position])
        return None if key in self._unknown_keys else key

    @cached_property
    def _patient_position(self) -> int | None:
        return self.position(self.study.patient) if self.study.patient else None

    @cached_property
    def _unknown_keys(self) -> frozenset[str]:
        return unknown_keys(self.study.unknown)

    def cells_of(self, sheet: Sheet) -> list[list[str]]:
        """Each row's text in the stored columns. Nothing else of a table is kept."""
        plain = plain_sheet(self.study, sheet)
        texts = [
            plain[name].texts().tolist() if name in plain else [""] * len(plain) for name in self.columns
        ]
        return [list(row) for row in zip(*texts, strict=True)]

    def one_case(self, cells: Sequence[str]) -> Sheet:
        return _OneCase.from_rows(self.columns, [cells], "The case")

    def sheet(self, cases: Sequence[StoredCase], source: str) -> Sheet:
        if self.study.id:
            return Sheet.from_rows(self.columns, (case.cells for case in cases), source)
        header = (str(self.own_study.id), *self.columns)
        return Sheet.from_rows(header, ((case.id, *case.cells) for case in cases), source)

    def cohort(self, cases: Sequence[StoredCase], source: str) -> Cohort:
        return cohort_from(self.own_study, self.sheet(cases, source), StudyFiles(texts=self.files))


@lru_cache(maxsize=8)
def _parsed(study: str, columns: str, files: str) -> StoredStudy:
    return StoredStudy(
        parse_study(study, "The casebook's study"), tuple(json.loads(columns)), json.loads(files)
    )


def _take_in(named: StudyFiles, path: str, files: dict[str, str]) -> str:
    """Keep a file's text under a name that an export can use, and return the name."""
    name = PurePath(path).name
    while find(name, [*files, TABLE_NAME, STUDY_NAME, CONSULTS_NAME]):
        name = f"_{name}"
    files[name] = named.text(path)
    return name


def write_files(files: Mapping[str, str], folder: Path) -> None:
    for name, text in files.items():
        (folder / PurePath(name).name).write_text(text, encoding="utf-8", newline="")
