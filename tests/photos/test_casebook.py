"""A casebook that learns from its photos, with a stand-in encoder."""

import json
import re
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import casewise
from casewise import Casebook, CasewiseWarning, InputError
from casewise.casebook.erasure.photo import erase_photo
from casewise.casebook.format import states
from casewise.casebook.intake.confirming import reopen
from casewise.casebook.records.photos import attach, delete_photos
from casewise.casebook.records.pictures import Picture
from casewise.casebook.records.record import Stale
from casewise.casebook.revisions import case_vectors
from casewise.photos import encoder, fetching
from tests.clinic import add_photos, backdate, traces, within
from tests.photos.made_up import picture
from tests.photos.units import (
    CASES,
    MIDDLING,
    STUDY,
    new_photo,
    photos_learned,
    rows_in,
    vector_of,
    without_the_extra,
    write_table,
)

pytestmark = pytest.mark.filterwarnings("ignore::casewise.CasewiseWarning")
QUICKLY = {"validate": False, "jobs": 1}


@pytest.fixture(autouse=True)
def nothing_is_fetched(monkeypatch):
    monkeypatch.setattr(fetching, "fetch_encoder", lambda *_: pytest.fail("An encoder was fetched."))


@pytest.fixture
def new_cases(tmp_path):
    return write_table(tmp_path / "today" / "new.csv", 1, 6)


def risks(diagnoses):
    return [diagnosis.risk for diagnosis in diagnoses]


def test_a_casebook_answers_as_its_study_does_and_has_figures_both_ways(unit, casebook, new_cases):
    answers, of_study = casebook.diagnose(new_cases), casewise.diagnose(unit / "study.toml", new_cases)
    assert {answer.photo.status for answer in answers} == {"counted"}
    assert risks(answers) == pytest.approx(risks(of_study))
    (revision,) = Casebook(unit / "validated.casewise").revisions()
    assert revision.photos == "counted"
    assert revision.figures["auroc"]["value"] > revision.figures_without_photos["auroc"]["low"] + 0.1


def test_another_table_tests_the_model_with_its_photos(casebook, tmp_path):
    predictions = casewise.validate(casebook, write_table(tmp_path / "other" / "t.csv", 2, 40)).predictions
    assert (predictions["photo"] == "counted").sum() > 35


def test_each_photo_is_encoded_once_and_next_months_teach(casebook, encoded, new_cases):
    casebook.save("C1", MIDDLING, photos=[new_photo(), new_photo(1)])
    casebook.correct("C1", {"a": 1})
    casebook.confirm("C1", "cancer")
    casebook.add(new_cases)
    steps = []
    casebook.refit(progress=lambda *step: steps.append(step), **QUICKLY)
    casebook.refit(**QUICKLY)
    assert len(encoded) == 1 + 6
    assert steps == [(done, 6) for done in range(1, 7)]
    assert len(photos_learned(casebook)) == CASES + 1 + 6


def test_a_refit_that_is_stopped_keeps_what_it_has_encoded(casebook, encoded, new_cases, monkeypatch):
    def stop(done, _):
        if done == 5:
            raise KeyboardInterrupt

    monkeypatch.setattr(case_vectors, "KEPT_AT_ONCE", 2)
    casebook.add(new_cases)
    with pytest.raises(KeyboardInterrupt):
        casebook.refit(progress=stop, **QUICKLY)
    assert rows_in(casebook, "SELECT count(*) FROM vectors") == [(CASES + 4,)]


