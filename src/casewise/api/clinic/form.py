"""The consult form: a control for each finding, and what a filled form says."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from casewise.casebook.casebook import StoredCase, StoredStudy
from casewise.cases.findings import Column, Finding, FindingTable
from casewise.cases.text import number_text

MOST_BUTTONS = 12  # for one value; more make a menu


def readable(name: str) -> str:
    return name.replace("_", " ")


@dataclass(frozen=True)
class Field:
    key: str  # names the control
    finding: Finding
    position: int  # among the stored columns
    control: Literal["radio", "checkbox", "menu", "number", "text"]
    options: tuple[str, ...] = ()
    hint: str = ""

    @property
    def label(self) -> str:
        return readable(self.finding.name)

    def cell(self, values: Sequence[str]) -> str:
        """In a tick column a blank is a value, so "not assessed" is spelled out there."""
        given = [value for value in values if value.strip()]
        return self.finding.separator.join(given) or ("?" if self.finding.blank else "")


@dataclass(frozen=True)
class Form:
    stored: StoredStudy
    findings: tuple[Field, ...]
    details: tuple[Field, ...]  # what else the study keeps of a case: the patient, subgroups and calls

    @classmethod
    def of(cls, stored: StoredStudy, past: FindingTable, written: Sequence[StoredCase]) -> "Form":
        findings = tuple(_field(column, stored.position(column.name)) for column in past)
        study = stored.study
        taken = {field.position for field in findings}
        taken |= {stored.position(name) for name in (study.id, study.outcome.column) if name}
        details = tuple(
            Field(f"column{position}", Finding(name), position, "text", _usual(stored, position, written))
            for position, name in enumerate(stored.columns)
            if position not in taken
        )
        return cls(stored, findings, details)

    def cells(self, filled: Mapping[str, Sequence[str]]) -> list[str]:
        """A row of the stored columns, without an outcome."""
        cells = [""] * len(self.stored.columns)
        if self.stored.study.id:
            cells[self.stored.position(self.stored.study.id)] = "".join(filled.get("id", [])[:1])
        for field in (*self.findings, *self.details):
            cells[field.position] = field.cell(filled.get(field.key, []))
        return cells


def _usual(stored: StoredStudy, position: int, written: Sequence[StoredCase]) -> tuple[str, ...]:
    """What a column has held, to suggest, if that is a short list and not one of patients."""
    texts = {case.cells[position] for case in written} - {""}
    is_patient = stored.columns[position] == stored.study.patient
    return () if is_patient or len(texts) > MOST_BUTTONS else tuple(sorted(texts))


def _field(column: Column, position: int) -> Field:
    key, finding = f"column{position}", column.finding
    if column.kind == "number":
        ends = (np.nanmin(column.data), np.nanmax(column.data)) if column.known.any() else ()
        return Field(key, finding, position, "number", hint=" to ".join(map(number_text, ends)))
    options = finding.values or column.words
    if column.kind == "set":
        return Field(key, finding, position, "checkbox", options, "all that apply")
    return Field(key, finding, position, "radio" if len(options) <= MOST_BUTTONS else "menu", options)
