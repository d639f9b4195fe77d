"""Whatever casewise wrote in the folder loses the patient, and a file that is the user's is only named.

A table's copy loses the rows and a backup the records. Results are deleted, as they can be made again.
"""

import json
import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path

from casewise.casebook.backups import backups_beside
from casewise.casebook.database import CasebookFault, Damaged, journal_of
from casewise.casebook.erasure import removal as erasure
from casewise.casebook.export import is_export
from casewise.casebook.folder.leaving import Leaving
from casewise.casebook.folder.studies import StudyOnDisk
from casewise.casebook.folder.tables import readings, without_rows
from casewise.casebook.records.erased import Erased
from casewise.casebook.records.ledger import open_ledger
from casewise.errors import MachineError, collected_notices, noted
from casewise.output.files import staged
from casewise.output.written import (
    CASEBOOK,
    LABEL,
    OWN,
    VECTORS,
    drop_stale_notes,
    open_folder_of,
    written_in,
)
from casewise.reading.patients import with_patients
from casewise.reading.photos import named_photos
from casewise.reading.sheet import Sheet
from casewise.reading.study_files import StudyFiles
from casewise.reading.tables import TABLES
from casewise.validation.run import Progress

_TEXTS = (".html", ".json", ".jsonl", ".txt", ".md", ".toml", ".svg", ".csv", ".tsv")
# Rule files and studies are never deleted: they hold no rows, and other files may name them.
_MEANT_TO_BE_EDITED = (".txt", ".toml")
DEEPEST = 3  # subfolders, in which the user's own files are looked at
MOST_BYTES = 200 << 20  # of such a file
_SCRATCH = ".writing-"


@dataclass
class Sweep:
    """What is to be done to each file."""

    root: Path
    marks: Erased
    rewritten: dict[Path, bytes] = field(default_factory=dict)
    deleted: set[Path] = field(default_factory=set)
    casebooks: dict[Path, list[int]] = field(default_factory=dict)  # each with the records that go
    left: set[Path] = field(default_factory=set)
    checksums: set[str] = field(default_factory=set)  # of the tables that have, or had, the patient's rows

    @property
    def cleared(self) -> tuple[str, ...]:
        """The files that lose the patient. A folder of results is named once."""
        gone = {path.parent if path.parent != self.root else path for path in self.deleted}
        tops = {path for path in gone if not gone.intersection(path.parents)}
        return self._names({*self.rewritten, *self.casebooks, *tops})

    @property
    def named(self) -> tuple[str, ...]:
        return self._names(self.left)

    def _names(self, paths: Collection[Path]) -> tuple[str, ...]:
        return tuple(sorted(path.relative_to(self.root).as_posix() for path in paths))

    def carry_out(self, user: str | None, jobs: int | None, progress: Progress | None) -> None:
        for path, numbers in self.casebooks.items():
            with collected_notices():
                erasure.erase(path, user, erasure.Target(numbers, None, marks=self.marks), jobs, progress)
        # Results go first: they are found through their table, if this is cut short and done again.
        derived = {path for path in self.deleted if path.parent != self.root}
        _delete(derived, self.root)
        with staged(self.root, stale=[*self.deleted - derived]) as scratch:
            for path, content in self.rewritten.items():
                (target := scratch / path.relative_to(self.root)).parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(content)
        drop_stale_notes(self.root)


def _delete(paths: Collection[Path], root: Path) -> None:
    for path in sorted(paths, key=lambda path: path.name == LABEL):
        try:
            path.unlink(missing_ok=True)
        except OSError as fault:
            raise MachineError(
                "Cannot delete {path}: {cause}. Close it in any other program, and erase again.",
                path,
                fault.strerror,
            ) from fault
    folders = {own for path in paths for own in path.parents if root in own.parents}
    for folder in sorted(folders, reverse=True):
        with suppress(OSError):  # unless it holds more
            folder.rmdir()


def plan_sweep(leaving: Leaving, earlier: Sweep | None = None) -> Sweep:
    """`earlier` is a sweep that was already carried out for the same erasure."""
    return _SweepPlanner(leaving, earlier.checksums if earlier else ()).plan()


