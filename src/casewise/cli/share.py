"""`casewise share`."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from casewise.cli import options
from casewise.cli.console import progress_bar, show

if TYPE_CHECKING:
    from casewise.casebook.casebook import Casebook


@click.command("share")
@options.casebook
@click.option("--out", type=options.PATH, required=True, metavar="DIR", help="The folder to write to.")
@click.option("--made-by", metavar="TEXT", help="Your unit.  [default: the casebook's name]")
@click.option("--population", default="", metavar="TEXT", help="A sentence on who the patients were.")
@click.option(
    "--language", default="en", metavar="CODE", help="The calculator's, such as es or ca.  [default: en]"
)
@click.option("--dry-run", is_flag=True, help="Show what would leave, and write nothing.")
@click.option("--yes", is_flag=True, help="Do not ask first.")
def command(
    casebook: Casebook,
    out: Path,
    made_by: str | None,
    population: str,
    language: str,
    dry_run: bool,
    yes: bool,
) -> None:
    """Write the model, without any patient, as model.json and an offline calculator.html."""
    from casewise.api.clinic.sharing.share import CALCULATOR_NAME, MODEL_NAME, share, write_release

    release = share(casebook, out, made_by=made_by, population=population, language=language, dry_run=True)
    show(str(release))
    if dry_run:
        return
    if not yes and sys.stdin.isatty():  # a script has nobody to ask, and the files stay on this machine
        click.confirm("\nWrite the two files?", abort=True, err=True)
    with progress_bar("Working out the patterns") as progress:
        write_release(casebook, release, out, language, progress)
    show(f"\nWrote {out / MODEL_NAME}\nWrote {out / CALCULATOR_NAME}")
