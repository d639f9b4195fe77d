"""A stored model outlives changes to the code that fitted it."""

import importlib
import json
import pkgutil
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import casewise
from casewise import Casebook, InputError, make_method
from casewise.casebook.format.codec import Packed, pack, unpack
from casewise.casebook.format.states.state import adding
from casewise.casebook.format.types import STATES
from casewise.cases import folds
from casewise.cases.opinions import Opinions
from casewise.learners.lazy.knn import OverlapKNNClassifier
from tests.clinic import accounts
from tests.formats import make
from tests.support import lesions

NEW = lesions(1, 12)[0]


def fitted(name):
    return make_method(name).set_params(pos_label="melanoma").fit(*lesions(0, 80))


def rewrite_knn(monkeypatch, **state):
    """`knn` as a later release might have it: an attribute renamed, and other defaults."""

    def __init__(self, n_neighbors=25, pos_label=None, reversed=True):
        self.n_neighbors, self.pos_label, self.reversed = n_neighbors, pos_label, reversed

    prepare, assess = OverlapKNNClassifier._prepare, OverlapKNNClassifier._assess

    def _prepare(self):
        self.coder_ = self.symbols_
        prepare(self)

    def _assess(self, queries):
        opinions = assess(self, queries)
        return Opinions.from_votes(opinions.probabilities[:, ::-1]) if self.reversed else opinions

    for method in (__init__, _prepare, _assess):
        monkeypatch.setattr(OverlapKNNClassifier, method.__name__, method)
    old = STATES["knn"]
    later = replace(old, fields=f"{old.fields} reversed", renamed={"coder_": "symbols_"}, **state)
    monkeypatch.setitem(STATES, "knn", later)


def test_a_model_answers_as_it_did_after_a_rename_and_new_defaults(monkeypatch):
    model = fitted("knn")
    before, packed = accounts(model.diagnose(NEW)), pack(model)
    rewrite_knn(monkeypatch, upgrades=(*STATES["knn"].upgrades, adding(reversed=False)))
    assert accounts(unpack(packed).diagnose(NEW)) == before


def test_a_new_default_never_reaches_an_old_model_unasked(monkeypatch):
    packed = pack(fitted("knn"))
    rewrite_knn(monkeypatch)
    with pytest.raises(ValueError, match="differ in reversed"):
        unpack(packed)


def test_an_attribute_that_the_state_does_not_list_is_not_dropped_silently():
    model = fitted("knn")
    model.margin_ = 1
    with pytest.raises(ValueError, match="differ in margin_"):
        pack(model)


def test_a_state_from_a_later_release_is_refused():
    packed = pack(fitted("knn"))
    with pytest.raises(InputError, match="Upgrade casewise"):
        unpack(
            Packed(packed.text.replace('"symbols", "version": 1', '"symbols", "version": 99'), packed.arrays)
        )


def alter_the_hash(monkeypatch):
    scramble = folds._scramble
    monkeypatch.setattr(folds, "_scramble", lambda words: scramble(words ^ np.uint64(12345)))


def test_a_stored_model_does_not_depend_on_how_cases_are_shuffled(monkeypatch):
    model = fitted("precedent")
    before, packed = accounts(model.diagnose(NEW)), pack(model)
    alter_the_hash(monkeypatch)
    assert accounts(fitted("precedent").diagnose(NEW)) != before
    assert accounts(unpack(packed).diagnose(NEW)) == before


def test_nor_does_one_of_format_1(tmp_path, monkeypatch):
    expected = json.loads((make.FOLDER / "format-1.json").read_bytes())
    casebook = Casebook(shutil.copy(make.FOLDER / "format-1.casewise", tmp_path))
    casebook.use(1)
    alter_the_hash(monkeypatch)
    found = [
        [*answer.probabilities.values()] for answer in casebook.diagnose(pd.DataFrame(expected["asked"]))
    ]
    np.testing.assert_allclose(found, [answer["probabilities"] for answer in expected["revisions"][0]])


def forbid_fitting(monkeypatch):
    def refuse(*_, **__):
        raise AssertionError("something was fitted or drawn")

    for found in pkgutil.walk_packages(casewise.__path__, "casewise."):
        if found.name.split(".")[1] in ("encoding", "learners", "discovery", "evolution"):
            for cls in vars(importlib.import_module(found.name)).values():
                if isinstance(cls, type) and cls.__module__ == found.name:
                    for name in {"fit", "_fit", "fit_cases"} & vars(cls).keys():
                        monkeypatch.setattr(cls, name, refuse)
    monkeypatch.setattr(folds, "_scramble", refuse)


@pytest.mark.parametrize("name", ["precedent", "either", "ibk", "cbr-cubic", "logistic", "c45", "compact"])
def test_opening_and_diagnosing_fit_nothing(name, monkeypatch):
    packed = pack(fitted(name))
    forbid_fitting(monkeypatch)
    assert len(unpack(packed).diagnose(NEW)) == len(NEW)
