"""Figures for all the lesions that a clinic saw, when only some have a verified outcome.

Clinicians verify the lesions that worry them, so figures among those alone flatter sensitivity. Each figure
here is a range instead: one end takes every unverified lesion to have gone badly, and the other well.
"""

import math
from dataclasses import dataclass

import numpy as np

from casewise.validation.statistics.estimates import PatientSample


@dataclass(frozen=True)
class Range:
    """`least` and `most` are exact for the lesions seen. `low` and `high` also allow for chance, at 95%."""

    least: float
    most: float
    low: float
    high: float

    def in_hundred(self, places: int = 0) -> tuple[float, float]:
        """`low` and `high`, rounded outwards so that they still hold."""
        scale = 10**places
        low, high = (round(end * 100 * scale, 6) for end in (self.low, self.high))
        return math.floor(low) / scale, math.ceil(high) / scale


@dataclass(frozen=True, eq=False)
class Lesions:
    """Masks have an entry a lesion. One that is neither `ill` nor `well` is unverified."""

    sample: PatientSample
    ill: np.ndarray
    well: np.ndarray

    @property
    def unverified(self) -> np.ndarray:
        return ~(self.ill | self.well)

    def share_of_class(self, hits: np.ndarray, verified: np.ndarray, among: np.ndarray) -> Range | None:
        """Sensitivity, if `hits` were called suspicious and `verified` are the ill; or else specificity."""
        known, unknown = verified & among, self.unverified & among
        if not known.any():
            return None
        worst = self.sample.share(hits, known | (unknown & ~hits))
        best = self.sample.share(hits, known | (unknown & hits))
        assert worst and best
        return Range(worst["value"], best["value"], worst["low"], best["high"])

    def sensitivity_if_alike(self, flagged: np.ndarray, among: np.ndarray) -> float | None:
        """A lower limit, if unflagged lesions are ill no more often when unverified than when verified.

        The odds of not being found then grow at most as the unflagged outnumber the verified among them.
        """
        unflagged = among & ~flagged
        verified = (unflagged & ~self.unverified).sum()
        found = self.sample.share(flagged, self.ill & among)
        if found is None or not verified:
            return None
        return float(found["low"] / (found["low"] + (1 - found["low"]) * unflagged.sum() / verified))

    def rate(self, surely: np.ndarray, perhaps: np.ndarray, among: np.ndarray) -> Range | None:
        """How often something happened, which it `surely` did to some lesions and `perhaps` to others."""
        fewest, most = self.sample.share(surely, among), self.sample.share(surely | perhaps, among)
        return Range(fewest["value"], most["value"], fewest["low"], most["high"]) if fewest and most else None


@dataclass(frozen=True)
class Turn:
    """The decisions that changed in one direction, by how they turned out."""

    rightly: int
    wrongly: int
    unverified: int

    @property
    def total(self) -> int:
        return self.rightly + self.wrongly + self.unverified


@dataclass(frozen=True)
class Changes:
    """What changed between the unaided call and the decision. Each range is a share of the `decisions`."""

    decisions: int
    to_biopsy: Turn
    from_biopsy: Turn
    cancers_gained: Range
    cancers_lost: Range
    net_cancers: Range  # gained less lost
    biopsies_saved: Range
    biopsies_added: Range
    net_biopsies: Range  # saved less added

    def counts(self, effect: Range) -> tuple[int, int]:
        """The fewest and the most lesions that one of its ranges stands for."""
        return round(effect.least * self.decisions), round(effect.most * self.decisions)


def changes(
    lesions: Lesions, decided: np.ndarray, added: np.ndarray, spared: np.ndarray, biopsied: np.ndarray
) -> Changes | None:
    """`added` and `spared` are the decisions that turned to a biopsy and from one.

    A spared lesion that was `biopsied` in the end saved nothing. Biopsies need no outcome to be counted.
    """
    if not decided.any():
        return None
    ill, well, unknown, nothing = lesions.ill, lesions.well, lesions.unverified, np.zeros_like(decided)
    gained, lost, saved = added & ill, spared & ill, spared & ~biopsied

    def turn(*kinds: np.ndarray) -> Turn:
        return Turn(*(int((kind & decided).sum()) for kind in kinds))

    def rate(surely: np.ndarray, perhaps: np.ndarray = nothing) -> Range:
        found = lesions.rate(surely, perhaps, decided)
        assert found
        return found

    def net(worst: tuple[np.ndarray, np.ndarray], best: tuple[np.ndarray, np.ndarray]) -> Range:
        least, most = lesions.sample.paired(*worst, decided), lesions.sample.paired(*best, decided)
        assert least and most
        return Range(least["value"], most["value"], least["low"], most["high"])

    return Changes(
        decisions=int(decided.sum()),
        to_biopsy=turn(gained, added & well, added & unknown),
        from_biopsy=turn(spared & well, lost, spared & unknown),
        cancers_gained=rate(gained, added & unknown),
        cancers_lost=rate(lost, spared & unknown),
        net_cancers=net(worst=(gained, spared & ~well), best=(added & ~well, lost)),
        biopsies_saved=rate(saved),
        biopsies_added=rate(added),
        net_biopsies=net((saved, added), (saved, added)),
    )
