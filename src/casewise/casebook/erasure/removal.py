"""Removing a patient from the file: from the records, the photos and every model that learned from them."""

import json
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, groupby
from pathlib import Path
from typing import Any

from casewise.casebook.database import scrub
from casewise.casebook.erasure.mentions import without_mentions
from casewise.casebook.erasure.readmission import marked_records, marks_of
from casewise.casebook.records.discarded import discarded_consults, patient_digest
from casewise.casebook.records.erased import Erased
from casewise.casebook.records.ledger import AMONG, Entry, Ledger, id_key, open_ledger
from casewise.casebook.records.photos import delete_photos
from casewise.casebook.records.record import (
    NoRecord,
    Record,
    Stale,
    find_records,
    numbered,
    only,
    patient_in,
    the_record,
)
from casewise.casebook.records.stored_study import StoredStudy, Studies
from casewise.casebook.records.wordings import forgetting
from casewise.casebook.revisions.case_vectors import CaseVectors
from casewise.casebook.revisions.fitting import Draft, draft_revision
from casewise.casebook.revisions.revision import (
    Revision,
    delete_revisions,
    learned_vectors,
    list_revisions,
    versions_of,
    write_revision,
)
from casewise.cases.findings import value_text
from casewise.cases.text import spelling_key
from casewise.catalogue import CATALOGUE
from casewise.cells.cells import members_of
from casewise.errors import InputError, warn
from casewise.notices import Notice, phrase, together
from casewise.validation.run import Progress


@dataclass(frozen=True)
class Erasure:
    """What an erasure takes.

    Attributes
    ----------
    cases, consults, revisions
        How many cases and consults go, and the numbers of the revisions that are fitted again.
    records, staying
        The very records that go, and the same patients' records that do not. Each prints as one line.
    discarded
        The numbers of their discarded consults, whose lines leave the audit trail.
    files, files_left
        Of the files beside the casebook: casewise's own that lose the patient, and others that have them.
    """

    cases: int
    consults: int
    revisions: tuple[int, ...]
    records: tuple[Record, ...] = field(default=(), compare=False)
    staying: tuple[Record, ...] = field(default=(), compare=False)
    files: tuple[str, ...] = field(default=(), compare=False)
    files_left: tuple[str, ...] = field(default=(), compare=False)
    discarded: tuple[int, ...] = field(default=(), compare=False)


@dataclass(frozen=True)
class Target:
    """Whom to erase: some records by their numbers, and a patient."""

    numbers: Collection[int]
    patient: str | None
    shown: Erasure | None = None  # the preview that the user agreed to
    marks: Erased | None = None  # the marks that were made, if another copy was erased first


@dataclass(frozen=True)
class _Traces:
    summary: Erasure
    redacted: Sequence[Entry]  # entries of other records, without what they told of the patient
    refits: Sequence[tuple[Revision, list[Entry]]]  # each with the entries that it keeps
    studies: Studies  # without the wordings that only the erased had


def named_records(ledger: Ledger, ids: Collection[str], number: int | None) -> list[int]:
    """A first table may repeat an id, and those rows go together. Any other must mean one record."""
    named = []
    for id in ids:
        found = find_records(ledger, id)
        discarded = [line.record for line in discarded_consults(ledger) if id_key(line.id) == id_key(id)]
        repeated = ledger.stored.study.id and number is None and not any(record.visits for record in found)
        if discarded and not found:
            named += discarded
        else:
            meant = found if found and repeated else [only(found, id, number)]
            named += [record.number for record in meant]
    return named


def preview_erasure(ledger: Ledger, target: Target) -> Erasure:
    return _traces(ledger, target).summary


def erase(
    path: Path, user: str | None, target: Target, jobs: int | None, progress: Progress | None
) -> Erasure:
    """Refit each revision without holding the file, and swap them all at once when none is left to refit."""
    drafts: list[tuple[tuple[str, int, list[Entry]], Draft | None]] = []
    while True:
        with open_ledger(path, user, write=True) as ledger:
            traces = _traces(ledger, target)
            keys = [(revision.checksum, revision.number, kept) for revision, kept in traces.refits]
            done = [key for key, _ in drafts]
            left = [at for at, key in enumerate(keys) if key not in done]
            if not left:
                marks = target.marks or marks_of(ledger, traces.summary.records, target.patient)
                marks.write(ledger.database)
                _remove(ledger, traces, [drafts[done.index(key)][1] for key in keys])
                break
            revision, kept = traces.refits[left[0]]
            vectors = learned_vectors(ledger.database, revision, kept)
        draft = redrafted(revision, traces.studies, kept, vectors, jobs, progress)
        drafts.append((keys[left[0]], draft))
    if traces.summary.staying:
        warn(staying_note(traces.summary))
    return traces.summary


