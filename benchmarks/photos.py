"""A casebook with a photo for every case: the memory of `add` and `erase`, and the time of a consult."""

import io
import multiprocessing
import resource
import tempfile
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from benchmarks.common import Comparison, in_turns, registry_cases
from casewise import Casebook
from casewise.reading.study import Study

FIRST_CASES = 100
BUDGET_MB = 1000


def run(quick: bool) -> list[Comparison]:
    size = 300 if quick else 10_000
    findings, outcomes = registry_cases(FIRST_CASES + size, findings=10)
    table = findings.assign(id=[f"L{row}" for row in range(len(findings))], histology=outcomes)
    study = Study.model_validate(
        {
            **{"table": "cases.csv", "id": "id", "image": "photo"},
            "outcome": {"column": "histology", "positive": ["melanoma"]},
            "findings": dict.fromkeys(findings, "symbol"),
        }
    )
    with tempfile.TemporaryDirectory() as name, warnings.catch_warnings(action="ignore"):
        folder = Path(name)
        (folder / "lesion.jpg").write_bytes(_photo())
        table[FIRST_CASES:].assign(photo="lesion.jpg").to_csv(folder / "cases.csv", index=False)
        plain, illustrated = (
            Casebook.create(study, folder / name, table=table[:FIRST_CASES], validate=False)
            for name in ("plain", "illustrated")
        )
        plain.add(table[FIRST_CASES:])
        adding = _peak_mb(partial(illustrated.add, folder / "cases.csv"))
        for casebook in (plain, illustrated):
            casebook.refit(validate=False)
        erasing = _peak_mb(partial(illustrated.erase, f"L{FIRST_CASES}"))
        plain.erase(f"L{FIRST_CASES}")
        ours, theirs = in_turns(_consults(illustrated, findings), _consults(plain, findings))
        task = f"{size:,} cases and photos ({illustrated.path.stat().st_size / 1e6:,.0f} MB)"
    return [
        Comparison(f"Peak memory of add, {task}", adding, "the budget", BUDGET_MB, "MB", target=1),
        Comparison(f"Peak memory of erase, {task}", erasing, "the budget", BUDGET_MB, "MB", target=1),
        Comparison(f"Answering and saving 20 consults, {task}", ours, "without photos", theirs, target=0.95),
    ]


def _photo() -> bytes:
    """Grainy, so that it takes as much room as a real photo that was scaled down: about 200 kB."""
    pixels = np.random.default_rng(0).normal((200, 150, 130), 25, (600, 800, 3)).clip(0, 255)
    file = io.BytesIO()
    Image.fromarray(pixels.astype(np.uint8)).save(file, "JPEG", quality=88)
    return file.getvalue()


def _consults(casebook: Casebook, findings: pd.DataFrame) -> partial[None]:
    return partial(_save_each, casebook, findings[:20].to_dict("records"), count())


def _save_each(casebook: Casebook, cases: list[dict], numbers: count) -> None:
    for cells in cases:
        casebook.save_consult(f"C{next(numbers)}", cells)


def _peak_mb(work: partial) -> float:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measured, work).result()


def _measured(work: partial) -> float:
    with warnings.catch_warnings(action="ignore"):
        work()
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
