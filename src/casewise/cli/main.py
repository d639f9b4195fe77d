"""The `casewise` command. Commands import their heavy parts when they run, so that help is instant."""

import warnings
from typing import Any

import click

from casewise import __version__
from casewise.cli import (
    backups,
    check,
    demo,
    diagnose,
    encoder,
    records,
    revisions,
    rules,
    serving,
    share,
    track,
    validate,
)
from casewise.cli.console import escape_unencodable, show_error, show_warning
from casewise.errors import CasewiseError, CasewiseWarning

COMMANDS = {  # in the order of the help
    "open": serving.open_folder,
    "demo": demo.command,
    "check": check.command,
    "validate": validate.command,
    "diagnose": diagnose.command,
    "rules": rules.command,
    "start": revisions.start,
    "fit": revisions.fit,
    "add": records.add,
    "refit": revisions.refit,
    "revisions": revisions.revisions,
    "confirm": records.confirm,
    "close": records.close,
    "correct": records.correct,
    "outcomes": records.outcomes,
    "erase": records.erase,
    "readmit": records.readmit,
    "share": share.command,
    "track": track.command,
    "export": backups.export,
    "backup": backups.backup,
    "restore": backups.restore,
    "serve": serving.serve,
    "launcher": serving.launcher,
    "users": serving.users,
    "fetch-encoder": encoder.command,
    "mode": records.mode,
}


class _Commands(click.Group):
    def main(self, *arguments: Any, **options: Any) -> Any:
        # On Windows click would turn the pattern in `--positive melanoma*` into the names of files.
        return super().main(*arguments, **options, windows_expand_args=False)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def invoke(self, ctx: click.Context) -> Any:
        told: set[str] = set()

        def show_once(message: Warning | str, *_: Any, **__: Any) -> None:
            if str(message) not in told:
                told.add(str(message))
                show_warning(message)

        with warnings.catch_warnings():
            warnings.simplefilter("always", CasewiseWarning)
            warnings.showwarning = show_once
            try:
                return super().invoke(ctx)
            except CasewiseError as fault:
                show_error(fault)
                ctx.exit(2)


@click.group(
    cls=_Commands,
    commands=COMMANDS,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(__version__, prog_name="casewise")
def main() -> None:
    """A second opinion on a new case from your unit's own confirmed cases.

    Start with `casewise open`, which does the whole job in your browser. In a terminal, try `casewise demo`,
    or `casewise check TABLE` on your own spreadsheet.
    """
    escape_unencodable()
