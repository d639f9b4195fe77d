"""Learning from photos: the memory that it takes, and an answer with a photo against one without.

The memory needs the `photos` extra and `casewise fetch-encoder`. To encode 10,000 photos would take an hour,
so the encoder runs on a few, in the same process, and all the others are read and get made-up vectors.
"""

import hashlib
import io
import resource
import tempfile
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

import casewise
from benchmarks.common import Comparison, in_turns, registry_cases
from casewise.casebook.records.pictures import prepare_photo
from casewise.cases.cases import Cases
from casewise.cases.findings import UNKNOWN, FindingTable
from casewise.cases.photos import Photos
from casewise.cells.frames import infer_table
from casewise.methods.core.base import Learner
from casewise.photos.encoder import is_on_disk
from casewise.reading.study import DEFAULT_ENCODER, Study

BUDGET_MB = 2000
WIDTH = 384
ENCODED = 12  # at a phone's 12 megapixels
TAPS = 40


def run(quick: bool) -> list[Comparison]:
    size = 600 if quick else 10_000
    with warnings.catch_warnings(action="ignore"):
        comparisons = [_memory(size)] if is_on_disk(DEFAULT_ENCODER) else []
        return [*comparisons, *_taps(600, 10), *_taps(size, 33)]


def _vectors(ill: np.ndarray) -> np.ndarray:
    drawn = np.random.default_rng(0).normal(size=(len(ill), WIDTH + 1))
    drawn[:, 0] += 3 * ill
    return (drawn / np.sqrt(WIDTH)).astype(np.float16)


def _memory(size: int) -> Comparison:
    findings, outcomes = registry_cases(size, findings=10)
    table = findings.assign(histology=outcomes, photo=[f"{row}.jpg" for row in range(size)])
    document = {"table": "cases.csv", "image": "photo", "photos": {"learn": True}}
    document |= {"outcome": {"column": "histology", "positive": ["melanoma"]}}
    study = Study.model_validate(document | {"findings": dict.fromkeys(findings, "symbol")})
    known, rng = {}, np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        table.to_csv(folder / "cases.csv", index=False)
        for row, vector in enumerate(_vectors(outcomes == "melanoma")):
            image = Image.fromarray(rng.integers(0, 255, (30, 40, 3), dtype=np.uint8))
            (image.resize((4000, 3000)) if row < ENCODED else image).save(file := io.BytesIO(), "JPEG")
            (folder / f"{row}.jpg").write_bytes(file.getvalue())
            if row >= ENCODED:
                known[hashlib.sha256(prepare_photo(file.getvalue()).jpeg).hexdigest()] = vector
        settings = {"methods": "precedent", "repeats": 1, "learning_curve": False, "jobs": 1}
        validation = casewise.validate(study, folder / "cases.csv", vectors=known, **settings)
    if (validation.predictions["photo"] == "counted").mean() < 0.9:
        raise RuntimeError("The photos did not count.")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return Comparison(f"Peak memory of validating on {size:,} photos", peak, "the budget", BUDGET_MB, "MB", 1)


def _taps(size: int, findings: int) -> Iterator[Comparison]:
    """Each form has gaps of its own, so no answer is remembered from an earlier one."""
    frame, outcomes = registry_cases(size + TAPS, findings=findings)
    ill, rng = outcomes == "melanoma", np.random.default_rng(0)
    table = infer_table(frame).with_photos(Photos.of("made up", [*_vectors(ill)]))
    past = Cases(table, ill.astype(np.int32), ("nevus", "melanoma"), 1).take(np.arange(size))
    forms = table.take(np.arange(size, size + TAPS))
    for column in forms:
        column.data[rng.random(TAPS) < 0.3] = UNKNOWN
    model = casewise.PrecedentClassifier().fit_cases(past)
    if model.photo_status != "counted":
        raise RuntimeError("The photos did not count.")
    for part, call in (("The verdict", "verdicts"), ("The whole answer", "diagnose")):
        work = (partial(_answer_each, model, call, own) for own in (forms, forms.with_photos(None)))
        ours, theirs = np.array(in_turns(*work, repeats=3)) / TAPS * 1000
        task = f"{part} with a photo, {size:,} cases of {findings} findings"
        yield Comparison(task, ours, "without the photo", theirs, "ms", target=0.9)


def _answer_each(model: Learner, call: str, forms: FindingTable) -> None:
    model.ready()  # which forgets the patterns that it has solved
    for row in range(len(forms)):
        getattr(model, call)(forms.take(np.array([row])))
