"""Casebooks that the first release wrote, with consults, corrections, an erasure and several revisions."""

import io
import json
import multiprocessing
import os
import re
import shutil
import signal
import sqlite3
from contextlib import closing
from itertools import count
from pathlib import Path

import pandas as pd
import pytest

from casewise import Casebook, InputError, MachineError
from casewise.casebook import database
from casewise.casebook.export import CONSULT_ENDING
from casewise.casebook.format.schema import FORMAT
from casewise.casebook.records.record import find_records
from casewise.web.app import create_app
from tests.clinic import case_numbers, consult_on, consults_in, ids_in, new_cases, traces, within

pytestmark = pytest.mark.filterwarnings(
    "ignore::casewise.CasewiseWarning", "ignore:.*fork:DeprecationWarning"
)

KEPT = Path(__file__).parent / "kept"


def kept(name, folder):
    folder.mkdir(exist_ok=True)
    return Casebook(shutil.copy(KEPT / f"format-1-{name}.casewise", folder / "unit.casewise"))


def query(path, sql):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute(sql).fetchall()


def everything(casebook):
    with casebook.reading() as ledger:
        entries = [(entry, entry.time) for entry in ledger.select("1")]
    return entries, casebook.revisions(), casebook.study


def exported(path):
    """Less what format 4 added: columns, which are as they should be for a consult of before, and a count."""
    text = path.read_text("utf-8-sig")
    if path.name == "study.toml":
        text, found = re.subn(r"\n\[verification]\nunverified = [13]\n\Z", "", text)
        assert found
    if path.name == "consults.csv":
        text = re.sub(r",{8}live,,(no)?,\n", "\n", text.replace(f",{','.join(CONSULT_ENDING)}\n", "\n"))
    return text


def migrate(casebook):
    with casebook.writing():
        pass


@pytest.mark.parametrize("name", ["clinic", "numbered"])
@pytest.mark.parametrize("migrated", [False, True])
def test_exports_as_the_first_release_did(tmp_path, name, migrated):
    casebook, then = kept(name, tmp_path), json.loads((KEPT / f"format-1-{name}.json").read_bytes())
    if migrated:
        migrate(casebook)
    casebook.export(tmp_path / "out")
    assert query(casebook.path, "PRAGMA user_version") == [(FORMAT if migrated else 1,)]
    for file, text in then["export"].items():
        assert exported(tmp_path / "out" / file) == text, file


@pytest.mark.parametrize("name", ["clinic", "numbered"])
def test_its_revisions_are_refitted_and_its_consults_keep_their_answers(tmp_path, name):
    casebook, then = kept(name, tmp_path), json.loads((KEPT / f"format-1-{name}.json").read_bytes())
    for old, answers in zip(casebook.revisions(), then["answers"], strict=True):
        assert old.outdated
        casebook.use(old.number)
        (new,) = (revision for revision in casebook.revisions() if revision.in_use)
        assert (new.number, new.made, new.cases, new.recipe) == (old.number, old.made, old.cases, old.recipe)
        assert new.renewed and not new.outdated
        if old.method != "precedent":  # the papers' methods give the risks that they gave
            risks = [diagnosis.risk for diagnosis in casebook.diagnose(new_cases(4))]
            assert risks == pytest.approx([risk for _, risk in answers])
    casebook.export(tmp_path / "out")
    for file, text in then["export"].items():
        assert exported(tmp_path / "out" / file) == text, file


def test_a_consult_and_its_case_become_one_record(tmp_path):
    record = kept("clinic", tmp_path).find("confirmed")
    assert [step.action for step in record.history] == ["saved", "confirmed", "corrected"]
    assert (record.consult.cells["diameter"], record.cells["diameter"]) == ("9.5", "10.5")
    assert (record.outcome, record.truth) == ("melanoma in situ", "melanoma")


def test_one_that_cannot_be_written_is_consulted_and_left_as_it_is(tmp_path, monkeypatch):
    casebook, connect = kept("clinic", tmp_path), sqlite3.connect
    before = casebook.path.read_bytes()
    # Permissions do not bind root, whom the tests may run as.
    monkeypatch.setattr(sqlite3, "connect", lambda at, **more: connect(at.replace("=rw", "=ro"), **more))
    casebook = Casebook(casebook.path)
    assert casebook.in_use().diagnose({"veil": "present"}).answer == "melanoma"
    assert (len(consults_in(casebook)), len(case_numbers(casebook)), casebook.record(1).photos) == (5, 34, ())
    assert casebook.erase(patient="Pwaiting", dry_run=True).consults == 3
    pages = create_app(casebook.path).test_client()
    assert {pages.get(route).status_code for route in ("/", "/cases", "/consults", "/record-1")} == {200}
    with pytest.raises(MachineError, match="Permission was denied"):
        consult_on(casebook, "new")
    assert casebook.path.read_bytes() == before


