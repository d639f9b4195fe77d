"""Wording in another language, with a few made-up translations."""

import json
import pickle
from datetime import date

import pytest
from babel.messages import Catalog
from markupsafe import Markup

from casewise.errors import InputError
from casewise.notices import Notice, phrase
from casewise.output.languages import ENGLISH, SOUND_RULES, Language, language, message_id
from casewise.output.pages import _environment


def speaking(code, translations):
    catalogue = Catalog(code)
    for template, translation in translations.items():
        forms, context = message_id(template)
        catalogue.add(forms, translation, context=context)
    return Language(catalogue)


CATALAN = speaking(
    "ca",
    {
        SOUND_RULES: "de -> d' before h?[aeiou]",
        "Suspicious of {disease}": "Sospita de {disease}",
        "{words} and {last}": "{words} i {last}",
        "{count} waiting": ("{count} pendent", "{count} pendents", "{count} pendents"),
        "Close{#a consult}": "Tanca-la",
        "Close": "Tanca",
        "See <b>{names:and}</b>.": "Vegeu <b>{names:and}</b>.",
        "Say {word}.": 'Digueu "{word}".',
    },
)


def page(template, reader=CATALAN, **values):
    return _environment(reader).from_string(template).render(values)


@pytest.mark.parametrize(
    ("notice", "english", "catalan"),
    [
        (Notice("verdict-suspicious", "melanoma"), "Suspicious of melanoma", "Sospita de melanoma"),
        (Notice("verdict-suspicious", "Hemangioma"), "Suspicious of Hemangioma", "Sospita d'Hemangioma"),
        (Notice("{count} waiting", 1), "1 waiting", "1 pendent"),
        (Notice("{count} waiting", 12_000), "12,000 waiting", "12.000 pendents"),
        (Notice("{sizes:and}", [1.5, "2.5 as typed"]), "1.5 and 2.5 as typed", "1,5 i 2.5 as typed"),
        (Notice("{x:,.2f}, {share:.1%}", -1234.5, 0.125), "-1,234.50, 12.5%", "-1.234,50, 12,5\xa0%"),
        (Notice("{day:date}", date(2024, 3, 5)), "5 Mar 2024", "5 de març 2024"),
        (Notice("Close{#a consult}"), "Close", "Tanca-la"),
        (Notice("Close"), "Close", "Tanca"),
        (Notice("{count} {row|rows} untranslated", 2), "2 rows untranslated", "2 rows untranslated"),
        (Notice("{word!r}", phrase("Close")), "'Close'", "'Tanca'"),
        (Notice("{word}", "Close"), "Close", "Close"),
    ],
)
def test_a_notice_takes_the_words_plurals_numbers_and_dates_of_its_reader(notice, english, catalan):
    assert (notice.worded(ENGLISH), notice.worded(CATALAN)) == (english, catalan)


def test_a_phrase_is_plain_english_to_a_program():
    told = pickle.loads(pickle.dumps(phrase("{count} waiting", 2)))  # noqa: S301
    assert json.dumps(Notice("{what}", told).to_data()["parts"]) == '{"what": "2 waiting"}'
    assert (f"{told}", CATALAN.shown(told)) == ("2 waiting", "2 pendents")


def test_only_a_sentences_own_tags_and_a_pages_own_markup_stay_markup():
    names = ["<i>", Markup("<time>1</time>"), Notice("<u>{word}", "&"), phrase("<s>")]
    said = page('{{ _("See <b>{names:and}</b>.", names=names) }}', names=names)
    assert said == "Vegeu <b>&lt;i&gt;, <time>1</time>, &lt;u&gt;&amp; i &lt;s&gt;</b>."
    for word in ("'", Markup("&#39;")):
        assert page("{{ _('Say {word}.', word=word) }}", word=word) == "Digueu &#34;&#39;&#34;."


def test_filters_word_what_they_are_given():
    template = (
        '{{ [told, "<"] | join("; ") }} {{ 1500.5 | number }} {{ 0.5 | percent }} {{ "2024-01-31" | date }}'
    )
    assert page(template, told=Notice("Close")) == "Tanca; &lt; 1.500,5 50\xa0% 31 de gen. 2024"
    assert page(template, ENGLISH, told=Notice("Close")) == "Close; &lt; 1,500.5 50% 31 Jan 2024"


@pytest.mark.parametrize("code", ["xx", "", "../es", "es.po"])
def test_an_unknown_language_is_refused(code):
    with pytest.raises(InputError, match="There is no language"):
        language(code)
