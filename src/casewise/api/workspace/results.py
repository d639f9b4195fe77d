"""The folders that jobs write. Each run gets a new one, so a manuscript that was edited is never replaced."""

import hashlib
import json
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from casewise import __version__
from casewise.api.workspace.aims import Aims
from casewise.api.workspace.folder import Folder
from casewise.errors import InputError
from casewise.notices import Notice
from casewise.output.files import staged
from casewise.output.written import LABEL, VECTORS
from casewise.reading.photos import named_photos
from casewise.reading.sheet import Sheet
from casewise.reading.study_files import OpenStudy, StudyFiles

ENDINGS = {  # of a folder's name, for each kind of job
    "preview": "held-out",
    "cv": "results",
    "time": "results-by-time",
    "centres": "results-by-centre",
    "rules": "rules",
    "test": "test",
    "answers": "answers",
    VECTORS: "photo-vectors",  # never finished, so that every job of the study takes it up
}
HELD_OUT = "held-out.json"  # a preview's answers at every aim, which its casebook reuses


@dataclass(frozen=True)
class Results:
    name: str  # of their folder
    subject: str  # the study's or the casebook's file
    kind: str
    fingerprint: str  # of what they were made from
    summary: dict[str, Any] | None = None  # for the page; None until the job has finished
    aim: float | None = None  # that was chosen with the slider

    @property
    def warnings(self) -> list[Notice]:
        return [*map(Notice.from_data, self.summary["warnings"])] if self.summary else []

    @property
    def aims(self) -> Aims | None:
        """What the slider shows, if these results have one."""
        return self.summary.get("aims") if self.summary else None

    def save(self, folder: Folder) -> None:
        label = {key: value for key, value in asdict(self).items() if key != "name"}
        with staged(folder.path(self.name)) as scratch:
            (scratch / LABEL).write_text(json.dumps(label), encoding="ascii")

    def finish(self, folder: Folder, summary: dict[str, Any]) -> str:
        replace(self, summary=summary).save(folder)
        return self.name

    def files(self, folder: Folder) -> dict[str, Path]:
        home = folder.path(self.name)
        found = {
            path.relative_to(home).as_posix(): path for path in sorted(home.rglob("*")) if path.is_file()
        }
        return {
            name: path
            for name, path in found.items()
            if "/." not in f"/{name}" and path.resolve().is_relative_to(home.resolve())
        }


def results_of(folder: Folder, subject: str) -> list[Results]:
    """Newest first, finished or not."""
    found = []
    for path in folder.entries():
        with suppress(OSError, ValueError, TypeError):  # any other folder, or a label that leads outside
            found.append(Results(path.name, **json.loads(folder.path(f"{path.name}/{LABEL}").read_bytes())))
    return [results for results in found if results.subject == subject and results.kind in ENDINGS]


def latest_results(folder: Folder, subject: str, fingerprint: str) -> dict[str, Results]:
    """By kind, the newest finished results that have this fingerprint."""
    found = reversed(results_of(folder, subject))
    return {own.kind: own for own in found if own.summary and own.fingerprint == fingerprint}


def begin(folder: Folder, subject: str, kind: str, fingerprint: str, aim: float | None = None) -> Results:
    """The folder of an unfinished run, which then resumes, or else a new one."""
    for results in results_of(folder, subject):
        if (results.kind, results.summary) == (kind, None):
            if any(path.is_symlink() for path in folder.path(results.name).rglob("*")):
                raise InputError(
                    "{name} holds a link, which may lead outside the folder. Remove it.", results.name
                )
            break
    else:
        results = Results(folder.vacant(f"{Path(subject).stem}-{ENDINGS[kind]}"), subject, kind, fingerprint)
    results = replace(results, fingerprint=fingerprint, aim=aim)
    results.save(folder)
    return results


def fingerprint_of(opened: OpenStudy, sheet: Sheet) -> str:
    """Changes with whatever shapes a study's results, but not its comments."""
    study, files = opened
    named = [entry.rules for entry in study.compare.values() if entry.rules]
    named += [grammar for own in study.methods.values() if (grammar := str(own.get("grammar", "")))]
    named += filter(None, [study.dictionary])
    digest = hashlib.sha256(json.dumps([__version__, study.model_dump(mode="json"), sheet.checksum]).encode())
    for path in filter(Path.is_file, map(files.path, named)):
        digest.update(path.read_bytes())
    if study.photos.learn and study.image and study.image in sheet:
        home = StudyFiles(files.path(study.table).parent, within=files.within)
        photos = named_photos(sheet[study.image], study.unknown, home).found
        digest.update(json.dumps([[path.name, path.stat().st_size] for path in photos]).encode())
    return digest.hexdigest()
