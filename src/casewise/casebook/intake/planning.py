"""Working out what each row of a table would do to a casebook."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from casewise.casebook.intake.bases import TableBases, basis_columns
from casewise.casebook.intake.confirming import basis_fault, disagreement
from casewise.casebook.intake.matching import Matcher, held_back
from casewise.casebook.intake.table import Choices, Fate, Intake, PlannedRow
from casewise.casebook.records.comparing import id_key
from casewise.casebook.records.ledger import Ledger
from casewise.casebook.records.record import Changes, Record
from casewise.casebook.records.stored_study import (
    NOT_ASSESSED,
    StoredStudy,
    cell_in,
    with_cells,
    with_unassessed,
)
from casewise.casebook.records.wordings import Wordings
from casewise.cases.text import find, spelling_key, suggestion
from casewise.errors import MOST_SHOWN, InputError, collected_notices, noted, refuse
from casewise.notices import Notice, Setting, together
from casewise.reading.cohort import cohort_from, sheet_for
from casewise.reading.sheet import Cells, Sheet

REFERENCE = "reference"
_SCATTERED = Notice(
    "They lie here and there, so any new case that equals an old one is passed over with them. An export of "
    "all the cases, or of the new ones alone, leaves no such doubt."
)
_REFERENCE_NAMES = (REFERENCE, "your reference", "consult", "id")


class ColumnsUnknown(InputError):
    """The table does not show which of its columns hold the id and the outcome."""


def plan_intake(ledger: Ledger, sheet: Sheet, choices: Choices) -> Intake:
    return _Planner(ledger, sheet, choices).plan()


def _with_chosen_columns(stored: StoredStudy, sheet: Sheet, choices: Choices) -> Sheet:
    """The lab's own names for the id and the outcome give way to the study's."""
    study = stored.study
    wanted = [
        (choices.id_column, study.id or stored.unused_name(REFERENCE)),
        (choices.outcome_column, study.outcome.column),
    ]
    names = {sheet.position(chosen): name for chosen, name in wanted if chosen}
    if len(names) < bool(choices.id_column) + bool(choices.outcome_column):
        raise InputError("The id and the outcome cannot be one column. Choose two.")
    if not names:
        return sheet
    renamed = tuple(
        names.get(at, "" if find(name, names.values()) else name) for at, name in enumerate(sheet.names)
    )
    pairs = zip(sheet.names, renamed, strict=True)
    declared = {new: sheet.declared[old] for old, new in pairs if old in sheet.declared}
    return sheet_for(study, replace(sheet, names=renamed, declared=declared))


def _id_column(ledger: Ledger, sheet: Sheet) -> str | None:
    """Without ids in the study, rows are matched to consults by those consults' references."""
    stored = ledger.stored
    study, reference = stored.study, stored.unused_name(REFERENCE)
    _require_column(sheet, study.outcome.column, "outcome_column")
    if study.id or reference in sheet:
        return _require_column(sheet, study.id or reference, "id_column")
    if any(name in sheet for name in study.findings):
        for name in ledger.studies.required:
            sheet.position(name)
        return None
    known = (*stored.columns, *basis_columns(stored))
    others = [name for name in sheet.names if name and not find(name, known)]
    named = [name for name in others if find(name, _REFERENCE_NAMES)] or others
    if len(named) != 1:
        raise ColumnsUnknown(
            "{source} has none of the findings, and no one column 'reference'.",
            sheet.source,
            remedy="If it holds results, name the column of the consults' references with {--id_column}.",
        )
    return named[0]


def _require_column(sheet: Sheet, name: str, setting: str) -> str:
    if name not in sheet:
        raise ColumnsUnknown(
            "{source} has no column {name!r}. {hint}",
            sheet.source,
            name,
            suggestion(name, sheet.names),
            Setting(setting),
            remedy="If it has another name, give that with {setting}.",
        )
    return name


