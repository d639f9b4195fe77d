"""The clinic in the reader's language, while all that is stored and all that programs read stays English."""

import re
import shutil

import pytest
from playwright.sync_api import expect

import casewise
from casewise import Casebook, Condition
from casewise.api.clinic.search import find_cases
from casewise.api.clinic.words import page_names
from casewise.diagnosis.names import Names
from casewise.notices import Notice
from casewise.output.languages import codes, language
from casewise.reading.forms import open_form
from casewise.reading.forms.words import form_text, form_words
from casewise.reading.study import parse_study
from casewise.web.app import create_app
from tests.browser import hosting
from tests.web.tab import BLAND
from tests.web.visitor import PASSWORD, SUSPICIOUS, Visitor, hidden_in, words

CODES = codes()[1:]
FORMS = ["seven-point", "three-point", "breast-ultrasound"]


def reading(casebook, code):
    visitor = Visitor(casebook)
    visitor.client.environ_base["HTTP_ACCEPT_LANGUAGE"] = code
    return visitor


def language_of(response):
    return re.search(r'<html lang="([\w-]+)"', response.text)[1]


def test_the_pages_follow_the_browser_until_the_user_chooses(staffed):
    visitor = Visitor(staffed)
    for asked, given in {
        "": "en",
        "tlh, *;q=0.5": "en",
        "es-MX, en;q=0.8": "es",
        "en-US, es;q=0.9": "en",
        "tlh, ES-419;q=0.9, en;q=0.8": "es",
        "es;q=0": "en",
        "../es, ;;": "en",
    }.items():
        assert language_of(visitor.get("/sign-in", headers={"Accept-Language": asked})) == given, asked
    visitor.client.environ_base["HTTP_ACCEPT_LANGUAGE"] = "es"
    assert language_of(visitor.get("/sign-in?language=nonsense")) == "es"
    assert language_of(visitor.get("/sign-in?language=en")) == "en"
    visitor.sign_in("Ben")
    visitor.client.environ_base["HTTP_ACCEPT_LANGUAGE"] = "en"
    chosen = visitor.get("/cases?page=2&language=es")
    assert (language_of(chosen), chosen.request.full_path) == ("es", "/cases?page=2")
    assert 'href="./cases?page=2&amp;language=en"' in chosen.text
    assert language_of(visitor.get("/no-such-page")) == "es"


@pytest.mark.parametrize("code", CODES)
def test_only_a_translated_page_says_that_a_model_translated_it(casebook, code):
    assert 'class="translated"' in reading(casebook, code).get("/").text
    assert 'class="translated"' not in reading(casebook, "en").get("/").text


@pytest.mark.parametrize("code", CODES)
def test_what_is_stored_and_what_programs_read_is_the_same_in_every_language(tmp_path, code):
    cells = {"asymmetry": "present", "atypical_network": "absent", "blue_white_structures": "absent"}
    empty, kept = casewise.start("three-point", tmp_path / "empty.casewise"), []
    for own in ("en", code):
        casebook = Casebook(shutil.copy(empty.path, tmp_path / f"{own}.casewise"))
        visitor = reading(casebook, own)
        number = visitor.save("A1", cells)
        visitor.post(f"/confirm-{number}", outcome="basal cell carcinoma", sure="yes", seen="1")
        record = casebook.record(number)
        replies = [
            visitor.client.post("/api/diagnose", json={"findings": case}).json
            for case in (cells, {"asymetry": "present"})
        ]
        kept.append([record.cells, record.outcome, record.seen.headline.to_data(), replies])
    assert kept[0] == kept[1] and kept[0][1] == "basal cell carcinoma"
    assert ["headline" in kept[1][3][0], "error" in kept[1][3][1]] == [True, True]


def test_a_saved_answer_on_a_shipped_form_reads_in_each_readers_language(tmp_path):
    casebook = casewise.start("three-point", tmp_path / "unit.casewise")
    cells = {"asymmetry": "present", "atypical_network": "absent", "blue_white_structures": "absent"}
    number = reading(casebook, CODES[0]).save("A1", cells)
    english, spanish = (words(reading(casebook, code).get(f"/record-{number}")) for code in ("en", "es"))
    assert "Low suspicion of skin cancer" in english and "Asymmetry is present" in english
    assert "cáncer de piel" in spanish and "Asimetría" in spanish
    assert not re.search("(?i)skin|asymmetry|suspicion|absent", spanish)


@pytest.mark.parametrize("code", CODES)
@pytest.mark.parametrize("form", FORMS)
def test_no_two_choices_of_a_shipped_form_read_alike(form, code):
    study = open_form(form).study
    names = form_words(study).worded(language(code))
    assert names.findings.keys() >= study.findings.keys() and names.outcomes
    for labels in (names.findings, *names.values.values(), names.outcomes):
        assert len({label.casefold() for label in labels.values()}) == len(labels), labels


def test_the_verdicts_of_a_methods_members_are_translated_too(casebook):
    casebook.refit(method="either", validate=False, jobs=1)
    english, spanish = (reading(casebook, code).answer(SUSPICIOUS) for code in ("en", "es"))
    assert "lid : Suspicious of melanoma" in english and "lid : Sospecha de melanoma" in spanish


