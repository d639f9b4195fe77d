import re
import sqlite3
from itertools import combinations

import pandas as pd
import pytest

from casewise.api.clinic import adviser
from casewise.diagnosis import wording
from casewise.reading.sheet import Sheet
from casewise.web.guards import CLIENT_LEFT
from tests.clinic import checklist_study, consults_in, ids_in, new_cases, quick_casebook
from tests.support import STUDY, lesion_sheet, write_study
from tests.web.visitor import BLAND, SUSPICIOUS, Visitor, markup, words

pytestmark = pytest.mark.filterwarnings("ignore::casewise.CasewiseWarning")

PLAIN = BLAND | {"site": "back", "cell form": ["dendritic"]}


def diagnosis_of(casebook, findings):
    return casebook.diagnose(pd.DataFrame([dict.fromkeys(casebook.study.findings) | findings]))[0]


def test_starts_with_nothing_assessed_and_names_what_to_assess_first(casebook):
    page = Visitor(casebook).client.get("/")
    assert re.findall(r'value="([^"]*)" checked', page.text) == [""] * 6  # five findings, and the action
    assert f"Assess first {diagnosis_of(casebook, {}).worth_assessing[0]}" in words(page)
    assert words(page).count("not a certified medical device") == 1


@pytest.mark.parametrize(
    ("findings", "headline"), [(SUSPICIOUS, "Suspicious of"), (BLAND, "Low suspicion of")]
)
def test_shows_the_casebooks_own_diagnosis(casebook, findings, headline):
    response, diagnosis = Visitor(casebook).post("/answer", findings), diagnosis_of(casebook, findings)
    shown = words(response)
    assert f"{headline} melanoma" in diagnosis.headline and diagnosis.headline in shown
    for sentence in (
        wording.risk_sentence(diagnosis),
        *wording.reasons(diagnosis),
        *wording.basis(diagnosis),
    ):
        assert sentence in shown
    assert len(re.findall(r'r="3.6" class="filled"', markup(response))) == round(diagnosis.risk * 100)
    assert diagnosis.precedents[0].id in shown
    assert f"Validated sensitivity {casebook.revisions()[0].figures['sensitivity']['value']:.0%}" in shown


def test_a_click_opens_the_file_once_and_builds_no_table(casebook, monkeypatch):
    visitor, opened, connect = Visitor(casebook), [], sqlite3.connect
    monkeypatch.setattr(
        sqlite3, "connect", lambda *given, **more: opened.append(1) or connect(*given, **more)
    )
    monkeypatch.setattr(Sheet, "__init__", None)
    assert "Suspicious of melanoma" in words(visitor.post("/answer", SUSPICIOUS))
    assert len(opened) == 1


def test_an_answer_that_nobody_waits_for_is_given_up(casebook):
    visitor = Visitor(casebook)
    statuses = [
        visitor.client.post(
            "/answer", data={"cell:veil": "absent"}, environ_base={CLIENT_LEFT: has_left}
        ).status_code
        for has_left in (lambda: True, lambda: False)
    ]
    assert statuses == [408, 200]


def test_marks_exactly_the_differences_from_each_precedent(casebook):
    findings = {"streaks": "irregular", "veil": "absent", "site": "face", "atypia": "severe"}
    table = re.search(
        r'(?s)class="card precedents".*?</table>', markup(Visitor(casebook).post("/answer", findings))
    )[0]
    past = lesion_sheet(0, 120).set_index("lesion").loc[re.findall(r">(L\d{4})<", table)]
    assert set(past.histology) == {"melanoma", "nevus"}
    for name, own in findings.items():
        row = re.search(rf'(?s)<th scope="row">{name}</th>.*?</tr>', table)[0]
        marked = ["differs" in cell for cell in row.split("<td")[2:]]
        assert marked == [pd.notna(value) and value != own for value in past[name]]


