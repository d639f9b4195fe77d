"""What a casebook keeps of one class, and how what it kept earlier is brought up to date."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

Values = dict[str, Any]  # by their keys in the file
NOT_IN_FORMAT_1: Values = {
    "novelty_": None,
    "differential_": None,
    "doubts_": (),
}  # keys of every model, with what those of that format get
_OF_EVERY_MODEL = ("n_features_in_", "feature_names_in_", "classes_", "cases_", *NOT_IN_FORMAT_1)


@dataclass(frozen=True)
class Part:
    """One stored object. An unfitted learner, or a record, has nothing `fitted`."""

    fields: Values
    fitted: Values


Upgrade = Callable[[Part], None]


@dataclass(frozen=True)
class State:
    """The name and the keys belong to the file, and never change when the code does.

    `fields` are the keys of a record's fields or a learner's parameters, and `fitted` those of what a learner
    learned, with spaces between. A key is also its attribute's name, unless `renamed` gives another.

    To add or drop a key, or to change its meaning, append an upgrade, which edits a part of the version
    before. It spells out what old models get, and uses no default or code that may change.
    """

    name: str
    home: str  # module:class
    fields: str
    fitted: str = ""
    renamed: Mapping[str, str] = field(default_factory=dict)
    upgrades: tuple[Upgrade, ...] = ()

    @property
    def version(self) -> int:
        return 1 + len(self.upgrades)

    @property
    def field_attributes(self) -> dict[str, str]:
        return {key: self.renamed.get(key, key) for key in self.fields.split()}

    @property
    def fitted_attributes(self) -> dict[str, str]:
        return {key: self.renamed.get(key, key) for key in (*_OF_EVERY_MODEL, *self.fitted.split())}

    def load(self) -> type:
        module, attribute = self.home.split(":")
        return getattr(import_module(f"casewise.{module}"), attribute)


def adding(**values: Any) -> Upgrade:
    """The upgrade that gives old parts new keys. A key that ends in an underscore is fitted."""

    def upgrade(part: Part) -> None:
        for key, value in values.items():
            if not key.endswith("_"):
                part.fields[key] = value
            elif part.fitted:
                part.fitted[key] = value

    return upgrade
