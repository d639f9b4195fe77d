"""The photos that a table names, and which of them are on disk."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from casewise.cases.text import spelling_key, tidy
from casewise.cells.cells import UNKNOWN_WORDS, members_of
from casewise.errors import InputError
from casewise.reading.sheet import Cells
from casewise.reading.study_files import StudyFiles

PICTURES = (".jpg", ".jpeg", ".heic", ".heif", ".png", ".tif", ".tiff", ".bmp", ".webp")
SEPARATOR = ";"  # between the names in one cell


@dataclass
class NamedPhotos:
    found: list[Path] = field(default_factory=list)
    missing: list[Path] = field(default_factory=list)
    outside: list[str] = field(default_factory=list)  # names that lead out of the folder


def photo_names(cell: str) -> list[str]:
    return [name for name in members_of(cell, SEPARATOR) if spelling_key(name) not in UNKNOWN_WORDS]


def stem_key(name: str) -> str:
    """Equal for a photo's name in any case, with any picture's ending or none."""
    key = name_key(name)
    return key.rpartition(".")[0] if key.endswith(PICTURES) else key


def name_key(name: str) -> str:
    return tidy(name).casefold()


class WantedPhotos:
    """Names that a table has, to which uploaded files are matched."""

    def __init__(self, names: Iterable[str]) -> None:
        self._by_stem = defaultdict(list)
        for name in names:
            self._by_stem[stem_key(_parts(name)[-1])].append(name)

    def name_of(self, sent: str) -> str | None:
        """A file goes by its name and by its folders, but for the outermost. It is never guessed at."""
        *folders, own = _parts(sent)
        fitting = [
            name
            for name in self._by_stem.get(stem_key(own), ())
            if all(map(str.__eq__, reversed(folders[1:]), reversed(_parts(name)[:-1])))
        ]
        fitting = [name for name in fitting if _parts(name)[-1] == own] or fitting
        return fitting[0] if len(fitting) == 1 and own.endswith(PICTURES) else None


def _parts(name: str) -> list[str]:
    return [*map(name_key, name.replace("\\", "/").split("/"))]


def folder_of_photos(home: Path, table: object) -> StudyFiles:
    """Photos are named from the table's folder, or from the study's, `home`, if the table is not a file.

    A stranger's table must not reach all over the disk.
    """
    folder = Path(table).parent if isinstance(table, str | Path) else home
    return StudyFiles(folder, within=home if folder.resolve().is_relative_to(home.resolve()) else folder)


class PhotoFinder:
    """Finds the file that a cell names, from the table's folder. Of two that fit alike, it takes neither."""

    def __init__(self, folder: StudyFiles) -> None:
        self._folder = folder
        self._entries, self._pictures = cache(_entries), cache(self._pictures_by_stem)

    def path(self, name: str) -> Path:
        """As it is named, if nothing is found. Raises InputError for a name that leads out of the folder."""
        name = name.replace("\\", "/")
        if os.path.isfile(written := self._folder.path(name)):  # noqa: PTH113 - `Path` raises on a long name
            return written
        *parents, own = name.split("/")
        for folders in self._places(parents):
            fitting = self._pictures(folders).get(stem_key(own), [])
            fitting = [path for path in fitting if name_key(path.name) == name_key(own)] or fitting
            if fitting:
                is_sure = len(fitting) == 1
                return (
                    self._folder.path(str(fitting[0].relative_to(self._folder.folder)))
                    if is_sure
                    else written
                )
        return written

    def _places(self, parents: list[str]) -> Iterator[tuple[Path, ...]]:
        """The folder that a name states. For a name alone, the table's folder, then those just below it."""
        folders: tuple[Path, ...] = (self._folder.folder,)
        for part in parents:
            if part in (".", ".."):
                folders = tuple(folder / part for folder in folders)
            else:
                inside = (path for folder in folders for path in self._entries(folder))
                folders = tuple(path for path in inside if name_key(path.name) == name_key(part))
        yield folders
        if not parents:
            yield self._entries(folders[0])

    def _pictures_by_stem(self, folders: tuple[Path, ...]) -> dict[str, list[Path]]:
        pictures: dict[str, list[Path]] = {}
        for path in (path for folder in folders for path in self._entries(folder)):
            if path.suffix.lower() in PICTURES:
                pictures.setdefault(stem_key(path.name), []).append(path)
        return pictures


def _entries(folder: Path) -> tuple[Path, ...]:
    with suppress(OSError):  # it is a file, or is closed to this user
        return tuple(path for path in folder.iterdir() if not path.name.startswith("."))
    return ()


def named_photos(cells: Cells, unknown: Collection[str], folder: StudyFiles) -> NamedPhotos:
    """`folder` is the table's."""
    photos, keys, finder = NamedPhotos(), cells.distinct_keys(unknown), PhotoFinder(folder)
    known = (text for text, key in zip(cells.distinct_texts(), keys, strict=True) if key)
    for name in dict.fromkeys(name for cell in known for name in photo_names(cell)):
        try:
            path = finder.path(name)
            (photos.found if path.is_file() else photos.missing).append(path)
        except (InputError, OSError):
            photos.outside.append(name)
    return photos
