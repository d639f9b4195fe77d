"""Studies that learn from photos, through the commands and the calls, with a stand-in encoder."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import casewise
from casewise import CasewiseWarning, InputError
from casewise.api.photos import with_photos
from casewise.photos import encoder, fetching
from casewise.reading.cohort import load_cohort
from casewise.reading.study import DEFAULT_ENCODER, parse_study
from casewise.reading.study_text import study_text
from casewise.sharing.making import shared_file
from tests.photos.made_up import FINDINGS, made_up_encoder, picture
from tests.photos.units import LEARN, STUDY, write_table, write_unit
from tests.support import run

QUICKLY = {"methods": "precedent", "folds": 3, "repeats": 1, "learning_curve": False, "jobs": 1}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = write_unit(tmp_path_factory.mktemp("unit"))
    write_table(folder / "today" / "new.csv", 1, 4)
    return folder


@pytest.fixture
def encoded(monkeypatch, tmp_path):
    monkeypatch.setattr("casewise.cases.twins.NEAR", 0)  # such short vectors would be twins by chance
    return made_up_encoder(monkeypatch, tmp_path / "encoder")


def test_validate_gives_each_answer_with_and_without_its_photo(folder, encoded, tmp_path):
    options = "--method", "precedent", "--method", "bayes", "--folds", 3, "--repeats", 1, "--jobs", 1
    result = run(
        "validate", folder / "study.toml", "--out", tmp_path / "out", "--no-learning-curve", *options
    )
    assert result.exit_code == 0, result.stderr
    assert "Reading photos" in result.stderr and len(encoded) == 160
    lines = pd.read_csv(tmp_path / "out" / "predictions.csv")
    own, plain = lines[lines["method"] == "precedent"], casewise.validate(folder / "plain.toml", **QUICKLY)
    assert lines[lines["method"] == "bayes"]["photo"].isna().all()
    assert (own["photo"] == "counted").mean() > 0.9
    assert "photo" not in plain.predictions
    assert own["risk_without_photo"].tolist() == pytest.approx(plain.predictions["risk"].tolist())
    assert own["answer_without_photo"].tolist() == plain.predictions["answer"].tolist()
    results = json.loads((tmp_path / "out" / "results.json").read_bytes())
    aurocs = [own["methods"]["precedent"]["auroc"]["value"] for own in (results, plain.results)]
    assert aurocs[0] > aurocs[1] + 0.1
    assert results["settings"]["study"]["photos"]["encoder"] == encoder.open_encoder("any").identity


def test_vectors_that_were_kept_are_not_encoded_again(folder, encoded):
    kept, steps = {}, []
    for _ in range(2):
        casewise.validate(
            folder / "study.toml", vectors=kept, photo_progress=lambda *s: steps.append(s), **QUICKLY
        )
    assert len(encoded) == len(kept) == 160
    assert steps[159] == (160, 160)


def test_diagnose_finds_new_photos_from_their_own_table(folder, encoded):
    result = run("diagnose", folder / "study.toml", folder / "today" / "new.csv", "--json")
    assert result.exit_code == 0, result.stderr
    assert [answer["photo"]["status"] for answer in json.loads(result.stdout)] == ["counted"] * 4


def test_a_new_case_whose_photo_is_missing_damaged_or_elsewhere_is_answered_without(folder, encoded):
    (folder / "cut.jpg").write_bytes(picture(0, 0)[:200])
    (folder.parent / "elsewhere.jpg").write_bytes(picture(0, 0))
    names = ["today/images/1-0.jpg", "gone.jpg", "cut.jpg", "../elsewhere.jpg", None]
    new = pd.DataFrame(dict.fromkeys(FINDINGS, 0.1) | {"photo": names})
    with pytest.warns(CasewiseWarning, match="Left out: 3 photos.*gone.jpg.*cut.jpg.*outside the folder"):
        diagnoses = casewise.diagnose(folder / "study.toml", new)
    assert [diagnosis.photo.status for diagnosis in diagnoses] == ["counted", *["absent"] * 4]
    assert casewise.diagnose(folder / "study.toml", new[[*FINDINGS]])[0].risk == pytest.approx(
        diagnoses[4].risk
    )


def test_further_photos_of_the_cancers_change_nothing(folder, encoded):
    table = pd.read_csv(folder / "cases.csv")
    more = table.assign(photo=table["photo"] + np.where(table["histology"] == "cancer", "; cut.jpg", ""))
    one, several = (with_photos(load_cohort(folder / "study.toml", own), table=own) for own in (table, more))
    assert np.array_equal(one.cases.table.photos.vectors, several.cases.table.photos.vectors)


def test_a_method_that_reads_no_photo_encodes_none_and_says_so(folder, encoded):
    with pytest.warns(CasewiseWarning, match="only precedent learns from them"):
        diagnoses = casewise.diagnose(folder / "study.toml", folder / "today" / "new.csv", method="bayes")
    assert not encoded and diagnoses[0].photo is None


@pytest.mark.filterwarnings("ignore::casewise.CasewiseWarning")
def test_a_shared_model_is_that_of_the_findings_alone(folder, encoded):
    cohorts = with_photos(load_cohort(folder / "study.toml")), load_cohort(folder / "plain.toml")
    assert shared_file(cohorts[0]) == shared_file(cohorts[1])


def test_the_section_is_written_as_it_is_read():
    study = parse_study(STUDY + LEARN + 'encoder = "models/mine"')
    assert parse_study(study_text(study)).photos == study.photos
    assert "[photos]" not in study_text(parse_study(STUDY))


@pytest.mark.parametrize(
    ("text", "told"),
    [
        (STUDY + "[photos]\nlern = true", "Did you mean 'learn'"),
        (STUDY + '[photos]\nlearn = "no"', "`photos.learn`"),
        (STUDY.replace(', positive = ["cancer"]', "") + LEARN, "Add `positive`"),
        (STUDY.replace('image = "photo"\n', "") + LEARN, "which column names them"),
    ],
)
def test_a_faulty_section_is_refused(folder, text, told):
    (folder / "faulty.toml").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=told):
        casewise.validate(folder / "faulty.toml")


def test_without_the_extra_the_error_says_how_to_get_it(folder, monkeypatch, tmp_path):
    monkeypatch.setattr(encoder, "find_spec", lambda name: None)
    for command in (("validate", folder / "study.toml", "--out", tmp_path), ("fetch-encoder",)):
        result = run(*command)
        assert result.exit_code == 2 and "casewise[photos]" in result.stderr


@pytest.mark.filterwarnings("ignore::casewise.CasewiseWarning")
@pytest.mark.parametrize(
    ("name", "reply", "is_fetched"),
    [
        (DEFAULT_ENCODER, True, True),
        (DEFAULT_ENCODER, False, False),
        ("someone/else", True, True),
        (DEFAULT_ENCODER, None, True),  # a script
        ("someone/else", None, False),
        (f"{DEFAULT_ENCODER}@{'0' * 40}", None, False),
    ],
)
def test_what_counts_as_agreeing_to_the_download(name, reply, is_fetched, monkeypatch, tmp_path):
    fetched = []
    monkeypatch.setattr(fetching, "lacking", lambda *_: "fetch")
    monkeypatch.setattr(fetching, "fetch_encoder", fetched.append)
    monkeypatch.setattr(fetching, "_is_attended", lambda: reply is not None)
    monkeypatch.setattr(fetching.click, "confirm", lambda *_, **__: reply)
    fetching.agree_to_fetch(name, tmp_path)
    assert fetched == [name] * is_fetched


def test_a_study_without_the_section_imports_nothing_of_the_extra(folder):
    code = (
        "import sys, casewise; from casewise.cli import main; casewise.serve, casewise.fetch_encoder;"
        "casewise.diagnose(*sys.argv[1:], method='bayes');"
        "print(*{'torch', 'transformers', 'huggingface_hub'} & sys.modules.keys())"
    )
    command = [sys.executable, "-c", code, folder / "plain.toml", folder / "today" / "new.csv"]
    assert subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.strip() == b""
