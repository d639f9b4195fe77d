"""Matching each row of a table to a record on file, to an erased patient, or to nobody."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby, pairwise

import numpy as np

from casewise.casebook.intake.consults import visit_of
from casewise.casebook.intake.repeats import find_repeats
from casewise.casebook.records.comparing import CellKeys, id_key, id_spellings, is_distinctive
from casewise.casebook.records.ledger import TO_READMIT, Entry, Ledger, is_own_id
from casewise.casebook.records.record import Record, holders, numbered
from casewise.casebook.records.stored_study import Slots, StoredStudy, cell_in, with_cells
from casewise.notices import Notice
from casewise.reading.patients import with_patients
from casewise.reading.sheet import Sheet
from casewise.reading.study import Study

NEARBY = 3  # rows, within which an edited case lies from its old neighbours in a table that keeps its order
FEWEST_TO_TELL = 5  # shared ids, to tell that a table is of other patients


@dataclass
class Matches:
    """By a row's position in the table."""

    same: dict[int, Record] = field(default_factory=dict)  # the row repeats that case
    of: dict[int, Record] = field(default_factory=dict)  # it tells of that record, and may differ
    guessed: set[int] = field(default_factory=set)  # the rows of `of` that were matched by cells, not by id
    retyped: dict[int, Record] = field(default_factory=dict)  # its id is nearly that record's
    erased: dict[int, set[str]] = field(default_factory=dict)  # with the subjects
    alike: set[int] = field(default_factory=set)  # the rows of `erased` that were matched by their cells
    scattered: bool = False  # whether some of `same` may be new cases that are like old ones


