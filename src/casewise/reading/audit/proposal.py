"""The proposed study file, with comments that say why."""

import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

import tomlkit

from casewise.cases.text import listing
from casewise.reading.audit.columns import Verdict, values_summary
from casewise.reading.audit.result import counted_as
from casewise.reading.audit.roles import is_call
from casewise.reading.cohort import Cohort
from casewise.reading.study import Layout, entry_toml

_WIDTH = 108


def proposal_text(cohort: Cohort, verdicts: Sequence[Verdict]) -> str:
    lines = [
        *_comment(
            "Proposed by `casewise check`. Correct what is wrong, then run `casewise check` on this file."
        ),
        "",
        *_table(cohort),
        "",
        *_outcome(cohort),
        "",
        *_findings(verdicts),
        *_comparators(verdicts),
    ]
    return "\n".join(lines) + "\n"


def _setting(key: str, value: Any, remark: str = "") -> str:
    line = tomlkit.dumps({key: value}).rstrip("\n")
    short = textwrap.shorten(_printable(remark), max(_WIDTH - len(line), 50), placeholder=" ...")
    return f"{line}  # {short}" if short else line


def _comment(text: str) -> list[str]:
    return [f"# {line}" for line in textwrap.wrap(_printable(text), _WIDTH)]


def _printable(text: str) -> str:
    """TOML allows no control character in a comment."""
    return "".join(character if character.isprintable() else " " for character in text)


def _table(cohort: Cohort) -> Iterator[str]:
    study = cohort.study
    yield _setting("table", study.table, "" if study.sheet else ", ".join(cohort.sheet.notes[:2]))
    for key in Layout.model_fields:
        if value := getattr(study, key):
            yield _setting(key, value)
    if study.id:
        yield _setting("id", study.id, "shown with precedents")
    patient = _setting(
        "patient", study.patient or "COLUMN", "a patient's rows stay on one side of every split"
    )
    yield patient if study.patient else f"# {patient}"
    yield "# " + _setting("subgroups", ["COLUMN"], "the report gives figures for each value")
    unknown = _setting("unknown", study.unknown or ["not assessed"], "besides blank, ?, NA, N/A and UNK")
    yield unknown if study.unknown else f"# {unknown}"


def _outcome(cohort: Cohort) -> Iterator[str]:
    outcome = cohort.study.outcome
    yield "[outcome]"
    yield _setting("column", outcome.column)
    if outcome.positive:
        yield _setting("name", outcome.positive_class, f"the other class is {outcome.negative_class!r}")
        yield _setting("positive", outcome.positive, "values or globs")
    else:
        yield "# Each value is its own class. For sensitivity and specificity, name what must not be missed:"
        yield "# " + _setting("positive", ["VALUE"])
    yield _setting("exclude", outcome.exclude) if outcome.exclude else "# " + _setting("exclude", ["VALUE"])
    for sentence in counted_as(cohort):
        yield from _comment(sentence)


def _findings(verdicts: Sequence[Verdict]) -> Iterator[str]:
    yield "[findings]  # only these are learned from; each must be known before the diagnosis"
    for verdict in verdicts:
        if not verdict.left_out:
            if verdict.warning:
                yield from _comment(f"Look at the next one: {verdict.warning}.")
            remark = "" if verdict.warning else verdict.remark
            yield _setting(
                verdict.name,
                entry_toml(verdict.entry),
                remark or values_summary(verdict.profile, verdict.entry.kind),
            )
    for verdict in verdicts:
        if verdict.left_out:
            yield ""
            yield from _comment(f"Left out, as {verdict.left_out}.")
            yield "# " + _setting(verdict.name, entry_toml(verdict.entry))


def _comparators(verdicts: Sequence[Verdict]) -> Iterator[str]:
    for verdict in verdicts:
        if verdict.left_out and is_call(verdict.profile):
            values = [verdict.profile.spellings[key] for key in sorted(verdict.profile.counts)]
            yield ""
            yield f"# [compare.{tomlkit.key(verdict.name).as_string()}]"
            yield "# " + _setting("column", verdict.name)
            yield "# " + _setting("positive", ["VALUE"], f"from {listing(values)}; or: at_least = NUMBER")
