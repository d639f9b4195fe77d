"""A whole consult over HTTP, from a casebook of 100,000 cases: the wait against its budget, and under load.

The peer is the budget. Waits are wall time, so run this on a quiet machine.
"""

import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode

import numpy as np

from benchmarks.common import Comparison, registry_cases
from casewise import Casebook

BUDGET_MS = 100
CLIENTS = 8


def run(quick: bool) -> list[Comparison]:
    n, consults = (1_000, 16) if quick else (100_000, 200)
    with tempfile.TemporaryDirectory() as folder:
        casebook = _casebook(Path(folder), n)
        forms = _forms(casebook, consults)
        with _serving(casebook) as port, ThreadPoolExecutor(CLIENTS) as clients:
            pages, waits = zip(*map(partial(_consult, port), forms), strict=True)
            loaded_pages, loaded_waits = zip(*clients.map(partial(_consult, port), forms), strict=True)
    if loaded_pages != pages:
        raise RuntimeError(f"With {CLIENTS} clients at once, some answers differed.")
    alone, loaded = (float(np.percentile(own, 95)) for own in (waits, loaded_waits))
    return [
        Comparison(f"a consult on {n:,} cases, 95th percentile", alone, "the budget", BUDGET_MS, "ms", 1),
        Comparison(
            f"the same with {CLIENTS} clients, no error", loaded, "taking turns", CLIENTS * alone, "ms"
        ),
    ]


def _casebook(folder: Path, n: int) -> Casebook:
    frame, outcomes = registry_cases(n)
    findings = "\n".join(f'{name} = "symbol"' for name in frame)
    outcome = 'column = "histology"\npositive = ["melanoma"]'
    (folder / "study.toml").write_text(f'table = "none.csv"\n[outcome]\n{outcome}\n[findings]\n{findings}')
    table = frame.assign(histology=outcomes)
    return Casebook.create(folder / "study.toml", folder / "registry.casewise", table=table, validate=False)


def _forms(casebook: Casebook, count: int) -> list[str]:
    """New cases at every stage of being filled in, from one finding to all."""
    columns, frame = casebook.study.used_columns, registry_cases(count, seed=1)[0]
    forms = []
    for row, case in frame.iterrows():
        assessed = case.dropna()[: 1 + row % len(case)]
        forms.append(urlencode({f"column{columns.index(name)}": value for name, value in assessed.items()}))
    return forms


@contextmanager
def _serving(casebook: Casebook) -> Iterator[int]:
    command = [sys.executable, "-m", "casewise", "serve", str(casebook.path), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield int(re.search(r"127\.0\.0\.1:(\d+)", server.stdout.readline())[1])
        finally:
            server.terminate()


def _consult(port: int, form: str) -> tuple[bytes, float]:
    """The answer as the page gets it, and the milliseconds that it took."""
    start = time.perf_counter()
    with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request("POST", "/answer", form, {"Content-Type": "application/x-www-form-urlencoded"})
        response = connection.getresponse()
        page = response.read()
    if response.status != 200 or b"Closest past cases" not in page:
        raise RuntimeError(f"A consult failed with status {response.status}.")
    return page, (time.perf_counter() - start) * 1000
