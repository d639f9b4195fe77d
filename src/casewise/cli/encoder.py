"""`casewise fetch-encoder`."""

import click

from casewise.cli.console import show


@click.command("fetch-encoder", short_help="Download the encoder that learning from photos needs.")
@click.argument("name", required=False)
def command(name: str | None) -> None:
    """Download the photo encoder NAME, by default facebook/dinov2-small, from huggingface.co.

    No photo or case is sent. It prints the encoder's folder, whose files can be copied to another computer.
    """
    from casewise.photos.fetching import fetch_encoder

    show(str(fetch_encoder(name) if name else fetch_encoder()))