class _Planner:
    def __init__(self, ledger: Ledger, sheet: Sheet, choices: Choices) -> None:
        self.ledger, self.choices = ledger, choices
        self.sheet = sheet = _with_chosen_columns(ledger.stored, sheet, choices)
        self.id_column = _id_column(ledger, sheet)
        self.ids = sheet[self.id_column].texts().tolist() if self.id_column else [""] * len(sheet)
        self.wordings = self._with_choices(Wordings.of(ledger))
        self.stored = self.wordings.stored
        self.absent = [name for name in ledger.studies.required if name not in sheet]
        self.matcher = Matcher(ledger, self.stored, sheet, self.ids)
        self.matches = self.matcher.match(choices.all_new)
        # Elsewhere, a row without findings is more likely a result whose id is mistyped than a case.
        self.has_cases = not self.absent and any(map(self.matcher.has_findings, self.matcher.rows))
        self.only_cases = self.has_cases and all(record.confirmed for record in self.matches.of.values())
        self.bases = TableBases(self.stored, sheet)
        self.notes: list[Notice] = []
        self.cautions: list[Notice] = []

    def _with_choices(self, wordings: Wordings) -> Wordings:
        """A choice for a wording that the table does not have is checked, but not kept."""
        wordings.choosing(self.choices.classes)
        written = self.sheet[wordings.stored.study.outcome.column].distinct_texts()
        keys = {spelling_key(wordings.stored.outcome_in_words(text)) for text in written}
        classes = self.choices.classes
        used = {text: classes[text] for text in classes if spelling_key(wordings[text].text) in keys}
        return wordings.choosing(used)

    def plan(self) -> Intake:
        seen: set[str] = set()
        planned = {at: self._with_basis(*self._fate(at, seen)) for at in self.sheet.case_rows.tolist()}
        fates: defaultdict[Fate, list[PlannedRow]] = defaultdict(list)
        for fate, row in (planned | self._unreadable(planned)).values():
            fates[fate].append(row)
        self.cautions += self._ended_recalls(fates["matched"])
        used = [*self.stored.columns, *self.bases.columns]
        used += filter(None, [self.id_column, self.stored.study.image])
        ignored = tuple(name for name in self.sheet.names if name and find(name, used) is None)
        known = self.ledger.known_columns if self.has_cases else []
        new_columns = tuple(name for name in ignored if known and find(name, known) is None)
        return Intake(
            self.sheet,
            self.wordings,
            **{fate: tuple(rows) for fate, rows in fates.items()},
            repeats=self._repeats(fates),
            id_column=self.id_column,
            has_cases=self.has_cases,
            ignored=ignored,
            new_columns=new_columns,
            notes=(*self._notes(fates, ignored, new_columns), *self.notes, *self.cautions),
            cautions=tuple(self.cautions),
            scattered=self.matches.scattered,
        )

    def _fate(self, position: int, seen: set[str]) -> tuple[Fate, PlannedRow]:
        """`seen` gathers the ids of the rows so far."""
        matches, cells, id = self.matches, self.matcher.rows[position], self.ids[position]
        wording, line = self.wordings[cells[self.stored.outcome_slot] or ""], int(self.sheet.lines[position])
        record = matches.same.get(position) or matches.of.get(position)
        shares_id = bool(record and record.confirmed and self.matcher.ids_repeat)
        may_be_apart = shares_id or position in matches.guessed
        if may_be_apart and position in matches.of and (line in self.choices.apart or self.choices.all_new):
            record = None
        row = PlannedRow(
            line, id, wording.text, wording.counts_as, record, None, {}, may_be_apart, (), position, cells
        )
        if position in matches.erased:
            return "erased", replace(row, subjects=matches.erased[position])
        if line in self.choices.leave_out:
            return "skipped", row
        if not wording.held and wording.counts_as is None:
            return "left_out", row
        is_case = not self.absent and (self.only_cases or self.matcher.has_findings(cells))
        is_again = bool(id) and id_key(id) in seen
        seen.add(id_key(id))
        if record is None and (refused := self._stranger(row, is_case, is_again)):
            return refused
        if wording.held:
            return "held", row
        if record is None or position in matches.same:
            return "already" if record else "new", row
        if record.confirmed and self.stored.open.class_of(str(record.outcome)) is not None:
            return self._of_case(row, record, is_case)
        return self._of_waiting(row, record, is_case)

    def _with_basis(self, fate: Fate, row: PlannedRow) -> tuple[Fate, PlannedRow]:
        if fate not in ("matched", "new", "updated"):
            return fate, row
        basis = self.bases.of_row(row.position)
        if problem := basis_fault(basis, self.stored, row.cells):
            return "conflicts", self._refused(row, problem)
        return fate, replace(row, basis=basis)

    def _ended_recalls(self, matched: Sequence[PlannedRow]) -> Iterator[Notice]:
        """A unit's export may give a lesion under follow-up its working diagnosis, which is no result."""
        unproven = (row for row in matched if not row.basis and not self.stored.is_cancer(row.outcome))
        records = (row.record for row in unproven if row.record)
        if ids := [record.id for record in records if record.due and record.due.what == "visit"]:
            yield Notice(
                "This ends the follow-up of {ids!r:20}. A row that is only a clinical impression should be "
                "left out, or its patient is not recalled.",
                ids,
            )

    def _stranger(self, row: PlannedRow, is_case: bool, is_again: bool) -> tuple[Fate, PlannedRow] | None:
        """Why a row that matches no record cannot be added as a new one, if so."""
        if like := self.matches.retyped.get(row.position):
            fault = Notice(
                "the id {id!r} is not on file, but {other!r} is.",
                row.id,
                like.id,
                remedy="Correct it, or if it is another lesion's, use {--all_new=True}.",
            )
            return "conflicts" if is_case else "unmatched", self._refused(row, fault)
        if not row.id and (self.stored.study.id or not is_case):
            return "conflicts", self._refused(row, Notice("the id is blank. Give every case one."))
        if (is_again or id_key(row.id) in self.matcher.holders) and not (is_case and self.matcher.ids_repeat):
            fault = Notice(
                "the id {id!r} is already in an earlier row. Give each lesion one row."
                if is_again
                else "the id {id!r} is already in a later row. Give each lesion one row.",
                row.id,
            )
            return "conflicts", self._refused(row, fault)
        if is_case:
            return None
        fault = Notice(
            "no consult has the id {id!r}, and it is no case by itself, as the table has no column "
            "{absent!r:3}."
            if self.absent
            else "no consult has the id {id!r}, and it is no case by itself, as the row has no findings.",
            row.id,
            absent=self.absent,
            remedy="Correct it, or pass over such rows with {--skip_unmatched=True}.",
        )
        return "unmatched", self._refused(row, fault)

    def _of_waiting(self, row: PlannedRow, record: Record, is_case: bool) -> tuple[Fate, PlannedRow]:
        """The table fills what the consult left unknown, and a blank in it never takes anything away."""
        stored, rivals = self.stored, self.matcher.holders.get(id_key(row.id), [])
        if (waiting := sum(not other.confirmed for other in rivals)) > 1:
            problem = Notice(
                "the id {id!r} is ambiguous: {count} consults have it. Confirm each alone.", row.id, waiting
            )
            return "conflicts", self._refused(row, problem)
        if fault := self._other_patient(row, record):
            return "conflicts", self._refused(row, fault)
        filled, differing = self.matcher.differences(row.cells, record)
        differing.pop(stored.outcome_slot, None)
        # In a whole row, a blank in a tick column is a value. Among results, nobody filled it in.
        findings = stored.study.finding_list
        ticks = (stored.slot_of(finding.name) for finding in findings if finding.blank and is_case)
        before = self.matcher.standing(record).cells
        unticked = (slot for slot in ticks if row.cells[slot] == "")
        filled |= {slot: "" for slot in unticked if not self.matcher.keys.key(slot, cell_in(before, slot))}
        outcome = {stored.outcome_slot: str(row.cells[stored.outcome_slot])}
        cells = with_cells(self.matcher.standing(record).cells, filled | differing | outcome)
        row = replace(self._over(row, record, differing), cells=cells)
        if changes := {name: pair for name, pair in row.changes.items() if find(name, stored.study.findings)}:
            differs = Notice("the consult {id!r} differs: {changes:;}.", record.id, _in_words(changes))
            if not is_case:
                return "conflicts", self._refused(
                    row, together(differs, Notice("Check the id, or leave that column out."))
                )
            note = together(differs, Notice("The case takes the table's."))
            self.notes.append(note.at(self.sheet.line_place(row.line)))
        if (visits := len(record.visits)) > 1:
            chosen = record.visit_to_confirm
            self.notes.append(
                Notice(
                    "Of the {count} visits of {id!r}, visit {visit} becomes the case.",
                    visits,
                    record.id,
                    chosen,
                )
            )
        return "matched", row

    def _of_case(self, row: PlannedRow, record: Record, is_case: bool) -> tuple[Fate, PlannedRow]:
        if not is_case and (fault := self._other_patient(row, record)):
            return "conflicts", self._refused(row, fault)
        filled, differing = self.matcher.differences(row.cells, record)
        if not is_case:  # a result tells only of the outcome
            filled = {}
            differing = {slot: text for slot, text in differing.items() if slot == self.stored.outcome_slot}
        if not filled and not differing:
            return "already", row
        row = self._over(row, record, filled | differing)
        is_guess = row.position in self.matches.guessed
        if row.line in self.choices.overwrite or not (differing or is_guess):
            return "updated", row
        remedy = "To change the case, use {casewise correct}; to pass over the row, {setting}."
        changes = _in_words(row.changes)
        if is_guess:
            problem = Notice(
                "this seems to be the case {id!r}, but differs: {changes:;}.", record.id, changes
            )
            remedy += " If it is another lesion, add it in a table of its own."
        elif is_case:
            problem = Notice(
                "the id {id!r} is already in the casebook, and differs: {changes:;}.", row.id, changes
            )
            remedy += " Give a new case a new id."
        else:
            problem = disagreement(record, row.outcome)
        fault = Notice("{problem}", problem, setting=Setting("leave_out", [row.line]), remedy=remedy)
        return "changed", self._refused(row, fault)

    def _over(self, row: PlannedRow, record: Record, given: Mapping[int, str]) -> PlannedRow:
        names, old = self.ledger.studies.names, self.matcher.standing(record).cells
        changes = {names[slot]: (cell_in(old, slot) or "", text) for slot, text in given.items()}
        return replace(row, changes=changes, cells=with_cells(old, given))

    def _other_patient(self, row: PlannedRow, record: Record) -> Notice | None:
        if self.stored.slot(self.stored.study.patient) in self.matcher.differences(row.cells, record)[1]:
            return Notice(
                "{id!r} is on file for another patient, {patient!r}. Check both.", record.id, record.patient
            )
        return None

    def _refused(self, row: PlannedRow, problem: Notice) -> PlannedRow:
        sheet, column = self.sheet, self.id_column
        place = sheet.place(row.position, column) if column else sheet.line_place(row.line)
        return replace(row, problem=problem.at(place))

    def _unreadable(
        self, planned: Mapping[int, tuple[Fate, PlannedRow]]
    ) -> dict[int, tuple[Fate, PlannedRow]]:
        """Read the rows that would be taken as cases. A faulty cell makes a conflict of its row alone."""
        study = self.stored.open.study
        found: dict[int, tuple[Fate, PlannedRow]] = {}
        to_take = ("matched", "new", "updated", "held")
        wanted = {row.line: row for fate, row in planned.values() if fate in to_take}
        sheet = with_unassessed(self.sheet, study.findings)
        column = sheet.names[sheet.position(study.outcome.column)]
        outcomes = np.array([NOT_ASSESSED, study.outcome.positive_class or "any"], dtype=object)
        while True:
            faults: list[Notice] = []
            with noted(faults), collected_notices() as doubts:
                only_wanted = Cells(np.isin(sheet.lines, [*wanted]).astype(int), outcomes)
                cohort_from(study, sheet.with_columns({column: only_wanted}))
                self.cautions += doubts
                return found
            by_line = {fault.place and fault.place.line: fault for fault in faults}
            if not by_line.keys() <= wanted.keys() or len(found) + len(by_line) > MOST_SHOWN:
                refuse([*(row.problem for _, row in found.values() if row.problem), *faults])
            for line, fault in by_line.items():
                row = wanted.pop(line)
                found[row.position] = "conflicts", replace(row, problem=fault)

    def _repeats(self, fates: Mapping[Fate, list[PlannedRow]]) -> Notice | None:
        by_cells = not self.stored.study.id and self.has_cases
        rows = [row for row in fates["already"] if by_cells or row.position in self.matches.same]
        if updated := fates["updated"]:
            return Notice(
                "{source} has {count} {case|cases} that the casebook has already, and fills in unknown "
                "cells of {filled:,}.",
                self.sheet.source,
                len(rows) + len(updated),
                len(updated),
                remedy="To take what is new, use {--skip_known=True}.",
            )
        if not rows:
            return None
        if self.stored.study.id:
            return Notice(
                "{source} has rows that are already in the casebook, with the same cells: {ids!r:3}.",
                self.sheet.source,
                (row.id for row in rows),
                remedy="To take only the rest, use {--skip_known=True}.",
            )
        return Notice(
            "{source} repeats {count} {case|cases} on file, which is beyond chance. {more}",
            self.sheet.source,
            len(rows),
            _SCATTERED if self.matches.scattered else None,
            remedy="To take only the rest, use {--skip_known=True}. If they are other lesions after all, use "
            "{--all_new=True}.",
        )

    def _notes(
        self, fates: Mapping[Fate, list[PlannedRow]], ignored: Sequence[str], new_columns: Sequence[str]
    ) -> Iterator[Notice]:
        source = self.sheet.source
        if erased := fates["erased"]:
            yield held_back(self.sheet, [row.position for row in erased])
        if left_out := fates["left_out"]:
            yield Notice(
                "{count} {row|rows} of {source} left out, for a blank or excluded outcome.",
                len(left_out),
                source,
            )
        yield from self.bases.notes()
        if new_columns:
            yield Notice(
                "New in {source}, and ignored: the column {names!r:40}.",
                source,
                new_columns,
                remedy="To learn from it, add it to the study, and {casewise refit} with {--study}.",
            )
        if others := [name for name in ignored if name not in new_columns]:
            yield Notice(
                "Not in the study, and so ignored: the column {names!r:40} of {source}.", others, source
            )
        if fates["new"] and (absent := [name for name in self.stored.columns if name not in self.sheet]):
            yield Notice("{source} has no column {names!r}; the new cases have it blank.", source, absent)
        if self.matches.scattered:
            yield Notice("{source} repeats cases on file. {more}", source, _SCATTERED)


def _in_words(changes: Changes) -> list[Notice]:
    change = Notice("{name} is {old!r} there, {new!r} here")
    return [change.with_parts(name=name, old=old, new=new) for name, (old, new) in changes.items()]
