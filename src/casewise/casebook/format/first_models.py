"""The random order of cases in format 1, frozen.

Models of that format did not keep what they drew, so they are upgraded by drawing it again just as they did.
This repeats cases/folds.py as it then was, on purpose: that file is free to change, and this one is not.
"""

import numpy as np
import pandas as pd

from casewise.cases.cases import Cases


def first_order(cases: Cases) -> np.ndarray:
    prints = np.zeros(len(cases), dtype=np.uint64)
    for name in sorted(cases.table.names):
        prints = _mixed(prints ^ np.nan_to_num(cases.table[name].data + 0.0, nan=np.inf).view(np.uint64))
    sums = np.zeros(len(cases.classes), dtype=np.uint64)
    np.add.at(sums, cases.outcomes, prints)
    ranks = np.argsort(np.lexsort((sums, -cases.class_counts)))[cases.outcomes]
    signatures = _mixed(_mixed(prints) + ranks.astype(np.uint64))
    occurrence = pd.Series(signatures).groupby(signatures, sort=False).cumcount().to_numpy(dtype=np.uint64)
    return np.argsort(_mixed(_mixed(signatures) + occurrence), kind="stable")


def _mixed(words: np.ndarray) -> np.ndarray:
    words = words + np.uint64(0x9E3779B97F4A7C15)
    words = (words ^ (words >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    words = (words ^ (words >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return words ^ (words >> np.uint64(31))
