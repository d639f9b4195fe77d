"""`casewise refit`."""

from pathlib import Path
from typing import Any

import click

from casewise.cli import options, records
from casewise.cli.console import progress_bar, show


@click.command()
@click.argument("casebook", type=options.PATH)
@click.option("--method", metavar="NAME", help="Start from this method's defaults.  [default: as in use]")
@options.aim
@records.prevalence
@click.option("--no-prevalence", is_flag=True, help="State risks for the cases' own share again.")
@click.option("--study", type=options.PATH, metavar="STUDY", help="Make this the casebook's study.")
@click.option(
    "--rename",
    type=(str, str),
    multiple=True,
    metavar="OLD NEW",
    help="A column that STUDY renames. Repeatable.",
)
@click.option("--use/--no-use", default=True, help="Answer from the new revision at once.")
@click.option("--validate/--no-validate", default=True, help="Cross-validate, and store the figures.")
@options.jobs
def command(
    casebook: Path, no_prevalence: bool, rename: tuple[tuple[str, str], ...], **settings: Any
) -> None:
    """Make a new model revision from a casebook's cases, and use it."""
    from casewise.casebook.casebook import Casebook
    from casewise.cli.revisions import show_revisions

    if no_prevalence:
        if settings["prevalence"] is not None:
            raise click.UsageError("Give --prevalence or --no-prevalence, not both.")
        settings["prevalence"] = False
    opened = Casebook(casebook)
    before = {revision.number for revision in opened.revisions() if revision.in_use}
    with progress_bar("Validating") as progress:
        new = opened.refit(rename=dict(rename), progress=progress, **settings)
    compared = [revision for revision in opened.revisions() if revision.number in {*before, new.number}]
    show_revisions(compared, with_change=len(compared) == 2)
    if not new.in_use:
        show(f"Revision {new.number} is saved. To use it: casewise revisions {casebook} --use {new.number}")
        return
    show(f"Revision {new.number} is now in use.")
    for number in before:
        show(f"To go back: casewise revisions {casebook} --use {number}")
