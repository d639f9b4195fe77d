"""The commands that make a casebook's model revisions, and choose among them."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from casewise.cli import options
from casewise.cli.console import TERMINAL, progress_bar, show, show_table

if TYPE_CHECKING:
    from casewise.casebook.casebook import Casebook
    from casewise.casebook.revisions.revision import Revision

_MEASURES = {
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "accuracy": "Accuracy",
    "auroc": "AUROC",
}


@click.command()
@click.argument("study", type=options.PATH)
@click.option(
    "--out", type=options.PATH, required=True, metavar="CASEBOOK", help="The .casewise file to make."
)
@click.option("--method", metavar="NAME", help="The method to fit.  [default: precedent]")
@options.aim
@options.prevalence
@options.table
@click.option("--validate/--no-validate", default=True, help="Cross-validate, and store the figures.")
@click.option("--replace", is_flag=True, help="Overwrite CASEBOOK, and lose what was added to it.")
@options.skip_bad_photos
@options.seed
@options.jobs
def fit(study: Path, out: Path, other_table: Path | None, **settings: Any) -> None:
    """Save a study's cases and a validated model in one casebook."""
    from casewise.casebook.casebook import Casebook

    with progress_bar("Fitting") as progress:
        casebook = Casebook.create(study, out, table=other_table, progress=progress, **settings)
    show_revisions(casebook.revisions())
    show(f"Saved {out}. To consult it: casewise serve {out}")


@click.command()
@click.argument("form")
@click.option(
    "--out", type=options.PATH, required=True, metavar="CASEBOOK", help="The .casewise file to make."
)
@click.option("--method", metavar="NAME", help="The checklist that answers.  [default: the form's first]")
@click.option("--replace", is_flag=True, help="Overwrite CASEBOOK, and lose all that it holds.")
def start(form: str, out: Path, **settings: Any) -> None:
    """Start a casebook with no cases.

    FORM is seven-point, three-point, breast-ultrasound, a study file, or another unit's model.json.
    """
    from casewise.api.start import start

    casebook = start(form, out, **settings)
    show_outlook(casebook)
    show(f"Saved {out}. To consult it: casewise serve {out}")


@click.command()
@options.casebook
@click.option("--method", metavar="NAME", help="Start from this method's defaults.  [default: as in use]")
@options.aim
@options.prevalence
@click.option("--no-prevalence", is_flag=True, help="State risks for the cases' own share again.")
@click.option("--study", type=options.PATH, metavar="STUDY", help="Make this the casebook's study.")
@options.repeatable("--rename", nargs=2, metavar="OLD NEW", help="A column that STUDY renames.")
@click.option("--use/--no-use", default=True, help="Answer from the new revision at once.")
@click.option("--validate/--no-validate", default=True, help="Cross-validate, and store the figures.")
@options.jobs
def refit(
    casebook: Casebook, no_prevalence: bool, rename: tuple[tuple[str, str], ...], **settings: Any
) -> None:
    """Make a new model revision from a casebook's cases, and use it."""
    from casewise.casebook.revisions.revision import proposed_among

    if no_prevalence:
        if settings["prevalence"] is not None:
            raise click.UsageError("Give --prevalence or --no-prevalence, not both.")
        settings["prevalence"] = False
    before = {revision.number for revision in casebook.revisions() if revision.in_use}
    with progress_bar("Validating") as progress:
        new = casebook.refit(rename=dict(rename), progress=progress, **settings)
    compared = [revision for revision in casebook.revisions() if revision.number in {*before, new.number}]
    show_revisions(compared, with_change=len(compared) == 2)
    use = f"casewise revisions {casebook.path} --use"
    if new.in_use:
        show(f"Revision {new.number} is now in use.")
        for number in before:
            show(f"To go back: {use} {number}")
    else:
        show(f"Revision {new.number} is saved. To use it: {use} {new.number}")
    if proposed := proposed_among(casebook.revisions(), casebook.study):
        show_revisions([new, proposed], with_change=True)
        show_outlook(casebook)


@click.command()
@options.casebook
@click.option("--use", type=click.IntRange(1), metavar="N", help="Answer from revision N from now on.")
@options.repeatable("--remove", type=click.IntRange(1), metavar="N", help="Remove revision N.")
@click.option("--yes", is_flag=True, help="Do not ask before removing.")
def revisions(casebook: Casebook, use: int | None, remove: tuple[int, ...], yes: bool) -> None:
    """List a casebook's model revisions, go back to one, or remove old ones."""
    if use is not None:
        with progress_bar("Validating") as progress:
            casebook.use(use, progress=progress)
    if remove and not yes and (going := [r for r in casebook.revisions() if r.number in remove]):
        show_revisions(going)
        click.confirm("Remove for good? The cases and consults stay.", abort=True, err=True)
    if remove:
        casebook.remove_revisions(*remove)
    revisions = casebook.revisions()
    show_revisions(revisions)
    for revision in revisions:
        for caution in revision.notices if revision.in_use else ():
            show(f"Caution: {caution.worded(TERMINAL)}")
    show_outlook(casebook)


def show_outlook(casebook: Casebook) -> None:
    from casewise.api.start import outlook
    from casewise.casebook.records.wordings import Wordings

    with casebook.reading() as ledger:
        wordings = Wordings.of(ledger)
    if told := outlook(casebook.revisions(), wordings):
        show(told.worded(TERMINAL))


def show_revisions(revisions: Sequence[Revision], with_change: bool = False) -> None:
    from casewise.report.document import formats

    styles = {
        measure: "area" if measure == "auroc" else "share"
        for measure in _MEASURES
        if any(revision.figures.get(measure) for revision in revisions)
    }

    def cell(revision: Revision, measure: str) -> str:
        figure, style = revision.figures.get(measure), styles[measure]
        return f"{formats.value(figure, style)}\n{formats.interval(figure, style)}"

    def change(measure: str) -> str:
        old, new = (revision.figures.get(measure) for revision in revisions)
        if not (old and new):
            return formats.NONE
        gain = new["value"] - old["value"]
        return formats.decimal(gain, 3, "+") if measure == "auroc" else formats.points(gain)

    rows = [
        [_title(revision), _recipe(revision), f"{revision.cases:,}", *(cell(revision, m) for m in styles)]
        for revision in revisions
    ]
    if with_change:
        rows.append(["Change", "", f"{revisions[1].cases - revisions[0].cases:+,}", *map(change, styles)])
    show_table(["Revision", "Method", "Cases", *(_MEASURES[measure] for measure in styles)], rows)
    show(
        "Figures are on cases that were not learned from, with 95% intervals." if styles else "Not validated."
    )
    if any(revision.outdated for revision in revisions):
        show("An outdated revision has its old figures. It is fitted and validated again before it answers.")


def _title(revision: Revision) -> str:
    lines = [
        f"{revision.number}{' (in use)' if revision.in_use else ''}",
        revision.made[:10],
        revision.refitted and f"erasure {revision.refitted[:10]}",
        revision.renewed and f"refitted after an upgrade {revision.renewed[:10]}",
        f"outdated: casewise {revision.release}" if revision.outdated else None,
    ]
    return "\n".join(filter(None, lines))


def _recipe(revision: Revision) -> str:
    asked = revision.recipe.aim.asked | ({"prevalence": revision.prevalence} if revision.prevalence else {})
    photos = [f"photos: {revision.photos}"] if revision.photos else []
    return "\n".join([revision.method, *(f"{name} {value:g}" for name, value in asked.items()), *photos])
