"""The photos' step of `casewise open`."""

import io
import re
from contextlib import closing

import pytest

from casewise import Casebook
from casewise.api.workspace import tasks
from casewise.api.workspace.workspace import Workspace
from casewise.photos import encoder, fetching
from tests.clinic import traces
from tests.photos.made_up import picture
from tests.photos.units import CASES, LEARN, STUDY, in_this_process, vector_of, without_the_extra, write_table
from tests.workspace.visitor import Visitor, words

pytestmark = pytest.mark.filterwarnings("ignore::casewise.CasewiseWarning")
STEP, YES = "/study/unit.toml/photo-learning", {"do": "answer", "same_way": "yes", "before": "yes"}


@pytest.fixture
def folder(tmp_path):
    folder = write_table(tmp_path / "unit" / "cases.csv", 0, CASES).parent
    (folder / "unit.toml").write_text(STUDY, encoding="utf-8")
    return folder


@pytest.fixture
def visitor(folder, encoded, monkeypatch):
    monkeypatch.setattr(Workspace, "compile_kernels", lambda self: None)
    monkeypatch.setattr(fetching, "fetch_encoder", lambda *_: pytest.fail("Nobody was asked."))
    with closing(Workspace(folder, jobs=1)) as workspace, closing(Visitor(workspace)) as visitor:
        in_this_process(workspace.runner)
        yield visitor


def learns(visitor):
    return visitor.workspace.study("unit.toml").stated.photos.learn


def test_every_default_leaves_the_photos_unlearned(visitor):
    assert "Nothing is learned from them" in words(visitor.get("/study/unit.toml/columns"))
    assert "Look at the photos first" in words(visitor.post(STEP, **YES))
    page = visitor.post(STEP, do="look")
    most, least = page.text.split("The least suspicious")
    assert most.count(">cancer<") > 9 and least.count(">benign<") > 9 and "checked" not in page.text
    assert (
        visitor.client.get("/study/unit.toml/" + re.search(r'src="(gallery[^"]+)', most)[1]).mimetype
        == "image/jpeg"
    )
    for answers in ({}, {"before": "yes"}, {"same_way": "no", "before": "yes"}):
        visitor.post(STEP, do="answer", **answers)
        assert not learns(visitor)


def test_the_photos_are_encoded_once_on_the_way_to_a_casebook_and_erased_from_the_folder(
    visitor, folder, encoded
):
    visitor.post(STEP, do="look")
    assert "Learning from photos is on" in words(visitor.post(STEP, **YES))
    results = visitor.post("/study/unit.toml/jobs/preview")
    assert "These counts are with the photos, which 160 cases had" in words(results)
    seen = re.search(r'name="seen" value="(\w+)"', results.text)[1]
    tasks.make_casebook(str(folder), "unit.toml", seen, "unit.casewise", 0.9, 1, lambda *_: None)
    casebook = Casebook(folder / "unit.casewise")
    assert casebook.revisions()[0].photos == "counted" and len(encoded) == CASES
    vector = vector_of(casebook, "0-1")
    assert traces(folder / "unit-photo-vectors", vector) == [vector]
    casebook.erase("0-1", jobs=1)
    assert traces(folder, vector) == []


def test_photos_that_come_later_must_be_looked_at_too(visitor, folder):
    (folder / "images" / "0-5.jpg").unlink()
    visitor.post(STEP, do="look")
    visitor.post(STEP, **YES)
    assert learns(visitor)
    visitor.post("/study/unit.toml/photos", files=(io.BytesIO(picture(5, True)), "0-5.jpg"))
    assert "Look at the photos first" in words(visitor.post(STEP, **YES)) and not learns(visitor)


def test_the_encoder_is_fetched_only_by_its_own_button(visitor, folder, monkeypatch):
    fetched, on_disk = [], encoder._home
    monkeypatch.setattr(tasks, "fetch_encoder", fetched.append)
    monkeypatch.setattr(encoder, "_home", lambda *name: on_disk(*name) if fetched else None)
    (folder / "unit.toml").write_text(STUDY + LEARN, encoding="utf-8")
    for job in ("preview", "cv"):
        assert "downloaded once from huggingface.co" in words(visitor.post(f"/study/unit.toml/jobs/{job}"))
    visitor.post(STEP, do="look")
    assert not fetched
    assert "The most suspicious" in words(visitor.post(STEP, do="fetch")) and len(fetched) == 1


def test_without_the_extra_the_step_says_how_to_get_it(visitor, folder, monkeypatch):
    without_the_extra(monkeypatch)
    (folder / "unit.toml").write_text(STUDY + LEARN, encoding="utf-8")
    assert 'pip install "casewise[photos]"' in words(visitor.post("/study/unit.toml/jobs/preview"))
    visitor.post(STEP, do="stop")
    assert not learns(visitor)
