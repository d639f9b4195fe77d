from casewise.web.workspace import doorbell
from tests.support import run
from tests.web.tablet import until


def test_a_second_start_shows_the_first_and_ends(workspace, folder):
    shown = []
    with doorbell.answering(folder, lambda: shown.append("a tab")):
        assert len(shown) == 1
        assert "is already open" in run("open", folder).stdout
        until(lambda: len(shown) == 2)
    assert not doorbell.is_answered(folder)
    assert len(shown) == 2


def test_one_that_was_killed_does_not_answer(workspace, folder, monkeypatch):
    monkeypatch.setattr(doorbell, "PATIENCE_SECONDS", 0.3)
    doorbell._bell(folder).touch()
    assert not doorbell.is_answered(folder)
