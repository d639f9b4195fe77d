import io
import re
import zipfile

import pytest

from casewise import Casebook
from tests.clinic import events_in, ids_in, jpeg_in, photo_file, quick_casebook
from tests.support import write_study
from tests.web.visitor import BLAND, PASSWORD, SUSPICIOUS, Visitor, hidden_in, markup, words

pytestmark = pytest.mark.filterwarnings("ignore::casewise.CasewiseWarning")


def upload(data, name):
    return io.BytesIO(data), name


def test_a_record_is_saved_edited_confirmed_and_corrected_under_its_users_names(admin, staffed):
    ben = admin.colleague("Ben")
    number = ben.save("N1")
    opened = hidden_in(ben.get(f"/edit-{number}"))
    ben.post("/save", BLAND | {"veil": "present", "patient": "of N1"}, id="N1", **opened)
    stale = admin.post(
        "/save",
        BLAND | {"patient": "of N1"},
        id="N1",
        record=number,
        seen=opened["seen"],
        own_call="melanoma",
    )
    assert "changed by Ben" in words(stale)
    admin.colleague("Cléo").confirm(number, "nevus")

    cells = BLAND | {"veil": "present", "patient": "of N1"}
    seen = hidden_in(admin.get(f"/correct-{number}"))["seen"]
    asked = admin.post(f"/correct-{number}", cells, id="N1", outcome="malignant melanoma", seen=seen)
    assert "What does “malignant melanoma” count as?" in words(asked)
    shown = words(admin.post(f"/correct-{number}", cells, id="N1", outcome="melanoma", seen=seen))
    history = "saved .*Ben .*edited .*Ben veil: absent → present .*confirmed .*Cléo .*corrected .*Ada"
    assert re.search(history + " histology: nevus → melanoma Erase", shown)
    assert [event.user for event in events_in(staffed, number)] == ["Ada", "Cléo", "Ben", "Ben"]


def test_a_correction_leaves_the_other_cells_as_they_were(admin, staffed):
    before, page = staffed.record(2), admin.get("/correct-2").text
    fields = {}
    for name, value in re.findall(
        r'name="([^"]+)" value="([^"]*)"(?: checked| inputmode| list| required|><b)', page
    ):
        fields.setdefault(name, []).append(value)
    assert "Nothing was changed" in words(admin.post("/correct-2", seen=before.version, **fields))


def test_saving_twice_saves_once_and_a_later_visit_is_offered(casebook):
    visitor = Visitor(casebook)
    assert visitor.save("N1") == visitor.save("N1")
    assert "Save as a later visit" in words(visitor.post("/save", SUSPICIOUS | {"patient": "of N1"}, id="N1"))
    number = visitor.save("N1", SUSPICIOUS, new_visit="yes")
    assert "Which visit" in words(visitor.post(f"/confirm-{number}", outcome="nevus"))
    visitor.confirm(number, "nevus", visit=1)
    assert casebook.record(number).cells["veil"] == "absent"


def test_confirming_asks_first_and_its_author_can_take_it_back(casebook):
    visitor = Visitor(casebook)
    number = visitor.save("N1")
    asked = visitor.post(f"/confirm-{number}", new_outcome="Melanoma in situ")
    assert re.search("Confirm N1 as Melanoma in situ.* it may be melanoma.* patient of N1", words(asked))
    assert "N1" not in ids_in(casebook)
    assert visitor.agree(asked, sure="yes").status_code == 400
    visitor.agree(asked, sure="yes", counts_as="class:melanoma")
    assert "N1" in ids_in(casebook)
    assert visitor.colleague().post(f"/reopen-{number}").status_code == 403
    visitor.post(f"/reopen-{number}")
    assert "N1" not in ids_in(casebook)


def test_the_second_of_two_who_disagree_is_told(admin):
    ben = admin.colleague("Ben")
    number = ben.save("N1")
    asked = admin.post(f"/confirm-{number}", outcome="melanoma")
    ben.confirm(number, "nevus")
    told = admin.agree(asked, sure="yes")
    assert told.status_code == 409
    assert "confirmed by Ben as 'nevus', which disagrees with 'melanoma'" in words(told)


