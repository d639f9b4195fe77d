"""The admin's long jobs, as the background runner calls them."""

from pathlib import Path
from typing import Any

from casewise.api.clinic.backups import Backups
from casewise.api.clinic.borrowing import refit_borrowing
from casewise.api.clinic.sharing.share import plan_release, release_files, require_current
from casewise.casebook.casebook import Casebook
from casewise.casebook.erasing import erase_everywhere
from casewise.casebook.erasure.photo import erase_photo
from casewise.casebook.erasure.removal import Target, preview_erasure
from casewise.casebook.records.record import Stale
from casewise.methods.registry import fixed_methods
from casewise.notices import Notice
from casewise.reading.study_files import OpenStudy, StudyFiles
from casewise.validation.run import Progress

JOBS = 1  # the other cores stay free for consults


def refit(
    path: str,
    user: str,
    prevalence: float | None,
    method: str | None,
    progress: Progress,
    lender: dict[str, Any] | None = None,
    photos: bool | None = None,
) -> int:
    """Returns the number of the newest revision, which answers only once an admin chooses it.

    A checklist that stays in use answers as it did, so it takes in the new cases at once. A `lender`
    is added, matched anew or dropped first, and `photos` starts or stops learning from them.
    """
    casebook = Casebook(path).acting_as(user)
    if lender:
        return refit_borrowing(casebook, **lender, jobs=JOBS, progress=progress)
    in_use = [revision.method for revision in casebook.revisions() if revision.in_use]
    stays = not method and any(name in fixed_methods(casebook.study) for name in in_use)
    study = None if photos is None else _learning_photos(casebook, photos)
    casebook.refit(method=method, prevalence=prevalence, study=study, use=stays, jobs=JOBS, progress=progress)
    return casebook.revisions()[-1].number


def _learning_photos(casebook: Casebook, learn: bool) -> OpenStudy:
    with casebook.reading() as ledger:
        study, files = ledger.stored.study, ledger.stored.files
    photos = study.photos.model_copy(update={"learn": learn})
    return OpenStudy(study.model_copy(update={"photos": photos}), StudyFiles(texts=files))


def use(path: str, user: str, number: int, progress: Progress) -> None:
    """For an outdated revision, which is fitted again first."""
    Casebook(path).acting_as(user).use(number, progress=progress)


def erase(
    path: str, user: str, number: int, patient: str | None, versions: list[int], progress: Progress
) -> Notice:
    """`versions` are those of the records that the admin was shown."""
    with Casebook(path).reading() as ledger:
        shown = preview_erasure(ledger, Target([number], patient))
    if sorted(record.version for record in shown.records) != sorted(versions):
        raise Stale("The records changed since you saw them, and nothing was erased. Look at them again.")
    erase_everywhere(Path(path), user, Target([number], patient, shown), jobs=JOBS, progress=progress)
    return Notice("Erased {count} {record|records} for good.", len(versions))


def remove_photo(path: str, user: str, photo: int, progress: Progress) -> None:
    erase_photo(Path(path), user, photo, JOBS, progress)


def restore(path: str, user: str, name: str, progress: Progress) -> Notice:
    return Backups(Path(path)).restore(name, user, JOBS, progress)


def share(
    path: str, made_by: str, population: str, revision: str, language: str, progress: Progress
) -> dict[str, str]:
    """`revision` is the checksum of the model that the admin was shown."""
    casebook = Casebook(path)
    require_current(casebook, revision)
    return release_files(casebook, plan_release(casebook, made_by, population), language, progress)
