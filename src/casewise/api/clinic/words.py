"""A casebook's records in the words that the pages show."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, reduce

from casewise.api.clinic.verdicts import Verdict
from casewise.casebook.records.ledger import SavedAnswer
from casewise.cases.findings import Finding, Value, value_text
from casewise.cases.text import find
from casewise.diagnosis.names import Names
from casewise.errors import InputError
from casewise.notices import Notice, phrase
from casewise.reading.forms.words import form_words
from casewise.reading.one_case import read_cell
from casewise.reading.study import Outcome, Study


def page_names(study: Study, columns: Iterable[str] = ()) -> Names:
    """The study's labels, with casewise's own words as phrases. Other columns lose their underscores."""
    plain = {name: name.replace("_", " ") for name in (*study.used_columns, *study.compare, *columns)}
    own, shipped = study.names, form_words(study)
    names = Names(
        findings={**plain, **own.findings, **shipped.findings},
        values={name: {**own.values.get(name, {}), **shipped.values.get(name, {})} for name in plain},
        units={**own.units, **shipped.units},
        outcomes=shipped.outcomes,
    )
    return replace(names, outcomes={**_class_names(study.outcome, names), **names.outcomes})


def _class_names(outcome: Outcome, names: Names) -> dict[str, str]:
    """The two classes, as far as casewise made their names."""
    positive, negative = outcome.positive_class, outcome.negative_class
    if positive is None or negative is None:
        return {}
    name = names.outcome(positive)
    if not outcome.name and positive not in (*outcome.positive, outcome.column):
        if positive == "positive":
            name = phrase("positive{#the outcomes that must not be missed}")
        else:
            name = reduce(lambda first, last: phrase("{words:or}", [first, last]), positive.split(" or "))
    return {positive: name, negative: phrase("not {disease}", name)}


@dataclass(frozen=True)
class RecordWords:
    """It needs no model, so records can be read in a casebook that has none."""

    study: Study

    @cached_property
    def names(self) -> Names:
        return page_names(self.study)

    @cached_property
    def findings(self) -> dict[str, Finding]:
        return {finding.name: finding for finding in self.study.finding_list}

    @property
    def positive(self) -> str | None:
        return self.study.outcome.positive_class

    def cell(self, column: str, text: str) -> str:
        """As the consult page shows it. Empty for a finding that was not assessed."""
        finding = self.findings.get(column)
        if finding is None:
            return self.outcome(text) if column == self.study.outcome.column else text
        try:
            value = read_cell(self.study, finding, text).value(0)
        except InputError:  # it was stored under an earlier study
            return text
        if finding.kind == "number" and value is not None:  # as written, since it may be a limit such as <5
            return phrase("with-unit", _as_number(text, value), self.names.units.get(column))
        return "" if value is None else self.names.value(column, value)

    def outcome(self, text: str) -> str:
        labels = self.study.outcome.labels
        return labels.get(find(text, labels) or "") or self.names.outcome(text)

    def change(self, column: str, old: str, new: str) -> tuple[str, str]:
        """As they were written, if both read the same."""
        before, after = self.cell(column, old), self.cell(column, new)
        return (old, new) if before == after else (before, after)

    def answer(self, seen: SavedAnswer) -> Verdict:
        return Verdict.of_seen(seen, self.positive, self.names)

    def cautions(self, seen: SavedAnswer) -> list[Notice]:
        return [*map(self.names.translatable, seen.cautions)]

    def call(self, label: str) -> Verdict:
        return Verdict.of(label, "answered", self.positive, self.names)


def _as_number(text: str, value: Value) -> Value:
    """The number, if that is all that the text says, so that it takes the reader's decimal mark."""
    return value if text == value_text(value) else text
