"""Fitted models as JSON and raw arrays. Nothing is pickled, and a file can name only what `types` lists.

The JSON is `{"format": 2, "parts": [...], "value": ...}`. A value is a JSON scalar or list, or an object with
one key: `tuple`, `dict` (a list of pairs), `array` or `part` (both positions). A part is an array of text,
or a learner or record in some version of its `State`, and refers only to earlier parts. Equal parts and equal
arrays are stored once, which is how the members of a model share their training cases.
"""

import hashlib
import io
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from casewise.casebook.format.first_models import first_order
from casewise.casebook.format.states.state import NOT_IN_FORMAT_1, Part, State, Values
from casewise.casebook.format.types import state_named, state_of
from casewise.learners.core.base import Learner
from casewise.learners.explain.novelty import Novelty


@dataclass(frozen=True)
class Packed:
    text: str
    arrays: tuple[bytes, ...]  # each in NumPy's .npy format

    @property
    def checksum(self) -> str:
        digest = hashlib.sha256(self.text.encode())
        for array in self.arrays:
            digest.update(array)
        return digest.hexdigest()


def pack(value: Any) -> Packed:
    if model := _answering(value):
        model.fit_novelty()
        model.fit_differential()
    packer = _Packer()
    root = json.dumps(packer.encode(value))
    text = f'{{"format": 2, "parts": [{", ".join(packer.parts)}], "value": {root}}}'
    return Packed(text, tuple(packer.arrays))


def unpack(packed: Packed) -> Any:
    document, unpacker = json.loads(packed.text), _Unpacker(packed.arrays)
    for part in document["parts"]:
        unpacker.parts.append(unpacker.build(part))
    value = unpacker.decode(document["value"])
    if "format" not in document and (model := _answering(value)):
        model.novelty_ = Novelty.fit(model.cases_, first_order(model.cases_))
    return value


def _answering(value: Any) -> Learner | None:
    """The model that gives whole diagnoses: the value itself, or a revision's `model`."""
    model = value.get("model") if isinstance(value, dict) else value
    return model if isinstance(model, Learner) and hasattr(model, "cases_") else None


def _require_equal(found: Iterable[str], listed: Iterable[str], state: State) -> None:
    if odd := {*found} ^ {*listed}:
        raise ValueError(f"{state.name!r} and its stored state differ in {', '.join(sorted(odd))}")


class _Packer:
    def __init__(self) -> None:
        self.parts: dict[str, int] = {}
        self.arrays: dict[bytes, int] = {}

    def encode(self, value: Any) -> Any:
        match value:
            case np.generic():
                return value.item()
            case None | bool() | int() | float() | str():
                return value
            case list():
                return [*map(self.encode, value)]
            case tuple():
                return {"tuple": [*map(self.encode, value)]}
            case dict():
                return {"dict": [[self.encode(key), self.encode(entry)] for key, entry in value.items()]}
            case np.ndarray() if value.dtype != object:
                file = io.BytesIO()
                np.save(file, value, allow_pickle=False)
                return {"array": self.arrays.setdefault(file.getvalue(), len(self.arrays))}
        return {"part": self.parts.setdefault(json.dumps(self._part(value)), len(self.parts))}

    def _part(self, value: Any) -> dict[str, Any]:
        if isinstance(value, np.ndarray):
            return {"texts": value.tolist()}
        state = state_of(type(value))
        is_learner = isinstance(value, Learner)
        own = value.get_params(deep=False) if is_learner else [field.name for field in fields(value)]
        part: Values = {"type": state.name, "version": state.version}
        part["fields"] = self._each(value, own, state.field_attributes, state)
        if is_learner and hasattr(value, "cases_"):
            fitted = [name for name in vars(value) if name.endswith("_") and not name.startswith("_")]
            part["fitted"] = self._each(value, fitted, state.fitted_attributes, state)
        return part

    def _each(self, value: Any, own: Iterable[str], attributes: Mapping[str, str], state: State) -> Values:
        _require_equal(own, attributes.values(), state)  # or something that decides answers would be lost
        return {key: self.encode(getattr(value, attribute)) for key, attribute in attributes.items()}


class _Unpacker:
    def __init__(self, arrays: tuple[bytes, ...]) -> None:
        self.parts: list[Any] = []
        self.arrays = [np.load(io.BytesIO(array), allow_pickle=False) for array in arrays]

    def decode(self, value: Any) -> Any:
        match value:
            case list():
                return [*map(self.decode, value)]
            case {"tuple": entries}:
                return tuple(map(self.decode, entries))
            case {"dict": pairs}:
                return {self.decode(key): self.decode(entry) for key, entry in pairs}
            case {"array": position}:
                return self.arrays[position]
            case {"part": position}:
                return self.parts[position]
        return value

    def build(self, part: dict[str, Any]) -> Any:
        if "texts" in part:
            return np.array(part["texts"], dtype=object)
        version = part.get("version", 1)
        state = state_named(part["type"], version)
        stored = Part(self._each(part["fields"]), self._each(part.get("fitted", {})))
        if stored.fitted and "version" not in part:
            stored.fitted.update(NOT_IN_FORMAT_1)
        for upgrade in state.upgrades[version - 1 :]:
            upgrade(stored)
        # Not through the constructor, whose defaults may have changed since.
        built: Any = object.__new__(state.load())
        _restore(built, stored.fields, state.field_attributes, state)
        if not stored.fitted:
            return built
        _restore(built, stored.fitted, state.fitted_attributes, state)
        return built.ready()

    def _each(self, values: Values) -> Values:
        return {key: self.decode(value) for key, value in values.items()}


def _restore(built: Any, values: Values, attributes: Mapping[str, str], state: State) -> None:
    _require_equal(values, attributes, state)
    vars(built).update({attribute: values[key] for key, attribute in attributes.items()})
