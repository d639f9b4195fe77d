"""The study file: which table, which outcome, and how each finding is read."""

import math
import re
import tomllib
from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar, cast

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from casewise.cases.findings import Direction, Finding, Kind
from casewise.cases.text import find, listing, spelling_key, suggestion, tidy
from casewise.cells.cells import cell_text, members_of, unknown_keys
from casewise.diagnosis.names import Names
from casewise.errors import Faults, InputError
from casewise.limits import MAX_STUDY_BYTES, MAX_SYMBOL_VALUES
from casewise.reading.files import read_text
from casewise.reading.study_faults import explain_syntax, explain_value

ALL_SHEETS = "*"  # no sheet can have this name
DEFAULT_ENCODER = "facebook/dinov2-small"

_YES = {"1", "yes", "y", "true", "x", "+", "positive", "present", "checked"}

_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".arff", ".parquet", ".data", ".sav", ".dta")


def _as_word(value: object) -> object:
    """Cells are text, so `positive = [4]` means `["4"]`."""
    return cell_text(value) if isinstance(value, str | int | float) else value


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str | int | float) else value


def _as_sheets(value: object) -> object:
    """A name, or a list of several."""
    if not isinstance(value, list | tuple):
        return _as_word(value)
    return [*map(_as_word, value)] if len(value) > 1 else _as_word(next(iter(value), None))


def _as_entry(value: object) -> object:
    return {"kind": value} if isinstance(value, str) else value


def _as_lower_case(value: object) -> object:
    return spelling_key(value) if isinstance(value, str) else value


def _as_character(value: object) -> object:
    names = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " "}
    return names.get(value.lower(), value) if isinstance(value, str) else value


Word = Annotated[str, BeforeValidator(_as_word)]
Name = Annotated[str, Field(min_length=1), BeforeValidator(_as_word)]
Words = Annotated[tuple[Word, ...], BeforeValidator(_as_list)]
Sheets = Annotated[str | tuple[str, ...] | None, BeforeValidator(_as_sheets)]
Separator = Annotated[str, Field(pattern=r'^[^"\r\n]$'), BeforeValidator(_as_character)]
Labels = Annotated[dict[Name, Name], Field(max_length=MAX_SYMBOL_VALUES)]
Limit = Annotated[float, Field(allow_inf_nan=False)]
File = Annotated[str, Field(min_length=1)]
Side = Literal["positive", "negative", "exclude"]
SIDES: tuple[Side, ...] = ("positive", "negative", "exclude")

# What a column is for, and why one is left out. "unanswered" waits for the user to say when it is known.
Role = Literal[
    "outcome", "finding", "comparator", "subgroup", "left out",
    "id", "patient", "date", "centre", "image",
    "id and patient", "id and image", "id and patient and image",
]  # fmt: skip
NAMING_KEYS: tuple[Role, ...] = ("id", "patient", "date", "centre", "image")  # each names one column
PATIENT_KEYS = ("patient_in_id", "patient_carried_down")  # each says how `patient` is found
Why = Literal[
    "unanswered", "gives the outcome away", "blanks follow the outcome",
    "known later", "unsuitable", "by choice",
]  # fmt: skip
DOUBTED: tuple[Why, ...] = ("unanswered", "gives the outcome away", "blanks follow the outcome")


def _require_distinct(words: Iterable[str], what: str) -> None:
    words = list(words)
    uses = Counter(map(spelling_key, words))
    if repeated := dict.fromkeys(word for word in words if uses[spelling_key(word)] > 1):
        raise ValueError(f"{what} repeat {listing(repeated)}. Keep one.")


def _require_apart(words: Iterable[str], others: Collection[str], what: str) -> None:
    if both := [word for word in words if find(word, others) is not None]:
        raise ValueError(f"{what} both have {listing(both)}. Remove it from one.")


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Layout(_Section):
    """How a file was saved. Whatever is left out is found from the file."""

    sheet: Sheets = None
    header_row: Annotated[int, Field(ge=1, strict=True)] | None = None
    encoding: str | None = None
    separator: Separator | None = None
    decimal: Literal[".", ","] | None = None
    columns: Words = ()

    @property
    def named_sheets(self) -> tuple[str, ...]:
        if self.sheet in (None, ALL_SHEETS):
            return ()
        return self.sheet if isinstance(self.sheet, tuple) else (str(self.sheet),)

    @model_validator(mode="after")
    def _check_layout(self) -> Self:
        _require_distinct(filter(None, self.columns), "`columns`")
        try:
            "a".encode(self.encoding or "utf-8")
        except (LookupError, ValueError):
            raise ValueError(
                f'There is no encoding {self.encoding!r}. Try "utf-8", "windows-1252" or "utf-16".'
            ) from None
        return self


