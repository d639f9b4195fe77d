"""The one writer of study files: a whole study as TOML, or one value of a file that is being edited."""

from collections.abc import Mapping, MutableMapping
from typing import Any

import tomlkit
from tomlkit.items import InlineTable

from casewise.reading.study import FindingEntry, UnfinishedStudy

Keys = tuple[str, ...]  # the path to a value, such as ("outcome", "positive")

REMARKS: dict[Keys, str] = {
    ("id",): "shown with the closest past cases",
    ("patient",): "a patient's rows stay on one side of every split",
    ("patient_in_id",): "the patient is this many parts of the id, from its start",
    ("patient_carried_down",): "a blank is the patient of the row above",
    ("date",): "for testing on later cases",
    ("centre",): "for testing on one centre at a time",
    ("image",): "photos' file names",
    ("unknown",): "besides blank, ?, NA, N/A and UNK",
    ("subgroups",): "the report gives figures for each value",
    ("outcome", "positive"): "must not be missed",
    ("outcome", "negative"): "an outcome on no list is refused",
    ("outcome", "exclude"): "these rows are left out",
    ("outcome", "blank"): "what a blank outcome means",
    ("outcome", "must_find"): "each is held to the asked sensitivity by itself",
    ("outcome", "serious"): "a low answer names these, and any cancer, where they are likely",
    ("findings",): "only these are learned from; each must be known before the diagnosis",
    ("left_out",): "columns that are not learned from, and why",
    ("set_aside",): "not learned from; how each is read if it becomes a finding again",
    ("photos", "learn"): "a case's first photo counts beside its findings, where that is a clear gain",
    ("methods", "precedent", "builds_on"): "starts from these checklists",
}
_LONGEST_LIST = 70  # characters; a longer one gets a line for each word


def study_text(study: UnfinishedStudy, remarks: Mapping[Keys, str] = REMARKS) -> str:
    """TOML that reads back as an equal study. `remarks` are comments for some of its lines."""
    document = tomlkit.document()
    for key, value in study_values(study).items():
        document[key] = toml_item((key,), value, document, remarks)
    return tomlkit.dumps(document)


def study_values(study: UnfinishedStudy) -> dict[str, Any]:
    """As plain data, in the order in which it is written."""
    values = study.model_dump(exclude_defaults=True)
    if study.findings:
        values["findings"] = {name: entry_value(entry) for name, entry in study.findings.items()}
    return values | ({"left_out": study.left_out} if study.left_out else {})


def entry_value(entry: FindingEntry) -> str | dict[str, Any]:
    """A finding's kind alone, or with the keys that differ from their defaults."""
    fields = {"kind": entry.kind, **entry.model_dump(exclude_defaults=True)}
    if entry.kind == "set":
        fields["separator"] = entry.separator
    return fields if len(fields) > 1 else entry.kind


def toml_item(keys: Keys, value: Any, parent: Any = None, remarks: Mapping[Keys, str] = REMARKS) -> Any:
    """A value laid out for its place in `parent`. Without one, it is written on one line."""
    item: Any
    if isinstance(value, Mapping):
        is_inline = not is_section(parent) or (
            len(keys) > 1 and keys[0] in ("findings", "set_aside", "outcome")
        )
        item = tomlkit.inline_table() if is_inline else tomlkit.table(keys in (("compare",), ("methods",)))
        for key, inner in value.items():
            item[key] = toml_item((*keys, key), inner, item, remarks)
    else:
        item = tomlkit.item(value)
        if isinstance(value, list | tuple) and is_section(parent) and len(item.as_string()) > _LONGEST_LIST:
            item.multiline(True)
    if keys in remarks and is_section(parent) and keys[-1] not in parent:
        item.comment("".join(letter if letter.isprintable() else " " for letter in remarks[keys]))
    return item


def is_section(item: object) -> bool:
    return isinstance(item, MutableMapping) and not isinstance(item, InlineTable)
