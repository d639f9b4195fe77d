"""Removing one photo: from its record, and from every model that learned from it."""

from pathlib import Path

from casewise.casebook.erasure.removal import redrafted, swap_revisions
from casewise.casebook.records.ledger import Ledger, open_ledger
from casewise.casebook.records.photos import delete_photos
from casewise.casebook.records.vectors import teaching_photos, vectors_of
from casewise.casebook.revisions.fitting import Draft
from casewise.casebook.revisions.revision import Revision, learned_vectors, list_revisions, versions_of
from casewise.validation.run import Progress


def revisions_with(ledger: Ledger, photo: int) -> list[Revision]:
    """Those whose model may hold the photo's vector."""
    database = ledger.database
    entries = ledger.select("confirmed AND record = (SELECT record FROM photos WHERE number = ?)", photo)
    taught = {entry.version for entry in entries if photo in teaching_photos(database, [entry]).values()}
    return [
        revision
        for revision in list_revisions(database)
        if revision.encoder
        and vectors_of(database, revision.encoder, [photo])
        and not taught.isdisjoint(versions_of(database, revision))
    ]


def erase_photo(
    path: Path, user: str | None, photo: int, jobs: int | None = None, progress: Progress | None = None
) -> None:
    """As an erasure does, it refits without holding the file, and then changes everything at once."""
    drafts: dict[Revision, Draft | None] = {}
    while True:
        with open_ledger(path, user, write=True) as ledger:
            database, revisions = ledger.database, revisions_with(ledger, photo)
            revision = next((own for own in revisions if own not in drafts), None)
            if revision is None:
                swap_revisions(ledger, revisions, [drafts[own] for own in revisions])
                for (record,) in database.execute(
                    "SELECT record FROM photos WHERE number = ?", [photo]
                ).fetchall():
                    delete_photos(database, "number", [photo])
                    ledger.log("photo removed", record)
                return
            studies, cases = ledger.studies, ledger.with_versions(versions_of(database, revision))
            vectors = learned_vectors(database, revision, cases, without=[photo])
        drafts[revision] = redrafted(revision, studies, cases, vectors, jobs, progress)
