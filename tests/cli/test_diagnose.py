import json

import pandas as pd
import pytest

import casewise
from tests.support import lesion_sheet, run, write_study


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unit")
    write_study(folder)
    lesion_sheet(1, 6).drop(columns=["histology", "call", "patient"]).to_csv(folder / "new.csv", index=False)
    return folder


def answers(*arguments):
    result = run("diagnose", *arguments, "--json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def test_prints_the_answer_its_conditions_and_its_precedents(folder):
    text = run("diagnose", folder / "study.toml", folder / "new.csv", "--method", "lid").stdout
    assert text.count(", as here, ") == 6
    assert "differs in" in text
    assert text.count("not a certified medical device") == 1


@pytest.mark.parametrize("method", ["precedent", "knn", "lid", "either"])
def test_json_names_past_cases_as_the_table_does(folder, method):
    outcomes = pd.read_csv(folder / "lesions.csv", index_col="lesion")["histology"].replace(
        "nevus", "not melanoma"
    )
    rows = answers(folder / "study.toml", folder / "new.csv", "--method", method)
    assert [row["id"] for row in rows] == [f"L000{n}" for n in range(6)]
    for row in rows:
        assert row.keys() >= {"answer", "risk", "conditions", "warnings"}
        assert row["precedents"]
        assert all(outcomes[precedent["id"]] == precedent["outcome"] for precedent in row["precedents"])


def test_a_casebook_answers_as_its_study_does(folder):
    casewise.Casebook.create(folder / "study.toml", folder / "unit.casewise", validate=False)
    for more in ([], ["--method", "lid"], ["--sensitivity", "0.7"]):
        saved, fitted = (
            answers(folder / name, folder / "new.csv", *more) for name in ("unit.casewise", "study.toml")
        )
        assert saved == fitted


def test_a_study_a_casebook_and_a_table_may_be_given_as_values(folder, tmp_path):
    new, past = (pd.read_csv(folder / name) for name in ("new.csv", "lesions.csv"))
    casebook = casewise.Casebook.create(folder / "study.toml", tmp_path / "b", method="lid", validate=False)
    expected = casewise.diagnose(folder / "study.toml", folder / "new.csv", method="lid")
    assert casewise.diagnose(casebook, new) == expected
    assert casewise.diagnose(casebook.study, new, table=past, method="lid") == expected
    with pytest.raises(casewise.InputError, match="Leave out `table`"):
        casewise.diagnose(casebook, new, table=past)
    assert "Leave out --table" in run("diagnose", casebook.path, "new.csv", "--table", "past.csv").stderr


def test_a_misspelt_value_is_named_with_its_row_and_the_nearest_value(folder, tmp_path):
    lesion_sheet(1, 2).assign(veil=["absent", "presnt"]).to_csv(tmp_path / "new.csv", index=False)
    result = run("diagnose", folder / "study.toml", tmp_path / "new.csv")
    assert result.exit_code == 0
    assert "new.csv, row 2 (case L0001): No past case has 'presnt' in 'veil'" in result.stderr
    assert "Did you mean 'present'?" in result.stderr


def test_a_cell_cannot_drive_the_terminal(folder, tmp_path):
    lesion_sheet(1, 1).assign(lesion="\x1b]0;title\x07").to_csv(tmp_path / "new.csv", index=False)
    assert "\x1b" not in run("diagnose", folder / "study.toml", tmp_path / "new.csv").output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["study.toml", "nwe.csv"], "Did you mean 'new.csv'"),
        (["missing.toml", "new.csv"], "missing.toml"),
        (["study.toml", "new.csv", "--method", "lidd"], "Did you mean 'lid'"),
        (["study.toml", "new.csv", "--confidence", "0.95"], "takes 59"),
    ],
)
def test_bad_input_exits_with_status_2(folder, monkeypatch, arguments, message):
    monkeypatch.chdir(folder)
    result = run("diagnose", *arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
