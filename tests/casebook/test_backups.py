import shutil
import sqlite3
from contextlib import closing

import pytest
from click.testing import CliRunner

from casewise import Casebook, CasewiseWarning
from casewise.casebook import backups
from casewise.casebook.records.events import last_backup
from casewise.casebook.records.pictures import prepare_photo
from casewise.cli.main import main
from tests.casebook.crashes import CHANGES, crash_during
from tests.clinic import accounts, consult_on, events_in, ids_in, new_cases, photo_file, traces
from tests.formats.make import FOLDER
from tests.support import run

pytestmark = pytest.mark.filterwarnings(
    "ignore::casewise.CasewiseWarning", "ignore:.*fork:DeprecationWarning"
)

PASSWORD = "a long password"


@pytest.fixture
def backup(casebook, tmp_path_factory):
    casebook.save("waiting", {"veil": "present"}, photos=[prepare_photo(photo_file(0))])
    casebook.backup(path := tmp_path_factory.mktemp("elsewhere") / "copy.casewise")
    return path


def alter(path, statement):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(statement)


def cut_short(path):
    path.write_bytes(path.read_bytes()[:-5000])


DAMAGE = {
    "cut short": cut_short,
    "zeroed": lambda path: path.write_bytes(bytes(path.stat().st_size)),
    "a page": lambda path: path.write_bytes((data := path.read_bytes())[:12288] + bytes(4096) + data[16384:]),
    "a photo": lambda path: alter(path, "UPDATE pictures SET jpeg = substr(jpeg, 2)"),
    "a model": lambda path: alter(path, "DELETE FROM arrays WHERE position = 0"),
    "a record": lambda path: alter(path, "UPDATE entries SET cells = '[' WHERE version = 7"),
}


def test_a_restore_brings_back_the_backup_and_keeps_the_replaced_file(casebook, backup):
    then, kept = (ids_in(casebook), accounts(casebook.diagnose(new_cases()))), backup.read_bytes()
    casebook.add(new_cases(3))
    casebook.refit(method="knn", validate=False)
    last = consult_on(casebook, "later").number
    refused = CliRunner().invoke(main, ["restore", str(backup), "--to", str(casebook.path)], input="n\n")
    assert "The backup has 80 cases and 1 waiting consult" in refused.stderr
    assert "has 83 cases and 2 waiting consults" in refused.stderr
    assert (refused.exit_code, len(ids_in(casebook))) == (1, 83)

    assert run("restore", backup, "--to", casebook.path, "--yes").exit_code == 0
    assert (ids_in(casebook), accounts(casebook.diagnose(new_cases()))) == then
    assert events_in(casebook)[0].action == "restored"
    with casebook.reading() as ledger:
        assert last_backup(ledger.database)
    assert consult_on(casebook, "next").number > last
    (aside,) = {*casebook.path.parent.iterdir()} - {casebook.path}
    assert len(ids_in(Casebook(aside))) == 83
    assert backup.read_bytes() == kept
    assert {path.stat().st_mode & 0o077 for path in (backup, aside)} == {0}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_is_neither_backed_up_nor_restored(casebook, backup, tmp_path, damage):
    DAMAGE[damage](backup)
    before = casebook.path.read_bytes()
    for command in (
        ("restore", backup, "--to", casebook.path, "--yes"),
        ("backup", backup, "--out", tmp_path / "b"),
    ):
        assert run(*command).exit_code == 2
    assert (casebook.path.read_bytes(), [*tmp_path.iterdir()]) == (before, [casebook.path])


def test_no_other_file_is_overwritten(casebook, backup, tmp_path):
    (table := tmp_path / "cases.csv").write_text("a,b")
    for command in (
        ("backup", casebook.path, "--out", backup),
        ("backup", casebook.path, "--out", casebook.path, "--replace"),
        ("restore", casebook.path, "--to", casebook.path, "--yes"),
        ("restore", backup, "--to", table, "--yes"),
        ("restore", backup, "--to", tmp_path, "--yes"),
        ("restore", table, "--to", casebook.path, "--yes"),
    ):
        assert run(*command).exit_code == 2, command
    assert run("backup", casebook.path, "--out", backup, "--replace").exit_code == 0


