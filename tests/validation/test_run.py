import json
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import brier_score_loss, roc_auc_score

from casewise import CasewiseWarning, InputError, LIDClassifier, make_method
from casewise.methods.core.base import Summary
from casewise.validation import listings
from casewise.validation.run import cross_validate, validate_frozen
from casewise.validation.splits.plan import SplitPlan
from tests.support import STUDY, lesion_sheet
from tests.validation.making import QUICK, cohort, methods

SHEET = lesion_sheet(0, 120)
SEVERAL = STUDY[: STUDY.index("[compare")].replace('name = "melanoma"\npositive = ["melanoma*"]\n', "")


@pytest.mark.parametrize("plan", [QUICK, SplitPlan("splits", repeats=6)])
def test_figures_can_be_recounted_from_the_predictions(plan):
    sheet = SHEET.copy()
    sheet.loc[:2, ["streaks", "veil", "site", "atypia", "diameter", "cell form"]] = None
    sheet.loc[3:12, "call"] = None
    validation = cross_validate(cohort(sheet), methods(), plan)
    results = json.loads(json.dumps(validation.results, allow_nan=False))
    for name, lines in validation.predictions.groupby("method"):
        figures, right, ill = results["methods"][name], lines.answer == lines.truth, lines.truth == "melanoma"
        rated, called = lines.risk.notna(), lines["call:dermatologist"].notna()
        doctor = lines["call:dermatologist"] == lines.truth
        comparator = results["comparators"]["dermatologist"]
        recounts = [
            (figures["sensitivity"], right[ill].mean()),
            (figures["specificity"], right[~ill].mean()),
            (figures["accuracy"], right.mean()),
            (figures["answered_only"]["accuracy"], right[lines.answer.notna()].mean()),
            (figures["auroc"], roc_auc_score(ill[rated], lines.risk[rated])),
            (figures["calibration"]["brier"], brier_score_loss(ill[rated], lines.risk[rated])),
            (
                figures["subgroups"]["site"]["face"]["accuracy"],
                right[lines["subgroup:site"] == "face"].mean(),
            ),
            (comparator["sensitivity"], doctor[ill & called].mean()),
            (comparator["against"][name]["specificity"], (right * 1 - doctor)[~ill & called].mean()),
        ]
        assert [figure["value"] for figure, _ in recounts] == pytest.approx([value for _, value in recounts])
        assert {"review": 0, "undecided": 0, **lines.status.value_counts()} == figures["counts"]
        errors = 1 - right.groupby([lines.repeat, lines.fold]).mean()
        assert (figures["error"]["mean"], figures["error"]["sd"]) == pytest.approx(
            (errors.mean(), errors.std())
        )


def test_each_answer_is_that_of_a_model_fitted_on_the_other_folds():
    studied = cohort()
    lines = cross_validate(studied, methods("lid"), QUICK).predictions.query("repeat == 2")
    held_out = (lines.fold == 3).to_numpy()
    model = LIDClassifier().fit_cases(studied.cases.take(np.flatnonzero(~held_out)))
    diagnoses = model.explain(studied.cases.table.take(np.flatnonzero(held_out)))
    assert list(lines.id[held_out]) == [diagnosis.id for diagnosis in diagnoses]
    assert list(lines.risk[held_out]) == pytest.approx([diagnosis.risk for diagnosis in diagnoses])


def test_the_order_of_rows_changes_nothing_even_among_identical_cases():
    sheet = SHEET.assign(diameter=None, atypia=None, patient=None, **{"cell form": None})
    first, second = (
        cross_validate(cohort(rows), methods(), QUICK)
        for rows in (sheet, sheet.sample(frac=1, random_state=0))
    )
    lines = [
        v.predictions.drop(columns="row").set_index(["method", "repeat", "id"]).sort_index()
        for v in (first, second)
    ]
    pd.testing.assert_frame_equal(*lines)


