from pathlib import Path

import click
import numpy as np
from joblib import Parallel, delayed
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score, roc_curve
from sklearn.pipeline import make_pipeline

from benchmarks.ranking.tables import public_tables
from casewise import PrecedentClassifier
from casewise.cases.cases import Cases
from casewise.cases.folds import assign_folds, splits
from casewise.cli.console import show_table
from casewise.learners.core.members import out_of_fold
from casewise.reading.cohort import load_cohort

PEERS = {
    "logistic": make_pipeline(SimpleImputer(strategy="median"), LogisticRegression(max_iter=2000)),
    "forest": RandomForestClassifier(200, random_state=0),
    "boosting": HistGradientBoostingClassifier(max_depth=3, min_samples_leaf=10, random_state=0),
}


def as_matrix(cases: Cases) -> np.ndarray:
    """As a script would have it. The peers may use the pattern of blanks; `precedent` does not."""
    columns = []
    for column in cases.table:
        if column.kind in ("number", "order"):
            numbers = column.numbers()
            columns.append((numbers - np.nanmean(numbers)) / (np.nanstd(numbers) or 1))
        elif column.kind == "set":
            columns += [
                column.spread([word in level for level in column.levels], 0, float) for word in column.words
            ]
        else:
            columns += [column.data == code for code in range(len(column.levels))]
    return np.column_stack(columns).astype(float)


def one_repeat(cases: Cases, seed: int) -> list[float]:
    folds, ill, matrix = assign_folds(cases, 10, seed), cases.outcomes == cases.positive, as_matrix(cases)
    opinions = out_of_fold(PrecedentClassifier(), cases, folds)
    ours = opinions.probabilities[:, cases.positive]
    risks = np.zeros((len(PEERS), len(cases)))
    for training, held_out in splits(folds):
        for risk, peer in zip(risks, PEERS.values(), strict=True):
            risk[held_out] = (
                clone(peer).fit(matrix[training], ill[training]).predict_proba(matrix[held_out])[:, 1]
            )
    right = opinions.answers == cases.outcomes
    false_alarms, found, _ = roc_curve(ill, ours)
    aurocs = [roc_auc_score(ill, risk) for risk in (ours, *risks)]
    return [*aurocs, right[ill].mean(), right[~ill].mean(), 1 - false_alarms[found >= 0.93][0]]


@click.command()
@click.argument("studies", nargs=-1, type=click.Path(path_type=Path))
@click.option("--repeats", default=3, help="Of 10-fold cross-validation.")
def main(studies: tuple[Path, ...], repeats: int) -> None:
    """Held-out AUROC on two-class STUDIES or, with none, on public tables that come in packages."""
    tables = [(study.resolve().parent.name, load_cohort(study).cases) for study in studies] or public_tables()
    rows = []
    for name, cases in tables:
        figures = np.mean(Parallel(-1)(delayed(one_repeat)(cases, seed) for seed in range(repeats)), axis=0)
        aurocs, aimed = np.split(figures, [1 + len(PEERS)])
        lead = aurocs[0] - aurocs[1:].max()
        rows.append(
            (name, len(cases), *(f"{x:.3f}" for x in aurocs), f"{lead:+.3f}", *(f"{x:.3f}" for x in aimed))
        )
    show_table(
        ("Table", "Cases", "precedent", *PEERS, "Lead", "Sensitivity", "Specificity", "Specificity at 0.93"),
        rows,
    )


if __name__ == "__main__":
    main()
