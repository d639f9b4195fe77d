"""A casebook takes in another study, and keeps every record."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import count

from casewise.casebook.records.checks import as_if_confirmed
from casewise.casebook.records.ledger import Ledger, case_sheet, read_cases
from casewise.casebook.records.record import Stale
from casewise.casebook.records.stored_study import StoredStudy, Studies, cell_in, stored_columns, taken_in
from casewise.casebook.records.wordings import with_choices_of
from casewise.cases.text import find, spelling_key, suggestion
from casewise.errors import InputError, collected_notices, warn
from casewise.notices import Notice, phrase
from casewise.reading.settling import labelled_by, settled
from casewise.reading.study import Study
from casewise.reading.study_files import OpenStudy


def changed_study(ledger: Ledger, opened: OpenStudy, rename: Mapping[str, str]) -> StoredStudy:
    """The study as it would be stored, having checked it against the records and told what it changes."""
    old, document = ledger.stored, opened.study.model_dump()
    for key in ("id", "patient"):
        if getattr(old.study, key) and not document[key]:
            document[key] = getattr(old.study, key)
            warn(
                "The casebook keeps the column {name!r}: records are found and erased by it.",
                document[key],
                reader="keeper",
            )
    if document["id"] and not old.study.id:
        if document["id"] != old.own_study.id:  # which an exported study names
            warn("This casebook numbers its cases, and cannot take ids now. The study's ids are left out.")
        document["id"] = None
    study, files = taken_in(document, opened.files)
    new = _with_labels(ledger, StoredStudy(old.number + 1, study, _slots(ledger, study, rename), files))
    earlier = [own.study.outcome for own in ledger.studies.all]
    new = new.with_outcome(with_choices_of(earlier, new.study.outcome))
    if replace(new, number=old.number) == old:
        return old
    _require_fitting(ledger, new)
    for message in (*_finding_changes(ledger.studies, new), *_class_changes(ledger, new)):
        warn(message)
    return new


def adopt_study(ledger: Ledger, old: StoredStudy, new: StoredStudy) -> None:
    """It is checked again, as records may have come while a revision was fitted to it."""
    if ledger.stored != old:
        raise Stale("The casebook's study was changed during the refit. Refit it again.")
    _require_fitting(ledger, new)
    ledger.log("study changed", detail=_summary(ledger.studies, new))
    ledger.adopt(new)


def _require_fitting(ledger: Ledger, new: StoredStudy) -> None:
    """Every case must be readable by the study, and every visit that may yet become one."""
    waiting = ledger.select("record IN (SELECT record FROM entries WHERE current AND NOT confirmed)")
    visits = {(entry.record, entry.visit): entry for entry in waiting}.values()
    with collected_notices():
        cohort, _ = read_cases(new, ledger.cases())
        new.cohort(new.sheet(((e.id, as_if_confirmed(new, e.cells)) for e in visits), phrase("The consults")))
    empty = [column.name for column in cohort.cases.table if not column.known.any()]
    for entry in new.study.compare.values():
        # Rules on a new finding cannot be checked until cases have it. They are left out until then.
        if entry.rules and not any(
            spelling_key(name) in spelling_key(new.files[entry.rules]) for name in empty
        ):
            cohort.rule_book(entry.rules)


def _summary(studies: Studies, new: StoredStudy) -> str:
    added, retired, renamed = _findings_compared(studies, new)
    pairs = [Notice("trail-old-and-new", *pair) for pair in renamed.items()]
    changes = Notice("trail-added", added), Notice("trail-retired", retired), Notice("trail-renamed", pairs)
    return phrase("trail-lists", [change for change in changes if change.parts["names"]])


def _slots(ledger: Ledger, study: Study, rename: Mapping[str, str]) -> dict[str, int]:
    """A column keeps its cells if it has the role, was renamed, or has the name of an earlier one."""
    studies, old, columns = ledger.studies, ledger.stored, stored_columns(study)
    roles = [(old.study.id, study.id), (old.study.patient, study.patient)]
    roles.append((old.study.outcome.column, study.outcome.column))
    slots: dict[str, int] = {}
    for before, after in (*((before, after) for before, after in roles if before and after), *rename.items()):
        source, target = find(before, studies.slots), find(after, columns)
        if source is None:
            raise InputError(
                "The casebook has no column {before!r}. {hint}", before, suggestion(before, studies.slots)
            )
        if target is None:
            raise InputError(
                "The new study has no column {after!r}. {hint}", after, suggestion(after, columns)
            )
        slot = studies.slots[source]
        if slots.get(target, slot) != slot or any(s == slot and name != target for name, s in slots.items()):
            raise InputError(
                "{source!r} cannot become {target!r}: one of them is used already.", source, target
            )
        slots[target] = slot
    for target in slots:
        own = studies.slots.get(find(target, studies.slots) or "")
        if own not in (None, *slots.values()) and any(
            old.is_known(cell_in(e.cells, own)) for e in ledger.select("current")
        ):
            raise InputError(
                "The casebook holds another column {target!r} already. Choose another name.", target
            )
    unused = count(max(studies.names) + 1)
    for name in columns:
        if name not in slots:
            own = studies.slots.get(find(name, studies.slots) or "")
            slots[name] = next(unused) if own is None or own in slots.values() else own
    return {name: slots[name] for name in columns}


def _with_labels(ledger: Ledger, new: StoredStudy) -> StoredStudy:
    """Labels and units that the new study is silent on stay: they may have come from the first table."""
    study, old = new.study, ledger.stored.study
    by_slot = {s.slot(name): entry for s in ledger.studies.all for name, entry in s.study.findings.items()}
    earlier = {name: by_slot[slot] for name in study.findings if (slot := new.slot(name)) in by_slot}
    findings = dict(study.findings)
    for name, entry in earlier.items():
        if entry.kind == findings[name].kind:
            findings[name] = findings[name].model_copy(update={"unit": findings[name].unit or entry.unit})
    outcome = old.outcome.model_copy(update={"column": study.outcome.column})
    labelling = old.model_copy(update={"findings": earlier, "outcome": outcome})
    sheet = labelled_by(labelling, case_sheet(new, ledger.cases()))
    return replace(new, study=settled(study.model_copy(update={"findings": findings}), sheet))


def _findings_compared(studies: Studies, new: StoredStudy) -> tuple[list[str], list[str], dict[str, str]]:
    before, after = ({s.slot(name): name for name in s.study.findings} for s in (studies.current, new))
    added = [name for slot, name in after.items() if slot not in before]
    retired = [name for slot, name in before.items() if slot not in after]
    renamed = {name: after[slot] for slot, name in before.items() if after.get(slot, name) != name}
    return added, retired, renamed


def _finding_changes(studies: Studies, new: StoredStudy) -> Iterator[Notice]:
    added, retired, _ = _findings_compared(studies, new)
    unknown = [name for name in added if new.slot(name) not in studies.names]
    if unknown:
        yield Notice("New, and unknown in every record so far: {names!r}.", unknown)
    if retired:
        remedy = "If one was only renamed, refit again with {--rename} to keep its values." if unknown else ""
        yield Notice("Retired, and kept for the earlier revisions: {names!r}.", retired, remedy=remedy)


def _class_changes(ledger: Ledger, new: StoredStudy) -> Iterator[Notice]:
    def side(stored: StoredStudy, outcome: str) -> bool | None:
        label = stored.class_of(outcome)
        return None if label is None else label == stored.study.outcome.positive_class

    old = ledger.stored
    for outcome, cases in Counter(old.outcome_of(case.cells) for case in ledger.cases()).items():
        if side(old, outcome) != side(new, outcome):
            label = new.class_of(outcome)
            yield Notice(
                "The outcome {text!r} ({count} {case|cases}) is now counted as {label!r}."
                if label
                else "The outcome {text!r} ({count} {case|cases}) is now excluded.",
                outcome,
                cases,
                label=label,
            )
