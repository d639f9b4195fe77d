"""The terminal: results on standard output; progress and warnings on standard error."""

import io
import re
import shlex
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

import click

from casewise.notices import Front, Notice, Setting

# A cell could otherwise move the cursor or retitle the window.
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def _printable(text: str) -> str:
    return _CONTROL_CHARACTERS.sub(lambda match: repr(match[0])[1:-1], text)


def escape_unencodable() -> None:
    """Show a letter that the terminal's encoding lacks as its code, as standard error does, and go on."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def show(text: str = "") -> None:
    click.echo(_printable(text))


def show_note(text: str) -> None:
    click.echo(_printable(text), err=True)


class Terminal(Front):
    """Names commands and flags as they are typed."""

    def command(self, name: str) -> str:
        return f"`casewise {name}`"

    def setting(self, setting: Setting) -> str:
        flag, value = f"--{setting.name.replace('_', '-')}", setting.value
        if setting.name == "classes" and isinstance(value, dict):
            return " ".join(shlex.join(["--class", *pair]) for pair in value.items())
        if isinstance(value, list):
            return " ".join(f"{flag} {entry}" for entry in value)
        return flag if value is None or value is True else f"{flag} {value}"


TERMINAL = Terminal()


def show_warning(warning: object) -> None:
    show_note(f"Warning: {Notice.of(warning).worded(TERMINAL)}")


def show_error(error: object) -> None:
    show_note(f"Error: {Notice.of(error).worded(TERMINAL)}")


def show_table(header: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(
        *map(_printable, header), title=title and _printable(title), title_justify="left", box=box.SIMPLE_HEAD
    )
    for column in table.columns:
        column.overflow = "fold"
    for row in rows:
        table.add_row(*(_printable(str(cell)) for cell in row))
    width = None if sys.stdout.isatty() else 160
    console = Console(markup=False, emoji=False, highlight=False, width=width)
    with console.capture() as drawn:
        console.print(table)
    click.echo("\n".join(line.rstrip() for line in drawn.get().splitlines()))


@contextmanager
def progress_bar(description: str, gives_way: bool = False) -> Iterator[Callable[[int, int], None]]:
    """Yield a function to call with the steps done and the steps in all.

    A bar that `gives_way` ends with its last step, so that another can follow it.
    """
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    bar = Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=Console(stderr=True))
    task = bar.add_task(description, total=None)

    def report(done: int, total: int) -> None:
        bar.update(task, completed=done, total=total)
        bar.start()  # not before, or work that had no steps would leave an empty line
        if gives_way and done == total:
            bar.stop()

    try:
        yield report
    finally:
        if bar.live.is_started:
            bar.stop()
