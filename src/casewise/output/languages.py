"""The languages of the clinic's pages. Each is one gettext catalogue in `translations/`, read as it is."""

import re
from collections.abc import Iterable
from copy import copy
from datetime import date
from functools import cache, cached_property, lru_cache
from gettext import c2py
from pathlib import Path
from typing import Any

from babel import Locale
from babel.dates import format_date, format_skeleton
from babel.messages import Catalog
from babel.messages.pofile import read_po
from babel.numbers import get_decimal_symbol, get_group_symbol
from markupsafe import Markup

from casewise.errors import CasewiseError, InputError
from casewise.notices import CONTEXT, PLURAL, Notice, Page, Phrase

FOLDER = Path(__file__).parents[1] / "translations"
# In place of this text, a catalogue lists rules such as: de -> d' before [aeiou]; y -> e before i
SOUND_RULES = Notice("none{#words that change before certain letters}").code
_COUNTS = (*range(200), 1_000_000)  # they take every plural form that a whole number can


@lru_cache(maxsize=4096)
def message_id(template: str) -> tuple[str | tuple[str, str], str | None]:
    """A template as gettext knows it: its text, or its singular and plural; and its context."""
    context, text = CONTEXT.search(template), CONTEXT.sub("", template)
    is_counted = PLURAL.search(text) or "{count}" in text  # another language may need a plural
    forms = (PLURAL.sub(r"\1", text), PLURAL.sub(r"\2", text)) if is_counted else text
    return forms, context and context[1]


def sound_rules(text: str) -> list[tuple[str, str, re.Pattern[str]]]:
    """Each word, what it becomes, and the beginnings before which it does."""
    rules = re.findall(r"([^\s;]+) -> (\S+) before ([^\s;]+)", text)
    return [(word, changed, re.compile(letters, re.IGNORECASE)) for word, changed, letters in rules]


class Language(Page):
    """Words notices for a page in one language. What its catalogue lacks stays English."""

    is_html = False

    def __init__(self, catalogue: Catalog, code: str = "") -> None:
        assert catalogue.locale
        self.locale: Locale = catalogue.locale
        self.code = code or str(self.locale).replace("_", "-")
        self._form_of = c2py(catalogue.plural_expr)
        self._messages = {
            (message.id, message.context): message
            for message in catalogue
            if message.id and not message.fuzzy and message.string and all(message.string)
        }
        self.decimal = get_decimal_symbol(self.locale)
        self._marks = str.maketrans({".": self.decimal, ",": get_group_symbol(self.locale)})
        self._sound_rules = sound_rules(self.translated(SOUND_RULES, None))
        self._in_text = self
        self._for_scripts: dict[str, dict[str, Any]] = {}

    @property
    def name(self) -> str:
        return name_of(self.code)

    @cached_property
    def in_html(self) -> "Language":
        """The same, but it gives markup, in which all is escaped that is not markup already."""
        twin = copy(self)
        twin.is_html = True
        return twin

    def shown(self, told: Any) -> Any:
        """A notice, a phrase or an error in words, and anything else as it is."""
        return told.worded(self) if isinstance(told, Notice | Phrase | CasewiseError) else told

    def joined(self, separator: str, pieces: Iterable[str]) -> str:
        return (Markup.escape(separator) if self.is_html else separator).join(pieces)

    def phrase(self, text: Phrase) -> str:
        return self._in_text.word(text.notice)

    def before(self, part: str, literal: str) -> str:
        for word, changed, letters in self._sound_rules:
            if letters.match(part):
                joined = changed if changed.endswith(("'", "’")) else f"{changed} "
                literal = re.sub(rf"(?<!\w){re.escape(word)} $", joined, literal)
        return literal

    def translated(self, template: str, count: float | None) -> str:
        forms = self._forms(template)
        if not forms:
            return super().translated(template, count)
        # gettext's rules are for whole numbers. A fraction takes the last form, as 2 does in English.
        return (
            forms[-1] if len(forms) == 1 or count is None or count % 1 else forms[self._form_of(int(count))]
        )

    def _forms(self, template: str) -> tuple[str, ...]:
        message = self._messages.get(message_id(template))
        if not message:
            return ()
        return (message.string,) if isinstance(message.string, str) else tuple(message.string or ())

    def number(self, number: float, style: str) -> str:
        written = super().number(number, style).translate(self._marks)
        if not written.endswith("%"):
            return written
        return re.sub(r"[#,0]+", written[:-1], self.locale.percent_formats[None].pattern)

    def date(self, day: str) -> str:
        return format_date(date.fromisoformat(day[:10]), "medium", self.locale)

    def period(self, period: str) -> str:
        """A year as it is, or a month that is given as 2024-03."""
        if "-" not in period:
            return period
        return format_skeleton("yMMM", date.fromisoformat(f"{period}-01"), locale=self.locale)

    def for_scripts(self, folder: str) -> dict[str, Any]:
        """What `words.js` needs for the scripts in a folder of the package."""
        if folder not in self._for_scripts:
            messages = {
                "\n".join([forms if isinstance(forms, str) else forms[0], context or ""]): message.string
                for (forms, context), message in self._messages.items()
                if any(file.startswith(folder) and file.endswith(".js") for file, _ in message.locations)
            }
            forms = {self.locale.plural_form(count): self._form_of(count) for count in _COUNTS}
            locale = str(self.locale).replace("_", "-")
            rules = [(word, changed, letters.pattern) for word, changed, letters in self._sound_rules]
            self._for_scripts[folder] = {
                "locale": locale,
                "forms": forms,
                "sounds": rules,
                "messages": messages,
            }
        return self._for_scripts[folder]


ENGLISH = Language(Catalog("en_GB"), "en")


def codes() -> list[str]:
    return [ENGLISH.code, *sorted(file.stem for file in FOLDER.glob("*.po"))]


@cache
def name_of(code: str) -> str:
    """In the language itself."""
    name = Locale.parse(code, sep="-").get_display_name() or code
    return name[0].upper() + name[1:]


def language(code: str) -> Language:
    if code not in codes():
        raise InputError("There is no language {given!r}. There are {known:and}.", code, codes())
    return ENGLISH if code == ENGLISH.code else _read(FOLDER / f"{code}.po")


@cache
def _read(file: Path) -> Language:
    with file.open("rb") as stream:
        return Language(read_po(stream, abort_invalid=True), file.stem)
