"""Paired comparisons: of methods with each other, and with the unit's own calls and scores."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from scipy.sparse import coo_array

from casewise.validation.answers import Answers
from casewise.validation.estimates import Estimate, corrected_t_test
from casewise.validation.risks import auroc_difference

SIGNIFICANT = 0.05
RESAMPLES = 1_000
MOST_BUNDLES = 2_000  # more patients than this are resampled in random bundles
MOST_THRESHOLDS = 300


def error_spreads(
    accuracies: Mapping[str, np.ndarray], singles: Collection[str], held_out_per_training: float
) -> dict[str, dict[str, Any]]:
    """Each method's error over the splits, tested against that of the best single method."""
    errors = {name: 1 - accuracy for name, accuracy in accuracies.items()}
    best = min(singles, key=lambda name: errors[name].mean(), default=None)
    return {
        name: {
            "mean": float(error.mean()),
            "sd": float(error.std(ddof=1)) if len(error) > 1 else None,
            "against": best,
            "p": None
            if best in (None, name)
            else corrected_t_test(error - errors[best], held_out_per_training),
        }
        for name, error in errors.items()
    }


def against(method: Answers, comparator: Answers, seed: int) -> dict[str, Any]:
    """The method's figures minus the comparator's, on the same cases."""
    paired, ill = method.sample.paired, method.ill
    differences = {
        "sensitivity": paired(method.alarmed, comparator.alarmed, ill),
        "specificity": paired(method.cleared, comparator.cleared, ~ill),
        "accuracy": paired(method.correct, comparator.correct, method.everyone),
        "auroc": auroc_difference(method, comparator),
        "at_its_sensitivity": _at_its_sensitivity(method, comparator, seed),
    }
    matched = differences["at_its_sensitivity"]
    if method.positive is None:
        return differences | {"verdict": _verdict([differences["accuracy"]])}
    pair = [differences["sensitivity"], differences["specificity"]]
    return differences | {"verdict": _verdict(pair, [matched and matched["difference"]])}


def _verdict(*rounds: list[Any]) -> str:
    """The first round settles it in which one side is clearly ahead on some test, and behind on none."""
    for tests in rounds:
        for word, sign in (("better", 1), ("worse", -1)):
            if all(test and sign * test["value"] >= 0 for test in tests) and any(map(is_clear, tests)):
                return word
    return "too close to tell"


def is_clear(test: Estimate | None) -> bool:
    return test is not None and test["p"] is not None and test["p"] < SIGNIFICANT


def _at_its_sensitivity(method: Answers, comparator: Answers, seed: int) -> dict[str, Any] | None:
    """The specificity of the highest threshold that finds as many positives as the comparator.

    That threshold is itself uncertain, so a bootstrap of the patients chooses it anew in each resample.
    """
    ill, risks = method.ill, np.nan_to_num(method.risks, nan=-1)  # without a risk, neither found nor cleared
    wanted, rated = int((comparator.alarmed & ill).sum()), np.sort(risks[ill & method.rated])[::-1]
    if ill.all() or not 0 < wanted <= len(rated):
        return None
    threshold, candidates = rated[wanted - 1], np.unique(rated)
    thinned = candidates[:: -(-len(candidates) // MOST_THRESHOLDS)]
    candidates = np.union1d(thinned, threshold)
    rng = np.random.default_rng(seed)
    patients = np.unique(method.sample.patients, return_inverse=True)[1]
    bundles = rng.permutation(patients.max() + 1)[patients] % MOST_BUNDLES
    n_bundles = bundles.max() + 1
    weights = rng.multinomial(n_bundles, np.full(n_bundles, 1 / n_bundles), RESAMPLES).astype(np.float64)

    def resampled(among: np.ndarray, bins: np.ndarray) -> np.ndarray:
        entries = (np.ones(among.sum()), (bins[among], bundles[among]))
        return (coo_array(entries, shape=(len(candidates) + 1, n_bundles)).tocsr() @ weights.T).T

    def total(among: np.ndarray) -> np.ndarray:
        return weights @ np.bincount(bundles[among], minlength=n_bundles)

    reached = np.searchsorted(candidates, risks, side="right")  # how many thresholds each risk reaches
    found = total(ill)[:, np.newaxis] - resampled(ill, reached).cumsum(axis=1)[:, :-1]
    chosen = np.maximum(0, (found >= total(comparator.alarmed & ill)[:, np.newaxis]).sum(axis=1) - 1)
    cleared = resampled(~ill & method.rated, reached).cumsum(axis=1)[np.arange(RESAMPLES), chosen]
    draws = (cleared - total(comparator.cleared & ~ill)) / np.maximum(1, total(~ill))

    specificity = float((method.rated & (risks < threshold))[~ill].mean())
    low, high = np.quantile(draws, [0.025, 0.975]).tolist()
    beyond_zero = min((draws <= 0).sum(), (draws >= 0).sum())
    return {
        "threshold": float(threshold),
        "sensitivity": float((risks[ill] >= threshold).mean()),
        "specificity": specificity,
        "difference": {
            "value": specificity - float(comparator.cleared[~ill].mean()),
            "low": low,
            "high": high,
            "p": min(1.0, 2 * (int(beyond_zero) + 1) / (RESAMPLES + 1)),
        },
    }