def test_only_the_confirmed_visits_photo_from_before_the_outcome_teaches(casebook, tmp_path):
    casebook.save("two visits", MIDDLING, photos=[new_photo(1)])
    casebook.save("two visits", MIDDLING | {"a": "1"}, photos=[second := new_photo(2)], new_visit=True)
    casebook.save("other visit", MIDDLING, photos=[new_photo(3)])
    casebook.save("other visit", MIDDLING | {"a": "1"}, new_visit=True)
    after, reopened, _ = (casebook.save(id, MIDDLING).number for id in ("after", "reopened", "with result"))
    for id in ("two visits", "other visit", "after", "reopened"):
        casebook.confirm(id, "cancer")
    add_photos(casebook, after, [new_photo(4)])
    within(casebook, reopen, reopened)
    casebook.edit(reopened, {"a": "2"}, photos=[new_photo(5)])
    casebook.confirm("reopened", "cancer")
    (tmp_path / "scar.jpg").write_bytes(picture(6, True))
    (tmp_path / "results.csv").write_text("id,histology,photo\nwith result,cancer,scar.jpg\n")
    casebook.add(tmp_path / "results.csv")
    casebook.refit(**QUICKLY)
    assert {id for id in photos_learned(casebook) if not id.startswith("0-")} == {"two visits"}
    assert (casebook.model().cases_.table.photos.vectors[-1] == [*second.vectors.values()]).all()
    casebook.export(tmp_path / "out")
    named = pd.read_csv(tmp_path / "out" / "cases.csv").dropna(subset="photo")["id"]
    assert [*named[CASES:]] == ["two visits"]


@pytest.mark.parametrize("earlier_format", [False, True])
def test_a_photo_that_comes_days_after_its_visit_is_late(casebook, earlier_format):
    wound, seen_again, same_day = (casebook.save(id, MIDDLING).number for id in ("wound", "again", "today"))
    for number in (wound, seen_again):
        backdate(casebook, number, 2)
    casebook.save("again", MIDDLING, new_visit=True)
    for number in (wound, seen_again, same_day):
        add_photos(casebook, number, [new_photo(number)])
    if earlier_format:
        with closing(sqlite3.connect(casebook.path)) as database:
            database.executescript("ALTER TABLE photos DROP COLUMN late; PRAGMA user_version = 3;")
    late = [casebook.record(number).photos[0].late for number in (wound, seen_again, same_day)]
    assert late == [True, False, False]


def test_late_photos_of_an_earlier_format_are_known_by_the_trail(casebook):
    numbers = [
        casebook.save(id, MIDDLING, photos=[new_photo()] * (id == "early")).number for id in ("early", "late")
    ]
    for id in ("early", "late"):
        casebook.confirm(id, "cancer")
    for number in (numbers[1], casebook.find("0-3").number):
        add_photos(casebook, number, [new_photo(1)])
    with closing(sqlite3.connect(casebook.path)) as database:
        database.executescript("ALTER TABLE photos DROP COLUMN late; PRAGMA user_version = 3;")
    for _ in ("viewed as format 4", "migrated"):
        late = [[own.late for own in casebook.find(id).photos] for id in ("early", "late", "0-2", "0-3")]
        assert late == [[False], [True], [False], [True, True]]
        casebook.set_mode("silent")


def test_a_consult_keeps_whether_its_photo_counted(casebook, tmp_path):
    (tmp_path / "lesion.jpg").write_bytes(picture(90_000, True))
    answer = casebook.save_consult("with", MIDDLING, photos=[tmp_path / "lesion.jpg"])
    bare = casebook.save_consult("bare", MIDDLING)
    left_out = casebook.save("left out", MIDDLING, photos=[new_photo()], without_photo=True)
    assert answer.risk > bare.risk == pytest.approx(answer.photo.risk_without)
    seen = [casebook.find(id).seen for id in ("with", "bare", "left out")]
    assert [(own.photo, own.risk, own.risk_without_photo) for own in seen] == [
        ("counted", answer.risk, answer.photo.risk_without),
        (None, bare.risk, None),
        ("left out", bare.risk, None),
    ]
    assert casebook.edit(left_out.number, {"a": "1"}).seen.photo == "left out"
    assert casebook.edit(left_out.number, {"a": "1"}, without_photo=False).seen.photo == "counted"
    assert seen[0].blanked().photo is seen[0].blanked().risk_without_photo is None