def redrafted(
    revision: Revision,
    studies: Studies,
    kept: Sequence[Entry],
    vectors: CaseVectors | None,
    jobs: int | None,
    progress: Progress | None,
) -> Draft | None:
    """A revision from what it keeps. None if that is too little."""
    try:
        return draft_revision(studies[revision.study], kept, revision.recipe, jobs, progress, None, vectors)
    except InputError as fault:
        warn(
            "Revision {number} cannot be refitted from the cases left, so it is removed. {fault}",
            revision.number,
            fault,
        )
        return None


def swap_revisions(ledger: Ledger, revisions: Sequence[Revision], drafts: Sequence[Draft | None]) -> None:
    delete_revisions(ledger.database, [revision.number for revision in revisions])
    for revision, draft in zip(revisions, drafts, strict=True):
        if draft:
            write_revision(ledger.database, draft, replacing=revision, erasure=True)
    ledger.database.execute(
        "UPDATE casebook SET in_use = (SELECT max(number) FROM revisions) "
        "WHERE in_use NOT IN (SELECT number FROM revisions)"
    )


def enforce(
    path: Path, user: str | None, erased: Erased, jobs: int | None = None, progress: Progress | None = None
) -> Erasure | None:
    """Erase from a casebook whoever was erased from another copy of it, and hold them back from now on."""
    with open_ledger(path, user, write=True) as ledger:
        if not (numbers := marked_records(ledger, erased)):
            erased.write(ledger.database)
            return None
    return erase(path, user, Target(numbers, None, marks=erased), jobs, progress)


def staying_note(erasure: Erasure) -> Notice:
    cases = [record.id for record in erasure.staying if record.confirmed]
    waiting = [record.id for record in erasure.staying if not record.confirmed]
    of_cases = Notice("The same patient has {count} other {case|cases}: {ids!r}.", len(cases), cases)
    of_waiting = Notice(
        "The same patient has {count} waiting {consult|consults}: {ids!r}.", len(waiting), waiting
    )
    advice = Notice("If the patient has withdrawn, erase those too.")
    return together(of_cases if cases else None, of_waiting if waiting else None, advice)


def delete_records(ledger: Ledger, numbers: Collection[int]) -> None:
    delete_photos(ledger.database, "record", numbers)
    for table in ("entries", "events"):
        ledger.database.execute(f"DELETE FROM {table} WHERE record {AMONG}", [json.dumps([*numbers])])
    scrub(ledger.database, "entries", "events")


def _traces(ledger: Ledger, target: Target) -> _Traces:
    stored, discarded = ledger.stored, discarded_consults(ledger)
    numbers = {the_record(ledger, n).number for n in {*target.numbers} - {line.record for line in discarded}}
    if not target.numbers and target.patient is None:
        raise InputError("Name the id of a case to erase, or a patient.")
    histories = {number: [*own] for number, own in groupby(ledger.select("1"), lambda entry: entry.record)}
    named = {number: patient_in(entries, ledger.studies) for number, entries in histories.items()}
    patients = {number: spelling_key(patient) for number, patient in named.items() if patient}
    leaving: set[str | None] = set()
    if target.patient is not None:
        if not stored.study.patient:
            raise InputError(
                "The study has no column for the patient. Erase each of the patient's cases by its id."
            )
        leaving.add(spelling_key(target.patient))
        on_file = (stored.patient_of(entry.cells) in leaving for own in histories.values() for entry in own)
        if not any(on_file) and patient_digest(target.patient) not in (line.patient for line in discarded):
            raise NoRecord(
                "No case or consult has the patient {patient!r}.",
                target.patient,
                remedy="{casewise export} lists them all.",
            )
        numbers |= {number for number, patient in patients.items() if patient in leaving}

    gone = [entry for number in numbers for entry in histories.pop(number)]
    theirs = {patients.pop(number, None) for number in numbers}
    # An id that was corrected away stays in a history, until nobody on file has it any more.
    leaving = (leaving | {stored.patient_of(entry.cells) for entry in gone}) - {None, *patients.values()}
    standing = {id_key(own[-1].id) for own in histories.values()}
    ids = {id_key(entry.id) for entry in gone} - standing
    redacted: dict[int, Entry] = {}
    for *earlier, last in histories.values():
        for entry in earlier:
            if id_key(entry.id) in ids:
                entry = redacted[entry.version] = entry.with_id_of(last, stored)
            if stored.patient_of(entry.cells) in leaving:
                redacted[entry.version] = entry.with_patient_of(last, stored)
    kept = {entry.version: entry for own in histories.values() for entry in own} | redacted
    wordings = [
        {spelling_key(stored.outcome_of(entry.cells)) for entry in own} for own in (gone, kept.values())
    ]
    studies = Studies(tuple(forgetting(own, *wordings) for own in ledger.studies.all))
    touched, refits = {entry.version for entry in gone} | redacted.keys(), []
    touched |= _refiled(ledger.studies, studies, kept.values())
    for revision in list_revisions(ledger.database):
        if not touched.isdisjoint(versions := versions_of(ledger.database, revision)):
            refits.append((revision, [kept[version] for version in versions if version in kept]))

    records = numbered(ledger, numbers)
    if target.shown is not None and [*target.shown.records] != records:
        raise Stale("The records changed since they were shown, so nothing was erased. Look at them again.")
    digests = {patient_digest(patient) for patient in leaving if patient}
    summary = Erasure(
        cases=sum(record.confirmed for record in records),
        consults=sum(len(record.visits) for record in records),
        revisions=tuple(revision.number for revision, _ in refits),
        records=tuple(records),
        staying=tuple(numbered(ledger, [number for number, key in patients.items() if key in theirs])),
        discarded=tuple(
            line.record
            for line in discarded
            if line.record in target.numbers or id_key(line.id) in ids or line.patient in digests
        ),
    )
    redacted |= _reworded(stored, gone, kept.values())
    ids |= {id_key(line.id) for line in discarded if line.record in summary.discarded} - standing
    redacted |= without_mentions((kept | redacted).values(), ids | {*filter(None, leaving)})
    return _Traces(summary, [*redacted.values()], refits, studies)


