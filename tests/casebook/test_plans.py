"""A consult's action, its closing, and its outcome's basis."""

import shutil
from datetime import date, datetime, timedelta

import pandas as pd
import pytest

from casewise import Casebook, CasewiseWarning, InputError
from casewise.casebook.intake import confirming
from casewise.casebook.records.basis import Basis, read_basis
from casewise.casebook.records.plans import Due, Plan
from casewise.casebook.records.record import Stale
from tests.clinic import events_in, exported, ids_in, new_cases, traces, within
from tests.formats.make import FOLDER

CELLS = {"veil": "present"}
TODAY = date.today()


def in_days(days):
    return TODAY + timedelta(days)


@pytest.mark.parametrize("recall", [in_days(30), in_days(30).isoformat(), pd.Timestamp(in_days(30))])
def test_the_plan_is_exported(casebook, tmp_path, recall):
    casebook.save_consult("A", CELLS, action="Follow-up", recall=recall, note=" =SUM(A1)\r\n<b>é</b>\0")
    casebook.save_consult("B", CELLS, action=float("nan"), recall="", note=None)
    first, second = exported(casebook, tmp_path)
    assert (first["action"], first["recall"]) == ("follow up", in_days(30).isoformat())
    assert first["note"] == "'=SUM(A1)\n<b>é</b>" == exported(casebook, tmp_path, "history.csv")[-2]["note"]
    assert (second["action"], second["recall"], second["note"]) == ("", "", "")


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        ({"action": "excise"}, "no action 'excise'.*'biopsy', 'follow up'"),
        ({"recall": "03/04/2027"}, "year-month-day"),
        ({"recall": "2027-02-30"}, "year-month-day"),
        ({"recall": 90}, "year-month-day"),
        ({"action": "discharge", "recall": TODAY}, "Only a follow-up"),
        ({"note": "x" * 2001}, "2,000 characters"),
        ({"note": ["a"]}, "must be text"),
    ],
)
def test_a_bad_plan_saves_nothing(casebook, plan, message):
    before = casebook.path.read_bytes()
    with pytest.raises(InputError, match=message):
        casebook.save_consult("A", CELLS, **plan)
    assert casebook.path.read_bytes() == before


def test_a_recall_in_a_far_year_is_pointed_out(casebook):
    with pytest.warns(CasewiseWarning, match="Check the year"):
        casebook.save_consult("A", CELLS, recall=in_days(45 * 365))


@pytest.mark.parametrize(
    ("plan", "due", "overdue"),
    [
        ({}, Due("result", in_days(42)), False),
        ({"action": "biopsy"}, Due("result", in_days(42)), False),
        ({"action": "refer"}, Due("result", in_days(42)), False),
        ({"action": "follow up"}, Due("visit", in_days(90)), False),
        ({"recall": TODAY}, Due("visit", TODAY), False),
        ({"recall": in_days(-1)}, Due("visit", in_days(-1)), True),
        ({"action": "discharge"}, None, None),
    ],
)
def test_what_is_due_follows_the_action(casebook, plan, due, overdue):
    casebook.save_consult("A", CELLS, **plan)
    found = casebook.find("A").due
    assert (found, found and found.overdue) == (due, overdue)


def test_a_result_is_awaited_from_the_day_of_the_biopsy_and_a_note_does_not_put_it_off(casebook, monkeypatch):
    def on(day, call, *values, **keywords):
        time = datetime.fromisoformat(f"{day}T12:00").astimezone().isoformat()
        monkeypatch.setattr("casewise.casebook.records.ledger.now", lambda: time)
        call("A", *values, **keywords)

    on(in_days(-100), casebook.save_consult, CELLS, action="follow up")
    on(in_days(-50), casebook.plan, action="biopsy")
    on(TODAY, casebook.plan, note="Lab phoned")
    assert casebook.find("A").due == Due("result", in_days(-8))


