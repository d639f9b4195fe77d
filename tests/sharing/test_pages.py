"""The calculator in Chromium, and the admin's page."""

import html
import re
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from benchmarks.sharing.calculator import differences, random_forms
from casewise import share
from casewise.api.clinic.sharing.calculator import calculator
from casewise.methods.core.aim import Aim
from casewise.methods.precedent.shared.document import parse_shared, read_shared
from casewise.notices import Notice
from casewise.output.languages import codes, language
from casewise.output.pages import NOTICE
from casewise.sharing.making import Release, fitted_alone
from tests.browser import accessibility_faults, scrolls_sideways
from tests.sharing.units import DECLARING, MARKUP, cohort_of, wide_cohort
from tests.support import lesion_sheet, run
from tests.web.visitor import PASSWORD, Visitor, hidden_in, words

pytestmark = pytest.mark.filterwarnings("ignore::casewise.CasewiseWarning")


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a file's calculator on a phone, where it must ask for nothing and log no fault."""
    page, seen = browser.new_page(viewport={"width": 375, "height": 740}), []
    page.on("request", lambda request: request.url.endswith("calculator.html") or seen.append(request.url))
    page.on("console", lambda message: seen.append(message.text))
    page.on("pageerror", seen.append)

    def open_page(file, code="en"):
        (tmp_path / "calculator.html").write_text(calculator(file, language(code)), encoding="utf-8")
        page.goto((tmp_path / "calculator.html").as_uri())
        return page

    yield open_page
    page.close()
    assert seen == []


def file_of(cohort, aim, **changes):
    return replace(Release.of(cohort, fitted_alone(cohort, aim), MARKUP, MARKUP), **changes).file()


@pytest.mark.parametrize("kind", ["rare values", "declared, with review", "low aim", "wide"])
def test_the_calculator_equals_python(kind, opened, shared):
    file = {
        "rare values": lambda: read_shared(shared),
        "declared, with review": lambda: file_of(
            cohort_of(lesion_sheet(1, 300), DECLARING), Aim(0.97, review=0.95), prevalence=0.03
        ),
        "low aim": lambda: file_of(cohort_of(lesion_sheet(2, 200)), Aim(0.6)),
        "wide": lambda: file_of(wide_cohort(400, 46), Aim()),
    }[kind]()
    unlike, met = differences(opened(file), file, [*random_forms(file, 60 if kind == "wide" else 250)])
    assert unlike == []
    assert len(met) >= 3


def test_a_clinician_fills_it_in_on_a_phone(opened):
    page = opened(file_of(cohort_of(lesion_sheet(1, 300), DECLARING), Aim()))
    headline, diameter = page.locator("#answer .headline"), page.get_by_label("diameter")
    expect(headline).to_have_text("No opinion yet")
    expect(page.locator("footer")).to_have_text(NOTICE)
    expect(page.locator("#about")).to_contain_text(f"{MARKUP} made this model")
    expect(page.locator("#about")).to_contain_text("It has not been validated")
    assert "default-src 'none'" in page.locator("meta[http-equiv]").get_attribute("content")
    page.get_by_role("group", name=MARKUP).get_by_label("present").check()
    page.get_by_label("irregular").check()
    page.get_by_label("roundish").check()
    diameter.fill("12,5")
    expect(page.locator("#glance")).to_contain_text("Suspicious of melanoma")
    expect(page.locator(".why")).to_contain_text(f"{MARKUP}: present")
    assert not page.get_by_role("group", name="cell form").get_by_label("not assessed").is_checked()
    assert page.locator("img").count() == 0
    assert not scrolls_sideways(page)
    assert accessibility_faults(page) == []
    for unclear in ("1,250", "12 cm", "1e3"):
        diameter.fill(unclear)
        expect(headline).to_have_text("No answer")
    page.get_by_role("button", name="New case").click()
    expect(headline).to_have_text("No opinion yet")


