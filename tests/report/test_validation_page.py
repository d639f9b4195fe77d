import base64
import html
import re
from collections import Counter
from xml.etree import ElementTree

import numpy as np
import pytest
from flask import Flask

from casewise import make_method, validate
from casewise.output.pages import NOTICE
from casewise.report.document import charts, formats
from casewise.report.validation.summary import findings
from casewise.report.validation.view import View
from casewise.validation.run import cross_validate, validate_frozen
from casewise.validation.splits.plan import SplitPlan
from casewise.web.workspace.shared import REPORT_POLICY
from tests.browser import browser, hosting  # noqa: F401
from tests.support import STUDY, lesion_sheet, real_table
from tests.validation.making import QUICK, cohort, methods, report_page

pytestmark = pytest.mark.filterwarnings("ignore::casewise.CasewiseWarning")

MARKUP = "<script>$x^$</script>"
SHEET = lesion_sheet(0, 120)


def sections(page):
    return re.findall(r'<h2 id="(\w+)"', page)


@pytest.fixture(scope="module")
def page():
    sheet = SHEET.replace({"face": MARKUP}).assign(lesion=MARKUP + SHEET.lesion)
    study = STUDY.replace("[compare.dermatologist]", f'[compare."{MARKUP}"]')
    study = study.replace('name = "melanoma"', f'name = "{MARKUP}"')
    learners = {MARKUP: make_method("knn"), "c45": make_method("c45")}
    return report_page(cross_validate(cohort(sheet, study), learners, SplitPlan(folds=3, repeats=1)))


def test_the_page_is_whole_and_stands_alone(page):
    assert len(sections(page)) == 8
    assert re.findall(r'<li><a href="#(\w+)"', page) == sections(page)
    assert not re.search(r'(src|href)="(?!#|data:)', page)
    assert page.replace("&#39;", "'").count(NOTICE) == 1
    assert not re.search(r"\b(None|nan)\b", re.sub(r'"data:[^"]*"', "", page))


def test_users_text_stays_text(page):
    assert page.count("<script>") == 1
    assert "&lt;script&gt;$x^$&lt;/script&gt;</text>" in page


def test_each_plot_can_be_saved_as_svg(page):
    saved = re.findall(r'download="[\w-]+\.svg" href="data:image/svg\+xml;base64,([^"]+)"', page)
    assert len(saved) == page.count("<svg") == 4
    assert all(ElementTree.fromstring(base64.b64decode(svg)).tag.endswith("svg") for svg in saved)


def test_a_plot_can_be_saved_from_the_report_as_the_app_serves_it(page, browser):  # noqa: F811
    app = Flask(__name__)
    app.get("/")(lambda: (page, {"Content-Security-Policy": REPORT_POLICY}))
    with hosting(app) as address, browser.new_page() as tab:
        tab.goto(address)
        with tab.expect_download() as saving:
            tab.get_by_role("link", name="Save as SVG").first.click()
        assert ElementTree.parse(saving.value.path()).getroot().tag.endswith("svg")


def test_series_differ_without_colour():
    assert max(Counter(charts.line(series)["dashes"] for series in range(8)).values()) == 1
    assert max(Counter(charts.marks(series)["marker"] for series in range(8)).values()) == 1


def test_the_opening_counts_cases_and_owns_up_to_a_better_comparator():
    sheet = SHEET.assign(call=np.where(SHEET.histology == "melanoma", "excise", "watch"))
    validation = cross_validate(
        cohort(sheet), methods("logistic") | methods("knn", sensitivity=0.95), SplitPlan(folds=4, repeats=1)
    )
    lines = validation.predictions.query("method == 'logistic'")
    ill, alarms = lines.truth == "melanoma", lines.answer == "melanoma"
    first, verdict, rivals, *_ = findings(View(validation))
    assert (
        f"Of {ill.sum()} melanoma cases, logistic found {(ill & alarms).sum()} "
        f"and missed {(ill & ~alarms).sum()}" in first
    )
    assert f"{(~ill & alarms).sum()} false alarms among the {(~ill).sum()} other cases" in first
    assert verdict.startswith("logistic did worse than dermatologist.")
    assert f"dermatologist found {ill.sum()} of {ill.sum()}" in verdict
    assert rivals.startswith("With every method tuned afterwards to find exactly 95%, logistic would clear")


def test_the_papers_protocol_has_the_papers_plots():
    page = report_page(cross_validate(cohort(), methods(), SplitPlan("splits", repeats=4)))
    assert all(f"{name}.svg" in page for name in ("roc-space-answered", "accuracy-by-training-size"))
    assert "4 stratified random splits" in page


def test_several_classes_get_no_section_that_needs_a_positive_one():
    study = STUDY[: STUDY.index("[compare")].replace('name = "melanoma"\npositive = ["melanoma*"]\n', "")
    sheet = SHEET.assign(histology=np.resize([*"abcdefghij"], 120))
    page = report_page(cross_validate(cohort(sheet, study), methods(), QUICK))
    assert sections(page) == ["accuracy", "subgroups", "cases", "methods"]
    assert "named the right class" in page and "Sensitivity" not in page


@pytest.mark.parametrize("changes", [{"histology": "nevus"}, {"histology": "melanoma"}, {"call": None}])
def test_an_external_table_may_lack_a_class_or_the_comparators_calls(changes):
    model = make_method("knn").fit_cases(cohort().cases)
    page = report_page(validate_frozen(model, cohort(lesion_sheet(1, 12).assign(**changes))))
    assert "centres" in sections(page) and "0 of 0" not in page
    assert re.search("is not known|nothing to compare", page)


def test_a_share_is_never_rounded_to_all_or_none():
    assert [*map(formats.percent, (0, 0.0001, 0.9999, 1, None))] == ["0.0%", "<0.1%", ">99.9%", "100.0%", "–"]


def test_derm7pts_report_is_short_and_its_first_page_says_what_matters():
    validation = validate(real_table("derm7pt/study.toml"), jobs=1)
    page = re.sub(r"(?s)<(style|script).*?</\1>", "", report_page(validation))
    text = " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split())
    assert len(text.split()) <= 6000
    first = text.partition("For the statistician")[0]
    assert (
        len(first.split()) < 400 and "AUROC is 0.60" in first and "worse than seven_point_checklist" in first
    )
    lines = validation.predictions.query("method == 'precedent' and truth == 'melanoma' and answer != truth")
    assert set(lines.id) <= set(re.findall(r"\d+", first))
    assert not re.search(r"\d\.\d false alarms|% of the \d cases", text)


@pytest.mark.filterwarnings("error")  # as matplotlib warns of each letter that it draws as a box
@pytest.mark.parametrize("name", ["北京协和医院", "مستشفى القاهرة", "Москва", "\U00013000", "St Mary's " * 9])
def test_a_name_is_drawn_whole_or_else_numbered(name):
    label = charts.Labels()
    shown = label(name)
    assert (name in label.key) == shown.startswith("[1]") == (shown.replace("\u200e", "") != name)
    assert charts.Chart(charts.new_axes, shown, "").drawing.png
