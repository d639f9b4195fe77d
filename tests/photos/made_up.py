"""Stand-ins for photos and for the encoder, which need no torch."""

import io
from dataclasses import replace

import numpy as np
from PIL import Image
from scipy.special import expit

from casewise.cases.cases import Cases
from casewise.cases.findings import Column, Finding, FindingTable
from casewise.cases.photos import Photos
from casewise.photos import encoder

WIDTH = 16
FINDINGS = ("a", "b", "c", "d")
SHIFT = 0.55  # of each finding among the ill, in standard deviations
PREVALENCE = 0.35


def made_up_encoder(monkeypatch, folder):
    """Every encoder's name then opens one that sees only a picture's colours. Returns what it has encoded."""
    folder.mkdir(parents=True, exist_ok=True)
    for name in encoder.FILES:
        (folder / name).write_text("made up", encoding="ascii")
    seen = []

    def look(_, image):
        seen.append(image.size)
        return np.append(np.asarray(image.resize((2, 2), Image.Resampling.BOX)).ravel() / 255 - 0.5, 1)

    monkeypatch.setattr(encoder, "is_installed", lambda: True)
    monkeypatch.setattr(encoder, "_home", lambda *_: folder)
    monkeypatch.setattr(encoder.Encoder, "_look", look)
    return seen


def picture(seed, ill, signal=2.5):
    """A grainy JPEG, which is redder by `signal` standard deviations if it is of a cancer."""
    rng = np.random.default_rng([seed, 7])
    colours = 128 + 10 * rng.normal(size=(2, 2, 3))
    colours[..., 0] += 5 * signal * ill
    pixels = colours.repeat(32, axis=0).repeat(32, axis=1) + 20 * rng.normal(size=(64, 64, 1))
    file = io.BytesIO()
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(file, "JPEG", quality=90)
    return file.getvalue()


def vectors(rng, ill, signal):
    """The first entry is higher among the ill by `signal` standard deviations. The last is the sharpness."""
    drawn = rng.normal(size=(len(ill), WIDTH + 1))
    drawn[:, 0] += signal * ill
    return (drawn / 4).astype(np.float16)


def cases_with_photos(seed, size, signal=1.8, shares=(1.0, 1.0)):
    """Four numbers and a photo, independent within a class. `shares` of the well and the ill have a photo."""
    rng = np.random.default_rng(seed)
    ill = rng.random(size) < PREVALENCE
    columns = tuple(Column(Finding(name, "number"), rng.normal(SHIFT * ill)) for name in FINDINGS)
    drawn, taken = vectors(rng, ill, signal), rng.random(size) < np.where(ill, shares[1], shares[0])
    photos = Photos.of("made up", [own if has else None for own, has in zip(drawn, taken, strict=True)])
    table = FindingTable(columns, np.array([f"{seed}-{row}" for row in range(size)], dtype=object), photos)
    return Cases(table, ill.astype(np.int32), ("benign", "cancer"), 1)


def showing(table, names):
    """With the other findings unassessed."""
    return table.with_columns(
        column if column.name in names else replace(column, data=np.full(len(table), np.nan))
        for column in table
    )


def true_risk(table, photo_log_ratio=0.0):
    """Given the known findings, and what else is known as a log likelihood ratio."""
    evidence = sum(np.nan_to_num(SHIFT * column.data - SHIFT**2 / 2) for column in table)
    return expit(np.log(PREVALENCE / (1 - PREVALENCE)) + evidence + photo_log_ratio)
