"""Ten times the cases: reading a CSV, fitting and diagnosing 100 new cases, each in a process of its own."""

import resource
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import tomlkit
from threadpoolctl import threadpool_limits

import casewise
from benchmarks.common import Comparison, registry_cases, seconds

METHODS = ("knn", "lid", "either", "precedent")
MOST_GROWTH = 14
MOST_GIGABYTES = 2


def run(quick: bool) -> list[Comparison]:
    small, large = (1_000, 10_000) if quick else (100_000, 1_000_000)
    comparisons = []
    # A child starts with its parent's peak memory on record, so the tables are made in a child too.
    with (
        tempfile.TemporaryDirectory() as name,
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool,
    ):
        folder = Path(name)
        pool.submit(_write_tables, folder, (500, small, large)).result()
        for method in METHODS:
            before = pool.submit(_measure, folder, method, small).result()[0]
            after, gigabytes = pool.submit(_measure, folder, method, large).result()
            task = f"{method}, {large:,} cases"
            comparisons += [
                Comparison(
                    task, after, f"itself on {small:,}, times {MOST_GROWTH}", before * MOST_GROWTH, target=1
                ),
                Comparison(f"{task}, peak memory", gigabytes, "the budget", MOST_GIGABYTES, "GB", target=1),
            ]
    return comparisons


def _write_tables(folder: Path, sizes: tuple[int, ...]) -> None:
    for size in sizes:
        cases, outcomes = registry_cases(size)
        cases.assign(outcome=outcomes).to_csv(folder / f"{size}.csv", index_label="case")
    new = registry_cases(100, seed=1)[0]
    new.to_csv(folder / "new.csv", index_label="case")
    study = {
        "table": f"{sizes[0]}.csv",
        "id": "case",
        "outcome": {"column": "outcome", "name": "melanoma", "positive": ["melanoma"]},
        "findings": dict.fromkeys(new.columns, "symbol"),
    }
    (folder / "study.toml").write_text(tomlkit.dumps(study), encoding="utf-8")


def _measure(folder: Path, method: str, size: int) -> tuple[float, float]:
    def consult(table: Path | None) -> list[str]:
        return [
            *map(
                str, casewise.diagnose(folder / "study.toml", folder / "new.csv", method=method, table=table)
            )
        ]

    with threadpool_limits(1):
        consult(None)  # imports and compiling would flatter the ratio
        time = seconds(lambda: consult(folder / f"{size}.csv"), repeats=1)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return time, peak / 1e9
