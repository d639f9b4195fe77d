"""A first study for a table: each column's use, and the words that mean unknown."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from casewise.cases.faults import noting
from casewise.cases.text import counted, find, listing
from casewise.errors import Fault, collected_warnings
from casewise.reading.audit.columns import Judge, Ruling
from casewise.reading.audit.kinds import SEVERAL_CODES, propose_kind
from casewise.reading.audit.patients import id_and_patient
from casewise.reading.audit.unknowns import shared_unknowns, unknown_codes
from casewise.reading.joining import joined
from casewise.reading.outcomes import matching, read_outcomes, require_classes
from casewise.reading.redcap import record_column
from casewise.reading.screening.profile import Profile, profiles_of
from casewise.reading.screening.roles import is_call, is_patient, why_not_a_finding
from casewise.reading.settling import labelled_outcome
from casewise.reading.sheet import Sheet
from casewise.reading.study import Outcome


@dataclass(frozen=True)
class Draft:
    outcome: Outcome
    unknown: tuple[str, ...]
    id: str | None
    patient: str | None
    judge: Judge
    profiles: Sequence[Profile]  # of every column
    rulings: Sequence[Ruling]  # on every column but the outcome's
    notes: Sequence[str]
    warnings: Sequence[str]


def draft(sheet: Sheet, outcome: Outcome, unknown: Sequence[str], skip: Collection[str]) -> Draft:
    """Raises InputError only if the outcomes cannot be read. An entry of `unknown` may be `COLUMN=WORD`."""
    outcome = outcome.model_copy(update={"column": sheet.names[sheet.position(outcome.column)]})
    if own_set := sheet.about(outcome.column).part_of:
        leaking = replace(sheet.about(own_set), left_out="the outcome is one of its boxes")
        sheet = replace(sheet, declared={**sheet.declared, own_set: leaking})
    outcome, sheet = _named(labelled_outcome(outcome, sheet)), _joined(sheet, outcome.column, skip)
    pairs = [word.split("=", 1) for word in unknown if "=" in word and word.split("=")[0] in sheet]
    unknown = [word for word in unknown if word.split("=", 1) not in pairs]
    everything = profiles_of(sheet, unknown)
    proposed = shared_unknowns(everything, (*outcome.positive, *outcome.negative, *outcome.exclude))
    unknown = (*unknown, *proposed)
    warnings = (
        [f"{listing(codes)} in the table stand far from the other values, and are taken to mean unknown."]
        if (codes := [word for word in proposed if word[-1].isdigit()])
        else []
    )

    listed = (*outcome.positive, *outcome.negative, *outcome.exclude)
    written = everything[sheet.position(outcome.column)].without(unknown)
    codes = [
        code
        for code in unknown_codes(written)
        if code in written.counts and not matching([code, written.labels.get(code, code)], listed)
    ]
    if codes:
        warnings.append(
            f"The outcome {listing(codes)} looks like a code for unknown, so its rows are excluded."
        )
    stated = [word for column, word in pairs if find(column, [outcome.column])]
    outcome = outcome.model_copy(update={"exclude": (*outcome.exclude, *codes, *stated)})
    with collected_warnings():  # they are given when the study reads the table
        outcomes = read_outcomes(outcome, sheet, unknown)
        require_classes(outcome, outcomes, sheet.source)
    kept = np.flatnonzero(outcomes.codes >= 0)
    judge = Judge(sheet.take(kept), outcomes.codes[kept], outcomes.classes, unknown)

    profiles = profiles_of(judge.sheet, unknown)
    others = [profile for profile in profiles if profile.name != outcome.column]
    usable = [
        profile for profile in others if find(profile.name, skip) is None and not _twin(profile.name, sheet)
    ]
    id_column, patient = id_and_patient(usable, judge.sheet)
    rulings = []
    for profile in others:
        own = [word for column, word in pairs if find(column, [profile.name])]
        ruling = _ruling(profile, judge, skip, own, profile.name == patient)
        rulings.append(ruling)
        for code in () if ruling.left_out else ruling.entry.unknown:
            if code not in own and code in profile.counts:
                warnings.append(_taken_as_unknown(profile, code, judge.sheet))
        if (
            profile.name == patient
            and profile.variety < 1
            and not is_patient(profile)
            and not profile.declared.is_record
        ):
            warnings.append(
                f"Values of {patient!r} are repeated as a patient's number would be. The study names that "
                "column as "
                "`patient`, so that such rows stay on one side of every split."
            )
        if profile.name == patient and profile.declared.is_identifier:
            warnings.append(
                f"{patient!r} is marked as an identifier, but only it tells which rows are one patient's, "
                "so the study names it as `patient`. A casebook would keep it."
            )
    notes = [f"Taken to mean unknown: {listing(proposed)}."] if proposed else []
    return Draft(outcome, unknown, id_column, patient, judge, profiles, rulings, notes, warnings)


def _named(outcome: Outcome) -> Outcome:
    """The positive class is called by its codes' labels."""
    by_label = outcome.model_copy(
        update={"positive": tuple(outcome.labels.get(word, word) for word in outcome.positive)}
    )
    return outcome.model_copy(update={"name": by_label.positive_class}) if outcome.labels else outcome


def _taken_as_unknown(profile: Profile, code: str, sheet: Sheet) -> Fault:
    sign = (
        f"is labelled {profile.labels[code]!r}" if code in profile.labels else "is far from the other values"
    )
    return Fault(
        f"{code} {sign} ({counted(profile.counts[code], 'case')}), and is taken to mean unknown in this "
        "column.",
        "If it is a real value, remove it from the finding's `unknown`.",
        place=sheet.place(int(sheet[profile.name].holds({code}).argmax()), profile.name),
    )


def _joined(sheet: Sheet, outcome: str, skip: Collection[str]) -> Sheet:
    if record_column(sheet) is None:
        return sheet
    findings = [
        profile.name
        for profile in profiles_of(sheet, ())
        if find(profile.name, (outcome, *skip)) is None
        and not _twin(profile.name, sheet)
        and why_not_a_finding(profile, propose_kind(profile)[0].kind) is None
    ]
    return joined(sheet, outcome, findings)


def _twin(name: str, sheet: Sheet) -> str:
    """Where another column has the same name, if one does."""
    faults: list[str] = []
    with noting(faults):
        sheet.position(name)
    return faults[0].removesuffix(". Rename one.") if faults else ""


def _ruling(
    profile: Profile, judge: Judge, skip: Collection[str], unknown: Sequence[str], is_the_patient: bool
) -> Ruling:
    profile = profile.without(unknown)
    codes = (
        []
        if is_the_patient
        else [code for code in unknown_codes(profile) if find(code, (*judge.unknown, *unknown)) is None]
    )
    profile = profile.without(codes)
    entry, remark = propose_kind(profile)
    entry = entry.model_copy(update={"unknown": (*unknown, *codes)})
    if find(profile.name, skip) is not None:
        return Ruling(profile, entry, "it was skipped")
    if twin := _twin(profile.name, judge.sheet):
        reason = why_not_a_finding(profile, entry.kind)
        return Ruling(
            profile,
            entry,
            reason or "another column has its name",
            warning="" if reason else f"it needs a name of its own ({twin})",
        )
    if is_the_patient and not why_not_a_finding(profile, "number"):
        return Ruling(profile, entry, "it names the patient")
    if is_call(profile) and len(profile.counts) > 1:
        return Ruling(profile, entry, "it is an existing call or score, better measured under [compare]")
    ruling = judge.ruling(profile, entry, remark)
    return replace(ruling, warning=ruling.warning or remark) if remark == SEVERAL_CODES else ruling
