import re

import pandas as pd
import pytest

from casewise.diagnosis import wording
from tests.clinic import ids_in, new_cases, quick_casebook
from tests.support import STUDY, lesion_sheet, write_study
from tests.web.visitor import BLAND, SUSPICIOUS, Visitor, words

pytestmark = pytest.mark.filterwarnings("ignore::casewise.CasewiseWarning")


def diagnosis_of(casebook, findings):
    return casebook.diagnose(pd.DataFrame([dict.fromkeys(casebook.study.findings) | findings]))[0]


def test_starts_with_nothing_assessed_and_names_what_to_assess_first(casebook):
    page = Visitor(casebook).client.get("/")
    assert re.findall(r'value="([^"]*)" checked', page.text) == [""] * 5
    assert f"Assess first {diagnosis_of(casebook, {}).worth_assessing[0]}" in words(page)
    assert words(page).count("not a certified medical device") == 1


@pytest.mark.parametrize(
    ("findings", "headline"), [(SUSPICIOUS, "Suspicious of"), (BLAND, "Low suspicion of")]
)
def test_shows_the_casebooks_own_diagnosis(casebook, findings, headline):
    response, diagnosis = Visitor(casebook).post("/answer", findings), diagnosis_of(casebook, findings)
    shown = words(response)
    assert f"not assessed. {headline} melanoma {wording.in_hundred(diagnosis.risk)}" in shown
    for sentence in (wording.risk_sentence(diagnosis), *wording.reasons(diagnosis)):
        assert sentence in shown
    assert len(re.findall(r'r="3.6" class="filled"', response.text)) == round(diagnosis.risk * 100)
    assert diagnosis.precedents[0].id in shown
    assert diagnosis.contrast.id in shown
    assert f"Validated sensitivity {casebook.revisions()[0].figures['sensitivity']['value']:.0%}" in shown


def test_marks_exactly_the_differences_from_each_precedent(casebook):
    findings = {"streaks": "irregular", "veil": "absent", "site": "face", "atypia": "severe"}
    table = re.search(
        r'(?s)class="card precedents".*?</table>', Visitor(casebook).post("/answer", findings).text
    )[0]
    past = lesion_sheet(0, 120).set_index("lesion").loc[re.findall(r"L\d{4}", table)]
    assert set(past.histology) == {"melanoma", "nevus"}
    for name, own in findings.items():
        row = re.search(rf'(?s)<th scope="row">{name}</th>.*?</tr>', table)[0]
        marked = ["differs" in cell for cell in row.split("<td")[2:]]
        assert marked == [pd.notna(value) and value != own for value in past[name]]


def test_the_checklist_score_is_a_range_until_its_findings_are_known(casebook):
    visitor = Visitor(casebook)
    assert "Undecided score 2 to 5" in visitor.answer({"veil": "present"})
    assert "Suspicious of melanoma score 5 " in visitor.answer(SUSPICIOUS)


def test_a_number_is_read_as_in_a_table_or_named(casebook):
    visitor = Visitor(casebook)
    assert visitor.answer({"diameter": " 7,5"}) == visitor.answer({"diameter": "7.5"})
    assert "No answer diameter: '7 mm' is not a number" in visitor.answer({"diameter": "7 mm"})
    assert "unlike any on file" in visitor.answer({"diameter": "700"})


def test_a_tick_column_that_is_not_assessed_is_unknown_not_blank(tmp_path):
    study = write_study(tmp_path, n=40)
    study.write_text(STUDY.replace('veil = "symbol"', 'veil = { kind = "symbol", blank = "absent" }'))
    casebook = quick_casebook(study)
    visitor = Visitor(casebook)
    assert "No opinion yet" in visitor.answer({})
    visitor.post("/save", {"streaks": "regular"}, id="new")
    visitor.post("/confirm", consult=1, outcome="nevus")
    assert casebook.cohort().cases.table["veil"].value(40) is None


@pytest.mark.parametrize("method", ["knn", "either", "theory", "c45", "logistic"])
def test_any_method_is_shown_with_cases_of_both_outcomes(casebook, method):
    casebook.refit(method=method, validate=False)
    visitor = Visitor(casebook)
    shown = visitor.answer(SUSPICIOUS)
    assert "This case melanoma not melanoma L" in shown
    assert "Not validated" in shown
    assert visitor.client.get("/rules").status_code == 200


def test_several_classes_and_no_ids(tmp_path):
    study = STUDY.replace('name = "melanoma"\npositive = ["melanoma*"]\n', "").replace('id = "lesion"\n', "")
    (tmp_path / "study.toml").write_text(study)
    table = lesion_sheet(0, 90).assign(histology=["a", "b", "c"] * 30)
    table.assign(site=table.histology + " site").to_csv(tmp_path / "lesions.csv", index=False)
    casebook = quick_casebook(tmp_path / "study.toml")
    visitor = Visitor(casebook)
    assert "Most like b b 100 in 100" in visitor.answer({"site": "b site"})
    visitor.post("/save", {"site": "b site"}, id="Tuesday 3", own_call="c")
    assert "casewise 1 of 1" in words(visitor.post("/confirm", consult=1, outcome="b"))
    assert ids_in(casebook)[-1] == "91"


