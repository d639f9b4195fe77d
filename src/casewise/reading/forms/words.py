"""The words of the shipped forms, as phrases that a page can translate.

A word is the form's only where a study has it in the same place, so a unit's own words are never touched.
"""

from collections.abc import Iterator, Mapping
from functools import cache

from casewise.diagnosis.names import Names
from casewise.notices import Phrase, phrase
from casewise.reading.forms import SHIPPED, open_form
from casewise.reading.study import Study


@cache
def shipped_forms() -> tuple[Study, ...]:
    return tuple(open_form(name).study for name in SHIPPED)


def form_of(study: Study) -> Study | None:
    """The shipped form that a study began as. Names may agree by chance, but no line of help does."""
    lines = {entry.help for entry in study.findings.values()}
    alike = (form for form in shipped_forms() if any(own.help in lines for own in form.findings.values()))
    return next(alike, None)


def form_words(study: Study) -> Names:
    """Only the labels, values, units and outcomes that are the form's."""
    if not (form := form_of(study)):
        return Names()
    findings = {name: _word(name.replace("_", " "), "a column") for name in _columns(form, study)}
    values, units = {}, {}
    for name, shipped in form.findings.items():
        if not (own := study.findings.get(name)):
            continue
        if own.label and own.label == shipped.label:
            findings[name] = _word(own.label, "a finding")
        if own.unit and own.unit == shipped.unit:
            units[name] = _word(own.unit, "a unit")
        shown = {value: shipped.labels.get(value, value) for value in shipped.values}
        values[name] = {
            value: _word(label, f"a value of {shipped.label}")
            for value, label in shown.items()
            if own.labels.get(value, value) == label
        }
    wordings = (form.outcome.name or "", *form.outcome.positive, *form.outcome.negative)
    outcomes = {word: _word(word, "a diagnosis") for word in wordings if "*" not in word}
    return Names(findings, values, units, outcomes)


def help_of(study: Study, finding: str) -> str:
    entry = study.entry_of(finding)
    return form_text((entry and entry.help) or "")


def form_text(text: str) -> str:
    """A title, a source or a line of help, which is too long to be a unit's own by chance."""
    return _texts().get(text, text)


def every_phrase() -> Iterator[str]:
    """For the catalogues."""
    yield from _texts().values()
    for names in map(form_words, shipped_forms()):
        for labels in (names.findings, *names.values.values(), names.units, names.outcomes):
            yield from labels.values()


@cache
def _texts() -> Mapping[str, Phrase]:
    return {
        text: phrase(text)
        for form in shipped_forms()
        for text in (form.title, *form.sources, *(entry.help for entry in form.findings.values()))
        if text
    }


def _columns(form: Study, study: Study) -> list[str]:
    """Those of the form's that are no findings, and its checklist."""
    names = (form.id, form.patient, form.outcome.column, *form.compare)
    own = (study.id, study.patient, study.outcome.column, *study.compare)
    return [name for name in names if name and name in own]


@cache
def _word(text: str, meaning: str) -> Phrase:
    template = f"{text}{{#{meaning}}}"
    return phrase(template)
