import pandas as pd
import pytest
from statsmodels.stats.proportion import proportion_confint

from casewise import LIDClassifier, OverlapKNNClassifier
from casewise.cases.intervals import wilson

PAST = pd.DataFrame(
    {"veil": ["absent", "absent", "<script>x</script>"], "site": ["back", "face", "face"]},
    index=["007", "8", "9"],
)


def diagnosis_of(veil, site):
    model = OverlapKNNClassifier(3, pos_label="melanoma").fit(PAST, ["benign", "benign", "melanoma"])
    return model.diagnose(pd.DataFrame({"veil": [veil], "site": [site]}))[0]


def test_precedents_come_closest_first_with_what_differs():
    precedents = diagnosis_of("absent", "back").precedents
    assert [(p.id, p.distance) for p in precedents] == [("007", 0), ("8", 1), ("9", 2)]
    assert [(d.finding, d.new, d.past) for d in precedents[1].differences] == [("site", "back", "face")]
    assert [p.id for p in precedents.closest("melanoma", 5)] == ["9"]


def test_a_negative_answer_is_low_suspicion():
    assert diagnosis_of("absent", "back").headline == "Low suspicion of melanoma"


def test_cell_text_stays_text_in_html():
    page = diagnosis_of("absent", "back")._repr_html_()
    assert "&lt;script&gt;x" in page
    assert "<script>" not in page


@pytest.mark.parametrize(("hits", "total"), [(0, 3), (31, 52), (30, 30)])
def test_intervals_agree_with_statsmodels(hits, total):
    assert wilson(hits, total) == pytest.approx(proportion_confint(hits, total, method="wilson"), abs=1e-12)


def test_an_adjective_class_reads_as_a_disease():
    model = OverlapKNNClassifier(1, pos_label="malignant").fit(PAST, ["benign", "benign", "malignant"])
    assert model.diagnose(PAST[2:])[0].headline == "Suspicious of malignant disease"


def test_a_class_with_a_colon_in_its_name_is_never_cut():
    past = pd.DataFrame({"vessels": ["arborizing"] * 3 + ["short"] * 3})
    model = LIDClassifier().fit(past, ["BCC: nodular"] * 3 + ["BCC: superficial"] * 3)
    diagnosis = model.diagnose(past[:1])[0]
    for view in (str(diagnosis), diagnosis._repr_html_()):
        assert "most like BCC: superficial" in view
        assert view.count("BCC") == view.count("BCC: ")
