"""What each column is for: the first proposal, and the clinician's changes to it."""

import re
from statistics import median_low
from typing import Any

from casewise.api.workspace.photos import stock
from casewise.api.workspace.study_file import StudyFile
from casewise.cases.text import find
from casewise.errors import InputError
from casewise.reading.audit.result import Audit, ColumnAudit
from casewise.reading.screening.profile import Profile
from casewise.reading.sheet import Sheet
from casewise.reading.study import FindingEntry, entry_toml

ROLES = {
    "finding": "A finding",
    "compare": "A call to compare with",
    "id": "The case's reference",
    "patient": "The patient",
    "id and patient": "Reference and patient",
    "date": "The date",
    "centre": "The centre",
    "image": "A photo's file name",
    "left out": "Left out",
}
SINGLE = ("id", "patient", "date", "centre", "image")  # keys that each name one column
UNASKED = "it is still to be said whether it is known before the diagnosis"
KNOWN_LATER = "it is not known before the diagnosis"
BY_CHOICE = "the unit chose so"

_REPORTING_SCALE = re.compile(r"\b(?:bi|pi|ti|li) ?rads")  # on each of which 4 and above calls for tissue
_SEVEN_POINT = re.compile(r"\bseven point\b")
_ACTS = re.compile(r"(?!no)(?:excis|biops|refer)")


def role_of(study: StudyFile, column: str) -> str:
    if find(column, study.keys("findings")):
        return "finding"
    if comparison_of(study, column):
        return "compare"
    held = [key for key in SINGLE if find(column, study.words(key))]
    return "id and patient" if held[:2] == ["id", "patient"] else held[0] if held else "left out"


def comparison_of(study: StudyFile, column: str) -> str | None:
    """The name of the study's entry that compares with this column."""
    names = study.keys("compare")
    return next((name for name in names if find(column, study.words("compare", name, "column"))), None)


def put_proposal(study: StudyFile, sheet: Sheet, audit: Audit) -> None:
    """Fill in the columns of a study that has no findings yet. A doubtful one waits for an answer."""
    proposed = audit.study
    assert proposed is not None
    for key in ("id", "patient", "date", "centre", "unknown"):
        if not study.get(key):
            study.put(key, value=getattr(proposed, key))
    for column in sorted(audit.columns, key=lambda column: column.name not in proposed.findings):
        if column.use == "outcome" or role_of(study, column.name) != "left out":
            continue
        study.left_out.pop(column.name, None)
        may_be_call = column.leak or column.use == "comparator"
        if may_be_call and (
            call := usual_call(Profile.of(column.name, sheet[column.name], proposed.unknown))
        ):
            _put_comparison(study, column.name, call)
        elif column.use == "image" and not study.get("image") and _has_photos(study, sheet, column.name):
            study.put("image", value=column.name)
        elif column.name not in proposed.findings:
            study.left_out[column.name] = column.remark or BY_CHOICE
        elif column.leak:
            study.left_out[column.name] = UNASKED
        else:
            study.put("findings", column.name, value=written_entry(column.entry))


def ask_again(study: StudyFile, audit: Audit) -> None:
    """With another outcome, other columns may give it away."""
    for column in audit.columns:
        if column.use == "outcome":
            release(study, column.name)
        elif column.leak and role_of(study, column.name) == "finding":
            release(study, column.name)
            study.left_out[column.name] = UNASKED


def put_role(study: StudyFile, sheet: Sheet, column: ColumnAudit, role: str, reason: str = BY_CHOICE) -> None:
    name = column.name
    if role not in ROLES or column.use == "outcome":
        raise InputError(f"{name!r} cannot be used as {role!r}.")
    if role == role_of(study, name) != "left out":
        return
    release(study, name)
    if role == "left out":
        study.left_out[name] = reason
    elif role == "finding":
        study.put("findings", name, value=written_entry(column.entry))
    elif role == "compare":
        profile = Profile.of(name, sheet[name], study.words("unknown"))
        _put_comparison(study, name, usual_call(profile) or _first_guess(profile))
    else:
        for key in role.split(" and "):
            study.put(key, value=name)


def release(study: StudyFile, column: str) -> None:
    """Take a column out of every role."""
    study.left_out.pop(column, None)
    if key := find(column, study.keys("findings")):
        study.put("findings", key, value=None)
    while name := comparison_of(study, column):
        study.put("compare", name, value=None)
    for key in SINGLE:
        if find(column, study.words(key)):
            study.put(key, value=None)


def put_subgroup(study: StudyFile, column: str, wanted: bool) -> None:
    others = [name for name in study.words("subgroups") if not find(name, [column])]
    if wanted != (others != study.words("subgroups")):
        study.put("subgroups", value=others + [column] * wanted)


def put_call(study: StudyFile, column: str, positive: list[str], side: str, limit: str) -> None:
    """Which of a comparator's values call for a biopsy: those ticked, or those on one side of a limit."""
    test: dict[str, Any] = {"positive": positive}
    if side in ("at_least", "at_most"):
        if not re.fullmatch(r"-?\d{1,15}(?:[.,]\d{1,15})?", limit.strip()):
            raise InputError(f"Give a number at which {column!r} counts as suspicious.")
        test = {side: _plain(float(limit.replace(",", ".")))}
    elif not positive:
        raise InputError(f"Tick at least one value of {column!r} as suspicious.")
    _put_comparison(study, column, test)


def usual_call(profile: Profile) -> dict[str, Any] | None:
    """The customary reading of a well-known call. Fitting it to the outcomes would flatter it."""
    name = " ".join(profile.name_words)
    if _SEVEN_POINT.search(name) and len(profile.numbers) > 2 and not profile.texts:
        return {"at_least": 3}
    if _REPORTING_SCALE.search(name):
        high = [profile.spellings[key] for key in sorted(profile.counts) if re.match(r"\D*[456]", key)]
        return None if not high else {"positive": high} if profile.texts else {"at_least": 4}
    acts = [profile.spellings[key] for key in sorted(profile.counts) if _ACTS.match(key)]
    return {"positive": acts} if 0 < len(acts) < len(profile.counts) <= 6 else None


def written_entry(entry: FindingEntry | None) -> Any:
    return entry_toml(entry or FindingEntry()).unwrap()


def _first_guess(profile: Profile) -> dict[str, Any]:
    if not profile.counts:
        raise InputError(f"{profile.name!r} is empty, so there is no call to compare with.")
    if len(profile.numbers) > 2 and not profile.texts:
        return {"at_least": _plain(median_low(profile.numbers.values()))}
    return {"positive": [profile.spellings[max(profile.counts)]]}


def _has_photos(study: StudyFile, sheet: Sheet, column: str) -> bool:
    held = stock(study, sheet, column)
    return held is not None and held.found > 0


def _plain(number: float) -> float:
    return int(number) if number.is_integer() else number


def _put_comparison(study: StudyFile, column: str, test: dict[str, Any]) -> None:
    name = comparison_of(study, column) or column + " (recorded)" * (column in study.keys("compare"))
    study.put("compare", name, value={"column": study.word("compare", name, "column") or column, **test})
