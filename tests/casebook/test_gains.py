"""A lesion that has gained a warning sign is never plain green."""

import pytest

from casewise import Casebook
from casewise.api.clinic.verdicts import Verdict
from casewise.api.clinic.words import RecordWords

FORM = """\
id = "lesion"
outcome = { column = "histology", name = "melanoma", positive = ["melanoma"], negative = ["nevus"] }

[findings]
veil = { kind = "symbol", values = ["absent", "present"], raises = ["present"] }
streaks = { kind = "symbol", values = ["absent", "regular", "irregular"] }
ulcer = { kind = "symbol", values = ["no", "yes"], raises = ["yes"] }
height = { kind = "order", values = ["flat", "raised", "nodular"], direction = "rises" }
diameter = "number"
age = "number"

[compare.score]
rules = "score.txt"
"""
SCORE = """\
1 point if veil = present
1 point if streaks = irregular
1 point if diameter >= 7
if score >= 3 then melanoma
otherwise "not melanoma"
"""
BLAND = {"veil": "absent", "streaks": "absent", "ulcer": "no", "height": "flat", "diameter": 4, "age": 30}
GAINED = "Since an earlier visit this lesion has gained a warning sign: {}."


@pytest.fixture
def casebook(tmp_path):
    (tmp_path / "form.toml").write_text(FORM)
    (tmp_path / "score.txt").write_text(SCORE)
    return Casebook.start(tmp_path / "form.toml", tmp_path / "unit.casewise")


def followed(casebook, *changes):
    """The last visit's answer, which must be stored as it was given."""
    for change in changes:
        given = casebook.save_consult("A", BLAND | change, new_visit=True)
    stored = casebook.find("A").seen
    assert given.cleared and [*map(str, stored.cautions)] == [*given.warnings]
    assert RecordWords(casebook.study).answer(stored).tone == Verdict.of_diagnosis(given).tone
    return given


@pytest.mark.parametrize(
    ("visits", "gain"),
    [
        ([{}, {"veil": "present"}], "veil is present"),
        ([{}, {"streaks": "irregular"}], "streaks is irregular"),  # only the checklist names it
        ([{}, {"ulcer": "yes"}], "ulcer is yes"),  # only the study does
        ([{}, {"diameter": 8}], "diameter is at least 7"),
        ([{}, {"diameter": 5}], "diameter went from 4 to 5"),
        ([{}, {"diameter": 4.5}, {"diameter": 5}], "diameter went from 4 to 5"),
        ([{}, {"height": "raised"}], "height went from flat to raised"),
        ([{}, {"ulcer": "yes"}, {"ulcer": "yes", "age": 31}], "ulcer is yes"),
        ([{}, {"ulcer": "yes"}, {"ulcer": None}], "ulcer is yes"),
        ([{}, {"ulcer": None}, {"ulcer": "yes"}], "ulcer is yes"),
    ],
)
def test_a_gain_is_named_once_and_turns_a_low_answer_amber(casebook, visits, gain):
    given = followed(casebook, *visits)
    assert given.warnings == (GAINED.format(gain),)
    assert Verdict.of_diagnosis(given).tone == "caution"


@pytest.mark.parametrize(
    "visits",
    [
        [{}, {"streaks": "regular", "diameter": 4.5, "age": 40}],
        [{"veil": "present", "height": "raised", "diameter": 6}, {}],
        [{}, {"ulcer": "yes"}, {"age": 31}],
    ],
)
def test_other_changes_leave_it_green(casebook, visits):
    assert Verdict.of_diagnosis(followed(casebook, *visits)).tone == "calm"


def test_an_edit_is_held_to_the_earlier_visits_and_not_to_its_own_slip(casebook):
    followed(casebook, {})
    casebook.correct("A", {"streaks": "irregular"})
    assert casebook.find("A").seen.cautions == []
    followed(casebook, {"age": 31})
    casebook.correct("A", {"ulcer": "yes"})
    assert [*map(str, casebook.find("A").seen.cautions)] == [GAINED.format("ulcer is yes")]


def test_a_double_click_on_a_visit_with_a_gain_saves_it_once(casebook):
    followed(casebook, {}, {"diameter": 6}, {"diameter": 6})
    assert len(casebook.find("A").visits) == 2
