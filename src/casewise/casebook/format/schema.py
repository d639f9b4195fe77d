"""The tables of today's format."""

from functools import cache
from importlib.resources import files

FORMAT = 2


@cache
def statements() -> tuple[str, ...]:
    """One by one, since running them as a script would end the transaction."""
    text = files(__package__).joinpath("schema.sql").read_text(encoding="utf-8")
    return tuple(text.removesuffix(";\n").split(";\n"))
