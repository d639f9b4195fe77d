import io
import re
import shutil

import pytest

from casewise import Casebook, CasewiseWarning
from tests.clinic import events_in, ids_in, new_cases, traces
from tests.web.visitor import words

pytestmark = pytest.mark.filterwarnings("ignore::casewise.CasewiseWarning")


def back_up(admin):
    return re.search(r"Made and checked (\S+)\.", words(admin.post("/back-up")))[1]


def test_an_admin_backs_up_downloads_and_restores_while_it_is_served(admin, staffed):
    assert "No backup has been made yet" in words(admin.get("/model"))
    admin.save("before")
    name = back_up(admin)
    assert "Last backup: " in words(admin.get("/model"))
    downloaded = admin.get(f"/download-backup?file={name}").data
    admin.post(f"/delete-backup?file={name}")
    admin.save("after")
    staffed.add(new_cases(3))

    asked = admin.post("/upload-backup", backup=(io.BytesIO(downloaded), "any name"))
    assert "Cases 120 123 Waiting consults 1 2" in words(asked)
    admin.agree(asked)
    admin.app.extensions["served"].runner.wait("restore")
    assert re.search("Restored staffed.casewise .* staffed-replaced-", words(admin.get("/restoring")))
    assert re.search("1 awaiting an outcome .* before", words(admin.get("/consults")))
    assert (len(ids_in(staffed)), events_in(staffed)[0].user) == (120, "Ada")


def test_only_whole_backups_of_its_own_folder_are_offered(admin, staffed):
    refused = admin.post("/upload-backup", backup=(io.BytesIO(staffed.path.read_bytes()[:-9000]), "cut"))
    assert "not a whole casebook" in words(refused)
    assert "Restore…" not in words(admin.get("/backups"))
    for address in ("/download-backup", "/restore", "/delete-backup"):
        assert admin.get(f"{address}?file=../../staffed.casewise").status_code == 404


def test_an_erasure_reaches_the_backups_beside_the_casebook(admin, staffed, tmp_path):
    backup = tmp_path / "backups/staffed" / back_up(admin)
    aside = Casebook.restore(backup, staffed.path).aside
    assert len(staffed.erase("L0007").files) == 2
    assert traces(tmp_path, "L0007") == []
    aside.write_bytes(aside.read_bytes()[:-9000])
    assert len(staffed.erase("L0008", dry_run=True).files) == 2
    backup.chmod(0o400)
    with pytest.warns(CasewiseWarning, match=f"Still has the patient.*{backup.name}"):
        staffed.erase("L0008")
    assert not aside.exists()  # nothing can be erased from a damaged file


def test_an_erasure_reaches_its_backups_from_before_it_was_renamed_and_no_others(admin, staffed, tmp_path):
    backup = tmp_path / "backups/staffed" / back_up(admin)
    aside = Casebook.restore(backup, staffed.path).aside
    (tmp_path / "backups/gone").mkdir()
    another = shutil.copy(backup, tmp_path / "backups/gone/gone.casewise")
    with Casebook(another).writing() as ledger:
        ledger.database.execute("UPDATE events SET time = '2001' WHERE action = 'created'")
    renamed = Casebook(shutil.copy(staffed.path, tmp_path / "renamed.casewise"))
    assert renamed.erase("L0007", dry_run=True).files == ()  # so far only a copy
    staffed.path.unlink()
    assert renamed.erase("L0007").files == (f"backups/staffed/{backup.name}", aside.name)
    assert ["L0007" in ids_in(Casebook(file)) for file in (backup, aside, another)] == [False, False, True]
