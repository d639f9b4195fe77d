"""The real command, in headless Chromium."""

import re
import shutil

import pytest
from playwright.sync_api import expect
from sklearn.datasets import load_breast_cancer

from casewise import Casebook
from tests.browser import running
from tests.clinic import ids_in, quick_casebook


def serving(path):
    return running("serve", path, "--port", "0")


@pytest.fixture(scope="module")
def served(original, tmp_path_factory):
    casebook = Casebook(shutil.copy(original.path, tmp_path_factory.mktemp("served")))
    with serving(casebook.path) as server:
        yield casebook, server.address


@pytest.fixture
def page(browser, served):
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    page.goto(served[1])
    yield page
    page.close()


def choose(page, finding, value):
    page.get_by_role("group", name=finding).get_by_label(value, exact=True).click()


def settled(page):
    expect(page.locator("#answer:not([aria-busy])")).to_be_visible()


def test_consult_save_confirm_and_find_the_new_case(page, served):
    casebook, address = served
    addresses, complaints = [], []
    page.on("request", lambda request: addresses.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))  # a breach of the CSP shows here
    page.on("pageerror", complaints.append)
    page.reload()
    expect(page.locator(".headline")).to_have_text("No opinion yet")
    choose(page, "streaks", "absent")
    choose(page, "veil", "absent")
    choose(page, "atypia", "none")
    page.get_by_label("diameter").fill("2,5")
    expect(page.locator(".headline")).to_have_text("Low suspicion of melanoma")
    choose(page, "streaks", "irregular")
    choose(page, "veil", "present")
    page.get_by_label("diameter").fill("13,5")
    choose(page, "cell form", "spindle")
    choose(page, "cell form", "dendritic")
    expect(page.locator(".headline")).to_have_text("Suspicious of melanoma")

    page.get_by_label("lesion").fill("Z-2041")
    page.get_by_label("Your own call").select_option("melanoma")
    page.get_by_role("button", name="Save").click()
    page.get_by_label("Outcome of Z-2041").select_option("melanoma")
    page.get_by_role("button", name="Confirm").click()
    expect(page.get_by_role("row", name="casewise")).to_contain_text("1 of 1")

    page.get_by_role("link", name="Cases").click()
    page.get_by_role("searchbox").fill("z-2041")
    page.get_by_role("button", name="Search").click()
    expect(page.get_by_role("heading")).to_have_text("1 case found")
    expect(page.locator("tbody tr")).to_contain_text(re.compile("Z-2041melanoma.*13.5dendritic;spindle"))
    assert ids_in(casebook)[-1] == "Z-2041"
    assert all(re.fullmatch(rf"{address}[a-z./]*", url) for url in addresses)
    assert complaints == []


def test_works_by_keyboard_alone(page):
    page.get_by_role("link", name="New case").focus()
    for key in ("Tab", "ArrowRight", "ArrowRight", "Tab", "ArrowLeft", "Tab", "Tab", "Tab", "9", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".findings-given")).to_contain_text("streaks: irregular; veil: present; diameter: 9.")
    link = page.locator(".next a").first
    target = link.get_attribute("href")
    link.press("Enter")
    expect(page.locator(f"{target} input").first).to_be_focused()


def test_not_assessed_and_a_sets_members_exclude_each_other(page):
    unassessed = page.get_by_role("group", name="cell form").get_by_label("not assessed")
    choose(page, "cell form", "spindle")
    expect(unassessed).not_to_be_checked()
    unassessed.click()
    expect(page.get_by_label("spindle")).not_to_be_checked()
    expect(page.locator(".headline")).to_have_text("No opinion yet")


def test_an_old_answer_never_stays_when_the_server_is_silent(page):
    choose(page, "veil", "absent")
    expect(page.locator(".figure").first).to_be_visible()
    page.route("**/answer", lambda route: route.abort())
    choose(page, "veil", "present")
    expect(page.locator(".headline")).to_have_text("No answer")
    expect(page.locator(".figure")).to_have_count(0)


def test_on_a_tablet_the_answer_stays_in_view_and_buttons_fit_a_finger(browser, served):
    page = browser.new_page(viewport={"width": 768, "height": 1024}, has_touch=True, is_mobile=True)
    page.goto(served[1])
    page.get_by_label("irregular").tap()
    expect(page.locator("#glance")).to_contain_text("in 100")
    expect(page.locator("#glance")).to_be_in_viewport()
    assert min(choice.bounding_box()["height"] for choice in page.locator(".choice").all()) >= 44
    assert page.evaluate("document.documentElement.scrollWidth") <= 768


def sheets(page):
    settled(page)
    return [len(re.findall(rb"/Type\s*/Page\b", page.pdf(format=paper))) for paper in ("A4", "Letter")]


def test_prints_on_one_page(page):
    for finding, value in {"streaks": "irregular", "veil": "absent", "cell form": "roundish"}.items():
        choose(page, finding, value)
    assert sheets(page) == [1, 1]


def test_thirty_numbers_with_cautions_print_on_one_page_too(browser, tmp_path):
    table = load_breast_cancer(as_frame=True).frame[::4]
    table.to_csv(tmp_path / "cases.csv", index=False)
    findings = "\n".join(f'"{name}" = "number"' for name in table.columns[:30])
    outcome = 'column = "target"\nname = "malignant"\npositive = ["0"]'
    (tmp_path / "study.toml").write_text(f'table = "cases.csv"\n[outcome]\n{outcome}\n[findings]\n{findings}')
    with serving(quick_casebook(tmp_path / "study.toml", method="precedent").path) as server:
        page = browser.new_page()
        page.goto(server.address)
        for name, number in table.iloc[5, :30].items():
            page.get_by_label(name, exact=True).fill(str(number * (9 if "error" in name else 1)))
        expect(page.locator(".precedents tbody tr")).to_have_count(30)
        expect(page.get_by_text("more cautions")).to_be_visible()
        assert sheets(page) == [1, 1]
