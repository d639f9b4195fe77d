from itertools import product

import pandas as pd

from casewise.cases.opinions import UNDECIDED
from casewise.cells.frames import read_frame
from casewise.reading.cohort import load_cohort
from casewise.rules.rule_file import parse_rules
from tests.support import REPOSITORY, lesions, real_table

CHECKLIST = """\
2 points if veil = present
1 point if atypia = mild
3 points if atypia >= severe
-1 point if diameter < 3
0.5 points if 3 <= diameter < 6
1 point if streaks = irregular or site = face
if score >= 3 then melanoma
otherwise nevus"""
POSSIBLE = {
    "veil": ["present", "absent"],
    "atypia": ["none", "mild", "severe"],
    "diameter": [1, 4, 9],
    "streaks": ["irregular", "absent"],
    "site": ["face", "back"],
}


def score(veil, atypia, diameter, streaks, site):
    by_size = -1 if diameter < 3 else 0.5 if diameter < 6 else 0
    by_atypia = {"none": 0, "mild": 1, "severe": 3}[atypia]
    return 2 * (veil == "present") + by_atypia + by_size + (streaks == "irregular" or site == "face")


def test_a_score_ranges_over_whatever_the_unknown_findings_could_be(cases):
    frame = lesions(1, 150, unknown=0.3)[0].dropna(how="all")
    judged = parse_rules(CHECKLIST, cases, "ours.txt").judge(read_frame(frame, cases.table.findings))
    for row, case in enumerate(frame.to_dict("records")):
        options = [values if pd.isna(case[name]) else [case[name]] for name, values in POSSIBLE.items()]
        scores = [score(*values) for values in product(*options)]
        assert (judged.low[row], judged.high[row]) == (min(scores), max(scores))
        assert judged.answers[row] == (0 if min(scores) >= 3 else 1 if max(scores) < 3 else UNDECIDED)


def test_a_checklist_prints_as_it_is_read(cases):
    assert str(parse_rules(CHECKLIST, cases, "ours.txt")) == CHECKLIST


def test_a_band_inside_the_range_leaves_a_case_undecided(cases_of):
    cases = cases_of(pd.DataFrame({"a": ["x", None], "b": ["x", None], "c": "x"}), ["high", "low"])
    text = "1 point if a = x\n1 point if b = x\nif score = 1 then high\notherwise low"
    assert list(parse_rules(text, cases, "ours.txt").judge(cases.table).answers) == [1, UNDECIDED]


def test_fractions_add_up_and_a_finding_may_be_named_score(cases_of):
    cases = cases_of(pd.DataFrame({"score": [5.0, 1.0]}), ["high", "low"])
    points = '0.1 points if "score" > 0\n0.7 points if "score" > 2\nif score >= 0.8 then high\notherwise low'
    for text in (points, "if score > 2 then high\notherwise low"):
        assert list(parse_rules(text, cases, "ours.txt").judge(cases.table).answers) == [0, 1]


def test_the_shipped_checklist_gives_derm7pts_own_scores():
    table, examples = real_table("derm7pt/meta.csv"), REPOSITORY / "examples"
    cases = load_cohort(examples / "derm7pt.toml", table).cases
    judged = parse_rules((examples / "seven-point-checklist.txt").read_text(), cases, "checklist").judge(
        cases.table
    )
    assert list(judged.low) == list(judged.high) == list(pd.read_csv(table).seven_point_score)
    assert len(judged.low) == 1011
