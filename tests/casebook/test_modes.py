"""When an answer is hidden, and which calls are unaided."""

import io
import random
import shutil
import sqlite3
from contextlib import closing, suppress
from zipfile import ZipFile

import pandas as pd
import pytest

from casewise import Casebook, InputError
from casewise.casebook.export import export_archive
from casewise.casebook.intake import confirming, consults
from casewise.casebook.records.modes import MODES
from tests.clinic import events_in, exported, within
from tests.formats.make import FOLDER

CELLS, ILL, WELL = {"veil": "present"}, "melanoma", "not melanoma"


def test_the_choice_is_in_the_audit_trail(casebook):
    assert casebook.mode == "live"
    for _ in range(2):
        casebook.acting_as("Ada").set_mode("Call-first")
    chosen = [(event.user, event.detail) for event in events_in(casebook) if event.action == "mode chosen"]
    assert (Casebook(casebook.path).mode, chosen) == ("call first", [("Ada", "call first")])
    with pytest.raises(InputError, match="no mode 'quiet'"):
        casebook.set_mode("quiet")


def test_a_first_call_outlasts_edits_colleagues_and_the_decision(casebook, tmp_path):
    casebook.set_mode("call first")
    ada, ben = casebook.acting_as("Ada"), casebook.acting_as("Ben")
    assert ada.save_consult("A", CELLS, action="discharge") is None
    number = ada.find("A").number
    with pytest.raises(InputError, match="not shown"):
        ada.plan("A", decision=ILL)
    for _ in range(2):
        assert not ada.commit_call(number, WELL).hidden
    for late in (ada, ben):
        with pytest.raises(InputError, match="too late"):
            late.commit_call(number, ILL)
        late.edit(number, {}, ILL)
    assert not ada.find("A").visit.decided
    ada.plan("A", action="biopsy", decision="Melanoma")
    visit, (row,) = ada.find("A").visit, exported(casebook, tmp_path)
    assert (visit.first_calls, visit.calls, visit.decided) == ({"Ada": WELL}, {"Ada": ILL, "Ben": ILL}, True)
    names = ("mode", "first_call", "unaided", "first_action", "decision", "action")
    assert [*map(row.get, names)] == ["call first", WELL, "yes", "discharge", ILL, "biopsy"]


def test_a_call_is_not_unaided_if_the_answer_was_on_screen_or_its_consult_was_discarded(casebook):
    casebook.set_mode("call first")
    assert not casebook.save("A", CELLS, ILL, aided=True).visit.unaided
    first = casebook.save("B", CELLS, WELL)
    within(casebook, consults.discard, first.number)
    assert first.visit.unaided and not casebook.save("b", CELLS, ILL).visit.unaided


def test_a_hidden_answer_is_stored_but_is_in_no_export_from_the_pages(casebook, tmp_path):
    shown = casebook.save_consult("Before", CELLS)
    casebook.set_mode("silent")
    assert casebook.save_consult("A", CELLS, ILL) is None
    casebook.confirm("A", "nevus")
    record = casebook.find("A")
    assert (record.seen.answer, record.as_shown().result) == (shown.answer, None)
    assert exported(casebook, tmp_path)[1]["answer"] == shown.answer
    within(casebook, export_archive, file := io.BytesIO())
    for name, column in {"consults.csv": "consult", "history.csv": "reference"}.items():
        table = pd.read_csv(io.BytesIO(ZipFile(file).read(name))).dropna(subset="status").set_index(column)
        assert table.loc["Before", "answer"] == shown.answer
        assert table.loc["A", ["status", "own_call"]].tolist() == ["hidden", ILL]
        assert table.loc["A", ["answer", "risk"]].isna().all()


def test_a_restore_neither_ends_a_trial_nor_brings_back_a_token(casebook, tmp_path):
    secret = casebook.accounts.add_token("records")
    casebook.backup(backup := tmp_path / "old.casewise")
    casebook.set_mode("silent")
    casebook.accounts.remove_token("records")
    Casebook.restore(backup, casebook.path)
    assert (casebook.mode, casebook.accounts.token(secret)) == ("silent", None)


def test_replacing_a_casebook_does_not_end_a_trial(casebook):
    casebook.set_mode("silent")
    assert Casebook.start("three-point", casebook.path, replace=True).mode == "silent"


def test_a_token_of_format_3_only_asks_for_answers_also_after_a_restore(casebook, tmp_path):
    old = shutil.copy(FOLDER / "format-3.casewise", tmp_path)
    with closing(sqlite3.connect(old)) as database, database:
        database.execute("INSERT INTO tokens VALUES ('old', 'old', 'digest', '2026')")
        database.execute("INSERT OR IGNORE INTO users VALUES ('zoe', 'Zoe', 'admin', NULL, 'stamp', '2026')")
    before = Casebook(old).accounts.tokens()
    assert before and not any(token.keeps_consults for token in before)
    Casebook.restore(casebook.path, old)
    assert Casebook(old).accounts.tokens() == before


class Watcher:
    """Someone who looks at a lesion's page after every step, and notes what they could have seen."""

    def __init__(self, book, id):
        self.book, self.id, self.number = book, id, None
        self.visits, self.confirmed, self.shown = [], False, False

    def visit(self, call):
        record = self.book.save(self.id, {"diameter": len(self.visits) + 1}, call, new_visit=True)
        unaided = not any(visit["seen"] for visit in self.visits)
        self.visits.append({"seen": False, "first": None, "called": False, "unaided": unaided})
        self.number = record.number
        self.answered(call)

    def edit(self, call):
        version = self.book.record(self.number).version
        if self.book.edit(self.number, {}, call).version != version:
            self.answered(call)

    def call(self, call):
        if self.book.record(self.number).hidden and self.book.commit_call(self.number, call):
            self.answered(call)

    def answered(self, call):
        visit, self.shown = self.visits[-1], False
        visit["called"] |= bool(call)
        if not visit["seen"] and self.book.mode != "live":
            visit["first"] = call

    def confirm(self, _):
        if self.confirmed:
            within(self.book, confirming.reopen, self.number)
        else:
            self.book.confirm(self.id, "nevus")
        self.confirmed = not self.confirmed

    def look(self):
        mode, record = self.book.mode, self.book.record(self.number)
        is_case = any(
            e.confirmed for e in record.entries if e.version > record.course[-1].answered[-1].version
        )
        self.shown |= mode == "live" or (mode == "call first" and (self.visits[-1]["called"] or is_case))
        for visit in self.visits:
            visit["seen"] |= self.shown
        assert record.hidden == (not self.shown)
        expected = [(visit["first"], bool(visit["first"]) and visit["unaided"]) for visit in self.visits]
        assert [(visit.first_call, visit.unaided) for visit in record.course] == expected
        return record.hidden, record.visit.unaided


def test_hidden_and_unaided_are_as_a_watcher_would_say(casebook):
    chance, met = random.Random(0), set()
    for lesion in range(25):
        watcher = Watcher(casebook, f"W{lesion}")
        for step in ["mode", "visit", *chance.choices(["mode", "visit", "edit", "call", "confirm"], k=7)]:
            if step == "mode":
                casebook.set_mode(chance.choices(MODES, [1, 3, 4])[0])
            else:
                with suppress(InputError):  # as for an edit of a case
                    getattr(watcher, step)(chance.choice([ILL, WELL, None]))
            if watcher.number:
                met.add(watcher.look())
    assert len(met) == 4
