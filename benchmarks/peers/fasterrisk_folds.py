"""FasterRisk's best card on each fold of a task. It runs without casewise, in an environment of its own."""

import sys
import time

import numpy as np
from fasterrisk.fasterrisk import RiskScoreOptimizer

QUANTILES = np.linspace(0.1, 0.9, 9)


def as_items(matrix, training):
    """Each column cut at its training deciles, or at every value if it has few. A blank meets no item."""
    items = []
    for column in matrix.T:
        known = column[training][~np.isnan(column[training])]
        cuts = np.unique(known)
        if len(cuts) > len(QUANTILES) + 1:
            cuts = np.unique(np.quantile(known, QUANTILES, method="higher"))
        items += [column >= cut for cut in cuts if cut > known.min()]
    return np.column_stack(items).astype(float)


def main(task_file, result_file, terms):
    task = np.load(task_file)
    matrix, ill, folds = task["matrix"], task["ill"], task["folds"]
    risks, start = np.zeros(len(ill)), time.process_time()
    for fold in np.unique(folds):
        training = folds != fold
        items = as_items(matrix, training)
        search = RiskScoreOptimizer(items[training], np.where(ill[training], 1, -1), k=int(terms))
        search.optimize()
        multiplier, intercept, points = search.get_models(0)
        risks[~training] = 1 / (1 + np.exp(-(intercept + items[~training] @ points) / multiplier))
    np.savez(result_file, risks=risks, seconds=time.process_time() - start)


if __name__ == "__main__":
    main(*sys.argv[1:])
