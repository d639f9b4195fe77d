from contextlib import closing

import pytest

from casewise.api.workspace.workspace import Workspace
from tests.browser import browser  # noqa: F401
from tests.workspace.visitor import Visitor


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "unit"


@pytest.fixture
def workspace(folder, monkeypatch):
    monkeypatch.setattr(Workspace, "compile_kernels", lambda self: None)
    with closing(Workspace(folder, jobs=1)) as workspace:
        yield workspace


@pytest.fixture
def visitor(workspace):
    with closing(Visitor(workspace)) as visitor:
        yield visitor
