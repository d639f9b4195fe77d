"""The tables of today's format."""

import sqlite3
from functools import cache
from importlib.resources import files

FORMAT = 4


@cache
def statements() -> tuple[str, ...]:
    """One by one, since running them as a script would end the transaction."""
    found = [""]
    for line in files(__package__).joinpath("schema.sql").read_text(encoding="utf-8").splitlines(True):
        found[-1] += line
        if sqlite3.complete_statement(found[-1]):
            found.append("")
    return tuple(found[:-1])
