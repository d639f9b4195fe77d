"""Columns that are not findings: ids, patients, dates, free text, calls, and the likely outcome."""

import re
from collections.abc import Sequence

from casewise.reading.audit.profile import Profile

_ID_WORDS = {"id", "uid", "no", "nr", "num", "number", "#", "code", "key", "index", "name", "accession"}
_PATIENT_WORDS = {
    "patient",
    "pat",
    "pt",
    "subject",
    "person",
    "participant",
    "mrn",
    "pid",
    "patientid",
    "paciente",
}
_CASE_WORDS = {"case", "lesion", "sample", "row", "record", "specimen", "caseid", "unnamed"}
_CALL = re.compile(r"\b(?:(?:bi|pi|ti|li) ?rads|assessment|impression|call|checklist|point score)\b")
_OUTCOME_NAME = re.compile(
    r"outcome|diagnos[ei]s?\b|histo|patholog|\bclass|label|target|malignan|result|severity|truth|\bdx\b|cancer|melanoma"
)
_OUTCOME_VALUE = re.compile(r"malign|benign|melanoma|carcinoma|cancer\b|na?ev[ui]")
_FILE_NAME = re.compile(r".*\.(?:jpe?g|png|dcm|tiff?|bmp|nii|gz|pdf)")
FEWEST_TO_TELL = 8  # in fewer rows, any column may look like an id
MOST_WORDS = 8  # in a value that is not free text


def is_patient(profile: Profile) -> bool:
    words = set(profile.name_words)
    is_named = (
        words & _PATIENT_WORDS and words <= _PATIENT_WORDS | _ID_WORDS and words != {"pt"}
    )  # a lab test
    return bool(is_named) and (profile.variety > 0.1 or len(profile.counts) > 50)


def is_named_as_id(profile: Profile) -> bool:
    words = profile.name_words
    by_name = bool(words) and (words[-1] in _ID_WORDS | _CASE_WORDS or words[0] == "id")
    is_measured = profile.share([key for key, number in profile.numbers.items() if number % 1]) > 0.5
    return by_name and profile.variety > 0.5 and not (is_measured and "id" not in words)


def is_id(profile: Profile) -> bool:
    if is_named_as_id(profile):
        return True
    if profile.variety < 0.9 or profile.known < FEWEST_TO_TELL or profile.is_dates:
        return False
    if profile.texts:
        return (
            all(re.fullmatch(r"[a-z]+[-_ /]?\d[\w/-]*", key) for key in profile.texts)
            and profile.share(profile.texts) > 0.5
        )
    numbers = list(profile.numbers.values())
    if not numbers or not all(number.is_integer() for number in numbers):
        return False
    is_count = profile.variety == 1 and max(numbers) - min(numbers) < 1.2 * profile.known
    return is_count or any(re.fullmatch(r"0\d+", key) for key in profile.numbers)


def is_call(profile: Profile) -> bool:
    return _CALL.search(" ".join(profile.name_words)) is not None


def why_not_a_finding(profile: Profile, kind: str) -> str | None:
    """For a column that could not describe a new case, whatever the outcomes are."""
    words = profile.name_words
    if not profile.known:
        return "it is empty"
    if is_patient(profile):
        return "it names the patient"
    if is_id(profile) or "id" in words:
        return "it is an id or a row number"
    if profile.is_dates:
        return "it holds dates"
    if profile.share(list(filter(_FILE_NAME.fullmatch, profile.texts))) > 0.5:
        return "it holds file names"
    if words[:1] == ["redcap"] or (profile.name.endswith("_complete") and len(profile.counts) <= 3):
        return "it is the database's bookkeeping"
    if kind == "symbol" and _is_free_text(profile):
        return "it is free text, or has too many different values"
    return None


def _is_free_text(profile: Profile) -> bool:
    if len(profile.counts) > 200 or (profile.variety > 0.5 and len(profile.counts) > 20):
        return True
    if {"note", "notes", "comment", "comments", "remark", "remarks"} & set(profile.name_words):
        return True
    is_prose = profile.share([key for key in profile.texts if key.count(" ") >= MOST_WORDS]) > 0.5
    return (is_prose and profile.variety > 0.2) or (profile.variety == 1 and profile.known >= FEWEST_TO_TELL)


def likely_outcomes(profiles: Sequence[Profile]) -> list[Profile]:
    """The likeliest first."""

    def likelihood(profile: Profile) -> float:
        by_name = _OUTCOME_NAME.search(" ".join(profile.name_words)) is not None
        by_values = profile.share(list(filter(_OUTCOME_VALUE.search, profile.texts)))
        return 2 * by_name + 2 * by_values + (profile is profiles[-1]) + 0.9 / len(profile.counts)

    possible = [
        profile
        for profile in profiles
        if 1 < len(profile.counts) <= 60 and profile.known > profile.rows / 4 and not is_id(profile)
    ]
    ranked = sorted(possible, key=likelihood, reverse=True)
    return [profile for profile in ranked if likelihood(profile) >= 1][:5] or ranked[:5]
