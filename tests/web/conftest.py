import shutil

import pytest

from casewise import Casebook
from tests.browser import browser  # noqa: F401
from tests.clinic import checklist_study, quick_casebook


@pytest.fixture(scope="session")
def original(tmp_path_factory):
    study = checklist_study(tmp_path_factory.mktemp("unit"), n=120)
    return quick_casebook(study, method="precedent", sensitivity=0.85, validate=True)


@pytest.fixture
def casebook(original, tmp_path):
    """120 lesions, a checklist and a validated `precedent`."""
    return Casebook(shutil.copy(original.path, tmp_path))
