import ast
import json
import pickle
import re
from pathlib import Path

import numpy as np
import pytest

from casewise.catalogue import CATALOGUE, Message
from casewise.cli.console import TERMINAL
from casewise.errors import CasewiseWarning, Faults, InputError, MachineError, noted, refuse, warn
from casewise.notices import PAGE, PLURAL, Notice, Place, Setting, part_names, together
from tests.plain_words import jargon_in, text_of
from tests.support import REPOSITORY
from tools.messages import calls_in, literals

SOURCE = REPOSITORY / "src" / "casewise"
PLACE = Place("{source}, line {line}", Path("t.csv"), np.int64(3), column="size")
TAKEN = Notice(
    "{id!r} is taken.",
    "a",
    Setting("header_row", 3),
    remedy="Use {header}, {--all_new=True} or {casewise refit}.",
    on_page="Press “Refit”.",
    place=PLACE,
)


def test_each_front_words_a_remedy_in_its_own_way():
    said = "t.csv, line 3: 'a' is taken. "
    assert str(InputError(TAKEN)) == said + "Use `header_row=3`, `all_new=True` or `refit`."
    assert TAKEN.worded(TERMINAL) == said + "Use --header-row 3, --all-new or `casewise refit`."
    assert together(TAKEN, None, Notice("Sorry.")).worded(PAGE) == said + "Press “Refit”. Sorry."


@pytest.mark.parametrize(
    ("template", "part", "said"),
    [
        ("{count} {case is|cases are}", 1, "1 case is"),
        ("{count} {case is|cases are}", np.int64(1200), "1,200 cases are"),
        ("{share:.0%} of {{all}}", 0.25, "25% of {all}"),
        ("{size}", 2.0, "2"),
        ("{word!r}", "{x|y} {--z}", "'{x|y} {--z}'"),
        ("{word!r}", "x" * 99, repr("x" * 77 + "...")),
        ("{words!r:2}", iter("abcd"), "'a', 'b' and 2 more"),
        ("{words:and}", ["a", "b", "c"], "a, b and c"),
        ("{words:or}", ["a"], "a"),
        ("Sorry. {more}", None, "Sorry."),
        ("Because: {fault}", InputError("No {brace."), "Because: No {brace."),
    ],
)
def test_parts_are_formatted_by_their_type(template, part, said):
    assert str(Notice(template, part)) == said


def test_a_notice_is_the_same_after_json_and_an_error_after_pickle():
    notice = together(
        TAKEN, Notice("did-you-mean", "b"), Notice("Few: {count}.", 2, code="few", reader="keeper")
    )
    assert {Notice.from_data(json.loads(json.dumps(notice.to_data())))} == {notice}
    assert Notice.from_data(TAKEN.to_data()).place.line == 3
    error = pickle.loads(pickle.dumps(Faults([TAKEN, notice])))  # noqa: S301
    assert error.notices == (TAKEN, notice) and error.args[0].startswith(
        "There are 2 things to mend.\n  t.csv"
    )


def test_a_notice_of_the_catalogue_is_stored_without_english():
    assert Notice("did-you-mean", "b").to_data() == {"code": "did-you-mean", "parts": {"word": "b"}}
    assert str(Notice.from_data("As {it} was.")) == "As {it} was."


def test_a_warning_is_text_that_keeps_its_notice():
    with pytest.warns(CasewiseWarning, match="is taken. Use `header_row=3`") as told:
        warn(TAKEN)
    assert told[0].message.notice == TAKEN and told[0].message.args == (str(TAKEN),)
    # With any other type, a process that relays the warning puts its class's name before it a second time.
    assert type(told[0].message.args[0]) is str


def test_collected_faults_keep_their_places():
    faults = [Notice("Another.")]
    with noted(faults):
        raise InputError(TAKEN)
    with pytest.raises(InputError) as caught:
        refuse(faults)
    assert [fault.place for fault in caught.value.notices] == [None, PLACE]
    assert "--header-row 3" in caught.value.worded(TERMINAL)


def test_a_failing_machine_is_not_collected_as_input():
    with pytest.raises(MachineError), noted([]):
        raise MachineError("The disk is full.")


def sites():
    for path in sorted(SOURCE.rglob("*.py")):
        for call in calls_in(ast.parse(path.read_bytes())):
            yield f"{path.relative_to(SOURCE)}:{call.lineno}", call


def messages_at(call):
    given = {word.arg: "".join(literals(word.value)) for word in call.keywords}
    for text in literals(call.args[0]):
        yield CATALOGUE.get(text) or Message(text, given.get("remedy", ""), given.get("on_page", ""))


def test_every_notice_in_the_source_is_given_the_parts_that_it_names():
    wrong = []
    for where, call in sites():
        named = {"id" if word.arg == "record" else word.arg for word in call.keywords}  # see `RecordFault`
        is_spread = None in named or any(isinstance(value, ast.Starred) for value in call.args)
        is_filled_later = len(call.args) == 1 and "with_parts(" in (SOURCE / where.split(":")[0]).read_text()
        if where.startswith("catalogue.py") or is_spread or is_filled_later:
            continue
        for message in messages_at(call):
            names = {*part_names(message)}
            lacks_count = PLURAL.search(message.text) and "count" not in names | named
            is_no_code = re.fullmatch(r"[a-z]+(-[a-z]+)+", message.text)
            if len(names - named) != len(call.args) - 1 or lacks_count or is_no_code:
                wrong.append(where)
    assert wrong == []


def test_only_the_command_line_spells_flags():
    flag = re.compile(r"(?<![\w({-])--[a-z]{3,}")
    files = [path for path in SOURCE.rglob("*.py") if path.relative_to(SOURCE).parts[0] != "cli"]
    lines = [line for path in files for line in path.read_text(encoding="utf-8").splitlines()]
    # Comments may, as may those of a rule file that casewise writes.
    assert [line for line in lines if flag.search(line.partition("# ")[0])] == []


@pytest.mark.parametrize(
    "said",
    [
        str(TAKEN),
        TAKEN.worded(TERMINAL).replace("`", ""),
        TAKEN.message.remedy,
        "Remove it from [findings].",
        "List it under must_find.",
        'Write kind = "order".',
    ],
)
def test_a_flag_or_a_key_is_recognised(said):
    assert jargon_in(said) and not jargon_in(TAKEN.worded(PAGE))


def test_no_notice_names_a_flag_or_a_key_outside_its_remedy():
    said = [
        (where, message.text + message.on_page) for where, call in sites() for message in messages_at(call)
    ]
    assert len(said) > 300
    assert [where for where, text in said if jargon_in(re.sub(r"\{\w+[!:}]", "", text))] == []


def test_no_template_of_the_pages_names_a_flag_or_a_key():
    pages = {path: path.read_text(encoding="utf-8") for path in (SOURCE / "web").rglob("*.html")}
    assert len(pages) > 30
    said = {path.name: text_of(re.sub(r"(?s)\{[{%#].*?[}%#]\}", " ", page)) for path, page in pages.items()}
    assert {name: jargon_in(text) for name, text in said.items() if jargon_in(text)} == {}


def test_no_notice_is_pieced_together_before_it_can_be_translated():
    pieced = [where for where, call in sites() if isinstance(call.args[0], ast.JoinedStr | ast.BinOp)]
    assert [where.split(":")[0] for where in pieced] == ["rules/conditions.py"]  # which makes a code
