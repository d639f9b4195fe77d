"""`casewise refit`."""

from pathlib import Path
from typing import Any

import click

from casewise.cli import options
from casewise.cli.console import progress_bar, show


@click.command()
@click.argument("casebook", type=options.PATH)
@click.option("--method", metavar="NAME", help="Start from this method's defaults.  [default: as in use]")
@options.aim
@click.option("--validate/--no-validate", default=True, help="Cross-validate, and store the figures.")
@options.jobs
def command(casebook: Path, **settings: Any) -> None:
    """Make a new model revision from a casebook's cases, and use it."""
    from casewise.casebook.casebook import Casebook
    from casewise.cli.revisions import show_revisions

    opened = Casebook(casebook)
    before = {revision.number for revision in opened.revisions() if revision.in_use}
    with progress_bar("Validating") as progress:
        new = opened.refit(progress=progress, **settings)
    compared = [revision for revision in opened.revisions() if revision.number in {*before, new.number}]
    show_revisions(compared, with_change=len(compared) == 2)
    show(f"Revision {new.number} is now in use.")
    for number in before:
        show(f"To go back: casewise revisions {casebook} --use {number}")
