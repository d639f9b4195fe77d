"""`casewise export`."""

from pathlib import Path

import click

from casewise.cli import options
from casewise.cli.console import show


@click.command()
@click.argument("casebook", type=options.PATH)
@click.option("--out", type=options.PATH, required=True, metavar="DIR", help="The folder to write to.")
def command(casebook: Path, out: Path) -> None:
    """Write a casebook's cases, study, consults, photos and audit trail as plain files."""
    from casewise.casebook.casebook import Casebook

    for path in Casebook(casebook).export(out):
        show(f"Wrote {path}")