def test_the_track_record_counts_confirmed_consults_and_follows_corrections(casebook):
    visitor = Visitor(casebook)
    for number, (findings, own_call, outcome) in enumerate(
        [(SUSPICIOUS, "melanoma", "melanoma"), (BLAND, "melanoma", "melanoma"), (BLAND, "", "nevus")], 1
    ):
        visitor.post("/save", findings, id=f"N{number}", own_call=own_call)
        visitor.post("/confirm", consult=number, outcome=outcome)
    shown = words(visitor.post("/save", SUSPICIOUS, id="still waiting"))
    assert re.findall(r"\d of \d", shown) == ["1 of 2", "1 of 1", "2 of 3", "2 of 2", "2 of 2"]
    assert shown.count("missed") == 1
    casebook.correct("N2", {"histology": "nevus"})
    assert "missed" not in words(visitor.client.get("/consults"))


@pytest.mark.parametrize(
    ("cells", "id", "message"),
    [
        (SUSPICIOUS, " ", "Give the consult an id"),
        (SUSPICIOUS, "l0001", "already a confirmed case"),
        (SUSPICIOUS, "waiting", "already awaits"),
        (SUSPICIOUS | {"diameter": "wide"}, "new", "not a number"),
        ({}, "new", "No finding is assessed"),
    ],
)
def test_a_refused_save_keeps_the_form_as_it_was(casebook, cells, id, message):
    visitor = Visitor(casebook)
    visitor.post("/save", BLAND, id="waiting")
    before, response = casebook.path.read_bytes(), visitor.post("/save", cells, id=id)
    assert (response.status_code, casebook.path.read_bytes()) == (400, before)
    assert message in words(response)
    assert ('value="irregular" checked' in response.text) == bool(cells)


def test_a_consult_is_confirmed_once_or_discarded_without_trace(casebook):
    visitor = Visitor(casebook)
    for id in ("kept", "mistaken"):
        visitor.post("/save", BLAND, id=id)
    outcomes = ("melanma", "nevus", "nevus")
    assert [visitor.post("/confirm", consult=1, outcome=o).status_code for o in outcomes] == [400, 200, 400]
    assert [visitor.post("/discard", consult=number).status_code for number in (1, 2)] == [400, 200]
    assert ids_in(casebook)[120:] == ["kept"]
    assert b"mistaken" not in casebook.path.read_bytes()


def test_sees_what_others_add_refit_and_erase(casebook):
    visitor = Visitor(casebook)
    assert "120 cases" in words(visitor.client.get("/cases"))
    casebook.add(new_cases())
    assert "125 cases" in words(visitor.client.get("/cases"))
    casebook.use(casebook.refit(method="knn", validate=False).number)
    assert "Revision 2" in visitor.answer(BLAND)
    assert "The model changed" in words(visitor.post("/save", BLAND, id="new"))

    casebook.add(new_cases(1, "withdrawn").assign(site="ear"))
    casebook.refit(validate=False)
    assert "withdrawn0" in visitor.answer({"site": "ear"})
    casebook.erase("withdrawn0")
    assert "withdrawn0" not in visitor.answer({"site": "ear"}) + words(visitor.client.get("/cases"))


@pytest.mark.parametrize(
    ("typed", "query"),
    [
        ("l0007", "lesion == 'L0007'"),
        ("regular", "streaks == 'regular'"),
        ("Veil = present, lower limb", "veil == 'present' and site == 'lower limb'"),
        ("histology = not melanoma", "histology == 'nevus'"),
        ("cell_form = spindle", "`cell form`.str.contains('spindle', na=False)"),
        ("%' (", "lesion == ''"),
    ],
)
def test_searching_the_cases(casebook, typed, query):
    visitor = Visitor(casebook)
    pages = "".join(visitor.post("/cases", words=typed, page=page).text for page in (1, 2, 3))
    assert set(re.findall(r"L\d{4}", pages)) == set(lesion_sheet(0, 120).query(query).lesion)


def test_the_rules_counts_can_be_recounted(casebook):
    visitor, table = Visitor(casebook), lesion_sheet(0, 120)
    found = visitor.post("/rules", words="veil = present").text
    rows = re.findall(r"(?s)<ul>(.*?)</ul>.*?</svg>(\w+).*?<b>(\d+) of (\d+)</b>", found)
    assert all("veil is present" in row[0] for row in rows)
    symbolic = [row for row in rows if not re.search("diameter|cell form|is not|is at|is under| or ", row[0])]
    assert symbolic
    for conditions, verdict, hits, total in symbolic:
        met = table.query(
            " and ".join(f"{a} == '{b}'" for a, b in re.findall(r"<li>(\w+) is (.*?)<", conditions))
        )
        assert (int(hits), int(total)) == (
            ((met.histology == "melanoma") == (verdict == "Suspicious")).sum(),
            len(met),
        )
    assert "2 points if streaks" in found
