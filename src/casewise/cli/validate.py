"""`casewise validate`."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from casewise.cli import options
from casewise.cli.console import TERMINAL, progress_bar, show, show_table
from casewise.errors import InputError

if TYPE_CHECKING:
    from casewise.report.document.blocks import Table, Text
    from casewise.validation.run import Validation


@click.command(short_help="Measure the methods on cases that they have not seen.")
@click.argument("study", type=options.PATH, metavar="STUDY|CASEBOOK|MODEL")
@click.argument("table", type=options.PATH, required=False)
@click.option("--out", type=options.PATH, required=True, metavar="DIR", help="Where to write the report.")
@click.option(
    "--method", "methods", multiple=True, metavar="NAME", help="Repeat for several; the first leads."
)
@click.option(
    "--protocol",
    type=click.Choice(["cv", "splits", "time", "centres"]),
    help="Cross-validation (the default), random splits, later cases, or a centre at a time.",
)
@click.option(
    "--folds", type=click.IntRange(1), metavar="N", help="[default: 10 of cross-validation, 5 later periods]"
)
@click.option(
    "--repeats", type=click.IntRange(1), metavar="N", help="[default: 3 of cross-validation, 100 splits]"
)
@options.aim
@click.option("--prevalence", type=options.SHARE, metavar="P", help="State predictive values at this share.")
@click.option("--learning-curve/--no-learning-curve", default=True, help="Also fit on smaller training sets.")
@options.seed
@options.jobs
@click.option(
    "--scheduler", metavar="ADDRESS", help="Send the folds, and so the cases, to this Dask cluster."
)
@options.table
def command(study: Path, table: Path | None, other_table: Path | None, out: Path, **settings: Any) -> None:
    """Validate the methods of STUDY by resampling, or test a CASEBOOK or a shared MODEL on another TABLE.

    Writes report.html, results.json, predictions.csv, manuscript.docx and figures/. If it is interrupted, the
    same command takes up from the finished folds.
    """
    from casewise.validation.running.pool import head_start

    helpers = head_start(settings["jobs"], "casewise.report.validation.files")
    click.get_current_context().with_resource(helpers)
    from casewise.api.validate import validate
    from casewise.casebook.casebook import is_casebook
    from casewise.methods.precedent.shared.document import is_shared_model

    if table and other_table:
        raise InputError("There are two tables.", remedy="Give either TABLE or {--table}, not both.")
    if table and study.is_file() and not (is_casebook(study) or is_shared_model(study)):
        raise InputError(
            "{study} is not a casebook.",
            study,
            table,
            remedy="To test a model on {table}, save it first with {casewise fit}. To cross-validate on that "
            "table instead, write {--table} {table}.",
        )
    with progress_bar("Reading photos", gives_way=True) as reading, progress_bar("Validating") as progress:
        table = table or other_table
        validation = validate(study, table, out=out, progress=progress, photo_progress=reading, **settings)
    show_summary(validation)
    show(f"\nManuscript: {out / 'manuscript.docx'}\nReport: {out / 'report.html'}")


def show_summary(validation: Validation) -> None:
    """The table of methods, and the sentences of the report's first page."""
    import textwrap

    from casewise.report.validation import summary
    from casewise.report.validation.accuracy import main_table
    from casewise.report.validation.prose import prose
    from casewise.report.validation.view import View

    view = View(validation)
    show_block(main_table(view, narrow=True))
    first, *rest = summary.findings(view)
    told = [notice.worded(TERMINAL) for notice in validation.notices if notice not in validation.remarks]
    show("\n".join(textwrap.fill(text, 80) for text in (first, *told, *rest, *prose("basis", view))))


def show_block(table: Table) -> None:
    """A table of the report, in columns narrow enough for a terminal."""
    import textwrap

    from casewise.report.document.blocks import plain

    def figure(cell: Text) -> str:
        return re.sub(r"(?<=\d) to (?=\d)", "–", plain(cell))  # a dash before a sign would be unreadable

    rows = ([plain(row.cells[0]), *map(figure, row.cells[1:])] for row in table.rows)
    headings = [textwrap.fill(heading, 8, break_long_words=False) for heading in table.headings]
    show_table(headings, rows, f"{table.caption}, with 95% intervals")
