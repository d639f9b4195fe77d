"""`casewise open`."""

from pathlib import Path

import click

from casewise.cli import options
from casewise.cli.console import show


@click.command("open", short_help="Do the whole job in a browser, from a table to the consult page.")
@click.argument("folder", type=options.PATH, default=".")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=0,
    metavar="N",
    help="The port on 127.0.0.1.  [default: a free one]",
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@options.jobs
def command(folder: Path, port: int, no_browser: bool, jobs: int | None) -> None:
    """Set up a study, test it and make its casebook in a browser.

    Only FOLDER is read and written, by default the current one. It is made if it does not exist.
    """
    from casewise.web.workspace.app import serve_folder

    def ready(address: str) -> None:
        show(f"casewise is open at {address} (keep this window open; Ctrl+C stops it)")

    serve_folder(folder, port, ready, browser=not no_browser, jobs=jobs)
