import shutil
import warnings

import pytest

from casewise import Casebook
from tests.photos.made_up import made_up_encoder
from tests.photos.units import quick_revisions, write_unit


@pytest.fixture(scope="session")
def unit(tmp_path_factory):
    """Its folder, with a validated casebook that has learned from the photos."""
    folder = write_unit(tmp_path_factory.mktemp("illustrated"))
    with pytest.MonkeyPatch.context() as patch, warnings.catch_warnings(action="ignore"):
        seen = made_up_encoder(patch, folder / "encoder")
        quick_revisions(patch)
        Casebook.create(folder / "study.toml", folder / "validated.casewise", jobs=1)
        Casebook.create(folder / "study.toml", folder / "unit.casewise", validate=False, jobs=1)
    assert len(seen) == 2 * 160
    return folder


@pytest.fixture
def encoded(monkeypatch, tmp_path):
    quick_revisions(monkeypatch)
    return made_up_encoder(monkeypatch, tmp_path / "encoder")


@pytest.fixture
def casebook(unit, encoded, tmp_path):
    """Not validated, so that an erasure is quick."""
    return Casebook(shutil.copy(unit / "unit.casewise", tmp_path))