def test_rows_are_counted_with_the_excluded_ones():
    sheet = SHEET.copy()
    sheet.loc[[0, 5], "histology"] = ["not excised", None]
    study = STUDY.replace("[findings]", 'exclude = ["not excised"]\n[findings]')
    validation = cross_validate(cohort(sheet, study), methods("knn"), QUICK)
    assert list(validation.predictions.row[:6]) == [2, 3, 4, 5, 7, 8]
    assert validation.results["cohort"]["flow"] == {"read": 120, "excluded": 1, "blank_outcome": 1}


def test_merged_diagnoses_are_also_counted_apart():
    sheet = SHEET.assign(
        histology=SHEET.histology.mask((SHEET.histology == "nevus") & (SHEET.index < 30), "bcc")
    )
    validation = cross_validate(cohort(sheet), methods("knn"), QUICK)
    lines = validation.predictions
    called = (lines.answer == "melanoma").groupby(lines.diagnosis).mean()
    rows = validation.results["methods"]["knn"]["diagnoses"]
    assert [(row["diagnosis"], row["class"]) for row in rows][::2] == [
        ("melanoma",) * 2,
        ("bcc", "not melanoma"),
    ]
    assert {row["diagnosis"]: row["called_positive"]["value"] for row in rows} == pytest.approx(
        called.to_dict()
    )


def test_every_missed_case_is_explained_and_a_long_list_is_cut(monkeypatch):
    validation = cross_validate(cohort(), methods(), QUICK)
    lines = validation.predictions.query("method == 'knn' and truth == 'melanoma' and answer != truth")
    missed = validation.results["missed"]["cases"]
    assert {case["id"]: case["missed"] for case in missed} == lines.id.value_counts().to_dict()
    assert all(case["precedents"] and "Suspicious" not in case["headline"] for case in missed)
    monkeypatch.setattr(listings, "MOST_MISSED", 3)
    cut = listings.missed_cases(validation.record, "knn")
    assert (len(cut["cases"]), cut["total"]) == (3, len(missed))


def test_where_knn_and_lid_disagree():
    validation = cross_validate(cohort(), methods("either", "lid", "knn"), QUICK)
    given = validation.predictions.fillna("").pivot(index=["id", "repeat"], columns="method", values="answer")
    differ, found = given.knn != given.lid, validation.results["disagreement"]
    assert (found["methods"], found["share"]["value"]) == (["knn", "lid"], pytest.approx(differ.mean()))
    assert {case["id"] for case in found["cases"]} == set(differ[differ].index.get_level_values("id"))
    assert validation.results["methods"]["either"]["error"]["against"] != "either"


def test_the_learning_curve_ends_at_the_cross_validation_and_leaves_it_alone():
    plain = cross_validate(cohort(), methods("knn"), QUICK)
    curved = cross_validate(cohort(), methods("knn"), SplitPlan(folds=4, repeats=2))
    figures = curved.results["methods"]["knn"]
    assert [round(p["training_cases"] / 120, 1) for p in figures["learning_curve"][:3]] == [0.1, 0.2, 0.4]
    assert figures["learning_curve"][-1]["accuracy"] == figures["accuracy"]
    assert curved.predictions.equals(plain.predictions)


class Searching(LIDClassifier):
    def summary(self):
        return Summary(f"rule of {len(self.cases_)}", ((-np.inf, 0.2, 0.6), (-np.inf, 0.4)))


def test_each_folds_rule_and_best_fitness_are_kept():
    figures = cross_validate(cohort(), {"search": Searching()}, QUICK).results["methods"]["search"]
    assert [m["text"] for m in figures["models"]] == [
        f"rule of {s['training_cases']}" for s in figures["splits"]
    ]
    assert figures["models"][0]["fitness"] == {"generation": [1, 2], "best": [0.4, 0.6]}


