"""`borrows`: what a unit answers with none, few and many cases of its own."""

import copy
import json
from dataclasses import replace
from tomllib import loads

import numpy as np
import pytest
from scipy.special import logit
from sklearn.metrics import roc_auc_score

from benchmarks.borrowing import trials
from benchmarks.safety import truths
from casewise.casebook.format.codec import pack, unpack
from casewise.cases.opinions import are_cleared
from casewise.errors import CasewiseWarning, InputError
from casewise.methods.precedent import PrecedentClassifier
from casewise.methods.precedent.borrowing.loan import read_lender
from casewise.methods.precedent.borrowing.threshold import LentThreshold, pooled_threshold
from casewise.reading.cohort import load_cohort
from tests.clinic import CHECKLIST, accounts
from tests.lending import borrower, cohort_of, findings_in_other_words, in_other_words, shared_text
from tests.support import STUDY, lesion_sheet, real_table

OWN, NEW = lesion_sheet(2, 400), lesion_sheet(3, 300)
NONE, TESTED = OWN[:0], cohort_of(NEW).cases
FEW = TESTED.table.take(np.arange(8))
FINDINGS = loads(STUDY)["findings"]
MATCHES = {"findings": {"rays": "streaks"}, "values": {"rays": {"ragged": "irregular"}}}


def risks(model, table=TESTED.table):
    return model.advise(table).probabilities[:, TESTED.positive]


def auroc(model):
    return roc_auc_score(TESTED.outcomes == TESTED.positive, risks(model))


def test_with_no_cases_a_unit_answers_as_its_lender_does():
    model, lender = borrower(NONE, shared_text()), read_lender(shared_text(), "").model
    np.testing.assert_allclose(risks(model), risks(lender), atol=1e-9)
    assert list(model.advise(TESTED.table).answers) == list(lender.advise(TESTED.table).answers)
    for ours, theirs in zip(model.diagnose(FEW), lender.diagnose(FEW), strict=True):
        assert not ours.precedents and {*ours.warning_signs} == {*theirs.warning_signs}
        assert ours.interval[0] < theirs.interval[0] and ours.interval[1] > theirs.interval[1]
        assert "borrowed from City Hospital (500 cases). No case of this unit" in " ".join(str(ours).split())


@pytest.mark.parametrize("outcomes", ["nevus", "melanoma", "nevus nevus nevus", "melanoma nevus"])
def test_any_first_cases_are_enough_and_are_the_precedents(outcomes):
    own = OWN[: len(outcomes.split())].assign(histology=outcomes.split())
    for diagnosis in borrower(own, shared_text()).diagnose(FEW):
        assert diagnosis.precedents and {one.id for one in diagnosis.precedents} <= {*own.lesion}
        assert f"own {len(own)} case" in diagnosis.to_dict()["borrowed"][0]
        assert not any("unlike any" in warning for warning in diagnosis.warnings)
        json.dumps(diagnosis.to_dict())


def test_the_evidence_is_one_entry_a_finding_and_adds_up_to_the_risk():
    model = borrower(OWN[:60], shared_text(), shared_text("Coast", 4))
    whole = [d for d in model.diagnose(TESTED.table.take(np.arange(20))) if not d.unassessed]
    assert len(whole) > 5 and all(sorted(e.finding for e in d.evidence) == sorted(FINDINGS) for d in whole)
    assert np.ptp([logit(d.risk) - sum(e.weight for e in d.evidence) for d in whole]) < 1e-6


def test_few_cases_correct_the_prevalence_and_hardly_the_weights():
    rare = OWN[OWN.histology == "nevus"][:30]
    before, after = (logit(risks(borrower(own, shared_text()))) for own in (NONE, rare))
    assert (after - before).mean() < -1.2 and np.corrcoef(before, after)[0, 1] > 0.97


def test_many_cases_correct_the_weights():
    swapped = {"veil": {"present": "absent", "absent": "present"}}

    def weight_of_a_veil(own):
        model = borrower(own.replace(swapped), shared_text())
        present, absent = (risks(model, FEW.with_value("veil", value)) for value in ("present", "absent"))
        return (logit(present) - logit(absent)).mean()

    assert weight_of_a_veil(NONE) > 1 and weight_of_a_veil(OWN[:10]) > 0 > -1 > weight_of_a_veil(OWN)


