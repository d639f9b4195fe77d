"""Proposing the words and codes that mean unknown."""

from collections.abc import Iterable, Sequence

import numpy as np

from casewise.cases.text import number_text, spelling_key
from casewise.cells.cells import UNKNOWN_WORDS
from casewise.reading.audit.far_values import far_values
from casewise.reading.screening.profile import Profile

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
_DASHES = frozenset({"-", "--", "---"})


def shared_unknowns(profiles: Sequence[Profile], taken: Iterable[str]) -> tuple[str, ...]:
    """Words that very likely mean unknown, and negative codes that are a value in no column.

    A dash counts only if it is never among words.
    """
    words: dict[str, str] = {}
    values = set(map(spelling_key, taken))
    for profile in profiles:
        values.update(map(spelling_key, profile.declared.values))
        if len(profile.numbers) < 3 or not set(profile.texts) <= LIKELY_UNKNOWN | _DASHES:
            values.update(_DASHES.intersection(profile.texts))
        words |= {key: profile.spellings[key] for key in profile.texts if key in LIKELY_UNKNOWN | _DASHES}
        negative = {number_text(number) for number in profile.numbers.values() if number < 0}
        codes = negative.intersection(unknown_codes(profile)) if negative else set()
        words |= {code: code for code in codes}
        values |= negative - codes
    return tuple(words[key] for key in sorted(words.keys() - values))


def unknown_codes(profile: Profile) -> list[str]:
    """One column's codes for unknown: those labelled so, and unlabelled ones far from its other values."""
    labelled = [
        code
        for code, label in profile.declared.labels.items()
        if _means_unknown(label) and not code.startswith(label)
    ]
    if profile.declared.values or not profile.numbers or profile.texts:
        return labelled
    values, at = np.unique([*profile.numbers.values()], return_inverse=True)
    counts = np.bincount(at, [profile.counts[key] for key in profile.numbers])
    far = map(number_text, far_values(values, counts).codes)
    # A label among a few codes may be "other". On a measurement, it can only explain a code.
    return [
        *dict.fromkeys(
            [*labelled, *(code for code in far if code not in profile.labels or not profile.declared.kind)]
        )
    ]


def _means_unknown(label: str) -> bool:
    parts = {spelling_key(label), *map(spelling_key, label.split(" / "))}
    return bool(parts & (LIKELY_UNKNOWN | UNKNOWN_WORDS))
