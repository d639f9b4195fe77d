"""Cases in an order of their own, so that a solver sees the same numbers however the table was sorted."""

import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from casewise.cases.cases import Cases
from casewise.learners.folds import class_order, shuffled_patients


def canonical_rows(cases: Cases) -> np.ndarray:
    """The rows in an order that depends on their content alone, with a patient's rows together."""
    patients = shuffled_patients(cases)[0]
    if cases.patients is None:
        return np.argsort(patients)
    return np.lexsort((*(column.data for column in cases.table), class_ranks(cases), patients))


def present_classes(cases: Cases) -> np.ndarray:
    """The positions of the classes that have cases, commonest first."""
    return class_order(cases)[: np.count_nonzero(cases.class_counts)]


def class_ranks(cases: Cases) -> np.ndarray:
    """Each case's outcome as a position in `present_classes`, which the labels' spelling cannot change."""
    return np.argsort(class_order(cases))[cases.outcomes]


def fit_quietly(solver: Any, inputs: np.ndarray, ranks: np.ndarray) -> Any:
    """Fit a scikit-learn model. Its limit on iterations is part of the method, and no news to a clinician."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "The number of unique classes")
        return solver.fit(inputs, ranks)


def by_class(scores: np.ndarray) -> np.ndarray:
    """A column a class. For two, scikit-learn gives only the second's lead over the first."""
    return scores if scores.shape[-1] > 1 else scores * np.array([-0.5, 0.5])