@pytest.mark.parametrize("code", codes()[1:])
def test_a_translated_calculator_answers_as_the_pages_do_and_has_english_a_tap_away(opened, code):
    file = file_of(cohort_of(lesion_sheet(1, 300), DECLARING), Aim())
    page, front = opened(file, code), language(code)
    headline, diameter = page.locator("#answer .headline"), page.get_by_label("diameter")
    page.get_by_role("group", name=MARKUP).get_by_label("present").check()
    page.get_by_label("irregular").check()
    diameter.fill("1.250")
    expect(headline).to_have_text(Notice("No answer").worded(front))
    diameter.fill("12,500")
    suspicious = Notice("verdict-suspicious", "melanoma")
    expect(headline).to_have_text(suspicious.worded(front))
    expect(page.locator(".basis")).to_have_text(
        Notice("The answer rests on {known:,} of {count} {finding|findings}.", 3, len(file.order)).worded(
            front
        )
    )
    expect(page.locator("footer .translated")).to_be_visible()
    assert not re.search(r"\b(the|of|in|is|and|not)\b", page.locator("body").inner_text())
    assert not scrolls_sideways(page) and accessibility_faults(page) == []
    diameter.fill("12,5")
    risk = re.findall(r"\d+", page.locator(".risk").inner_text())

    page.get_by_role("button", name="English").click()
    expect(headline).to_have_text(str(suspicious))
    expect(page.locator("html")).to_have_attribute("lang", "en")
    assert re.findall(r"\d+", page.locator(".risk").inner_text())[0] == risk[0]
    page.get_by_role("button", name=front.name).click()
    expect(diameter).to_have_value("12,5")
    expect(headline).to_have_text(suspicious.worded(front))


def test_a_script_changes_a_word_before_a_vowel_as_python_does(opened):
    study = DECLARING.replace('unit = "mm"', 'unit = "mm", label = "Amplada"')
    page = opened(file_of(cohort_of(lesion_sheet(1, 300), study), Aim()), "ca")
    page.get_by_label("Amplada").fill("gran")
    expect(page.locator("#answer")).to_contain_text("El valor d’Amplada ha de ser")


def test_the_language_is_the_calculators_alone_and_a_wrong_one_writes_nothing(casebook, tmp_path):
    arguments = ["share", casebook.path, "--out", tmp_path / "out", "--yes", "--language"]
    refused = run(*arguments, "klingon")
    assert refused.exit_code != 0 and "There is no language 'klingon'" in refused.output
    assert not (tmp_path / "out").exists()
    assert "What stays behind" in run(*arguments, "es").output
    share(casebook, tmp_path / "english")
    assert '<html lang="es">' in (tmp_path / "out" / "calculator.html").read_text(encoding="utf-8")
    assert len({(tmp_path / name / "model.json").read_bytes() for name in ("out", "english")}) == 1


def test_an_admin_sees_what_leaves_and_downloads_it_until_a_patient_is_erased(casebook):
    casebook.accounts.add("Ada", "admin", PASSWORD)
    admin = Visitor(casebook)
    admin.sign_in("Ada")
    served = admin.app.extensions["served"]
    try:
        shown = admin.get("/share")
        assert "What stays behind" in words(shown)
        assert admin.get("/download-shared?file=model.json").status_code == 404
        assert admin.post("/make-shared", made_by="Us", revision="another").status_code == 400
        admin.post(
            "/make-shared", **hidden_in(shown), made_by="St <i>Mary</i>", population="Adults.", language="es"
        )
        assert served.runner.wait("share", 120).state == "done"
        assert "Download calculator.html" in words(admin.get("/share"))
        assert parse_shared(admin.get("/download-shared?file=model.json").text).about.population == "Adults."
        assert html.escape("St <i>Mary</i>") in admin.get("/download-shared?file=calculator.html").text
        assert '<html lang="es">' in admin.get("/download-shared?file=calculator.html").text
        assert not [*casebook.path.parent.rglob("model.json")]

        casebook.erase("L0100", jobs=1)
        assert admin.get("/download-shared?file=model.json").status_code == 400
        assert "Download" not in words(admin.get("/share"))
    finally:
        served.close()