def test_a_change_that_is_refused_does_not_migrate(tmp_path):
    casebook = kept("clinic", tmp_path)
    before = casebook.path.read_bytes()
    with pytest.raises(InputError, match="not a number"):
        casebook.correct("L0001", {"diameter": "big"})
    assert casebook.path.read_bytes() == before


def test_migrating_leaves_the_tables_of_a_new_file_and_no_second_copy(tmp_path, casebook):
    old = kept("clinic", tmp_path / "old")
    models = query(old.path, "SELECT models FROM revisions"), query(old.path, "SELECT * FROM arrays")
    migrate(old)
    tables = "SELECT name, sql FROM sqlite_schema ORDER BY name"
    assert query(old.path, tables) == query(casebook.path, tables)
    assert (
        query(old.path, "SELECT models FROM revisions"),
        query(old.path, "SELECT * FROM arrays"),
    ) == models
    assert [*old.path.parent.iterdir()] == [old.path]
    assert old.path.read_bytes().count(b"Pmistaken") == 1


def killed_at(statement, casebook):
    connect, statements = sqlite3.connect, count()

    def watched(*arguments, **more):
        connection = connect(*arguments, **more)
        connection.set_trace_callback(
            lambda _: next(statements) == statement and os.kill(os.getpid(), signal.SIGKILL)
        )
        return connection

    sqlite3.connect = watched
    database._SETTINGS += "PRAGMA cache_size = 1;"  # so that changed pages reach the file at once
    migrate(casebook)


def test_a_kill_before_any_statement_of_the_migration_loses_nothing(tmp_path):
    casebook = kept("clinic", tmp_path)
    before, original, half_written = everything(casebook), casebook.path.read_bytes(), 0
    for statement in count():
        writer = multiprocessing.get_context("fork").Process(target=killed_at, args=(statement, casebook))
        writer.start()
        writer.join()
        half_written += writer.exitcode != 0 and casebook.path.read_bytes() != original
        assert everything(casebook) == before
        if writer.exitcode == 0:
            break
        assert (writer.exitcode, casebook.path.read_bytes()) == (-signal.SIGKILL, original)
    assert half_written > 10
    assert query(casebook.path, "PRAGMA user_version") == [(FORMAT,)]
    assert query(casebook.path, "PRAGMA integrity_check") == [("ok",)]


def test_no_number_is_given_again(tmp_path):
    casebook = kept("clinic", tmp_path)
    ((last_case,),) = query(casebook.path, "SELECT seq FROM sqlite_sequence WHERE name = 'cases'")
    waiting = [record.number for record in consults_in(casebook) if not record.confirmed]
    assert last_case < min(waiting) <= max(waiting) < consult_on(casebook, "new").number


@pytest.mark.parametrize(
    ("patient", "words", "cases"),
    [
        ("Pemptied", ["emptied", 71.125], 1),
        ("Pmistaken", ["Pmistaken"], 0),
        ("Pwaiting", ["Pwaiting", "ä1"], 0),
    ],
)
def test_what_the_first_release_could_not_erase_now_goes(tmp_path, patient, words, cases):
    casebook = kept("clinic", tmp_path)
    assert traces(tmp_path, *words) == words
    assert casebook.erase(patient=patient).cases == cases
    casebook.export(tmp_path / "out")
    assert (traces(tmp_path, *words), len(ids_in(casebook))) == ([], 34 - cases)


def test_references_that_it_let_clash_are_refused_until_one_is_chosen(tmp_path):
    casebook = kept("numbered", tmp_path)
    for reference in ("7", "twice"):
        with pytest.raises(InputError, match="ambiguous"):
            casebook.erase(reference, dry_run=True)
    casebook = kept("clinic", tmp_path)
    with pytest.raises(InputError, match="ambiguous"):
        casebook.add(pd.read_csv(io.StringIO("lesion,histology\nä1,nevus")))
    first, second = within(casebook, find_records, "ä1")
    casebook.confirm("ä1", "nevus", number=second.number)
    casebook.erase("ä1", number=first.number)
    assert [(record.id, record.outcome) for record in within(casebook, find_records, "Ä1")] == [
        ("ä1", "nevus")
    ]
