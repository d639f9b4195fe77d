"""Whatever today's tables are, a file of an earlier format has them, with all that it held."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from casewise.casebook.database import transaction
from casewise.casebook.format import migration, schema
from tests.formats.make import FOLDER


@pytest.fixture(params=[1, 2, 3])
def old(request, tmp_path):
    return tmp_path / shutil.copy(FOLDER / f"format-{request.param}.casewise", tmp_path)


def contents(database, tables):
    found = {}
    for name in tables:
        rows = database.execute(f"SELECT * FROM {name}")
        names = [column[0] for column in rows.description]
        found[name] = [dict(zip(names, row, strict=True)) for row in sorted(rows, key=repr)]
    return found


def read(path, write=False):
    with transaction(path, write) as database:
        return contents(database, migration._today().tables)


def structure(database):
    tables = {name: migration._columns(database, name) for name in migration._definitions(database, "table")}
    return tables, migration._definitions(database, "index")


def test_it_reads_the_same_before_and_after_it_is_migrated(old):
    original = old.read_bytes()
    viewed = read(old)
    assert old.read_bytes() == original
    assert read(old, write=True) == read(old) == viewed
    with closing(sqlite3.connect(old)) as migrated, closing(sqlite3.connect(":memory:")) as new:
        new.executescript("".join(schema.statements()))
        assert structure(migrated) == structure(new)
        assert migrated.execute("PRAGMA user_version").fetchone() == (schema.FORMAT,)


@pytest.mark.parametrize("format", [2, 3])
def test_every_value_and_counter_stays(tmp_path, format):
    path = tmp_path / shutil.copy(FOLDER / f"format-{format}.casewise", tmp_path)
    with closing(sqlite3.connect(path)) as database:
        before = contents(database, [*migration._definitions(database, "table"), "sqlite_sequence"])
    with transaction(path, write=True) as database:
        after = contents(database, before)
    for table, rows in before.items():
        for row in rows:
            assert any(row.items() <= kept.items() for kept in after[table]), table


def test_a_new_table_or_column_needs_only_its_line_in_the_schema(old, monkeypatch, request):
    later = [
        one.replace("TABLE entries (", "TABLE entries (mood TEXT NOT NULL DEFAULT 'calm', twice INTEGER,")
        for one in schema.statements()
    ]
    later += ["CREATE TABLE spare (a TEXT);", "CREATE TABLE total (n INTEGER);"]
    monkeypatch.setattr(migration, "statements", lambda: later)
    monkeypatch.setitem(migration.FILLED, "entries.twice", "2 * old.record")
    monkeypatch.setitem(migration.FILLED, "total", "SELECT count(*) FROM old_entries")
    migration._today.cache_clear()
    request.addfinalizer(migration._today.cache_clear)
    for found in (read(old), read(old, write=True), read(old)):
        assert {(row["mood"], row["twice"] / row["record"]) for row in found["entries"]} == {("calm", 2)}
        assert (found["spare"], found["total"]) == ([], [{"n": len(found["entries"])}])