@pytest.mark.parametrize("has_extra", [True, False])
def test_no_byte_of_a_vector_outlasts_its_photo_or_its_case(casebook, monkeypatch, tmp_path, has_extra):
    casebook.refit(**QUICKLY)
    vectors = [vector_of(casebook, id) for id in ("0-1", "0-2", "0-3")]
    assert casebook.path.read_bytes().count(vectors[0]) >= 3  # in its table, and in both revisions
    if not has_extra:
        without_the_extra(monkeypatch)
    casebook.erase("0-1")
    erase_photo(casebook.path, None, casebook.find("0-2").photos[0].number)
    assert traces(tmp_path, *vectors) == vectors[2:]
    assert [(own.cases, own.photos) for own in casebook.revisions()] == [(CASES - 1, "counted")] * 2
    assert len(photos_learned(casebook)) == CASES - 2


def test_no_copy_stays_of_vectors_whose_rows_sqlite_moved_between_pages(casebook):
    chance, marks = np.random.default_rng(0), {}
    with casebook.writing() as ledger:
        cases = ledger.cases()
        for serial in range(1500):
            case, mark = cases[chance.integers(10)], b"<%04d>" % serial
            marks[mark] = case.record
            vector = np.frombuffer(mark * int(chance.integers(1, 130)), np.float16)
            attach(ledger, case, [Picture(b"%d" % serial, b"", 1, 1, {"other": vector})])
    for case in cases[:8]:
        with casebook.writing() as ledger:
            delete_photos(ledger.database, "record", [case.record])
        left = set(re.findall(rb"<\d{4}>", casebook.path.read_bytes()))
        assert left == {mark for mark, record in marks.items() if record > case.record}


def test_a_refit_does_not_bring_back_a_photo_that_was_removed_meanwhile(casebook, new_cases, monkeypatch):
    casebook.add(new_cases)
    draft, gone = casewise.casebook.casebook.draft_revision, []

    def removing_first(*arguments, **keywords):
        gone.append(vector_of(casebook, "1-0"))
        erase_photo(casebook.path, None, casebook.find("1-0").photos[0].number)
        return draft(*arguments, **keywords)

    monkeypatch.setattr(casewise.casebook.casebook, "draft_revision", removing_first)
    with pytest.raises(Stale, match="photo was removed"):
        casebook.refit(**QUICKLY)
    assert gone[0] not in casebook.path.read_bytes()


@pytest.mark.parametrize("lack", ["extra", "encoder"])
def test_without_the_encoder_it_answers_from_the_findings_and_says_so(casebook, new_cases, monkeypatch, lack):
    alone = [answer.photo.risk_without for answer in casebook.diagnose(new_cases)]
    if lack == "extra":
        without_the_extra(monkeypatch)
    else:
        monkeypatch.setattr(encoder, "_home", lambda *_: None)
    with pytest.warns(CasewiseWarning, match="findings alone"):
        answers = casebook.diagnose(new_cases)
    assert risks(answers) == pytest.approx(alone)
    with pytest.warns(CasewiseWarning, match="no photo encoder"):
        answer = casebook.save_consult("C1", MIDDLING, photos=[new_cases.parent / "images" / "1-0.jpg"])
    assert "no photo encoder" in str(answer) and "no photo encoder" in str(answers[0])
    assert casebook.find("C1").seen.photo == "no encoder"
    casebook.add(new_cases)
    with pytest.warns(CasewiseWarning, match="Not learned from: 6 photos"):
        revision = casebook.refit(**QUICKLY)
    assert (revision.cases, revision.photos, len(photos_learned(casebook))) == (CASES + 6, "counted", CASES)


