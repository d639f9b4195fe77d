"""An admin looks at a casebook's photos, before it learns from them."""

from pathlib import Path

from casewise.api.clinic.tasks import JOBS
from casewise.api.photo_review import Extremes, extremes
from casewise.casebook.records.ledger import open_ledger, read_cases
from casewise.casebook.revisions.case_vectors import computed_vectors
from casewise.errors import collected_notices
from casewise.photos.encoder import open_encoder
from casewise.photos.fetching import fetch_encoder
from casewise.validation.run import Progress


def look_at_photos(path: str, may_fetch: bool, progress: Progress) -> Extremes:
    """A background job. The lists hold the numbers of photos, and their vectors stay for the refit."""
    with open_ledger(Path(path)) as ledger:
        stored, cases = ledger.stored, ledger.cases()
    if may_fetch:
        fetch_encoder(stored.study.photos.encoder)
    vectors = computed_vectors(Path(path), open_encoder(stored.study.photos.encoder), cases, JOBS, progress)
    with collected_notices():
        cohort, entries = read_cases(stored, cases)
    found = extremes(vectors.added_to(cohort, entries).cases)
    for rows in (found["most"], found["least"]):
        rows[:] = [vectors.photos[entries[row].record] for row in rows]
    return found
