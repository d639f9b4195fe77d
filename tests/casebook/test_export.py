import pandas as pd
import pytest

from casewise import Casebook
from casewise.reading.cohort import load_cohort
from tests.clinic import CHECKLIST, accounts, consult_on, new_cases, quick_casebook
from tests.support import STUDY, lesion_sheet, real_table, run

pytestmark = pytest.mark.filterwarnings("ignore::casewise.CasewiseWarning")


def assert_same_cases(one, other):
    pd.testing.assert_frame_equal(one.cases.table.to_frame(), other.cases.table.to_frame())
    assert list(one.cases.outcomes) == list(other.cases.outcomes)
    assert str(one.cases.patients) == str(other.cases.patients)


def test_gives_the_same_cases_to_fit_and_validate(casebook, tmp_path):
    casebook.add(new_cases(3).assign(lesion=["007", "=1+1", 'é, "x"'], site="<b>back"))
    casebook.correct("L0001", {"diameter": 1.234})
    casebook.refit(validate=False)
    out = tmp_path / "out"
    assert run("export", casebook.path, "--out", out).exit_code == 0
    assert "'=1+1" in (out / "cases.csv").read_text(encoding="utf-8")
    assert (out / "checklist.txt").read_text() == CHECKLIST
    assert_same_cases(load_cohort(out / "study.toml"), casebook.cohort())
    again = quick_casebook(out / "study.toml")
    assert accounts(again.diagnose(new_cases())) == accounts(casebook.diagnose(new_cases()))
    options = ["--method", "knn", "--folds", 2, "--repeats", 1, "--jobs", 1]
    assert run("validate", out / "study.toml", "--out", tmp_path / "report", *options).exit_code == 0


def test_a_european_table_without_header_or_ids_comes_out_plain(tmp_path):
    table = lesion_sheet(0, 30).drop(columns="lesion").assign(diameter=[1.125, 2.5] * 15)
    table.to_csv(tmp_path / "lesions.csv", index=False, header=False, sep=";", decimal=",")
    layout = f'separator = ";"\ndecimal = ","\ncolumns = {list(table.columns)}'
    (study := tmp_path / "study.toml").write_text(STUDY.replace('id = "lesion"', layout))
    quick_casebook(study).export(tmp_path / "out")
    assert_same_cases(load_cohort(tmp_path / "out" / "study.toml"), load_cohort(study))


@pytest.mark.parametrize(
    "name", ["derm7pt", "wisconsin", "breast-ultrasound", "cbis-ddsm", "mammographic-mass"]
)
def test_real_tables_come_out_as_they_went_in(tmp_path, name):
    study = real_table(name) / "study.toml"
    Casebook.create(study, tmp_path / "a.casewise", method="knn", validate=False).export(tmp_path)
    assert_same_cases(load_cohort(tmp_path / "study.toml"), load_cohort(study))


def test_lists_the_consults_with_what_became_of_them(casebook, tmp_path):
    consult_on(casebook, "N0")
    consult_on(casebook, "waiting")
    casebook.add(new_cases(1).assign(histology="nevus"))
    casebook.export(tmp_path)
    consults = pd.read_csv(tmp_path / "consults.csv", keep_default_na=False)
    assert consults[["consult", "truth", "veil"]].to_numpy().tolist() == [
        ["N0", "not melanoma", "present"],
        ["waiting", "", "present"],
    ]


def test_replaces_an_earlier_export_but_never_the_units_own_files(casebook, tmp_path):
    for _ in range(2):
        assert run("export", casebook.path, "--out", tmp_path / "out").exit_code == 0
    (tmp_path / "cases.csv").write_text("the unit's own")
    assert "not from an earlier export" in run("export", casebook.path, "--out", tmp_path).stderr
    assert (tmp_path / "cases.csv").read_text() == "the unit's own"
