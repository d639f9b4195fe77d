"""Reading a large CSV into cases, beside pandas reading it into a DataFrame.

Each reading runs in a process of its own, so that its peak memory is its own.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.common import Comparison, registry_cases

OURS = "from casewise.reading.cohort import load_cohort", "load_cohort('study.toml')"
PANDAS = "import pandas", "pandas.read_csv('cases.csv', keep_default_na=False, na_values=[''])"
# getrusage would count the memory that the parent held when it started this process.
MEASURE = """
import re, time
{}
start = time.process_time()
{}
print(time.process_time() - start, re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def write_registry(folder: Path, rows: int) -> None:
    """35 columns: an id, 32 symbols, a measurement and the outcome."""
    frame, outcomes = registry_cases(rows, findings=32)
    findings = "".join(f'{name} = "symbol"\n' for name in frame)
    frame = frame.assign(size=np.random.default_rng(0).gamma(6, 1.1, rows).round(2), histology=outcomes)
    frame.to_csv(folder / "cases.csv", index_label="lesion")
    (folder / "study.toml").write_text(
        'table = "cases.csv"\nid = "lesion"\n[outcome]\ncolumn = "histology"\npositive = ["melanoma"]\n'
        f'[findings]\nsize = "number"\n{findings}'
    )


def cost(folder: Path, reader: tuple[str, str]) -> tuple[float, float]:
    """CPU seconds, and peak megabytes. Linux only."""
    output = subprocess.check_output([sys.executable, "-c", MEASURE.format(*reader)], cwd=folder, text=True)
    seconds, kilobytes = map(float, output.split())
    return seconds, kilobytes / 1024


def run(quick: bool) -> list[Comparison]:
    if sys.platform != "linux":
        return []
    comparisons = []
    for rows in (20_000,) if quick else (100_000, 1_000_000):
        with tempfile.TemporaryDirectory() as name:
            write_registry(Path(name), rows)
            ours, theirs = cost(Path(name), OURS), cost(Path(name), PANDAS)
        task = f"read a CSV of {rows:,} x 35"
        comparisons.append(Comparison(task, ours[0], "pandas.read_csv", theirs[0]))
        comparisons.append(Comparison(f"{task}, peak memory", ours[1], "pandas.read_csv", theirs[1], "MB"))
    return comparisons
