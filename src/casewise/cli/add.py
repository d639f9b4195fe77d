"""`casewise add`."""

from pathlib import Path

import click

from casewise.cli import options, records
from casewise.cli.console import as_typed, progress_bar, show, show_warning


@click.command()
@click.argument("casebook", type=options.PATH)
@click.argument("table", type=options.PATH)
@click.option("--dry-run", is_flag=True, help="Say what each row would do, and change nothing.")
@click.option("--skip-unmatched", is_flag=True, help="Pass over results that no consult awaits.")
@click.option("--skip-known", is_flag=True, help="Pass over rows that equal a case on file.")
@records.skip_bad_photos
def command(casebook: Path, table: Path, dry_run: bool, skip_unmatched: bool, **skip: bool) -> None:
    """Add confirmed cases, or the results of waiting consults: all the rows, or none."""
    from casewise.casebook.casebook import Casebook
    from casewise.cases.text import counted

    clerk = Casebook(casebook).clerk
    if dry_run:
        intake = clerk.preview_table(table, skip["skip_known"])
        for note in intake.notes:
            show_warning(note)
    else:
        with progress_bar("Reading photos") as progress:
            intake = clerk.add_table(table, skip_unmatched, table.parent, progress, **skip)
    for row in intake.matched:
        show(
            f"Matched: {row.id!r} is {row.outcome!r}{'' if row.joins == row.outcome else f', so {row.joins}'}"
        )
    for row in intake.unmatched:
        show(f"Unmatched: {row.id!r}")
    for problem in filter(None, (row.problem for row in intake.conflicts)):
        show(f"Conflicting: {problem.worded(as_typed)}")
    if dry_run or len(intake.new) < intake.rows:
        show(intake.summary)
    if dry_run:
        show("Nothing was changed.")
    elif intake.taken:
        added = counted(len(intake.taken), "case")
        show(f"Added {added}. Answers stay as they are until: casewise refit {casebook}")
