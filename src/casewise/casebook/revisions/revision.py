"""Model revisions in the file. Only an erasure, or an upgrade of its methods, ever changes one."""

import json
import sqlite3
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from casewise import __version__
from casewise.casebook.database import CasebookFault, now, scrub
from casewise.casebook.format.codec import Packed, are_current, unpack, versions_in
from casewise.casebook.format.schema import FORMAT
from casewise.casebook.records.ledger import Entry
from casewise.casebook.revisions.case_vectors import CaseVectors, stored_vectors
from casewise.casebook.revisions.fitting import WITHOUT_PHOTOS, Draft, Models, Recipe
from casewise.casebook.revisions.succession import is_no_worse
from casewise.cases.intervals import Estimates
from casewise.errors import InputError
from casewise.methods.registry import fixed_methods
from casewise.notices import PAGE, Notice
from casewise.reading.study import Study


class NoModel(CasebookFault, InputError):
    """No revision can answer, which a refit mends."""


@dataclass(frozen=True)
class Revision:
    """One fitted model of a casebook.

    Attributes
    ----------
    number, in_use
        Numbers run from 1. The revision in use is the one that answers.
    made, refitted
        When it was made, and when an erasure last changed it; ISO 8601, in UTC.
    method, cases, figures
        The method's name, how many cases it learned from, and its cross-validated `sensitivity`,
        `specificity`, `accuracy` and `auroc`, each `{"value", "low", "high"}` or None. Without a
        validation, `figures` is empty.
    prevalence
        The share of positive cases that its risks are stated for, or None for that of its own cases.
    cautions, notices
        Sentences on why its low answers may be less safe than they look. Answers repeat only those
        that void the promise: too few positive cases, or no skill. `notices` are the same, as data.
    photos, figures_without_photos
        None if it was given no photos; otherwise "counted", "no gain" or "too few". Its `figures` are then
        of cases with their photos, and these are of the same cases from their findings alone.
    release, outdated, renewed
        The version of casewise that fitted it, and whether its methods have changed since. If so it is fitted
        and validated again before it next answers, and `renewed` says when that was.
    """

    number: int
    in_use: bool
    made: str
    refitted: str | None
    cases: int
    recipe: Recipe
    all_figures: Mapping[str, Mapping[str, Estimates]] = field(repr=False, hash=False)
    checksum: str = field(repr=False)
    study: int = field(default=1, repr=False)
    notices: tuple[Notice, ...] = ()
    outdated: bool = False
    release: str = __version__
    renewed: str | None = None
    photos: str | None = None
    encoder: str | None = field(default=None, repr=False)  # its identity
    unsaved: Draft | None = field(default=None, repr=False, compare=False)  # renewed in memory only

    @property
    def method(self) -> str:
        return self.recipe.method

    @property
    def cautions(self) -> tuple[str, ...]:
        return tuple(notice.worded(PAGE) for notice in self.notices)

    @property
    def prevalence(self) -> float | None:
        return self.recipe.prevalence

    @property
    def figures(self) -> Estimates:
        return self.figures_of("methods", self.method)

    @property
    def figures_without_photos(self) -> Estimates:
        return self.figures_of(WITHOUT_PHOTOS if self.photos else "methods", self.method)

    def figures_of(self, kind: str, name: str) -> Estimates:
        return self.all_figures.get(kind, {}).get(name, {})


def list_revisions(database: sqlite3.Connection) -> list[Revision]:
    rows = database.execute(
        "SELECT number, number IS in_use, made, refitted, cases, recipe, figures, checksum, "
        "study, cautions, method_versions, release, renewed, photos, encoder "
        "FROM revisions, casebook ORDER BY number"
    )
    return [_revision(*row) for row in rows]


def _revision(number: int, in_use: int, made: str, refitted: str | None, cases: int, *rest: Any) -> Revision:
    recipe, figures, checksum, study, cautions, method_versions, release, renewed, photos, encoder = rest
    return Revision(
        number,
        bool(in_use),
        made,
        refitted,
        cases,
        Recipe(**json.loads(recipe)),
        json.loads(figures),
        checksum,
        study,
        tuple(map(Notice.from_data, json.loads(cautions))),
        not are_current(json.loads(method_versions)),
        release,
        renewed,
        photos,
        encoder,
    )


def revision_in_use(database: sqlite3.Connection) -> Revision:
    for revision in list_revisions(database):
        if revision.in_use:
            return revision
    raise NoModel("The casebook has no model, as erasures left too few cases. Add cases, then refit it.")


