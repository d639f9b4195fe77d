import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pandas as pd
import pytest
from click.testing import CliRunner

from casewise import Casebook, CasewiseWarning
from casewise.casebook.format.codec import versions_in
from casewise.casebook.format.states import SHARED_VERSION, STATES
from casewise.methods.core.base import Learner
from casewise.methods.registry import study_method
from tests.clinic import accounts, new_cases
from tests.formats import make
from tests.web.visitor import Visitor

pytestmark = pytest.mark.filterwarnings("ignore::casewise.CasewiseWarning")

KEPT = sorted(make.FOLDER.glob("*.casewise"))
# What a method itself works out, whatever all models then make of it.
OF_THE_METHOD = ("probabilities", "conditions", "support", "precedents", "evidence")
ANSWER_FROM_EVERY_REVISION = """
import json, sys
from casewise import Casebook
casebook, answers = Casebook(sys.argv[1]), []
for revision in casebook.revisions():
    casebook.use(revision.number)
    answers.append([diagnosis.to_dict() for diagnosis in casebook.diagnose(sys.argv[2])])
json.dump(answers, sys.stdout)
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return make.build(tmp_path_factory.mktemp("today"))


def stored_models(path):
    with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
        return [text for (text,) in database.execute("SELECT models FROM revisions ORDER BY number")]


def test_every_method_answers_and_explains_the_same_in_a_new_process(built, tmp_path):
    casebook, asked, unsaved = built
    asked.to_csv(tmp_path / "asked.csv", index=False)
    command = [sys.executable, "-c", ANSWER_FROM_EVERY_REVISION, casebook.path, tmp_path / "asked.csv"]
    reopened = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    for name, after, before in zip(make.NAMES, reopened, unsaved, strict=True):
        assert after == accounts(before), name


@pytest.fixture(params=KEPT, ids=lambda path: path.stem)
def kept(request, tmp_path):
    path = request.param
    return Casebook(shutil.copy(path, tmp_path)), json.loads(path.with_suffix(".json").read_bytes())


def nearly(expected):
    """Another machine may round the last digits otherwise."""
    if isinstance(expected, dict):
        return {key: nearly(value) for key, value in expected.items()}
    if isinstance(expected, list):
        return [*map(nearly, expected)]
    return pytest.approx(expected, abs=1e-7, nan_ok=True) if isinstance(expected, float) else expected


def as_far_as(expected, found):
    """What was found, less the fields and columns that came after the kept file."""
    if "members" in expected:
        found["members"] = [
            as_far_as(*pair) for pair in zip(expected["members"], found["members"], strict=True)
        ]
    return {
        key: as_far_as(entry, found[key]) if key.endswith(".csv") else found[key]
        for key, entry in expected.items()
    }


def parts_in(value, parts):
    """The stored objects that a value is made of."""
    if isinstance(value, dict) and value.keys() == {"part"}:
        value = parts[value["part"]]
        yield from [value] * ("type" in value)
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from parts_in(inner, parts)


def is_current(part):
    return part["type"] in STATES and part.get("version") == STATES[part["type"]].version


def still_promised(text, answer):
    """Those fields of a kept answer whose code has the version that it had then."""
    document = json.loads(text)
    model = [*parts_in(dict(document["value"]["dict"])["model"], document["parts"])]
    changed = {part["type"] for part in model if not is_current(part)}
    if not changed and document["format"] == SHARED_VERSION:
        return answer
    if any(name not in STATES or issubclass(STATES[name].load(), Learner) for name in changed):
        return {}
    return {key: answer[key] for key in OF_THE_METHOD}


def test_a_kept_casebook_answers_as_it_did_unless_a_version_was_raised(kept):
    """If this fails, raise the version of the method that you changed, in casebook/format/states.py."""
    casebook, expected = kept
    asked, texts = pd.DataFrame(expected["asked"]), stored_models(casebook.path)
    for old, text, answers in zip(casebook.revisions(), texts, expected["revisions"], strict=True):
        casebook.use(old.number)
        (new,) = (revision for revision in casebook.revisions() if revision.in_use)
        assert (new.number, new.made, new.cases, new.recipe) == (old.number, old.made, old.cases, old.recipe)
        assert (bool(new.figures), bool(new.renewed)) == (bool(old.figures), old.outdated)
        found = [*map(make.account, casebook.diagnose(asked))]
        for answer, account in zip(answers, found, strict=True):
            promised = still_promised(text, answer)
            assert as_far_as(promised, account) == nearly(promised), old.method
        if old.outdated:
            cohort, model = casebook.learned(), casebook.model()
            twin = study_method(old.method, cohort, old.recipe.aim, seed=old.recipe.seed)
            risks = twin.fit_cases(cohort.cases).assess(cohort.cases.table).probabilities
            assert model.assess(cohort.cases.table).probabilities == pytest.approx(risks, nan_ok=True)


def stored_attributes(path):
    """For each class in each of its versions, the names of its parameters and of what it learned."""
    found = {}
    for text in stored_models(path):
        document = json.loads(text)
        for part in document["parts"]:
            for kind in part.keys() & {"fields", "fitted"}:
                key = document.get("format"), part["type"], part.get("version"), kind
                found.setdefault(key, set()).update(part[kind])
    return found


def test_what_a_class_stores_changes_only_with_its_version(built):
    """If this fails, raise the version of the class that it names, in casebook/format/states.py."""
    today = stored_attributes(built[0].path)
    for path in KEPT:
        released = stored_attributes(path)
        same_version = released.keys() & today.keys()
        assert {key: today[key] for key in same_version} == {key: released[key] for key in same_version}


@pytest.mark.parametrize("path", KEPT[1:], ids=lambda path: path.stem)  # no export of format 1 was kept
def test_a_kept_casebook_still_holds_its_records_photos_and_trail(path, tmp_path):
    casebook = Casebook(shutil.copy(path, tmp_path))
    expected = json.loads(path.with_suffix(".json").read_bytes())["export"]
    assert as_far_as(expected, make.exported(casebook, tmp_path / "export")) == expected


@pytest.mark.parametrize("path", KEPT[2:], ids=lambda path: path.stem)  # earlier ones keep no marks
def test_a_kept_casebook_still_holds_back_whom_it_erased(path, tmp_path):
    casebook = Casebook(shutil.copy(path, tmp_path))
    erased = make.with_later_findings(new_cases(1))
    with pytest.warns(CasewiseWarning, match="erased"):
        assert casebook.add(erased) == 0
    casebook.readmit("N0")
    assert casebook.add(erased) == 1


def test_a_kept_casebook_can_still_be_served_and_grown(kept):
    casebook, _ = kept
    client = Visitor(casebook)
    if casebook.accounts.users():
        client.sign_in(make.ADMIN[0], make.ADMIN[2])
    assert [client.get(page).status_code for page in ("/", "/cases", "/rules")] == [200] * 3
    for revision in casebook.revisions():
        casebook.use(revision.number)
        expected = "collecting cases" if revision.method == "collect" else "Closest past cases"
        assert expected in client.answer({"streaks": "irregular"})
    assert ">awaiting</a>" in client.get("/consults").text
    before = len(casebook.cohort().cases)
    casebook.add(make.with_later_findings(new_cases(3)[1:]))  # the first was erased
    assert casebook.refit(method="lid", validate=False).cases == before + 2


def test_a_casebook_that_is_made_to_be_kept_holds_every_stored_class(built):
    held = {name for text in stored_models(built[0].path) for name in versions_in(text)}
    assert held >= set(STATES)


def test_a_kept_casebook_is_not_replaced_unasked(monkeypatch):
    monkeypatch.setattr(make, "FORMAT", 2)
    result = CliRunner().invoke(make.main)
    assert result.exit_code == 1
    assert "--replace" in result.output
