"""Paired comparisons: of methods with each other, and with the unit's own calls and scores."""

from collections.abc import Collection, Mapping

import numpy as np

from casewise.validation.answers import Answers
from casewise.validation.estimates import corrected_t_test
from casewise.validation.matched import at_its_sensitivity
from casewise.validation.result_types import Comparison, ErrorSpread, Estimate, Verdict
from casewise.validation.risks import auroc_difference

SIGNIFICANT = 0.05


def error_spreads(
    accuracies: Mapping[str, np.ndarray], singles: Collection[str], held_out_per_training: float
) -> dict[str, ErrorSpread]:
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


def against(method: Answers, comparator: Answers, seed: int) -> Comparison:
    """The method's figures minus the comparator's, on the same cases."""
    paired, ill = method.sample.paired, method.ill
    pair = [paired(method.alarmed, comparator.alarmed, ill), paired(method.cleared, comparator.cleared, ~ill)]
    accuracy = paired(method.correct, comparator.correct, method.everyone)
    matched = at_its_sensitivity(method, comparator, seed)
    decider = matched["difference"] if matched else pair[0] or pair[1]
    return {
        "sensitivity": pair[0],
        "specificity": pair[1],
        "accuracy": accuracy,
        "auroc": auroc_difference(method, comparator),
        "at_its_sensitivity": matched,
        "verdict": _verdict([accuracy]) if method.positive is None else _verdict(pair, [decider]),
    }


def _verdict(*rounds: list[Estimate | None]) -> Verdict:
    """The first round settles it in which one side is clearly ahead on some test, and behind on none."""
    for tests in rounds:
        for sign in (1, -1):
            if all(test and sign * test["value"] >= 0 for test in tests) and any(map(is_clear, tests)):
                return "better" if sign > 0 else "worse"
    return "too close to tell"


def is_clear(test: Estimate | None) -> bool:
    return test is not None and (p := test["p"]) is not None and p < SIGNIFICANT
