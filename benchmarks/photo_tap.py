"""A tap on the consult page once a photo is in, against the same tap without one.

It needs the `photos` extra, `casewise fetch-encoder`, and pad-ufes-20 in CASEWISE_DATA.
"""

import io
import os
import re
import tempfile
import time
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import pandas as pd
from flask.testing import FlaskClient

from benchmarks.common import Comparison, in_turns
from casewise import Casebook
from casewise.errors import collected_notices
from casewise.photos.encoder import is_on_disk
from casewise.reading.study import DEFAULT_ENCODER, PhotoLearning, read_study
from casewise.web.app import create_app

TAPS = 20

Form = Mapping[str, str]


def run(quick: bool) -> list[Comparison]:
    folder = Path(os.environ.get("CASEWISE_DATA", ""), "pad-ufes-20")
    if not (folder.is_dir() and is_on_disk(DEFAULT_ENCODER)):
        return []
    study = read_study(folder / "study.toml").model_copy(update={"photos": PhotoLearning(learn=True)})
    table = pd.read_csv(folder / "cases.csv", dtype=str)
    with tempfile.TemporaryDirectory() as name, collected_notices():
        casebook = Casebook.create(study, Path(name, "unit"), table=folder / "cases.csv", validate=False)
        client, asked = create_app(casebook).test_client(), table.sample(3 if quick else TAPS, random_state=0)
        bare = [{f"cell:{name}": row[name] for name in study.findings} for _, row in asked.iterrows()]
        start = time.perf_counter()
        keys = [_hold(client, folder / name) for name in asked["photo"]]
        holding = (time.perf_counter() - start) / len(keys)
        shown = [form | {"photo": key} for form, key in zip(bare, keys, strict=True)]
        if _tap(client, shown) < len(shown) / 2:
            raise RuntimeError("The photos did not count.")
        _tap(client, bare)
        ours, theirs = (
            own / len(bare) for own in in_turns(*(partial(_tap, client, f) for f in (shown, bare)))
        )
    return [
        Comparison(f"A tap with a photo, {len(table)} cases", ours, "without one", theirs, target=0.8),
        Comparison("Putting a photo in", holding, "a tap without one", theirs),
    ]


def _hold(client: FlaskClient, photo: Path) -> str:
    token = re.findall(r'name="csrf_token" value="([^"]+)"', client.get("/results").text)[0]
    sent = {"csrf_token": token, "photo": (io.BytesIO(photo.read_bytes()), photo.name)}
    return client.post("/hold-photo", data=sent).get_json()["key"]


def _tap(client: FlaskClient, forms: Sequence[Form]) -> int:
    """Returns how many of the answers counted a photo."""
    return sum("with the photo" in client.post("/answer", data=form).get_json()["html"] for form in forms)