def test_a_warning_from_many_folds_is_told_once():
    with pytest.warns(CasewiseWarning) as told:
        results = cross_validate(cohort(), methods("lid", sensitivity=0.99), QUICK).results
    assert [str(warning.message) for warning in told] == results["warnings"]
    (message,) = [message for message in results["warnings"] if "calls every case positive" in message]
    assert message.startswith("lid in 8 of 8 splits: ")


def test_several_classes_have_figures_by_class_and_no_risk():
    sheet = SHEET.assign(histology=np.resize(["a", "b", "c"], 120))
    validation = cross_validate(cohort(sheet, SEVERAL), methods("knn"), QUICK)
    lines, figures = validation.predictions, validation.results["methods"]["knn"]
    assert (figures["sensitivity"], figures["auroc"], lines.risk.count()) == (None, None, 0)
    found = (lines.answer == "b")[lines.truth == "b"].mean()
    assert figures["classes"]["b"]["sensitivity"]["value"] == pytest.approx(found)
    with pytest.raises(InputError, match="prevalence needs a positive class"):
        cross_validate(cohort(sheet, SEVERAL), methods("knn"), SplitPlan(prevalence=0.1))


class TestFrozen:
    model = make_method("knn").fit_cases(cohort().cases)

    def test_answers_are_the_models_own_and_the_centres_are_compared(self):
        sheet = lesion_sheet(1, 80).assign(diameter=lambda rows: rows.diameter + 10)
        validation = validate_frozen(self.model, cohort(sheet))
        diagnoses = self.model.explain(cohort(sheet).cases.table)
        assert list(validation.predictions.answer.fillna("")) == [d.answer or "" for d in diagnoses]
        assert validation.results["warnings"] == []
        findings = validation.results["development"]["findings"]
        assert findings[0]["name"] == "diameter" and findings[0]["values"][0]["difference"] > 2
        veil = next(finding for finding in findings if finding["name"] == "veil")["values"][1]
        shares = [(rows.veil == "present").mean() for rows in (SHEET, sheet)]
        assert (veil["value"], veil["development"], veil["external"]) == ("present", *shares)

    def test_one_case_is_enough(self):
        figures = validate_frozen(self.model, cohort(lesion_sheet(1, 80).query("histology == 'nevus'")[:1]))
        assert figures.results["methods"]["knn"]["sensitivity"] is None
        assert figures.results["methods"]["knn"]["specificity"]["low"] < 0.3

    def test_the_models_own_cases_and_unseen_values_get_a_warning(self):
        with pytest.warns(CasewiseWarning, match="40 of the 40 cases have the id and the findings"):
            validate_frozen(self.model, cohort(SHEET[:40]))
        with pytest.warns(CasewiseWarning, match="never met occur in 30 cases.*Did you mean 'present'"):
            validate_frozen(self.model, cohort(lesion_sheet(1, 30).assign(veil="presnt")))

    def test_the_units_rules_may_name_a_value_that_the_other_centre_lacks(self, tmp_path):
        (tmp_path / "rules.txt").write_text("if site = face then melanoma\nif veil = present then melanoma")
        sheet = lesion_sheet(1, 60).query("site != 'face'")
        other = cohort(sheet, STUDY + f'[compare.ours]\nrules = "{tmp_path / "rules.txt"}"')
        ours = validate_frozen(self.model, other).results["comparators"]["ours"]
        assert ours["counts"]["no opinion"] == (sheet.veil != "present").sum()
        assert ours["specificity"]["value"] == 0  # the rules clear nobody

    def test_classes_are_matched_by_name(self):
        past = cohort(SHEET.assign(histology=np.resize(["b", "c", "d"], 120)), SEVERAL)
        model = make_method("lid").fit_cases(past.cases)
        other = cohort(lesion_sheet(1, 20).assign(histology=np.resize(["a", "D"], 20)), SEVERAL)
        with warnings.catch_warnings(action="ignore"):
            validation = validate_frozen(model, other)
        assert list(validation.predictions.truth[:2]) == ["a", "d"]
        assert "never met the outcome 'a'" in " ".join(validation.results["warnings"])
