"""The photos that a study's table names, as vectors. A casebook keeps its own."""

import hashlib
from collections.abc import Iterable, MutableMapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

import numpy as np
from joblib import cpu_count

from casewise.casebook.records.pictures import read_photo
from casewise.cases.photos import Photos
from casewise.cases.text import quoted
from casewise.errors import InputError, collected_notices, warn
from casewise.methods.core.base import Learner
from casewise.notices import Notice
from casewise.photos.encoder import Encoder, open_encoder
from casewise.photos.fetching import agree_to_fetch
from casewise.reading.cohort import Cohort, Table, new_sheet
from casewise.reading.photos import PhotoFinder, folder_of_photos, photo_names
from casewise.reading.sheet import Sheet
from casewise.reading.study import Study
from casewise.reading.study_files import StudyFiles
from casewise.stopping import checkpoint
from casewise.validation.run import Progress

MOST_THREADS = 4  # each may hold a picture of 64 megapixels
Remembered = MutableMapping[str, np.ndarray]  # one encoder's vectors, by the SHA-256 of the picture's JPEG


def with_photos(
    cohort: Cohort,
    progress: Progress | None = None,
    remembered: Remembered | None = None,
    *,
    table: Table | None = None,
    jobs: int | None = None,
) -> Cohort:
    """The cohort with its cases' photos, if its study learns from them. `table` replaced the study's own."""
    study, files = cohort.study, cohort.files
    if not study.photos.learn:
        return cohort
    if study.image is None:
        raise InputError(
            "The study learns from photos, but does not say which column names them.",
            remedy="Name that column as `image`.",
        )
    encoder = open_encoder(study.photos.encoder, files.folder)
    folder = folder_of_photos(files.folder, files.folder / study.table if table is None else table)
    if files.within is not None:
        folder = replace(folder, within=files.within)
    photos = photos_of(study, cohort.sheet.take(cohort.rows - 1), folder, encoder, progress, remembered, jobs)
    return replace(cohort, cases=cohort.cases.with_photos(photos))


def for_methods(
    cohort: Cohort,
    methods: Iterable[Learner],
    table: Table | None,
    progress: Progress | None,
    remembered: Remembered | None,
    jobs: int | None,
) -> Cohort:
    """`with_photos`, for a study that the user has handed to a command or call. It may fetch the encoder."""
    if not cohort.study.photos.learn:
        return cohort
    if not any(method.reads_photos for method in methods):
        warn("The photos are left out: only precedent learns from them, and not while it borrows a model.")
        return cohort
    if cohort.study.image is not None:
        agree_to_fetch(cohort.study.photos.encoder, cohort.files.folder)
    return with_photos(cohort, progress, remembered, table=table, jobs=jobs)


def photos_of_new_cases(
    cohort: Cohort, table: Table, progress: Progress | None, jobs: int | None
) -> Photos | None:
    """For the rows of `read_new_cases`, if the cohort has photos. They are named from the table's folder."""
    study, home = cohort.study, cohort.files.folder
    if cohort.cases.table.photos is None:
        return None
    with collected_notices():  # reading the findings has told them
        sheet = new_sheet(study, table)
    encoder, folder = open_encoder(study.photos.encoder, home), folder_of_photos(home, table)
    return photos_of(study, sheet.take(sheet.case_rows), folder, encoder, progress, None, jobs)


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
    finder, names = PhotoFinder(folder), _first_names(study, sheet)
    if study.photo_column is None:  # they go by the ids, so a case need not have one
        names = [name if name and _exists(finder, name) else None for name in names]
    distinct = [*dict.fromkeys(filter(None, names))]

    def vector(name: str) -> np.ndarray | Notice:
        try:
            jpeg = read_photo(finder.path(name), quoted(name)).jpeg
        except InputError as fault:
            return fault.notice
        if (key := hashlib.sha256(jpeg).hexdigest()) not in remembered:
            remembered[key] = encoder.encode(jpeg)
        return remembered[key]

    vectors, faults = dict[str | None, np.ndarray](), list[Notice]()
    threads = ThreadPoolExecutor(min(jobs if jobs and jobs > 0 else cpu_count(), MOST_THREADS))
    try:
        for done, (name, found) in enumerate(zip(distinct, threads.map(vector, distinct), strict=True), 1):
            checkpoint()
            if isinstance(found, Notice):
                faults.append(found)
            else:
                vectors[name] = found
            if progress:
                progress(done, len(distinct))
    finally:
        threads.shutdown(cancel_futures=True)
    if faults:
        warn("Left out: {count} {photo|photos}. {faults:sentences}", len(faults), faults[:3])
    return Photos.of(encoder.identity, [*map(vectors.get, names)])


def _first_names(study: Study, sheet: Sheet) -> Sequence[str | None]:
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
