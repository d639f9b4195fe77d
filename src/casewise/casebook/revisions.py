"""Model revisions in the file. Only an erasure ever changes one."""

import json
import sqlite3
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field

from casewise import __version__
from casewise.casebook.database import CasebookFault, now, scrub
from casewise.casebook.fitting import Draft, Figures, Models, Recipe
from casewise.casebook.format.codec import Packed, unpack
from casewise.casebook.format.schema import FORMAT
from casewise.errors import Fault, InputError, Job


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
    cautions
        Sentences on why its low answers may be less safe than they look. Each such answer carries them.
    outdated
        Whether it was fitted by the first release, whose methods did not allow for partly assessed cases.
    """

    number: int
    in_use: bool
    made: str
    refitted: str | None
    cases: int
    recipe: Recipe
    all_figures: Mapping[str, Mapping[str, Figures]] = field(repr=False)
    checksum: str = field(repr=False)
    study: int = field(default=1, repr=False)
    cautions: tuple[str, ...] = ()
    outdated: bool = False

    @property
    def method(self) -> str:
        return self.recipe.method

    @property
    def prevalence(self) -> float | None:
        return self.recipe.prevalence

    @property
    def figures(self) -> Figures:
        return self.figures_of("methods", self.method)

    def figures_of(self, kind: str, name: str) -> Figures:
        return self.all_figures.get(kind, {}).get(name, {})


def list_revisions(database: sqlite3.Connection) -> list[Revision]:
    rows = database.execute(
        "SELECT number, number IS in_use, made, refitted, cases, recipe, figures, checksum, "
        "study, cautions, format FROM revisions, casebook ORDER BY number"
    )
    return [
        Revision(
            number,
            bool(in_use),
            made,
            refitted,
            cases,
            Recipe(**json.loads(recipe)),
            json.loads(figures),
            checksum,
            study,
            tuple(json.loads(cautions)),
            format == 1,
        )
        for number, in_use, made, refitted, cases, recipe, figures, checksum, study, cautions, format in rows
    ]


def revision_in_use(database: sqlite3.Connection) -> Revision:
    for revision in list_revisions(database):
        if revision.in_use:
            return revision
    raise CasebookFault(
        "The casebook has no model, as erasures left too few cases. Add cases, then refit it."
    )


def numbered_revision(database: sqlite3.Connection, number: int) -> Revision:
    revisions = {revision.number: revision for revision in list_revisions(database)}
    if number not in revisions:
        raise InputError(
            f"There is no revision {number}. The casebook has: {', '.join(map(str, revisions))}."
        )
    return revisions[number]


def use_revision(database: sqlite3.Connection, number: int) -> None:
    numbered_revision(database, number)
    database.execute("UPDATE casebook SET in_use = ?", [number])


def versions_of(database: sqlite3.Connection, revision: Revision) -> list[int]:
    """The entries that a revision learned from."""
    return json.loads(
        database.execute("SELECT versions FROM revisions WHERE number = ?", [revision.number]).fetchone()[0]
    )


def load_models(database: sqlite3.Connection, revision: Revision) -> Models:
    key = [revision.number]
    text = database.execute("SELECT models FROM revisions WHERE number = ?", key).fetchone()[0]
    arrays = database.execute("SELECT npy FROM arrays WHERE revision = ? ORDER BY position", key)
    packed = Packed(text, tuple(npy for (npy,) in arrays))
    if packed.checksum != revision.checksum:
        raise CasebookFault(
            Fault(
                f"Revision {revision.number} of the casebook is damaged.",
                "Restore the file from a backup, go back to another revision with ",
                *(Job("revisions"), ", or make a new one with ", Job("refit"), "."),
            )
        )
    return Models(**unpack(packed))


def write_revision(database: sqlite3.Connection, draft: Draft, replacing: Revision | None = None) -> int:
    """Returns its number."""
    times = (None, now(), None) if replacing is None else (replacing.number, replacing.made, now())
    database.execute(
        "INSERT INTO revisions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (
            *times,
            __version__,
            FORMAT,
            draft.study,
            json.dumps(asdict(draft.recipe)),
            json.dumps(draft.figures),
            json.dumps(draft.cautions, ensure_ascii=False),
            len(draft.versions),
            draft.packed.checksum,
            json.dumps(draft.versions),
            draft.packed.text,
        ),
    )
    number = database.execute("SELECT last_insert_rowid()").fetchone()[0]
    database.executemany(
        "INSERT INTO arrays (revision, position, npy) VALUES (?, ?, ?)",
        ((number, position, npy) for position, npy in enumerate(draft.packed.arrays)),
    )
    return number


def delete_revisions(database: sqlite3.Connection, numbers: Collection[int]) -> None:
    database.executemany("DELETE FROM revisions WHERE number = ?", [[number] for number in numbers])
    database.executemany("DELETE FROM arrays WHERE revision = ?", [[number] for number in numbers])
    if numbers:
        scrub(database, "revisions", "arrays")