def test_a_plan_changes_without_another_answer(casebook, monkeypatch):
    casebook.save_consult("A", CELLS, recall=in_days(9), note="Left arm")
    first = casebook.find("A")
    monkeypatch.setattr(Casebook, "in_use", None)
    for _ in range(2):
        casebook.plan("a", action="biopsy")
    record = casebook.find("A")
    assert record.plan == Plan("biopsy", None, "Left arm", decided=True)
    assert ([step.action for step in record.history], record.answered) == (
        ["saved", "planned"],
        first.answered,
    )
    with pytest.raises(Stale):
        casebook.change_plan(record.number, first.version, action="discharge")
    casebook.plan("A", recall=TODAY, note="")
    assert casebook.find("A").plan == Plan("follow up", TODAY, decided=True)


@pytest.mark.filterwarnings("ignore:Of the 2 visits")
def test_each_visit_keeps_its_own_plan_through_edits_and_results(casebook, tmp_path):
    casebook.save_consult("A", CELLS, action="discharge", note="first")
    casebook.correct("A", {"veil": "absent"})
    casebook.save_consult("A", CELLS, new_visit=True)
    assert casebook.find("A").plan == Plan()
    casebook.plan("A", action="biopsy")
    casebook.add(pd.DataFrame({"lesion": ["A"], "histology": ["melanoma"]}))
    casebook.correct("A", {"diameter": 4})
    rows = [(row["action"], row["note"], row["truth"]) for row in exported(casebook, tmp_path)]
    assert rows == [("discharge", "first", ""), ("biopsy", "", "melanoma")]
    assert casebook.find("A").was_cleared


@pytest.mark.filterwarnings("ignore:Of the . visits")
@pytest.mark.parametrize("in_a_table", [False, True])
@pytest.mark.parametrize(
    ("actions", "due", "case"),
    [
        (["biopsy", "discharge"], "result", 1),
        (["follow up", "biopsy", "follow up"], "visit", 2),
        (["biopsy", "follow up", "refer"], "result", 3),
        (["biopsy", None], "result", 2),
        (["refer", "discharge"], None, 2),
    ],
)
def test_a_result_is_of_the_biopsy_and_not_of_a_check_after_it(casebook, actions, due, case, in_a_table):
    for visit, action in enumerate(actions, 1):
        casebook.save_consult("A", {"diameter": 10 - visit}, action=action, new_visit=True)
    waiting = casebook.find("A")
    assert (waiting.due and waiting.due.what) == due
    if in_a_table:
        casebook.add(pd.DataFrame({"lesion": ["A"], "histology": ["melanoma"]}))
    else:
        casebook.confirm("A", "melanoma")
    found = casebook.find("A")
    assert (found.visit.number, found.cells["diameter"]) == (case, str(10 - case))
    assert [visit.plan.action for visit in found.course] == actions
    within(casebook, confirming.reopen, found.number)
    reopened = casebook.find("A")
    assert (reopened.cells, reopened.plan, reopened.due) == (waiting.cells, waiting.plan, waiting.due)


def test_a_table_names_the_follow_ups_that_it_ends_without_proof(casebook):
    for id, action in zip("ABCD", ["follow up"] * 3 + ["biopsy"], strict=True):
        casebook.save_consult(id, CELLS, action=action)
    outcomes, bases = ["nevus", "nevus", "melanoma", "nevus"], ["", "histology", "", ""]
    with pytest.warns(CasewiseWarning, match=r"ends the follow-up of 'A'\."):
        casebook.add(pd.DataFrame({"lesion": [*"ABCD"], "histology": outcomes, "basis": bases}))


@pytest.fixture
def closed(casebook):
    casebook.save_consult("A", CELLS, "melanoma", action="follow up")
    for _ in range(2):
        casebook.close("a", "@Moved away")
    return casebook


def test_a_closed_consult_teaches_nothing_and_is_neither_right_nor_wrong(closed, tmp_path):
    record, (row,) = closed.find("A"), exported(closed, tmp_path)
    assert (row["status"], row["closed_because"], row["truth"]) == ("closed", "'@Moved away", "")
    assert (record.result, record.due, record.waiting, len(record.history)) == (None, None, False, 2)
    assert closed.refit(validate=False).cases == 80
    assert closed.backup(tmp_path / "copy.casewise").waiting == 0
    assert not any("Moved" in event.detail for event in events_in(closed))
    for change in (lambda: closed.plan("A", note="x"), lambda: closed.save_consult("A", CELLS, "melanoma")):
        with pytest.raises(InputError, match="closed"):
            change()


