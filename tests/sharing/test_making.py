"""What leaves, what does not, and which casebooks can be shared."""

import json

import pandas as pd
import pytest

import casewise
from casewise import InputError, share
from casewise.casebook.records.events import list_events
from casewise.methods.core.aim import Aim
from casewise.methods.precedent.shared.document import read_shared
from casewise.sharing.form import public_form
from casewise.sharing.making import shared_file
from tests.clinic import checklist_study, quick_casebook
from tests.sharing.units import SECRETS, cohort_of, sheet_with_secrets, wide_cohort
from tests.support import STUDY, lesion_sheet, run

pytestmark = pytest.mark.filterwarnings("ignore::casewise.CasewiseWarning")


def test_nothing_rare_leaves_in_either_file(shared):
    assert sorted(path.name for path in shared.parent.iterdir()) == ["calculator.html", "model.json"]
    for path in shared.parent.iterdir():
        assert [secret for secret in SECRETS if secret in path.read_text(encoding="utf-8")] == []
    file = read_shared(shared)
    assert file.study.findings["streaks"].values == ("absent", "irregular", "regular")
    assert "rare kind" in file.cautions
    assert file.findings["diameter"].knots[-1] < 30


@pytest.mark.parametrize(("patients", "is_named"), [(9, False), (10, True)])
def test_a_value_is_named_from_ten_patients_on(patients, is_named):
    sheet = lesion_sheet(0, 200)
    sheet.loc[:29, "site"], sheet.loc[:29, "patient"] = "scalp", [f"Q{row % patients}" for row in range(30)]
    assert ("scalp" in json.dumps(public_form(cohort_of(sheet)).form)) == is_named


@pytest.mark.parametrize(
    "change",
    [
        ('site = "symbol"', 'site = { values = ["earlobe", "back"] }'),
        ('site = "symbol"', 'site = { groups = { head = ["face", "earlobe"] } }'),
        ('site = "symbol"', 'site = { kind = "order", values = ["back", "earlobe", "face", "lower limb"] }'),
        ('site = "symbol"', 'site = { lowers = ["earlobe"], labels = { earlobe = "ear" } }'),
        ('name = "melanoma"\npositive = ["melanoma*"]', 'positive = ["melanoma", "spitzoid tumour"]'),
        ('["melanoma*"]', '["melanoma*"]\nserious = ["seborrhoeic*"]\nexclude = ["spitzoid tumour"]'),
        ('["melanoma*"]', '["melanoma*"]\nclassed = { "spitzoid tumour" = "positive" }'),
        ('["melanoma*"]', '["melanoma*"]\nfiled_under = { "seborrhoeic keratosis" = "nevus" }'),
    ],
)
def test_no_key_of_the_study_carries_a_rare_word_out(change):
    text = shared_file(cohort_of(sheet_with_secrets(), STUDY.replace(*change)), validate=False).text()
    assert [secret for secret in SECRETS if secret in text] == []


def test_every_threshold_is_blurred(shared):
    assert {pattern.low % 5 for pattern in read_shared(shared).patterns} == {0}


def test_the_command_shows_what_leaves_and_notes_it_in_the_audit_trail(casebook, tmp_path):
    shown = run("share", casebook.path, "--out", tmp_path / "out", "--dry-run").output
    assert "streaks: absent, irregular, regular." in shown
    assert "'starburst'" in shown.partition("What stays behind")[2]
    assert not (tmp_path / "out").exists()
    assert run("share", casebook.path, "--out", tmp_path / "out").output.startswith(shown)
    file = read_shared(tmp_path / "out/model.json")
    assert (file.about.made_by, file.about.cases) == ("unit", 400)
    own = casebook.revisions()[0].figures["sensitivity"]["value"]
    assert file.validation.sensitivity.value == pytest.approx(own, abs=0.005)
    with casebook.reading() as ledger:
        assert [event.action for event in list_events(ledger.database)].count(
            "model shared"
        ) == 2  # one is older


def test_a_model_on_a_checklist_leaves_without_it_and_is_validated_anew(tmp_path):
    study = checklist_study(tmp_path, n=200, more='[methods.precedent]\nbuilds_on = ["checklist"]\n')
    release = share(quick_casebook(study, method="precedent", prevalence=0.02), tmp_path / "out")
    assert "of your own cases alone" in str(release)
    assert "checklist" not in (tmp_path / "out/model.json").read_text()
    assert read_shared(tmp_path / "out/model.json").validation.auroc.value > 0.85
    assert casewise.diagnose(tmp_path / "out/model.json", lesion_sheet(1, 1))[0].prevalence == 0.02


def test_a_guarantee_leaves_with_its_lower_thresholds():
    cohort = cohort_of(lesion_sheet(0, 400))
    plain, sure = (shared_file(cohort, Aim(0.9, level), validate=False) for level in (None, 0.95))
    assert sure.aim.confidence == 0.95
    assert sure.patterns[0].low < plain.patterns[0].low


@pytest.mark.parametrize(
    ("n", "method", "told"),
    [(200, "knn", "only the method precedent"), (90, "precedent", "takes 100 patients")],
)
def test_what_cannot_be_shared_is_refused_and_nothing_is_written(n, method, told, tmp_path):
    with pytest.raises(InputError, match=told):
        share(quick_casebook(checklist_study(tmp_path, n=n), method=method), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_model_that_fits_its_own_patients_too_closely_is_refused():
    with pytest.raises(InputError, match="from a stranger"):
        shared_file(wide_cohort(110, 90), validate=False)


def test_rows_of_one_id_are_one_patient_where_no_patient_is_named():
    sheet = pd.concat([lesion_sheet(0, 60)] * 3)
    with pytest.raises(InputError, match="learned from 60"):
        shared_file(cohort_of(sheet, STUDY.replace('patient = "patient"\n', "")))