def test_a_finding_that_the_lender_lacks_is_learned_from_own_cases():
    findings = FINDINGS | {"call": "symbol"}
    model, tested = borrower(OWN[:150], shared_text(), findings=findings), cohort_of(NEW, findings=findings)
    excised, watched = (risks(model, tested.cases.table.with_value("call", v)) for v in ("excise", "watch"))
    assert (logit(excised) - logit(watched)).mean() > 1


def test_a_lender_that_does_not_fit_loses_its_weight_and_the_answer_says_so():
    with pytest.warns(CasewiseWarning, match="Upside Down does not fit"):
        model = borrower(OWN[:30], shared_text(), shared_text("Upside Down", outcomes="reversed"))
    assert model.lenders_weights()["1.json"] == 0 < 0.7 < model.lenders_weights()["0.json"]
    np.testing.assert_allclose(risks(model), risks(borrower(OWN[:30], shared_text())))
    assert "Upside Down does not fit" in model.diagnose(FEW)[0].to_dict()["borrowed"][1]


@pytest.mark.parametrize("outcomes", ["shuffled", "reversed"])
def test_without_a_lender_that_fits_it_is_plain_precedent(outcomes):
    with pytest.warns(CasewiseWarning, match="weight"):
        model = borrower(OWN[:200], shared_text(outcomes=outcomes))
    plain = borrower(OWN[:200])
    assert type(plain) is PrecedentClassifier
    np.testing.assert_array_equal(risks(model), risks(plain))
    assert accounts(unpack(pack(model)).diagnose(FEW)) == accounts(model.diagnose(FEW))


def test_a_shuffled_lender_that_claims_skill_costs_little():
    claiming = json.loads(shared_text(outcomes="shuffled")) | {"cautions": []}
    assert auroc(borrower(OWN[:200], json.dumps(claiming))) > auroc(borrower(OWN[:200])) - 0.01


def test_a_lender_without_skill_cannot_start_a_unit():
    with pytest.warns(CasewiseWarning), pytest.raises(InputError, match="nothing to answer by"):
        borrower(NONE, shared_text(outcomes="shuffled"))


def test_matched_words_answer_as_the_lenders_own():
    findings = findings_in_other_words()
    settings = {"matches": {"0.json": MATCHES}}
    model = borrower(in_other_words(OWN[:40]), shared_text(), settings=settings, findings=findings)
    table = cohort_of(in_other_words(NEW), findings=findings).cases.table
    np.testing.assert_allclose(risks(model, table), risks(borrower(OWN[:40], shared_text())), atol=1e-3)
    signs = [str(sign) for sign in model.warning_signs_]
    assert "rays = ragged" in signs and "irregular" not in model.alternatives_.values


def test_what_has_no_match_is_unassessed():
    blank = cohort_of(NEW.assign(veil=None, streaks=NEW.streaks.mask(NEW.streaks == "regular"))).cases.table
    matches = {"findings": {"veil": ""}, "values": {"streaks": {"regular": ""}}}
    model = borrower(NONE, shared_text(), settings={"matches": {"0.json": matches}})
    np.testing.assert_allclose(risks(model), risks(read_lender(shared_text(), "").model, blank), atol=1e-9)


@pytest.mark.parametrize(("size", "told"), [(0, "No past case has"), (12, "has no match for"), (200, None)])
def test_a_value_without_a_match_is_a_caution_until_own_cases_have_taught_it(size, told):
    matches = {"0.json": {"values": {"streaks": {"irregular": ""}}}}
    model = borrower(OWN[:size], shared_text(), settings={"matches": matches})
    [diagnosis] = model.verdicts(FEW.take(np.array([0])).with_value("streaks", "irregular"))
    assert [told in warning for warning in diagnosis.warnings if "'irregular'" in warning] == [True] * bool(
        told
    )


def cleared(model, table):
    return are_cleared(model.advise(table).answers, TESTED.positive)


