"""`python -m benchmarks.photo_learning`. It needs the `photos` extra and `casewise fetch-encoder`."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
from PIL import Image

from benchmarks.photo_learning.altered import COPIED, SPOILT, encoded, marked, pages_and_scenes
from benchmarks.photo_learning.trials import HEADINGS, HeldOut
from casewise import PrecedentClassifier
from casewise.api.photos import Remembered, with_photos
from casewise.cases.cases import Cases
from casewise.cases.folds import assign_folds
from casewise.cases.photos import Photos
from casewise.cases.twins import picture_numbers
from casewise.cli.console import show_table
from casewise.errors import collected_notices
from casewise.reading.cohort import Cohort, load_cohort
from casewise.reading.study import PhotoLearning

SHUFFLES = 5
TRIED = 40  # photos that are spoilt in each way
COPIES = 15

Rows = Iterator[list[str]]


@click.command()
@click.option("--data", envvar="CASEWISE_DATA", required=True, type=click.Path(path_type=Path))
@click.option("--vectors", type=click.Path(path_type=Path), help="An .npz file that keeps them between runs.")
def main(data: Path, vectors: Path | None) -> None:
    remembered = dict(np.load(vectors)) if vectors and vectors.exists() else {}
    skin = _cohort(data / "pad-ufes-20" / "study.toml", remembered)
    breast = _cohort(data / "breast-ultrasound" / "study-with-photos.toml", remembered)
    show_table(("Cases", "Answered", *HEADINGS), _gains(skin, breast), "With and without photos")
    show_table(("Cancers marked", "New cases", *HEADINGS), _marks(skin, remembered), "An ink ring")
    show_table(("New photo", "Tried", "Not assessed"), _odd_photos(skin, breast, remembered), "Odd photos")
    copies = [(name, *(_copies_found(own, name, remembered) for own in (skin, breast))) for name in COPIED]
    joined = ("Patients joined as filed", *map(_patients_joined, (skin, breast)))
    show_table((f"Found of {COPIES} copies", "pad-ufes-20", "breast-ultrasound"), [*copies, joined])
    if vectors:
        np.savez(vectors, **remembered)


def _cohort(study: Path, remembered: Remembered) -> Cohort:
    with collected_notices():
        cohort = load_cohort(study)
    learning = cohort.study.model_copy(update={"photos": PhotoLearning(learn=True)})
    return with_photos(replace(cohort, study=learning), remembered=remembered)


def _both_ways(name: str, cases: Cases, among: np.ndarray | None = None) -> Rows:
    for way, photos in (("Findings alone", None), ("With the photo", cases.table.photos)):
        held_out = HeldOut.of(cases, photos)
        yield [name, way, *(held_out if among is None else held_out.among(among)).figures()]


def _gains(skin: Cohort, breast: Cohort) -> Rows:
    cases, column = skin.cases, skin.subgroups["biopsed"]
    biopsied = column.spread([word.lower() == "true" for word in column.words], False, bool)
    yield from _both_ways("pad-ufes-20", cases)
    yield from _both_ways("Its biopsied lesions", cases, biopsied)
    melanomas_or_benign = cases.diagnosed_as(["MEL"]) | (cases.outcomes != cases.positive)
    yield from _both_ways("Its melanomas", cases, melanomas_or_benign)
    held_to_aim = replace(cases, must_find={"MEL": ("MEL",)})
    yield from _both_ways("Its melanomas, under must_find", held_to_aim, melanomas_or_benign)
    yield from _both_ways("Learned from the biopsied alone", cases.take(np.flatnonzero(biopsied)))
    yield from _both_ways("breast-ultrasound", breast.cases)
    for seed in range(SHUFFLES):
        shuffled = cases.table.photos.take(np.random.default_rng(seed).permutation(len(cases)))
        figures = HeldOut.of(cases.with_photos(shuffled), shuffled).figures()
        yield [f"pad-ufes-20, shuffle {seed}", "With the photo", *figures]


def _images(cohort: Cohort, rows: np.ndarray) -> Iterator[Image.Image]:
    for name in cohort.sheet["photo"].texts()[cohort.rows[rows] - 1]:
        with Image.open(cohort.files.path(name)) as image:
            yield image.convert("RGB")


def _marks(skin: Cohort, remembered: Remembered) -> Rows:
    """Validation sees marked cancers. The clinic sees lesions before anyone has decided, and so unmarked."""
    cases, clean = skin.cases, skin.cases.table.photos
    cancers = np.random.default_rng(0).permutation(np.flatnonzero(cases.outcomes == cases.positive))
    inked = encoded(map(marked, _images(skin, cancers), range(len(cancers))), remembered)
    for name, count in (
        ("All", len(cancers)),
        ("9 in 10", len(cancers) * 9 // 10),
        ("Half", len(cancers) // 2),
    ):
        vectors = clean.vectors[clean.rows]
        vectors[cancers[:count]] = inked[:count]
        past = cases.with_photos(Photos.of(clean.encoder, [*vectors]))
        yield [name, "Marked alike", *HeldOut.of(past, past.table.photos).figures()]
        yield [name, "Unmarked", *HeldOut.of(past, clean).figures()]


def _odd_photos(skin: Cohort, breast: Cohort, remembered: Remembered) -> Rows:
    cases, is_new = skin.cases, assign_folds(skin.cases, 10) == 0
    model, rows = PrecedentClassifier().fit_cases(cases.take(np.flatnonzero(~is_new))), np.flatnonzero(is_new)
    kinds = {name: map(spoil, _images(skin, rows[:TRIED])) for name, spoil in SPOILT.items()}
    kinds |= {"An ultrasound scan": _images(breast, np.arange(TRIED))}
    for name, images in (kinds | {"A page of text, or a scene": pages_and_scenes()}).items():
        photos = Photos.of(cases.table.photos.encoder, encoded(images, remembered))
        statuses = model.photo_statuses(cases.table.take(rows[: len(photos.rows)]).with_photos(photos))
        yield [name, str(len(statuses)), str(statuses.count("unlike"))]


def _copies_found(cohort: Cohort, way: str, remembered: Remembered) -> int:
    photos = cohort.cases.table.photos
    rows = np.random.default_rng(0).permutation(len(photos.rows))[:COPIES]
    copies = encoded(map(COPIED[way], _images(cohort, rows)), remembered)
    numbers = picture_numbers(Photos.of(photos.encoder, [*photos.vectors[photos.rows], *copies]))
    return int((numbers[rows] == numbers[-COPIES:]).sum())


def _patients_joined(cohort: Cohort) -> int:
    """How many fewer patients there are, once those who seem to share a picture count as one."""
    cases, keys = cohort.cases, cohort.patient_keys
    before = len(cases) if keys is None else len(set(keys))
    return 0 if cases.patients is None else before - len(np.unique(cases.patients))


if __name__ == "__main__":
    main()
