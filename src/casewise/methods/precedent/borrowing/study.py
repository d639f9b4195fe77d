"""`borrows` and `matches` in a study: the files that they name, and a study that borrows one more."""

from collections.abc import Callable, Mapping
from pathlib import Path, PurePath
from typing import Any

from casewise.cases.text import find, spelling_key, suggestion
from casewise.errors import InputError, warn
from casewise.limits import MAX_SHARED_BYTES
from casewise.methods.precedent.borrowing.loan import Lender, read_lender
from casewise.methods.precedent.borrowing.matching import NO_MATCH, Pairs
from casewise.methods.precedent.classifier import PrecedentClassifier
from casewise.reading.files import read_text
from casewise.reading.study import Study
from casewise.reading.study_files import OpenStudy, StudyFiles

METHOD = "precedent"
USUAL_NAME = "model.json"


def borrowed_files(parameters: Mapping[str, Any]) -> list[str]:
    """The shared models that a method's parameters name."""
    names, matches = parameters.get("borrows", []), parameters.get("matches", {})
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        remedy = 'Write borrows = ["model.json"].'
        raise InputError("What precedent borrows must be a list of files.", remedy=remedy)
    if not isinstance(matches, Mapping):
        raise InputError("The matches must be a table, by file.", remedy="Correct `matches`.")
    for name in matches.keys() - {*names}:
        raise InputError(
            "There are matches with {name!r}, which is not borrowed. {hint}",
            name,
            suggestion(name, names),
            remedy="Name it in `matches` as it stands in `borrows`.",
        )
    return names


def with_texts(parameters: Mapping[str, Any], study: Study | None, files: StudyFiles) -> dict[str, Any]:
    """`borrows` and `matches` for the classifier. As text, a model travels to workers and into a casebook."""
    texts: dict[str, str] = {}
    matches = {}
    for name in borrowed_files(parameters):
        if (text := files.text(name, MAX_SHARED_BYTES)) in texts.values():
            raise InputError("{name} is a model that is borrowed already.", name)
        texts[name], pairs = text, Pairs.read(parameters.get("matches", {}).get(name), name)
        lender = read_lender(text, name)
        matches[name] = (_in_one_unit(pairs, study, lender) if study else pairs).model_dump()
    return {"borrows": texts, "matches": matches}


def _in_one_unit(pairs: Pairs, study: Study, lender: Lender) -> Pairs:
    """Millimetres read as centimetres would pass for a plausible case, so such a finding is left out."""
    findings = dict(pairs.findings)
    for name, ours in study.findings.items():
        key = find(name, findings) or name
        theirs = lender.file.study.entry_of(findings.get(key, name))
        if theirs and ours.unit and theirs.unit and spelling_key(ours.unit) != spelling_key(theirs.unit):
            warn("other-unit", name, ours.unit, theirs.unit, lender.name)
            findings[key] = NO_MATCH
    return pairs.model_copy(update={"findings": findings})


def with_files_renamed(parameters: dict[str, Any], renamed: Callable[[str], str]) -> None:
    names = {name: renamed(name) for name in borrowed_files(parameters)}
    if names:
        parameters["borrows"] = [*names.values()]
    if "matches" in parameters:
        parameters["matches"] = {names[name]: pairs for name, pairs in parameters["matches"].items()}


def telling_name(path: str) -> str:
    """Every shared model is a model.json, so its folder's name tells it from the others."""
    file = PurePath(path)
    has_folder = file.name == USUAL_NAME and file.parent.name not in ("", "..")
    return f"{file.parent.name}-{file.name}" if has_folder else file.name


def form_of_lender(path: Any) -> OpenStudy:
    return form_borrowing(read_text(Path(path), MAX_SHARED_BYTES), telling_name(str(path)))


def form_borrowing(text: str, name: str) -> OpenStudy:
    """The lender's own form, borrowing its model. A stricter aim than the usual one comes along."""
    file = read_lender(text, name).file
    taken = (*file.study.findings, file.study.outcome.column)
    naming = {
        key: column for key, column in (("id", "case"), ("patient", "patient")) if not find(column, taken)
    }
    is_stricter = file.aim.sensitivity > (PrecedentClassifier.sensitivity or 0)
    aim = {"sensitivity": file.aim.sensitivity} if is_stricter else {}
    study = Study.model_validate(file.form | naming | {"methods": {METHOD: {"borrows": [name], **aim}}})
    return OpenStudy(study, StudyFiles(texts={name: text}))


def with_lender(study: Study, name: str, pairs: Pairs | None) -> Study:
    """The study, borrowing this file with these matches. With None, it borrows the file no more."""
    own = dict(study.methods.get(METHOD, {}))
    borrows = [other for other in own.pop("borrows", []) if other != name] + [name] * (pairs is not None)
    matches = {other: written for other, written in own.pop("matches", {}).items() if other != name}
    if pairs and (written := pairs.model_dump(exclude_defaults=True)):
        matches[name] = written
    own |= {key: value for key, value in (("borrows", borrows), ("matches", matches)) if value}
    methods = {method: entry for method, entry in {**study.methods, METHOD: own}.items() if entry}
    return study.model_copy(update={"methods": methods})