@pytest.mark.parametrize("size", [0, 12])
def test_a_value_that_the_lender_withheld_clears_no_case_that_the_lender_would_not(size):
    renamed = {"streaks": {"irregular": "starburst"}}
    model, lender = borrower(OWN[:size].replace(renamed), shared_text()), read_lender(shared_text(), "").model
    rare, blank = (cohort_of(NEW.assign(streaks=value)).cases.table for value in ("starburst", None))
    assert (cleared(model, blank) & ~cleared(lender, rare)).sum() > 20
    assert cleared(model, rare).any() and not (cleared(model, rare) & ~cleared(lender, rare)).any()


def test_an_unmatched_value_that_the_study_calls_harmless_holds_no_case_back():
    findings = FINDINGS | {"streaks": {"kind": "symbol", "lowers": ["faint"]}}
    model = borrower(NONE, shared_text(), findings=findings)
    faint, blank = (cohort_of(NEW.assign(streaks=value)).cases.table for value in ("faint", None))
    assert list(cleared(model, faint)) == list(cleared(model, blank))


def test_an_unmatched_member_of_a_set_does_not_pass_for_absent():
    model = borrower(NONE, shared_text())
    usual = TESTED.table.with_value("cell form", ("roundish",))
    odd = TESTED.table.with_value("cell form", ("roundish", "starry"))
    assert cleared(model, odd).sum() < cleared(model, usual).sum() / 2


def test_an_unmatched_grade_clears_no_case_that_the_lenders_most_alarming_grade_would_not():
    name = next(finding.name for finding in TESTED.table.findings if finding.kind == "order")
    grades = TESTED.table[name].words
    model = borrower(
        NONE, shared_text(), settings={"matches": {"0.json": {"values": {name: {grades[-1]: ""}}}}}
    )
    worst = TESTED.table.with_value(name, grades[-1])
    assert not (cleared(model, worst) & ~cleared(read_lender(shared_text(), "").model, worst)).any()


def test_a_set_that_lacks_one_of_the_lenders_members_is_left_out():
    findings = FINDINGS | {"cell form": {"kind": "set", "values": ["roundish", "flat"]}}
    with pytest.warns(CasewiseWarning, match="no match here for 'cell form'"):
        model = borrower(NONE, shared_text(), findings=findings)
    [diagnosis] = model.diagnose(FEW.take(np.array([0])))
    assert "cell form" not in {evidence.finding for evidence in diagnosis.evidence}


def test_a_number_in_another_unit_is_left_out():
    document = json.loads(shared_text())
    document["form"]["findings"]["diameter"] = {"kind": "number", "unit": "mm"}
    findings = FINDINGS | {"diameter": {"kind": "number", "unit": "cm"}}
    with pytest.warns(CasewiseWarning, match="diameter is in cm here, and in mm for City Hospital"):
        model = borrower(NONE, json.dumps(document), findings=findings)
    small, large = (risks(model, FEW.with_value("diameter", size)) for size in (3.0, 12.0))
    np.testing.assert_array_equal(small, large)


OTHER_DISEASE = {"column": "histology", "name": "carcinoma", "positive": ["melanoma*"]}


@pytest.mark.parametrize(
    ("settings", "changes", "told"),
    [
        ({}, {"outcome": OTHER_DISEASE}, "model of 'melanoma', and these cases are about 'carcinoma'"),
        ({}, {"findings": {"call": "symbol"}}, "None of the findings"),
        ({}, {"findings": {"veil": {"values": ["0", "1"]}}}, "None of the findings"),
        ({"matches": {"0.json": {"findings": {"veil": "vail"}}}}, {}, "no 'vail'. Did you mean 'veil'"),
        ({"matches": {"0.json": {"findings": {"veil": "diameter"}}}}, {}, "another kind"),
        ({"matches": {"0.json": {"values": {"veil": {"absent": "no"}}}}}, {}, "has no 'no'"),
        ({"matches": {"0.json": {"value": {}}}}, {}, "cannot be read at 'value'"),
        ({"matches": {"1.json": {}}}, {}, "which is not borrowed"),
        ({"borrows": "0.json"}, {}, "list of files"),
        ({"borrows": ["0.json", "0.json"]}, {}, "borrowed already"),
        ({"confidence": 0.9}, {}, "cannot be guaranteed"),
    ],
)
def test_refusals_name_their_cause(settings, changes, told):
    with pytest.raises(InputError, match=told):
        borrower(NONE, shared_text(), settings=settings, **changes)


