"""`casewise fit`."""

from pathlib import Path
from typing import Any

import click

from casewise.cli import options, records
from casewise.cli.console import progress_bar, show


@click.command()
@click.argument("study", type=options.PATH)
@click.option(
    "--out", type=options.PATH, required=True, metavar="CASEBOOK", help="The .casewise file to make."
)
@click.option("--method", metavar="NAME", help="The method to fit.  [default: precedent]")
@options.aim
@records.prevalence
@options.table
@click.option("--validate/--no-validate", default=True, help="Cross-validate, and store the figures.")
@click.option("--replace", is_flag=True, help="Overwrite CASEBOOK, and lose what was added to it.")
@records.skip_bad_photos
@options.seed
@options.jobs
def command(study: Path, out: Path, other_table: Path | None, **settings: Any) -> None:
    """Save a study's cases and a validated model in one casebook."""
    from casewise.casebook.casebook import Casebook
    from casewise.cli.revisions import show_revisions

    with progress_bar("Fitting") as progress:
        casebook = Casebook.create(study, out, table=other_table, progress=progress, **settings)
    show_revisions(casebook.revisions())
    show(f"Saved {out}. To consult it: casewise serve {out}")
