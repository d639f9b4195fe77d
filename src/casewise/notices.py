"""Every fault, warning and caution is a `Notice`: data, which each `Front` words for its own readers."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from numbers import Integral, Real
from string import Formatter
from typing import Any, Self

from casewise.catalogue import CATALOGUE, Message, Reader

PLURAL = re.compile(r"\{([^{}|]*)\|([^{}|]*)\}")
CONTEXT = re.compile(r"\{#([^{}]*)\}$")
MOST_LISTED, LONGEST_QUOTED = 12, 80
_SEPARATORS = {"+": " + ", ";": "; ", "sentences": " ", "lines": "\n  "}
_fields = lru_cache(maxsize=1024)(lambda template: tuple(Formatter().parse(template)))


@dataclass(frozen=True)
class Setting:
    """An argument that a remedy names, which is a flag in the terminal."""

    name: str
    value: Any = None


@dataclass(frozen=True, init=False, repr=False)
class Notice:
    """Something to tell a user.

    `text` is a code of the catalogue, or a template of whole sentences. Its fields take `values` in the order
    in which they first appear, and `parts` by name. A text that is given neither is shown as it is.

    {word!r}            quoted, and cut short if it is long
    {share:.0%}         a number in Python's format; {count} always has thousands marks
    {case|cases}        singular or plural, as the part `count` asks
    {words!r}           a list, cut short after 12; {words!r:3} after 3
    {words:and}         a whole list; also `all`, `or`, `nor`, `+`, `;`, `sentences` and `lines`
    {day:date}          a date, which a page writes as its reader does
    Close{#a consult}   at the end, which meaning is meant; only translators see it

    `remedy` is for whoever can pass arguments or edit the study file, and only it may name them: {--port} or
    {--replace=True} is an argument, and {casewise refit} a command. Pages say `on_page` instead.
    `reader` is None if the notice is for whoever made the call. `code` names one that a program looks for.

    >>> notice = Notice("{count} {row is|rows are} not in {table!r}.", 2, "a.csv", remedy="Use {--all=True}.")
    >>> print(notice)
    2 rows are not in 'a.csv'. Use `all=True`.
    >>> notice.worded(PAGE), notice.parts
    ("2 rows are not in 'a.csv'.", {'count': 2, 'table': 'a.csv'})
    """

    code: str
    message: Message
    parts: dict[str, Any]
    place: "Place | None"

    def __init__(
        self,
        text: str,
        /,
        *values: object,
        remedy: str = "",
        on_page: str = "",
        place: "Place | None" = None,
        reader: Reader | None = None,
        code: str = "",
        **parts: object,
    ) -> None:
        message = CATALOGUE.get(text) or Message(text, remedy, on_page, reader)
        if values:
            parts |= zip([name for name in part_names(message) if name not in parts], values, strict=True)
        plain = {name: _plain(part) for name, part in parts.items()}
        vars(self).update(code=code or text, message=message, parts=plain, place=place)

    @staticmethod
    def of(told: object, /, *values: object, **options: Any) -> "Notice":
        """A notice as it is; that of an error, a warning or a condition; or else one made of a text."""
        known = told if isinstance(told, Notice) else getattr(told, "notice", None)
        return known or Notice(str(told), *values, **options)

    @property
    def reader(self) -> Reader | None:
        return self.message.reader

    def at(self, place: "Place | None") -> Self:
        return self._changed(place=place)

    def with_parts(self, **parts: object) -> Self:
        return self._changed(parts=self.parts | {name: _plain(part) for name, part in parts.items()})

    def _changed(self, **fields: object) -> Self:
        changed = object.__new__(type(self))
        vars(changed).update(vars(self), **fields)
        return changed

    def worded(self, front: "Front") -> str:
        return front.word(self)

    def to_data(self) -> dict[str, Any]:
        """For JSON. The English is left out if the catalogue has it."""
        data: dict[str, Any] = {"code": self.code, "parts": {k: _to_data(v) for k, v in self.parts.items()}}
        if self.message != CATALOGUE.get(self.code, Message(self.code, reader=None)):
            data["message"] = self.message._asdict()
        return data | ({"place": self.place.to_data()} if self.place else {})

    @classmethod
    def from_data(cls, data: Mapping[str, Any] | str) -> Self:
        """Also takes the plain English that casebooks stored up to format 2."""
        if isinstance(data, str):
            return cls("")._changed(code=data, message=Message(data, reader=None))
        notice = cls(data["code"], place=Place.from_data(data["place"]) if "place" in data else None)
        message = Message(**data["message"]) if "message" in data else notice.message
        return notice._changed(message=message, parts={k: _from_data(v) for k, v in data["parts"].items()})

    def __hash__(self) -> int:
        return hash((self.code, self.place, *map(repr, map(self.parts.get, sorted(self.parts)))))

    def __str__(self) -> str:
        return PYTHON.word(self)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self}>"


class Place(Notice):
    """Where a notice applies. Its parts `line` (of a file) and `column` (by name) let a page mark it."""

    @property
    def line(self) -> int | None:
        return self.parts.get("line")

    @property
    def column(self) -> str | None:
        return self.parts.get("column")


class Phrase(str):
    """English text that keeps the notice it was made of, so that a page can say it in another language.

    To a program, a file or a casebook it is plain text.
    """

    notice: Notice

    def worded(self, front: "Front") -> str:
        return front.phrase(self)


def phrase(told: Notice | str, /, *values: object, **parts: Any) -> Phrase:
    """Takes a notice, or the arguments of one."""
    notice = Notice.of(told, *values, **parts)
    text = Phrase(notice)
    text.notice = notice
    return text


def together(*notices: Notice | Phrase | None) -> Notice:
    """Several as one, each with its own remedy."""
    return Notice("together", filter(None, notices))


def part_names(message: Message) -> list[str]:
    templates = (PLURAL.sub("", template) for template in (message.text, message.remedy, message.on_page))
    names = (name for template in templates for _, name, _, _ in _fields(template))
    return [*dict.fromkeys(name for name in names if name and name.isidentifier())]


def _plain(part: Any) -> Any:
    """Parts are plain data, so that a notice can be compared, sent to another process and stored."""
    match part:
        case None | bool() | Notice() | Phrase() | Setting():
            return part
        case str() if hasattr(part, "__html__"):  # a page's own markup, which is never stored
            return part
        case Integral():
            return int(part)
        case Real():
            return float(part)
        case _ if isinstance(part, Exception) or hasattr(part, "notice"):
            return Notice.of(part)
        case Iterable() if not isinstance(part, str | bytes):
            return tuple(map(_plain, part))
    return str(part)


def _to_data(part: Any) -> Any:
    if isinstance(part, Notice | Setting):
        return part.to_data() if isinstance(part, Notice) else vars(part)
    return [*map(_to_data, part)] if isinstance(part, tuple) else part


def _from_data(data: Any) -> Any:
    if isinstance(data, dict):
        return Notice.from_data(data) if "code" in data else Setting(**data)
    return tuple(map(_from_data, data)) if isinstance(data, list) else data


class Front:
    """Words notices in English for a Python caller. Other fronts, and other languages, override a step."""

    def word(self, notice: Notice) -> str:
        text, parts = notice.message.text, notice.parts
        said = [self.filled(text, parts) if parts else self.translated(text, None)]
        told = self.joined(" ", filter(None, [*said, self.filled(self.remedy(notice.message), parts)]))
        return self.joined(": ", [self.word(notice.place), told]) if notice.place else told

    def joined(self, separator: str, pieces: Iterable[str]) -> str:
        return separator.join(pieces)

    def remedy(self, message: Message) -> str:
        return message.remedy

    def setting(self, setting: Setting) -> str:
        return f"`{setting.name}`" if setting.value is None else f"`{setting.name}={setting.value!r}`"

    def command(self, name: str) -> str:
        return f"`{name}`"

    def translated(self, template: str, count: float | None) -> str:
        template = CONTEXT.sub("", template)
        return template if count is None else PLURAL.sub(r"\1" if count == 1 else r"\2", template)

    def number(self, number: float, style: str) -> str:
        return format(number, style) if style else repr(number).removesuffix(".0")

    def phrase(self, text: Phrase) -> str:
        return str(text)

    def date(self, day: str) -> str:
        return day

    def filled(self, template: str, parts: Mapping[str, Any], own: Callable[[str], str] = str) -> str:
        """`own` is applied to the template's own text."""
        pieces = []
        for literal, name, style, conversion in _fields(self.translated(template, parts.get("count"))):
            if name and name in parts:
                part = self._part(parts[name], style or "," * (name == "count"), conversion == "r")
            else:
                part = self._pointer(name) if name else ""
            pieces += [own(self.before(part, literal)), part]
        return self.joined("", pieces).rstrip(" ")

    def before(self, part: str, literal: str) -> str:
        """A template's own text, as it is written before this part."""
        return literal

    def _pointer(self, field: str) -> str:
        if not field.startswith("--"):
            return self.command(field.split(" ", 1)[1])
        name, _, value = field[2:].partition("=")
        return self.setting(Setting(name, True if value == "True" else value or None))

    def _part(self, part: Any, style: str, quote: bool) -> str:
        match part:
            case Notice():
                return self.word(part)
            case Phrase():
                return self._part(self.phrase(part), style, quote)
            case Setting():
                return self.setting(part)
            case tuple():
                return self._listed(part, style, quote)
            case int() | float() if not isinstance(part, bool):
                return self.number(part, style)
            case str() if style == "date":
                return self.date(part)
            case str() if quote:
                return repr(part if len(part) <= LONGEST_QUOTED else part[: LONGEST_QUOTED - 3] + "...")
            case str():
                return part
        return "" if part is None and not quote else str(part)

    def _listed(self, parts: tuple[Any, ...], style: str, quote: bool) -> str:
        most = int(style) if style.isdigit() else len(parts) if style else MOST_LISTED
        words = [self._part(part, "", quote) for part in parts[:most]]
        if len(parts) > most:
            return self.word(Notice("{words} and {count} more", self.joined(", ", words), len(parts) - most))
        if style in _LAST_JOINED and len(words) > 1:
            first = self.joined(", ", words[:-1])
            return self.word(_LAST_JOINED[style].with_parts(words=first, last=words[-1]))
        return self.joined(_SEPARATORS.get(style, ", "), words)


class Page(Front):
    """For pages and documents, whose readers have no arguments to pass and no study file at hand."""

    def remedy(self, message: Message) -> str:
        return message.on_page


_LAST_JOINED = {
    "and": Notice("{words} and {last}"),
    "or": Notice("{words} or {last}"),
    "nor": Notice("{words} nor {last}"),
}
PYTHON, PAGE = Front(), Page()
