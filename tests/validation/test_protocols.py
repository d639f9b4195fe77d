import numpy as np
import pandas as pd
import pytest

from casewise import InputError
from casewise.validation.run import cross_validate
from casewise.validation.splits.plan import SplitPlan
from casewise.validation.splits.protocols import by_centre, by_time
from tests.support import STUDY, lesion_sheet
from tests.validation.making import cohort, methods

pytestmark = pytest.mark.filterwarnings("ignore::casewise.CasewiseWarning")

RNG = np.random.default_rng(0)
DAYS = pd.Timestamp("2015-01-01") + pd.to_timedelta(RNG.integers(3000, size=300), "D")
SHEET = lesion_sheet(0, 300).assign(seen=DAYS.strftime("%d/%m/%Y"), unit=RNG.choice([*"ABC"], 300))
DATED = 'date = "seen"\ncentre = "unit"\n' + STUDY


def test_every_period_is_later_than_all_that_was_learned_and_shares_no_patient():
    design = by_time(cohort(SHEET, DATED), None)
    assert len(design.splits) == 5
    for split in design.splits:
        assert DAYS[split.training].max() < DAYS[split.held_out].min()
        assert not set(SHEET.patient[split.training]) & set(SHEET.patient[split.held_out])
        assert split.training.sum() >= 149 and not (DAYS[split.training].max() > DAYS)[~split.training].any()
    fates = [*(split.held_out for split in design.splits), *design.untested.values()]
    assert (np.sum(fates, axis=0) == 1).all()


def test_years_are_never_parted_and_a_case_without_a_date_is_unused():
    years = pd.Series(np.resize([2018, 2019, 2020, 2021], 300), dtype=object).mask(SHEET.index < 4)
    validation = cross_validate(
        cohort(SHEET.assign(seen=years, patient=None), DATED), methods("knn"), SplitPlan("time")
    )
    lines, results = validation.predictions, validation.results
    assert lines.groupby(["fold", "period"]).size().to_dict() == {(1, "2020"): 74, (2, "2021"): 74}
    assert [group["training_cases"] for group in results["methods"]["knn"]["groups"]] == [148, 222]
    assert results["cohort"]["dates"] == "2018 to 2021" and results["settings"]["folds"] == 2
    assert "4 cases with no date could be neither learned from nor tested." in results["warnings"]
    assert sum(results["comparators"]["dermatologist"]["cases"].values()) == 148


def test_a_drift_that_cross_validation_hides_shows_in_time():
    flipped = np.where(SHEET.histology == "nevus", "melanoma", "nevus")
    drifted = cohort(SHEET.assign(histology=SHEET.histology.mask(DAYS.year >= 2022, flipped)), DATED)
    periods = cross_validate(drifted, methods("logistic"), SplitPlan("time", 3)).results["methods"][
        "logistic"
    ]["groups"]
    assert periods[0]["auroc"]["value"] > 0.8 > 0.5 > periods[-1]["auroc"]["value"]


def test_a_centre_is_tested_on_a_model_without_it_or_its_patients():
    sheet = SHEET.assign(unit=SHEET.unit.mask(SHEET.index < 5))
    splits = by_centre(cohort(sheet, DATED)).splits
    assert [split.name for split in splits] == [*"ABC"]
    for split in splits:
        own = sheet.unit == split.name
        assert (split.held_out == own).all()
        assert (split.training == sheet.unit.notna() & ~sheet.patient.isin(sheet.patient[own])).all()


def test_each_centres_figures_can_be_recounted():
    validation = cross_validate(cohort(SHEET, DATED), methods("logistic", "knn"), SplitPlan("centres"))
    figures = validation.results["methods"]["logistic"]
    by_name = validation.predictions.query("method == 'logistic'").groupby("centre")
    for group, (name, lines) in zip(figures["groups"], by_name, strict=True):
        ill = lines.truth == "melanoma"
        assert (group["name"], group["cases"], group["positives"]) == (name, len(lines), ill.sum())
        assert group["sensitivity"]["value"] == pytest.approx((lines.answer == "melanoma")[ill].mean())
        assert group["calibration"]["mean_risk"] == pytest.approx(lines.risk.mean())
    low, high = figures["pooled"]["auroc"]["new_centre"]
    assert low < figures["pooled"]["auroc"]["low"] < figures["auroc"]["value"] < high
    assert validation.results["methods"]["knn"]["error"]["p"] is None


@pytest.mark.parametrize(
    ("sheet", "study", "plan", "message"),
    [
        (SHEET, STUDY, {"protocol": "time"}, "The study names no date"),
        (SHEET.drop(columns="unit"), DATED, {"protocol": "centres"}, "has no column 'unit'"),
        (SHEET.assign(unit="A"), DATED, {"protocol": "centres"}, "from 2 to 200 centres, and 'unit' has 1"),
        (SHEET.assign(seen="2020"), DATED, {"protocol": "time"}, "takes two different dates"),
        (SHEET.assign(patient=SHEET.index % 4), DATED, {"protocol": "time"}, "none is left to test on"),
        (
            SHEET.assign(unit=SHEET.histology),
            DATED,
            {"protocol": "centres"},
            "learn from 0 patients with melanoma",
        ),
        (SHEET, DATED, {"protocol": "centres", "folds": 3}, "Each centre is a fold"),
        (SHEET, DATED, {"protocol": "time", "repeats": 2}, "not random"),
    ],
)
def test_what_cannot_be_split_is_refused_with_its_cause(sheet, study, plan, message):
    with pytest.raises(InputError, match=message):
        cross_validate(cohort(sheet, study), methods("knn"), SplitPlan(**plan))


def test_two_positive_patients_are_too_few_to_aim_and_three_are_enough():
    def with_patients(count):
        ill = SHEET.index < 2 * count
        sheet = SHEET.assign(histology=np.where(ill, "melanoma", "nevus"), patient=SHEET.index // 2)[:40]
        return cross_validate(cohort(sheet), methods("precedent"), SplitPlan(repeats=1, learning_curve=False))

    with pytest.raises(InputError, match=r"only 2 patients with melanoma, which is too few.*at least 3"):
        with_patients(2)
    assert with_patients(3).results["settings"]["folds"] == 3
