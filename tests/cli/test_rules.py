import json
import re
import shutil

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from casewise import InputError, LazyTheoryClassifier, find_rules, make_method, score_rules
from casewise.api import rules as api
from casewise.reading.study import read_study
from casewise.reading.study_files import OpenStudy, StudyFiles
from casewise.report.rules.files import write_found
from casewise.report.rules.listing import in_one_cell
from casewise.rules.rule_file import parse_rules
from casewise.validation.splits.plan import SplitPlan, make_splits
from tests.support import STUDY, lesion_sheet, run, write_study

MARKUP = "<b id=x>=1+1</b>"
CHECKLIST = (
    "2 points if veil = present\n1 point if atypia >= mild\nif score >= 2 then melanoma\nelse not melanoma"
)


@pytest.fixture(scope="module", autouse=True)
def _few_splits():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(api, "PAPERS_SPLITS", 4)
        yield


@pytest.fixture(scope="module")
def found(tmp_path_factory, _few_splits):
    study = write_study(tmp_path_factory.mktemp("unit"), n=150)
    lesion_sheet(0, 150).replace({"irregular": MARKUP}).to_csv(study.with_name("lesions.csv"), index=False)
    return find_rules(study, out=study.with_name("out"), repeats=1, jobs=1)


@pytest.fixture
def unit(found):
    return found.cohort.files.folder


@pytest.mark.parametrize(
    ("file", "method"), [("rules.txt", "compact"), ("theory.txt", "theory"), ("card.txt", "points")]
)
def test_the_rule_files_give_the_models_answers(found, unit, file, method):
    cases = found.cohort.cases
    expected = make_method(method).fit_cases(cases).assess(cases.table).answers
    assert list(
        parse_rules((unit / "out" / file).read_text(encoding="utf-8"), cases, file).judge(cases.table).answers
    ) == list(expected)
    result = run("rules", unit / "study.toml", "--test", unit / "out" / file)
    assert result.exit_code == 0
    assert "found in lesions.csv, so the figures are not held out" in result.stdout


def test_every_count_can_be_recounted(found, unit):
    cases, rows = found.cohort.cases, pd.read_csv(unit / "out" / "rules.csv", keep_default_na=False)
    truth = np.array(cases.classes)[cases.outcomes]
    assert {name[0] for name in rows["name"]} == {"C", "e", "T"}
    for row in rows[rows["name"] != "else"].to_dict("records"):
        met = parse_rules(row["rule"], cases, "").rules[0].covers(cases.table)
        for side, mask in (("for", truth == row["class"]), ("against", truth != row["class"])):
            assert row[side] == (met & mask).sum()
            assert row[f"ids_{side}"] == "; ".join(cases.table.ids[met & mask])
        assert row["precision_low"] < row["precision"] == pytest.approx(row["for"] / met.sum())


def test_recurrence_and_held_out_counts_come_from_the_folds(found):
    cases = found.cohort.cases
    splits = make_splits(cases, SplitPlan(repeats=1).settled(cases, ""))
    refitted = [
        LazyTheoryClassifier().fit_cases(cases.take(np.flatnonzero(s.training))).rules_ for s in splits
    ]
    listed = zip(found.theory.book.rules, found.theory.entries, strict=True)
    without_numbers = [(rule, entry) for rule, entry in listed if "diameter" not in str(rule)]
    assert without_numbers
    for rule, entry in without_numbers:
        again = [split for split, rules in zip(splits, refitted, strict=True) if rule in rules]
        assert entry.recurrence == len(again) / len(splits)
        assert sum(entry.held_out) == sum(rule.covers(cases.table)[split.held_out].sum() for split in again)


def test_the_cards_recurrence_and_figures_by_size_come_from_the_folds(found):
    cases, card = found.cohort.cases, found.card
    used = [
        {item.conditions[0].finding for item in model.items_}
        for split in make_splits(cases, SplitPlan(repeats=1).settled(cases, ""))
        for model in [make_method("points").fit_cases(cases.take(np.flatnonzero(split.training)))]
    ]
    expected = [np.mean([item.conditions[0].finding in own for own in used]) for item in card.model.items_]
    assert list(card.survey.finding_recurs) == expected
    assert (card.survey.item_recurs <= card.survey.finding_recurs).all()
    shortest, *_, longest = card.survey.sizes
    validated = found.held_out["methods"]["points"]["auroc"]["value"]
    assert shortest.auroc < longest.auroc == pytest.approx(validated, abs=0.015)


def test_the_experiment_sets_the_theories_beside_the_tree(found):
    assert list(found.experiment["methods"]) == ["theory", "c45", "combined theory"]
    assert found.experiment["settings"]["protocol"] == "splits"