class Matcher:
    """`stored` is the casebook's study, perhaps with choices that are not kept yet. `ids` are the rows'."""

    def __init__(self, ledger: Ledger, stored: StoredStudy, sheet: Sheet, ids: Sequence[str]) -> None:
        self.ledger, self.stored, self.sheet, self.ids = ledger, stored, sheet, ids
        self.rows, self.keys = stored.cells_of(sheet), CellKeys(ledger.studies)
        self.holders = holders(ledger, [id for id in ids if id])
        self.has_every_finding = all(name in sheet for name in ledger.studies.required)
        self._findings = [stored.slot_of(name) for name in stored.study.findings]
        self._patient = stored.slot(stored.study.patient)

    def match(self, all_new: bool = False) -> Matches:
        found, positions = Matches(), self.sheet.case_rows.tolist()
        for position in positions if self.ledger.erased else ():
            cells = self.rows[position]
            patient = cell_in(cells, self._patient) if self.stored.patient_of(cells) else None
            if subjects := self.ledger.erased_as("id", self.ids[position]) | self.ledger.erased_as(
                "patient", patient
            ):
                found.erased[position] = subjects
        self._by_ids(found, self._free(found), all_new)
        by_cells = self.has_every_finding and not self.stored.study.id and not all_new
        missing = self._by_cells(found) if by_cells else {}
        self._erased_rows(found)
        if by_cells:
            self._by_likeness(found, missing)
        return found

    def differences(self, cells: Slots, record: Record) -> tuple[dict[int, str], dict[int, str]]:
        """By slot, what a row tells that a record does not: where that is unknown, and where it differs.

        What a case said before someone corrected it is no news, or every export would undo the correction.
        """
        filled: dict[int, str] = {}
        differing: dict[int, str] = {}
        history = record.entries if record.confirmed else [self.standing(record)]
        for slot in self.stored.slots.values():
            text = cells[slot]
            is_id = slot == self.stored.slot(self.stored.study.id)
            if not text or is_id or not (key := self._key(slot, text)):
                continue
            if all(key != self._key(slot, cell_in(entry.cells, slot)) for entry in reversed(history)):
                (differing if self._key(slot, cell_in(history[-1].cells, slot)) else filled)[slot] = text
        return filled, differing

    def standing(self, record: Record) -> Entry:
        """The case, or the visit that would become it."""
        return record.last if record.confirmed else visit_of(record, self.stored, record.visit_to_confirm)

    def has_findings(self, cells: Slots) -> bool:
        return any(self.stored.is_known(cell_in(cells, slot)) for slot in self._findings)

    @cached_property
    def ids_repeat(self) -> bool:
        """Whether the unit gives several cases one id, as for two views of a lesion."""
        query = "SELECT count(*) > count(DISTINCT key) FROM entries WHERE current AND confirmed AND NOT visit"
        return bool(self.ledger.database.execute(query).fetchone()[0])

    def _key(self, slot: int, text: str | None) -> str:
        if slot == self.stored.outcome_slot and text is not None:
            text = self.stored.diagnosis_of(self.stored.outcome_in_words(text))
        return self.keys.key(slot, text)

    def _pattern(self, cells: Slots, slots: Sequence[int]) -> tuple[str, ...]:
        return tuple(self._key(slot, cell_in(cells, slot)) for slot in slots)

    def _free(self, found: Matches) -> list[int]:
        done = {*found.same, *found.of, *found.erased, *found.retyped}
        return [position for position in self.sheet.case_rows.tolist() if position not in done]

    def _by_ids(self, found: Matches, positions: Sequence[int], all_new: bool) -> None:
        """Each record takes one row: first one that equals it, and else the next with its id."""
        own = {at: self.holders.get(id_key(self.ids[at]), []) for at in positions}
        strangers = [at for at in positions if not own[at]] if self.stored.study.id and not all_new else []
        near, taken = self._near_ids(strangers), set[int]()
        for at in positions if self.has_every_finding else ():
            # A row of blanks agrees with any record, so it proves nothing unless the id is the same.
            likely = own[at] or (near.get(at, []) if self.has_findings(self.rows[at]) else [])
            for record in (record for record in likely if record.confirmed and record.number not in taken):
                if not any(self.differences(self.rows[at], record)):
                    found.same[at] = record
                    taken.add(record.number)
                    break
        for at in (at for at in positions if at not in found.same and self.ids[at]):
            free = [record for record in own[at] or near.get(at, []) if record.number not in taken]
            differing = {record.number: len(self.differences(self.rows[at], record)[1]) for record in free}
            if not free:
                continue
            record = min(free, key=lambda record: (record.confirmed, differing[record.number]))
            if not own[at] and id_spellings(record.id) & id_spellings(self.ids[at]):
                found.retyped[at] = record
            # An id that was corrected away may be another lesion's, unless the row is all but the record.
            elif own[at] or (
                record.confirmed and self.has_findings(self.rows[at]) and differing[record.number] < 2
            ):
                found.of[at] = record
                found.guessed.update(() if own[at] else [at])
                taken.add(record.number)

    def _near_ids(self, positions: Collection[int]) -> dict[int, list[Record]]:
        """Records that no row names, and whose id a row may have: retyped, as it was before, or blank."""
        named = {record.number for records in self.holders.values() for record in records}
        index: dict[str, set[int]] = defaultdict(set)
        query = "SELECT DISTINCT record, id FROM entries"
        for number, id in self.ledger.database.execute(query) if positions else ():
            for spelling in id_spellings(id if is_own_id(id) else "") if number not in named else ():
                index[spelling].add(number)
        near = {
            at: {number for spelling in id_spellings(self.ids[at]) for number in index.get(spelling, ())}
            for at in positions
        }
        found = numbered(self.ledger, set[int]().union(*near.values()))
        records = {record.number: record for record in found}
        return {at: [records[number] for number in sorted(numbers)] for at, numbers in near.items()}

    @cached_property
    def _histories(self) -> dict[int, list[Entry]]:
        by_record = groupby(self.ledger.select("1"), lambda entry: entry.record)
        return {number: [*own] for number, own in by_record}

    @cached_property
    def _telling_slots(self) -> list[int]:
        """The slots that tell cases apart, if both this table and the cases' own tables had them."""
        study = self.stored.study
        names = filter(None, (*study.findings, study.patient, study.date, study.outcome.column))
        firsts = [history[0].cells for history in self._histories.values() if not history[0].visit]
        slots = [self.stored.slot_of(name) for name in names if name in self.sheet]
        return [
            slot for slot in dict.fromkeys(slots) if all(cell_in(cells, slot) is not None for cells in firsts)
        ]

    def _by_cells(self, found: Matches) -> dict[int, range | None]:
        """Match rows that repeat cases beyond chance. Returns the cases that should have a row and have none.

        Each comes with the positions at which its row would lie, if the table keeps the cases' order.
        """
        positions, slots = sorted([*self._free(found), *found.erased]), self._telling_slots
        patterns = [self._pattern(self.rows[at], slots) for at in positions]
        present, named = {*patterns}, {record.number for record in (*found.same.values(), *found.of.values())}
        numbers = [n for n, history in self._histories.items() if history[-1].confirmed and n not in named]
        cases: list[tuple[str, ...]] = []
        batches: list[Hashable] = []
        for history in map(self._histories.__getitem__, numbers):
            versions = [self._pattern(entry.cells, slots) for entry in reversed(history) if entry.confirmed]
            cases.append(next((pattern for pattern in versions if pattern in present), versions[0]))
            batches.append("consults" if history[0].visit else history[0].time)
        repeats = find_repeats(cases, batches, patterns)
        repeated = numbered(self.ledger, [numbers[case] for case in repeats.case_of.values()])
        records = {record.number: record for record in repeated}
        found.same |= {positions[row]: records[numbers[case]] for row, case in repeats.case_of.items()}
        found.scattered = repeats.scattered
        placed = sorted((case, positions[row]) for row, case in repeats.case_of.items())
        keeps_order = sum(b - a == 1 for (_, a), (_, b) in pairwise(placed)) > len(placed) / 2
        return {numbers[case]: _around(case, placed) if keeps_order else None for case in repeats.missing}

    def _erased_rows(self, found: Matches) -> None:
        """An erased record without an id holds back one row with its cells."""
        if not self.ledger.erased:
            return
        # A row whose id several cases share may be the erased one of them. Rows that are held back by name
        # come first, and use up the records that they are like.
        doubtful = sorted([*self._free(found), *found.of])
        positions = [*dict.fromkeys([*found.erased, *doubtful])]
        retired = {
            slot: self.sheet[name].texts()
            for name, slot in self.ledger.studies.slots.items()
            if self.stored.slot(name) is None and name in self.sheet
        }
        rows = [
            with_cells(self.rows[at], {slot: texts[at] for slot, texts in retired.items()})
            for at in positions
        ]
        used: set[str] = set()
        for at, subjects in zip(positions, self.ledger.erased.alike(self.ledger.studies, rows), strict=True):
            if subject := min(subjects - used, default=None):
                used.add(subject)
                if at not in found.erased:
                    found.erased[at] = {subject}
                    found.alike.add(at)
                    found.of.pop(at, None)

    def _by_likeness(self, found: Matches, missing: dict[int, range | None]) -> None:
        """Find the rows of cases that were edited in the table, and of lesions that were consults here."""
        positions = np.array([*found.erased.keys() - found.same.keys(), *self._free(found)], dtype=int)
        slots = self._telling_slots
        if not len(positions) or not slots:
            return
        rows = np.array([self._pattern(self.rows[at], slots) for at in positions], dtype=object)
        is_free, pairs = np.ones(len(positions), dtype=bool), {}
        for number, most_differing in self._unplaced(found, missing):
            history = self._histories[number]
            nearby = None if history[-1].visit else missing.get(number)
            eligible = is_free if nearby is None else is_free & np.isin(positions, nearby)
            # The table may have a case as it was before a correction.
            as_cases = [entry for entry in history if entry.confirmed]
            versions = as_cases if history[-1].confirmed else history[-1:]
            by_version = [self._likeness(entry, rows, most_differing) for entry in versions]
            scores = np.max(by_version, axis=0) * eligible
            if scores.any():
                is_free[scores.argmax()], pairs[number] = False, int(positions[scores.argmax()])
        for record in numbered(self.ledger, pairs):
            found.of[pairs[record.number]] = record
            found.guessed.add(pairs[record.number])

    def _likeness(self, entry: Entry, rows: np.ndarray, most_differing: int) -> np.ndarray:
        """For each row's pattern, the cells in which it agrees with an entry; 0 if it cannot be of it."""
        slots = self._telling_slots
        own = np.array(self._pattern(entry.cells, slots), dtype=object)
        both_known = (own != "") & (rows != "")
        agreeing, differing = ((both_known & is_so).sum(axis=1) for is_so in (rows == own, rows != own))
        fits = (differing <= most_differing) & (agreeing >= len(slots) / 2)
        needs_same_patient = entry.visit and not most_differing
        if needs_same_patient and self._patient in slots and own[at := slots.index(self._patient)]:
            fits &= rows[:, at] == own[at]
        return agreeing * fits

    def _unplaced(self, found: Matches, missing: Collection[int]) -> Iterator[tuple[int, int]]:
        """The records that a row may still be of, each with the number of cells in which it may differ."""
        placed = {record.number for record in (*found.same.values(), *found.of.values())}
        for number, history in self._histories.items():
            last = history[-1]
            has_patient = self._patient in self._telling_slots and self.stored.patient_of(last.cells)
            if number in missing and (has_patient or not last.visit):
                yield number, 1
            elif number not in placed and last.visit and (has_patient or (last.confirmed and found.same)):
                yield number, 0


