"""The whole default validation against a scikit-learn script, and two workers against one."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.common import Comparison, registry_cases, seconds
from benchmarks.peers.validation_script import validate_by_hand
from casewise import validate

STUDY = 'table = "cases.csv"\n[outcome]\ncolumn = "outcome"\npositive = ["melanoma"]\n[findings]\n'


def run(quick: bool) -> list[Comparison]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        n, repeats = (100, 1) if quick else (1_000, 3)
        cases, outcomes = registry_cases(n, findings=10)
        cases.assign(outcome=outcomes).to_csv(folder / "cases.csv", index=False)
        study = folder / "study.toml"
        study.write_text(STUDY + "".join(f'{finding} = "symbol"\n' for finding in cases), encoding="utf-8")
        runs = 1 if quick else 2
        ours = seconds(lambda: validate(study, out=folder / "ours", repeats=repeats, jobs=1), runs)
        theirs = seconds(lambda: validate_by_hand(folder / "cases.csv", folder, repeats), runs)
        task = f"validate: six methods, {n:,} cases, report included"
        comparisons = [Comparison(task, ours, "scikit-learn script", theirs)]
        if not quick:
            command = ["casewise", "validate", str(study), "--out", str(folder / "ours")]
            comparisons.append(_two_against_one("validate, as above", command))
            reproduction = ["benchmarks.fornells", "--repeats", "3"]
            comparisons.append(
                _two_against_one("Wisconsin reproduction, 3 repeats", reproduction, target=1.6)
            )
    return comparisons


def _two_against_one(task: str, module: list[str], target: float | None = None) -> Comparison:
    """By the clock on the wall, as a user runs it: starting Python and the workers counts."""

    def wall(jobs: int) -> float:
        command = [sys.executable, "-m", *module, "--jobs", str(jobs)]
        return seconds(lambda: subprocess.run(command, check=True, capture_output=True), 1, time.perf_counter)

    # Two go first, so that any compiling counts against them.
    return Comparison(f"{task}: two workers", wall(2), "one worker", wall(1), target=target)
