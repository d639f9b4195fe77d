import re
import tempfile
from functools import partial
from pathlib import Path

import click
import numpy as np
from joblib import Parallel, delayed
from sklearn.metrics import roc_auc_score, roc_curve

from benchmarks.ranking.contenders import ESTIMATORS, PEERS, HeldOut, held_out
from benchmarks.ranking.tables import public_tables
from casewise.cases.cases import Cases
from casewise.cases.folds import assign_folds
from casewise.cli.console import show, show_note, show_table
from casewise.reading.cohort import load_cohort


def one_repeat(cases: Cases, names: tuple[str, ...], n_folds: int, seed: int, kept: Path) -> list[HeldOut]:
    """The folds and the peers' risks are read from `kept` where they are there, and else left there."""
    kept = kept / f"{n_folds}-folds-seed-{seed}"
    kept.mkdir(parents=True, exist_ok=True)
    if not (kept / "folds.npy").exists():
        np.save(kept / "folds.npy", assign_folds(cases, n_folds, seed))
    folds, results = np.load(kept / "folds.npy"), []
    for name in names:
        if (file := kept / f"{name}.npz").exists():
            with np.load(file) as saved:
                results.append(HeldOut(**saved))
        else:
            results.append(held_out(name, cases, folds))
            if name in PEERS:
                np.savez(file, risks=results[-1].risks, seconds=results[-1].seconds)
    return results


def figures(cases: Cases, results: list[HeldOut]) -> list[float]:
    """Each contender's AUROC; then the first one's sensitivity, specificity and specificity at 0.93."""
    ill, first = cases.outcomes == cases.positive, results[0]
    right = np.full(len(cases), np.nan) if first.answers is None else first.answers == cases.outcomes
    false_alarms, found, _ = roc_curve(ill, first.risks)
    aurocs = [roc_auc_score(ill, result.risks) for result in results]
    return [*aurocs, right[ill].mean(), right[~ill].mean(), 1 - false_alarms[found >= 0.93][0]]


def row(table: str, size: object, own: np.ndarray) -> tuple[object, ...]:
    aurocs, aimed = np.split(own, [-3])
    lead = f"{aurocs[0] - aurocs[1:].max():+.4f}" if len(aurocs) > 1 else ""
    return table, size, *(f"{x:.4f}" for x in aurocs), lead, *(f"{x:.3f}" for x in aimed)


@click.command()
@click.argument("studies", nargs=-1, type=click.Path(path_type=Path))
@click.option("--table", "chosen", multiple=True, help='A public table by name, or "all".')
@click.option(
    "--contender",
    "names",
    multiple=True,
    default=("precedent", *ESTIMATORS),
    help=f"One of our methods, or of {', '.join(PEERS)}. The first is set against the best of the others.",
)
@click.option("--folds", default=10)
@click.option("--repeats", default=3, help="Of the cross-validation.")
@click.option(
    "--keep", type=click.Path(path_type=Path), help="A folder for the folds and the peers' results."
)
@click.option("--jobs", default=-1, help="Repeats to run at once.")
def main(
    studies: tuple[Path, ...],
    chosen: tuple[str, ...],
    names: tuple[str, ...],
    folds: int,
    repeats: int,
    keep: Path | None,
    jobs: int,
) -> None:
    """Held-out AUROC on two-class STUDIES and public tables from packages; by default, on all the latter."""
    public = public_tables()
    if unknown := set(chosen) - {"all", *public}:
        raise click.UsageError(f"There is no table {unknown.pop()!r}. Known: {'; '.join(public)}.")
    tables = {
        study.resolve().parent.name: partial(lambda s: load_cohort(s).cases, study) for study in studies
    }
    tables |= (
        public if "all" in chosen or not (chosen or studies) else {name: public[name] for name in chosen}
    )
    rows, means, seconds = [], [], np.zeros(len(names))
    with tempfile.TemporaryDirectory() as scratch:
        for table, load in tables.items():
            show_note(f"{table} ...")
            cases, kept = load(), (keep or Path(scratch)) / re.sub(r"\W+", "-", table)
            runs = Parallel(jobs)(delayed(one_repeat)(cases, names, folds, n, kept) for n in range(repeats))
            means.append(np.mean([figures(cases, results) for results in runs], axis=0))
            seconds += np.mean([[result.seconds for result in results] for results in runs], axis=0)
            rows.append(row(table, len(cases), means[-1]))
    header = ("Table", "Cases", *names, "Lead", "Sensitivity", "Specificity", "Specificity at 0.93")
    show_table(header, [*rows, row("Mean", "", np.mean(means, axis=0))])
    a_fit = (f"{name} {own / folds / len(tables):.3g}" for name, own in zip(names, seconds, strict=True))
    show(f"CPU seconds a fit: {', '.join(a_fit)}.")


if __name__ == "__main__":
    main()
