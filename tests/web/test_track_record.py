import io
import random
import re
import shutil
from datetime import date, timedelta

import docx
import numpy as np
import pandas as pd
import pytest

from benchmarks.verification.clinics import EFFECTS, truths
from casewise import Casebook, InputError, track, validate
from casewise.api.clinic import track_record
from casewise.api.clinic.consult_index import ConsultIndex
from casewise.api.clinic.drift import drifts
from casewise.casebook.intake.confirming import confirm, correct, reopen
from casewise.casebook.intake.consults import discard
from casewise.casebook.records.plans import Plan
from casewise.casebook.records.standing import standing_of
from casewise.casebook.revisions.changes import changed_since
from casewise.cells.frames import infer_table
from casewise.diagnosis.names import AS_WRITTEN
from casewise.report.validation.summary import findings as in_summary
from casewise.report.validation.view import View
from tests.clinic import consults_in, new_cases, quick_casebook, within
from tests.support import lesions, run
from tests.web.visitor import BLAND, SUSPICIOUS, Visitor, words

pytestmark = pytest.mark.filterwarnings("ignore::casewise.CasewiseWarning")


def counted_by(visitor):
    with visitor.app.extensions["served"].index.current() as lists:
        return track_record.track_record(lists)


def counts(score):
    return [score.verified[key] for key in ("missed", "ill", "alarms", "well", "open")]


def report_of(file):
    word = docx.Document(file)
    rows = (" | ".join(cell.text for cell in row.cells) for table in word.tables for row in table.rows)
    return "\n".join([*(paragraph.text for paragraph in word.paragraphs), *rows])


def downloaded(visitor):
    return report_of(io.BytesIO(visitor.client.get("/track-record.docx").data))


def test_counts_misses_and_false_alarms_by_clinician_and_follows_corrections(admin, staffed):
    staffed.set_mode("call first")
    ada, ben = staffed.acting_as("Ada"), staffed.acting_as("Ben")
    story = [
        (ada, SUSPICIOUS, "melanoma", "melanoma"),
        (ada, BLAND, "melanoma", "melanoma"),
        (ben, SUSPICIOUS, "not melanoma", "nevus"),
        (ben, BLAND, None, "nevus"),
        (ben, {"site": "back"}, None, "nevus"),
    ]
    for number, (who, findings, own_call, outcome) in enumerate(story):
        who.save(f"N{number}", findings, own_call)
        who.confirm(f"N{number}", outcome)
    record = counted_by(admin)
    assert counts(record.figures.casewise.score) == [1, 2, 1, 3, 1]
    assert counts(record.figures.beside_calls.score) == [1, 2, 1, 1, 0]
    assert counts(record.figures.calls.score) == [0, 2, 0, 1, 0]
    assert {name: counts(group.casewise) for name, group in record.clinicians.items()} == {
        "Ada": [1, 2, 0, 0, 0],
        "Ben": [0, 0, 1, 3, 1],
    }
    assert sum(group.casewise.lesions for group in record.periods.values()) == 5
    assert [(sum(b.ill for b in record.calibration), sum(b.cases for b in record.calibration))] == [(2, 5)]
    assert "Missed at any visit: 1 N1" in words(admin.get("/track-record"))
    assert not re.search("Ada|Ben|N1", downloaded(admin))
    staffed.correct("N1", {"histology": "nevus"})
    assert "Missed" not in words(admin.get("/track-record"))


def test_a_call_made_with_the_answer_on_screen_is_not_compared(casebook):
    casebook.save("live", SUSPICIOUS, "melanoma", plan=Plan("biopsy"))
    casebook.confirm("live", "melanoma")
    visitor = Visitor(casebook)
    figures = counted_by(visitor).figures
    assert (figures.casewise.score.lesions, figures.calls.score.lesions, figures.changes) == (1, 0, None)
    assert "nothing to compare" in words(visitor.get("/track-record"))


