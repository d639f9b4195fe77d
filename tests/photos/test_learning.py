"""The photo's score in `precedent`, on made-up vectors whose truth is known."""

import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logit
from sklearn.metrics import roc_auc_score

from casewise import CasewiseWarning, PrecedentClassifier, make_method
from casewise.casebook.format.codec import pack, unpack
from casewise.cases.findings import Column, Finding
from casewise.cases.photos import Photos, looks
from casewise.methods.precedent.photo_score import Likeness, _Ridge, held_out_scores
from casewise.rules.conditions import Condition
from tests.photos.made_up import FINDINGS, WIDTH, cases_with_photos, showing, true_risk, vectors

pytestmark = pytest.mark.filterwarnings("ignore::casewise.CasewiseWarning")

PAST, NEW = cases_with_photos(0, 400), cases_with_photos(1, 1500)
ILL = NEW.outcomes == 1


def fitted(cases, **settings):
    return PrecedentClassifier(**settings).fit_cases(cases)


@pytest.fixture(scope="module")
def model():
    return fitted(PAST)


def risks(model, table):
    return model.assess(table).probabilities[:, 1]


def first(table, count):
    return table.take(np.arange(count))


def with_vectors(table, drawn, encoder="made up"):
    return table.with_photos(Photos.of(encoder, [*drawn]))


def test_held_out_scores_and_distances_equal_those_of_refits_without_each_patient():
    rng = np.random.default_rng(0)
    ill, patients = rng.random(40) < 0.4, rng.integers(0, 25, 40)
    drawn, target = vectors(rng, ill, 2), ill - ill.mean()
    ridge = _Ridge(drawn, patients)
    places = looks(drawn).astype(float) - ridge.centre
    scores, distances = [], []
    for place, patient in zip(places, patients, strict=True):
        others = patients != patient
        inverse = np.linalg.inv(places[others].T @ places[others] + 0.7 * np.eye(WIDTH))
        scores.append(place @ inverse @ places[others].T @ target[others])
        distances.append(place @ inverse @ place)
    assert ridge.fit(target, 0.7)[1] == pytest.approx(scores)
    assert ridge.held_out_leverages(0.7) == pytest.approx(distances)


def test_a_telling_photo_ranks_better_and_clears_more(model):
    bare = NEW.table.with_photos(None)
    assert model.photo_status == "counted"
    assert roc_auc_score(ILL, risks(model, NEW.table)) > roc_auc_score(ILL, risks(model, bare)) + 0.1
    with_it, without = ((model.assess(table).answers[~ILL] == 0).mean() for table in (NEW.table, bare))
    assert with_it > without + 0.2


@pytest.mark.parametrize("settings", [{}, {"sensitivity": 0.8, "confidence": 0.8}, {"sensitivity": None}])
def test_without_a_photo_the_answer_is_that_of_a_model_that_never_saw_one(settings):
    model, blind = fitted(PAST, **settings), fitted(PAST.with_photos(None), **settings)
    mixed = first(cases_with_photos(2, 20, shares=(0.5, 0.5)).table, 12)
    pairs = zip(model.diagnose(mixed), blind.diagnose(mixed), mixed.photos.known, strict=True)
    for own, other, has_photo in pairs:
        assert other.photo is None
        if has_photo:
            assert own.photo.risk_without == pytest.approx(other.risk) != own.risk
            assert own.photo.cleared_without == other.cleared
        else:
            assert own.photo.status == "absent"
            assert (own.answer, own.threshold) == (other.answer, pytest.approx(other.threshold))
            assert [own.risk, *own.interval] == pytest.approx([other.risk, *other.interval])


