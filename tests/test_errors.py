import re

import pytest

from casewise.cases.faults import noting, refuse
from casewise.cli.console import as_typed
from casewise.errors import Fault, InputError, Job, MachineError, Place, Setting
from tests.support import REPOSITORY

PLACE = Place("t.csv, line 3", line=3, column="size")
FAULT = Fault("It is taken.", "Use ", Setting("header_row", 3), " or ", Job("refit"), ".", place=PLACE)


def test_each_front_words_a_remedy_in_its_own_way():
    error = InputError(FAULT)
    assert str(error) == "t.csv, line 3: It is taken. Use `header_row=3` or `refit`."
    assert error.worded(as_typed) == "t.csv, line 3: It is taken. Use --header-row 3 or `casewise refit`."


def test_collected_faults_keep_their_places():
    faults = ["Another."]
    with noting(faults):
        raise InputError(FAULT)
    with pytest.raises(InputError) as caught:
        refuse(faults)
    assert [fault.place for fault in caught.value.faults] == [None, PLACE]
    assert "--header-row 3" in caught.value.worded(as_typed)


def test_a_failing_machine_is_not_collected_as_input():
    with pytest.raises(MachineError), noting([]):
        raise MachineError("The disk is full.")


def test_only_the_command_line_spells_flags():
    source = REPOSITORY / "src" / "casewise"
    flag = re.compile(r"(?<![\w(-])--[a-z]{3,}")
    files = [path for path in source.rglob("*.py") if path.relative_to(source).parts[0] != "cli"]
    lines = [line for path in files for line in path.read_text(encoding="utf-8").splitlines()]
    # Comments may, as may those of a rule file that casewise writes.
    assert [line for line in lines if flag.search(line.partition("# ")[0])] == []