def test_a_second_run_keeps_an_edited_file(found, tmp_path):
    write_found(found, tmp_path)
    edited = "if veil = present then melanoma\n" + (tmp_path / "rules.txt").read_text()
    (tmp_path / "rules.txt").write_text(edited)
    with pytest.warns(UserWarning, match="kept as rules-edited-1.txt"):
        write_found(found, tmp_path)
    assert [path.read_text() for path in tmp_path.glob("*edited*")] == [edited]


def test_an_edited_card_gets_a_new_pocket_card_and_its_figures_before_and_after(found, unit, tmp_path):
    write_found(found, tmp_path)
    file, page, cutoff = tmp_path / "card.txt", tmp_path / "card.html", found.card.model.cutoff_
    learned, as_found = page.read_text(), file.read_text()
    assert score_rules(unit / "study.toml", file, out=tmp_path).before is None and page.read_text() == learned

    file.write_text(as_found.replace(f"score >= {cutoff} ", f"score >= {cutoff + 3} "))
    result = run("rules", unit / "study.toml", "--test", file)
    assert f"at least {cutoff + 3}:" in page.read_text() and "had not seen" not in page.read_text()
    cases = found.cohort.cases
    missed = [
        ((book.judge(cases.table).answers == 1 - cases.positive) & (cases.outcomes == cases.positive)).sum()
        for book in (found.card.model.book, parse_rules(file.read_text(), cases, ""))
    ]
    assert missed[0] < missed[1]
    shown = rf"Before.*? {missed[0]} of .*After.*? {missed[1]} of .*Change +\+{missed[1] - missed[0]} "
    assert re.search(shown, result.stdout, re.S)

    copy = shutil.move(file, tmp_path / "mine.txt")  # a renamed copy leaves card.txt's own card alone
    file.write_text(as_found)
    assert run("rules", unit / "study.toml", "--test", file).exit_code == 0
    assert score_rules(unit / "study.toml", copy, out=tmp_path).before.tally["missed"] == missed[0]
    assert f"at least {cutoff}:" in page.read_text()
    assert f"at least {cutoff + 3}:" in (tmp_path / "test-card.html").read_text()


def test_a_finding_that_gives_the_outcome_away_gets_on_no_card_unless_it_is_kept(tmp_path):
    study, sheet = write_study(tmp_path, n=120), lesion_sheet(0, 120)
    sheet.assign(management=np.where(sheet.histology == "melanoma", "excision", "follow up")).to_csv(
        tmp_path / "lesions.csv", index=False
    )
    study.write_text(study.read_text().replace("[findings]\n", '[findings]\nmanagement = "symbol"\n'))
    quick = ("rules", study, "--out", tmp_path, "--repeats", 1, "--jobs", 1)
    assert "--keep management" in run(*quick).stderr
    assert not any(
        "management" in (tmp_path / name).read_text() for name in ("card.html", "card.txt", "rules.csv")
    )
    page = (tmp_path / "rules.html").read_text()
    assert "left out of the card and the rules" in page and "--keep" not in page

    assert "may flatter" in run(*quick, "--keep", "management").stderr
    assert "may flatter" in run("rules", study, "--test", tmp_path / "card.txt", "--out", tmp_path).stderr
    assert all(
        "may flatter" in (tmp_path / name).read_text() for name in ("card.html", "card.txt", "test.html")
    )
    assert "Did you mean 'management'" in run(*quick, "--keep", "managment").stderr


def test_a_score_may_send_cases_for_review(tmp_path):
    card = "2 points if veil = present\n1 point if site = face\nif score >= 2 then melanoma\n"
    card += 'if score >= 1 then review\notherwise "not melanoma"\n'
    answers = score_rules(write_study(tmp_path), card, out=tmp_path).answers
    assert list(answers.status == "review") == list((answers.score_low == 1) & (answers.score_high == 1))
    assert "review" in set(answers.status)
    assert "If the score is at least 1: review." in (tmp_path / "card.html").read_text()


def test_a_checklist_is_scored_and_serves_as_a_comparator(tmp_path):
    study = write_study(tmp_path, more='[compare.ours]\nrules = "ours.txt"\n')
    (tmp_path / "ours.txt").write_text(CHECKLIST)
    assert run("rules", study, "--test", tmp_path / "ours.txt", "--out", tmp_path).exit_code == 0
    answers, sheet = pd.read_csv(tmp_path / "test-answers.csv"), lesion_sheet(0)
    assert list(answers.answer == "melanoma") == list(sheet.veil == "present")
    assert list(answers.status == "undecided") == list(sheet.veil.isna())
    assert list(answers.score_high - answers.score_low) == list(2 * sheet.veil.isna() + sheet.atypia.isna())

    sensitivity = score_rules(study, tmp_path / "ours.txt").figures["sensitivity"]["value"]
    assert sensitivity == (sheet.veil[sheet.histology == "melanoma"] == "present").mean()
    run("validate", study, "--method", "knn", "--repeats", 1, "--jobs", 1, "--out", tmp_path)
    results = json.loads((tmp_path / "results.json").read_text())
    assert results["comparators"]["ours"]["sensitivity"]["value"] == pytest.approx(sensitivity)


