"""Auditing a table that has no study yet, and proposing one."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np

from casewise.cases.faults import Faults, noting, refuse
from casewise.cases.text import find, listing, spelling_key
from casewise.errors import Fault, InputError, Setting, warn
from casewise.reading.audit.columns import Judge, Ruling
from casewise.reading.audit.doubts import doubts
from casewise.reading.audit.kinds import LIKELY_UNKNOWN, propose_kind
from casewise.reading.audit.profile import Profile
from casewise.reading.audit.proposal import proposal_text
from casewise.reading.audit.result import Audit, ColumnAudit, class_counts, column_warnings, counted_as
from casewise.reading.audit.roles import (
    is_call,
    is_id,
    is_named_as_id,
    is_patient,
    likely_outcomes,
    why_not_a_finding,
)
from casewise.reading.cohort import cohort_from, reading_notes
from casewise.reading.outcomes import read_outcomes, require_classes
from casewise.reading.sheet import Sheet
from casewise.reading.study import FindingEntry, Layout, Outcome, Study

_DASHES = frozenset({"-", "--", "---"})
_WAYS_ROUND = Fault(
    "", Setting("unknown"), " reads a word as unknown, and ", Setting("skip"), " leaves a column out."
)


def survey(sheet: Sheet, unknown: Sequence[str]) -> Audit:
    """What can be said before the outcome is named."""
    refuse(sheet.faults)
    profiles = _profiles(sheet, (*unknown, *_unknown_words(sheet, unknown)))
    columns = []
    for profile in profiles:
        entry, remark = propose_kind(profile, sheet.declared.get(profile.name))
        columns.append(
            ColumnAudit.of(Ruling(profile, entry, why_not_a_finding(profile, entry.kind) or "", remark))
        )
    likely = tuple(profile.name for profile in likely_outcomes(profiles))
    return Audit(len(sheet), tuple(columns), tuple(reading_notes(sheet, ())), likely_outcomes=likely)


def audit_table(
    sheet: Sheet, table: str, layout: Layout, outcome: Outcome, unknown: Sequence[str], skip: Collection[str]
) -> Audit:
    """`table` is the path to write in the study, and `skip` are columns to leave out unread."""
    faults = list(sheet.faults)
    for name in skip:
        if name not in sheet:
            with noting(faults):
                sheet.position(name)
    proposed_unknown = _unknown_words(sheet, (*unknown, *outcome.positive, *outcome.exclude))
    unknown = (*unknown, *proposed_unknown)
    judge = None
    with noting(faults):
        outcome = outcome.model_copy(update={"column": sheet.names[sheet.position(outcome.column)]})
        outcomes = read_outcomes(outcome, sheet, unknown)
        require_classes(outcome, outcomes, sheet.source)
        kept = np.flatnonzero(outcomes.codes >= 0)
        judge = Judge(sheet.take(kept), outcomes.codes[kept], outcomes.classes, unknown)
    if judge is None:
        refuse(faults)
    assert judge is not None

    profiles = _profiles(judge.sheet, unknown)
    rulings = []
    for profile in profiles:
        if profile.name != outcome.column:
            with noting(faults):
                rulings.append(_verdict(profile, judge, skip))
    if faults:
        for warning in column_warnings(rulings, "is left out"):
            warn(warning)
        raise Faults(faults, _WAYS_ROUND)
    id_column, patient_column = _id_and_patient(
        ruling.profile for ruling in rulings if find(ruling.name, skip) is None
    )
    study = Study(
        **dict(layout.model_copy(update={"sheet": layout.sheet or sheet.tab})),
        table=table,
        id=id_column,
        patient=patient_column,
        unknown=unknown,
        outcome=outcome,
        findings=_findings(rulings, sheet.source),
    )
    cohort = cohort_from(study, sheet)
    notes = [
        *cohort.notes,
        *counted_as(cohort),
        *([f"Taken to mean unknown: {listing(proposed_unknown)}."] if proposed_unknown else []),
    ]
    uses = {study.patient: "patient", study.id: "id"}
    columns = {ruling.name: ColumnAudit.of(ruling, uses.get(ruling.name)) for ruling in rulings}
    return Audit(
        len(sheet),
        tuple(columns.get(profile.name) or ColumnAudit.for_use(profile, "outcome") for profile in profiles),
        tuple(notes),
        (*column_warnings(rulings, "is left out"), *_repeated_ids(study, rulings), *doubts(cohort)),
        class_counts(cohort),
        proposal=proposal_text(cohort, rulings),
    )


def _profiles(sheet: Sheet, unknown: Sequence[str]) -> list[Profile]:
    return [Profile.of(name, cells, unknown) for name, cells in zip(sheet.names, sheet.columns, strict=True)]


def _unknown_words(sheet: Sheet, taken: Iterable[str]) -> tuple[str, ...]:
    """Words in the table that very likely mean unknown. A dash does only if it is never among words."""
    words: dict[str, str] = {}
    values = set(map(spelling_key, taken))
    for profile in _profiles(sheet, ()):
        if declared := sheet.declared.get(profile.name):
            values.update(map(spelling_key, declared.values))
        if len(profile.numbers) < 3 or not set(profile.texts) <= LIKELY_UNKNOWN | _DASHES:
            values.update(_DASHES.intersection(profile.texts))
        words |= {key: profile.spellings[key] for key in profile.texts if key in LIKELY_UNKNOWN | _DASHES}
    return tuple(words[key] for key in sorted(words.keys() - values))


def _verdict(profile: Profile, judge: Judge, skip: Collection[str]) -> Ruling:
    entry, remark = propose_kind(profile, judge.sheet.declared.get(profile.name))
    if find(profile.name, skip) is not None:
        return Ruling(profile, entry, "it was skipped")
    judge.sheet.position(profile.name)  # refuses two columns of one name
    if is_call(profile) and len(profile.counts) > 1:
        return Ruling(profile, entry, "it is an existing call or score, better measured under [compare]")
    return judge.ruling(profile, entry, remark)


def _findings(rulings: Sequence[Ruling], source: str) -> dict[str, FindingEntry]:
    findings = {ruling.name: ruling.entry for ruling in rulings if not ruling.left_out}
    if not findings:
        reasons = "".join(f" {ruling.name!r}: {ruling.left_out}." for ruling in rulings[:20])
        raise InputError(
            f"{source} has no column to learn from.{reasons} Add findings that are known before the "
            "diagnosis."
        )
    return findings


def _id_and_patient(profiles: Iterable[Profile]) -> tuple[str | None, str | None]:
    profiles = [profile for profile in profiles if profile.known > profile.rows / 2]
    patient = next(filter(is_patient, profiles), None)
    ids = [
        profile for profile in profiles if is_id(profile) and (profile is not patient or profile.variety == 1)
    ]
    best = max(ids, key=lambda id: (id is not patient, is_named_as_id(id), id.variety), default=None)
    # Rows that share an id are most likely one patient's, and keeping them together costs nothing.
    patient = patient or (best if best and best.variety < 1 else None)
    return best.name if best else None, patient.name if patient else None


def _repeated_ids(study: Study, rulings: Sequence[Ruling]) -> list[str]:
    if not any(ruling.name == study.id == study.patient and ruling.profile.variety < 1 for ruling in rulings):
        return []
    return [
        f"Some ids in {study.id!r} are repeated, which would flatter nearest neighbours. The study names "
        "that column as `patient` too, so that such rows stay on one side of every split."
    ]
