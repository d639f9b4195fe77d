"""The clinic's pages of a casebook that learns from its photos."""

import io
import re
import shutil
from contextlib import closing

import pytest
from PIL import Image

from casewise import Casebook
from casewise.api.clinic import photo_learning
from casewise.casebook.intake.confirming import reopen
from casewise.diagnosis.rounding import in_hundred
from casewise.photos import encoder
from tests.clinic import traces, within
from tests.photos.made_up import picture
from tests.photos.units import (
    MIDDLING,
    in_this_process,
    new_photo,
    photos_learned,
    vector_of,
    without_the_extra,
    write_table,
)
from tests.web.visitor import PASSWORD, Visitor, hidden_in, markup, words

pytestmark = pytest.mark.filterwarnings("ignore::casewise.CasewiseWarning")
CANCER = picture(90_000, True)
YES = {"do": "answer", "same_way": "yes", "before": "yes"}


def hold(visitor, jpeg=CANCER):
    return visitor.post("/hold-photo", photo=(io.BytesIO(jpeg), "lesion.jpg")).json["key"]


def look_alike(response):
    card = markup(response).partition("Look alike")[2].partition("</section>")[0]
    return re.findall(r'href="record-\d+">([^<]+)<', card)


@pytest.fixture
def visitor(casebook):
    visitor = Visitor(casebook, visitor_is_owner=True)
    with closing(visitor.app.extensions["served"]):
        yield visitor


def test_a_photo_is_encoded_once_and_is_evidence_that_can_be_taken_away(visitor, casebook, encoded, tmp_path):
    key = hold(visitor)
    assert len(encoded) == 1
    shown = words(visitor.post("/answer", MIDDLING, photo=key))
    left_out = words(visitor.post("/answer", MIDDLING, photo=key, without_photo="on"))
    vectors = visitor.app.extensions["served"].photos._entries[key][1].vectors.values()
    assert traces(tmp_path, *(vector.tobytes() for vector in vectors)) == []
    record = visitor.post("/save", MIDDLING, id="C1", photo=key)
    seen = casebook.find("C1").seen
    risk, without = in_hundred(seen.risk), in_hundred(seen.risk_without_photo)
    assert risk != without and f"The risk is {risk} with the photo, and {without} without it." in shown
    assert "The photo is left out" in left_out and without in left_out and "Look alike" not in left_out
    assert f"The photo counted. Without it, the risk was {without}." in words(record)
    editing = visitor.get(f"/edit-{casebook.find('C1').number}")
    assert "with the photo" in words(editing) and len(encoded) == 1
    visitor.post("/save", MIDDLING, id="C1", without_photo="on", **hidden_in(editing))
    assert casebook.find("C1").seen.photo == "left out"
    assert 'name="without_photo" checked' in visitor.get(f"/edit-{casebook.find('C1').number}").text


def test_a_later_visit_is_not_answered_by_the_earlier_visits_photo(visitor, casebook):
    page = visitor.get(f"/visit-{casebook.save('C1', MIDDLING, photos=[new_photo()]).number}")
    assert "with the photo" not in words(visitor.post("/answer", MIDDLING, **hidden_in(page)))


def test_the_figures_shown_are_those_of_the_answer_shown(unit, encoded, tmp_path):
    visitor = Visitor(casebook := Casebook(shutil.copy(unit / "validated.casewise", tmp_path)))
    (revision,) = casebook.revisions()
    own, alone = (
        f"specificity {f['specificity']['value']:.0%}"
        for f in (revision.figures, revision.figures_without_photos)
    )
    assert own != alone
    assert own in words(visitor.post("/answer", MIDDLING, photo=hold(visitor)))
    assert alone in visitor.answer(MIDDLING)


def test_the_nearest_photo_is_first_among_those_that_look_alike(visitor, casebook):
    casebook.save("C1", MIDDLING, photos=[new_photo()])
    casebook.confirm("C1", "cancer")
    casebook.refit(validate=False, jobs=1)
    key, record = hold(visitor), casebook.find("C1")
    answer = visitor.post("/answer", MIDDLING, photo=key)
    assert look_alike(answer)[0] == "C1" and len(look_alike(answer)) == 6
    assert re.search(rf'photo-{record.photos[0].number}" data-photo="C1: cancer"', markup(answer))
    within(casebook, reopen, record.number)
    assert "C1" not in look_alike(visitor.post("/answer", MIDDLING, photo=key))


def test_the_page_says_why_a_photo_does_not_count(visitor, monkeypatch):
    alone = re.search(r"Risk.*? in 100", visitor.answer(MIDDLING))[0]
    Image.new("RGB", (64, 64), "blue").save(blue := io.BytesIO(), "JPEG")
    strange = words(visitor.post("/answer", MIDDLING, photo=hold(visitor, blue.getvalue())))
    assert "Caution. " in strange and "unlike" in strange and alone in strange and "Look alike" not in strange
    assert "A photo alone gives no answer" in words(visitor.post("/answer", photo=hold(visitor)))
    assert "no longer holds the photo" in words(visitor.post("/answer", MIDDLING, photo="lost"))
    without_the_extra(monkeypatch)
    unread = words(visitor.post("/answer", MIDDLING, photo=hold(visitor)))
    assert "no photo encoder" in unread and alone in unread
    assert "rests on the findings alone" in words(visitor.get("/"))


