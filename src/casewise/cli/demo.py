import shlex
import subprocess
import sys
from pathlib import Path
from shutil import which

import click

from casewise.cli import options
from casewise.cli.console import progress_bar, show, show_note
from casewise.cli.validate import show_summary


@click.command("demo", short_help="Do the whole job on a public table of breast biopsies.")
@click.argument("name", type=click.Choice(["wisconsin", "wdbc"]), default="wisconsin")
@click.option(
    "--out",
    type=options.PATH,
    default="casewise-demo",
    show_default=True,
    metavar="DIR",
    help="Where to write.",
)
@options.jobs
def command(name: str, out: Path, jobs: int | None) -> None:
    """Write a public table and its study file, validate, save a casebook and explain one diagnosis.

    `wisconsin` needs the demo extra; `wdbc` comes with scikit-learn.
    """
    from casewise.api.demo import demo
    from casewise.output.pages import NOTICE

    show_note(f"Writing the {name} table and its study file to {out}. A first run also compiles the methods.")
    with progress_bar("Validating") as progress:
        result = demo(name, out, jobs=jobs, progress=progress)
    show_summary(result.validation)
    show(f"\nA second opinion on a made-up new case:\n\n{result.diagnosis}\n\n{NOTICE}\n")
    # After the README's first command, `casewise` is in a virtual environment that is not on the PATH.
    program = "casewise" if which("casewise") or Path(sys.argv[0]).stem != "casewise" else sys.argv[0]
    show(f"Consult page: {_typed(program, 'serve', result.casebook.path)}")
    show(f"All of it in a browser, and then your own table: {_typed(program, 'open', out)}")
    show(f"Report: {out / 'report.html'}")


def _typed(*words: object) -> str:
    join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    return join([*map(str, words)])
