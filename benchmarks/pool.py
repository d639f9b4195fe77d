"""`cbr-*` against scikit-learn's brute-force k-NN, and `c45` and `part` against warm Weka."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.neighbors import KNeighborsClassifier

from benchmarks.common import Comparison, as_codes, in_turns, registry_cases, seconds
from casewise import make_method
from tests import weka

QUERIES = 500
PEER_METRICS = {
    "euclidean": {"p": 2},
    "hamming": {"p": 1},
    "cosine": {"metric": "cosine"},
}


def run(quick: bool) -> list[Comparison]:
    n = 10_000 if quick else 100_000
    comparisons = [*_neighbours(n)]
    if not weka.is_installed() or shutil.which("javac") is None:
        print("c45 and part are not timed: install Debian's weka and a JDK.", file=sys.stderr)
        return comparisons
    return [
        *comparisons,
        _against_weka("c45", "symbols", *registry_cases(n), target=0.5),
        _against_weka("c45", "numbers", *measured_cases(n // 5)),
        _against_weka("part", "symbols", *registry_cases(n // 5)),
    ]


def measured_cases(n: int, seed: int = 0) -> tuple[pd.DataFrame, np.ndarray]:
    """The registry's cases with each finding as a noisy measurement."""
    frame, outcomes = registry_cases(n, seed)
    numbers = as_codes(frame) + np.random.default_rng(seed).normal(0, 0.3, frame.shape)
    return pd.DataFrame(numbers.round(3), columns=frame.columns), outcomes


def _neighbours(n: int) -> Iterator[Comparison]:
    """Symbols reach scikit-learn as 33 codes, which is its fastest, though one-hot columns would be right."""
    for kind, generate, as_array in (
        ("symbols", registry_cases, as_codes),
        ("numbers", measured_cases, np.ascontiguousarray),
    ):
        (past, outcomes), new = generate(n), generate(QUERIES, seed=1)[0]
        for distance, metric in PEER_METRICS.items():
            ours = make_method(f"cbr-{distance}").fit(past, outcomes)
            peer = KNeighborsClassifier(3, algorithm="brute", **metric).fit(as_array(past), outcomes)
            times = in_turns(partial(ours.predict_proba, new), partial(peer.predict_proba, as_array(new)))
            yield Comparison(
                f"cbr-{distance}: {QUERIES} queries of {n:,} cases, 33 {kind}",
                times[0],
                "scikit-learn, brute force",
                times[1],
                target=1 if distance == "euclidean" else None,
            )


def _against_weka(
    method: str, kind: str, past: pd.DataFrame, outcomes: np.ndarray, target: float | None = None
) -> Comparison:
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder) / "cases.arff"
        weka.write_arff(past.assign(outcome=pd.Categorical(outcomes)), table)
        timer = ["java", "-cp", str(weka.JAR), str(Path(__file__).with_name("WarmWeka.java"))]
        printed = subprocess.check_output([*timer, weka.CLASSIFIERS[method], str(table), "2"], text=True)
    ours = seconds(partial(make_method(method).fit, past, outcomes), repeats=2)
    task = f"{method}: fit {len(past):,} cases, 33 {kind}"
    return Comparison(task, ours, "Weka, warm", float(printed), target=target)