def test_figures_by_basis_and_what_was_never_verified(casebook):
    for id, findings in {"found": SUSPICIOUS, "stable": BLAND, "unstated": BLAND, "closed": BLAND}.items():
        casebook.save(id, findings)
    casebook.confirm("found", "melanoma", basis="histology")
    casebook.confirm("stable", "nevus", basis="stable", months=12)
    casebook.confirm("unstated", "nevus")
    casebook.close("closed", "moved away")
    casebook.save("home", BLAND, plan=Plan("discharge"))
    casebook.save("late", BLAND, plan=Plan("follow up", date.today() - timedelta(days=1)))
    casebook.save("soon", SUSPICIOUS, plan=Plan("follow up", date.today()))
    visitor = Visitor(casebook)
    record = counted_by(visitor)
    assert {ground: score.lesions for ground, score in record.figures.by_ground.items()} == {
        "histology": 1, "stable": 1, "not stated": 1, "awaited": 2, "discharged": 1, "closed": 1,
    }  # fmt: skip
    assert counts(record.figures.casewise.score) == [0, 1, 0, 2, 0]
    assert (record.figures.casewise.sensitivity.least, record.counts["overdue"]) == (1 / 4, 1)
    assert "0 of 1 3 cleared lesions never verified 0 of 2 4 to 100%" in words(visitor.get("/track-record"))
    assert "casewise | 7 | 0 of 1 | 3 | 0 of 2 | 4 to 100%" in downloaded(visitor)


def test_a_later_visit_does_not_cover_up_a_miss(casebook):
    for id, visits in {"first": (BLAND, SUSPICIOUS), "second": (SUSPICIOUS, BLAND)}.items():
        casebook.save(id, visits[0], plan=Plan("follow up"))
        casebook.save(id, visits[1], plan=Plan("biopsy"), new_visit=True)
        casebook.confirm(id, "melanoma")
    record = counted_by(Visitor(casebook))
    assert (counts(record.figures.casewise.score)[:2], len(record.misses)) == ([1, 2], 2)
    assert record.calibration[0].ill == 1
    listed = words(Visitor(casebook).get("/track-record")).partition("Missed at any visit")[2]
    assert (listed.count("casewise Low suspicion"), listed.count("melanoma missed")) == (2, 2)


@pytest.mark.parametrize(
    ("findings", "call", "with_call", "afterwards", "decision"),
    [
        (SUSPICIOUS, "not melanoma", None, {"action": "refer"}, "to biopsy"),
        (SUSPICIOUS, "not melanoma", None, {"decision": "melanoma"}, "to biopsy"),
        (SUSPICIOUS, "not melanoma", None, {"action": "biopsy", "decision": "not melanoma"}, "kept"),
        (SUSPICIOUS, "not melanoma", "biopsy", {}, "kept"),
        (SUSPICIOUS, "not melanoma", None, {}, None),
        (SUSPICIOUS, "melanoma", "biopsy", {"action": "discharge"}, "from biopsy"),
        (BLAND, "melanoma", None, {"action": "follow up"}, "from biopsy"),
        (BLAND, "melanoma", None, {"action": "biopsy", "decision": "not melanoma"}, "kept"),
        (BLAND, "not melanoma", None, {"action": "biopsy"}, "kept"),
    ],
)
def test_what_counts_as_a_changed_decision(casebook, findings, call, with_call, afterwards, decision):
    casebook.set_mode("call first")
    number = casebook.save("A", findings, call, plan=Plan(with_call)).number
    assert standing_of(casebook.change_plan(number, **afterwards)).decision == decision


