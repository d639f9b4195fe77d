"""Generated cases, the command line, and the real tables where they are at hand."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from casewise.cli.main import main

REPOSITORY = Path(__file__).parents[1]
REAL_TABLES = Path(os.environ.get("CASEWISE_DATA", REPOSITORY.parent / "shared" / "data"))


def real_table(name):
    """A file or folder among the public tables, which are not ours to ship."""
    if not (REAL_TABLES / name).exists():
        pytest.skip(f"{name} is not under CASEWISE_DATA")
    return REAL_TABLES / name


def run(*arguments):
    """Run the command line. A traceback fails the test."""
    return CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)


def symbol_cases(seed, n=60, findings=5, classes=2, unknown=0.15):
    """Few values, so that ties are common."""
    rng = np.random.default_rng(seed)
    outcomes = np.resize(np.arange(classes), n)[rng.permutation(n)]
    frame = pd.DataFrame(index=[f"c{row}" for row in range(n)])
    for index in rng.permutation(findings):
        size = rng.integers(2, 5)
        codes = np.where(rng.random(n) < 0.35, outcomes % size, rng.integers(size, size=n))
        frame[f"f{index}"] = np.where(
            rng.random(n) < unknown, None, np.array(list("abcd"), dtype=object)[codes]
        )
    return frame, np.array([f"class{outcome}" for outcome in outcomes])


def lesions(seed, n=200, unknown=0.08):
    """All four kinds of finding, with unknowns. The outcome is "melanoma" or "nevus"."""
    rng = np.random.default_rng(seed)
    ill = rng.random(n) < 0.35
    grades = ["none", "mild", "severe"]
    shapes = {"dendritic": (0.5, 0.3), "roundish": (0.15, 0.7), "spindle": (0.3, 0.3)}
    frame = pd.DataFrame(
        {
            "streaks": np.where(
                rng.random(n) < np.where(ill, 0.6, 0.1), "irregular", rng.choice(["absent", "regular"], n)
            ),
            "veil": np.where(rng.random(n) < np.where(ill, 0.55, 0.1), "present", "absent"),
            "site": rng.choice(["back", "face", "lower limb"], n),
            "atypia": pd.Categorical.from_codes(
                rng.binomial(2, np.where(ill, 0.65, 0.25)), grades, ordered=True
            ),
            "diameter": np.round(rng.gamma(6, np.where(ill, 1.4, 0.9)), 1),
            "cell form": [
                frozenset(shape for shape, chance in shapes.items() if rng.random() < chance[int(case)])
                or frozenset({"flat"})
                for case in ill
            ],
        },
        index=[f"L{row:04}" for row in range(n)],
    )
    return frame.mask(rng.random(frame.shape) < unknown), np.where(ill, "melanoma", "nevus")


STUDY = """\
table = "lesions.csv"
id = "lesion"
patient = "patient"
subgroups = ["site"]

[outcome]
column = "histology"
name = "melanoma"
positive = ["melanoma*"]

[findings]
streaks = "symbol"
veil = "symbol"
site = "symbol"
atypia = { kind = "order", values = ["none", "mild", "severe"] }
diameter = "number"
"cell form" = { kind = "set", separator = ";" }

[compare.dermatologist]
column = "call"
positive = ["excise"]
"""


def lesion_sheet(seed, n=200):
    """`lesions` as a unit would keep them."""
    frame, outcomes = lesions(seed, n)
    rng = np.random.default_rng(seed)
    frame["cell form"] = frame["cell form"].map(lambda members: ";".join(sorted(members)), na_action="ignore")
    frame["patient"] = [f"P{patient}" for patient in rng.integers(n * 2, size=n)]
    frame["call"] = np.where(rng.random(n) < np.where(outcomes == "melanoma", 0.85, 0.3), "excise", "watch")
    return frame.assign(histology=outcomes).rename_axis("lesion").reset_index()


def write_study(folder, seed=0, n=200, more=""):
    """Write lesions.csv and its study file, with `more` TOML at the end, and return the study's path."""
    lesion_sheet(seed, n).to_csv(folder / "lesions.csv", index=False)
    (folder / "study.toml").write_text(STUDY + more, encoding="utf-8")
    return folder / "study.toml"