def test_another_encoders_vectors_are_never_mixed_in(casebook, encoded, new_cases, tmp_path):
    first = casebook.model().photo_.encoder
    (tmp_path / "encoder" / encoder.FILES[0]).write_text("another one")
    assert {answer.photo.status for answer in casebook.diagnose(new_cases)} == {"other encoder"}
    encoded.clear()
    casebook.refit(**QUICKLY)
    assert len(encoded) == CASES and casebook.model().photo_.encoder != first
    casebook.erase("0-1")
    assert [own.encoder == first for own in casebook.revisions()] == [True, False]


def test_the_study_can_stop_and_start_learning(unit, casebook, encoded, new_cases, monkeypatch):
    before = casebook.diagnose(new_cases)
    assert casebook.refit(study=unit / "plain.toml", **QUICKLY).photos is None
    encoded.clear()
    plain = casebook.diagnose(new_cases)
    assert risks(plain) == pytest.approx([answer.photo.risk_without for answer in before])
    assert casebook.save("C1", MIDDLING, photos=[new_photo()]).seen.photo is plain[0].photo is None
    with monkeypatch.context() as patch, pytest.raises(InputError, match="not installed"):
        without_the_extra(patch)
        casebook.refit(study=unit / "study.toml", **QUICKLY)
    assert casebook.refit(study=unit / "study.toml", **QUICKLY).photos == "counted"
    assert encoded == []
    assert risks(casebook.diagnose(new_cases)) == risks(before)


def test_a_renewal_and_a_restore_need_no_encoder(casebook, new_cases, monkeypatch, tmp_path):
    before = risks(casebook.diagnose(new_cases))
    state = states.STATES["photo fit"]
    monkeypatch.setitem(states.STATES, state.name, replace(state, version=state.version + 1))
    with monkeypatch.context() as patch:
        without_the_extra(patch)
        casebook.model()
    assert casebook.revisions()[0].renewed and risks(casebook.diagnose(new_cases)) == before

    (tmp_path / "elsewhere").mkdir()
    casebook.backup(backup := tmp_path / "elsewhere" / "backup.casewise")
    erased = vector_of(casebook, "0-1")
    casebook.erase("0-1")
    after = risks(casebook.diagnose(new_cases))
    with monkeypatch.context() as patch:
        without_the_extra(patch)
        Casebook.restore(backup, casebook.path, jobs=1)
    assert risks(casebook.diagnose(new_cases)) == after
    assert erased not in casebook.path.read_bytes()


def test_an_encoders_folder_is_found_from_anywhere(unit, encoded, tmp_path):
    shutil.copytree(unit, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.casewise"))
    (tmp_path / "study.toml").write_text(STUDY + '[photos]\nlearn = true\nencoder = "encoder"\n')
    casebook = Casebook.create(tmp_path / "study.toml", tmp_path / "unit.casewise", **QUICKLY)
    assert casebook.study.photos.encoder == str((tmp_path / "encoder").resolve())


def test_a_casebook_with_no_cases_can_ask_for_photos(encoded, tmp_path):
    (tmp_path / "form.toml").write_text(STUDY.split("\n", 1)[1] + "[photos]\nlearn = true\n")
    casebook = Casebook.start(tmp_path / "form.toml", tmp_path / "unit.casewise")
    casebook.save("C1", MIDDLING, photos=[new_photo()])
    casebook.confirm("C1", "cancer")
    assert casebook.refit(**QUICKLY).photos is None
    casebook.add(write_table(tmp_path / "cases.csv", 0, CASES), {"benign": "not cancer"})
    assert casebook.refit(method="precedent", **QUICKLY).photos == "counted"


def test_a_shared_model_is_that_of_the_findings_alone(unit, casebook, new_cases, tmp_path):
    casewise.share(casebook, tmp_path / "shared")
    text = (tmp_path / "shared" / "model.json").read_text(encoding="utf-8")
    assert "photo" not in json.dumps(json.loads(text))
    alone = [answer.photo.risk_without for answer in casebook.diagnose(new_cases)]
    assert risks(casewise.diagnose(tmp_path / "shared" / "model.json", new_cases)) == pytest.approx(
        alone, abs=0.03
    )
