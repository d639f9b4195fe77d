"""Encoding many pictures side by side, such as those that a table names."""

import hashlib
from collections.abc import Callable, Iterator, MutableMapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

import numpy as np
from joblib import cpu_count

from casewise.casebook.records.pictures import read_photo
from casewise.cases.photos import Photos
from casewise.cases.text import quoted
from casewise.errors import InputError, warn
from casewise.notices import Notice
from casewise.photos.encoder import Encoder
from casewise.reading.photos import PhotoFinder, photo_names
from casewise.reading.sheet import Sheet
from casewise.reading.study import Study
from casewise.reading.study_files import StudyFiles
from casewise.stopping import checkpoint
from casewise.validation.run import Progress

MOST_THREADS = 4  # each may hold a picture of 64 megapixels
Remembered = MutableMapping[str, np.ndarray]  # one encoder's vectors, by the SHA-256 of the picture's JPEG

Key = TypeVar("Key")
Result = TypeVar("Result")


def side_by_side(
    work: Callable[[Key], Result], keys: Sequence[Key], jobs: int | None, progress: Progress | None
) -> Iterator[tuple[Key, Result]]:
    """Each key with its result, in order."""
    threads = ThreadPoolExecutor(min(jobs if jobs and jobs > 0 else cpu_count(), MOST_THREADS))
    try:
        for done, pair in enumerate(zip(keys, threads.map(work, keys), strict=True), 1):
            checkpoint()
            yield pair
            if progress:
                progress(done, len(keys))
    finally:
        threads.shutdown(cancel_futures=True)


def encoded_once(encoder: Encoder, jpeg: bytes, remembered: Remembered) -> np.ndarray:
    if (key := hashlib.sha256(jpeg).hexdigest()) not in remembered:
        remembered[key] = encoder.encode(jpeg)
    return remembered[key]


def photos_of(
    study: Study,
    sheet: Sheet,
    folder: StudyFiles,
    encoder: Encoder,
    progress: Progress | None = None,
    remembered: Remembered | None = None,
    jobs: int | None = None,
) -> Photos:
    """Each row's first photo. A row whose photo cannot be read has none, and a warning says so."""
    remembered = {} if remembered is None else remembered
    finder, names = PhotoFinder(folder), first_names(study, sheet)
    if study.photo_column is None:  # they go by the ids, so a case need not have one
        names = [name if name and _exists(finder, name) else None for name in names]
    distinct = [*dict.fromkeys(filter(None, names))]

    def vector(name: str) -> np.ndarray | Notice:
        try:
            jpeg = read_photo(finder.path(name), quoted(name)).jpeg
        except InputError as fault:
            return fault.notice
        return encoded_once(encoder, jpeg, remembered)

    vectors, faults = dict[str | None, np.ndarray](), list[Notice]()
    for name, found in side_by_side(vector, distinct, jobs, progress):
        if isinstance(found, Notice):
            faults.append(found)
        else:
            vectors[name] = found
    if faults:
        warn("Left out: {count} {photo|photos}. {faults:sentences}", len(faults), faults[:3])
    return Photos.of(encoder.identity, [*map(vectors.get, names)])


def first_names(study: Study, sheet: Sheet) -> Sequence[str | None]:
    if study.image is None or study.image not in sheet:
        return [None] * len(sheet)
    cells = sheet[study.image]
    distinct = zip(cells.distinct_texts(), cells.distinct_keys(study.unknown), strict=True)
    firsts = [next(iter(photo_names(text)), None) if key else None for text, key in distinct]
    return [firsts[code] for code in cells.codes.tolist()]


def _exists(finder: PhotoFinder, name: str) -> bool:
    with suppress(InputError, OSError):
        return finder.path(name).is_file()
    return False
