"""Seeded simulations: intervals cover the truth, tests keep their level, and chance shows no skill."""

import numpy as np
import pytest
from scipy.special import expit, ndtr

from casewise.methods.registry import ENSEMBLES, METHODS, make_method
from casewise.validation.run import cross_validate, validate_frozen
from casewise.validation.splits.plan import SplitPlan
from casewise.validation.statistics import measures, risks
from casewise.validation.statistics.matched import at_its_sensitivity
from tests.support import lesion_sheet
from tests.validation.making import answers, cohort

SEPARATION, THRESHOLD, PREVALENCE = 2.0, 0.6, 0.3
SENSITIVITY, SPECIFICITY = ndtr(SEPARATION - THRESHOLD), ndtr(THRESHOLD)


def clinic(rng, readers=1, n_patients=150):
    """Patients with one to four much alike cases, answered in three repeats. Risks are calibrated."""
    patients = np.repeat(np.arange(n_patients), rng.integers(1, 5, n_patients))
    ill = (rng.random(n_patients) < PREVALENCE)[patients]
    for _ in range(readers):
        noise = 0.8 * rng.normal(size=n_patients)[patients] + 0.55 * rng.normal(size=len(ill))
        scores = (SEPARATION * ill + noise + np.sqrt(0.0575) * rng.normal(size=(3, len(ill)))).ravel()
        odds = np.log(PREVALENCE / (1 - PREVALENCE)) + SEPARATION * (scores - SEPARATION / 2)
        yield answers(ill, scores >= THRESHOLD, expit(odds), patients, repeats=3)


def covers(estimate, truth):
    return estimate["low"] <= truth <= estimate["high"]


def test_intervals_cover_the_truth_though_patients_repeat():
    rng, covered = np.random.default_rng(0), []
    rare = 0.05 * SENSITIVITY / (0.05 * SENSITIVITY + 0.95 * (1 - SPECIFICITY))
    for _ in range(600):
        (held_out,) = clinic(rng)
        figures = measures.headline(held_out)
        checks = [
            (figures["sensitivity"], SENSITIVITY),
            (figures["specificity"], SPECIFICITY),
            (figures["accuracy"], PREVALENCE * SENSITIVITY + (1 - PREVALENCE) * SPECIFICITY),
            (risks.auroc(held_out), ndtr(SEPARATION / np.sqrt(2))),
            (measures.predictive_values(held_out, 0.05)["positive"], rare),
            (risks.calibration(held_out)["slope"], 1),
        ]
        covered.append([covers(*check) for check in checks])
    rates = np.mean(covered, axis=0)
    print("coverage", rates)
    assert ((rates >= 0.93) & (rates <= 0.99)).all(), rates


def test_equal_readers_are_seldom_told_apart():
    rng, rejected = np.random.default_rng(0), []
    for _ in range(200):
        first, second = clinic(rng, readers=2, n_patients=100)
        tests = (
            first.sample.paired(first.alarmed, second.alarmed, first.ill),
            risks.auroc_difference(first, second),
            at_its_sensitivity(first, second)["difference"],
        )
        rejected.append([test["p"] < 0.05 for test in tests])
    print("false positives", np.mean(rejected, axis=0))
    assert (np.mean(rejected, axis=0) <= 0.075).all()


def test_cross_validations_intervals_cover_what_the_model_then_does_on_new_cases():
    future, covered = cohort(lesion_sheet(999, 3000)), []
    for seed in range(30):
        past, model = cohort(lesion_sheet(seed, 150)), make_method("knn")
        plan = SplitPlan(folds=5, repeats=1, learning_curve=False)
        expected = cross_validate(past, {"knn": model}, plan, as_advised=True).results["methods"]["knn"]
        found = measures.headline(validate_frozen(model.fit_cases(past.cases), future).record.methods["knn"])
        covered += [covers(expected[measure], found[measure]["value"]) for measure in found]
    print("coverage of new cases", np.mean(covered))
    assert np.mean(covered) >= 0.9


SMALL = {
    "evolved": {"pool": ["knn", "lid"], "population": 60, "generations": 5, "n_runs": 1},
    "stacking:knn": {"members": ["ibk", "bayes"]},
}


@pytest.mark.filterwarnings("ignore::casewise.CasewiseWarning")
@pytest.mark.parametrize("name", [*METHODS, *(f"{prefix}:knn" for prefix in ENSEMBLES)])
def test_with_outcomes_shuffled_no_method_shows_skill(name):
    """Each patient's case is there twice, so a leak across a split would be found by any method."""
    sheet = lesion_sheet(0, 120).assign(patient=range(120))
    sheet["histology"] = np.random.default_rng(1).permutation(sheet["histology"])
    twice = cohort(sheet.iloc[np.tile(np.arange(120), 2)])
    plan = SplitPlan(folds=3, repeats=1, learning_curve=False)
    figures = cross_validate(twice, {name: make_method(name, SMALL)}, plan).results["methods"][name]
    assert figures["auroc"]["value"] < 0.64  # chance and 2.5 standard errors
    assert figures["sensitivity"]["value"] + figures["specificity"]["value"] < 1.24
