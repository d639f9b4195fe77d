"""Any table, saved in any supported form, gives the cases that were written."""

import random

import pytest

from casewise.reading.cohort import cohort_from, plain_sheet
from casewise.reading.sheet import Sheet
from tests.reading.forms import FORMS, frame, study_of, values

STUDY = study_of(
    'site = "symbol"\n"größe, mm" = "number"\ngrade = "order"\n'
    'form = { kind = "set" }\nulcer = { blank = "no" }',
    top='id = "id"',
)
WORDS = [
    "None",
    "no",
    "épaule",
    "Rücken",
    "a, b",
    "a;b",
    'the "ugly" one',
    "it's",
    "<b>",
    "-",
    "+/-",
    "@x",
    "50% | more",
]


def written_and_meant(seed):
    rng = random.Random(seed)
    rows, meant = [["id", "site", "größe, mm", "grade", "form", "ulcer", "y"]], []
    for row in range(rng.choice([1, 3, 40])):
        site = rng.choice([*WORDS, None])
        size = rng.choice([None, round(rng.uniform(-5, 2000), rng.randint(0, 3)), round(rng.random(), 12)])
        grade, form = rng.choice([1, 2, 10]), rng.sample(["flat", "round", "spindle"], rng.randint(1, 3))
        ulcer = rng.choice(["x", ""])
        typed = site and rng.choice([site, f" {site} ", site.replace(" ", "\n")])
        rows.append([f"00{row}", typed, size, grade, "; ".join(form), ulcer, rng.choice(["ill", "well"])])
        meant.append([site, size, str(grade), tuple(sorted(form)), ulcer or "no"])
    return rows, dict(zip(rows[0][1:], map(list, zip(*meant, strict=True)), strict=False))


@pytest.mark.parametrize("form", [*FORMS, "DataFrame"])
def test_every_form_gives_the_cases_that_were_written(tmp_path, form):
    for seed in range(12):
        rows, meant = written_and_meant(seed)
        if form in FORMS:
            FORMS[form](tmp_path / form, rows)
        cohort = cohort_from(STUDY, tmp_path / form if form in FORMS else frame(rows))
        assert values(cohort.cases.table) == meant, seed
        assert list(cohort.cases.table.ids) == [row[0] for row in rows[1:]]
        assert [cohort.cases.classes[code] for code in cohort.cases.outcomes] == [row[-1] for row in rows[1:]]


def test_plain_rows_of_differently_saved_tables_can_be_kept_together(tmp_path):
    study = study_of('size = "number"')
    (tmp_path / "a.csv").write_text("size;y\n1.234;ill\n2.000,5;well\n")
    (tmp_path / "b.csv").write_text("size,y\n1.234,ill\n")
    rows = [row for name in ("a.csv", "b.csv") for row in plain_sheet(study, tmp_path / name).rows()]
    cohort = cohort_from(study, Sheet.from_rows(["size", "y"], rows))
    assert values(cohort.cases.table) == {"size": [1234, 2000.5, 1.234]}


def test_a_table_of_many_chunks_reads_as_one(tmp_path, monkeypatch):
    monkeypatch.setattr("casewise.reading.sheet.CELLS_PER_CHUNK", 1000)
    sizes = [(row * 7 % 1300) / 4 for row in range(2100)]
    FORMS["plain.csv"](tmp_path / "t.csv", [["size", "y"], *([size, int(size) % 2] for size in sizes)])
    assert values(cohort_from(study_of('size = "number"'), tmp_path / "t.csv").cases.table) == {"size": sizes}
