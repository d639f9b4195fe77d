"""Partly assessed cases, the diagnoses that matter most, and figures that may be flattered."""

import numpy as np
import pandas as pd
import pytest

from casewise import LIDClassifier, make_method
from casewise.report.validation.summary import findings
from casewise.report.validation.view import View
from casewise.validation.run import cross_validate, validate_frozen
from casewise.validation.running.trial import Extras
from casewise.validation.splits.plan import SplitPlan
from tests.support import STUDY, lesion_sheet
from tests.validation.making import cohort, methods, report_page

pytestmark = pytest.mark.filterwarnings("ignore::casewise.CasewiseWarning")

ONCE = SplitPlan(folds=5, repeats=1, learning_curve=False)
SHEET = lesion_sheet(0, 300)
# Its findings are those of a nevus.
BLAND = SHEET.assign(
    histology=SHEET.histology.mask((SHEET.histology == "nevus") & (SHEET.index < 18), "melanoma, nevoid")
)


def test_hidden_findings_leave_just_as_many_and_favour_none(monkeypatch):
    shown, assess = [], LIDClassifier._assess
    monkeypatch.setattr(
        LIDClassifier, "_assess", lambda self, queries: shown.append(queries) or assess(self, queries)
    )
    results = cross_validate(cohort(SHEET), methods("lid"), ONCE, in_full=True).results
    frame = pd.concat([table.to_frame().notna() for table in shown])
    recorded = cohort(SHEET).cases.table.to_frame().notna()
    assert not (frame & ~recorded.loc[frame.index, frame.columns]).any(axis=None)
    rows = results["methods"]["lid"]["by_findings_known"]
    assert [(row["findings"], row["cases"]) for row in rows] == [
        (count, (recorded.sum(axis=1) >= count).sum()) for count in (1, 2, 3, 5)
    ]
    alone = frame[frame.sum(axis=1) == 1]
    assert len(alone) == 300 and alone.mean().between(0.12, 0.22).all()


def test_the_opening_says_when_partly_assessed_cancers_are_cleared():
    def told(name):
        return " ".join(findings(View(cross_validate(cohort(SHEET), methods(name), ONCE, in_full=True))))

    assert "with only 1 finding assessed, logistic cleared" in told("logistic")
    assert "Partly assessed" not in told("precedent")


def test_a_diagnosis_that_the_headline_hides_is_named():
    validation = cross_validate(cohort(BLAND), methods("precedent", sensitivity=0.85), ONCE)
    results = validation.results
    (caution,) = results["cautions"]
    count = (BLAND.histology == "melanoma, nevoid").sum()
    assert f"of the {count} cases of “melanoma, nevoid”, clearly fewer than the 85% asked" in caution
    assert caution in report_page(validation) and caution in results["warnings"]
    assert {case["diagnosis"] for case in results["missed"]["cases"]} >= {"melanoma, nevoid"}


def test_diagnoses_that_are_alike_are_not_named():
    kinds = "melanoma " + (SHEET.index % 3).astype(str)
    sheet = SHEET.assign(histology=SHEET.histology.mask(SHEET.histology == "melanoma", kinds))
    assert cross_validate(cohort(sheet), methods("precedent"), ONCE).results["cautions"] == []


def test_each_entry_of_must_find_is_reported():
    study = STUDY.replace("[findings]", 'must_find = ["*nevoid"]\n[findings]')
    validation = cross_validate(cohort(BLAND, study), methods("precedent", "knn"), ONCE)
    for name, lines in validation.predictions.query("diagnosis == 'melanoma, nevoid'").groupby("method"):
        (entry,) = validation.results["methods"][name]["must_find"]
        assert (entry["entry"], entry["cases"]) == ("*nevoid", len(lines))
        assert entry["sensitivity"]["value"] == pytest.approx((lines.answer == "melanoma").mean())
    assert "“*nevoid”, which must be found, it found" in findings(View(validation))[0]


def test_no_skill_is_told():
    noise = SHEET.assign(histology=np.random.default_rng(0).permutation(SHEET.histology))
    assert "shows no skill" in cross_validate(cohort(noise), methods("logistic"), ONCE).results["cautions"][0]


def test_pasted_rows_reach_the_opening():
    pasted = pd.concat([SHEET, SHEET[:100].assign(lesion=SHEET.lesion + "b")]).assign(patient=None)
    validation = cross_validate(cohort(pasted), methods("knn"), ONCE, in_full=True)
    assert "repeats an earlier row" in report_page(validation).partition("Of ")[0]


def test_other_aims_give_what_a_validation_at_each_gives():
    at_aims = cross_validate(
        cohort(), methods("precedent"), ONCE, lead_extras=Extras(at_aims=True)
    ).record.at_aims
    lower = cross_validate(cohort(), methods("precedent", sensitivity=0.8), ONCE).record
    assert (at_aims[0.8].given == lower.methods["precedent"].given).all()
    assert at_aims[0.8].alarmed.sum() < at_aims[0.95].alarmed.sum() and lower.at_aims == {}


class TestOverlap:
    """Few findings, so that most new cases have an honest twin among the past ones."""

    def doubts(self, table, past=None):
        past, other = (cohort(self.coarse(rows)) for rows in (SHEET if past is None else past, table))
        return validate_frozen(make_method("knn").fit_cases(past.cases), other, learned=past).results[
            "doubts"
        ]

    def coarse(self, sheet):
        return sheet.assign(diameter=None, **{"cell form": None})

    def test_a_past_case_under_a_new_id_and_patient_is_found_by_its_content(self):
        (doubt,) = self.doubts(SHEET[:100].assign(lesion=range(100), patient=None))
        assert doubt.startswith("100 of the 100 cases have the findings and the outcome")

    def test_new_lesions_of_past_patients_are_found(self):
        patients = [*SHEET.patient.drop_duplicates()[:3], *(f"new {n}" for n in range(57))]
        (doubt,) = self.doubts(lesion_sheet(1, 60).assign(patient=patients))
        assert "learned from 3 patients of this table" in doubt and "P" not in doubt

    @pytest.mark.parametrize("seed", range(1, 6))
    def test_honest_twins_raise_no_doubt(self, seed):
        assert self.doubts(lesion_sheet(seed, 150).assign(patient=None)) == []
