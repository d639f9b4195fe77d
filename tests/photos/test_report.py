"""What the report says of photos, and pictures that are filed twice."""

from dataclasses import replace

import numpy as np
import pytest

from casewise.cases.findings import Column, Finding
from casewise.cases.photos import Photos
from casewise.cases.twins import picture_numbers
from casewise.errors import collected_notices
from casewise.methods.precedent import PrecedentClassifier
from casewise.reading.cohort import cohort_from
from casewise.reading.study import parse_study
from casewise.report.document.blocks import Paragraph, Table, flattened, plain
from casewise.report.validation.page import analysis, report
from casewise.report.validation.view import View
from casewise.validation.photos import _told_apart, photo_doubts
from casewise.validation.run import cross_validate, validate_frozen
from casewise.validation.splits.plan import SplitPlan, make_splits
from tests.photos.made_up import cases_with_photos

STUDY = parse_study(
    'id = "id"\nsubgroups = ["sex"]\noutcome = { column = "histology", positive = ["cancer"] }\n'
    'findings = { a = "number", b = "number", c = "number", d = "number" }'
)
QUICKLY = SplitPlan(folds=3, repeats=1, learning_curve=False)


def cohort_of(cases, **changes):
    sexes = np.resize(["female", "male"], len(cases))
    frame = cases.table.to_frame().assign(histology=np.array(cases.classes)[cases.outcomes], sex=sexes)
    cohort = cohort_from(STUDY, frame.rename_axis("id").reset_index())
    return replace(cohort, cases=cohort.cases.with_photos(cases.table.photos), **changes)


def with_vectors(cases, vectors):
    return replace(cases, table=cases.table.with_photos(Photos.of("made up", vectors)))


def centres_of(is_north):
    return Column(Finding("hospital", "symbol"), is_north.astype(np.int32), ("South", "North"))


def validated(cohort):
    with collected_notices():
        return cross_validate(cohort, {"precedent": PrecedentClassifier()}, QUICKLY)


def words(validation):
    view = View(validation)
    blocks = [*flattened(report(view, analysis(view)).blocks)]
    cells = (cell for own in blocks if isinstance(own, Table) for row in own.rows for cell in row.cells)
    return " ".join(map(plain, (*(own.text for own in blocks if isinstance(own, Paragraph)), *cells)))


def filed_twice(cases, count, rng):
    """The first `count` pictures again under the last cases, as if saved at another quality."""
    vectors = cases.table.photos.vectors.copy()
    vectors[-count:] = vectors[:count] + rng.normal(scale=0.05, size=vectors[:count].shape)
    return with_vectors(cases, vectors)


def test_a_picture_filed_twice_is_never_on_both_sides_of_a_split():
    cases = cohort_of(filed_twice(cases_with_photos(0, 200), 30, np.random.default_rng(0))).cases
    for split in make_splits(cases, SplitPlan(folds=5, repeats=2)):
        assert (split.held_out[:30] == split.held_out[-30:]).all()
    assert len(np.unique(cases.patients)) >= 168


def test_a_shared_picture_joins_whole_patients_and_a_missing_one_joins_nobody():
    cases = cases_with_photos(1, 60)
    vectors = [*np.random.default_rng(1).normal(size=(60, 100))]
    vectors[2], vectors[10:20] = vectors[0], [None] * 10
    joined = replace(cases, patients=np.arange(60) // 2).with_photos(Photos.of("made up", vectors)).patients
    assert len({*joined[:4]}) == 1 and len({*joined}) == 29


@pytest.mark.parametrize("pictures", [0, 1, 2])
def test_a_few_different_pictures_are_no_twins(pictures):
    vectors = [*cases_with_photos(2, 3).table.photos.vectors[:pictures], None, None]
    assert len({*picture_numbers(Photos.of("made up", vectors))}) == len(vectors)


def test_the_report_gives_the_gain_by_subgroup_and_centre_and_lists_twins():
    cases = filed_twice(cases_with_photos(3, 300), 1, np.random.default_rng(0))
    validation = validated(cohort_of(cases, centres=centres_of(np.arange(300) < 150)))
    photos, lines = validation.results["photos"], validation.predictions
    found = lines[lines["truth"] == "cancer"]
    assert photos["without_photo"]["sensitivity"]["value"] == (found.answer_without_photo == "cancer").mean()
    assert photos["gain"]["auroc"]["low"] > 0 and ["3-0", "3-299"] in photos["twins"]
    sizes = {name: [own["cases"] for own in groups.values()] for name, groups in photos["subgroups"].items()}
    assert sizes == {"sex": [150, 150], "hospital": [150, 150]}
    told = words(validation)
    assert "a clear gain" in told and "filed under more than one patient" in told and "3-299" in told
    assert not validation.doubts


def test_the_report_says_so_when_photos_do_not_count():
    told = words(validated(cohort_of(cases_with_photos(4, 200, signal=0))))
    assert "The photos showed no clear gain, so they did not count." in told


def test_a_frozen_model_is_doubted_on_pictures_that_it_learned_from():
    past, new = cases_with_photos(5, 150), cases_with_photos(6, 50)
    vectors = np.vstack([past.table.photos.vectors[:7], new.table.photos.vectors[7:]])
    model = PrecedentClassifier().fit_cases(cohort_of(past).cases)
    with collected_notices():
        doubts = validate_frozen(model, cohort_of(with_vectors(new, vectors))).doubts
    [count] = (doubt.parts["count"] for doubt in doubts if "have} a picture" in doubt.code)
    assert 7 <= count <= 9  # made-up vectors are so short that some are twins by chance


def warned_of(seed, camera):
    """The later centre sees more cancers and other findings, which show in its photos. So may its camera."""
    cases, rng = cases_with_photos(seed, 300), np.random.default_rng([seed, 1])
    finding = cases.table["a"].data
    is_north = 2 * cases.outcomes + finding + rng.normal(size=300) > 1
    vectors = cases.table.photos.vectors.astype(float)
    vectors[:, 1] += finding / 2
    vectors[:, 2] += camera * is_north / 4
    dates = np.datetime64("2020-01-01") + 400 * is_north
    cohort = cohort_of(with_vectors(cases, vectors), centres=centres_of(is_north), dates=dates)
    return len([*photo_doubts(_told_apart(cohort, cohort.cases.table.photos))])


def test_another_camera_is_warned_of_and_another_mix_of_cases_is_not():
    assert sum(warned_of(seed, camera=0) for seed in range(20)) == 0
    assert [warned_of(seed, camera=3) for seed in range(20)] == [2] * 20