def test_the_checklist_score_is_a_range_until_its_findings_are_known(casebook):
    visitor = Visitor(casebook)
    assert "Open until more is assessed score 2 to 5" in visitor.answer({"veil": "present"})
    assert re.search(r"Learned score card .* score \d+ to \d+, cut-off \d+", visitor.answer({"site": "back"}))
    assert "Suspicious of melanoma score 5 " in visitor.answer(SUSPICIOUS)


def test_a_number_is_read_as_in_a_table_or_named(casebook):
    visitor = Visitor(casebook)
    assert visitor.answer({"diameter": " 7,5"}).endswith(
        visitor.answer({"diameter": "7.5"}).split("UTC", 1)[1]
    )
    refused = visitor.post("/answer", {"diameter": "wide"})
    assert "No answer diameter: 'wide' is not a number" in words(refused)
    assert "not a number" in refused.json["notes"]["diameter"]


def test_a_low_answer_with_a_caution_is_not_green_and_the_field_has_the_caution(casebook):
    visitor, complete = Visitor(casebook), PLAIN
    assert "verdict calm" in markup(visitor.post("/answer", complete))
    doubtful = visitor.post("/answer", complete | {"diameter": "-3"})
    assert "verdict caution" in markup(doubtful)
    assert [*doubtful.json["notes"]] == ["diameter"]


def verdict_box(response):
    return re.search(r'(?s)<section class="card verdict.*?</section>', markup(response))[0]


def test_a_plain_low_answer_is_short_and_the_technical_words_are_folded(casebook):
    response = Visitor(casebook).post("/answer", PLAIN)
    assert len(re.sub("<[^>]*>", " ", verdict_box(response)).split()) <= 45
    unfolded = re.sub(r"(?s)<details.*?</details>|<[^>]*>", " ", markup(response))
    for word in ("log odds", "logistic", "precedent", "knn"):
        assert word in words(response) and word not in unfolded
    assert "It aims to find at least 85 in 100 cases of melanoma" in unfolded


def test_a_change_has_the_colour_and_the_words_that_it_really_gives(casebook):
    visitor, seen = Visitor(casebook), set()
    ask = visitor.app.extensions["served"].adviser().answer
    cases = lesion_sheet(5, 20).dropna()[[*PLAIN]].astype(str).to_dict("records")
    plain = PLAIN | {"cell form": "dendritic"}
    halves = [plain | dict.fromkeys(gaps, "") for gaps in combinations(plain, 4)]
    for cells in cases + halves:
        for change, verdict in ask(cells).reversals:
            value = ";".join(change.value) if isinstance(change.value, tuple) else str(change.value)
            given = ask(cells | {change.finding: value or "none"}).verdict
            assert verdict.tone == given.tone and str(given.words).startswith(str(verdict.words))
            seen.add(verdict.tone)
    assert seen >= {"calm", "caution", "alarm"}


def test_no_other_opinion_clears_a_half_filled_form(casebook):
    others = re.search("Other opinions.*Model Revision", Visitor(casebook).answer({"site": "back"}))[0]
    assert "Low suspicion" not in others and "Open until more is assessed" in others


def test_in_a_hurry_the_verdict_comes_without_slow_reversals(casebook, monkeypatch):
    monkeypatch.setattr(adviser, "PATIENCE", -1)
    visitor = Visitor(casebook)
    first, whole = visitor.post("/answer", BLAND, hurry=""), visitor.post("/answer", BLAND)
    assert (first.json["whole"], whole.json["whole"]) == (False, True)
    assert "Working this out" in words(first) and "Working this out" not in words(whole)
    assert verdict_box(first).split("</h2>")[0] == verdict_box(whole).split("</h2>")[0]


def test_a_case_of_which_little_is_known_is_neutral_and_names_what_to_assess(casebook):
    response = Visitor(casebook).post("/answer", {"site": "back"})
    assert "verdict none" in markup(response)
    assert re.search("too little is known.* rests on 1 of 6 findings.* Assess next [a-z]", words(response))


