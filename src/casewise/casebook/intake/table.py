"""A table of confirmed cases or of biopsy results: what each row would do, and doing it all or not at all."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Literal, get_args
from zlib import crc32

from casewise.casebook.records.basis import Basis
from casewise.casebook.records.checks import check_cases
from casewise.casebook.records.ledger import Entry, Ledger
from casewise.casebook.records.record import Changes, Record
from casewise.casebook.records.stored_study import Slots
from casewise.casebook.records.wordings import Choice, Wording, Wordings
from casewise.errors import Faults, InputError, warn
from casewise.notices import Notice, Setting, phrase
from casewise.reading.sheet import Sheet

Fate = Literal[
    "matched",
    "new",
    "updated",
    "already",
    "changed",
    "held",
    "erased",
    "unmatched",
    "conflicts",
    "left_out",
    "skipped",
]


@dataclass(frozen=True)
class Choices:
    """What the user has said of a table. Rows go by their lines."""

    classes: Mapping[str, Choice] = field(default_factory=dict)
    id_column: str | None = None
    outcome_column: str | None = None
    leave_out: Collection[int] = ()
    overwrite: Collection[int] = ()  # changed rows that are to correct their cases
    apart: Collection[int] = ()  # changed rows that are other lesions, where no id says otherwise
    all_new: bool = False  # rows are other lesions, however much they are like cases on file
    skip_known: bool = False
    skip_unmatched: bool = False


@dataclass(frozen=True)
class PlannedRow:
    line: int
    id: str
    outcome: str
    counts_as: str | None = None
    record: Record | None = None  # that the row is about
    problem: Notice | None = None
    changes: Changes = field(default_factory=dict)  # to the record's cells, besides a first outcome
    may_be_apart: bool = False  # whether it may be another lesion than the record's
    subjects: Collection[str] = ()  # the erasures that hold it back
    position: int = field(default=0, repr=False)  # in the table
    cells: Slots = field(default=(), repr=False)  # of the case that it makes
    basis: Basis | None = None  # of that case's outcome


@dataclass(frozen=True)
class Intake:
    """What becomes of a table's rows."""

    sheet: Sheet
    wordings: Wordings  # with the user's choices
    matched: tuple[PlannedRow, ...] = ()  # give a waiting record its outcome
    new: tuple[PlannedRow, ...] = ()  # are cases that had no consult
    updated: tuple[PlannedRow, ...] = ()  # fill a case's unknown cells, or correct it as the user asked
    already: tuple[PlannedRow, ...] = ()  # repeat what is on file
    changed: tuple[PlannedRow, ...] = ()  # differ from their case
    held: tuple[PlannedRow, ...] = ()  # until someone classes their outcome
    erased: tuple[PlannedRow, ...] = ()
    unmatched: tuple[PlannedRow, ...] = ()
    conflicts: tuple[PlannedRow, ...] = ()
    left_out: tuple[PlannedRow, ...] = ()  # for a blank outcome, or one that is no result
    skipped: tuple[PlannedRow, ...] = ()  # by the user
    repeats: Notice | None = None  # says so, if whole rows are on file already
    id_column: str | None = None
    has_cases: bool = False  # whether it has whole cases, and not only results
    ignored: tuple[str, ...] = ()  # columns
    new_columns: tuple[str, ...] = ()  # those of them that no earlier table had
    scattered: bool = False  # whether some rows that seem on file may be new cases like them
    cautions: tuple[Notice, ...] = ()  # from reading the cells
    notes: tuple[Notice, ...] = ()  # all that a caller without a preview should be told

    @property
    def taken(self) -> list[PlannedRow]:
        return sorted([*self.matched, *self.new, *self.updated], key=lambda row: row.position)

    @property
    def rows(self) -> int:
        return sum(len(getattr(self, fate)) for fate in get_args(Fate))

    @property
    def fingerprint(self) -> str:
        """Changes with whatever taking the table in would do."""
        affected = (*self.taken, *self.changed)
        rows = [(row.line, row.counts_as, row.record and row.record.version, row.cells) for row in affected]
        return f"{crc32(repr(rows).encode()):x}"

    @property
    def questions(self) -> dict[Wording, list[PlannedRow]]:
        """The wordings that are held, each with its rows."""
        rows: dict[Wording, list[PlannedRow]] = {}
        for row in self.held:
            rows.setdefault(self.wordings[row.outcome], []).append(row)
        return rows

    @property
    def summary(self) -> str:
        counts = [
            Notice("{count} matched to a waiting consult{#rows}", len(self.matched)),
            Notice("{count} new{#rows}", len(self.new)),
            Notice("{count} updating a case{#rows}", len(self.updated)),
            Notice("{count} on file already{#rows}", len(self.already)),
            Notice("{count} differing from the case on file{#rows}", len(self.changed)),
            Notice("{count} held for a new wording{#rows}", len(self.held)),
            Notice("{count} held back as erased{#rows}", len(self.erased)),
            Notice("{count} unmatched{#rows}", len(self.unmatched)),
            Notice("{count} conflicting{#rows}", len(self.conflicts)),
            Notice("{count} left out for a blank or excluded outcome{#rows}", len(self.left_out)),
            Notice("{count} left out as asked{#rows}", len(self.skipped)),
        ]
        told = [notice for notice in counts if notice.parts["count"]] or [Notice("none{#no rows}")]
        return phrase("Of {count} {row|rows}: {told:all}.", self.rows, told)

    def obstacles(self, choices: Choices) -> list[Notice]:
        """Why the table would be refused."""
        bad = [*self.conflicts, *self.changed, *(() if choices.skip_unmatched else self.unmatched)]
        faults = [row.problem for row in sorted(bad, key=lambda row: row.line) if row.problem]
        for wording, rows in self.questions.items():
            question = wording.question(
                "Say it with {setting}, as one of {choices!r}.",
                setting=Setting("classes", {wording.text: "CLASS"}),
                choices=self.wordings.choices_for(wording),
            )
            faults.append(question.at(self.sheet.line_place(rows[0].line)))
        return [*([self.repeats] if self.repeats and not choices.skip_known else []), *faults]

    def require_clean(self, choices: Choices) -> None:
        if faults := self.obstacles(choices):
            raise Faults(faults, Notice("{summary} Nothing was changed.", self.summary))


