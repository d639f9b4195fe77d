"""A file of an earlier format, read and migrated through one description of it as today's.

Reading lays temporary views over its tables, and so needs no right to write. The first change to it copies
those views into real tables, within the transaction of that change.

The description follows from `schema.sql`: a new table is empty, a new column has its DEFAULT, and a column
that is gone is dropped. `FILLED` lists the exceptions.
"""

import json
import sqlite3
from contextlib import closing
from functools import cache
from typing import NamedTuple

from casewise.casebook.format import first_file
from casewise.casebook.format.codec import versions_in
from casewise.casebook.format.schema import FORMAT, statements

# What a file gets where it lacks something: for "table.column", an SQL expression over that table's row,
# which is called `old`; for "table", a query for all its columns. Either may read `old_entries` and so on.
FILLED = {
    "revisions.method_versions": "versions_in(old.models)",
    # The trail does not say which photos came when, so one that came after the outcome makes all of its
    # record's late. Those of a table's new case came in one go, right after the case itself. Likewise, one
    # that came over a day after its visit makes all of that visit's late.
    "photos.late": """old.record IN (
        SELECT record FROM old_events AS added JOIN (
            SELECT record, min(version) AS version, action, time FROM old_entries
            WHERE confirmed GROUP BY record
        ) AS outcome USING (record)
        WHERE added.action = 'photos added' AND added.after >= outcome.version
        GROUP BY record
        HAVING count(*) > 1 OR outcome.action != 'added'
            OR datetime(added.time) > datetime(outcome.time, '+10 minutes')
    ) OR (old.record, old.visit) IN (
        SELECT record, visit FROM (
            SELECT record, max(visit) AS visit, visits.time AS saved, added.time AS came
            FROM old_events AS added JOIN (
                SELECT record, visit, min(version) AS version, time FROM old_entries GROUP BY record, visit
            ) AS visits USING (record)
            WHERE added.action = 'photos added' AND added.after >= visits.version
            GROUP BY added.number
        ) WHERE datetime(came) > datetime(saved, '+1 day')
    )""",
}


class _Column(NamedTuple):
    name: str
    type: str
    required: bool
    default: str | None  # as SQL
    key: int


def view_as_current(database: sqlite3.Connection, format: int) -> list[str]:
    """Returns the tables that the file does not have as they are today."""
    database.create_function("versions_in", 1, lambda text: json.dumps(versions_in(text)), deterministic=True)
    stored = {name: _columns(database, name) for name in _definitions(database, "table")}
    described = first_file.as_format_2(database) if format == 1 else {}
    old = {name: f"SELECT * FROM main.{name}" for name in stored} | described
    for name, query in old.items():
        database.execute(f"CREATE TEMP VIEW old_{name} AS {query}")
    tables = _today().tables
    changed = [name for name in tables if name in described or tables[name] != stored.get(name)]
    for name in changed:
        had = [column.name for column in _columns(database, f"old_{name}")]
        values = ", ".join(_value(name, column, had) for column in tables[name])
        query = f"SELECT {values} FROM old_{name} AS old" if had else f"SELECT {values} WHERE 0"
        names = ", ".join(column.name for column in tables[name])
        database.execute(f"CREATE TEMP VIEW {name} ({names}) AS {query if had else FILLED.get(name, query)}")
    return changed


def migrate(database: sqlite3.Connection, format: int) -> None:
    """Tables that have not changed, such as the photos, stay where they are."""
    today, changed = _today(), view_as_current(database, format)
    last = dict(database.execute("SELECT name, seq FROM main.sqlite_sequence"))
    if format == 1:
        last = first_file.last_numbers(last)
    for name in changed:
        database.execute(f"CREATE TEMP TABLE new_{name} AS SELECT * FROM temp.{name}")
    for (name,) in database.execute("SELECT name FROM temp.sqlite_schema WHERE type = 'view'").fetchall():
        database.execute(f"DROP VIEW temp.{name}")
    for name in (*changed, *first_file.RETIRED):
        database.execute(f"DROP TABLE IF EXISTS main.{name}")
    for name in changed:
        database.execute(today.table_statements[name])
        if name in last:  # no number is given twice, even one whose record or revision was erased
            database.execute("INSERT INTO main.sqlite_sequence VALUES (?, ?)", [name, last[name]])
        database.execute(f"INSERT INTO {name} SELECT * FROM new_{name}")
        database.execute(f"DROP TABLE new_{name}")
    for name in _definitions(database, "index"):
        database.execute(f"DROP INDEX main.{name}")
    for statement in today.index_statements.values():
        database.execute(statement)
    database.execute(f"PRAGMA user_version = {FORMAT}")


def _value(table: str, column: _Column, had: list[str]) -> str:
    if column.name in had:
        return column.name
    usual = column.default or "NULL"
    return FILLED.get(f"{table}.{column.name}", usual) if had else usual


class _Schema(NamedTuple):
    tables: dict[str, list[_Column]]
    table_statements: dict[str, str]
    index_statements: dict[str, str]


@cache
def _today() -> _Schema:
    with closing(sqlite3.Connection(":memory:")) as empty:
        for statement in statements():
            empty.execute(statement)
        tables = _definitions(empty, "table")
        return _Schema({name: _columns(empty, name) for name in tables}, tables, _definitions(empty, "index"))


def _definitions(database: sqlite3.Connection, kind: str) -> dict[str, str]:
    """The statement that made each table or index, by name. A name that is no plain word is not ours."""
    query = "SELECT name, sql FROM main.sqlite_schema WHERE type = ? AND name NOT LIKE 'sqlite%'"
    return {name: sql for name, sql in database.execute(query, [kind]) if name.isidentifier()}


def _columns(database: sqlite3.Connection, table: str) -> list[_Column]:
    return [_Column(*row[1:]) for row in database.execute(f"PRAGMA table_info({table})")]
