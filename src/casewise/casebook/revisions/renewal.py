"""Fitting again a revision that an earlier casewise made, and that this one cannot answer from."""

import re
from dataclasses import replace
from pathlib import Path
from threading import Lock

from casewise import __version__
from casewise.casebook.database import CasebookFault, Unwritable, now
from casewise.casebook.records.ledger import Ledger, open_ledger
from casewise.casebook.revisions.fitting import Draft, draft_revision
from casewise.casebook.revisions.revision import (
    NoModel,
    Revision,
    delete_revisions,
    learned_vectors,
    list_revisions,
    numbered_revision,
    versions_of,
    write_revision,
)
from casewise.errors import InputError, warn
from casewise.notices import Notice, phrase
from casewise.validation.run import Progress


class Unfittable(NoModel):
    """An outdated revision cannot be fitted from its own cases and settings any more."""


class Renewals:
    """What one process has renewed but could not write, or could not renew. Safe to share among threads."""

    def __init__(self) -> None:
        self._unsaved: dict[Revision, Revision] = {}
        self._failed: dict[Revision, Notice] = {}
        self._lock = Lock()

    def current(self, stored: Revision) -> Revision:
        """A revision as this process answers from it."""
        unsaved = self._unsaved.get(_key(stored))
        return replace(unsaved, in_use=stored.in_use) if unsaved else stored

    def renew(self, path: Path, user: str | None, number: int, progress: Progress | None) -> None:
        """The file is not held meanwhile. If another process changes the revision first, its work stands."""
        with self._lock:
            with open_ledger(path, user) as ledger:
                old = self.current(numbered_revision(ledger.database, number))
                if not old.outdated:
                    return
                stored = ledger.studies[old.study]
                cases = ledger.with_versions(versions_of(ledger.database, old))
                vectors = learned_vectors(ledger.database, old, cases)
            _require_earlier(old)
            if _key(old) in self._failed:
                raise Unfittable(self._failed[_key(old)])
            warn(
                "Revision {number} was made by casewise {release}, whose methods have changed since. It is "
                "fitted again from its own cases and settings, so its answers may shift.",
                number,
                old.release,
            )
            try:
                draft = draft_revision(stored, cases, old.recipe, None, progress, None, vectors)
            except InputError as fault:
                self._failed[_key(old)] = _unfittable(old, fault)
                raise Unfittable(self._failed[_key(old)]) from fault
            try:
                with open_ledger(path, user, write=True) as ledger:
                    _replace(ledger, old, draft)
            except Unwritable as fault:
                warn("Revision {number} is refitted in memory only. {fault}", number, fault)
                self._unsaved[_key(old)] = _in_memory(old, draft)


def _key(revision: Revision) -> Revision:
    return replace(revision, in_use=False)


def _require_earlier(revision: Revision) -> None:
    """Never refit a later release's revision, or two releases that share a file would take turns at it."""
    theirs, ours = ([*map(int, re.findall(r"\d+", text)[:3])] for text in (revision.release, __version__))
    if theirs > ours:
        raise CasebookFault(
            "Revision {number} was made by casewise {release}, and this is {version}. Upgrade casewise.",
            revision.number,
            revision.release,
            __version__,
        )


def _unfittable(revision: Revision, fault: InputError) -> Notice:
    return Notice(
        "Revision {number} was made by casewise {release}, and this one cannot fit it again, so it gives "
        "no answers. {fault}",
        revision.number,
        revision.release,
        fault,
        remedy="Make a new revision with {casewise refit}, or choose another in {casewise revisions}.",
        on_page="An admin can refit it, or choose another, under Model.",
    )


def _replace(ledger: Ledger, old: Revision, draft: Draft) -> None:
    if _key(old) in map(_key, list_revisions(ledger.database)):
        delete_revisions(ledger.database, [old.number])
        write_revision(ledger.database, draft, replacing=old)
        detail = phrase("trail-renewed", old.number, old.release, __version__)
        ledger.log("refitted after an upgrade", detail=detail)


def _in_memory(old: Revision, draft: Draft) -> Revision:
    return replace(
        old,
        cases=len(draft.versions),
        all_figures=draft.figures,
        checksum=draft.packed.checksum,
        notices=tuple(draft.cautions),
        outdated=False,
        release=__version__,
        renewed=now(),
        photos=draft.photos,
        unsaved=draft,
    )
