import sqlite3
import stat

import numpy as np
import pandas as pd
import pytest

from casewise import Casebook, CasewiseWarning, InputError, MachineError, make_method, validate
from casewise.casebook.casebook import is_casebook
from casewise.reading.cohort import load_cohort, read_new_cases
from casewise.validation.splits.plan import SplitPlan, make_splits
from tests.clinic import accounts, checklist_study, ids_in, new_cases, quick_casebook
from tests.support import STUDY, lesion_sheet, real_table, run, write_study


def test_answers_as_the_method_fitted_to_the_study(tmp_path):
    study = write_study(tmp_path, n=80)
    cohort, casebook = load_cohort(study), quick_casebook(study, method="precedent", sensitivity=0.9)
    model = make_method("precedent", sensitivity=0.9).fit_cases(cohort.cases)
    expected = model.diagnose(read_new_cases(cohort.study, new_cases()))
    assert accounts(casebook.diagnose(new_cases())) == accounts(expected)


def test_stores_the_figures_of_the_answers_that_it_gives(tmp_path):
    """`precedent` answers as in `validate`. Another opinion clears fewer cases than as it was published."""
    study = checklist_study(tmp_path, n=120)
    (revision,) = quick_casebook(study, method="precedent", validate=True).revisions()
    results = validate(study, methods=["precedent", "knn"], jobs=1, learning_curve=False).results
    for measure in ("sensitivity", "specificity"):
        assert revision.figures[measure] == results["methods"]["precedent"][measure]
    cohort = load_cohort(study)
    cases, cleared = cohort.cases, []
    for split in make_splits(cases, SplitPlan().settled(cases, "")):
        model = make_method("knn").fit_cases(cases.take(np.flatnonzero(split.training)))
        others = cases.table.take(np.flatnonzero(split.held_out & (cases.outcomes != cases.positive)))
        cleared += [diagnosis.cleared for diagnosis in model.explain(others)]
    specificity = revision.figures_of("methods", "knn")["specificity"]["value"]
    assert specificity == pytest.approx(np.mean(cleared))
    assert specificity < results["methods"]["knn"]["specificity"]["value"]
    checklist = revision.figures_of("comparators", "checklist")
    assert checklist["specificity"] == results["comparators"]["checklist"]["specificity"]


def test_too_few_cases_to_validate_still_make_a_casebook(tmp_path):
    table = lesion_sheet(0, 6).assign(histology=["melanoma", *["nevus"] * 5])
    with pytest.warns(CasewiseWarning, match="could not be validated"):
        casebook = quick_casebook(write_study(tmp_path), table=table, validate=True)
    assert casebook.revisions()[0].figures == {}


def test_only_its_owner_can_read_it_and_it_holds_no_other_column(tmp_path):
    study = write_study(tmp_path)
    table = lesion_sheet(0, 40).assign(surname="Quibblesworth")
    table.loc[3, ["lesion", "histology"]] = ["never-confirmed", ""]
    path = quick_casebook(study, table=table).path
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert b"Quibblesworth" not in path.read_bytes()
    assert b"never-confirmed" not in path.read_bytes()


def test_fit_overwrites_only_when_asked(casebook, tmp_path):
    arguments = [
        "fit",
        write_study(tmp_path, n=30),
        "--out",
        casebook.path,
        "--method",
        "knn",
        "--no-validate",
    ]
    before, refused = casebook.path.read_bytes(), run(*arguments)
    assert (refused.exit_code, casebook.path.read_bytes()) == (2, before)
    assert "--replace" in refused.stderr
    assert run(*arguments, "--replace").exit_code == 0
    assert (casebook.method, len(ids_in(casebook))) == ("knn", 30)


@pytest.mark.parametrize(
    ("method", "more", "message"),
    [("lidd", "", "Did you mean 'lid'"), ("lid", '[compare.own]\nrules = "gone.txt"', "gone.txt")],
)
def test_a_fit_that_is_refused_leaves_nothing(tmp_path, method, more, message):
    result = run(
        "fit", write_study(tmp_path, more=more), "--out", tmp_path / "a.casewise", "--method", method
    )
    assert result.exit_code == 2
    assert message in result.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["lesions.csv", "study.toml"]


def test_a_refit_is_a_new_revision_and_one_can_go_back(casebook):
    first = accounts(casebook.diagnose(new_cases()))
    casebook.add(new_cases(30, "A"))
    assert accounts(casebook.diagnose(new_cases())) == first
    assert (casebook.refit(validate=False).cases, casebook.method) == (110, "lid")
    assert accounts(casebook.diagnose(new_cases())) != first
    assert "1 (in use)" in run("revisions", casebook.path, "--use", 1).stdout
    assert accounts(casebook.diagnose(new_cases())) == first
    assert "The casebook has: 1, 2" in run("revisions", casebook.path, "--use", 7).stderr


@pytest.mark.filterwarnings("ignore:Only 8 patients")
def test_refit_shows_how_the_figures_changed(tmp_path):
    casebook = quick_casebook(write_study(tmp_path, n=30), method="knn", validate=True)
    casebook.add(new_cases(10))
    result = run("refit", casebook.path, "--jobs", 1)
    shown = result.stdout
    assert "points" not in result.stderr
    old, new = (revision.figures["accuracy"]["value"] for revision in casebook.revisions())
    change = next(line for line in shown.splitlines() if "Change" in line).replace("−", "-").split()
    assert (change[1], change[4]) == ("+10", f"{(new - old) * 100:+.1f}")
    assert "--use 1" in shown


