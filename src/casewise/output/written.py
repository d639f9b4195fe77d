"""Which files of a `casewise open` folder are casewise's own, which an erasure may change or delete.

Each has a small note in the folder's hidden subfolder, with a digest that shows whether it was edited since.
"""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

OWN = ".casewise"  # the hidden subfolder, by which such a folder is known
CASEBOOK = ".casewise"  # the ending of a casebook
LABEL = ".made-from.json"  # in each folder of results
VECTORS = "photos"  # the kind of results that holds a study's encoded photos, and goes at any erasure
_NOTES = "written"


@dataclass(frozen=True)
class OwnFile:
    path: Path
    batch: Path | None  # the subfolder that it was written to with others, as a report's files are
    edited: bool


def open_folder_of(path: Path) -> Path | None:
    return next((folder for folder in path.resolve().parents if (folder / OWN).is_dir()), None)


def note_written(path: Path, batch: Path | None = None) -> None:
    """Does nothing outside such a folder. A file whose note cannot be kept counts as the user's."""
    path, root = path.resolve(), open_folder_of(path)
    if root is None or path.is_relative_to(root / OWN):
        return
    within = (
        batch.resolve().relative_to(root).as_posix() if batch and root in batch.resolve().parents else None
    )
    with suppress(OSError):
        (root / OWN / _NOTES).mkdir(mode=0o700, exist_ok=True)
        (note := _note_of(root, path)).touch(mode=0o600)
        note.write_text(json.dumps([path.relative_to(root).as_posix(), within, _digest(path)]), "ascii")


def written_in(root: Path) -> list[OwnFile]:
    found = []
    for note in sorted((root / OWN / _NOTES).glob("*")):
        with suppress(OSError, ValueError, TypeError):
            name, within, digest = json.loads(note.read_bytes())
            path = root / name
            if path.resolve() == path and path.is_file() and note == _note_of(root, path):
                found.append(OwnFile(path, root / within if within else None, _digest(path) != digest))
    return found


def drop_stale_notes(root: Path) -> None:
    """A note holds its file's name, and a photo's may be a patient's."""
    current = {_note_of(root, own.path) for own in written_in(root)}
    for note in {*(root / OWN / _NOTES).glob("*")} - current:
        note.unlink(missing_ok=True)


def _note_of(root: Path, path: Path) -> Path:
    return root / OWN / _NOTES / hashlib.sha256(bytes(path.relative_to(root))).hexdigest()


def _digest(path: Path) -> str:
    if path.suffix == CASEBOOK:  # which changes with every use
        return ""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
