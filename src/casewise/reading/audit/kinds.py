"""Proposing a finding's kind from its values."""

import math
import re
from collections import Counter

from casewise.cases.findings import Finding
from casewise.cells.cells import members_of
from casewise.cells.numerals import looks_like_date
from casewise.reading.audit.profile import Profile
from casewise.reading.study import FindingEntry

MOST_GRADES = 11  # whole numbers that span more than this are measurements

# Not unknown by default, since each is a real value somewhere. `check` proposes those that a table has.
LIKELY_UNKNOWN = frozenset(
    [
        "unknown",
        "not known",
        "not available",
        "not assessed",
        "not recorded",
        "not reported",
        "not evaluated",
        "not measured",
        "no data",
        "missing",
        "null",
        "nan",
        "<na>",
        "n.a.",
        "n.a",
        "n/d",
        "n.d.",
        "??",
        "???",
        "unbekannt",
        "k.a.",
        "inconnu",
        "desconocido",
    ]
)
_UNTICKED = {
    **dict.fromkeys(("x", "yes", "y", "✓", "✔", "√", "☑", "+", "*", "ja", "oui", "si", "sí"), "no"),
    **{"1": "0", "true": "false", "present": "absent", "checked": "unchecked"},
}
_SCALES = [
    scale.split(",")
    for scale in (
        "none,no,absent,normal,minimal,slight,mild,moderate,marked,severe,very severe",
        "none,very low,low,medium,intermediate,moderate,high,very high",
        "none,very small,small,medium,large,very large",
        "none,few,some,several,many",
        "never,rarely,sometimes,often,always",
        "poor,fair,good,very good,excellent",
        "0,i,ii,iii,iv,v,vi",
        "-,0,+/-,±,+,++,+++,++++",
        "0,1+,2+,3+,4+",
    )
]
_NUMBER = r"\d+(?:[.,]\d+)?"
_STEP = re.compile(r"(?P<label>[a-z -]*?)(?P<number>\d\d?)(?P<letter>[a-d]?)")
_BAND = re.compile(
    rf"(?P<sign>[<>≤≥]=?)? ?(?P<number>{_NUMBER})(?P<rest> ?(?:-|to) ?{_NUMBER}|\+)?(?: ?[a-z%]+)?"
)
_SURE_SEPARATORS, _OTHER_SEPARATORS = ";|&", ",+/-"


def propose_kind(profile: Profile, declared: Finding | None = None) -> tuple[FindingEntry, str]:
    """The entry for the study file, and a remark if the user should look at it."""
    if declared:
        return FindingEntry(kind=declared.kind), ""
    values = list(profile.counts)
    if len(values) == 1 and profile.blank and values[0] in _UNTICKED:
        return FindingEntry(blank=_UNTICKED[values[0]]), "a tick column: remove `blank` if a blank is unknown"
    if not profile.texts and profile.numbers:
        return _numeric_kind(profile)
    if separator := _set_separator(profile):
        return FindingEntry(kind="set", separator=separator), ""
    if ordered := _on_a_scale(values) or _as_steps(profile) or _as_bands(profile):
        written = tuple(profile.spellings[key] for key in ordered)
        return FindingEntry(kind="order", values=written), "add any value that a later case may have"
    # Stray text among numbers is then named, instead of turning the column into symbols.
    measured = [
        key for key in values if key in profile.numbers or _BAND.fullmatch(key) or looks_like_date(key)
    ]
    if profile.share(profile.numbers) >= 0.8 and len(profile.numbers) > 2:
        return _numeric_kind(profile)
    if profile.share(measured) > 0.5 and (len(measured) > MOST_GRADES or _has_fractions(profile)):
        return FindingEntry(kind="number"), ""
    return FindingEntry(), ""


def _has_fractions(profile: Profile) -> bool:
    return not all(number.is_integer() for number in profile.numbers.values())


def _numeric_kind(profile: Profile) -> tuple[FindingEntry, str]:
    numbers = set(profile.numbers.values())
    if _has_fractions(profile) or max(numbers) - min(numbers) >= MOST_GRADES or max(numbers) > MOST_GRADES:
        return FindingEntry(kind="number"), ""
    if len(profile.counts) <= 2:
        return FindingEntry(), ""
    return FindingEntry(kind="order"), 'make it "symbol" if these are codes with no order'


def _set_separator(profile: Profile) -> str | None:
    """A separator whose parts recur apart from each other, as `head & neck` and `blue-white` do not."""
    for separator in _SURE_SEPARATORS + _OTHER_SEPARATORS:
        sets = {frozenset(members_of(key, separator)) for key in profile.counts}
        several = [members for members in sets if len(members) > 1]
        uses = Counter(member for members in sets for member in members)
        if sum(any(uses[member] > 1 for member in members) for members in several) <= len(several) / 2:
            continue
        are_words = not any(map(_BAND.fullmatch, uses))
        occur_alone = any(all(frozenset([member]) in sets for member in members) for members in several)
        if separator in _SURE_SEPARATORS or (are_words and occur_alone):
            return separator
    return None


def _on_a_scale(values: list[str]) -> list[str]:
    scale = next((scale for scale in _SCALES if set(values) <= set(scale)), None)
    return sorted(values, key=scale.index) if scale and len(values) > 2 else []


def _as_steps(profile: Profile) -> list[str]:
    """Such as `grade 1`, `grade 2`; or `3`, `4a`, `4b`."""
    steps = {key: step for key in profile.counts if (step := _STEP.fullmatch(key))}
    labels = {step["label"].strip(" -") for step in steps.values()}
    if len(steps) < len(profile.counts) or not 2 < len(steps) <= 2 * MOST_GRADES or len(labels) > 1:
        return []
    if labels.pop() not in ("", "g", "t", "pt", "grade", "stage", "level", "category", "birads", "bi-rads"):
        return []
    return sorted(steps, key=lambda key: (int(steps[key]["number"]), steps[key]["letter"]))


def _as_bands(profile: Profile) -> list[str]:
    """Such as `<5`, `5-10`, `>10`."""
    bands = {key: band for key in profile.counts if (band := _BAND.fullmatch(key))}
    wide = [key for key, band in bands.items() if band["sign"] or band["rest"]]
    if len(bands) < len(profile.counts) or len(bands) < 3 or len(wide) < len(bands) / 2:
        return []

    def start(key: str) -> float:
        number, sign = float(bands[key]["number"].replace(",", ".")), bands[key]["sign"] or "="
        return -math.inf if sign[0] in "<≤" else number + 1e-9 * (key in wide)

    return sorted(bands, key=start)
