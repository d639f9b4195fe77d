from itertools import product

import numpy as np
import pytest

from benchmarks.verification.clinics import EFFECTS, Clinic, study
from casewise.cases.intervals import wilson
from casewise.validation.statistics.estimates import PatientSample
from casewise.validation.statistics.unverified import Lesions, Range, changes


def lesions(truths):
    """A letter each: ill, well or unverified."""
    truths, rows = np.array([*truths]), np.arange(len(truths))
    return Lesions(PatientSample(rows, rows), truths == "i", truths == "w")


def mask(text):
    return np.array([*text]) == "x"


def test_the_ends_of_a_range_are_the_worst_and_best_that_the_unverified_could_be():
    seen, flagged, every = "iiiwwuuuuu", mask("xx.x.xx..."), mask("x" * 10)
    possible = [flagged[lesions(seen[:5] + "".join(rest)).ill].mean() for rest in product("iw", repeat=5)]
    found = lesions(seen).share_of_class(flagged, lesions(seen).ill, every)
    assert (found.least, found.most) == (min(possible), max(possible)) == (2 / 6, 4 / 5)
    assert (found.low, found.high) == pytest.approx((wilson(2, 6)[0], wilson(4, 5)[1]))
    assert lesions("wu").share_of_class(mask("xx"), mask(".."), mask("xx")) is None


def test_a_printed_range_is_rounded_outwards():
    assert Range(0, 0, 0.279, 0.901).in_hundred() == (27, 91)
    assert Range(0, 0, -0.0101, 0.07).in_hundred(1) == (-1.1, 7.0)


def test_a_spared_lesion_that_is_not_verified_may_be_a_lost_cancer():
    found = changes(
        lesions("iiwuiwwuuuw"),
        decided=mask("xxxxxxxxxx."),
        added=mask("xxxx......."),
        spared=mask("....xxxxx.."),
        biopsied=mask("xxxxxx....."),
    )
    assert [[*vars(turn).values()] for turn in (found.to_biopsy, found.from_biopsy)] == [[2, 1, 1], [2, 1, 2]]
    assert [found.counts(getattr(found, name)) for name in EFFECTS] == [
        (2, 3), (1, 3), (-1, 2), (3, 3), (4, 4), (-1, -1),
    ]  # fmt: skip


def test_where_only_suspicious_lesions_are_biopsied_the_ranges_hold_and_the_verified_share_does_not():
    found = study(Clinic(patients=400, followed=0.1), draws=100)
    assert found["among verified"] > found["true"] + 0.04
    assert found[["sensitivity", "specificity", "at least holds"]].min() >= 0.95
    assert found["at least"] > found["low"] + 0.2
    assert found[[*EFFECTS]].min() >= 0.9


def test_the_intervals_cover_only_by_allowing_for_patients_with_several_lesions():
    clinic, measures = Clinic(patients=80, lesions_each=8, followed=1), ["specificity", *EFFECTS]
    assert study(clinic, draws=100)[measures].min() >= 0.9
    assert study(clinic, draws=100, knows_patients=False)[measures].min() < 0.85
