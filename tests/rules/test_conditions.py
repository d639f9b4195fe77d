import pandas as pd
import pytest

from casewise import Condition, Rule
from casewise.cells.frames import infer_table

TABLE = infer_table(
    pd.DataFrame(
        {
            "veil": ["present", "absent", "in doubt", None],
            "age": [39.5, 40, 60, None],
            "atypia": pd.Categorical(
                ["none", "mild", "severe", None], ["none", "mild", "severe"], ordered=True
            ),
            "cell form": [{"a"}, {"a", "b"}, set(), None],
        }
    )
)


@pytest.mark.parametrize(
    ("condition", "text", "rows"),
    [
        (Condition("veil", "=", "PRESENT"), "veil = PRESENT", [0]),
        (Condition("veil", "!=", "present"), "veil != present", [1, 2]),
        (Condition("veil", "in", ("absent", "in doubt")), 'veil in (absent, "in doubt")', [1, 2]),
        (Condition("veil", "not in", ("absent",)), "veil not in (absent)", [0, 2]),
        (Condition("age", "between", (40.0, 60.0)), "40 <= age < 60", [1]),
        (Condition("age", "!=", 40.0), "age != 40", [0, 2]),
        (Condition("age", "<=", 39.5), "age <= 39.5", [0]),
        (Condition("atypia", ">=", "mild"), "atypia >= mild", [1, 2]),
        (Condition("cell form", "=", ("a",)), '"cell form" = {a}', [0]),
        (Condition("cell form", "has", "a"), '"cell form" has a', [0, 1]),
        (Condition("cell form", "lacks", "b"), '"cell form" lacks b', [0, 2]),
    ],
)
def test_prints_and_holds_and_an_unknown_meets_nothing(condition, text, rows):
    assert str(condition) == text
    assert list(condition.holds(TABLE).nonzero()[0]) == rows


def test_a_rule_covers_the_cases_that_meet_all_its_conditions():
    rule = Rule((Condition("age", ">=", 40.0), Condition("cell form", "has", "a")), "not melanoma")
    assert str(rule) == 'if age >= 40 and "cell form" has a then "not melanoma"'
    assert list(rule.covers(TABLE)) == [False, True, False, False]
