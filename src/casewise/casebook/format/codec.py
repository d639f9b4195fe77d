"""Fitted models as JSON and raw arrays. Nothing is pickled, and a file can name only `stored_types`.

The JSON is `{"parts": [...], "value": ...}`. A value is a JSON scalar or list, or an object with one key:
`tuple`, `dict` (a list of pairs), `array` or `part` (both positions). A part is a learner, a record or an
array of text, and refers only to earlier parts. Equal parts and equal arrays are stored once, which is how
the members of a model share their training cases.
"""

import hashlib
import io
import json
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from casewise.casebook.format.types import stored_class, stored_name
from casewise.learners.core.base import Learner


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
    packer = _Packer()
    root = json.dumps(packer.encode(value))
    return Packed(f'{{"parts": [{", ".join(packer.parts)}], "value": {root}}}', tuple(packer.arrays))


def unpack(packed: Packed) -> Any:
    document, unpacker = json.loads(packed.text), _Unpacker(packed.arrays)
    for part in document["parts"]:
        unpacker.parts.append(unpacker.build(part))
    return unpacker.decode(document["value"])


def _is_fitted_attribute(name: str) -> bool:
    return name.endswith("_") and not name.startswith("_")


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
        name = stored_name(type(value))
        if isinstance(value, Learner):
            fitted = {key: entry for key, entry in vars(value).items() if _is_fitted_attribute(key)}
            parameters = value.get_params(deep=False)
            return {"type": name, "fields": self._each(parameters), "fitted": self._each(fitted)}
        own = {field.name: getattr(value, field.name) for field in fields(value)}
        return {"type": name, "fields": self._each(own)}

    def _each(self, values: dict[str, Any]) -> dict[str, Any]:
        return {name: self.encode(value) for name, value in values.items()}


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
        built = stored_class(part["type"])(**self._each(part["fields"]))
        if not part.get("fitted"):
            return built
        if not isinstance(built, Learner) or not all(map(_is_fitted_attribute, part["fitted"])):
            raise ValueError("only a learner has fitted attributes, and their names end in an underscore")
        for name, value in self._each(part["fitted"]).items():
            setattr(built, name, value)
        return built.ready()

    def _each(self, values: dict[str, Any]) -> dict[str, Any]:
        return {name: self.decode(value) for name, value in values.items()}
