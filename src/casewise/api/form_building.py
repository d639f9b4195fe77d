"""Findings and forms as someone types them into a page."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from casewise.cases.text import find, number_text, tidy
from casewise.cells.numerals import Notation
from casewise.errors import InputError, noted, refuse
from casewise.notices import Notice, Place
from casewise.reading.study import FindingEntry, Study
from casewise.reading.study_files import OpenStudy, StudyFiles
from casewise.rules.conditions import Condition, spelled
from casewise.rules.points import Item

KINDS = {
    "symbol": Notice("One of several values"),
    "set": Notice("Several values at once"),
    "order": Notice("A grade, from lowest to highest"),
    "number": Notice("A measurement"),
}
MOST_FINDINGS, MOST_VALUES, LONGEST = 60, 150, 200
ID, PATIENT, OUTCOME, CHECKLIST = "case", "patient", "diagnosis", "checklist"

_WITH_POINTS = re.compile(r"(.*\S)\s*=\s*([-+]?\d{1,3}(?:[.,]\d{1,2})?)")


@dataclass(frozen=True)
class TypedFinding:
    name: str = ""
    kind: str = "symbol"
    values: str = ""  # one a line; for a measurement, its unit
    help: str = ""

    @property
    def is_blank(self) -> bool:
        return not tidy(self.name + self.values + self.help)

    @property
    def points(self) -> dict[str, float]:
        """Of each line such as `irregular = 2`."""
        scored = filter(None, map(_WITH_POINTS.fullmatch, self._lines))
        return {match[1]: Notation().read(match[2]) for match in scored}

    @property
    def _lines(self) -> list[str]:
        return [*filter(None, map(tidy, self.values.splitlines()))]

    def entry(self, taken: Iterable[str]) -> tuple[str, FindingEntry]:
        """With its name, which must be none of those that are `taken`."""
        name = tidy(self.name)
        values = [match[1] if (match := _WITH_POINTS.fullmatch(line)) else line for line in self._lines]
        if not name:
            raise InputError("A finding needs a name.")
        try:
            self._require_whole(name, values, taken)
            own = {"unit": next(iter(values), None)} if self.kind == "number" else {"values": values}
            return name, entry_from({"kind": self.kind, "help": tidy(self.help) or None, **own})
        except InputError as fault:
            raise InputError(fault.notice.at(Place("{name}", name))) from None

    def _require_whole(self, name: str, values: Sequence[str], taken: Iterable[str]) -> None:
        if find(name, taken) is not None:
            raise InputError("This name is in use. Choose another.")
        if len(values) > MOST_VALUES or max(map(len, (name, self.help, *values))) > LONGEST:
            raise InputError("Keep to {most} values, and to {longest} letters a line.", MOST_VALUES, LONGEST)
        if self.kind == "number" and (len(values) > 1 or self.points):
            raise InputError("A measurement has no values or points. Give only its unit, if it has one.")
        if self.kind != "number" and len(values) < (1 if self.kind == "set" else 2):
            raise InputError("Write each of its values on a line of its own, such as absent and present.")


def entry_from(keys: dict[str, Any]) -> FindingEntry:
    """The study's own checks, but in words that name none of its keys."""
    values = keys.get("values", ())
    for at, value in enumerate(values):
        if find(value, values[:at]) is not None:
            raise InputError("{value!r} is there already.", value)
    try:
        return FindingEntry.model_validate(keys)
    except ValidationError as faults:
        error = faults.errors()[0].get("ctx", {}).get("error")
        raise (
            error if isinstance(error, InputError) else InputError("Its settings do not fit together.")
        ) from None


def built_form(title: str, disease: str, typed: Sequence[TypedFinding], cutoff: str) -> OpenStudy:
    """With a checklist, if some values have points. All that is wrong is told at once."""
    disease, findings, items = tidy(disease), dict[str, FindingEntry](), list[Item]()
    faults: list[Notice] = []
    if not any(map(str.isalnum, disease)) or len(disease) > LONGEST or {*disease} & {*"*?"}:
        faults.append(Notice("Name the diagnosis that must not be missed, in plain words."))
    for own in (own for own in typed if not own.is_blank):
        with noted(faults):
            name, findings[name] = own.entry([ID, PATIENT, OUTCOME, *findings])
            test = "has" if own.kind == "set" else "="
            items += [Item(worth, (Condition(name, test, value),)) for value, worth in own.points.items()]  # type: ignore[arg-type]
    if not (findings or faults):
        faults.append(Notice("Add a finding."))
    if not faults and bool(items) != bool(tidy(cutoff)):
        faults.append(Notice("A checklist needs both points beside some values, and a score to reach."))
    refuse(faults)

    document: dict[str, Any] = {
        "title": tidy(title) or None,
        "id": ID,
        "patient": PATIENT,
        "findings": findings,
    }
    document["outcome"] = {"column": OUTCOME, "name": disease, "positive": [disease]}
    if not items:
        return OpenStudy(Study.model_validate(document))
    document["compare"] = {CHECKLIST: {"rules": "checklist.txt"}}
    document["methods"] = {"precedent": {"builds_on": [CHECKLIST]}}
    text = _checklist(items, findings, Notation().read(tidy(cutoff)), disease)
    return OpenStudy(Study.model_validate(document), StudyFiles(texts={"checklist.txt": text}))


def _checklist(items: Sequence[Item], findings: dict[str, FindingEntry], cutoff: float, disease: str) -> str:
    most = 0.0
    for name, entry in findings.items():
        gains = [item.points for item in items if item.conditions[0].finding == name and item.points > 0]
        most += sum(gains) if entry.kind == "set" else max(gains, default=0)
    if cutoff > most:  # it would clear every case
        raise InputError("No case could reach a score of {cutoff:g}: the most is {most:g}.", cutoff, most)
    last = [
        f"if score >= {number_text(cutoff)} then {spelled(disease)}",
        f"otherwise {spelled(f'not {disease}')}",
    ]
    return "\n".join([*map(str, items), *last, ""])
