"""What findings, values and outcomes are called when they are shown."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from casewise.cases.cases import Label
from casewise.cases.findings import Value
from casewise.cases.text import find
from casewise.notices import Front, Notice, Phrase, phrase
from casewise.rules.conditions import Condition


@dataclass(frozen=True, eq=False)
class Names:
    """A study's labels and units, by the names and values as written. What has none is shown as written."""

    findings: Mapping[str, str] = field(default_factory=dict)
    values: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)
    outcomes: Mapping[str, str] = field(default_factory=dict)

    def finding(self, name: str) -> str:
        return self.findings.get(name, name)

    def value(self, finding: str, value: Value) -> str:
        if value is None:
            return phrase("unknown{#the value of a finding}")
        if isinstance(value, tuple):
            members = [self.value(finding, member) for member in value]
            return phrase("all-members", members) if members else phrase("no-members")
        if isinstance(value, Phrase):  # such as "without ...", which holds a value
            return phrase(self.labelled(value.notice.with_parts(finding=finding)))
        if isinstance(value, str):
            return _labelled(value, self.values.get(finding, {}))
        number = value + 0.0  # never -0
        return phrase("with-unit", number, self.units.get(finding))

    def outcome(self, label: Label) -> str:
        return _labelled(str(label), self.outcomes)

    def condition(self, condition: Condition) -> str:
        return phrase(self.labelled(condition.notice))

    def labelled(self, notice: Notice) -> Notice:
        """With labels and units in the parts that are named for findings, values and outcomes."""
        finding = notice.parts.get("finding", "")
        parts = {key: self._part(key, part, finding) for key, part in notice.parts.items()}
        return notice.with_parts(**parts)

    def worded(self, front: Front) -> "Names":
        """With each label as that front's readers see it."""

        def shown(labels: Mapping[str, str]) -> dict[str, str]:
            return {key: own.worded(front) if isinstance(own, Phrase) else own for key, own in labels.items()}

        values = {name: shown(labels) for name, labels in self.values.items()}
        return Names(shown(self.findings), values, shown(self.units), shown(self.outcomes))

    def translatable(self, saved: Notice, finding: str = "") -> Notice:
        """A saved notice has its labels as plain English. This gives back those that are phrases."""
        finding = saved.parts.get("finding", finding)
        values = (labels for name, labels in self.values.items() if self.finding(name) == finding)
        every = (self.findings, self.units, self.outcomes, *values)
        # A finding without a label was saved with its underscores.
        phrases = {name: label for name, label in self.findings.items() if label == name.replace("_", " ")}
        phrases |= {text: text for labels in every for text in labels.values() if isinstance(text, Phrase)}

        def restored(part: Any) -> Any:
            if isinstance(part, Notice):
                return self.translatable(part, finding)
            return [*map(restored, part)] if isinstance(part, tuple) else phrases.get(part, part)

        return saved.with_parts(**{key: restored(part) for key, part in saved.parts.items()})

    def _part(self, key: str, part: Any, finding: str) -> Any:
        match key, part:
            case _, Notice():
                return self.labelled(part)
            case "value", tuple():
                members = self._part("values", part, finding)
                return Notice("all-members", members) if members else Notice("no-members")
            case _, tuple():
                return [self._part(key.removesuffix("s"), member, finding) for member in part]
            case "finding", _:
                return self.finding(part)
            case "outcome" | "kind", _:
                return self.outcome(part)
            case "value" | "low" | "high", str():
                return self.value(finding, part)
            case "value" | "low" | "high", float() if finding in self.units:
                return Notice("with-unit", part, self.units[finding])
        return part


AS_WRITTEN = Names()


def _labelled(word: str, labels: Mapping[str, str]) -> str:
    written = find(word, labels)
    return word if written is None else labels[written]


def in_a_row(words: list[str]) -> str:
    return f"{', '.join(words[:-1])} and {words[-1]}" if len(words) > 1 else "".join(words)