def test_discarding_shows_whose_consult_it_is_and_leaves_only_its_id(admin, staffed):
    number = admin.colleague("Ben").save("mistaken")
    asked = admin.get(f"/discard-{number}")
    assert "not yours: Ben saved it" in words(asked)
    assert [admin.agree(asked).status_code for _ in range(2)] == [200, 200]
    assert b"of mistaken" not in staffed.path.read_bytes()
    assert events_in(staffed)[0].id == "mistaken"


def test_a_photo_waits_for_its_user_and_then_shows_beside_later_cases(admin, staffed):
    assert "is not a JPEG" in words(admin.post("/hold-photo", photo=upload(b"text", "notes.jpg")))
    key = admin.post("/hold-photo", photo=upload(photo_file(1), "lesion.jpg")).json["key"]
    assert admin.get(f"/unsaved-photo?key={key}").mimetype == "image/jpeg"
    assert admin.colleague("Ben").get(f"/unsaved-photo?key={key}").status_code == 404
    cells = SUSPICIOUS | {"diameter": "12.34", "site": "face", "cell form": ["flat"]}
    assert "no longer holds a photo" in words(admin.post("/save", cells, id="N1", photo="gone"))
    number = admin.save("N1", cells, photo=key)
    assert admin.get(f"/unsaved-photo?key={key}").status_code == 404
    admin.confirm(number, "melanoma")
    staffed.refit(method="knn", validate=False)
    address = re.search(
        r'href="(photo-\d+)" data-photo="N1: melanoma"', markup(admin.post("/answer", cells))
    )[1]
    assert admin.get(f"/{address}").data == jpeg_in(staffed, staffed.record(number).photos[0].number)
    asked = admin.get(f"/remove-photo-{number}?photo={address.removeprefix('photo-')}")
    admin.client.head(asked.request.full_path)  # as a link checker does
    assert admin.get(f"/{address}").status_code == 200
    admin.agree(asked)
    assert admin.get(f"/{address}").status_code == 404


def test_an_admin_refits_compares_chooses_erases_and_exports(tmp_path):
    casebook = quick_casebook(write_study(tmp_path, n=40))
    casebook.accounts.add("Ada", "admin", PASSWORD)
    admin = Visitor(casebook)
    admin.sign_in("Ada")
    runner, cells = admin.app.extensions["served"].runner, BLAND | {"patient": "withdrew"}
    waiting, case = admin.save("N1", cells), admin.save("N2", cells)

    def erase(asked):
        versions = re.findall(r'name="version" value="(\d+)"', asked.text)
        shown = admin.post(asked.request.full_path, version=versions)
        if "data-working" in shown.text:  # a quick erasure is over before its page loads
            runner.wait(f"erase-{case}")
            shown = admin.get(f"/erasing-{case}")
        return words(shown)

    asked = admin.get(f"/erase-{case}?patient=all")
    assert re.search("Erase 2 records of patient withdrew.* N1 .* N2 ", words(asked))
    admin.confirm(case, "nevus")
    assert "Not erased. The records changed" in erase(asked)

    asked = admin.get(f"/erase-{case}?patient=all")
    assert "Erased 2 records" in erase(asked)
    assert admin.get(f"/record-{waiting}").status_code == 404
    assert b"withdrew" not in casebook.path.read_bytes()

    admin.post("/refit", prevalence="2,5")
    assert runner.wait("refit").state == "done"
    runner.close()
    assert re.search(r"Revision 1 in use Revision 2 newer.*Sensitivity.* – \d+%", words(admin.get("/model")))
    assert "Revision 1" in admin.answer(BLAND)
    admin.post("/use-2")
    assert "prevalence of 2.5 in 100" in admin.answer(BLAND)
    assert events_in(Casebook(casebook.path))[0].user == "Ada"

    with zipfile.ZipFile(io.BytesIO(admin.post("/export").data)) as archive:
        assert {"cases.csv", "events.csv"} <= {*archive.namelist()}
    expected = {"lesions.csv", "study.toml", "unit.casewise", ".unit.casewise-server"}
    assert {path.name for path in tmp_path.iterdir()} == expected
