"""One record in the hands of two people."""

import sqlite3
from contextlib import closing

import pandas as pd
import pytest

from casewise.casebook.intake.confirming import reopen
from tests.clinic import within
from tests.web.test_track_record import counted_by
from tests.web.visitor import BLAND, SUSPICIOUS, hidden_in, words

pytestmark = pytest.mark.filterwarnings("ignore::casewise.CasewiseWarning")


def edit(visitor, number, **fields):
    page = visitor.get(f"/edit-{number}")
    return visitor.post(
        "/save", BLAND | {"patient": "of A1", "diameter": "4"}, **hidden_in(page), id="A1", **fields
    )


def own_misses(visitor):
    groups = counted_by(visitor).clinicians
    return {name: (own.own.verified["missed"], own.own.verified["ill"]) for name, own in groups.items()}


@pytest.mark.parametrize(
    ("second", "of_cleo"), [("not melanoma", {"Cléo": (1, 1)}), ("melanoma", {"Cléo": (0, 1)}), ("", {})]
)
def test_each_call_stays_its_authors(admin, staffed, tmp_path, second, of_cleo):
    staffed.set_mode("silent")
    number = admin.colleague("Ben").save("A1", own_call="melanoma")
    cleo = admin.colleague("Cléo")
    assert (
        " selected"
        not in cleo.get(f"/edit-{number}").text.partition('name="own_call"')[2].partition("</select>")[0]
    )
    edit(cleo, number, own_call=second)
    staffed.acting_as("a secretary").correct("A1", {"diameter": 5})
    admin.confirm(number, "melanoma")
    staffed.set_mode("live")
    assert own_misses(admin) == {"Ben": (0, 1), **of_cleo}
    assert counted_by(admin).figures.calls.score.verified["ill"] == 1
    assert "Own call of Ben: Suspicious of melanoma" in words(admin.get(f"/record-{number}"))
    staffed.export(tmp_path / "out")
    assert pd.read_csv(tmp_path / "out/consults.csv").own_call.tolist() == [second or "melanoma"]


def test_a_call_is_changed_and_withdrawn_by_its_author(admin, staffed):
    number = admin.save("A1", own_call="melanoma")
    edit(admin, number, own_call="not melanoma")
    assert staffed.record(number).calls == {"Ada": "not melanoma"}
    edit(admin, number, own_call="")
    assert staffed.record(number).calls == {}


@pytest.mark.parametrize(("second", "calls"), [("melanoma", {}), ("not melanoma", {"Ada": "not melanoma"})])
def test_a_call_that_an_earlier_release_carried_on_is_not_the_editors(admin, staffed, second, calls):
    number = admin.colleague("Ben").save("A1", own_call="melanoma")
    edit(admin, number, own_call=second)
    with closing(sqlite3.connect(staffed.path)) as database, database:
        database.execute("UPDATE entries SET shown = json_remove(shown, '$.call_is_own')")
    assert staffed.record(number).calls == {"Ben": "melanoma", **calls}


@pytest.mark.parametrize("who", ["Ada", "Ben"])
def test_taking_back_from_an_old_page_leaves_a_newer_confirmation(admin, staffed, who):
    first, cleo = admin.colleague(who), admin.colleague("Cléo")
    number = first.save("A1")
    old_page = first.confirm(number, "nevus")
    within(staffed, reopen, number)
    cleo.confirm(number, "melanoma")
    told = first.post(f"/reopen-{number}", **hidden_in(old_page))
    assert "Nothing was taken back. 'A1' was changed by Cléo" in words(told)
    assert staffed.record(number).outcome == "melanoma"


@pytest.mark.parametrize("then", [None, "nevus", "melanoma"])
def test_a_learned_outcome_that_is_taken_back_makes_a_refit_due(admin, staffed, then):
    number = admin.save("A1", SUSPICIOUS)
    page = admin.confirm(number, "melanoma")
    staffed.refit(validate=False)
    after = admin.post(f"/reopen-{number}", **hidden_in(page))
    assert "Discard" not in words(after)
    if then:
        admin.confirm(number, then)
    assert ("A refit is due" in words(admin.get("/track-record"))) == (then != "melanoma")
    staffed.refit(validate=False)
    assert "No refit is due" in words(admin.get("/track-record"))


@pytest.mark.parametrize("method", ["precedent", "either", "stacking:logistic"])
def test_and_is_no_precedent_meanwhile(admin, staffed, method):
    case = SUSPICIOUS | {"site": "face", "cell form": "roundish"}
    number = admin.save("Twin", case)
    admin.confirm(number, "melanoma")
    staffed.refit(method=method, validate=False)

    def shown():
        found = admin.client.post("/api/diagnose", json={"findings": case}).text
        table = pd.DataFrame([case])
        return [
            "Twin" in text for text in (admin.answer(case), found, str(staffed.diagnose(table)[0].to_dict()))
        ]

    assert shown() == [True] * 3
    within(staffed, reopen, number)
    assert shown() == [False] * 3
    staffed.confirm("Twin", "melanoma")
    assert shown() == [True] * 3


def test_the_trail_says_which_consult_was_discarded_and_can_be_searched(admin):
    ben = admin.colleague("Ben")
    number, _ = ben.save("A1"), ben.save("B2")
    admin.agree(admin.get(f"/discard-{number}"))
    found = words(admin.post("/audit-trail", words="a1 DISCARD"))
    assert "Ada consult discarded saved by Ben" in found and "A1" in found and "B2" not in found
    assert "A1" not in words(admin.post(f"/erase-discarded-{number}"))
    assert admin.post("/erase-discarded-1").status_code == 400