@pytest.mark.filterwarnings("ignore::casewise.CasewiseWarning")
def test_a_refit_keeps_the_aim_unless_it_names_a_method(casebook):
    casebook.refit(sensitivity=0.8, validate=False)
    casebook.refit(validate=False)
    assert casebook.model().sensitivity == 0.8
    casebook.refit(method="knn", validate=False)
    assert not hasattr(casebook.model(), "sensitivity")


def test_the_studys_grammar_travels_with_the_casebook(tmp_path):
    grammar = tmp_path / "ours.bnf"
    grammar.write_text("<rule> ::= if <risk> >= 0.37 then <positive> else <negative> endif\n")
    more = '[methods.evolved]\ngrammar = "ours.bnf"\npool = ["knn"]\npopulation = 10\ngenerations = 1'
    casebook = quick_casebook(write_study(tmp_path, n=40, more=more))
    grammar.unlink()
    casebook.refit(method="evolved", validate=False)
    assert "0.37" in casebook.model().rule_


def test_several_classes_without_a_positive_one(tmp_path):
    (tmp_path / "study.toml").write_text(STUDY.replace('name = "melanoma"\npositive = ["melanoma*"]\n', ""))
    lesion_sheet(0, 60).assign(histology=["a", "b", "c"] * 20).to_csv(tmp_path / "lesions.csv", index=False)
    casebook = quick_casebook(tmp_path / "study.toml")
    assert list(casebook.diagnose(new_cases(1))[0].probabilities) == ["a", "b", "c"]
    with pytest.raises(InputError, match="needs a positive class"):
        casebook.refit(sensitivity=0.9)


def _newer(path):
    with sqlite3.connect(path) as database:
        database.execute("PRAGMA user_version = 99")


def _other_database(path):
    path.unlink()
    with sqlite3.connect(path) as database:
        database.execute("CREATE TABLE cases (id)")


def _cut_to(size):
    return lambda path: path.write_bytes(path.read_bytes()[:size])


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (_newer, "from a newer casewise"),
        (_other_database, "is not a casebook"),
        (lambda path: path.write_text("lesion,histology\n" * 50), "is not a casebook"),
        (_cut_to(0), "is not a casebook"),
        *((_cut_to(size), "damaged or cut short") for size in (100, 4096, 30_000, -4096, -1)),
    ],
)
def test_a_file_that_cannot_be_trusted_is_refused_and_left_untouched(casebook, tmp_path, spoil, message):
    spoil(casebook.path)
    new_cases().to_csv(table := tmp_path / "new.csv", index=False)
    before = casebook.path.read_bytes()
    for command, *rest in (
        ["add", table],
        ["diagnose", table],
        ["refit"],
        ["erase", "L0001", "--yes"],
        ["serve"],
    ):
        result = run(command, casebook.path, *rest)
        assert (result.exit_code, message in result.stderr) == (2, True), result.stderr
    assert casebook.path.read_bytes() == before
    assert sorted(tmp_path.iterdir()) == [table, casebook.path]


def test_a_damaged_model_never_answers_and_a_refit_mends_it(casebook):
    with sqlite3.connect(casebook.path) as database:
        database.execute("UPDATE arrays SET npy = zeroblob(length(npy)) WHERE position = 0")
    with pytest.raises(MachineError, match="Revision 1 of the casebook is damaged"):
        casebook.diagnose(new_cases())
    casebook.refit(validate=False)
    assert len(casebook.diagnose(new_cases())) == 5


def test_is_known_by_suffix_or_content_under_any_name(casebook, tmp_path):
    moved = casebook.path.rename(tmp_path / "unit #1?%20é.db")
    assert is_casebook(moved) and is_casebook("absent.casewise") and not is_casebook(write_study(tmp_path))
    assert len(ids_in(Casebook(moved))) == 80
    with pytest.raises(InputError, match="There is no casebook"):
        Casebook(casebook.path)


def test_is_validated_on_another_table_with_its_checklist(casebook):
    results = validate(casebook.path, new_cases(40)).results
    answers = pd.Series([diagnosis.answer for diagnosis in casebook.diagnose(new_cases(40))])
    assert results["methods"]["lid"]["sensitivity"]["value"] == pytest.approx(
        (answers[new_cases(40).histology == "melanoma"] == "melanoma").mean()
    )
    assert results["comparators"]["checklist"]["sensitivity"]["value"] > 0


def test_cbis_ddsm_from_its_training_table_to_its_test_table(tmp_path):
    folder = real_table("cbis-ddsm")
    casebook = Casebook.create(folder / "study.toml", tmp_path / "ddsm.casewise", validate=False)
    results = validate(casebook.path, folder / "mass_case_description_test_set.csv").results
    assert (casebook.revisions()[0].cases, results["cohort"]["cases"]) == (1318, 378)
    assert results["methods"]["precedent"]["auroc"]["value"] > 0.8