@pytest.mark.parametrize("shares", [(1, 1), (0.3, 0.9)])
def test_the_aim_and_the_interval_hold_with_a_photo_on_whole_and_partial_forms(shares):
    """The rule of clearing, and its ceiling at a higher aim, would hide a threshold that was set too high."""
    found, covered, errors = {}, [], []
    for seed in range(20):
        model = fitted(cases_with_photos(100 + seed, 400, shares=shares), sensitivity=0.85)
        new = cases_with_photos(200 + seed, 600)
        assert model.photo_status == "counted"
        for names in (FINDINGS, FINDINGS[:2], FINDINGS[:1]):
            answers = model.own_opinions(showing(new.table, names)).answers
            found.setdefault(names, []).append((answers[new.outcomes == 1] == 1).mean())
        # The score is normal within each class, so its likelihood ratio is known.
        weights, asked = model.photo_.reader.weights, first(new.table, 30)
        shift, variance = weights[0] * 1.8 / 4, weights @ weights / 16
        truths = true_risk(asked, (looks(asked.photos.vectors[:30]) @ weights - shift / 2) * shift / variance)
        for diagnosis, truth in zip(model.explain(asked), truths, strict=True):
            if diagnosis.photo.status == "counted":
                covered.append(diagnosis.interval[0] <= truth <= diagnosis.interval[1])
                errors.append(diagnosis.risk - truth)
    assert 0.83 < np.mean(found[FINDINGS]) < 0.88
    assert min(map(np.mean, found.values())) > 0.83
    assert np.mean(covered) > 0.93
    assert abs(np.mean(errors)) < 0.015


def test_a_guarantee_holds_with_a_photo():
    kept = []
    for seed in range(30):
        model = fitted(cases_with_photos(300 + seed, 400), sensitivity=0.8, confidence=0.9)
        assert model.photo_status == "counted"
        kept.append((model.own_opinions(NEW.table).answers[ILL] == 1).mean() >= 0.8)
    assert np.mean(kept) >= 0.85


def test_a_guarantee_that_the_photographed_cases_cannot_give_leaves_photos_out():
    past = cases_with_photos(0, 500, shares=(0.4, 0.4))
    assert fitted(past, sensitivity=0.9).photo_status == "counted"
    assert fitted(past, sensitivity=0.9, confidence=0.95).photo_status == "too few"


def test_an_entry_of_must_find_needs_photos_of_its_own():
    rare = (PAST.outcomes == 1) & (np.arange(len(PAST)) % 3 == 0)
    codes = (PAST.outcomes + rare).astype(np.int32)
    written = Column(Finding("histology"), codes, ("benign", "carcinoma", "melanoma"))
    past = replace(PAST, diagnoses=written, must_find={"melanoma": ("melanoma",)})
    assert fitted(past).photo_status == "counted"
    photos = replace(past.table.photos, rows=np.where(rare, -1, past.table.photos.rows))
    assert fitted(past.with_photos(photos)).photo_status == "too few"


def with_unseen_melanomas(seed, size):
    """A quarter of the cancers are melanomas, whose photos look benign."""
    cases, rng = cases_with_photos(seed, size), np.random.default_rng([seed, 2])
    codes = (cases.outcomes * (1 + (rng.random(size) < 0.25))).astype(np.int32)
    written = Column(Finding("histology"), codes, ("benign", "carcinoma", "melanoma"))
    return replace(cases, table=with_vectors(cases.table, vectors(rng, codes == 1, 2.5)), diagnoses=written)


def test_photos_do_not_move_the_misses_onto_a_cancer_that_they_cannot_see():
    new = with_unseen_melanomas(1, 6000)
    melanomas, found = new.table.take(np.flatnonzero(new.diagnoses.data == 2)), []
    for seed in range(10, 40):
        past = with_unseen_melanomas(seed, 600)
        model, unaware = (fitted(own, sensitivity=0.85) for own in (past, replace(past, diagnoses=None)))
        assert model.photo_status == "counted"
        asked = ((model, melanomas.with_photos(None)), (model, melanomas), (unaware, melanomas))
        found.append([(own.own_opinions(table).answers == 1).mean() for own, table in asked])
    alone, with_photo, by_one_threshold = np.mean(found, axis=0)
    assert with_photo > min(alone, 0.85) - 0.03 and by_one_threshold < alone - 0.2


@pytest.mark.parametrize("shares", [(1, 1), (0.25, 1), (1, 0.3)])
def test_photos_that_say_nothing_do_not_count_whoever_has_one(shares):
    statuses = [fitted(cases_with_photos(seed, 300, 0, shares)).photo_status for seed in range(20)]
    assert set(statuses) == {"no gain"}


def test_photos_of_the_cancers_alone_teach_nothing():
    model = fitted(cases_with_photos(0, 400, shares=(0, 1)))
    assert model.photo_status == "too few"
    assert np.array_equal(risks(model, NEW.table), risks(model, NEW.table.with_photos(None)))
    assert "too few past cases have one" in str(model.diagnose(first(NEW.table, 1))[0])


