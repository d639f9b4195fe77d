"""The page in a real browser, on a phone and on A4, with many classes, long names and right-to-left ones."""

import numpy as np
import pytest

from casewise.validation.run import cross_validate
from casewise.validation.splits.plan import SplitPlan
from tests.browser import accessibility_faults, browser, scrolls_sideways  # noqa: F401
from tests.support import STUDY, lesion_sheet
from tests.validation.making import cohort, methods, report_page

pytestmark = pytest.mark.filterwarnings("ignore::casewise.CasewiseWarning")

LONG = "superficial_spreading_melanoma_with_regression_and_ulcer_"
HEBREW = "מלנומה ממאירה"
A4 = {"width": 688, "height": 1000}  # within its margins
SHEET = lesion_sheet(0, 190)


def many_classes(count=19):
    study = STUDY[: STUDY.index("[compare")].replace('name = "melanoma"\npositive = ["melanoma*"]\n', "")
    sheet = SHEET.assign(histology=[f"{LONG}{n % count}" for n in range(190)])
    return cross_validate(
        cohort(sheet, study), methods(), SplitPlan(folds=2, repeats=3, learning_curve=False)
    )


def six_classes():
    return many_classes(6)


def long_names():
    study = ('centre = "unit"\n' + STUDY).replace('name = "melanoma"', f'name = "{LONG}"')
    study = study.replace("dermatologist", f"{LONG}a").replace('veil = "symbol"', f'{LONG}b = "symbol"')
    sheet = SHEET.assign(unit=np.resize([f"{LONG}c", "北京协和医院" * 3, HEBREW], 190), call=SHEET.call[:120])
    sheet = sheet.rename(columns={"veil": f"{LONG}b"}).replace({"face": f"{LONG}e"})
    learners = {f"{LONG}f": methods("precedent")["precedent"], **methods("logistic", "c45")}
    return cross_validate(cohort(sheet, study), learners, SplitPlan("centres"), in_full=True)


@pytest.fixture(scope="module", params=[many_classes, six_classes, long_names])
def page(request, browser):  # noqa: F811
    page = browser.new_page()
    page.set_content(report_page(request.param()))
    page.evaluate("document.querySelectorAll('details').forEach((part) => (part.open = true))")
    yield page
    page.close()


def test_nothing_runs_off_a_phone(page):
    page.emulate_media(media="screen")
    page.set_viewport_size({"width": 360, "height": 700})
    assert not scrolls_sideways(page)
    assert accessibility_faults(page) == []


def test_nothing_is_lost_or_overprinted_on_a4(page):
    page.emulate_media(media="print")
    page.set_viewport_size(A4)
    spilled = """all => all.filter((one) => one.scrollWidth > one.clientWidth + 1)
        .map((one) => one.innerText.slice(0, 80))"""
    assert page.eval_on_selector_all("th, td, .scroll", spilled) == []
    assert not scrolls_sideways(page)
    outside = """all => all.filter((text) => {
        const own = text.getBoundingClientRect(), frame = text.ownerSVGElement.getBoundingClientRect();
        return own.left < frame.left - 1 || own.right > frame.right + 1 || own.bottom > frame.bottom + 1;
    }).map((text) => text.textContent)"""
    assert page.eval_on_selector_all("svg text", outside) == []
    overlapping = """all => all.filter((text) => all.some((other) => {
        const [a, b] = [text, other].map((own) => own.getBoundingClientRect());
        const across = Math.min(a.right, b.right) - Math.max(a.left, b.left);
        return other !== text && across > 1 && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 4;
    })).map((text) => text.textContent)"""
    assert page.eval_on_selector_all("svg text", overlapping) == []


def test_a_confusion_table_is_never_cut_in_two(page):
    assert page.locator("caption", has_text="against the reference standard").count() == 1


def test_a_right_to_left_name_leaves_the_figures_beside_it_in_order(browser):  # noqa: F811
    study = STUDY.replace('name = "melanoma"', f'name = "{HEBREW}"')
    validation = cross_validate(
        cohort(SHEET, study), methods("knn"), SplitPlan(folds=2, repeats=1, learning_curve=False)
    )
    page = browser.new_page()
    page.set_content(report_page(validation))
    lefts = page.locator("#cases + p").evaluate(
        """(line) => [...line.textContent.matchAll(/[מ:)]/g)].slice(-3).map(({ index }) => {
            const range = new Range();
            range.setStart(line.firstChild, index), range.setEnd(line.firstChild, index + 1);
            return range.getBoundingClientRect().left;
        })"""
    )
    assert len(lefts) == 3 and lefts == sorted(lefts)
