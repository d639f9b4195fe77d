"""`casewise erase`."""

from pathlib import Path

import click

from casewise.cli import options
from casewise.cli.console import progress_bar, show, show_note


@click.command()
@click.argument("casebook", type=options.PATH)
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--patient", metavar="PATIENT", help="Erase every case and consult of this patient.")
@click.option("--yes", is_flag=True, help="Do not ask first.")
@options.jobs
def command(casebook: Path, ids: tuple[str, ...], patient: str | None, yes: bool, jobs: int | None) -> None:
    """Erase cases for good, from the file and all its revisions."""
    from casewise.casebook.casebook import Casebook
    from casewise.cases.text import counted

    opened = Casebook(casebook)
    if not yes:
        found = opened.erase(*ids, patient=patient, dry_run=True)
        show_note(
            f"This erases {counted(found.cases, 'case')} and {counted(found.consults, 'consult')}, "
            f"and refits {counted(len(found.revisions), 'revision')}. It cannot be undone."
        )
        click.confirm("Erase?", abort=True, err=True)
    with progress_bar("Refitting") as progress:
        done = opened.erase(*ids, patient=patient, jobs=jobs, progress=progress)
    show(
        f"Erased {counted(done.cases, 'case')} and {counted(done.consults, 'consult')}, "
        f"also from {counted(len(done.revisions), 'revision')}. Backups and exports are not changed."
    )
