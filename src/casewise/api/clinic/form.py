"""The consult form: a control for each finding, and what a filled form says."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from casewise.casebook.revisions.in_use import InUse
from casewise.cases.findings import Column, Finding
from casewise.cases.text import find, number_text, says_none, spelling_key, suggestion, tidy
from casewise.cells.cells import NO_MEMBERS, members_of, unknown_keys
from casewise.cells.measures import Measure
from casewise.cells.numerals import Notation, readings
from casewise.errors import InputError
from casewise.notices import Notice, Place, phrase
from casewise.reading.forms.words import help_of
from casewise.reading.study import Study

MOST_BUTTONS = 12  # for one value; more make a menu
MOST_GROUPS = 500
TICK_ALL = phrase("tick all that apply")

Filled = Mapping[str, Sequence[str]]  # what each control holds, by its key


@dataclass(frozen=True)
class Field:
    finding: Finding
    control: Literal["radio", "checkbox", "menu", "number", "text"]
    options: tuple[str, ...] = ()
    hint: str = ""
    none_word: str = ""  # such as "no", in a set
    help: str = ""
    decimal: str = "."  # the reader's mark; a stored number always has a point

    @property
    def name(self) -> str:
        return self.finding.name

    @property
    def key(self) -> str:
        """The control's name in the form. It is no position, so a draft outlasts a change of the study."""
        return f"cell:{self.name}"

    @property
    def anchor(self) -> str:
        return f"field-{_digest(self.name)}"

    @property
    def nothing(self) -> str:
        """A set that was assessed, and has no members: in the table's own word, if it has one."""
        return self.none_word or NO_MEMBERS

    def cell(self, values: Sequence[str]) -> str:
        """In a tick column a blank is a value, so "not assessed" is spelled out there."""
        given = [value for value in values if value.strip()]
        given = [value for value in given if value != self.nothing] or given[:1]
        if self.control == "number" and self.decimal == ",":
            given = [*map(self._as_meant, given)]
        return self.finding.separator.join(given) or ("?" if self.finding.blank else "")

    def _as_meant(self, text: str) -> str:
        """To whoever writes a decimal comma, 1,250 is a decimal, and 1.250 may be thousands."""
        measure = Measure.of(tidy(text))
        if not measure or len({*readings(measure.number).values()}) == 1:
            return text
        try:
            Notation(frozenset(",")).read(measure.number)
        except InputError as fault:
            raise InputError(fault.notice.at(Place("{column}", self.name))) from None
        return text.replace(",", ".", 1)

    def values(self, cell: str, unknown: frozenset[str]) -> list[str]:
        """What the control holds for a stored cell."""
        text = cell or self.finding.blank or ""
        if spelling_key(text) in unknown:
            return []
        if self.control == "number":
            text = text.replace(".", self.decimal, 1)
        words = members_of(text, self.finding.separator) if self.control == "checkbox" else [text]
        return [find(word, (*self.options, self.nothing)) or word for word in words] or [self.nothing]

    def choices(self, given: Sequence[str]) -> list[str]:
        """A record may hold a value that the model has not seen, and editing must not drop it."""
        return list(dict.fromkeys([*self.options, *(value for value in given if value != self.nothing)]))


@dataclass(frozen=True)
class Form:
    study: Study
    findings: tuple[Field, ...]
    details: tuple[Field, ...]  # what else the study keeps of a case: the patient, subgroups and calls

    @classmethod
    def of(cls, in_use: InUse) -> "Form":
        study = in_use.study
        findings = tuple(
            replace(_field(column, study), help=help_of(study, column.name)) for column in in_use.asked
        )
        return cls(study, findings, tuple(_detail(name, in_use) for name in in_use.details))

    def with_decimal(self, mark: str) -> "Form":
        return replace(self, findings=tuple(replace(field, decimal=mark) for field in self.findings))

    @property
    def fields(self) -> tuple[Field, ...]:
        return (*self.findings, *self.details)

    @property
    def signature(self) -> str:
        """Differs for a form that was drawn under a study with other findings."""
        return _digest(repr([(field.name, field.finding.kind) for field in self.findings]))

    def cells(self, filled: Filled, fields: Sequence[Field] | None = None) -> dict[str, str]:
        return {field.name: field.cell(filled.get(field.key, [])) for field in fields or self.fields}

    def filled(self, cells: Mapping[str, str]) -> dict[str, list[str]]:
        unknown = unknown_keys(self.study.unknown)
        return {field.key: field.values(cells.get(field.name, "?"), unknown) for field in self.fields}

    def changes(self, cells: Mapping[str, str], filled: Filled) -> dict[str, str]:
        """Only the cells whose controls were changed, so that the others keep their spelling."""
        before = self.filled(cells)
        return {
            field.name: field.cell(given)
            for field in self.fields
            if {*(given := filled.get(field.key, []))} - {""} != {*before[field.key]}
        }

    def doubts(self, cells: Mapping[str, str]) -> Iterator[tuple[Field, Notice]]:
        """What may be a slip among the details, though it can be saved."""
        unknown = unknown_keys(self.study.unknown)
        for field in (field for field in self.details if field.name in cells):
            text = cells[field.name]
            if spelling_key(text) in unknown:
                if field.name == self.study.patient:
                    doubt = Notice("It is blank, so this record will not be found with the patient's others.")
                    yield field, doubt
            elif field.options and not find(text, field.options):
                yield field, Notice("No case has {text!r}. {hint}", text, suggestion(text, field.options))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def _detail(name: str, in_use: InUse) -> Field:
    study, usual = in_use.study, in_use.usual(name)
    if name == study.date:
        return Field(Finding(name), "text", hint=phrase("as 2024-03-25{#how to write a date}"))
    if not usual and find(name, [*study.subgroups, study.centre or ""]):
        groups = in_use.usual(name, MOST_GROUPS)
        usual = groups if any(map(str.isalpha, "".join(groups))) else ()  # many numbers are a measurement
    return Field(Finding(name), "text", usual)


def _word_for_none(column: Column, study: Study) -> str:
    """The commonest member that says "none", and never comes with another."""
    counts = zip(column.levels, column.level_counts(), strict=True)
    alone = dict.fromkeys(column.finding.values, 0)
    alone |= {level[0]: count for level, count in counts if len(level) == 1}
    accompanied = {word for level in column.levels if len(level) > 1 for word in level}
    words = [word for word in alone.keys() - accompanied if says_none(study.names.value(column.name, word))]
    return max(sorted(words), key=alone.__getitem__, default="")


def _field(column: Column, study: Study) -> Field:
    finding = column.finding
    if column.kind == "number":
        ends: tuple[Any, ...] = (np.nanmin(column.data), np.nanmax(column.data)) if column.known.any() else ()
        if study.decimal == ",":
            ends = tuple(number_text(end).replace(".", ",") for end in ends)
        return Field(finding, "number", hint=phrase("on file: {low} to {high}", *ends) if ends else "")
    options = column.vocabulary or tuple(study.names.values.get(finding.name, ()))
    if not options:  # the finding is newer than the cases
        return Field(finding, "text")
    if column.kind == "set":
        none = _word_for_none(column, study)
        return Field(finding, "checkbox", tuple(word for word in options if word != none), TICK_ALL, none)
    return Field(finding, "radio" if len(options) <= MOST_BUTTONS else "menu", options)