def test_a_patients_other_photos_are_no_evidence_of_skill():
    """Each patient's three photos are nearly one, and say nothing of anyone else."""
    rng, patients = np.random.default_rng(0), np.arange(240) // 3
    past = cases_with_photos(0, 80).take(patients)
    drawn = rng.normal(size=(80, 121))[patients] + 0.05 * rng.normal(size=(240, 121))
    past = replace(past, table=with_vectors(past.table, drawn / 11))
    assert fitted(past).photo_status == "counted"
    assert fitted(replace(past, patients=patients)).photo_status == "no gain"
    ill = past.outcomes == 1
    assert roc_auc_score(ill, held_out_scores(past.table.photos.vectors, ill, patients)) < 0.65


def test_held_out_photos_are_not_in_the_model():
    assert len(fitted(PAST.take(np.arange(300))).cases_.table.photos.vectors) == 300


@pytest.mark.parametrize(("entry", "moved"), [(3, 3.0), (WIDTH, -2.0)], ids=["strange", "blurred"])
def test_a_photo_unlike_those_on_file_counts_as_not_assessed(model, entry, moved):
    asked = first(NEW.table, 3)
    drawn = asked.photos.vectors[:3].copy()
    drawn[:, entry] += moved
    odd, bare = model.diagnose(with_vectors(asked, drawn)), model.diagnose(asked.with_photos(None))
    for own, other in zip(odd, bare, strict=True):
        assert (own.photo.status, own.photo.look_alike, own.risk) == ("unlike", (), other.risk)
        assert "unlike-photo" in [caution.code for caution in own.cautions]


def test_few_ordinary_photos_are_unlike_and_odd_ones_on_file_do_not_make_others_usual(model):
    assert model.photo_statuses(NEW.table).count("unlike") < 0.03 * len(NEW)
    drawn = PAST.table.photos.vectors.copy()
    drawn[:8, -1] -= 3
    likeness, usual = Likeness.fit(drawn, None)
    assert not usual[:8].any() and not likeness.admits(drawn[:8]).any()


def test_another_encoders_vectors_are_not_read(model):
    asked = with_vectors(first(NEW.table, 1), np.ones((1, 5)), "another")
    (diagnosis,) = model.diagnose(asked)
    assert diagnosis.photo.status == "other encoder"
    assert diagnosis.risk == risks(model, asked.with_photos(None))[0]


def test_a_photo_alone_clears_nobody(model):
    (nothing,) = model.diagnose(showing(first(NEW.table, 1), ()))
    assert (nothing.status, nothing.photo.status, nothing.risk) == ("no opinion", "alone", None)
    little = showing(NEW.table, ["b"])
    advice, bare = model.advise(little), model.advise(little.with_photos(None))
    assert (advice.objections == "photo").sum() > 100
    assert not ((advice.answers == 0) & (bare.answers != 0)).any()
    assert ((advice.answers == 1) & (bare.answers == 0)).any()  # it may still raise the alarm
    (held_back,) = model.diagnose(little.take(np.flatnonzero(advice.objections == "photo")[:1]))
    assert "a photo is not enough to clear the case" in str(held_back)


def test_a_photo_does_not_make_up_for_findings_without_skill():
    rng = np.random.default_rng(0)
    noise = PAST.table.with_columns(
        replace(column, data=rng.permutation(column.data)) for column in PAST.table
    )
    assert not (fitted(replace(PAST, table=noise)).advise(NEW.table).answers == 0).any()


def test_photos_that_give_the_outcome_away_clear_no_case_that_the_findings_would_not(model):
    """On file every cancer has a mark. In the clinic nobody has, so every photo looks benign."""
    with pytest.warns(CasewiseWarning, match="almost perfectly"):
        fooled = fitted(cases_with_photos(0, 400, signal=6))
    unmarked = cases_with_photos(1, 1500, signal=0).table
    assert (fooled.own_opinions(unmarked).answers[ILL] == 1).mean() < 0.2
    assert (fooled.advise(unmarked).answers[ILL] == 1).mean() > 0.93
    for own, is_told in ((fooled, True), (model, False)):
        (diagnosis,) = own.diagnose(first(unmarked, 1))
        assert ("photos-too-telling" in [caution.code for caution in diagnosis.cautions]) == is_told


def with_ulcer(cases, seed):
    shown = np.random.default_rng([seed, 1]).random(len(cases)) < np.where(cases.outcomes, 0.4, 0.12)
    ulcer = Column(Finding("ulcer", raises=("yes",)), shown.astype(np.int32), ("no", "yes"))
    return replace(cases, table=cases.table.with_columns((*cases.table, ulcer)))


