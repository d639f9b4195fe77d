"""A made-up language. On the pages of a unit that writes no Latin letter, any Latin word is ours."""

import re
from string import ascii_lowercase

from babel.messages import Catalog
from lxml import html

from casewise.methods.registry import METHODS
from casewise.notices import CONTEXT
from casewise.output.languages import SOUND_RULES
from tools import translate
from tools.messages import templates

CODE = "el"  # Greek, so that months have no Latin letters either, and the decimal mark is a comma
LONGER = 1.4  # Spanish and Catalan are about a fifth longer than English
ATTRIBUTES = ("aria-label", "title", "placeholder", "alt", "data-label", "label")
# What stays in every language: names of ours, of methods, of files and of releases, and signs of units
SAME = re.compile(
    rf"\b(casewise|AUROC|MB|KB|UTC|GMT|English|iPad|Android|{'|'.join(METHODS)})\b|\d+\.\d+\.\d+"
    r"|https://\S+|\bbackups/|-replaced-|\b(model|calculator)?\.(csv|json|html|casewise)\b"
)
_PART_OR_TAG = re.compile(r"(\{(?:[^{}|]|\{[^{}]*\})*\}|<[^<>]*>|&\w+;)")


def _alphabet(letters):
    return str.maketrans(ascii_lowercase + ascii_lowercase.upper(), letters + letters.upper())


_OURS, _THEIRS = _alphabet("αβςδεφγηιξκλμνοπθρστυώωχψζ"), _alphabet("абцдефгхийклмнопщрстувшжыз")


def theirs(text):
    """What a user of the unit would have typed."""
    return text.translate(_THEIRS)


def _lengthened(word):
    return (word[0] + word[0][-1] * round(len(word[0]) * (LONGER - 1))).translate(_OURS)


def _translated(text):
    return re.sub("[A-Za-z]+", _lengthened, re.sub(r"(?<=\d)\.(?=\d)", ",", text))


def write_catalogue():
    catalogue = translate.in_step(Catalog(CODE))
    for template in templates().keys() - {SOUND_RULES}:
        pieces = _PART_OR_TAG.split(CONTEXT.sub("", template))
        pieces[::2] = map(_translated, pieces[::2])
        fault = translate.fill(catalogue, template, "".join(pieces))
        assert not fault, (template, fault)
    translate.write(CODE, catalogue)


def texts_in(markup):
    """All that is shown or read aloud, but for what says that it is in another language, and code."""
    page = html.document_fromstring(markup)
    for element in page.xpath(
        f"//script | //style | //code | //*[@translate = 'no'] | //body//*[@lang != '{CODE}']"
    ):
        element.drop_tree()
    attributes = [own.get(name, "") for own in page.iter("*") for name in ATTRIBUTES]
    return [" ".join(text.split()) for text in (*page.itertext(), *attributes) if text.strip()]


def english_in(texts):
    """Those with a Latin word, or with a number written the English way."""
    signs = r"[A-Za-z]{2}|\d\.\d\d?(?!\d)|\b0\.\d|\b20\d\d(-\d\d){1,2}(?![\d-])"
    return [text for text in texts if re.search(signs, SAME.sub("", text))]
