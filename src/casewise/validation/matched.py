"""A method's specificity at a comparator's own sensitivity.

The threshold that matches the two is itself uncertain, and a jackknife fails for such a quantile. So a
bootstrap of the patients finds it anew in each resample.
"""

import numpy as np
from scipy.sparse import coo_array

from casewise.validation.answers import Answers
from casewise.validation.result_types import Matched

RESAMPLES = 1_000
MOST_BUNDLES = 2_000  # more patients than this are resampled in random bundles
MOST_THRESHOLDS = 500  # in a resample


def at_its_sensitivity(method: Answers, comparator: Answers, seed: int) -> Matched | None:
    """None if the method cannot find as many, or there is nothing to match."""
    ill = method.ill
    if ill.all() or not 0 < (comparator.alarmed & ill).sum() <= (method.rated & ill).sum():
        return None
    risks = method.risks[method.rated]
    as_they_are = np.zeros(len(method), dtype=np.int64), np.ones((1, 1))
    ours, theirs = _specificities(method, comparator, np.unique(risks), *as_they_are)[:, 0].tolist()

    rng = np.random.default_rng(seed)
    patients = np.unique(method.sample.patients, return_inverse=True)[1]
    bundles = rng.permutation(patients.max() + 1)[patients] % MOST_BUNDLES
    n_bundles = bundles.max() + 1
    weights = rng.multinomial(n_bundles, np.full(n_bundles, 1 / n_bundles), RESAMPLES).astype(np.float64)
    thresholds = np.unique(np.quantile(risks, np.linspace(0, 1, MOST_THRESHOLDS), method="lower"))
    draws = np.subtract(*_specificities(method, comparator, thresholds, bundles, weights))
    low, high = np.quantile(draws, [0.025, 0.975]).tolist()
    p = min(1.0, 2 * (int(min((draws <= 0).sum(), (draws >= 0).sum())) + 1) / (RESAMPLES + 1))
    return {"specificity": ours, "difference": {"value": ours - theirs, "low": low, "high": high, "p": p}}


def _specificities(
    method: Answers, comparator: Answers, thresholds: np.ndarray, bundles: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """The method's and the comparator's, for each row of the bundles' weights.

    Between two thresholds the ROC curve is a straight line, as it is for the area under it.
    """
    ill, resamples = method.ill, np.arange(len(weights))
    reached = np.searchsorted(thresholds, method.risks, side="right")

    def total(among: np.ndarray) -> np.ndarray:
        return weights @ np.bincount(bundles[among], minlength=weights.shape[1])

    def below(among: np.ndarray) -> np.ndarray:
        """How many are below each threshold, and lastly how many there are."""
        entries = (np.ones(among.sum()), (reached[among], bundles[among]))
        return (coo_array(entries, shape=(len(thresholds) + 1, weights.shape[1])) @ weights.T).T.cumsum(
            axis=1
        )

    missed, cleared = below(ill & method.rated), below(~ill & method.rated)
    allowed = missed[:, -1] - total(comparator.alarmed & ill)
    last = np.clip((missed <= allowed[:, np.newaxis]).sum(axis=1) - 1, 0, len(thresholds) - 1)
    here, next_one = (resamples, last), (resamples, last + 1)
    part = np.clip((allowed - missed[here]) / np.maximum(1, missed[next_one] - missed[here]), 0, 1)
    ours = cleared[here] + part * (cleared[next_one] - cleared[here])
    return np.array([ours, total(comparator.cleared & ~ill)]) / np.maximum(1, total(~ill))