@pytest.mark.parametrize(
    "late",
    [
        lambda book: book.confirm("A", "melanoma"),
        lambda book: book.add(pd.DataFrame({"lesion": ["A"], "histology": ["melanoma"]})),
        lambda book: book.add(new_cases(1).assign(lesion="A", veil="present", histology="melanoma")),
    ],
)
def test_a_closed_consult_can_get_a_late_result(closed, tmp_path, late):
    late(closed)
    (row,) = exported(closed, tmp_path)
    assert (row["status"], row["truth"], row["closed_because"]) == ("answered", "melanoma", "")
    assert row["action"] == "follow up" and "A" in ids_in(closed)
    with pytest.raises(InputError, match="was confirmed"):
        closed.close("A", "Moved away")


def test_a_closed_consult_waits_again_after_a_visit_or_when_it_is_reopened(closed):
    within(closed, confirming.reopen, closed.find("A").number)
    assert closed.find("A").due.what == "visit"
    closed.close("A", "Declined")
    closed.save_consult("A", CELLS, "melanoma", action="follow up", new_visit=True)
    assert (closed.find("A").waiting, len(closed.find("A").course)) == (True, 2)


@pytest.mark.parametrize(("id", "reason", "message"), [("A", " ", "reason"), ("Z", "Moved", "No case or")])
def test_closing_needs_a_consult_and_a_reason(closed, id, reason, message):
    with pytest.raises(InputError, match=message):
        closed.close(id, reason)


@pytest.mark.parametrize(
    ("outcome", "basis", "message"),
    [
        ("melanoma", {"basis": "stable", "months": 12}, "stable follow-up cannot show 'melanoma'"),
        ("nevus", {"basis": "stable"}, "how many months"),
        ("nevus", {"months": 0}, "how many months"),
        ("nevus", {"months": 1.5}, "how many months"),
        ("nevus", {"basis": "histology", "months": 3}, "not with histology"),
        ("nevus", {"basis": "hunch"}, "no basis 'hunch'"),
    ],
)
def test_a_bad_basis_confirms_nothing(closed, outcome, basis, message):
    with pytest.raises(InputError, match=message):
        closed.confirm("A", outcome, **basis)
    assert not closed.find("A").confirmed


def test_a_basis_can_be_added_but_is_changed_only_by_a_correction(closed, tmp_path):
    closed.confirm("A", "nevus")
    assert closed.find("A").basis is None
    closed.confirm("A", "nevus", basis="stable", months=12)
    (row,) = exported(closed, tmp_path)
    assert (row["basis"], row["stable_months"]) == ("stable", "12")
    with pytest.raises(InputError, match="another basis"):
        closed.confirm("A", "nevus", basis="histology")
    closed.correct("A", {}, basis="histology")
    closed.correct("A", {"diameter": 3})
    assert closed.find("A").basis == Basis("histology")


@pytest.mark.filterwarnings("ignore::casewise.CasewiseWarning")
@pytest.mark.parametrize(
    "turn",
    [
        lambda book: book.correct("A", {"histology": "melanoma"}),
        lambda book: book.reclass({"lentigo": "melanoma"}),
    ],
)
def test_a_stable_lesion_that_turns_out_a_cancer_is_stable_no_more(closed, tmp_path, turn):
    closed.confirm("A", "lentigo", "not melanoma", months=6)
    turn(closed)
    (row,) = exported(closed, tmp_path)
    assert (row["truth"], row["basis"]) == ("melanoma", "")


def test_a_table_of_results_gives_the_basis(casebook):
    for id in "ABCD":
        casebook.save_consult(id, CELLS)
    bases = {"Basis": ["Histology", "stable", "", "clinical"], "stable_months": [None, 18, None, None]}
    table = pd.DataFrame({"lesion": [*"ABCD"], "histology": "nevus", **bases})
    with pytest.raises(InputError, match="stable follow-up cannot show"):
        casebook.add(table.assign(histology="melanoma"))
    with pytest.warns(CasewiseWarning, match="1 row is left as not stated.*no basis 'clinical'"):
        assert casebook.add(table) == 4
    assert [casebook.find(id).basis for id in "ABCD"] == [Basis("histology"), Basis("stable", 18), None, None]


