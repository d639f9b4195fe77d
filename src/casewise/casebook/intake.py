"""A table of confirmed cases or of biopsy results: what each row would do, and doing it all or not at all."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Literal, get_args

from casewise.casebook.checks import check_cases, findings_of
from casewise.casebook.confirming import disagreement
from casewise.casebook.consults import visit_of
from casewise.casebook.ledger import Entry, Ledger, id_key
from casewise.casebook.outcomes import Classed, classed, needs_announcing
from casewise.casebook.records import Record, holders, outcomes_on_file
from casewise.casebook.stored_study import Slots, cell_in, with_cells, with_unassessed
from casewise.cases.faults import Faults
from casewise.cases.findings import Value, level_key, value_text
from casewise.cases.text import counted, find, listing, quoted, spelling_key
from casewise.errors import Fault, InputError, Job, Setting, collected_warnings, warn
from casewise.reading.cohort import cohort_from
from casewise.reading.sheet import Sheet

Fate = Literal["matched", "new", "already", "unmatched", "conflicts", "left_out"]

_REFERENCE_NAMES = ("reference", "your reference", "consult", "id")


@dataclass(frozen=True)
class Row:
    line: int
    id: str
    outcome: str
    joins: str | None = None
    record: Record | None = None  # that has the id
    problem: Fault | None = None
    position: int = field(default=0, repr=False)  # in the table
    cells: Slots = field(default=(), repr=False)  # of the case that it makes


@dataclass(frozen=True)
class Intake:
    """What becomes of a table's rows."""

    matched: tuple[Row, ...] = ()  # confirm a consult
    new: tuple[Row, ...] = ()  # are cases that had no consult
    already: tuple[Row, ...] = ()  # repeat what is on file
    unmatched: tuple[Row, ...] = ()
    conflicts: tuple[Row, ...] = ()
    left_out: tuple[Row, ...] = ()  # for a blank or excluded outcome
    new_outcomes: Mapping[str, str] = field(default_factory=dict)  # the class that each will join
    ignored: tuple[str, ...] = ()  # columns
    notes: tuple[str, ...] = ()

    @property
    def taken(self) -> list[Row]:
        return sorted([*self.matched, *self.new], key=lambda row: row.position)

    @property
    def rows(self) -> int:
        return sum(len(getattr(self, fate)) for fate in get_args(Fate))

    @property
    def summary(self) -> str:
        counts = {
            "matched to a waiting consult": self.matched,
            "new": self.new,
            "on file already": self.already,
            "unmatched": self.unmatched,
            "conflicting": self.conflicts,
            "left out for a blank or excluded outcome": self.left_out,
        }
        told = ", ".join(f"{len(rows):,} {words}" for words, rows in counts.items() if rows)
        return f"Of {counted(self.rows, 'row')}: {told or 'none'}."

    def require_clean(self, source: str, skip_unmatched: bool) -> None:
        bad = sorted([*self.conflicts, *(() if skip_unmatched else self.unmatched)], key=lambda row: row.line)
        if bad:
            raise Faults([row.problem for row in bad if row.problem], f"{self.summary} Nothing was changed.")
        if not (self.matched or self.new or self.already or self.unmatched):
            raise InputError(
                f"{source} holds no case: every outcome is blank, or one that the study excludes. "
                "Only confirmed cases can be added."
            )


def plan_intake(ledger: Ledger, sheet: Sheet, skip_known: bool) -> Intake:
    """With `skip_known`, a row that equals the case with its id is passed over, and not refused."""
    return _Planner(ledger, sheet, skip_known).plan()


def take_in(ledger: Ledger, sheet: Sheet, intake: Intake) -> list[Entry]:
    """Write the rows that are `taken`, and return their entries."""
    rows, stored, entries = intake.taken, ledger.stored, []
    for version, row in zip(count(ledger.next_version), rows):
        if row.record:
            visit = len(row.record.visits)
            entries.append(
                Entry(version, row.record.number, "confirmed", True, visit, row.record.id, row.cells)
            )
        else:
            id = row.id if stored.study.id else str(version)
            entries.append(Entry(version, version, "added", True, 0, id, row.cells))
    for note in intake.notes:
        warn(note)
    check_cases(ledger, entries, lambda at: sheet.line_place(rows[at].line))
    ledger.append(entries)
    return entries


