"""`casewise add`."""

from pathlib import Path

import click

from casewise.cli import options
from casewise.cli.console import show


@click.command()
@click.argument("casebook", type=options.PATH)
@click.argument("table", type=options.PATH)
def command(casebook: Path, table: Path) -> None:
    """Add confirmed cases to a casebook: all the rows, or none."""
    from casewise.casebook.casebook import Casebook
    from casewise.cases.text import counted

    added = Casebook(casebook).add(table)
    show(f"Added {counted(added, 'case')}. Answers stay as they are until: casewise refit {casebook}")