def test_labels_units_and_a_decimal_comma(tmp_path):
    study = write_study(tmp_path, n=60)
    veil = 'veil = { kind = "symbol", label = "Blue veil", labels = { present = "seen", absent = "unseen" } }'
    text = STUDY.replace('veil = "symbol"', veil).replace('"number"', '{ kind = "number", unit = "mm" }')
    study.write_text('decimal = ","\n' + text)
    lesion_sheet(0, 60).to_csv(tmp_path / "lesions.csv", index=False, sep=";", decimal=",")
    casebook = quick_casebook(study)
    visitor, cells = Visitor(casebook), {"veil": "present", "diameter": "7,125"}
    assert "Blue veil not assessed unseen seen" in words(visitor.get("/"))
    assert "Blue veil: seen ; diameter: 7.125 mm" in visitor.answer(cells)
    number = visitor.save("new", cells)
    assert "Blue veil seen" in words(visitor.get(f"/record-{number}"))
    assert casebook.record(number).cells["veil"] == "present"
    assert "Blue veil is seen" in words(visitor.post("/cases", words="blue veil = seen"))


def test_a_set_can_be_assessed_with_none_present(casebook):
    visitor = Visitor(casebook)
    assert "cell form: none" in visitor.answer({"cell form": ";"})
    number = visitor.save("new", {"cell form": ";", "veil": "absent"})
    assert 'value=";" checked' in visitor.get(f"/edit-{number}").text
    visitor.confirm(number, "nevus")
    assert casebook.cohort().cases.table["cell form"].value(120) == ()


def test_one_patient_does_not_fill_both_places(tmp_path):
    study, table = write_study(tmp_path, n=40), lesion_sheet(0, 40)
    pd.concat([table, table.assign(lesion=table.lesion + "b")]).to_csv(tmp_path / "lesions.csv", index=False)
    shown = markup(Visitor(quick_casebook(study, method="knn")).post("/answer", SUSPICIOUS))
    assert len(set(re.findall(r">(L\d{4})b?<", shown))) == 4


def test_a_tick_column_that_is_not_assessed_is_unknown_not_blank(tmp_path):
    study = write_study(tmp_path, n=40)
    study.write_text(STUDY.replace('veil = "symbol"', 'veil = { kind = "symbol", blank = "absent" }'))
    casebook = quick_casebook(study)
    visitor = Visitor(casebook)
    assert "No opinion yet" in visitor.answer({})
    visitor.confirm(visitor.save("new", {"streaks": "regular"}), "nevus")
    assert casebook.cohort().cases.table["veil"].value(40) is None


@pytest.mark.parametrize("method", ["knn", "either", "theory", "c45", "logistic"])
def test_any_method_is_shown_with_cases_of_both_outcomes(casebook, method):
    casebook.refit(method=method, validate=False)
    visitor = Visitor(casebook)
    shown = visitor.answer(SUSPICIOUS)
    assert "melanoma not melanoma This case L" in shown
    assert "Not validated" in shown
    assert visitor.client.get("/rules").status_code == 200


def test_several_classes_and_no_ids(tmp_path):
    study = STUDY.replace('name = "melanoma"\npositive = ["melanoma*"]\n', "").replace('id = "lesion"\n', "")
    (tmp_path / "study.toml").write_text(study)
    table = lesion_sheet(0, 90).assign(histology=["a", "b", "c"] * 30)
    table.assign(site=table.histology + " site").to_csv(tmp_path / "lesions.csv", index=False)
    casebook = quick_casebook(tmp_path / "study.toml")
    visitor = Visitor(casebook)
    assert re.search("Most like b .*Likeliest outcomes b ", visitor.answer({"site": "b site"}))
    casebook.set_mode("call first")
    visitor.confirm(casebook.save("Tuesday 3", {"site": "b site"}, "c").number, "b")
    assert re.search("casewise 1 of 1 .* Unaided calls 0 of 1", words(visitor.get("/track-record")))
    assert len(ids_in(casebook)) == 91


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
    visitor.save("waiting")
    before, response = casebook.path.read_bytes(), visitor.post("/save", cells | {"patient": "P1"}, id=id)
    assert (response.status_code, casebook.path.read_bytes()) == (400, before)
    assert message in words(response)
    assert ('value="irregular" checked' in response.text) == bool(cells)


