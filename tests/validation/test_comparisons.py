import numpy as np
import pytest
from sklearn.metrics import roc_curve

from casewise.validation.comparisons import against, error_spreads
from tests.validation.making import answers

RNG = np.random.default_rng(0)
ILL = np.arange(600) < 200


def reader(separation, threshold):
    scores = RNG.normal(separation * ILL)
    return answers(ILL, scores >= threshold, scores)


def test_two_that_never_disagree_have_p_of_one():
    calls = reader(2, 1).given
    same = answers(ILL, calls, calls * 1.0)
    tests = against(same, same)
    tests["matched"] = tests["at_its_sensitivity"]["difference"]
    for name in ("sensitivity", "specificity", "accuracy", "auroc", "matched"):
        assert (tests[name]["value"], tests[name]["p"]) == (0, 1)
    assert tests["verdict"] == "too close to tell"


@pytest.mark.parametrize(
    ("method", "verdict"),
    [
        (reader(4, 2), "better"),
        (reader(0.5, 0.25), "worse"),
        (reader(3.5, -0.5), "better"),  # more false alarms as it is set, but a higher curve
        (reader(1, -1.5), "worse"),  # finds more only by calling nearly everything
        (reader(2, 0), "too close to tell"),  # the same curve, at another point
    ],
)
def test_the_verdict_does_not_reward_a_mere_change_of_threshold(method, verdict):
    scores = np.random.default_rng(1).normal(2.0 * ILL)
    assert against(method, answers(ILL, scores >= 1))["verdict"] == verdict


def test_matched_specificity_is_read_off_the_roc_curve():
    comparator, method = reader(2, 1), reader(2, 0)
    wanted = comparator.alarmed[ILL].mean()
    threshold = np.sort(method.risks[ILL])[::-1][round(wanted * 200) - 1]
    matched = against(method, comparator)["at_its_sensitivity"]
    assert matched["specificity"] == pytest.approx((method.risks[~ILL] < threshold).mean(), abs=0.02)
    coarse = answers(ILL, risks=np.sign(method.risks - 1))
    false_alarms, found, _ = roc_curve(ILL, coarse.risks)
    matched = against(coarse, comparator)["at_its_sensitivity"]
    assert matched["specificity"] == pytest.approx(1 - np.interp(wanted, found, false_alarms))


def test_errors_are_tested_against_the_best_single_method_even_if_a_combination_is_better():
    accuracies = {name: RNG.normal(mean, 0.01, 20) for name, mean in (("a", 0.7), ("b", 0.8), ("both", 0.9))}
    errors = error_spreads(accuracies, ["a", "b"], 1 / 9)
    assert (errors["a"]["against"], errors["b"]["p"]) == ("b", None)
    assert errors["both"]["p"] < 0.001
    assert errors["a"]["mean"] == pytest.approx(0.3, abs=0.01)