class Outcome(_Section):
    column: Name
    name: Name | None = None
    positive: Words = ()
    negative: Words = ()
    exclude: Words = ()
    must_find: Words = ()
    serious: Words = ()
    blank: Name | None = None
    labels: Labels = {}
    # What people have said of wordings that came later. These are never globs.
    classed: dict[Name, Side] = {}
    filed_under: dict[Name, Name] = {}

    @model_validator(mode="after")
    def _check(self) -> Self:
        for key in ("negative", "must_find", "serious"):
            if getattr(self, key) and not self.positive:
                raise ValueError(f"`{key}` needs `positive`. List the outcomes that must not be missed.")
        _require_apart(self.positive, self.negative, "`positive` and `negative`")
        _require_distinct(self.must_find, "The entries of `must_find`")
        _require_distinct(self.labels, "`labels`")
        _require_distinct((*self.classed, *self.filed_under), "`classed` and `filed_under`")
        _require_apart(self.filed_under.values(), self.filed_under, "The two sides of `filed_under`")
        for side in SIDES:
            elsewhere = [wording for wording, own in self.classed.items() if own != side]
            _require_apart(getattr(self, side), elsewhere, f"`{side}` and `classed`")
        return self

    @property
    def positive_class(self) -> str | None:
        """`name`, or else one made from the positive values. None if every value is its own class."""
        if not self.positive:
            return None
        if self.name:
            return self.name
        words = list(dict.fromkeys(tidy(value.strip("*?")) for value in self.positive))
        if len(words) == 1 and spelling_key(words[0]) in _YES:
            return self.column
        if len(words) > 3 or not all(words):
            return "positive"
        name = " or ".join(words)
        return name if all(word[0].isalpha() for word in words) else f"{self.column} {name}"

    @property
    def negative_class(self) -> str | None:
        return f"not {self.positive_class}" if self.positive else None


class FindingEntry(_Section):
    kind: Annotated[Kind, BeforeValidator(_as_lower_case)] = "symbol"
    values: Annotated[Words, Field(max_length=MAX_SYMBOL_VALUES)] = ()
    separator: Annotated[str, Field(min_length=1), BeforeValidator(_as_character)] = ";"
    blank: Name | None = None
    groups: dict[Name, Words] = {}
    unknown: Words = ()
    label: Name | None = None
    help: Name | None = None  # a line that says what to look for
    labels: Labels = {}
    unit: Name | None = None
    raises: Words = ()
    lowers: Words = ()
    direction: Annotated[Direction | None, BeforeValidator(_as_lower_case)] = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.values and self.kind == "number":
            raise ValueError("A number cannot have `values`. Make it a symbol or an order.")
        if self.separator != ";" and self.kind != "set":
            raise ValueError('Only a set has a `separator`. Write kind = "set", or remove it.')
        if self.groups and self.kind == "number":
            raise ValueError("A number cannot have `groups`. Make it a symbol or an order.")
        if self.unit and self.kind not in ("number", "order"):
            raise ValueError('Only a number or an order has a `unit`. Write kind = "number", or remove it.')
        if self.labels and self.kind == "number":
            raise ValueError("A number cannot have `labels`. Make it a symbol or an order.")
        _require_distinct(self.labels, "`labels`")
        _require_distinct(self.values, "`values`")
        _require_distinct((word for words in self.groups.values() for word in words), "`groups`")
        if self.kind == "order" and (
            loose := [name for name in self.groups if math.isnan(self.finding("").rank(name))]
        ):
            raise ValueError(
                f"List the groups' names in `values`, so that they have a place: {listing(loose)}."
            )
        return self

    @model_validator(mode="after")
    def _check_values(self) -> Self:
        """Each is offered on the form, so each must read back as itself."""
        group_of = {spelling_key(word): name for name, words in self.groups.items() for word in words}
        for value in self.values if self.kind != "order" else ():
            if spelling_key(value) in unknown_keys(self.unknown):
                raise InputError("{value!r} means not assessed, so it cannot be a value.", value)
            if self.kind == "set" and members_of(value, self.separator) != [value]:
                raise InputError(
                    "{value!r} holds {sign!r}, which stands between values.", value, self.separator
                )
            if (group := group_of.get(spelling_key(value))) and find(value, [group]) is None:
                raise InputError("{value!r} is read as {group!r}, so it cannot be a value.", value, group)
        return self

    @model_validator(mode="after")
    def _check_signs(self) -> Self:
        signed = (*self.raises, *self.lowers)
        if self.direction and self.kind not in ("number", "order"):
            raise ValueError(
                "Only a number or an order has a `direction`. List values in `raises` and `lowers`."
            )
        if signed and self.kind == "number":
            raise ValueError('A number has no `raises` or `lowers`. Write direction = "rises" or "falls".')
        _require_apart(self.raises, self.lowers, "`raises` and `lowers`")
        group_of = {spelling_key(word): name for name, words in self.groups.items() for word in words}
        for word in signed:
            if (group := group_of.get(spelling_key(word))) and find(word, [group]) is None:
                raise ValueError(f"{word!r} is read as its group. Write {group!r} in `raises` or `lowers`.")
            if self.kind == "order" and math.isnan(self.finding("").rank(word)):
                raise ValueError(f"{word!r} has no place in the order. {suggestion(word, self.values)}")
        if self.direction and self.raises and self.lowers:
            rank, sign = self.finding("").rank, 1 if self.direction == "rises" else -1
            lowest_raising = min(sign * rank(word) for word in self.raises)
            if lowest_raising < max(sign * rank(word) for word in self.lowers):
                raise InputError(
                    "Its direction goes against the values that are said to raise and lower the risk.",
                    remedy="Correct `raises` and `lowers` or `direction`, or remove one.",
                )
        return self

    def finding(self, name: str) -> Finding:
        return Finding(
            name,
            self.kind,
            self.values,
            self.separator,
            self.blank,
            self.groups,
            self.raises,
            self.lowers,
            self.direction,
        )


