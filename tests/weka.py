"""Weka as a black box. A table is a DataFrame of numbers and categories whose last column is the class."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd

from casewise.cases.text import spelling_key
from casewise.reading.tables import read_sheet

JAR = Path(os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar"))
CLASSIFIERS = {"c45": "weka.classifiers.trees.J48", "part": "weka.classifiers.rules.PART"}
ARFF_TABLES = ("breast-cancer", "breast-w", "dermatology", "hepatitis", "soybean", "vote")
EXAMPLES = Path("/usr/share/doc/weka/examples")  # Debian's package has three of them
_PREDICTION = re.compile(r"^ *(\d+) +\d+:\S+ +(\d+):\S+ +\+? +([\d.,*]+) \((\d+)\)", re.MULTILINE)


def is_installed():
    return JAR.exists() and shutil.which("java") is not None


def read_arff(path):
    """With the columns and each one's values in the file's order."""
    sheet = read_sheet(path)
    columns = {}
    for name in sheet.names:
        cells, finding = pd.Series(sheet[name].texts()).replace("?", None), sheet.declared[name]
        is_number = finding.kind == "number"
        columns[name] = cells.astype(float) if is_number else pd.Categorical(cells, finding.values)
    return pd.DataFrame(columns)


def in_our_order(table):
    """Findings by name and values by spelling, so that Weka's first among equals is ours too."""
    findings = table[sorted(table.columns[:-1])]
    for name in findings.select_dtypes("category"):
        values = sorted(findings[name].cat.categories, key=spelling_key)
        findings = findings.assign(**{name: findings[name].cat.reorder_categories(values)})
    return findings.join(table.iloc[:, -1])


def write_arff(table, path):
    """Names and values become numbers, in the same order."""
    header, cells = ["@relation cases"], {}
    for index, (_, column) in enumerate(table.items()):
        if column.dtype == "category":
            header.append(f"@attribute a{index} {{{','.join(map(str, range(len(column.cat.categories))))}}}")
            cells[index] = column.cat.codes.astype("Int64").mask(column.isna())
        else:
            header.append(f"@attribute a{index} numeric")
            cells[index] = column
    rows = pd.DataFrame(cells).to_csv(header=False, index=False, na_rep="?")
    path.write_text("\n".join([*header, "@data", rows]), encoding="ascii")


def cross_validate(method, table, folder, seed=1):
    """Weka's own ten folds: each row's fold, its held-out answer and its probabilities."""
    numbered = table.copy()
    numbered.insert(0, "row number", np.arange(len(table)))
    write_arff(numbered, folder / "cases.arff")
    command = ["java", "-cp", JAR, "weka.classifiers.meta.FilteredClassifier", "-t", folder / "cases.arff"]
    command += ["-x", "10", "-s", str(seed), "-p", "1", "-distribution"]
    command += ["-F", "weka.filters.unsupervised.attribute.Remove -R 1", "-W", CLASSIFIERS[method]]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    places, answers, shares, rows = zip(*_PREDICTION.findall(printed), strict=True)
    assert len(rows) == len(table)
    order = np.argsort([*map(int, rows)])
    folds = np.cumsum([place == "1" for place in places])
    probabilities = np.array([line.replace("*", "").split(",") for line in shares], dtype=float)
    return folds[order], np.array(answers, dtype=int)[order] - 1, probabilities[order]


def agreement(model, table, folder, seed=1):
    """For each held-out row: whether our answer is Weka's, and whether our probabilities are."""
    folds, answers, probabilities = cross_validate(model.name, table, folder, seed)
    findings, outcomes = table.iloc[:, :-1], table.iloc[:, -1].cat.codes.to_numpy()
    our_answers, our_probabilities = np.zeros_like(answers), np.zeros_like(probabilities)
    for fold in np.unique(folds):
        held_out = folds == fold
        model.fit(findings[~held_out], outcomes[~held_out])
        our_answers[held_out] = model.predict(findings[held_out])
        our_probabilities[np.ix_(held_out, model.classes_)] = model.predict_proba(findings[held_out])
    # Weka prints three decimals.
    return our_answers == answers, np.abs(our_probabilities - probabilities).max(axis=1) < 0.001
