"""A lesion's path on the pages: its action, the work list, later visits, and how it ends."""

import re
from datetime import date, timedelta

import pytest

from casewise.casebook.records.basis import Basis
from casewise.web import browse_routes, layout
from tests.clinic import backdate
from tests.web.visitor import BLAND, SUSPICIOUS, Visitor, hidden_in, words

pytestmark = pytest.mark.filterwarnings("ignore::casewise.CasewiseWarning")
MONTHS = r'name="months" value="(\d*)"'
HOSTILE = '</textarea><script>alert(1)</script> {id} {{ 7*7 }} "=1+1"'


@pytest.fixture
def visitor(casebook):
    return Visitor(casebook)


def day(offset):
    return date.today() + timedelta(days=offset)


def work(visitor, address="/work-list"):
    parts = re.findall(r'(?s)<section class="card" id="(\w+)">(.*?)</section>', visitor.get(address).text)
    return {name: re.findall(r'class="record-link"[^>]*>([^<]*)', part) for name, part in parts}


def tap(visitor, casebook, number, **fields):
    return visitor.post(f"/plan-{number}", seen=casebook.record(number).version, **fields)


def later_visit(visitor, number, cells, address="/save", **fields):
    return visitor.post(address, cells, **hidden_in(visitor.get(f"/visit-{number}")) | fields)


def test_an_action_is_optional_and_the_suggested_date_counts_only_for_a_follow_up(visitor, casebook):
    suggested = re.search(r'name="recall" value="(.*?)"', visitor.get("/").text)[1]
    assert suggested == day(90).isoformat()
    for action in ("", "biopsy", "follow up", "discharge", "refer"):
        plan = casebook.record(visitor.save(f"A {action}", action=action, recall=suggested)).plan
        assert (plan.action, plan.recall) == (action or None, day(90) if action == "follow up" else None)


def test_one_tap_on_the_record_changes_the_action_and_an_edit_keeps_it(visitor, casebook):
    number = visitor.save("A")
    assert "It is due for a visit" in words(tap(visitor, casebook, number, action="follow up", note="photo"))
    assert casebook.record(number).plan.recall == day(90)
    tap(visitor, casebook, number, recall=day(30).isoformat(), note="photo")
    page = visitor.get(f"/edit-{number}").text
    assert (
        f'value="{day(30)}"' in page and 'value="follow up" checked' in page and ">photo</textarea>" in page
    )
    tap(visitor, casebook, number, action="biopsy", recall=day(30).isoformat(), note="photo")
    plan = casebook.record(number).plan
    assert (plan.action, plan.recall, plan.note) == ("biopsy", None, "photo")
    tap(visitor, casebook, number, action="")
    assert casebook.record(number).plan.action is None


def test_a_refused_plan_keeps_what_was_typed_and_a_colleagues_choice(visitor, casebook):
    number = visitor.save("A", action="follow up")
    refused = tap(visitor, casebook, number, recall="next spring", note="my long note")
    assert refused.status_code == 400 and ">my long note</textarea>" in refused.text
    seen = casebook.record(number).version
    casebook.plan("A", action="biopsy")
    assert "since you opened it" in words(visitor.post(f"/plan-{number}", action="discharge", seen=seen))
    assert casebook.record(number).plan.action == "biopsy"


def test_the_work_list_follows_the_action_with_the_most_pressing_first(visitor, casebook, monkeypatch):
    for id, offset in {"soon": 5, "late": -3, "today": 0}.items():
        visitor.save(id, action="follow up", recall=day(offset).isoformat())
    for id, action in {"new": "biopsy", "old": "refer", "gone": "discharge", "lost": "biopsy"}.items():
        backdate(casebook, visitor.save(id, action=action), 0 if id == "new" else 50)
    backdate(casebook, casebook.find("soon").number, 50)
    casebook.close("lost", "moved away")
    assert work(visitor) == {"visit": ["late", "today", "soon"], "result": ["old", "new"]}
    page = words(visitor.get("/work-list"))
    assert "Due for a visit: 3 1 overdue" in page and "Result awaited: 2 1 overdue" in page
    assert re.search(
        "5 awaiting an outcome.*Discharged or closed lost.*gone", words(visitor.get("/consults"))
    )

    monkeypatch.setitem(browse_routes.FIRST_OF_PART, "visit", 1)
    monkeypatch.setattr(layout, "PAGE_SIZE", 2)
    assert work(visitor)["visit"] == ["late"] and "Show all 3" in words(visitor.get("/work-list"))
    assert 'href="work-list?part=visit&amp;page=2"' in visitor.get("/work-list?part=visit").text
    assert work(visitor, "/work-list?part=visit&page=2") == {"visit": ["soon"]}


@pytest.mark.parametrize("mode", ["live", "silent"])
def test_the_work_list_names_any_cancer_that_was_once_left_alone(visitor, casebook, mode):
    casebook.set_mode(mode)
    actions = dict.fromkeys(["discharged", "basal", "benign", "slip", "changed"], "discharge")
    for id, action in (actions | {"watched": "follow up", "biopsied": "biopsy"}).items():
        casebook.save_consult(id, SUSPICIOUS, action=action)
    casebook.save_consult("watched", SUSPICIOUS, action="biopsy", new_visit=True)
    backdate(casebook, casebook.find("changed").number, 200)
    for id in ("slip", "changed"):
        casebook.plan(id, action="biopsy")
    for id in ("discharged", "watched", "biopsied", "slip", "changed"):
        casebook.confirm(id, "melanoma")
    casebook.confirm("basal", "basal cell carcinoma", "not melanoma")
    casebook.confirm("benign", "nevus")
    for days, id in enumerate(("watched", "basal", "discharged"), 1):
        backdate(casebook, casebook.find(id).number, days)
    assert work(visitor)["cancers"] == [
        "changed",
        "watched",
        "basal",
        "discharged",
    ]  # the latest result first