def test_a_study_a_table_and_rules_are_taken_as_values(tmp_path):
    file = write_study(tmp_path)
    (tmp_path / "ours.txt").write_text(CHECKLIST, encoding="utf-8-sig")
    expected, study = score_rules(file, tmp_path / "ours.txt").answers, read_study(file)
    in_hand = OpenStudy(study, StudyFiles(texts={"ours.txt": CHECKLIST}))
    for scored in (
        score_rules(study, CHECKLIST, lesion_sheet(0)),
        score_rules(in_hand, "ours.txt", lesion_sheet(0)),
    ):
        pd.testing.assert_frame_equal(scored.answers, expected)


@pytest.mark.parametrize("line", ["if veil = presnt then melanoma", "if veil = = then"])
def test_a_fault_has_its_line_as_data(unit, line):
    with pytest.raises(InputError) as refusal:
        score_rules(unit / "study.toml", f"# ours\n\n{line}")
    assert refusal.value.notices[0].place.line == 3


def test_rules_are_scored_on_a_table_that_lacks_some_of_their_values(unit):
    other = lesion_sheet(5).query("histology == 'nevus' and streaks == 'absent'")
    scored = score_rules(unit / "study.toml", unit / "out" / "theory.txt", other)
    assert (scored.found_here, scored.figures["sensitivity"], len(scored.answers)) == (
        False,
        None,
        len(other),
    )


def test_codes_in_another_table_have_the_labels_of_the_studys_own(tmp_path):
    coded = pd.DataFrame({"veil": ["present", "absent"] * 10, "dx": [2, 1] * 10})
    labels = {"dx": {1: "nevus", 2: "melanoma"}}
    pyreadstat.write_sav(coded, str(tmp_path / "own.sav"), variable_value_labels=labels)
    (tmp_path / "study.toml").write_text(
        'table = "own.sav"\n[outcome]\ncolumn = "dx"\npositive = ["melanoma"]\n[findings]\nveil = "symbol"\n'
    )
    scored = score_rules(tmp_path / "study.toml", "if veil = present then melanoma\n", coded[:6])
    assert list(scored.answers.truth == "melanoma") == [True, False] * 3


def test_without_a_positive_class_the_rules_are_the_full_theory(tmp_path):
    study = write_study(tmp_path, n=80)
    study.write_text(
        STUDY.partition("[compare")[0].replace('name = "melanoma"\npositive = ["melanoma*"]', "")
    )
    assert run("rules", study, "--out", tmp_path, "--repeats", 1, "--jobs", 1).exit_code == 0
    assert (tmp_path / "rules.txt").read_text() == (tmp_path / "theory.txt").read_text()
    assert run("rules", study, "--test", tmp_path / "rules.txt", "--out", tmp_path).exit_code == 0
    assert "needs a positive class" in run("rules", study, "--out", tmp_path, "--sensitivity", 0.9).stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [("\nif veil = presnt then melanoma", "line 2: 'presnt'"), (None, "There is no file")],
)
def test_a_faulty_rule_file_is_refused_and_nothing_is_written(unit, tmp_path, text, message):
    if text:
        (tmp_path / "ours.txt").write_text(text)
    result = run("rules", unit / "study.toml", "--test", tmp_path / "ours.txt", "--out", tmp_path / "out")
    assert (result.exit_code, message in result.stderr, (tmp_path / "out").exists()) == (2, True, False)


def test_ids_that_a_cell_cannot_hold_are_counted():
    *kept, rest = in_one_cell(["lesion"] * 5000).split("; ")
    assert rest == f"and {5000 - len(kept)} more"
    assert 4000 < len(kept) < 32_767 / len("lesion; ")


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
def test_the_page_sorts_and_filters_and_keeps_text_as_text(found, unit):
    entries = found.theory.entries
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto((unit / "out" / "rules.html").as_uri())
        theory = page.locator(".rules").last
        names = theory.locator("tbody tr:visible summary b")
        assert MARKUP in theory.inner_text()
        assert page.locator("#x").count() == 0

        theory.get_by_role("button", name="Recurs").click()
        assert names.all_inner_texts() == [e.name for e in sorted(entries, key=lambda e: -e.recurrence)]

        case = entries[0].support.cases_for[0]
        page.get_by_label("Covers the case").last.fill(found.cohort.cases.table.ids[case])
        covering = {entry.name for entry in entries if case in entry.support.covered}
        assert set(names.all_inner_texts()) == covering
