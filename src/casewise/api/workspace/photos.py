"""The photos that a table names: how many are in the folder, and taking in the rest."""

from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import IO

from casewise.api.workspace.study_file import StudyFile
from casewise.reading.photos import PICTURES, NamedPhotos, WantedPhotos, named_photos
from casewise.reading.sheet import Sheet
from casewise.reading.study_files import StudyFiles


def photo_folder(study: StudyFile) -> StudyFiles:
    """Photos are named from the table's own folder."""
    return StudyFiles(study.folder.path(study.stated.table).parent, within=study.folder.root)


def photos_of(study: StudyFile, sheet: Sheet) -> NamedPhotos | None:
    if (column := study.stated.image) and column in sheet:
        return named_photos(sheet[column], study.stated.unknown, photo_folder(study))
    return None


def receive(study: StudyFile, sheet: Sheet, uploads: Sequence[tuple[str, IO[bytes]]]) -> int:
    """Put each photo where the table says it is, and return how many were kept."""
    missing = named.missing if (named := photos_of(study, sheet)) else ()
    wanted, kept = WantedPhotos(path.relative_to(study.folder.root).as_posix() for path in missing), 0
    for sent, content in uploads:
        if name := wanted.name_of(sent):
            name += "" if name.lower().endswith(PICTURES) else PurePosixPath(sent).suffix.lower()
            if not study.folder.path(name).exists():
                study.folder.store_new(name, content)
                kept += 1
    return kept
