"""The track record's figures with their intervals, from how each lesion stands."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from casewise.api.clinic.consult_index import Line
from casewise.casebook.records.standing import GROUNDS, Side, Standing, Truth
from casewise.cases.tally import Tally, tally
from casewise.validation.statistics.estimates import PatientSample
from casewise.validation.statistics.unverified import Changes, Lesions, Range, changes

Sides = Counter[tuple[Truth, Side]]  # how many lesions have each truth and each answer


@dataclass(frozen=True)
class TrackScore:
    """How one reader's answers turned out, in whole lesions."""

    verified: Tally
    unverified: int
    cleared_unverified: int

    @classmethod
    def of(cls, sides: Sides) -> "TrackScore":
        ill = sides["ill", "suspicious"], sides["ill", "cleared"], sides["ill", "open"]
        well = sides["well", "cleared"], sides["well", "suspicious"], sides["well", "open"]
        unverified = sum(count for (truth, _), count in sides.items() if truth == "unverified")
        return cls(tally(ill, well), unverified, sides["unverified", "cleared"])

    @property
    def confirmed(self) -> int:
        return self.verified["ill"] + self.verified["well"]

    @property
    def lesions(self) -> int:
        return self.confirmed + self.unverified


@dataclass(frozen=True)
class ReaderFigures:
    """casewise or the clinicians. The ranges are for all the lesions that they answered, verified or not."""

    score: TrackScore
    sensitivity: Range | None
    specificity: Range | None
    sensitivity_if_alike: float | None  # given only where it says more than the range does


@dataclass(frozen=True)
class TrackFigures:
    patients: int
    without_patient: int  # lesions, each of which is taken to be another patient's
    casewise: ReaderFigures
    beside_calls: ReaderFigures  # casewise, on just the lesions that have an unaided call
    calls: ReaderFigures
    agreed: int  # the unaided calls that casewise's answer equalled
    by_ground: Mapping[str, TrackScore]
    changes: Changes | None


def track_figures(lines: Mapping[Standing, Sequence[Line]]) -> TrackFigures:
    """The work is done once for each standing, of which there are few, and then spread over its lesions."""
    sizes = np.array([len(own) for own in lines.values()], dtype=np.intp)

    def having(test: Callable[[Standing], bool]) -> np.ndarray:
        return np.repeat(np.array([*map(test, lines)], dtype=bool), sizes)

    def score(side: Callable[[Standing], Side | None]) -> TrackScore:
        sides = Sides()
        for standing, own in lines.items():
            if found := side(standing):
                sides[standing.truth, found] += len(own)
        return TrackScore.of(sides)

    def reader(side: Callable[[Standing], Side | None]) -> ReaderFigures:
        """`side` is None for a lesion that the reader is not judged on."""
        among = having(lambda one: side(one) is not None)
        flagged, cleared = (
            having(lambda one: side(one) == "suspicious"),
            having(lambda one: side(one) == "cleared"),
        )
        sensitivity = lesions.share_of_class(flagged, lesions.ill, among)
        if_alike = lesions.sensitivity_if_alike(flagged, among)
        says_more = sensitivity and if_alike and if_alike > sensitivity.low + 0.01
        specificity = lesions.share_of_class(cleared, lesions.well, among)
        return ReaderFigures(score(side), sensitivity, specificity, if_alike if says_more else None)

    def on_ground(ground: str) -> TrackScore:
        return score(lambda one: one.answer if one.ground == ground else None)

    keys = np.array([line.patient or line.number for own in lines.values() for line in own], dtype=object)
    patients, distinct = pd.factorize(keys)
    without_patient = sum(not line.patient for own in lines.values() for line in own)
    sample = PatientSample(np.arange(len(keys)), patients)
    lesions = Lesions(sample, having(lambda one: one.truth == "ill"), having(lambda one: one.truth == "well"))
    return TrackFigures(
        patients=len(distinct) - without_patient,
        without_patient=without_patient,
        casewise=reader(lambda one: one.answer),
        beside_calls=reader(lambda one: one.answer if one.call else None),
        calls=reader(lambda one: one.call),
        agreed=int(having(lambda one: one.call == one.answer).sum()),
        by_ground={ground: own for ground in GROUNDS if (own := on_ground(ground)).lesions},
        changes=changes(
            lesions,
            decided=having(lambda one: one.decision is not None),
            added=having(lambda one: one.decision == "to biopsy"),
            spared=having(lambda one: one.decision == "from biopsy"),
            biopsied=having(lambda one: one.biopsied),
        ),
    )
