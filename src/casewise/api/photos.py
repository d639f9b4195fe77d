"""The photos that a study's table names, as vectors. A casebook keeps its own."""

from collections.abc import Iterable
from dataclasses import replace

from casewise.casebook.records.encoding import Remembered, photos_of
from casewise.cases.photos import Photos
from casewise.errors import InputError, collected_notices, warn
from casewise.methods.core.base import Learner
from casewise.photos.encoder import open_encoder
from casewise.photos.fetching import agree_to_fetch
from casewise.reading.cohort import Cohort, Table, new_sheet
from casewise.reading.photos import folder_of_photos
from casewise.reading.sheet import Sheet
from casewise.validation.run import Progress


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
    is_own = table is None or isinstance(table, Sheet)  # which is the study's own, read already
    folder = folder_of_photos(files.folder, files.folder / study.table if is_own else table)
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
