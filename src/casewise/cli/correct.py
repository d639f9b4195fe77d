"""`casewise correct`."""

from pathlib import Path

import click

from casewise.cli import options
from casewise.cli.console import show


@click.command()
@click.argument("casebook", type=options.PATH)
@click.argument("case_id", metavar="ID")
@click.option(
    "--set",
    "changes",
    type=(str, str),
    multiple=True,
    required=True,
    metavar="COLUMN VALUE",
    help="A cell's right value; ? if it is unknown. Repeatable.",
)
@click.option("--number", type=int, metavar="N", help="Which case, if several have the id.")
def command(casebook: Path, case_id: str, changes: tuple[tuple[str, str], ...], number: int | None) -> None:
    """Correct a case's findings, outcome or id."""
    from casewise.casebook.casebook import Casebook

    changed = Casebook(casebook).correct(case_id, dict(changes), number=number)
    for column, (old, new) in changed.items():
        show(f"{column}: {old!r} is now {new!r}")
    show(f"Answers stay as they are until: casewise refit {casebook}" if changed else "It reads so already.")