class Compare(_Section):
    column: Name | None = None
    positive: Words = ()
    at_least: Limit | None = None
    at_most: Limit | None = None
    rules: File | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        tests = bool(self.positive) + (self.at_least is not None) + (self.at_most is not None)
        if (bool(self.column), tests, bool(self.rules)) not in ((True, 1, False), (False, 0, True)):
            raise ValueError(
                "Give a `column` with either `positive` or `at_least` or `at_most`, or give `rules` alone."
            )
        return self


class PhotoLearning(_Section):
    learn: Annotated[bool, Field(strict=True)] = False
    encoder: File = DEFAULT_ENCODER  # a model's name on huggingface.co, or a folder


class Verification(_Section):
    """How the table's outcomes are known, and how many lesions are not in it because theirs is not."""

    basis: Name | None = None  # a column, which the report treats as a subgroup
    unverified: Annotated[int, Field(ge=0, strict=True)] = 0
    cleared: Annotated[int, Field(ge=0, strict=True)] = 0  # of the unverified

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.cleared > self.unverified:
            raise ValueError("`cleared` counts some of the `unverified` lesions, so it cannot be larger.")
        return self


Findings = dict[str, Annotated[FindingEntry, BeforeValidator(_as_entry)]]


class UnfinishedStudy(Layout):
    """A study that is being set up, and so may still lack its outcome and its findings."""

    table: File
    title: Name | None = None
    sources: Words = ()  # where a form's findings and its checklist were published
    dictionary: File | None = None
    id: Name | None = None
    patient: Name | None = None
    patient_in_id: Annotated[int, Field(ge=1, strict=True)] | None = None
    patient_carried_down: bool = False
    date: Name | None = None
    centre: Name | None = None
    image: Name | None = None
    subgroups: Words = ()
    unknown: Words = ()
    outcome: Outcome | None = None
    findings: Findings = {}
    compare: dict[Name, Compare] = {}
    methods: dict[str, dict[str, Any]] = {}
    photos: PhotoLearning = PhotoLearning()
    verification: Verification = Verification()
    # These shape no result, so casebooks, reports and fingerprints do without them.
    left_out: Annotated[dict[str, Why], Field(exclude=True)] = {}
    set_aside: Annotated[Findings, Field(exclude=True)] = {}  # former findings, in case they come back

    @property
    def layout(self) -> Layout:
        return Layout(**{key: getattr(self, key) for key in Layout.model_fields})

    @property
    def subgroup_columns(self) -> tuple[str, ...]:
        basis = self.verification.basis
        return (*self.subgroups, basis) if basis and not find(basis, self.subgroups) else self.subgroups

    @property
    def photo_column(self) -> str | None:
        """`image`, unless the photos are named by the ids or patients, which need not each have one."""
        return None if find(self.image or "", filter(None, (self.id, self.patient))) else self.image

    def entry_of(self, column: str) -> FindingEntry | None:
        name = find(column, self.findings)
        return None if name is None else self.findings[name]

    def comparators_of(self, column: str) -> list[str]:
        """The names of the entries that compare with this column."""
        return [name for name, entry in self.compare.items() if find(column, [entry.column or ""])]

    def why_left_out(self, column: str) -> Why | None:
        return self.left_out.get(find(column, self.left_out) or "")

    def role_of(self, column: str) -> Role:
        """Of a column with several, the first that is tested here."""
        if self.outcome and find(column, [self.outcome.column]):
            return "outcome"
        if self.entry_of(column):
            return "finding"
        if self.comparators_of(column):
            return "comparator"
        if held := [key for key in NAMING_KEYS if find(column, [getattr(self, key) or ""])]:
            shared = " and ".join(key for key in held if key in ("id", "patient", "image"))
            return cast(Role, shared) if held[0] == "id" else held[0]
        return (
            "subgroup"
            if find(column, self.subgroup_columns) and not self.why_left_out(column)
            else "left out"
        )

    @property
    def unanswered(self) -> list[str]:
        """The columns of which it is still to be said whether they are known before the diagnosis."""
        asked = (name for name, why in self.left_out.items() if why == "unanswered")
        return [name for name in asked if self.role_of(name) == "left out"]