def test_an_unsaved_photo_answers_for_its_own_user_alone(casebook):
    for name in ("Ada", "Ben"):
        casebook.accounts.add(name, "admin", PASSWORD)
    (ada := Visitor(casebook)).sign_in("Ada")
    key = hold(ada)
    assert look_alike(ada.post("/answer", MIDDLING, photo=key))
    theirs = ada.colleague("Ben").post("/answer", MIDDLING, photo=key)
    assert not look_alike(theirs) and "with the photo" not in words(theirs)


@pytest.mark.parametrize("mode", ["silent", "call first"])
def test_a_hidden_answer_tells_nothing_of_the_photo(casebook, mode):
    casebook.set_mode(mode)
    visitor = Visitor(casebook)
    pages = [visitor.post(address, MIDDLING, photo=hold(visitor)) for address in ("/answer", "/")]
    number = casebook.save("C1", MIDDLING, photos=[new_photo()]).number
    pages += [visitor.get(f"/{page}-{number}") for page in ("record", "edit", "decide")]
    assert casebook.find("C1").seen.photo == "counted"
    for page in pages:
        assert not re.search("Look alike|with the photo|photo counted", words(page)), page.request.path
    casebook.set_mode("live")
    assert look_alike(visitor.get(f"/decide-{number}"))


def test_next_months_photos_follow_their_table_and_teach(visitor, casebook, tmp_path):
    table = write_table(tmp_path / "month" / "month.csv", 1, 3)
    table.write_text(table.read_text().replace("images/1-0.jpg", "images/1-0.jpg;images/more.jpg"))
    preview = visitor.post("/results", table=(io.BytesIO(table.read_bytes()), "month.csv"))
    taken = visitor.agree(preview, take="yes")
    assert "The table names 4 photos" in words(taken)
    address = f"/table-photos?photos={taken.request.args['photos']}"
    chosen = "more.jpg", "1-0.JPG", "1-1.png", "1-2.png", "1-2.bmp", "0-1.jpg"
    assert visitor.post(address, files="\n".join(chosen)).json["wanted"] == [*chosen[:3]]
    for seed, name in enumerate(chosen[:3]):
        visitor.post(address, files=name, photo=(io.BytesIO(picture(seed, True)), name))
    assert "The table names 1 photo " in words(visitor.get(taken.request.full_path))
    assert [photo.late for photo in casebook.find("1-0").photos] == [True, False]
    casebook.refit(validate=False, jobs=1)
    assert {id for id in photos_learned(casebook) if id.startswith("1-")} == {"1-0", "1-1"}


def test_removing_a_photo_that_was_learned_refits_the_model(visitor, casebook):
    record, vector = casebook.find("0-1"), vector_of(casebook, "0-1")
    asked = visitor.get(f"/remove-photo-{record.number}?photo={record.photos[0].number}")
    assert "fitted again without it" in words(asked)
    working = visitor.agree(asked)
    visitor.app.extensions["served"].runner.wait(f"photo-{record.photos[0].number}")
    assert "The photo is removed" in words(visitor.get(working.request.full_path))
    assert vector not in casebook.path.read_bytes()


def test_an_admin_turns_learning_on_only_by_looking_and_vouching(unit, encoded, tmp_path, monkeypatch):
    casebook = Casebook.create(unit / "plain.toml", tmp_path / "plain.casewise", validate=False, jobs=1)
    visitor, fetched, on_disk = Visitor(casebook, visitor_is_owner=True), [], encoder._home
    in_this_process(visitor.app.extensions["served"].runner)
    monkeypatch.setattr(photo_learning, "fetch_encoder", fetched.append)
    monkeypatch.setattr(encoder, "_home", lambda *name: on_disk(*name) if fetched else None)
    assert "downloaded once from huggingface.co" in words(visitor.get("/photo-learning"))
    assert visitor.post("/photo-learning", **YES).status_code == 409
    assert "not on this computer" in words(visitor.post("/photo-learning", do="look")) and not fetched
    page = visitor.post("/photo-learning", do="fetch")
    most, least = page.text.split("The least suspicious")
    assert most.count(">cancer<") > 9 and least.count(">benign<") > 9 and "checked" not in page.text
    for answers in ({}, {"same_way": "yes"}, {"same_way": "yes", "before": "no"}):
        assert "Nothing is learned" in words(visitor.post("/photo-learning", do="answer", **answers))
    assert not casebook.study.photos.learn
    assert "Photos not used they count" in words(visitor.post("/photo-learning", **YES))
    assert [(own.in_use, own.photos) for own in casebook.revisions()] == [(True, None), (False, "counted")]
    assert len(encoded) == 160 and len(fetched) == 1
    without_the_extra(monkeypatch)
    assert 'pip install "casewise[photos]"' in words(visitor.get("/photo-learning"))
    visitor.post("/photo-learning", do="stop")
    assert casebook.revisions()[-1].photos is None and not casebook.study.photos.learn
