"""The catalogues, and the tools that keep them."""

import ast

import pytest
from babel.messages import Catalog
from click.testing import CliRunner

from casewise.notices import PLURAL, Notice, part_names
from casewise.output import languages
from casewise.output.languages import message_id
from tools import translate
from tools.messages import (
    PACKAGE,
    PAGES,
    calls_in_page,
    in_page,
    in_python,
    in_script,
    page_literals,
    templates,
)

CODES = languages.codes()[1:]


def test_every_translation_is_well_formed():
    assert {code: faults for code in CODES if (faults := translate.ill_formed(translate.read(code)))} == {}


@pytest.mark.parametrize("code", sorted({"es", "ca", *CODES}))
def test_every_message_is_translated_and_none_is_left_over(code):
    """To mend it, see "Adding or correcting a language" in docs/languages.md."""
    catalogue = translate.read(code)
    assert (translate.untranslated(catalogue), translate.out_of_step(catalogue)) == ([], [])


def test_templates_are_found_in_python_pages_and_scripts():
    code = 'warn("{count} {row is|rows are} blank.", 2, remedy="Use {--skip}.", on_page="Press Skip.")'
    assert [*in_python(ast.parse(code))] == ["{count} {row is|rows are} blank.", "Press Skip."]
    assert in_page("""<a title="{{ _('Open{#a verb}' if a else 'Shut') }}">""") == ["Open{#a verb}", "Shut"]
    assert in_script('say(_(\n"No \\"{name}\\".", { name }), a._(b))') == ['No "{name}".']
    for extract, source in ((in_page, "{{ _('a' ~ b) }}"), (in_script, "_(`a ${b}`)")):
        with pytest.raises(ValueError, match="literal"):
            extract(source)


def test_only_what_a_clinic_page_can_show_is_extracted():
    files = {file for own in templates().values() for file in own}
    assert {"reading/formats/workbook.py", "methods/lazy/lid.py", "catalogue.py", "reading/forms"} <= files
    assert not [file for file in files if file.startswith(("cli/", "web/workspace/", "api/workspace/"))]
    assert not [template for template in templates() if "{--" in template or "{casewise " in template]


def test_no_two_templates_are_one_message():
    by_key = {}
    for template in templates():
        forms, context = message_id(template)
        by_key.setdefault((translate.forms_of(forms)[0], context), set()).add(forms)
    assert [forms for forms in by_key.values() if len(forms) > 1] == []


def test_every_sentence_of_a_page_is_given_the_parts_that_it_names():
    wrong = []
    for path in (path for folder in PAGES for path in (PACKAGE / folder).rglob("*.html")):
        for call in calls_in_page(path.read_text(encoding="utf-8")):
            for template in page_literals(call.args[0]):
                named = {*part_names(Notice(template).message), *["count"] * bool(PLURAL.search(template))}
                if call.args[1:] or not (call.dyn_kwargs or named <= {word.key for word in call.kwargs}):
                    wrong.append(f"{path.name}:{call.lineno}")
    assert wrong == []


@pytest.mark.parametrize(
    ("template", "translation", "fault"),
    [
        ("Seen by {user}.", "Visto.", "parts differ: user"),
        ("Seen by {user}.", "Visto por {usuario}.", "parts differ: user, usuario"),
        ("Found {share:.0%}.", "Halló {share}.", "parts differ: share"),
        ("Seen by {user}.", "Visto por {user.", "expected '}'"),
        ("See <b>this</b>.", "Vea esto.", "tags differ"),
        ("See <b>this</b>.", "Vea </b>esto<b>.", "tags differ"),
        ("See this.", "Vea <script>esto</script>.", "tags differ"),
        ("{count} {case|cases}", ("{count} caso", ""), "needs 2 plural forms"),
        ("{count} {case|cases}", ("un caso", "{count} casos"), "parts differ: count"),
        ("{count} {case|cases}", ("{count} {caso|casos}",) * 2, "{one|many}"),
        (languages.SOUND_RULES, "ninguna", "write rules"),
    ],
)
def test_an_ill_formed_translation_is_told(template, translation, fault):
    catalogue, (forms, context) = Catalog("de"), message_id(template)
    catalogue.add(forms, translation, context=context)
    assert [fault in told for told in translate.ill_formed(catalogue)] == [True]


def test_fuzzy_obsolete_and_missing_messages_are_told():
    catalogue = Catalog("es")
    catalogue.add("Review", "Revisar", flags=["fuzzy"])
    catalogue.add("Undecided", "Sin decidir")
    catalogue.add("This is in no source.", "Esto sobra.")
    assert translate.ill_formed(catalogue) == ["'Review': it is fuzzy"]
    assert translate.out_of_step(catalogue) == ["This is in no source."]
    assert {*templates()} - {*translate.untranslated(catalogue)} == {"Undecided"}


def test_a_new_language_is_one_catalogue_that_the_tool_fills(tmp_path, monkeypatch):
    monkeypatch.setattr(translate, "FOLDER", tmp_path)
    monkeypatch.setattr(languages, "FOLDER", tmp_path)
    asked = CliRunner().invoke(translate.main, ["missing", "pl"]).output
    number = {text: number for number, _, text in (line.partition(" ") for line in asked.splitlines())}
    few = "This answer rests on only {count} past {case|cases}."
    (tmp_path / "asked").write_text(asked, encoding="utf-8")
    (tmp_path / "answers").write_text(
        f"{number[few]} Tylko {{count}} {{przypadek|przypadki|przypadków}}.\n"
        f"{number['Most like {outcome}']} Podobne do {{wynik}}\n",
        encoding="utf-8",
    )
    told = CliRunner().invoke(translate.main, ["merge", "pl", f"{tmp_path}/asked", f"{tmp_path}/answers"])
    assert "was refused, as these parts differ" in told.output
    polish = languages.language("pl")
    assert languages.codes() == ["en", "pl"] and polish.name == "Polski"
    said = [Notice("few-precedents", count).worded(polish) for count in (1, 3, 12_005)]
    assert said == ["Tylko 1 przypadek.", "Tylko 3 przypadki.", "Tylko 12\xa0005 przypadków."]
    assert Notice("verdict-class", "nevus").worded(polish) == "Most like nevus"
