"""In a made-up, longer language, no English of ours is left on a clinic's page, and each fits a phone."""

import re
from pprint import pformat

import pytest
from jinja2 import Environment, nodes
from playwright.sync_api import expect

from casewise.output import languages
from tests.browser import hosting
from tests.web import walk
from tests.web.phone import Phone, overflowing
from tests.web.pseudo import CODE, english_in, texts_in, theirs, write_catalogue
from tests.web.tab import PHOTO
from tools import translate
from tools.messages import PACKAGE

TEMPLATES = sorted((PACKAGE / "web/templates").glob("*.html"))
OF_SET_UP = {"refused.html"}


@pytest.fixture(scope="module", autouse=True)
def catalogue(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        folder = tmp_path_factory.mktemp("translations")
        for module in (languages, translate):
            patch.setattr(module, "FOLDER", folder)
        write_catalogue()
        yield


@pytest.fixture(scope="module")
def walkers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("walked")
    forms = (walk.first_day(form, folder, CODE) for form in ("seven-point", "breast-ultrasound"))
    return [walk.working_life(folder, CODE), walk.with_photos(folder, CODE), *forms]


def test_the_check_finds_english_wherever_it_is_shown():
    page = '<title>Rules</title><p title="Print">α <b>of</b></p><img alt="Photo"><p>0.25</p><p>2026-03-25</p>'
    kept = '<p>casewise 0.4.0, 1.234,5</p><pre lang="en">if</pre><script>let a</script>'
    assert {*english_in(texts_in(page + kept))} == {"Rules", "Print", "of", "Photo", "0.25", "2026-03-25"}


def test_the_walk_reaches_every_route_and_every_template(walkers):
    """If it misses a new one, add that to a story of walk.py."""
    life = walkers[0]
    assert {
        rule.endpoint for rule in life.app.url_map.iter_rules() if walk.is_clinic_page(rule)
    } <= life.endpoints
    rendered = {name for walker in walkers for _, name in walker.app.jinja_env.cache}
    assert {path.name for path in TEMPLATES} - OF_SET_UP - rendered == set()
    assert [page.address for walker in walkers for page in walker.pages if page.status == 500] == []


def test_no_english_is_left_on_any_page(walkers):
    pages = [page for walker in walkers for page in walker.pages]
    left = {text: page.address for page in pages for text in english_in(texts_in(page.markup))}
    assert not left, pformat(left)
    assert all(f'<html lang="{CODE}">' in page.markup for page in pages if page.is_whole)


def _printed(node):
    """The literals that an expression may print as they are."""
    match node:
        case nodes.TemplateData():
            return node.data
        case nodes.Const(value=str()):
            return node.value
        case nodes.CondExpr():
            return " ".join(map(_printed, (node.expr1, node.expr2)))
        case nodes.Or() | nodes.Concat():
            return " ".join(map(_printed, node.iter_child_nodes()))
    return " "


@pytest.mark.parametrize("path", TEMPLATES, ids=lambda path: path.name)
def test_a_template_has_no_english_in_states_that_the_walk_may_miss(path):
    outputs = Environment().parse(path.read_text(encoding="utf-8")).find_all(nodes.Output)
    printed = "".join(_printed(node) for output in outputs for node in output.nodes)
    assert english_in(texts_in(f"<body>{printed}</body>")) == []


def test_a_script_has_no_sentence_that_is_not_translated():
    sentence = re.compile(r"""(_\(\s*)?["'`]([A-Z][a-z]*[ ,…][^"`\n]*|[A-Z][a-z]+\.)["'`]""")
    scripts = (re.sub(r"(^|\s)//.*", "", path.read_text("utf-8")) for path in PACKAGE.glob("web/static/*.js"))
    assert [text for script in scripts for call, text in sentence.findall(script) if not call] == []


def test_every_page_fits_a_phone(walkers, browser):
    faults = {}
    with Phone(browser, walkers[0].app) as phone:
        for page in walk.distinct(page for walker in walkers for page in walker.pages):
            shown = phone.show(page)
            if wrong := [*overflowing(shown), *english_in(texts_in(shown.content()))]:
                faults[page.address] = wrong
    assert not faults, pformat(faults)


def test_what_the_scripts_say_is_translated_too(new_tab, tmp_path):
    walker = walk.Walker(walk.form_casebook("three-point", tmp_path), CODE)
    walker.close()

    def check(page):
        assert english_in(texts_in(page.content())) == [] and overflowing(page) == []

    with hosting(walker.app) as address:
        page = new_tab(address, width=360, locale=CODE).page
        page.locator(".findings fieldset input").last.click()
        page.locator("input[type=file]").first.set_input_files(PHOTO)
        page.locator("#photos a[data-photo]").click()
        check(page)
        page.keyboard.press("Escape")
        page.locator("[name=id]").fill(theirs("A1"))
        page.reload()  # the draft comes back
        expect(page.locator("[name=id]")).to_have_value(theirs("A1"))
        check(page)
        page.route("**/*", lambda route: route.abort())
        page.locator(".findings fieldset input").nth(1).click()
        page.locator(".save button.primary").click()
        expect(page.locator(".save .fault, .unsent").first).to_be_visible()
        check(page)
