import json
from pathlib import Path
from typing import Any

import click

from casewise.cli import options
from casewise.cli.console import progress_bar, show, show_warning


@click.command("diagnose")
@click.argument("source", metavar="STUDY|CASEBOOK|MODEL", type=options.PATH)
@click.argument("new_cases", metavar="TABLE", type=options.PATH)
@click.option("--method", metavar="NAME", help="The method.  [default: precedent, or the casebook's]")
@click.option("--json", "as_json", is_flag=True, help="Print a list with an object a row.")
@options.aim
@options.table
@options.seed
@options.jobs
def command(source: Path, new_cases: Path, as_json: bool, other_table: Path | None, **choices: Any) -> None:
    """Give an explained answer for each row of TABLE."""
    from casewise.api.diagnose import diagnose
    from casewise.diagnosis.wording import cautions
    from casewise.output.pages import NOTICE

    with progress_bar("Reading photos") as progress:
        diagnoses = diagnose(source, new_cases, table=other_table, photo_progress=progress, **choices)
    for row, diagnosis in enumerate(diagnoses, 1):
        for warning, _ in cautions(diagnosis):
            show_warning(f"{new_cases.name}, row {row} (case {diagnosis.id}): {warning}")
    if as_json:
        show("[" + ",\n ".join(json.dumps(diagnosis.to_dict()) for diagnosis in diagnoses) + "]")
    else:
        show("\n\n".join([*map(str, diagnoses), NOTICE]))