def _around(case: int, placed: Sequence[tuple[int, int]]) -> range:
    """The positions of the rows near those of a case's neighbours."""
    at = bisect_left(placed, (case, 0))
    rows = [row for _, row in placed[max(at - NEARBY, 0) : at + NEARBY]]
    middle = int(np.median(rows))
    return range(middle - 2 * NEARBY, middle + 2 * NEARBY + 1)


def held_back(sheet: Sheet, positions: Sequence[int]) -> Notice:
    return Notice(
        "Held back as erased: {count} {row|rows} of {source}, at {line|lines} {lines:20}. {advice}",
        len(positions),
        sheet.source,
        sheet.lines[positions],
        TO_READMIT,
    )


def erased_rows(
    ledger: Ledger, sheet: Sheet, study: Study | None = None, leaving: Collection[int] = ()
) -> list[int]:
    """The positions of the rows that a casebook holds back, or would once the records `leaving` have gone.

    `study` is the table's own, if it has one.
    """
    if not ledger.erased:
        return []
    found = _matcher(ledger, sheet, study).match()
    theirs = {at: record.number for at, record in (found.same | found.of).items() if record.number in leaving}
    # A record that has its own row holds back no other for being like it.
    placed = {mark.subject for mark in ledger.erased.marks if mark.record in theirs.values()}
    held = {at for at, own in found.erased.items() if at not in found.alike or own - placed}
    return sorted(held.union(theirs))


