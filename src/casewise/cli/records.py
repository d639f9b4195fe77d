"""The commands that change a casebook's records."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from casewise.cases.text import counted
from casewise.cli import options
from casewise.cli.console import TERMINAL, progress_bar, show, show_note, show_table, show_warning

if TYPE_CHECKING:
    from casewise.casebook.casebook import Casebook
    from casewise.casebook.records.basis import Basis

_MODES = {
    "live": "live: each answer is shown at once.",
    "call first": "call first: an answer is shown once the clinician has saved a call.",
    "silent": "silent: answers are stored, and not shown.",
}
_counts_as = click.option(
    "--counts-as", metavar="CLASS", help="For an outcome that no case has had; as for `add --class`."
)
_basis = click.option("--basis", metavar="histology|stable", help="How the outcome is known.")
_months = click.option("--months", type=int, metavar="N", help="For how long the lesion was stable.")


@click.command()
@options.casebook
@click.argument("table", type=options.PATH)
@options.classes
@click.option("--id-column", metavar="COLUMN", help="The table's own name for the id.")
@click.option("--outcome-column", metavar="COLUMN", help="The table's own name for the outcome.")
@options.repeatable("--leave-out", type=int, metavar="LINE", help="Pass over a row.")
@click.option("--dry-run", is_flag=True, help="Say what each row would do, and change nothing.")
@click.option("--skip-unmatched", is_flag=True, help="Pass over results that no consult awaits.")
@click.option("--skip-known", is_flag=True, help="Pass over rows that are on file, and take the rest.")
@click.option("--all-new", is_flag=True, help="Rows are other lesions, however like the cases they are.")
@options.skip_bad_photos
def add(
    casebook: Casebook,
    table: Path,
    classes: list[tuple[str, str]],
    dry_run: bool,
    skip_unmatched: bool,
    skip_known: bool,
    skip_bad_photos: bool,
    **said: Any,
) -> None:
    """Add confirmed cases, or the results of waiting consults: all the rows, or none."""
    from casewise.casebook.intake.adding import add_table, preview_table
    from casewise.casebook.intake.table import Choices

    choices = Choices(dict(classes), skip_unmatched=skip_unmatched, skip_known=skip_known, **said)
    if dry_run:
        with casebook.reading() as ledger:
            intake = preview_table(ledger, table, choices)
        for note in intake.notes:
            show_warning(note)
    else:
        with progress_bar("Reading photos") as progress:
            path, user, folder = casebook.path, casebook.user, table.parent
            intake = add_table(path, user, table, choices, folder, progress, skip_bad_photos=skip_bad_photos)
    for row in intake.matched:
        so = "" if row.counts_as == row.outcome else f", so {row.counts_as}"
        show(f"Matched: {row.record and row.record.id!r} is {row.outcome!r}{so}")
    for row in intake.updated:
        show(f"Filled in: {', '.join(row.changes)} of {row.record and row.record.id!r}")
    for row in intake.unmatched:
        show(f"Unmatched: {row.id!r}")
    for problem in intake.obstacles(choices):
        show(f"In the way: {problem.worded(TERMINAL)}")
    if dry_run or len(intake.new) < intake.rows:
        show(intake.summary)
    if dry_run:
        show("Nothing was changed.")
    elif intake.taken:
        added = counted(len(intake.matched) + len(intake.new), "case")
        show(f"Added {added}. {_until_refit(casebook)}")


@click.command()
@options.casebook
@click.argument("case_id", metavar="ID")
@options.repeatable(
    "--set",
    "changes",
    nargs=2,
    metavar="COLUMN VALUE",
    help="A cell's right value; ? if it is unknown.",
)
@_counts_as
@_basis
@_months
@options.number
def correct(
    casebook: Casebook,
    case_id: str,
    changes: tuple[tuple[str, str], ...],
    number: int | None,
    **of_outcome: Any,
) -> None:
    """Correct a record's findings, outcome, basis or id."""
    if not changes and not (of_outcome["basis"] or of_outcome["months"]):
        raise click.UsageError("Say what to correct, with --set or --basis.")
    record = casebook.find(case_id, number)
    changed = casebook.correct(case_id, dict(changes), number=record.number, **of_outcome)
    corrected = casebook.record(record.number)
    show(f"Record {record}")
    for column, (old, new) in changed.items():
        show(f"{column}: {old!r} is now {new!r}")
    if corrected.basis != record.basis:
        show(f"Its basis is now: {_in_words(corrected.basis)}")
    if corrected.version == record.version:
        show("It reads so already.")
    elif record.confirmed:
        show(_until_refit(casebook))
    elif corrected.seen and not corrected.hidden:
        show(f"Its answer is now: {corrected.seen.headline}")