@pytest.mark.parametrize(
    ("details", "doubt"),
    [({}, "patient: It is blank"), ({"patient": "P1", "call": "excize"}, "Did you mean 'excise'?")],
)
def test_a_likely_slip_in_the_details_is_asked_about_once(casebook, details, doubt):
    visitor = Visitor(casebook)
    asked = visitor.post("/save", BLAND | details, id="new")
    assert doubt in words(asked)
    agreed = re.search(r'name="agreed" value="(\w+)"', asked.text)[1]
    visitor.post("/save", BLAND | details | {"call": "wacth"}, id="new", agreed=agreed)
    assert not consults_in(casebook)
    assert "Saved new" in words(visitor.post("/save", BLAND | details, id="new", agreed=agreed))


def test_a_slip_among_many_subgroups_is_asked_about_too(tmp_path):
    study = write_study(tmp_path, n=40)
    study.write_text(STUDY.replace('["site"]', '["ward"]'))
    table = lesion_sheet(0, 40).assign(
        ward=[f"{wing} {floor}" for wing in ("north", "south") for floor in range(10)] * 2
    )
    table.to_csv(tmp_path / "lesions.csv", index=False)
    asked = Visitor(quick_casebook(study)).post(
        "/save", BLAND | {"patient": "P1", "ward": "nroth 3"}, id="new"
    )
    assert "ward: No case has 'nroth 3'" in words(asked)


def test_a_checklist_that_the_model_builds_on_shows_its_share(tmp_path):
    study = checklist_study(tmp_path, more='[methods.precedent]\nbuilds_on = ["checklist"]')
    shown = Visitor(quick_casebook(study, method="precedent")).answer(SUSPICIOUS)
    assert re.search(r"Why .* checklist scores 5.* What would change", shown)


def test_a_form_of_another_study_gets_no_answer(casebook):
    assert Visitor(casebook).post("/answer", BLAND, form="other").json == {"reload": True}


def test_sees_what_others_add_refit_and_erase(casebook):
    visitor = Visitor(casebook)
    assert "120 cases" in words(visitor.client.get("/cases"))
    casebook.add(new_cases())
    assert "125 cases" in words(visitor.client.get("/cases"))
    casebook.use(casebook.refit(method="knn", validate=False).number)
    assert "Revision 2" in visitor.answer(BLAND)
    assert "The model changed" in words(visitor.post("/save", BLAND | {"patient": "P1"}, id="new"))

    casebook.add(new_cases(1, "withdrawn").assign(site="ear"))
    casebook.refit(validate=False)
    assert "withdrawn0" in visitor.answer({"site": "ear"})
    casebook.erase("withdrawn0")
    assert "withdrawn0" not in visitor.answer({"site": "ear"}) + words(visitor.client.get("/cases"))


def test_none_present_is_the_tables_own_word_for_it(tmp_path):
    table = lesion_sheet(0, 60).assign(**{"cell form": ["No", "round", "round;spindle"] * 20})
    table.to_csv(tmp_path / "lesions.csv", index=False)
    (tmp_path / "study.toml").write_text(STUDY)
    visitor = Visitor(quick_casebook(tmp_path / "study.toml"))
    page = visitor.get("/").text
    assert re.findall(r'name="cell:cell form" value="([^"]*)"', page) == ["", "No", "round", "spindle"]
    assert re.search(r'value="No".*none present', page)
    assert 'value="No" checked' in visitor.get(f"/edit-{visitor.save('new', {'cell form': 'no'})}").text
