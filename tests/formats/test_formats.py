import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pandas as pd
import pytest
from click.testing import CliRunner

from casewise import Casebook
from casewise.casebook.database import FORMAT
from casewise.casebook.format.types import STATES
from casewise.web.app import create_app
from tests.clinic import accounts, new_cases
from tests.formats import make

ANSWER_FROM_EVERY_REVISION = """
import json, sys
from casewise import Casebook
casebook, answers = Casebook(sys.argv[1]), []
for revision in casebook.revisions():
    casebook.use(revision.number)
    answers.append([diagnosis.to_dict() for diagnosis in casebook.diagnose(sys.argv[2])])
json.dump(answers, sys.stdout)
"""


def test_every_method_answers_and_explains_the_same_in_a_new_process(tmp_path):
    casebook, asked, unsaved = make.build(tmp_path)
    asked.to_csv(tmp_path / "asked.csv", index=False)
    command = [sys.executable, "-c", ANSWER_FROM_EVERY_REVISION, casebook.path, tmp_path / "asked.csv"]
    reopened = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    for name, after, before in zip(make.NAMES, reopened, unsaved, strict=True):
        assert after == accounts(before), name


@pytest.fixture(params=range(1, FORMAT + 1))
def kept(request, tmp_path):
    path = make.FOLDER / f"format-{request.param}.casewise"
    return Casebook(shutil.copy(path, tmp_path)), json.loads(path.with_suffix(".json").read_bytes())


def nearly(expected):
    """Another machine may round the last digits otherwise."""
    if isinstance(expected, dict):
        return {key: nearly(value) for key, value in expected.items()}
    if isinstance(expected, list):
        return [*map(nearly, expected)]
    return pytest.approx(expected, abs=1e-7) if isinstance(expected, float) else expected


def test_a_kept_casebook_answers_as_it_did(kept):
    casebook, expected = kept
    for revision, answers in zip(casebook.revisions(), expected["revisions"], strict=True):
        casebook.use(revision.number)
        diagnoses = casebook.diagnose(pd.DataFrame(expected["asked"]))
        assert [*map(make.account, diagnoses)] == nearly(answers), revision.method


def test_a_kept_casebook_can_still_be_served_and_grown(kept):
    casebook, _ = kept
    client = create_app(casebook.path).test_client()
    assert [client.get(page).status_code for page in ("/", "/cases", "/rules")] == [200] * 3
    for revision in casebook.revisions():
        casebook.use(revision.number)
        assert "Closest past cases" in client.post("/answer", data={"column2": "irregular"}).text
    assert "<b>awaiting</b>" in client.get("/consults").text
    casebook.add(new_cases(2))
    assert casebook.refit(method="lid", validate=False).cases == 43


def test_the_newest_kept_casebook_holds_every_stored_type():
    address = f"{(make.FOLDER / f'format-{FORMAT}.casewise').as_uri()}?mode=ro"
    with closing(sqlite3.connect(address, uri=True)) as database:
        texts = database.execute("SELECT models FROM revisions").fetchall()
    kept = {part.get("type") for (text,) in texts for part in json.loads(text)["parts"]} - {None}
    assert kept | {"novelty"} == set(STATES)


def test_a_kept_casebook_is_not_replaced_unasked():
    result = CliRunner().invoke(make.main)
    assert result.exit_code == 1
    assert "--replace" in result.output
