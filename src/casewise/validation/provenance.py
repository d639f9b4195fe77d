"""What a result came from: the settings and versions to print, and a fingerprint of them all."""

import hashlib
import json
import platform
from collections.abc import Mapping
from dataclasses import asdict
from importlib.metadata import version
from pathlib import PurePath
from typing import Any

import numpy as np

from casewise import __version__
from casewise.cases.cases import Cases
from casewise.errors import InputError
from casewise.methods.core.base import Learner
from casewise.methods.precedent.borrowing.study import telling_name
from casewise.reading.cohort import Cohort
from casewise.reading.study_files import StudyFiles
from casewise.validation.splits.plan import SplitPlan

LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "numba")
_FILE_SETTINGS = ("rules", "grammar")


def versions() -> dict[str, str]:
    libraries = {library: version(library) for library in LIBRARIES}
    return {"casewise": __version__, "python": platform.python_version(), **libraries}


def settings(cohort: Cohort, methods: Mapping[str, Learner], plan: SplitPlan) -> dict[str, Any]:
    """Files appear by name and content, and never by their place on the user's machine."""
    study = cohort.study.model_dump(mode="json", exclude_defaults=True, exclude={"table", "dictionary"})
    if "photos" in study:  # a folder's path would say where it is
        photos = cohort.cases.table.photos
        study["photos"]["encoder"] = None if photos is None else photos.encoder
    return asdict(plan) | {"methods": plain(methods, cohort.files), "study": plain(study, cohort.files)}


def fingerprint(cases: Cases, *settings: object) -> str:
    """Changes with the cases, the libraries' versions and the settings, which JSON must be able to hold."""
    cases = cases.for_learning()
    columns = [*cases.table, *([] if cases.diagnoses is None else [cases.diagnoses])]
    layout = [(asdict(column.finding), column.levels) for column in columns]
    outcome = [cases.classes, cases.positive, dict(cases.must_find)]
    described = [settings, versions(), layout, outcome, cases.table.ids.astype(str).tolist()]
    digest = hashlib.sha256(json.dumps(described).encode())
    for array in (cases.outcomes, cases.patients, *(column.data for column in columns)):
        digest.update(b"" if array is None else array.tobytes())
    if (photos := cases.table.photos) is not None:
        digest.update(photos.known.tobytes() + photos.present.tobytes())
    return digest.hexdigest()[:32]


def plain(value: Any, files: StudyFiles, key: str = "") -> Any:
    """A learner or its settings as data for JSON."""
    if hasattr(value, "get_params"):
        return {"class": type(value).__name__} | plain(value.get_params(deep=False), files)
    if key == "borrows" and isinstance(value, Mapping):
        return [_described(name, text) for name, text in value.items()]
    if key == "borrows" and isinstance(value, list):
        return [*map(telling_name, value)]
    if key == "matches" and isinstance(value, Mapping):
        return {telling_name(name): pairs for name, pairs in value.items()}
    if isinstance(value, Mapping):
        return {str(name): plain(entry, files, str(name)) for name, entry in value.items()}
    if isinstance(value, list | tuple):
        return [plain(entry, files) for entry in value]
    if isinstance(value, PurePath | str) and key in _FILE_SETTINGS:
        return _file(files, str(value)) or str(value)
    if isinstance(value, float) and not np.isfinite(value):
        return str(value)
    return value if isinstance(value, str | int | float | None) else str(value)


def _described(name: str, text: str) -> dict[str, str]:
    return {"file": telling_name(name), "sha256": hashlib.sha256(text.encode()).hexdigest()}


def _file(files: StudyFiles, name: str) -> dict[str, str] | None:
    try:
        return _described(name, files.text(name))
    except InputError:  # a shipped grammar's name, or a grammar's own text
        return None
