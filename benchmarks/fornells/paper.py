"""The methods that the paper compares, with its error % and standard deviation on the Wisconsin table."""

Figures = dict[str, tuple[float, float] | None]

PAPER_POOL = "evolved-paper-pool"
# The members that the paper chose for the Wisconsin table, having seen their errors on all of it.
PAPER_POOL_SETTINGS = f"""
[methods.{PAPER_POOL}]
method = "evolved"
pool = ["cbr-euclidean", "cbr-cubic", "svm"]
"""

SECTIONS: dict[str, Figures] = {
    "Single methods (the paper's table 2)": {
        "cbr-clark": (10.80, 9.23),
        "cbr-cosine": (34.5, 1.4),
        "cbr-hamming": (3.43, 1.3),
        "cbr-euclidean": (3.42, 1.2),
        "cbr-cubic": (3.41, 1.5),
        "ibk": (3.43, 1.3),
        "id3": (5.86, 2.5),
        "c45": (5.43, 1.9),
        "part": (5.29, 1.9),
        "network": (4.01, 2.4),
        "svm": (3.43, 1.6),
        "bayes": None,
        "logistic": None,
    },
    "Bagging, boosting and stacking (table 4)": {
        "bagging:ibk": (3.43, 1.6),
        "bagging:network": (4.01, 2.5),
        "bagging:svm": (3.43, 1.9),
        "adaboost:ibk": (3.14, 1.8),
        "adaboost:network": (4.86, 1.9),
        "adaboost:svm": (3.43, 1.7),
        "stacking:ibk": (3.57, 1.7),
        "stacking:network": (3.29, 1.4),
        "stacking:svm": (3.57, 1.5),
    },
    "The evolved rule (table 4)": {"evolved": (2.72, 1.7), PAPER_POOL: (2.72, 1.7)},
}