def test_another_name_for_the_disease_can_be_confirmed():
    settings = {"matches": {"0.json": {"outcome": "melanoma"}}}
    model = borrower(NONE, shared_text(), settings=settings, outcome=OTHER_DISEASE)
    assert model.diagnose(FEW)[0].positive == "carcinoma"


def test_a_checklist_counts_beside_a_lender():
    files, compare = {"0.json": shared_text(), "list.txt": CHECKLIST}, {"list": {"rules": "list.txt"}}
    cohort = cohort_of(OWN[:80], files, compare=compare)
    model = (
        borrower(OWN[:80], shared_text()).set_params(builds_on={"list": CHECKLIST}).fit_cases(cohort.cases)
    )
    assert any("list scores" in reason for reason in model.diagnose(FEW)[0].reasons) and auroc(model) > 0.85


def test_review_waits_for_enough_own_cases_before_it_promises_a_specificity():
    def statuses(own):
        model = borrower(own, shared_text(), settings={"review": 0.9})
        return {(d.status, d.answer) for d in model.explain(TESTED.table)}

    assert ("answered", "melanoma") in statuses(OWN[:100]) - statuses(OWN[:5])


def test_the_order_of_rows_and_of_lenders_changes_nothing():
    texts = shared_text(), shared_text("Coast", 4)
    one, other = borrower(OWN[:50], *texts), borrower(OWN[:50][::-1], *texts[::-1])
    np.testing.assert_allclose(risks(one), risks(other), atol=1e-6)
    assert list(one.advise(TESTED.table).answers) == list(other.advise(TESTED.table).answers)


@pytest.mark.parametrize("size", [0, 40])
def test_a_stored_or_copied_model_answers_the_same(size):
    model = borrower(OWN[:size], shared_text())
    before = accounts(model.diagnose(FEW))
    for again in (unpack(pack(model)), copy.deepcopy(model)):
        assert accounts(again.diagnose(FEW)) == before


LENT = LentThreshold(score=-2.0, missed=0.05, cancers=150, clears=np.array([True] * 4 + [False] * 6))
SCORES = np.array([-5.0, -4, -3, -2.5, -1, 0, 1, 2, 3, 4])


def test_the_threshold_is_the_lenders_until_own_cancers_fall_below_it():
    assert pooled_threshold(LENT, SCORES, np.array([1.0, 2, 3]), 0.95) == -2
    assert -3 < pooled_threshold(LENT, SCORES, np.array([-2.6, -2.7, 3]), 0.95) <= -2.6


def test_without_lent_cancers_the_threshold_is_the_units_own():
    cancers, lent = np.arange(39.0) / 10, replace(LENT, score=9.0, cancers=0)
    assert pooled_threshold(lent, SCORES, cancers, 0.95) == 0.1  # 2 of 40 gaps lie below it


def test_own_cases_keep_a_shifted_model_from_clearing_a_common_value():
    scores = np.repeat([-2.1, 0.5], [24, 6])  # the lenders clear neither value
    lent = replace(LENT, clears=np.zeros(30, dtype=bool))
    assert pooled_threshold(lent, scores, np.full(4, 0.4), 0.95) <= -2.1


@pytest.fixture(scope="module")
def generated_lenders():
    return trials.generated_lenders(truths.numbers, 4)


@pytest.mark.parametrize(("size", "aim"), [(0, 0.95), (30, 0.95), (0, 0.99)])
def test_the_sensitivity_and_the_interval_hold_in_units_that_differ(generated_lenders, size, aim):
    found = trials.promises(truths.numbers, generated_lenders, size, True, 12, sensitivity=aim)
    whole, cleared, _, _, with_one, with_three, covered = found
    assert min(whole, with_one, with_three) > aim - 0.012 and cleared > 0.05 and covered > 0.93


def test_thirty_cases_of_derm7pt_gain_from_a_lender_of_600():
    found = trials.one_table(load_cohort(real_table("derm7pt/study.toml")), 600, (30,), 1)
    [(sensitivity, specificity, area, _)], [alone] = found[30, "borrowing"], found[30, "alone"]
    assert sensitivity > 0.9 and specificity > 0.55 and area > max(0.89, alone[2])