class Study(UnfinishedStudy):
    table: str = ""  # without one the study is a form, from which a casebook can start
    outcome: Outcome
    findings: Annotated[Findings, Field(min_length=1)]

    @model_validator(mode="after")
    def _check(self) -> Self:
        _require_distinct(self.findings, "[findings]")
        _require_distinct(self.subgroups, "`subgroups`")
        _require_apart(self.left_out, self.findings, "[left_out] and [findings]")
        if find(self.outcome.column, self.findings) is not None:
            raise ValueError(
                f"The outcome {self.outcome.column!r} is also under [findings]. Remove it there."
            )
        for key in ("date", "centre", "image"):
            if (name := getattr(self, key)) and find(name, [self.outcome.column]) is not None:
                raise ValueError(f"`{key}` names the outcome, {name!r}. Name another column.")
        signed = [
            name for name, entry in self.findings.items() if entry.raises or entry.lowers or entry.direction
        ]
        if signed and not self.outcome.positive:
            raise ValueError(
                f"`raises`, `lowers` and `direction` (of {listing(signed)}) speak of the risk of the "
                "positive outcome. Add `positive` to [outcome]."
            )
        if self.photos.learn and not self.outcome.positive:
            raise ValueError("Photos teach the risk of the positive outcome. Add `positive` to [outcome].")
        return self

    @property
    def finding_list(self) -> tuple[Finding, ...]:
        return tuple(entry.finding(tidy(name)) for name, entry in self.findings.items())

    @property
    def names(self) -> Names:
        """What is shown in place of the written names and values."""
        entries = {tidy(name): entry for name, entry in self.findings.items()}
        return Names(
            findings={name: entry.label for name, entry in entries.items() if entry.label},
            values={name: entry.labels for name, entry in entries.items() if entry.labels},
            units={name: entry.unit for name, entry in entries.items() if entry.unit},
        )

    def unknown_in(self, column: str) -> tuple[str, ...]:
        """The words for unknown in one column: the study's, and that finding's own."""
        entry = self.entry_of(column)
        return (*self.unknown, *(entry.unknown if entry else ()))

    @property
    def used_columns(self) -> tuple[str, ...]:
        """Every column that the study names, each once."""
        compared = (entry.column for entry in self.compare.values())
        naming = (getattr(self, key) for key in NAMING_KEYS)
        names = (*naming, *map(tidy, self.findings), *self.subgroup_columns, *compared, self.outcome.column)
        first: dict[str, str] = {}
        for name in filter(None, names):
            first.setdefault(spelling_key(name), name)
        return tuple(first.values())

    def for_table(self, table: str) -> "Study":
        """The same study of a table that casewise wrote, which is not laid out as the first was."""
        plain = {**dict(Layout()), "dictionary": None, "patient_carried_down": False}
        return self.model_copy(update={**plain, "table": table})


SomeStudy = TypeVar("SomeStudy", bound=UnfinishedStudy)


def read_study(path: str | Path) -> Study:
    path = Path(path)
    if path.suffix.lower() in _TABLE_SUFFIXES:
        raise InputError(
            "{path} is a table, not a study file.", path, remedy="{casewise check} helps to write one."
        )
    return parse_study(read_text(path, MAX_STUDY_BYTES), str(path))


def parse_study(text: str, source: str = "The study") -> Study:
    return parse_as(Study, text, source)


def parse_as(kind: type[SomeStudy], text: str, source: str) -> SomeStudy:
    text = re.sub(r"\r+\n?", "\n", text)
    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as fault:
        raise InputError(explain_syntax(fault, text, source)) from None
    try:
        return kind.model_validate(document)
    except ValidationError as faults:
        keys: dict[str, type[BaseModel]] = {
            "": Study,
            "outcome": Outcome,
            "findings": FindingEntry,
            "set_aside": FindingEntry,
            "compare": Compare,
            "photos": PhotoLearning,
        }
        known = {section: list(model.model_fields) for section, model in keys.items()}
        raise Faults([explain_value(fault, known, text, source) for fault in faults.errors()]) from None