def test_a_photo_never_clears_a_case_with_a_warning_sign():
    model, asked = fitted(with_ulcer(PAST, 0)), with_ulcer(NEW, 1).table
    signed = Condition("ulcer", "=", "yes").holds(asked)
    advice, bare = model.advise(asked), model.advise(asked.with_photos(None))
    by_photo = (advice.answers == 0) & (bare.answers != 0)
    assert by_photo[~signed].any() and not by_photo[signed].any()
    (held_back,) = model.diagnose(asked.take(np.flatnonzero(signed & (advice.objections == "photo"))[:1]))
    assert "a photo cannot outweigh a warning sign" in str(held_back)
    assert "ulcer is yes" in held_back.warnings[0]
    # Nor does noting the sign ever get a case cleared, or lower its risk.
    noted, unassessed = (
        asked.with_value("ulcer", "yes"),
        asked.with_column(asked["ulcer"].take(np.arange(len(asked)))),
    )
    unassessed["ulcer"].data[:] = -1
    after, before = model.advise(noted), model.advise(unassessed)
    assert not ((after.answers == 0) & (before.answers != 0)).any()
    assert (after.probabilities[:, 1] >= before.probabilities[:, 1] - 1e-9).all()


def test_the_account_adds_up_and_names_the_nearest_photos(model):
    asked = first(NEW.table, 5)
    diagnoses = model.diagnose(asked)
    rests = [logit(d.risk) - d.photo.weight - sum(entry.weight for entry in d.evidence) for d in diagnoses]
    assert np.ptp(rests) < 1e-6
    assert {entry.finding for entry in diagnoses[0].evidence} == set(FINDINGS)
    cosines = looks(PAST.table.photos.vectors) @ looks(asked.photos.vectors)[0]
    nearest = PAST.table.ids[np.argsort(-cosines)[:6]].tolist()
    told = json.loads(json.dumps(diagnoses[0].to_dict()))["photo"]
    assert [past["id"] for past in told["look_alike"]] == nearest
    assert told["risk_without"] == risks(model, asked.with_photos(None))[0]
    assert "with the photo, and" in str(diagnoses[0]) and nearest[0] in str(diagnoses[0])
    bare = model.diagnose(asked.with_photos(None))[0]
    assert diagnoses[0].restated(0.02).photo.risk_without == pytest.approx(bare.restated(0.02).risk)


def test_a_reversal_keeps_the_photo(model):
    asked = first(NEW.table, 20)
    changes = [(row, change) for row, own in enumerate(model.diagnose(asked)) for change in own.reversals]
    assert changes
    for row, change in changes:
        changed = asked.take(np.array([row])).with_value(change.finding, change.value)
        assert change.risk == pytest.approx(risks(model, changed)[0])


@pytest.mark.parametrize("settings", [{}, {"sensitivity": 0.8, "confidence": 0.8, "review": 0.9}])
def test_a_stored_model_answers_the_same(settings):
    model, asked = fitted(PAST, **settings), showing(first(NEW.table, 4), FINDINGS[:3])
    before, after = ([d.to_dict() for d in own.diagnose(asked)] for own in (model, unpack(pack(model))))
    assert before == after and before[0]["photo"]["status"] == "counted"


def test_the_order_of_rows_changes_nothing(model):
    shuffled = fitted(PAST.take(np.random.default_rng(0).permutation(len(PAST))))
    assert risks(shuffled, NEW.table) == pytest.approx(risks(model, NEW.table))


def test_a_large_table_in_which_few_cases_have_photos():
    model = fitted(cases_with_photos(0, 9000, shares=(0.05, 0.05)), sensitivity=0.9)
    for names in (FINDINGS, FINDINGS[:2]):
        asked = showing(NEW.table, names)
        assert (model.assess(asked).answers[ILL] == 1).mean() > 0.86
        assert roc_auc_score(ILL, risks(model, asked)) > 0.88


@pytest.mark.parametrize("name", ["logistic", "bagging:precedent"])
def test_other_methods_and_their_members_never_see_photos(name):
    model, asked = make_method(name).fit_cases(PAST.take(np.arange(150))), first(NEW.table, 3)
    assert model.cases_.table.photos is None
    assert np.array_equal(risks(model, asked), risks(model, asked.with_photos(None)))
    assert model.diagnose(asked)[0].photo is None