def test_a_simulated_clinic_that_verifies_only_what_worries_it(casebook):
    """Through a real casebook, against counts that are kept beside it with every truth."""
    casebook.set_mode("call first")
    rng, seen = np.random.default_rng(1), []
    for row in new_cases(120, seed=4).to_dict("records"):
        id, ill = row["lesion"], row["histology"] == "melanoma"
        findings = {name: row[name] for name in (*SUSPICIOUS, "patient") if pd.notna(row[name])}
        call = rng.random() < (0.6 if ill else 0.2)
        record = casebook.save(id, findings, "melanoma" if call else "not melanoma")
        flagged = record.seen.answer == "melanoma" and not record.seen.little_known
        biopsy = flagged if rng.random() < 0.7 else call
        action = "biopsy" if biopsy else "follow up" if rng.random() < 0.2 else "discharge"
        casebook.change_plan(record.number, action=action)
        if action != "discharge":
            basis = {"basis": "histology"} if biopsy or ill else {"months": 12}
            casebook.confirm(id, row["histology"], **basis)
        seen.append(
            {
                "ill": ill,
                "flagged": flagged,
                "call": call,
                "biopsy": biopsy,
                "followed": action == "follow up",
            }
        )
    visitor, truth = Visitor(casebook), truths(pd.DataFrame(seen))
    figures = counted_by(visitor).figures
    ours = figures.casewise
    assert ours.score.verified["found"] / ours.score.verified["ill"] > truth["sensitivity"] + 0.05
    ranges = {name: getattr(figures.changes if name in EFFECTS else ours, name) for name in truth}
    assert all(own.least - 1e-9 <= truth[name] <= own.most + 1e-9 for name, own in ranges.items())
    low, high = ours.sensitivity.in_hundred()
    fewest, most = figures.changes.counts(figures.changes.cancers_lost)
    assert fewest < most
    page, report = words(visitor.get("/track-record")), downloaded(visitor)
    assert f"{low:.0f} to {high:.0f}%" in page and f"Cancers lost {fewest} to {most}" in page
    assert f"range {low:.0f} to {high:.0f}%" in report and f"Cancers lost | {fewest} to {most}" in report


def test_nothing_on_the_page_moves_with_a_hidden_answer(original, tmp_path):
    def trial(name, findings):
        (tmp_path / name).mkdir()
        casebook = Casebook(shutil.copy(original.path, tmp_path / name))
        casebook.save("live", BLAND)
        casebook.set_mode("silent")
        for id in "ABCDEFGH":
            casebook.save(id, findings, "melanoma", plan=Plan("discharge"))
        for id in "ABCDEF":
            casebook.confirm(id, "melanoma")
        casebook.close("G", "left")
        return casebook, Visitor(casebook)

    (casebook, missing), (_, finding) = trial("bland", BLAND), trial("suspicious", SUSPICIOUS)
    assert words(missing.get("/track-record")) == words(finding.get("/track-record"))
    assert "8 consults have a hidden answer" in words(missing.get("/track-record"))
    assert downloaded(missing) == downloaded(finding) == report_of(track(casebook, tmp_path / "blind.docx"))
    assert run("track", casebook.path, "--out", tmp_path / "open.docx", "--unblind").exit_code == 0
    assert "cleared 6 and" in report_of(tmp_path / "open.docx")
    casebook.set_mode("call first")
    assert "It has missed 6 of 6" in words(missing.get("/track-record"))


def test_a_report_needs_a_shown_answer_and_a_word_files_name(casebook, tmp_path):
    with pytest.raises(InputError, match="No consult is saved"):
        track(casebook, tmp_path / "report.docx")
    casebook.set_mode("silent")
    casebook.save("A", BLAND)
    with pytest.raises(InputError, match="still hidden"):
        track(casebook, tmp_path / "report.docx")
    assert Visitor(casebook).get("/track-record.docx").status_code == 400
    with pytest.raises(InputError, match="must end in"):
        track(casebook, casebook.path, unblind=True)


def test_says_when_a_refit_is_due(casebook):
    visitor = Visitor(casebook)
    casebook.add(new_cases(11))
    assert "No refit is due" in words(visitor.get("/track-record"))
    casebook.add(new_cases(1, "M"))
    assert "A refit is due. The model has not learned from 12" in words(visitor.get("/track-record"))