@click.command()
@options.casebook
@click.argument("consult_id", metavar="ID")
@click.argument("outcome")
@_counts_as
@_basis
@_months
@click.option(
    "--visit",
    type=int,
    metavar="N",
    help="The visit that becomes the case.  [default: the biopsy's, or the last]",
)
@options.number
def confirm(casebook: Casebook, consult_id: str, outcome: str, **said: Any) -> None:
    """Give a saved consult its outcome."""
    from casewise.casebook.intake.confirming import record_to_confirm

    casebook.confirm(consult_id, outcome, **said)
    with casebook.reading() as ledger:
        record = record_to_confirm(ledger, consult_id, said["number"])
    if record.confirmed:
        show(f"Confirmed {record.id!r} as {record.outcome!r}. Basis: {_in_words(record.basis)}.")
        show(_until_refit(casebook))
    else:
        show(f"That is no result, so {record.id!r} stays as it was.")


@click.command()
@options.casebook
@click.argument("consult_id", metavar="ID")
@click.argument("reason")
def close(casebook: Casebook, consult_id: str, reason: str) -> None:
    """Stop waiting for a consult's outcome."""
    casebook.close(consult_id, reason)
    show(f"Closed {consult_id!r}. It teaches nothing, and can still get a late result.")


@click.command()
@options.casebook
@click.argument("chosen", metavar="[live|call-first|silent]", required=False)
def mode(casebook: Casebook, chosen: str | None) -> None:
    """Show or choose when the pages and JSON show an answer."""
    if chosen is not None:
        casebook.set_mode(chosen)
    show(_MODES[casebook.mode])


@click.command()
@options.casebook
@options.classes
@options.repeatable(
    "--file-under", nargs=2, metavar="WORDING DIAGNOSIS", help="Make a wording one with a diagnosis on file."
)
def outcomes(casebook: Casebook, classes: list[tuple[str, str]], file_under: list[tuple[str, str]]) -> None:
    """List what each wording of the outcome counts as, or change that for all its cases."""
    changed = casebook.reclass(dict(classes), file_under=dict(file_under)) if classes or file_under else 0
    rows = (
        (own.text, own.cases, "NOT SAID YET" if own.held else own.counts_as or "no result", own.under or "")
        for own in casebook.outcomes()
    )
    show_table(("Wording", "Cases", "Counts as", "Filed under"), rows)
    if changed:
        show(f"Changed {counted(changed, 'case')}. {_until_refit(casebook)}")


@click.command()
@options.casebook
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--patient", metavar="PATIENT", help="Erase every case and consult of this patient.")
@options.number
@click.option("--yes", is_flag=True, help="Do not ask first.")
@options.jobs
def erase(
    casebook: Casebook,
    ids: tuple[str, ...],
    patient: str | None,
    number: int | None,
    yes: bool,
    jobs: int | None,
) -> None:
    """Erase records for good, from the file and all its revisions."""
    from casewise.casebook.erasing import erase_everywhere
    from casewise.casebook.erasure.removal import Target

    found = casebook.erase(*ids, patient=patient, number=number, dry_run=True)
    for record in found.records:
        show_note(f"To erase: {record}")
    if found.discarded:
        show_note(f"To erase from the audit trail: {counted(len(found.discarded), 'discarded consult')}")
    for name in found.files:
        show_note(f"To lose the patient too: {name}")
    if not yes:
        for record in found.staying:
            show_note(f"Of the same patient, and staying: {record}")
        show_note(
            f"This erases {counted(found.cases, 'case')} and {counted(found.consults, 'consult')}, "
            f"and refits {counted(len(found.revisions), 'revision')}. It cannot be undone."
        )
        click.confirm("Erase?", abort=True, err=True)
    with progress_bar("Refitting") as progress:
        numbers = [*(record.number for record in found.records), *found.discarded]
        done = erase_everywhere(
            casebook.path, casebook.user, Target(numbers, patient, found), jobs=jobs, progress=progress
        )
    show(
        f"Erased {counted(done.cases, 'case')} and {counted(done.consults, 'consult')}, "
        f"also from {counted(len(done.revisions), 'revision')}. "
        + ("Other copies" if done.files else "Backups and exports")
        + " are not changed."
    )


@click.command()
@options.casebook
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--patient", metavar="PATIENT", help="Readmit this patient.")
@click.option("--table", type=options.PATH, metavar="FILE", help="A table whose rows were held back.")
@options.repeatable("--line", "lines", type=int, metavar="N", help="Such a row.")
def readmit(
    casebook: Casebook, ids: tuple[str, ...], patient: str | None, table: Path | None, lines: list[int]
) -> None:
    """Let erased patients come in again."""
    count = casebook.readmit(*ids, patient=patient, table=table, lines=lines)
    show(f"Readmitted {counted(count, 'erased record')}. Nothing is brought back until a table has it again.")


def _in_words(basis: Basis | None) -> str:
    if basis and basis.months:
        return f"stable over {counted(basis.months, 'month')}"
    return basis.kind if basis else "not stated"


def _until_refit(casebook: Casebook) -> str:
    return f"Answers stay as they are until: casewise refit {casebook.path}"