def proposed_among(revisions: Sequence[Revision], study: Study) -> Revision | None:
    """The newest, if it is a learned model that could take over from the fixed method in use."""
    in_use = next((revision for revision in revisions if revision.in_use), None)
    if in_use is None or in_use.method not in fixed_methods(study):
        return None
    newest = revisions[-1]
    return newest if is_no_worse(newest.all_figures, newest.method, in_use.method) else None


def numbered_revision(database: sqlite3.Connection, number: int) -> Revision:
    revisions = {revision.number: revision for revision in list_revisions(database)}
    if number not in revisions:
        raise InputError(
            "There is no revision {number}. The casebook has: {revisions:all}.", number, revisions
        )
    return revisions[number]


def use_revision(database: sqlite3.Connection, number: int) -> None:
    numbered_revision(database, number)
    database.execute("UPDATE casebook SET in_use = ?", [number])


def versions_of(database: sqlite3.Connection, revision: Revision) -> list[int]:
    """The entries that a revision learned from."""
    if revision.unsaved:
        return [*revision.unsaved.versions]
    query = "SELECT versions FROM revisions WHERE number = ?"
    return json.loads(database.execute(query, [revision.number]).fetchone()[0])


def learned_vectors(
    database: sqlite3.Connection, revision: Revision, cases: Sequence[Entry], without: Collection[int] = ()
) -> CaseVectors | None:
    """Of these of a revision's cases, to fit it again. `without` are photos that go."""
    return stored_vectors(database, revision.encoder, cases, without) if revision.encoder else None


def load_models(database: sqlite3.Connection, revision: Revision) -> Models:
    packed = revision.unsaved.packed if revision.unsaved else stored_models(database, revision)
    return Models(**unpack(packed))


def stored_models(database: sqlite3.Connection, revision: Revision) -> Packed:
    key = [revision.number]
    text = database.execute("SELECT models FROM revisions WHERE number = ?", key).fetchone()[0]
    arrays = database.execute("SELECT npy FROM arrays WHERE revision = ? ORDER BY position", key)
    packed = Packed(text, tuple(npy for (npy,) in arrays))
    if packed.checksum != revision.checksum:
        raise CasebookFault(
            "Revision {number} of the casebook is damaged.",
            revision.number,
            remedy="Put a backup in the file's place with {casewise restore}. Or make a new revision with "
            "{casewise refit}, or go back to another with {casewise revisions}, and remove this one.",
            on_page="An admin can restore a backup, or refit.",
        )
    return packed


def write_revision(
    database: sqlite3.Connection, draft: Draft, replacing: Revision | None = None, erasure: bool = False
) -> int:
    """Returns its number, which is that of the deleted revision that it is `replacing`."""
    row: dict[str, object] = {
        "made": now(),
        "release": __version__,
        "method_versions": json.dumps(versions_in(draft.packed.text)),
        "format": FORMAT,
        "study": draft.study,
        "encoder": draft.encoder,
        "photos": draft.photos,
        "recipe": json.dumps(asdict(draft.recipe)),
        "figures": json.dumps(draft.figures),
        "cautions": json.dumps([*map(Notice.to_data, draft.cautions)], ensure_ascii=False),
        "cases": len(draft.versions),
        "checksum": draft.packed.checksum,
        "versions": json.dumps(draft.versions),
        "models": draft.packed.text,
    }
    if replacing:
        row |= {
            "number": replacing.number,
            "made": replacing.made,
            "refitted": now() if erasure else replacing.refitted,
            "renewed": now() if replacing.outdated else replacing.renewed,
        }
    database.execute(f"INSERT INTO revisions ({', '.join(row)}) VALUES (:{', :'.join(row)})", row)
    number = database.execute("SELECT last_insert_rowid()").fetchone()[0]
    arrays = ((number, position, npy) for position, npy in enumerate(draft.packed.arrays))
    database.executemany("INSERT INTO arrays (revision, position, npy) VALUES (?, ?, ?)", arrays)
    return number


def delete_revisions(database: sqlite3.Connection, numbers: Collection[int]) -> None:
    database.executemany("DELETE FROM revisions WHERE number = ?", [[number] for number in numbers])
    database.executemany("DELETE FROM arrays WHERE revision = ?", [[number] for number in numbers])
    if numbers:
        scrub(database, "revisions", "arrays")
