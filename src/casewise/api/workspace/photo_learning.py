"""Learning from a study's photos: the vectors that its jobs share, and the photos that the user is shown."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from casewise.api.photo_review import extremes
from casewise.api.workspace.folder import Folder
from casewise.api.workspace.photos import photo_folder
from casewise.api.workspace.results import fingerprint_of, results_of
from casewise.api.workspace.study_file import StudyFile
from casewise.casebook.records.encoding import Remembered, first_names
from casewise.errors import InputError
from casewise.output.files import staged
from casewise.output.written import VECTORS
from casewise.photos.encoder import Encoder, lacking, open_encoder
from casewise.reading.cohort import Cohort
from casewise.reading.photos import PhotoFinder
from casewise.reading.sheet import Sheet
from casewise.reading.study import UnfinishedStudy
from casewise.reading.study_files import OpenStudy

GALLERY = ".gallery.json"


class NeedsEncoder(InputError):
    """The study learns from photos, and its encoder is not at hand."""


def encoder_lacks(folder: Folder, study: UnfinishedStudy) -> str | None:
    folder.path(study.photos.encoder)  # refuses a folder outside this one
    return lacking(study.photos.encoder, folder.root)


def encoder_of(folder: Folder, study: UnfinishedStudy) -> Encoder:
    if encoder_lacks(folder, study):
        raise NeedsEncoder("The study learns from photos, and they cannot be read on this computer yet.")
    return open_encoder(study.photos.encoder, folder.root)


def as_if_learning(opened: OpenStudy) -> OpenStudy:
    photos = opened.study.photos.model_copy(update={"learn": True})
    return OpenStudy(opened.study.model_copy(update={"photos": photos}), opened.files)


@contextmanager
def kept_vectors(home: Path, encoder: Encoder) -> Iterator[Remembered]:
    """Those that the block adds are kept too, even if it is cancelled. A damaged file only costs time."""
    path, vectors = home / f".{encoder.identity}.npz", {}
    with suppress(OSError, ValueError, KeyError, EOFError, BadZipFile), np.load(path) as file:
        vectors = dict(zip(file["digests"].tolist(), file["vectors"], strict=True))
    known = len(vectors)
    try:
        yield vectors
    finally:
        if len(vectors) > known:
            with staged(home) as scratch:
                np.savez(scratch / path.name, digests=[*vectors], vectors=[*vectors.values()])


def write_gallery(home: Path, study: StudyFile, cohort: Cohort, fingerprint: str) -> None:
    cases, found = cohort.cases, extremes(cohort.cases)
    names, finder = (
        first_names(cohort.study, cohort.sheet.take(cohort.rows - 1)),
        PhotoFinder(photo_folder(study)),
    )

    def described(row: int) -> dict[str, object]:
        return {
            "file": finder.path(names[row] or "").relative_to(study.folder.root).as_posix(),
            "id": str(cases.table.ids[row]),
            "outcome": cases.diagnoses and cases.diagnoses.value(row),
            "is_positive": bool(cases.outcomes[row] == cases.positive),
        }

    ends = [[*map(described, rows)] for rows in (found["most"], found["least"])]
    with staged(home) as scratch:
        (scratch / GALLERY).write_text(json.dumps({"of": fingerprint, "ends": ends}), encoding="ascii")


def gallery_of(study: StudyFile, sheet: Sheet | None = None) -> list[list[dict[str, Any]]] | None:
    """The most and the least suspicious photos. With a `sheet`, only if nothing has changed since."""
    for results in results_of(study.folder, study.name):
        with suppress(OSError, ValueError, KeyError):
            if results.kind == VECTORS:
                gallery = json.loads(study.folder.path(f"{results.name}/{GALLERY}").read_bytes())
                if sheet is None or gallery["of"] == fingerprint_of(as_if_learning(study.opened()), sheet):
                    return gallery["ends"]
    return None
