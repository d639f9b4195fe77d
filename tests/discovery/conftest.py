import pytest

from casewise.cases.frames import infer_table
from casewise.learners.labels import labelled_cases
from tests.support import lesions


@pytest.fixture
def cases_of():
    return lambda frame, outcomes: labelled_cases(infer_table(frame), outcomes, None, "")


@pytest.fixture
def cases(cases_of):
    return cases_of(*lesions(0))