class _SweepPlanner:
    def __init__(self, leaving: Leaving, checksums: Collection[str]) -> None:
        self.root, files, self.own = inventory(leaving.path)
        self.sweep, self.leaving = Sweep(self.root, leaving.marks, checksums={*checksums}), leaving
        self.files = [path for path in files if path != leaving.path.resolve()]
        self.studies = [*filter(None, (StudyOnDisk.read(path) for path in files if path.suffix == ".toml"))]
        self.holding: set[Path] = set()  # the tables that have the patient's rows

    def plan(self) -> Sweep:
        sweep, batches = self.sweep, defaultdict(list)
        for path in self.files:
            if path.suffix == CASEBOOK:
                self._casebook(path)
                continue
            if path.suffix.lower() in TABLES and (path.suffix != ".txt" or self._studies_of(path)):
                self._table(path)
            if path in self.own and not self._studies_of(path) and path not in sweep.rewritten:
                batches[self.own[path] or path].append(path)
        sweep.rewritten |= {study.path: study.content for study in self.studies if study.changed}
        for batch, paths in batches.items():
            if self._is_made_from_them(batch) or any(map(self._holds, paths)):
                spared = () if is_export(batch) else _MEANT_TO_BE_EDITED
                sweep.deleted |= {path for path in paths if path.suffix not in spared}
        staying = {path for path in self.files if path not in sweep.deleted and path.suffix != CASEBOOK}
        sweep.left |= {path for path in staying if self._names_them(path)}
        sweep.left |= (self.holding & staying) - sweep.rewritten.keys()
        return sweep

    def _studies_of(self, table: Path) -> list[StudyOnDisk]:
        """Those that read a table. An export's own study goes with it."""
        return [study for study in self.studies if study.table == table and not is_export(study.path.parent)]

    def _table(self, path: Path) -> None:
        read: list[tuple[StudyOnDisk | None, Sheet, list[int]]] = []
        for own in self._studies_of(path):
            with noted([]):
                read.append((own, sheet := own.sheet(), self.leaving.rows_in(sheet, own.study)))
        tabs = {sheet.tab for _, sheet, _ in read}
        for sheet in (sheet for sheet in readings(path, self.leaving.study) if sheet.tab not in tabs):
            with noted([]):
                read.append((None, sheet, self.leaving.rows_in(sheet)))
        if not any(rows for _, _, rows in read):
            return
        self.holding.add(path)
        self.sweep.checksums.add(read[0][1].checksum[:16])
        is_copy = path in self.own and (self.own[path] is None or bool(self._studies_of(path)))
        for reader, sheet, rows in read:
            after = sheet.without(rows)
            study = reader.study if reader and reader.study else self.leaving.study
            self._photos(path, sheet, after, study.image)
            if reader and reader.path in self.own:
                reader.forget_wordings(sheet, after)
            if is_copy and (reader or sheet.line_word == "line"):
                self._rewrite(path, sheet, rows, reader)
        if is_copy and path not in self.sweep.rewritten:
            self.sweep.deleted.add(path)

    def _rewrite(self, path: Path, sheet: Sheet, rows: Sequence[int], reader: StudyOnDisk | None) -> None:
        study = reader.study if reader and reader.study else self.leaving.study
        if study.patient_carried_down:
            # Without a patient's first row, the next would pass to the patient above. So all are written out.
            sheet = replace(with_patients(study, sheet), line_word="row")
        content, suffix = without_rows(path, sheet, rows, reader.layout.encoding if reader else None)
        if reader and (suffix != path.suffix or study.patient_carried_down):
            names = (
                path.with_name(f"{path.stem}{f'-{number}' * (number > 1)}{suffix}") for number in count(1)
            )
            path = next(
                n for n in names if self.sweep.rewritten.get(n, content) == content and not n.exists()
            )
            reader.point_at(path.name, sheet)
        self.sweep.rewritten[path] = content

    def _photos(self, table: Path, before: Sheet, after: Sheet, column: str | None) -> None:
        if column and column in before:
            folder = StudyFiles(table.parent, within=self.root)
            had, has = (named_photos(own[column], (), folder).found for own in (before, after))
            for path in map(Path, {*map(os.path.normpath, had)} - {*map(os.path.normpath, has)}):
                if path in self.own:
                    self.sweep.deleted.add(path)
                else:
                    self.sweep.left.add(path)

    def _casebook(self, path: Path) -> None:
        """A backup, a file that a restore set aside, or another casebook of the same cases."""
        try:
            with open_ledger(path) as ledger:
                numbers, is_sure = self.leaving.records_in(ledger)
        except Damaged:  # nothing can be erased from it, and in its bytes one text runs into the next
            files = [own for own in (path, journal_of(path)) if own.exists()]
            text = b"".join(own.read_bytes() for own in files).decode(errors="replace")
            is_theirs = path in self.own and self.leaving.is_named_in(text, whole_words=False)
            (self.sweep.deleted if is_theirs else self.sweep.left).update(files)
        except CasebookFault:  # as when it is busy, or from a later release
            self.sweep.left.add(path)
        else:
            if numbers and is_sure and path in self.own and path.stat().st_mode & 0o200:
                self.sweep.casebooks[path] = numbers
            elif numbers:
                self.sweep.left.add(path)

    def _is_made_from_them(self, batch: Path) -> bool:
        with suppress(OSError, ValueError, KeyError, TypeError):
            label = json.loads((batch / LABEL).read_bytes())
            if (label["subject"], label["kind"]) == (self.leaving.path.resolve().name, "test"):
                return True  # its report shows precedents
            if label["kind"] == VECTORS:
                return True  # nothing in it says whose each vector is
            tables = [study.table for study in self.studies if study.path.name == label["subject"]]
            return bool(self.holding & {*tables, self.root / (label["summary"] or {}).get("table", "")})
        return False

    def _holds(self, path: Path) -> bool:
        """Results name the checksum of their table."""
        text = self._text(path)
        has_checksum = any(own in text for own in self.sweep.checksums)
        return has_checksum or path in self.holding or self._names_them(path)

    def _names_them(self, path: Path) -> bool:
        return self.leaving.is_named_in(f"{path.name}\n{self._text(path)}")

    def _text(self, path: Path) -> str:
        """As it will stand."""
        with suppress(OSError):
            if path.suffix.lower() in _TEXTS:
                return (self.sweep.rewritten.get(path) or path.read_bytes()).decode(errors="replace")
        return ""


