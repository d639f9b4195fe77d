import numpy as np
import pytest

from casewise import InputError
from casewise.validation.splits.plan import SplitPlan, curve_splits, make_splits
from tests.support import lesion_sheet
from tests.validation.making import cohort

CASES = cohort(lesion_sheet(0, 300)).cases


def splits_of(plan, cases=CASES):
    return make_splits(cases, plan.settled(cases, "lesions.csv"))


def with_melanomas(count):
    return cohort(
        lesion_sheet(0, 60).assign(
            patient=range(60), histology=np.where(np.arange(60) < count, "melanoma", "nevus")
        )
    ).cases


def test_each_repeat_holds_every_case_out_once_and_shares_out_the_positives():
    splits = splits_of(SplitPlan(folds=5, repeats=2))
    assert (sum(split.held_out * 1 for split in splits) == 2).all()
    positives = [len(set(CASES.patients[s.held_out & (CASES.outcomes == CASES.positive)])) for s in splits]
    assert max(positives) - min(positives) <= 1
    assert not any((splits[0].held_out == split.held_out).all() for split in splits[1:])


def test_no_patient_is_on_both_sides_of_any_split():
    smaller = curve_splits(CASES, SplitPlan().settled(CASES, ""))
    assert len(smaller) == 12
    for split in (*splits_of(SplitPlan()), *splits_of(SplitPlan("splits")), *smaller):
        assert not set(CASES.patients[split.training]) & set(CASES.patients[split.held_out])


def test_the_papers_protocol_has_100_splits_of_38_to_85_per_cent():
    shares = [split.training.mean() for split in splits_of(SplitPlan("splits"))]
    assert len(shares) == 100
    assert (min(shares), max(shares)) == pytest.approx((0.38, 0.85), abs=0.03)


def test_more_answers_than_memory_holds_are_refused():
    SplitPlan(repeats=1).require_room(2_000_000, 6)
    with pytest.raises(InputError, match="fewer `repeats`"):
        SplitPlan("splits", repeats=100).require_room(1_000_000, 6)


def test_the_seed_changes_the_splits():
    assert (splits_of(SplitPlan(seed=1))[0].held_out != splits_of(SplitPlan(seed=2))[0].held_out).any()


def test_fewer_positives_than_folds_give_fewer_folds_with_the_reason():
    cases = with_melanomas(4)
    assert SplitPlan().settled(cases, "").folds == 4
    assert (
        str(*SplitPlan().cautions(cases))
        == "Only 4 patients have melanoma, so there are 4 folds instead of 10."
    )


@pytest.mark.parametrize("protocol", ["cv", "splits"])
def test_one_positive_is_refused(protocol):
    with pytest.raises(InputError, match=r"few\.csv has too few patients.*1 with melanoma"):
        SplitPlan(protocol).settled(with_melanomas(1), "few.csv")


@pytest.mark.parametrize(
    "settings",
    [{"protocol": "loo"}, {"folds": 1}, {"repeats": 0}, {"repeats": 10**9}, {"prevalence": 5}, {"seed": -1}],
)
def test_impossible_settings_are_named(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        SplitPlan(**settings)
