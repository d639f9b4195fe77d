"""HTML from templates, with everything escaped unless a template says otherwise."""

import re
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined, pass_context
from jinja2.filters import do_capitalize
from markupsafe import Markup

from casewise.notices import Notice
from casewise.output.languages import ENGLISH, Language

_NOT_A_DEVICE = Notice("casewise supports a clinician's decision and is not a certified medical device.")
NOTICE = str(_NOT_A_DEVICE)
TAG = re.compile(r"</?[a-z][^<>]*>")
_AS_THEY_ARE = (str, Markup, int, float)  # most of a page; asking for the reader each time slows a click
_PACKAGE = Path(__file__).parents[1]


def speak(environment: Environment, reader: Callable[[], Language]) -> None:
    """Give templates `_` and filters for words, numbers and dates, in the language that `reader` gives."""

    def worded(shown: Any) -> Any:
        """All that a template prints passes through here, so that no page shows a Python caller's remedy."""
        return shown if type(shown) in _AS_THEY_ARE else reader().shown(shown)

    def sentence(template: str, /, **parts: Any) -> str:
        has_tags, parts = TAG.search(template), Notice(template).with_parts(**parts).parts
        if has_tags or any(map(_has_markup, parts.values())):
            return reader().in_html.filled(template, parts, Markup if has_tags else str)
        return reader().filled(template, parts)

    def joined(pieces: Iterable[Any], separator: str = "", attribute: str | None = None) -> str:
        pieces = [worded(environment.getitem(piece, attribute) if attribute else piece) for piece in pieces]
        return (
            Markup.escape(separator).join(pieces)
            if _has_markup((*pieces, separator))
            else (separator.join(map(str, pieces)))
        )

    filters: dict[str, Callable[..., Any]] = {
        "worded": worded,
        "join": joined,
        "capitalize": lambda shown: do_capitalize(worded(shown)),
        "number": lambda number, style=",": reader().number(number, style),
        "percent": lambda share, decimals=0: reader().number(share, f".{decimals}%"),
        "date": lambda day: reader().date(str(day)),
    }
    environment.finalize = worded
    environment.filters.update({name: _at_each_render(function) for name, function in filters.items()})
    environment.globals.update(_=sentence, reader=reader, notice=_NOT_A_DEVICE)


def _at_each_render(function: Callable[..., Any]) -> Callable[..., Any]:
    """Jinja would otherwise filter a constant once, in the language of the first reader."""
    return pass_context(lambda _, *values, **options: function(*values, **options))


def _has_markup(part: Any) -> bool:
    return any(map(_has_markup, part)) if isinstance(part, tuple) else isinstance(part, Markup)


@cache
def _environment(language: Language) -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_PACKAGE),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    speak(environment, lambda: language)
    return environment


def source_of(file: str) -> str:
    """The text of a script or a style sheet, named by its path within the package."""
    return (_PACKAGE / file).read_text(encoding="utf-8")


def render(template: str, language: Language = ENGLISH, /, **values: Any) -> str:
    """Fill a template, named by its path within the package."""
    return _environment(language).get_template(template).render(values)