def test_the_basis_outlasts_an_export_that_is_added_elsewhere(closed, original, tmp_path):
    closed.confirm("A", "nevus", months=12)
    closed.export(tmp_path / "out")
    other = Casebook(shutil.copy(original.path, tmp_path / "other.casewise"))
    assert other.add(tmp_path / "out" / "cases.csv", skip_known=True) == 1
    assert other.find("A").basis == Basis("stable", 12)


@pytest.mark.parametrize("months", ["12", "12.0", "12,00", "1.20E+01", 12.0])
def test_a_basis_is_read_as_spreadsheets_save_it(months):
    assert read_basis("Stable.", months) == Basis("stable", 12)


def test_no_cancer_is_stable_though_it_is_not_the_positive_class(closed):
    with pytest.raises(InputError, match="stable follow-up cannot show"):
        closed.confirm("A", "basal cell carcinoma", "not melanoma", months=6)


def test_a_casebook_that_is_fitted_from_an_export_has_its_bases(casebook, tmp_path):
    for id, basis in {"A": {"basis": "histology"}, "B": {"months": 18}, "C": {}}.items():
        casebook.save_consult(id, CELLS)
        casebook.confirm(id, "nevus", **basis)
    casebook.export(out := tmp_path / "out")
    anew = Casebook.create(out / "study.toml", tmp_path / "anew.casewise", method="knn", validate=False)
    assert [anew.find(id).basis for id in "ABC"] == [Basis("histology"), Basis("stable", 18), None]


def test_a_studys_own_note_keeps_its_column(casebook, tmp_path):
    findings = dict(casebook.study.findings)
    findings["note"] = findings.pop("veil")
    study = casebook.study.model_copy(update={"findings": findings, "compare": {}})
    casebook.refit(study=study, rename={"veil": "note"}, validate=False)
    casebook.save_consult("A", {"note": "present"}, note="Left arm")
    (row,) = exported(casebook, tmp_path)
    assert (row["note"], row["consult_note"]) == ("present", "Left arm")


def test_an_erasure_takes_notes_and_reasons_and_mentions_in_those_of_others(casebook):
    casebook.save_consult("Lq701", CELLS | {"patient": "Pq701"}, note="Wq-first")
    casebook.plan("Lq701", note="Wq-second")
    casebook.close("Lq701", "Wq-reason")
    casebook.save_consult("B", CELLS, note="Twin of pq701, not Pq7012")
    casebook.close("B", "Mixed up with Lq701.")
    (folder := casebook.path.parent / "backups" / casebook.path.stem).mkdir(parents=True)
    backup = folder / "old.casewise"
    casebook.backup(backup)
    words = ["Wq-first", "Wq-second", "Wq-reason", "Lq701", "pq701"]
    assert traces(folder, *words) == words
    casebook.erase(patient="Pq701")
    assert traces(casebook.path.parent, *words) == []
    for other in (casebook.find("B"), Casebook(backup).find("B")):
        assert (other.plan.note, other.closed) == ("Twin of [erased], not Pq7012", "Mixed up with [erased].")


@pytest.mark.filterwarnings("ignore::casewise.CasewiseWarning")
@pytest.mark.parametrize("format", [1, 2, 3])
def test_an_earlier_format_was_live_and_takes_the_new_fields(tmp_path, format):
    casebook = Casebook(shutil.copy(FOLDER / f"format-{format}.casewise", tmp_path))
    rows = exported(casebook, tmp_path)
    assert {(row["mode"], row["action"], row["basis"], row["first_call"]) for row in rows} == {
        ("live", "", "", "")
    }
    assert "yes" not in {row["unaided"] for row in rows}
    id = next(row["consult"] for row in rows if not casebook.find(row["consult"]).confirmed)
    casebook.set_mode("silent")
    casebook.plan(id, action="refer")
    casebook.close(id, "Seen elsewhere")
    record = casebook.find(id)
    assert (record.plan.action, record.closed, record.hidden) == ("refer", "Seen elsewhere", False)