def test_names_a_finding_that_has_drifted(casebook):
    for number in range(20):
        casebook.save_consult(f"N{number}", {"site": "face", "veil": ["absent", "present"][number % 4 == 0]})
    shown = words(Visitor(casebook).get("/track-record"))
    assert re.search(r"The latest 20 consults site is face \d+% 100% These", shown)


def test_drift_is_seldom_named_by_chance_and_a_real_one_is():
    def found(seed, change=lambda frame: frame):
        past, recent = lesions(seed, 300)[0], change(lesions(1000 + seed, 60)[0])
        return drifts(infer_table(past), infer_table(recent), AS_WRITTEN)

    assert sum(bool(found(seed)) for seed in range(40)) <= 1
    larger = found(0, lambda frame: frame.assign(diameter=np.round(frame.diameter * 1.6, 1)))
    assert [(drift.condition.split()[0], drift.now > drift.before) for drift in larger] == [
        ("diameter", True)
    ]


def test_the_lists_follow_every_change_and_read_only_what_changed(casebook, tmp_path):
    visitor, chance = Visitor(casebook), random.Random(0)
    visitor.save("first")
    earlier = shutil.copy(casebook.path, tmp_path / "earlier")

    def step(number):
        record = chance.choice(consults_in(casebook))
        if chance.random() < 0.4:
            casebook.save(f"N{number}", chance.choice([BLAND, SUSPICIOUS]), chance.choice(["melanoma", None]))
        elif record.confirmed and chance.random() < 0.5:
            within(casebook, reopen, record.number)
        elif record.confirmed:
            within(casebook, correct, record.number, {"histology": chance.choice(["melanoma", "nevus"])})
        elif record.was_a_case or record.id == "first" or chance.random() < 0.7:
            within(casebook, confirm, record.number, chance.choice(["melanoma", "nevus"]))
        else:
            within(casebook, discard, record.number)

    def agrees():
        assert visitor.app.extensions["served"].wordings().all == Casebook(casebook.path).outcomes()
        with ConsultIndex(casebook, track_record.lists_of).current() as afresh:
            return counted_by(visitor) == track_record.track_record(afresh)

    for number in range(60):
        step(number)
        assert agrees()
    assert counted_by(visitor).consults == len(consults_in(casebook)) > 10
    casebook.erase(consults_in(casebook)[0].id)
    assert agrees()
    bookmark = within(casebook, changed_since, None)[0]
    last = casebook.save("last", BLAND)
    assert within(casebook, changed_since, bookmark)[1] == {last.number}
    shutil.copy(earlier, casebook.path)
    assert counted_by(visitor).consults == 1


def test_the_model_page_and_the_report_of_an_export_give_the_basis_and_the_unverified(
    admin, staffed, tmp_path
):
    for number in range(12):
        staffed.save(id := f"N{number}", SUSPICIOUS if number < 3 else BLAND)
        if number < 3:
            staffed.confirm(id, "melanoma", basis="histology")
        elif number < 8:
            staffed.confirm(id, "nevus", months=12)
    staffed.save("awaited", SUSPICIOUS)
    staffed.refit(jobs=1)
    shown = words(admin.get("/model?compare=2"))
    assert "4 cleared lesions were never verified" in shown
    assert re.search(r"Histology 100% \(.{9,12}\) – Revision 2: Stable over follow-up – 100%", shown)

    staffed.export(tmp_path / "out")
    study = tmp_path / "out/study.toml"
    validation = validate(study, methods="lid", repeats=1, learning_curve=False, jobs=1)
    groups = validation.results["methods"]["lid"]["subgroups"]["basis"]
    assert {name: own["cases"] for name, own in groups.items()} == {
        "not stated": 120,
        "stable": 5,
        "histology": 3,
    }
    view = View(validation)
    n = view.tally(view.lead)
    assert (
        "5 more lesions with no verified outcome, and casewise had cleared 4 of those. Any may be a miss, "
        f"so among all lesions the sensitivity may be as low as {n['found'] / (n['ill'] + 5):.1%}"
    ) in in_summary(view)[0]
    assert quick_casebook(study).study.used_columns == staffed.study.used_columns