class _Planner:
    def __init__(self, ledger: Ledger, sheet: Sheet, skip_known: bool) -> None:
        self.ledger, self.stored, self.sheet, self.skip_known = ledger, ledger.stored, sheet, skip_known
        study = self.stored.study
        names = [finding.name for finding in study.finding_list]
        self.absent = [name for name in names if name not in sheet]
        self.id_column = study.id or self._reference_column()
        if self.id_column is None and self.absent:
            sheet.position(self.absent[0])
        for name in filter(None, (study.outcome.column, self.id_column)):
            sheet.position(name)
        # Reading it as cases refuses each faulty cell at its place. Outcomes on no list are told row by row.
        with collected_warnings() as doubts:
            cohort = cohort_from(self.stored.open.study, with_unassessed(sheet, names))
        self.notes = [] if study.outcome.negative else doubts
        self.findings = cohort.cases.table
        self.case_at = {row - 1: case for case, row in enumerate(cohort.rows.tolist())}
        self.rows = self.stored.cells_of(sheet)
        self.ids = sheet[self.id_column].texts().tolist() if self.id_column else [""] * len(sheet)
        self.holders = holders(ledger, self.ids) if self.id_column else {}
        # Elsewhere, a row without findings is more likely a result whose id is mistyped than a case.
        self.only_cases = not self.absent and not self.holders and any(map(self._has_findings, self.rows))
        self.classes: dict[str, Classed] = {}

    def plan(self) -> Intake:
        fates: defaultdict[Fate, list[Row]] = defaultdict(list)
        for fate, row in self._fates():
            fates[fate].append(row)
        taken = {spelling_key(row.outcome) for row in (*fates["matched"], *fates["new"])}
        new = {key: found for key, found in self.classes.items() if found.is_new and key in taken}
        used = [*self.stored.columns, *filter(None, [self.id_column, self.stored.study.image])]
        ignored = tuple(name for name in self.sheet.names if name and find(name, used) is None)
        announcements = [found.announcement for found in new.values() if needs_announcing(self.stored, found)]
        return Intake(
            **{fate: tuple(rows) for fate, rows in fates.items()},
            new_outcomes={found.outcome: str(found.joins) for found in new.values()},
            ignored=ignored,
            notes=(*announcements, *self._notes(fates, ignored), *self.notes),
        )

    def _reference_column(self) -> str | None:
        """Without ids in the study, only a table of results is matched, by the references of the consults."""
        if len(self.absent) < len(self.stored.study.findings):
            return None
        others = [name for name in self.sheet.names if name and self.stored.slot(name) is None]
        named = [name for name in others if find(name, _REFERENCE_NAMES)] or others
        if len(named) != 1:
            raise InputError(
                f"{self.sheet.source} has none of the findings. If it holds the results of consults, give "
                "it one column 'reference', with the references that they were saved under."
            )
        return named[0]

    def _fates(self) -> Iterator[tuple[Fate, Row]]:
        on_file, earlier = outcomes_on_file(self.ledger), set[str]()
        for position in self.sheet.case_rows.tolist():
            id, cells = self.ids[position], self.rows[position]
            text = self.stored.outcome_of(cells)
            if spelling_key(text) not in self.classes:
                self.classes[spelling_key(text)] = classed(self.stored, on_file, text)
            found = self.classes[spelling_key(text)]
            row = Row(int(self.sheet.lines[position]), id, text, found.joins, position=position, cells=cells)
            if position not in self.case_at:
                yield "left_out", row
            elif found.unlisted:
                yield "conflicts", self._refused(row, found.refusal, self.stored.study.outcome.column)
            elif self.id_column is None:
                yield "new", row
            elif not id:
                yield "conflicts", self._refused(row, "the id is blank. Give every case one.")
            elif id_key(id) in earlier:
                problem = f"the id {quoted(id)} is already in an earlier row. Give each lesion one row."
                yield "conflicts", self._refused(row, problem)
            else:
                earlier.add(id_key(id))
                yield self._by_id(row, self.holders.get(id_key(id), []))

    def _by_id(self, row: Row, found: Sequence[Record]) -> tuple[Fate, Row]:
        is_case = not self.absent and (self.only_cases or self._has_findings(row.cells))
        if not found:
            return ("new", row) if is_case else ("unmatched", self._refused(row, self._unmatched(row)))
        waiting = [record for record in found if not record.confirmed]
        row = replace(row, record=(waiting or found)[0])
        if len(waiting) > 1:
            problem = (
                f"the id {quoted(row.id)} is ambiguous: {len(waiting)} consults have it. Confirm each alone."
            )
            return "conflicts", self._refused(row, problem)
        if waiting:
            return self._confirming(row, waiting[0], is_case)
        if is_case and any(self._equals(row, record) for record in found):
            fault = Fault(
                f"the id {quoted(row.id)} is already in the casebook, with the same cells.",
                *("To pass over such rows, use ", Setting("skip_known", True), "."),
            )
            return ("already", row) if self.skip_known else ("conflicts", self._refused(row, fault))
        if is_case:
            fault = Fault(
                f"the id {quoted(row.id)} is already in the casebook.",
                *("Give a new case a new id; to change a case on file, use ", Job("correct"), "."),
            )
            return "conflicts", self._refused(row, fault)
        for record in found:
            if clash := disagreement(record, row.outcome) or self._other_patient(row, record):
                return "conflicts", self._refused(row, clash)
        return "already", row

    def _confirming(self, row: Row, record: Record, is_case: bool) -> tuple[Fate, Row]:
        """The table fills what the consult left unknown, and a blank in it never takes anything away."""
        stored, saved = self.stored, visit_of(record, self.stored, None).cells
        if fault := self._other_patient(row, record):
            return "conflicts", self._refused(row, fault)
        given = {slot: text for slot, text in enumerate(row.cells) if stored.is_known(text)}
        differing = []
        for there, here in zip(findings_of(stored, saved), self.findings, strict=True):
            old, new, slot = there.value(0), here.value(self.case_at[row.position]), stored.slot_of(here.name)
            given.pop(slot, None)
            if old is None and new is not None and (is_case or row.cells[slot]):
                given[slot] = row.cells[slot]
            # A blank in a tick column is a value, but may as well be a cell that nobody filled in.
            elif None not in (old, new) and row.cells[slot] and _key(old) != _key(new):
                given[slot] = row.cells[slot]
                differing.append(
                    f"{here.name} is {quoted(value_text(old))} there, {quoted(value_text(new))} here"
                )
        if differing:
            told = f"the consult {quoted(record.id)} differs: {'; '.join(differing)}."
            if not is_case:
                return "conflicts", self._refused(row, f"{told} Check the id, or leave that column out.")
            self.notes.append(f"{self.sheet.line_place(row.line)}: {told} The case takes the table's.")
        if len(record.visits) > 1:
            self.notes.append(
                f"Of the {len(record.visits)} visits of {quoted(record.id)}, the last becomes the case."
            )
        given[stored.outcome_slot] = row.cells[stored.outcome_slot]
        if stored.study.id:
            given[stored.slot_of(stored.study.id)] = record.id
        return "matched", replace(row, cells=with_cells(saved, given))

    def _equals(self, row: Row, record: Record) -> bool:
        """Whether the row tells nothing that the record does not."""
        told = ((slot, text) for slot, text in enumerate(row.cells) if self.stored.is_known(text))
        return all(
            spelling_key(text or "") == spelling_key(cell_in(record.last.cells, slot) or "")
            for slot, text in told
        )

    def _other_patient(self, row: Row, record: Record) -> Fault | None:
        patient = self.stored.patient_of(row.cells)
        if patient and record.patient and patient != spelling_key(record.patient):
            return Fault(
                f"{quoted(record.id)} is on file for another patient, {quoted(record.patient)}.",
                "Check both.",
            )
        return None

    def _unmatched(self, row: Row) -> Fault:
        lacking = (
            f"the table has no column {listing(self.absent, 3)}" if self.absent else "the row has no findings"
        )
        return Fault(
            f"no consult has the id {quoted(row.id)}, and it is no case by itself, as {lacking}.",
            *("Correct it, or pass over such rows with ", Setting("skip_unmatched", True), "."),
        )

    def _has_findings(self, cells: Slots) -> bool:
        stored = self.stored
        return any(stored.is_known(cells[stored.slot_of(name)]) for name in stored.study.findings)

    def _refused(self, row: Row, problem: str, column: str | None = None) -> Row:
        column = column or str(self.id_column)
        place = self.sheet.place(row.position, column)
        return replace(row, problem=Fault.of(problem).at(place))

    def _notes(self, fates: Mapping[Fate, list[Row]], ignored: Sequence[str]) -> Iterator[str]:
        source, new = self.sheet.source, fates["new"]
        if left_out := fates["left_out"]:
            yield f"{counted(len(left_out), 'row')} of {source} left out, for a blank or excluded outcome."
        if ignored:
            yield f"Not in the study, and so ignored: the column {listing(ignored, 40)} of {source}."
        if new and (absent := [name for name in self.stored.columns if name not in self.sheet]):
            yield f"{source} has no column {listing(absent)}; the new cases have it blank."
        if self.id_column is None and len(new) > 1:
            past = {tuple(self.stored.texts(case.cells)) for case in self.ledger.cases()}
            if all(tuple(self.stored.texts(row.cells)) in past for row in new):
                yield f"Every row of {source} equals a case on file. Was it added twice?"


def _key(value: Value) -> Value:
    return level_key(value) if isinstance(value, str | tuple) else value