def take_in(ledger: Ledger, intake: Intake) -> list[Entry]:
    """Write the user's choices and the rows that are `taken`, and return the entries of those."""
    if len(intake.left_out) == intake.rows and intake.wordings.stored == ledger.stored:
        raise InputError(
            "{source} holds no case: every outcome is blank, or one that the study excludes. Only "
            "confirmed cases can be added.",
            intake.sheet.source,
        )
    intake.wordings.keep(ledger)
    rows, entries = intake.taken, []
    first_outcomes = {row.position for row in intake.matched}
    for version, row in zip(count(ledger.next_version), rows):
        if (record := row.record) is None:
            id = row.id if ledger.stored.study.id else str(version)
            entry = Entry(version, version, "added", True, 0, id, row.cells)
        elif row.position in first_outcomes:
            visit = record.visit_to_confirm
            plan = record.course[visit - 1].plan if visit else record.plan
            entry = Entry(version, record.number, "confirmed", True, visit, record.id, row.cells, plan=plan)
        else:
            entry = replace(record.last, version=version, action="corrected", cells=row.cells)
        entries.append(replace(entry, basis=row.basis or entry.basis))
    for note in intake.notes:
        warn(note)
    check_cases(ledger, entries, lambda at: intake.sheet.line_place(rows[at].line))
    ledger.append(entries)
    if intake.has_cases:
        ledger.note_columns(intake.sheet.names)
    return entries
