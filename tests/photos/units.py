"""A made-up unit whose photos tell more than its findings, for the tests of its casebook and pages."""

import json
import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np

from casewise.api.jobs import Run
from casewise.casebook.records.pictures import prepare_photo
from casewise.casebook.revisions import fitting
from casewise.errors import CasewiseError, collected_notices
from casewise.photos import encoder
from casewise.validation.splits.plan import SplitPlan
from tests.photos.made_up import cases_with_photos, picture

STUDY = """table = "cases.csv"
id = "id"
image = "photo"
outcome = { column = "histology", positive = ["cancer"] }
findings = { a = "number", b = "number", c = "number", d = "number" }
"""
LEARN = "[photos]\nlearn = true\n"
CASES = 160
MIDDLING = dict.fromkeys("abcd", "0.2")


def write_table(path, seed, size):
    cases = cases_with_photos(seed, size)
    names = [f"images/{seed}-{row}.jpg" for row in range(size)]
    (path.parent / "images").mkdir(parents=True, exist_ok=True)
    for row, (name, ill) in enumerate(zip(names, cases.outcomes, strict=True)):
        (path.parent / name).write_bytes(picture(seed * 1000 + row, ill))
    table = cases.table.to_frame().round(2).assign(histology=np.array(cases.classes)[cases.outcomes])
    table.assign(photo=names).to_csv(path, index_label="id")
    return path


def write_unit(folder, size=CASES):
    """`study.toml` learns from the photos, and `plain.toml` only holds them."""
    write_table(folder / "cases.csv", 0, size)
    (folder / "study.toml").write_text(STUDY + LEARN, encoding="utf-8")
    (folder / "plain.toml").write_text(STUDY, encoding="utf-8")
    return folder


def new_photo(seed=0, ill=True):
    return prepare_photo(picture(90_000 + seed, ill))


def quick_revisions(monkeypatch):
    """With one other opinion, no rules to browse, and a short validation."""
    monkeypatch.setattr(fitting, "OTHER_OPINIONS", ("knn",))
    monkeypatch.setattr(fitting, "_rules", lambda *_: ())
    monkeypatch.setattr(fitting.Recipe, "plan", SplitPlan(folds=5, repeats=1, learning_curve=False))


def without_the_extra(monkeypatch):
    monkeypatch.setattr(encoder, "is_installed", lambda: False)


def rows_in(casebook, query, *values):
    with closing(sqlite3.connect(casebook.path)) as database:
        return database.execute(query, values).fetchall()


def vector_of(casebook, id):
    """The stored bytes of a record's first vector."""
    query = "SELECT vector FROM vectors WHERE photo = ?"
    return rows_in(casebook, query, casebook.find(id).photos[0].number)[0][0]


def photos_learned(casebook):
    """The ids of the cases whose photos the model in use holds."""
    table = casebook.model().cases_.table
    return set(table.ids[table.photos.known])


def in_this_process(runner):
    """Jobs then run at once, and so meet the stand-in encoder, which a worker process would not."""

    def start(key, task, /, **arguments):
        assert runner._tasks[task.__name__] is task
        run = Run(key, task.__name__, arguments)
        try:
            with collected_notices():
                result = task(**arguments, **runner._common, progress=lambda *_: None)
            runner._runs[key] = replace(run, state="done", result=json.loads(json.dumps(result)))
        except CasewiseError as fault:
            runner._runs[key] = replace(run, state="failed", faults=tuple(fault.notices))
        return runner._runs[key]

    runner.start = start
