"""The nearest thing to the default validation that a researcher would write with scikit-learn.

It has the same folds, learning curve and six answers, with a tree standing in for `lid`. It has no
explanations, no paired tests and one plot.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score, roc_curve
from sklearn.model_selection import RepeatedStratifiedKFold, StratifiedShuffleSplit, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

RESAMPLES = 500


def validate_by_hand(table: Path, out: Path, repeats: int) -> None:
    cases = pd.read_csv(table)
    ill = (cases.pop("outcome") == "melanoma").to_numpy()
    folds = RepeatedStratifiedKFold(n_splits=10, n_repeats=repeats, random_state=0).split(cases, ill)
    lines = pd.concat(frame for split in folds for frame in _answers(cases, ill, *split))
    lines.to_csv(out / "predictions.csv", index=False)

    curve = {}
    for share in (0.1, 0.2, 0.4, 0.65):
        splits = StratifiedShuffleSplit(3, train_size=share, random_state=0).split(cases, ill)
        smaller = pd.concat(frame for split in splits for frame in _answers(cases, ill, *split))
        curve[share] = (smaller.answer == smaller.ill).groupby(smaller.method).mean()

    rng, axes, intervals = np.random.default_rng(0), Figure().add_subplot(), {}
    for method, own in lines.groupby("method"):
        truth, answers, risks, rows = (own[name].to_numpy() for name in ("ill", "answer", "risk", "row"))
        draws = []
        for weights in rng.multinomial(len(ill), np.full(len(ill), 1 / len(ill)), RESAMPLES)[:, rows]:
            shares = [np.average(answers == truth, weights=weights * side) for side in (truth, ~truth)]
            draws.append([*shares, roc_auc_score(truth, risks, sample_weight=weights)])
        intervals[method] = np.quantile(draws, [0.025, 0.975], axis=0).ravel()
        axes.plot(*roc_curve(truth, risks)[:2], label=method)
    axes.figure.savefig(out / "roc.svg")
    (out / "report.html").write_text(pd.DataFrame(intervals).to_html() + pd.DataFrame(curve).to_html())


def _answers(
    cases: pd.DataFrame, ill: np.ndarray, training: np.ndarray, held_out: np.ndarray
) -> Iterator[pd.DataFrame]:
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    past, new = encoder.fit_transform(cases.iloc[training]), encoder.transform(cases.iloc[held_out])
    outcomes = ill[training]
    models = {
        "logistic": LogisticRegression(),
        "knn": KNeighborsClassifier(3),
        "lid": DecisionTreeClassifier(random_state=0),
        "c45": DecisionTreeClassifier(
            criterion="entropy", min_samples_leaf=2, ccp_alpha=0.005, random_state=0
        ),
    }
    risks = {name: model.fit(past, outcomes).predict_proba(new)[:, 1] for name, model in models.items()}
    risks["either"] = np.maximum(risks["knn"], risks["lid"])

    # Neighbours under logistic weights, with a threshold from inner folds.
    weights = np.abs(models["logistic"].coef_)
    neighbours = KNeighborsClassifier(int(1.2 * np.sqrt(len(past))), p=1)
    inner = min(10, outcomes.sum())
    inner_risks = cross_val_predict(neighbours, past * weights, outcomes, cv=inner, method="predict_proba")[
        :, 1
    ]
    thresholds = {"precedent": np.quantile(inner_risks[outcomes], 0.05, method="lower")}
    risks["precedent"] = neighbours.fit(past * weights, outcomes).predict_proba(new * weights)[:, 1]
    for method, risk in risks.items():
        answer = risk >= thresholds.get(method, 0.5)
        yield pd.DataFrame(
            {"row": held_out, "method": method, "ill": ill[held_out], "answer": answer, "risk": risk}
        )
