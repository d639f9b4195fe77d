"""Saved consults, the work list and the track record, with 10,000 consults against 1,000.

Each visit follows a new consult and a confirmation, as in a clinic. Every second consult is confirmed.
"""

import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import replace
from itertools import count
from pathlib import Path
from statistics import median

from benchmarks.common import Comparison, registry_cases
from casewise import Casebook
from casewise.casebook.records.stored_study import with_cells
from casewise.web.app import create_app

PAGES = {"Saved consults": "/consults", "the work list": "/work-list", "the track record": "/track-record"}
SLOWDOWN = 2
FINDINGS = 10


def run(quick: bool) -> list[Comparison]:
    few, many = (100, 300) if quick else (1_000, 10_000)
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        visits = [_clinic(Path(folder, str(size)), size) for size in (many, few)]
        # In turns, so that a slow spell of the machine falls on both.
        times = {
            name: zip(*([visit(address) for visit in visits] for _ in range(15)), strict=True)
            for name, address in PAGES.items()
        }
    return [
        Comparison(f"{name}, {many:,} consults", median(ours), f"{few:,}", median(theirs), "ms", 1 / SLOWDOWN)
        for name, (ours, theirs) in times.items()
    ]


def _clinic(folder: Path, size: int) -> Callable[[str], float]:
    """Returns a function that gives the CPU time of one visit, in milliseconds."""
    folder.mkdir()
    frame, outcomes = registry_cases(500, findings=FINDINGS)
    frame.assign(lesion=frame.index, outcome=outcomes).to_csv(folder / "cases.csv", index=False)
    findings = "".join(f'{name} = "symbol"\n' for name in frame)
    (folder / "study.toml").write_text(
        'table = "cases.csv"\nid = "lesion"\n[outcome]\ncolumn = "outcome"\npositive = ["melanoma"]\n'
        f"[findings]\n{findings}"
    )
    casebook = Casebook.create(folder / "study.toml", folder / "unit.casewise", validate=False)
    forms = [row.dropna().to_dict() for _, row in frame[:40].iterrows()]
    answered = [casebook.save(f"first {row}", form, "melanoma").last for row, form in enumerate(forms)]
    _copy(casebook, answered, outcomes, size - len(answered))
    pages, names = create_app(casebook).test_client(), (f"later {number}" for number in count())

    def visit(address: str) -> float:
        casebook.save_consult(name := next(names), forms[0])
        casebook.confirm(name, "nevus")
        start, page = time.process_time(), pages.get(address)
        if page.status_code != 200:
            raise RuntimeError(f"{address} gave {page.status}.")
        return 1000 * (time.process_time() - start)

    return visit


def _copy(casebook: Casebook, answered: list, outcomes: list[str], copies: int) -> None:
    """Answering each consult anew would take minutes. They are spread over five years and five users."""
    with casebook.writing() as ledger:
        stored, saved, cases = ledger.stored, [], []
        for at in range(copies):
            entry, number = answered[at % len(answered)], ledger.next_version + at
            cells = with_cells(entry.cells, {stored.slot_of("lesion"): f"C{at}"})
            saved.append(replace(entry, version=number, record=number, id=f"C{at}", cells=cells))
        ledger.append(saved)
        for at, entry in [*enumerate(saved)][::2]:
            cells = with_cells(entry.cells, {stored.outcome_slot: str(outcomes[at % len(outcomes)])})
            case = replace(entry, action="confirmed", confirmed=True, cells=cells, seen=None)
            cases.append(replace(case, version=ledger.next_version + at))
        ledger.append(cases)
        ledger.database.execute(
            "UPDATE entries SET user = 'user ' || (record % 5), time = strftime('%Y-%m-%dT%H:%M:%S+00:00', "
            "'now', (1825.0 * (record - :last) / :copies) || ' days') WHERE visit",
            {"last": saved[-1].record, "copies": copies},
        )