def inventory(casebook: Path) -> tuple[Path, list[Path], dict[Path, Path | None]]:
    """The folder that an erasure reaches, its files, and those of them that casewise wrote.

    Each of the last comes with the subfolder that it was written to with others, as a report's files are.
    Outside a `casewise open` folder, only the casebook's backups are reached.
    """
    if (root := open_folder_of(casebook)) is None:
        backups = backups_beside(casebook)
        return casebook.parent, backups, dict.fromkeys(backups)
    notes = written_in(root)
    noted = {note.path for note in notes}
    files, own = sorted({*_walk(root), *noted}), {note.path: note.batch for note in notes if not note.edited}
    for path in files:
        if scratch := [up for up in path.parents if up.name.startswith(_SCRATCH) or up.parent.name == OWN]:
            own[path] = scratch[-1]  # as a killed run leaves it
        elif _is_among_results(path, noted):
            own[path] = path.parent
    return root, files, own


def _is_among_results(path: Path, noted: Collection[Path]) -> bool:
    """A hidden file of unfinished results, or an unedited one from a release that kept no notes.

    The hidden file of finished folds grows after it is noted, and so would count as edited by the user.
    """
    label = path.parent / LABEL
    with suppress(OSError):
        is_unedited = path.stat().st_mtime <= label.stat().st_mtime
        has_rows = path.suffix in (".html", ".json", ".csv")
        has_no_notes = label not in noted and path not in noted
        return path.name.startswith(".") or (has_no_notes and has_rows and is_unedited)
    return False


def _walk(folder: Path, depth: int = DEEPEST) -> Iterator[Path]:
    """No link is followed, and the only hidden folders that are entered are casewise's scratch folders."""
    with suppress(OSError):
        for path in folder.iterdir():
            if path.is_symlink() or (folder.name == OWN and not path.name.startswith("tmp")):
                continue
            if path.is_file() and (path.suffix == CASEBOOK or path.stat().st_size <= MOST_BYTES):
                yield path
            elif depth and (path.name == OWN or path.name.startswith(_SCRATCH) or path.name[0] != "."):
                yield from _walk(path, depth - 1)
