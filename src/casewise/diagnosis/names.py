"""What findings, values and outcomes are called when they are shown."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from casewise.cases.cases import Label
from casewise.cases.findings import Value, value_text
from casewise.cases.text import find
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
        if isinstance(value, tuple):
            return value_text(tuple(self.value(finding, member) for member in value))
        if isinstance(value, str):
            return _labelled(value, self.values.get(finding, {}))
        unit = self.units.get(finding)
        return f"{value_text(value)} {unit}" if unit and value is not None else value_text(value)

    def outcome(self, label: Label) -> str:
        return _labelled(str(label), self.outcomes)

    def condition(self, condition: Condition) -> str:
        name, value = condition.finding, condition.value
        shown = (
            tuple(self.value(name, v) for v in value) if isinstance(value, tuple) else self.value(name, value)
        )
        return replace(condition, finding=self.finding(name), value=shown).in_words()


AS_WRITTEN = Names()


def _labelled(word: str, labels: Mapping[str, str]) -> str:
    written = find(word, labels)
    return word if written is None else labels[written]


class Sentence(str):
    """Text with names as written, which can be worded again with a study's labels.

    The template is for `str.format`, so users' text goes among the parts and never in it. The parts
    `finding`, `value` (of that finding), `findings`, `outcome`, `outcomes` and `conditions` take labels, as
    does a part that is itself a sentence.
    """

    template: str
    parts: dict[str, Any]

    def __new__(cls, template: str, /, **parts: Any) -> Self:
        sentence = super().__new__(cls, _filled(template, parts, AS_WRITTEN))
        sentence.template, sentence.parts = template, parts
        return sentence

    def __getnewargs_ex__(self) -> tuple[tuple[str], dict[str, Any]]:
        return (self.template,), self.parts


def worded(text: str, names: Names) -> str:
    return _filled(text.template, text.parts, names) if isinstance(text, Sentence) else text


def finding_of(text: str) -> str | None:
    """The one finding that a sentence is about."""
    return text.parts.get("finding") if isinstance(text, Sentence) else None


def _filled(template: str, parts: Mapping[str, Any], names: Names) -> str:
    def shown(key: str, part: Any) -> Any:
        match key:
            case "finding":
                return names.finding(part)
            case "value":
                return names.value(parts["finding"], part)
            case "findings":
                return in_a_row([*map(names.finding, part)])
            case "outcome":
                return names.outcome(part)
            case "outcomes":
                return in_a_row([*map(names.outcome, part)])
            case "conditions":
                return " and ".join(map(names.condition, part))
        return worded(part, names)

    return template.format_map({key: shown(key, part) for key, part in parts.items()})


def in_a_row(words: list[str]) -> str:
    return f"{', '.join(words[:-1])} and {words[-1]}" if len(words) > 1 else "".join(words)