def test_a_units_own_words_are_never_translated():
    spanish, shipped = language("es"), open_form("seven-point").study
    lookalike = parse_study(
        'outcome = { column = "diagnosis", positive = ["melanoma"] }\n'
        'findings.pigment_network = { label = "Pigment network", values = ["absent", "atypical"] }'
    )
    names = page_names(lookalike).worded(spanish)
    assert (names.finding("pigment_network"), names.value("pigment_network", "absent")) == (
        "Pigment network",
        "absent",
    )
    assert names.outcome("blue nevus") == "blue nevus" and names.outcome("not melanoma") == "no melanoma"

    reworded = {"label": "Sex", "labels": {"absent": "typical"}, "values": ("absent", "atypical", "flat")}
    entry = shipped.findings["pigment_network"].model_copy(update=reworded)
    study = shipped.model_copy(update={"findings": shipped.findings | {"pigment_network": entry}})
    names = page_names(study).worded(spanish)
    assert (names.finding("pigment_network"), names.finding("sex")) == ("Sex", "Sexo")
    assert [names.value("pigment_network", value) for value in entry.values] == ["typical", "atípico", "flat"]
    assert spanish.shown(form_text("Our own help.")) == "Our own help."


@pytest.mark.parametrize("code", CODES)
def test_a_condition_is_found_as_the_page_prints_it(original, code):
    labels = {"veil": {"absent": "no es veu"}, "site": {"face": "cap o coll", "lower limb": "orella"}}
    names = Names({"veil": "vel blau i blanc"}, labels, {"diameter": "mm"})
    cohort, front = original.cohort(), language(code)
    conditions = [
        *(Condition("diameter", sign, 6.5) for sign in ("<", "<=", ">", ">=", "!=")),
        Condition("diameter", "between", (4.0, 6.5)),
        Condition("atypia", ">=", "mild"),
        *(Condition("veil", sign, "absent") for sign in ("=", "!=")),
        *(Condition("site", "in", ("back", *more)) for more in (["face"], ["face", "lower limb"])),
        Condition("site", "not in", ("back", "lower limb")),
        *(Condition("cell form", sign, "spindle") for sign in ("has", "lacks")),
        Condition("cell form", "=", ("dendritic", "spindle")),
        Condition("cell form", "!=", ()),
        # Catalan shortens "de" before these.
        Condition("site", "!=", "lower limb"),
        Condition("diameter", ">", 1.5),
        Condition("diameter", "between", (1.0, 11.0)),
    ]
    for condition in conditions:
        typed = front.shown(names.condition(condition))
        for keyed in {typed, typed.replace("’", "'")}:
            found = find_cases(cohort, names, keyed, front)
            assert (found.refusal, [*map(front.shown, found.readings)]) == (None, [typed])
            assert found.positions.tolist() == condition.holds(cohort.cases.table).nonzero()[0].tolist() != []
    both = [front.shown(names.condition(condition)) for condition in (conditions[0], conditions[9])]
    found = find_cases(cohort, names, Notice("{words:and}", both).worded(front), front)
    assert [*map(front.shown, found.readings)] == both


@pytest.mark.parametrize(("code", "decimal", "unclear"), [("en", "1.250", "1,250"), ("es", "1,250", "1.250")])
def test_a_number_is_read_with_the_readers_decimal_mark_or_refused(casebook, code, decimal, unclear):
    visitor = reading(casebook, code)
    for id, (typed, meant) in enumerate({"7,5": 7.5, "7.5": 7.5, decimal: 1.25, "0,125": 0.125}.items()):
        number = visitor.save(f"A{id}", SUSPICIOUS | {"diameter": typed})
        assert float(casebook.record(number).cells["diameter"]) == meant
    assert f'value="0{decimal[1]}125"' in visitor.get(f"/edit-{number}").text
    answer = visitor.post("/answer", SUSPICIOUS | {"diameter": unclear})
    assert f"'{unclear}'" in answer.json["notes"]["diameter"]
    refused = visitor.post("/save", SUSPICIOUS | {"diameter": unclear, "patient": "B"}, id="B")
    assert refused.status_code == 400 and f'value="{unclear}"' in refused.text


def test_a_forms_word_that_is_typed_in_its_translation_is_that_word(tmp_path):
    casebook = casewise.start("three-point", tmp_path / "unit.casewise")
    visitor = reading(casebook, "es")
    number = visitor.save("A1", {"asymmetry": "present"})
    visitor.agree(visitor.post(f"/confirm-{number}", new_outcome="Carcinoma basocelular"), sure="yes")
    record = casebook.record(number)
    assert (record.outcome, record.truth) == ("basal cell carcinoma", "skin cancer")
    casebook.accounts.add("Ada", "admin", PASSWORD)
    visitor.reload()
    visitor.sign_in("Ada")
    asked = visitor.get(f"/correct-{number}")
    assert 'name="outcome" value="carcinoma basocelular"' in asked.text
    visitor.post(asked.request.path, record.cells, **hidden_in(asked), id="A1", outcome="carcinoma escamoso")
    assert casebook.record(number).outcome == "squamous cell carcinoma"
    assert visitor.post("/add-value", finding="asymmetry", value="Ausente", sure="Ausente").status_code == 400


def test_english_is_one_tap_away_and_the_consult_stays_filled_in(casebook, new_tab):
    with hosting(create_app(casebook.path)) as address:
        tab = new_tab(address, width=360, locale="es-ES")
        expect(tab.page.locator(".consult.live")).to_be_visible()
        findings = BLAND | {"diameter": "3,5"}
        tab.enter(findings)
        tab.name("A1")
        expect(tab.headline).to_contain_text("ospecha")
        tab.follow("English")
        expect(tab.headline).to_contain_text("Low suspicion")
        tab.has(findings, "A1")
