import json
import shutil

import pandas as pd
import pytest
from sklearn.base import clone

from casewise import Casebook, PrecedentClassifier
from casewise.casebook.format.codec import pack
from tests.formats.make import FOLDER
from tests.support import lesions


@pytest.fixture
def first(tmp_path):
    casebook = Casebook(shutil.copy(FOLDER / "format-1.casewise", tmp_path))
    casebook.use(1)
    return casebook


def test_a_stored_revision_cautions_a_partly_assessed_case(first):
    asked = pd.DataFrame(json.loads((FOLDER / "format-1.json").read_bytes())["asked"])
    asked = asked.assign(streaks="absent", veil="absent", atypia="none", diameter="", site="")
    low = [diagnosis for diagnosis in first.diagnose(asked) if diagnosis.cleared]
    assert low
    assert all("assessed" in " ".join(diagnosis.warnings) for diagnosis in low)
    assert not any(diagnosis.illustrative for diagnosis in low)


def test_it_is_a_precedent_classifier_and_is_fitted_again_as_todays(first):
    model, (past, outcomes) = first.model(), lesions(0, 120)
    assert isinstance(model, PrecedentClassifier)
    assert type(clone(model)) is PrecedentClassifier
    today = PrecedentClassifier(pos_label="melanoma").fit(past, outcomes)
    model.set_params(pos_label="melanoma").fit(past, outcomes)
    assert (model.predict_proba(past) == today.predict_proba(past)).all()
    assert pack(model) == pack(today)
