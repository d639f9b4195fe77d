import shutil

import pytest

from casewise import Casebook
from tests.clinic import checklist_study, quick_casebook


@pytest.fixture(scope="session")
def original(tmp_path_factory):
    return quick_casebook(checklist_study(tmp_path_factory.mktemp("unit")))


@pytest.fixture
def casebook(original, tmp_path):
    """80 lesions and one revision of `lid`, far from the files that they came from."""
    return Casebook(shutil.copy(original.path, tmp_path))
