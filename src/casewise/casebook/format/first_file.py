"""A file of format 1, read and migrated through one description of it as format 2.

Reading lays temporary views over its tables, and so needs no right to write. The first change to it copies
those views into real tables, within the transaction of that change. Models stay as they are, byte for byte.
"""

import json
import sqlite3
import tomllib

from casewise.casebook.format.schema import FORMAT, statements

# Consults were numbered apart from cases. Those that wait take record numbers after the cases' last.
_LAST_CASE = "(SELECT seq FROM main.sqlite_sequence WHERE name = 'cases')"
_VIEWS = {
    "casebook": "SELECT in_use, stamp FROM main.casebook",
    "studies": "SELECT 1 AS number, study, slots_of(columns) AS slots, files FROM main.casebook",
    "revisions": """
        SELECT number, made, refitted, release, 1 AS format, 1 AS study, recipe, figures, '[]' AS cautions,
            cases, checksum, versions, models
        FROM main.revisions""",
    # A consult's version is negative, so that it comes before those of the case that it became.
    "entries": f"""
        SELECT -number AS version, coalesce(case_number, {_LAST_CASE} + number) AS record,
            case_number IS NULL AS current, 0 AS confirmed, 1 AS visit, id, folded(id) AS key, cells,
            'saved' AS action, saved AS time, NULL AS user, revision, status, answer, risk, own_call,
            '{{{{}}}}' AS shown
        FROM main.consults
        UNION ALL
        SELECT version, cases.number, current, 1, consults.number IS NOT NULL, {{id}}, folded({{id}}),
            cases.cells,
            CASE WHEN version != cases.number THEN 'corrected'
                WHEN consults.number IS NULL THEN 'added' ELSE 'confirmed' END,
            written, NULL, NULL, NULL, NULL, NULL, NULL, NULL
        FROM main.cases LEFT JOIN main.consults ON case_number = cases.number""",
}
_EMPTY = ("events", "photos", "pictures", "users", "tokens")


def view_as_current(database: sqlite3.Connection) -> None:
    _create_views(database)
    for statement in statements():
        if any(f"CREATE TABLE {name} " in statement for name in _EMPTY):
            database.execute(statement.replace("CREATE TABLE", "CREATE TEMP TABLE"))


def migrate(database: sqlite3.Connection) -> None:
    _create_views(database)
    last = dict(database.execute("SELECT name, seq FROM sqlite_sequence"))
    for name in _VIEWS:
        database.execute(f"CREATE TEMP TABLE new_{name} AS SELECT * FROM temp.{name}")
        database.execute(f"DROP VIEW temp.{name}")
    for name in ("casebook", "cases", "consults", "revisions"):
        database.execute(f"DROP TABLE main.{name}")
    for statement in statements():
        database.execute(statement.replace("CREATE TABLE arrays", "CREATE TABLE IF NOT EXISTS arrays"))
    # No number is given twice, even one whose record or revision was erased.
    database.executemany(
        "INSERT INTO sqlite_sequence VALUES (?, ?)",
        [("entries", last["cases"] + last.get("consults", 0)), ("revisions", last["revisions"])],
    )
    for name in _VIEWS:
        database.execute(f"INSERT INTO {name} SELECT * FROM new_{name}")
        database.execute(f"DROP TABLE new_{name}")
    database.execute(f"PRAGMA user_version = {FORMAT}")


def _create_views(database: sqlite3.Connection) -> None:
    database.create_function("folded", 1, str.casefold, deterministic=True)
    database.create_function("slots_of", 1, _slots_of, deterministic=True)
    (study,) = database.execute("SELECT study FROM main.casebook").fetchone()
    # Without ids in the study, only the consult held the unit's own reference.
    id = "cases.id" if "id" in tomllib.loads(study) else "coalesce(consults.id, cases.id)"
    for name, query in _VIEWS.items():
        database.execute(f"CREATE TEMP VIEW {name} AS {query.format(id=id)}")


def _slots_of(columns: str) -> str:
    return json.dumps({name: slot for slot, name in enumerate(json.loads(columns))})
