"""Shares as "n in 100", rounded so that no figure contradicts the verdict beside it."""

import math

from casewise.notices import phrase

MOST_DECIMALS = 4


def in_hundred(share: float, decimals: int = 0) -> str:
    least, most = _shown_range(share, decimals)
    if least == most:
        return phrase("{number:g} in 100", least)
    return phrase("under {number:g} in 100", most) if least == 0 else phrase("over {number:g} in 100", least)


def interval_in_hundred(low: float, high: float) -> str:
    """Rounded outwards, so that it has a width and holds the risk however that is rounded."""
    least = min(math.floor(round(low * 100, 9)), 99)
    return phrase("{low} to {high} in 100", least, max(math.ceil(round(high * 100, 9)), least + 1))


def against_threshold(risk: float, threshold: float, is_below: bool) -> tuple[str, float] | None:
    """The risk in words and the threshold in 100, with the fewest decimals that show the risk on its side.

    None if it is too near the threshold for that, or not on that side.
    """
    if threshold <= 0:
        return None
    two_digits = max(0, 1 - math.floor(math.log10(threshold * 100)))
    for decimals in range(MOST_DECIMALS + 1):
        shown = round(threshold * 100, min(max(decimals, two_digits), MOST_DECIMALS))
        if shown and _is_on_side(risk, decimals, shown, is_below):
            return in_hundred(risk, decimals), shown
    return None


def on_its_side(risk: float, shown_threshold: float, is_below: bool) -> str | None:
    """Another risk, beside a threshold that is already shown."""
    fitting = (d for d in range(MOST_DECIMALS + 1) if _is_on_side(risk, d, shown_threshold, is_below))
    return next((in_hundred(risk, decimals) for decimals in fitting), None)


def _is_on_side(risk: float, decimals: int, shown_threshold: float, is_below: bool) -> bool:
    least, most = _shown_range(risk, decimals)
    return most < shown_threshold if is_below else least >= shown_threshold


def _shown_range(share: float, decimals: int) -> tuple[float, float]:
    """One figure twice; or the last step before 0 or 100, which only those very shares are shown as."""
    shown, step = round(share * 100, decimals), 10.0**-decimals
    if shown == 0 and share > 0:
        return 0, step
    return (round(100 - step, decimals), 100) if shown == 100 and share < 1 else (shown, shown)
