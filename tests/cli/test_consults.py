import pytest

from casewise.casebook.records.basis import Basis
from tests.clinic import checklist_study, quick_casebook
from tests.support import run


@pytest.fixture(scope="module")
def casebook(tmp_path_factory):
    return quick_casebook(checklist_study(tmp_path_factory.mktemp("unit")))


def test_a_consult_is_closed_confirmed_late_and_corrected(casebook):
    casebook.save_consult("A", {"veil": "absent"}, action="follow up")
    assert "Closed 'A'" in run("close", casebook.path, "A", "Moved away").output
    assert casebook.find("A").closed == "Moved away"
    refused = run("confirm", casebook.path, "A", "nevus", "--basis", "stable")
    assert refused.exit_code == 2 and "how many months" in refused.output
    assert "stable over 12 months" in run("confirm", casebook.path, "A", "nevus", "--months", 12).output
    assert "basis is now: histology" in run("correct", casebook.path, "A", "--basis", "histology").output
    assert casebook.find("A").basis == Basis("histology")
    assert run("correct", casebook.path, "A").exit_code == 2


def test_a_correction_shows_no_hidden_answer(casebook):
    assert run("mode", casebook.path).output.startswith("live")
    casebook.save_consult("B", {"veil": "absent"})
    assert "Its answer" in run("correct", casebook.path, "B", "--set", "diameter", 3).output
    assert run("mode", casebook.path, "silent").output.startswith("silent")
    assert "Its answer" not in run("correct", casebook.path, "B", "--set", "diameter", 4).output


def test_a_token_can_be_limited_to_answers(casebook):
    run("users", casebook.path, "--add-token", "full")
    run("users", casebook.path, "--add-token", "limited", "--answers-only")
    assert [token.keeps_consults for token in casebook.accounts.tokens()] == [True, False]
    assert "answers only" in run("users", casebook.path).output