def _refiled(old: Studies, new: Studies, kept: Collection[Entry]) -> set[int]:
    """The versions of entries that were filed under a diagnosis that goes, and which a model knows by it."""
    pairs = zip(old.all, new.all, strict=True)
    before_and_after = ((a.study.outcome.filed_under, b.study.outcome.filed_under) for a, b in pairs)
    loose = {spelling_key(text) for before, after in before_and_after for text in before.keys() - after}
    outcome_of = old.current.outcome_of
    return {entry.version for entry in kept if loose and spelling_key(outcome_of(entry.cells)) in loose}


def _reworded(stored: StoredStudy, gone: Collection[Entry], kept: Collection[Entry]) -> dict[int, Entry]:
    """Saved answers that quote a value which only the erased records had, as "Did you mean ...?" may."""
    separators = {finding.separator for finding in stored.study.finding_list}

    def values(entries: Collection[Entry]) -> set[str]:
        texts = {text.lower() for entry in entries for text in entry.cells if text}
        return {part for text in texts for separator in separators for part in members_of(text, separator)}

    answers = {entry.version: (entry, entry.seen) for entry in kept if entry.seen}
    texts = (text for _, seen in answers.values() for text in _texts((seen.headline, *seen.cautions)))
    said = "\n".join(texts).lower()
    quoted_values = [value for value in values(gone) if value in said]
    others = "\n".join(values(kept)) if quoted_values else ""
    theirs = sorted((value for value in quoted_values if value not in others), key=len, reverse=True)
    if not theirs:
        return {}
    without = partial(re.compile(rf"(?i)(?<!\w)(?:{'|'.join(map(re.escape, theirs))})(?!\w)").sub, "[erased]")
    reworded = {}
    for version, (entry, seen) in answers.items():
        headline = _cleared(seen.headline, without)
        cautions = [_cleared(own, without) for own in seen.cautions]
        if (new := replace(seen, headline=headline, cautions=cautions)) != seen:
            reworded[version] = replace(entry, seen=new)
    return reworded


def _texts(part: object) -> Iterator[str]:
    """All the text and measurements that notices store, which may be more than they show."""
    match part:
        case Notice():
            yield from _texts((part.code, *part.parts.values()))
        case tuple():
            yield from chain.from_iterable(map(_texts, part))
        case str() | float():
            yield value_text(part)


def _cleared(part: Any, without: Callable[[str], str]) -> Any:
    match part:
        case Notice() if part.code in CATALOGUE or part.parts:
            return part.with_parts(**{name: _cleared(own, without) for name, own in part.parts.items()})
        case Notice():  # English that format 2 stored
            return Notice.from_data(without(part.code))
        case tuple():
            return [_cleared(own, without) for own in part]
        case str() | float() if without(value_text(part)) != value_text(part):
            return without(value_text(part))
    return part


def _remove(ledger: Ledger, traces: _Traces, drafts: Sequence[Draft | None]) -> None:
    database, summary = ledger.database, traces.summary
    ledger.overwrite(traces.redacted)
    delete_records(ledger, [*(record.number for record in summary.records), *summary.discarded])
    for stored in traces.studies.all:
        if stored != ledger.studies[stored.number]:
            ledger.adopt(stored)
    scrub(database, "studies")
    swap_revisions(ledger, [revision for revision, _ in traces.refits], drafts)
    ledger.renew_stamp()
    counts = Notice("trail-cases", summary.cases), Notice("trail-consults", summary.consults)
    ledger.log("erased", detail=phrase("trail-list", counts))