def test_a_later_visit_starts_blank_and_shows_what_changed(visitor, casebook):
    first = BLAND | {"diameter": "4"}
    number = visitor.save("A", first, action="follow up", note="first note", own_call="melanoma")
    page = visitor.get(f"/visit-{number}")
    assert set(re.findall(r'value="([^"]*)" checked', page.text)) == {""} and " selected" not in page.text
    assert "No opinion yet" in words(page) and "Last visit: 4." in words(page)
    assert 'name="cell:patient" value="of A"' in page.text

    today = {"streaks": "absent", "veil": "absent", "atypia": "none", "diameter": "5,0", "site": "back"}
    assert "verdict calm" in visitor.post("/answer", today).json["html"]
    answer = later_visit(visitor, number, today, "/answer")
    before, after = answer.json["html"].split("Other opinions")
    assert "verdict caution" in before and "Low suspicion" in after and "sign calm" not in after
    later_visit(visitor, number, today | {"patient": "of A"}, id="A")
    record = casebook.record(number)
    assert (len(record.visits), record.cells["cell form"], record.plan.note) == (2, "", None)
    edited = visitor.get(f"/edit-{number}")
    for shown in map(words, (answer, visitor.get(f"/record-{number}"), edited)):
        assert "has gained a warning sign: diameter went from 4 to 5." in shown
        assert "site not assessed back diameter 4 5" in shown and "3 findings are unchanged" in shown
        assert "Not assessed at this visit: cell form." in shown
        risks = re.search(
            r"Then .* Now .*? Risk (\d+) in 100\. .*? Risk (\d+) in 100\. Changed", shown
        ).groups()
        assert [*map(int, risks)] == [round(visit.seen.risk * 100) for visit in record.course]


def test_the_same_value_in_another_spelling_is_no_change(visitor):
    number = visitor.save("A", {"diameter": "5", "cell form": ["flat", "spindle"]})
    again = later_visit(visitor, number, {"diameter": "5,0", "cell form": ["spindle", "flat"]}, "/answer")
    assert "2 findings are unchanged" in words(again)


def test_the_basis_is_suggested_by_the_path_and_never_presumed(visitor, casebook):
    def suggested(number, outcome):
        page = visitor.post(f"/confirm-{number}", outcome=outcome).text
        return re.search(r'(?s)name="basis" value="(\w*)" checked', page)[1], re.search(MONTHS, page)[1]

    assert suggested(visitor.save("plain"), "nevus") == ("", "")
    assert suggested(visitor.save("cut", action="biopsy"), "nevus") == ("histology", "")
    number = visitor.save("watched", action="follow up")
    backdate(casebook, number, 365)
    later_visit(visitor, number, BLAND | {"patient": "of watched"}, action="discharge")
    assert (suggested(number, "nevus"), suggested(number, "melanoma")) == (("stable", "12"), ("", "12"))

    for outcome, months, fault in [("nevus", "", "how many months"), ("melanoma", "12", "cannot show")]:
        refused = words(visitor.confirm(number, outcome, basis="stable", months=months))
        assert fault in refused and "Yes, confirm" in refused
    assert "Stable over 12 months" in words(visitor.confirm(number, "nevus", basis="stable", months="12"))


def test_an_admin_corrects_the_basis_alone(admin, staffed):
    number = admin.save("A")
    admin.confirm(number, "nevus", basis="stable", months="6")
    seen, cells = staffed.record(number).version, BLAND | {"patient": "of A"}
    fields = {"id": "A", "outcome": "nevus", "seen": seen, "basis": "histology", "months": "6"}
    assert "Corrected." in words(admin.post(f"/correct-{number}", cells, **fields))
    assert staffed.record(number).basis == Basis("histology")


def test_a_closed_consult_needs_a_reason_and_can_be_reopened_or_get_a_late_result(visitor, casebook):
    number = visitor.save("A", action="follow up")

    def close(reason):
        return words(visitor.agree(visitor.get(f"/close-{number}"), reason=reason))

    assert "Give the reason" in close(" ") and casebook.record(number).waiting
    assert "Closed Did not attend Reopen" in close("Did not attend") and work(visitor)["visit"] == []
    visitor.post(f"/reopen-{number}", seen=casebook.record(number).version)
    assert work(visitor)["visit"] == ["A"]
    close("Did not attend")
    assert "By histology." in words(visitor.confirm(number, "melanoma", basis="histology"))
    assert work(visitor)["cancers"] == ["A"]


def test_a_note_and_a_reason_stay_text_on_every_page(visitor, casebook):
    number = visitor.save("A", action="follow up", note=HOSTILE)
    addresses = ["/work-list", "/consults", *(f"/{page}-{number}" for page in ("record", "edit", "visit"))]
    pages = [*map(visitor.get, addresses), visitor.post("/save", id="", note=HOSTILE)]
    casebook.close("A", HOSTILE)
    for page in (*pages, visitor.get("/consults"), visitor.get(f"/record-{number}")):
        assert HOSTILE in words(page) and "<script>alert" not in page.text
