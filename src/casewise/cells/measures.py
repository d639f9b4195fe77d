"""Measurements that are more than a number: `12 mm`, and results beyond a limit such as `<5`."""

import re
from collections import Counter
from collections.abc import Mapping
from decimal import Decimal
from typing import NamedTuple

from casewise.cases.text import number_text, spelling_key
from casewise.cells.numerals import looks_like_date, readings

_MEASURE = re.compile(
    r"(?P<sign><=|>=|[<>≤≥])? ?(?P<number>[-+−]?[.,]?\d(?:[\d.,'’]| (?=\d))*+(?:[eE][+-]?\d+)?) ?"
    r"(?P<unit>(?:[^\W\d_]|[%‰°/])[^ ]{0,19}(?: [^\W\d_]{1,9})?)?"
)


class Measure(NamedTuple):
    sign: str  # such as "<"; blank for an exact result
    number: str
    unit: str

    @classmethod
    def of(cls, text: str) -> "Measure | None":
        found = _MEASURE.fullmatch(text)
        if not found or not readings(found["number"]) or looks_like_date(text):
            return None
        return cls(found["sign"] or "", found["number"], found["unit"] or "")


def beyond(sign: str, limit: float) -> float:
    """The number that stands for a result beyond a limit. A rule such as `crp < 5` holds for `<5`."""
    if sign not in ("<", ">"):
        return limit
    if sign == "<" and limit > 0:
        return limit / 2
    written = Decimal(number_text(limit))
    step = Decimal(1).scaleb(int(written.as_tuple().exponent))
    return float(written + step if sign == ">" else written - step)


def unit_key(unit: str) -> str:
    return spelling_key(unit).replace(" ", "").rstrip(".")


def constant_unit(counts: Mapping[str, int]) -> str | None:
    """The unit that most of a column's known cells have. `counts` says how often each text occurs."""
    units: Counter[str] = Counter()
    spellings: dict[str, str] = {}
    for text, count in counts.items():
        if (measure := Measure.of(text)) and measure.unit:
            units[unit_key(measure.unit)] += count
            spellings.setdefault(unit_key(measure.unit), measure.unit)
    return next((spellings[key] for key, count in units.items() if count > sum(counts.values()) / 2), None)