def is_of_others(ledger: Ledger, sheet: Sheet) -> bool:
    """Whether a table's ids only happen to be the casebook's, as another centre's 1, 2 and 3 would."""
    matcher = _matcher(ledger, sheet, None)
    shared = [
        (cells, records)
        for id, cells in zip(matcher.ids, matcher.rows, strict=True)
        if not is_distinctive(id) and (records := matcher.holders.get(id_key(id)))
    ]
    agreeing = sum(
        any(not matcher.differences(cells, own)[1] for own in records) for cells, records in shared
    )
    return len(shared) >= FEWEST_TO_TELL and agreeing < len(shared) / 2


def _matcher(ledger: Ledger, sheet: Sheet, study: Study | None) -> Matcher:
    own = ledger.stored.study
    sheet = with_patients(study or own, sheet)
    roles = [(own.patient, study.patient), (own.outcome.column, study.outcome.column)] if study else []
    sheet = sheet.with_columns(
        {old: sheet[new] for old, new in roles if old and new and new in sheet and old not in sheet}
    )
    id = next((name for name in (study and study.id, own.id) if name and name in sheet), None)
    ids = sheet[id].texts().tolist() if id else [""] * len(sheet)
    return Matcher(ledger, ledger.stored, replace(sheet, faults=()), ids)
