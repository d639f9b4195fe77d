"""Rounding, and risks restated for another clinic."""

import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from casewise import Diagnosis, InputError, make_method
from casewise.diagnosis.account import Change
from tests.support import lesions

FIGURE = r"(under |over )?([\d.]+) in 100"
SHARES = st.floats(0, 1) | st.integers(0, 200).map(lambda halves: halves / 200) | st.floats(0, 0.02)
GAPS = st.sampled_from([0, 1e-8, 1e-5, 1e-3, 4e-3, 0.2]).flatmap(lambda gap: st.sampled_from([gap, -gap]))


def answered(risk, threshold, interval=None, other=None):
    def label(risk):
        return "nevus" if risk < threshold else "melanoma"

    changes = () if other is None else (Change("veil", "present", label(other), "answered", other),)
    probabilities = {"melanoma": risk, "nevus": 1 - risk}
    return Diagnosis(
        "1", "m", label(risk), "answered", probabilities, "melanoma", interval, threshold,
        reversals=changes, assessed=1, prevalence=0.25, past_prevalence=0.25,
    )  # fmt: skip


def reads_as_low(figure, threshold):
    return figure[1] != "over " and float(figure[2]) < threshold


@settings(max_examples=400, derandomize=True, deadline=None)
@given(SHARES, GAPS, GAPS, st.floats(0, 0.1), st.sampled_from([0.25, 0.02, 0.001]))
def test_no_view_shows_figures_that_contradict_the_verdict(threshold, gap, other_gap, width, prevalence):
    risk, other, low, high = np.clip(threshold + np.array([gap, other_gap, gap - width, gap + width]), 0, 1)
    diagnosis = answered(risk, threshold, (low, high), other).restated(prevalence)
    for view in (str(diagnosis), diagnosis._repr_html_()):
        shown = re.search(f"Risk of melanoma: {FIGURE}", view)
        least, most = map(int, re.search(r"interval (\d+) to (\d+) in 100", view).groups())
        assert least <= float(shown[2]) <= most
        assert least < most
        assert float(shown[2]) == pytest.approx(diagnosis.risk * 100, abs=1 if shown[1] else 0.5001)
        if stated := re.search(r"low below ([\d.]+) in 100", view):
            assert reads_as_low(shown, float(stated[1])) == diagnosis.cleared
            if changed := re.search(rf"if veil were present: .*\({FIGURE}\)", view):
                assert reads_as_low(changed, float(stated[1])) == (other < threshold)
        else:
            assert diagnosis.threshold < 1e-6 or abs(diagnosis.risk - diagnosis.threshold) < 1e-5


@pytest.mark.parametrize(
    ("risk", "threshold", "told"),
    [
        (0.257, 0.262, "25.7 in 100. Suspicion is low below 26.2 in 100."),
        (0.046, 0.047, "4.6 in 100. Suspicion is low below 4.7 in 100."),
        (0.262, 0.262, "26 in 100. Suspicion is low below 26 in 100."),
        (0.001, 0.14, "under 1 in 100. Suspicion is low below 14 in 100."),
    ],
)
def test_decimals_appear_only_where_they_are_needed(risk, threshold, told):
    assert f"Risk of melanoma: {told}" in str(answered(risk, threshold))


def test_a_restated_risk_follows_bayes_rule_and_says_so():
    diagnosis = answered(0.5, 0.25, (0.25, 0.75), other=0.1)
    restated = diagnosis.restated(0.02)  # a likelihood ratio of 3, on odds of 1 to 49
    assert (restated.risk, restated.threshold) == pytest.approx((3 / 52, 0.02))
    assert restated.interval == pytest.approx((0.02, 9 / 58))
    assert restated.reversals[0].risk == pytest.approx(1 / 148)
    assert "restated for a clinic with a prevalence of 2 in 100" in str(restated)
    assert "like those on file, of which 25 in 100 were melanoma" in str(diagnosis)
    assert restated.restated(0.25).risk == pytest.approx(0.5)


def test_restating_reaches_the_differential_and_the_members_but_no_verdict():
    model = make_method("either").set_params(pos_label="melanoma").fit(*lesions(0))
    for before in model.diagnose(lesions(1, 15)[0]):
        after = before.restated(0.03)
        assert (after.headline, after.warnings) == (before.headline, before.warnings)
        for account in (after, *after.members):
            shares = {entry.outcome: entry.share for entry in account.differential}
            assert shares.get("melanoma", 0) == pytest.approx(account.risk)
            assert list(shares.values()) == sorted(shares.values(), reverse=True)
            assert account.prevalence == 0.03


@pytest.mark.parametrize("prevalence", [0, 1, 2, float("nan")])
def test_a_prevalence_is_a_share(prevalence):
    with pytest.raises(InputError, match="above 0 and below 1"):
        answered(0.5, 0.25).restated(prevalence)