def crash(casebook, _):
    crash_during(CHANGES["add"], casebook, "lost")


@pytest.mark.parametrize("then", [lambda *_: None, crash, lambda casebook, _: cut_short(casebook.path)])
def test_later_erasures_stay_in_force(casebook, backup, tmp_path, then):
    casebook.erase("L0007", "waiting")
    casebook.add(new_cases(40))
    then(casebook, backup)
    done = Casebook.restore(backup, casebook.path)
    assert (done.erased, done.erasures_known, len(casebook.model().cases_)) == (2, True, 79)
    assert traces(tmp_path, "L0007") == []
    assert casebook.add(new_cases(2).assign(lesion=["L0007", "new"])) == 1


def test_so_does_one_that_is_made_during_the_restore(casebook, backup, tmp_path, monkeypatch):
    enforce = backups.enforce

    def overtaken(*arguments):
        monkeypatch.setattr(backups, "enforce", enforce)
        casebook.erase("L0007")
        return enforce(*arguments)

    monkeypatch.setattr(backups, "enforce", overtaken)
    assert Casebook.restore(backup, casebook.path).erased == 1
    assert traces(tmp_path, "L0007") == []


def copied_over_a_crash(path):
    earlier = path.read_bytes()
    CHANGES["add"](Casebook(path), "A")
    crash(Casebook(path), None)
    path.write_bytes(earlier)


@pytest.mark.parametrize(
    "fate", [DAMAGE["zeroed"], DAMAGE["a page"], copied_over_a_crash, lambda path: path.unlink()]
)
def test_it_takes_the_place_of_a_file_that_is_damaged_or_gone(casebook, backup, tmp_path, fate):
    fate(casebook.path)
    left = [path.read_bytes() for path in sorted(tmp_path.iterdir())]
    done = Casebook.restore(backup, casebook.path)
    assert (done.replaced, len(ids_in(Casebook(casebook.path)))) == (None, 80)
    assert [path.read_bytes() for path in sorted({*tmp_path.iterdir()} - {casebook.path})] == left
    assert casebook.path.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("lose", [DAMAGE["zeroed"], lambda path: alter(path, "DELETE FROM erased")])
def test_erasures_that_cannot_be_read_are_told_of(casebook, backup, lose):
    casebook.erase("waiting")
    alter(casebook.path, "UPDATE events SET time = '2999' WHERE action = 'erased'")
    lose(casebook.path)
    with pytest.warns(CasewiseWarning, match="Erase those patients again"):
        assert not Casebook.restore(backup, casebook.path).erasures_known


def test_todays_users_and_tokens_stay(casebook, tmp_path):
    book = casebook.accounts
    casebook.backup(tmp_path / "open.casewise")
    book.add("Gone", "admin", PASSWORD)
    token = book.add_token("revoked")
    casebook.backup(tmp_path / "staffed.casewise")
    book.add("Ada", "admin", PASSWORD)
    book.remove("Gone")
    book.remove_token("revoked")
    for name in ("open", "staffed"):
        Casebook.restore(tmp_path / f"{name}.casewise", casebook.path)
        assert ([user.name for user in book.users()], book.token(token)) == (["Ada"], None)


@pytest.mark.parametrize("format", [1, 2])
def test_a_read_only_file_of_an_earlier_format_is_backed_up_as_it_is_and_restored(casebook, tmp_path, format):
    old = Casebook(shutil.copy(FOLDER / f"format-{format}.casewise", tmp_path))
    old.path.chmod(0o400)
    with pytest.warns(CasewiseWarning, match="not noted"):
        old.backup(tmp_path / "copy.casewise")
    with closing(sqlite3.connect(tmp_path / "copy.casewise")) as copy:
        assert copy.execute("PRAGMA user_version").fetchone() == (format,)
    Casebook.restore(tmp_path / "copy.casewise", casebook.path)
    assert ids_in(casebook) == ids_in(old)
    old.path.chmod(0o600)
    casebook.backup(tmp_path / "new.casewise")
    assert Casebook.restore(tmp_path / "new.casewise", old.path).erasures_known
