"""Figures as text, the same in the terminal and on the page. A figure that does not exist is a dash."""

import re
from collections.abc import Callable, Mapping
from typing import Any

Figure = Mapping[str, Any] | None  # "value", "low" and "high"

NONE = "–"
_LETTERS = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"  # Hebrew, Arabic and their neighbours
_RIGHT_TO_LEFT = re.compile(f"[{_LETTERS}]+(?:[ _\u200c\u200d-]+[{_LETTERS}]+)*")


def percent(share: float | None) -> str:
    return NONE if share is None else f"{percentage(share)}%"


def percentage(share: float) -> str:
    """Never rounded to all or none when it is neither."""
    return ">99.9" if 0.9995 <= share < 1 else "<0.1" if 0 < share < 0.0005 else f"{share * 100:.1f}"


def decimal(number: float | None, places: int = 3, sign: str = "") -> str:
    return NONE if number is None else f"{number:{sign}z,.{places}f}".replace("-", "−")


def points(difference: float) -> str:
    """A difference of two shares, in percentage points."""
    return decimal(difference * 100, 1, "+")


def amount(count: float) -> str:
    """A count, which as an average over repeats may have a fraction."""
    return "<0.1" if 0 < count < 0.05 else f"{count:,.1f}".removesuffix(".0")


def quartiles(numbers: list[float] | None) -> str:
    if numbers is None:
        return NONE
    low, median, high = (f"{number:,.0f}" if abs(number) >= 100 else f"{number:.3g}" for number in numbers)
    return f"{median} ({low} to {high})"


def p_value(p: float | None) -> str:
    return NONE if p is None else "<0.001" if p < 0.001 else f"{p:.3f}" if p < 0.1 else f"{p:.2f}"


_STYLES: dict[str, tuple[Callable[[float], str], Callable[[float], str]]] = {  # the value's, and its ends'
    "share": (percent, percentage),
    "area": (decimal, decimal),
    "points": (points, points),
    "gain": (lambda number: decimal(number, 3, "+"),) * 2,
    "ratio": (lambda number: decimal(number, 2),) * 2,
}


def value(figure: Figure, style: str = "share") -> str:
    return NONE if figure is None else _STYLES[style][0](figure["value"])


def interval(figure: Figure, style: str = "share") -> str:
    if figure is None:
        return ""
    return " to ".join(
        "∞" if figure[end] is None else _STYLES[style][1](figure[end]) for end in ("low", "high")
    )


def estimate(figure: Figure, style: str = "share") -> str:
    return NONE if figure is None else f"{value(figure, style)} ({interval(figure, style)})"


def left_to_right(text: str) -> str:
    """With an invisible mark after each right-to-left name, or it would turn round the signs that follow."""
    return _RIGHT_TO_LEFT.sub("\\g<0>\u200e", text)
