"""`casewise track`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from casewise.cli import options
from casewise.cli.console import show

if TYPE_CHECKING:
    from casewise.casebook.casebook import Casebook


@click.command("track")
@options.casebook
@click.option("--out", type=options.PATH, required=True, metavar="FILE", help="The .docx file to write.")
@click.option("--unblind", is_flag=True, help="Also count the answers that a silent trial still hides.")
def command(casebook: Casebook, out: Path, unblind: bool) -> None:
    """Write the track record as a Word report, with a checklist of DECIDE-AI."""
    from casewise.api.clinic.track_report import track

    show(f"Wrote {track(casebook, out, unblind=unblind)}")
