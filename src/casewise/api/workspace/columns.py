"""Each column as the set-up shows it: its role, its values by outcome, and what is doubtful or unreadable."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from casewise.api.workspace import roles
from casewise.api.workspace.finding import KINDS, values_of
from casewise.api.workspace.study_file import StudyFile
from casewise.cases.faults import noting
from casewise.cases.findings import Column
from casewise.cases.text import find, is_slip_for, number_text, spelling_key
from casewise.cells.cells import members_of
from casewise.errors import Fault, InputError, collected_warnings
from casewise.reading.audit.doubts import doubts
from casewise.reading.audit.result import Audit, ColumnAudit
from casewise.reading.cohort import cohort_from
from casewise.reading.joining import joined
from casewise.reading.outcomes import matching, read_outcomes
from casewise.reading.screening.profile import Profile
from casewise.reading.settling import labelled_outcome
from casewise.reading.sheet import Sheet
from casewise.reading.study import Compare, FindingEntry

MOST_BARS = 8
BANDS = 4  # of a measurement
MOST_CALL_VALUES = 40
MOST_BAD_ROWS = 12


@dataclass(frozen=True)
class Bar:
    label: str
    positive: int
    total: int


@dataclass(frozen=True)
class Query:
    """A doubt about one value, which one click can settle."""

    fault: Fault
    word: str = ""
    meant: str | None = None  # the commoner value, if this looks like a slip for it


@dataclass(frozen=True)
class Call:
    entry: Compare
    values: dict[str, bool]  # whether each is suspicious


@dataclass(frozen=True, eq=False)
class ColumnView:
    audit: ColumnAudit
    role: str
    entry: FindingEntry | None  # if it is a finding
    call: Call | None
    reason: str  # why it is left out, if it is
    is_subgroup: bool
    needs_a_look: bool
    bars: Sequence[Bar]
    more_values: int
    blank: Bar | None
    queries: Sequence[Query]

    @property
    def name(self) -> str:
        return self.audit.name

    @property
    def doubt(self) -> str:
        """Why it may give the outcome away, without the advice that the question itself replaces."""
        reason = (self.audit.warning or self.audit.remark).partition("; keep it")[0]
        return f"{reason[:1].upper()}{reason[1:]}."

    @property
    def known_before(self) -> bool | None:
        return None if self.role == "left out" and self.reason == roles.UNASKED else self.role == "finding"


@dataclass(frozen=True)
class BadCells:
    """The rows that hold them, cut to the columns around them."""

    names: Sequence[str]
    rows: Sequence[tuple[int, Sequence[tuple[str, bool]]]]  # a line, with each cell and whether it is bad
    by_column: dict[str, list[Query]]


@dataclass
class Review:
    cases: int = 0
    positives: int = 0
    columns: list[ColumnView] = field(default_factory=list)
    bad_cells: BadCells | None = None
    missing: list[str] = field(default_factory=list)  # columns that the study names and the table lacks
    faults: list[Fault] = field(default_factory=list)  # the rest of what stops the study
    warnings: list[Fault] = field(default_factory=list)  # of the table as a whole

    @property
    def unanswered(self) -> list[str]:
        return [column.name for column in self.columns if column.known_before is None]

    @property
    def findings(self) -> int:
        return sum(column.role == "finding" for column in self.columns)

    @property
    def is_ready(self) -> bool:
        return self.findings > 0 and not (self.bad_cells or self.missing or self.faults or self.unanswered)


def review(study: StudyFile, sheet: Sheet, audit: Audit, queried: set[str]) -> Review:
    """`queried` gathers the columns that have had a doubt, so that a mended one keeps its place."""
    assert study.outcome is not None
    filled = joined(sheet, study.outcome.column, study.keys("findings"))
    outcomes = read_outcomes(labelled_outcome(study.outcome, sheet), filled, study.words("unknown"))
    rows = np.flatnonzero(outcomes.codes >= 0)
    ill, cases = outcomes.codes[rows] == outcomes.positive, filled.take(rows)
    whole = Review(len(rows), int(ill.sum()))
    faults, warnings = _tried(study, sheet, whole)
    whole.faults = [fault for fault in faults if _cell(sheet, fault) is None]
    whole.warnings = [fault for fault in warnings if not (fault.place and fault.place.column)]
    whole.bad_cells = _bad_cells(study, sheet, [fault for fault in faults if _cell(sheet, fault) is not None])
    places = (Fault.of(warning).place for warning in (*audit.warnings, *warnings))
    queried.update(spelling_key(place.column) for place in places if place and place.column)
    for column in audit.columns:
        if column.use != "outcome":
            own = [
                fault for fault in warnings if fault.place and find(fault.place.column or "", [column.name])
            ]
            queries = [_query(study, sheet, fault) for fault in own]
            whole.columns.append(
                _view(study, cases, ill, column, queries, spelling_key(column.name) in queried)
            )
    return whole


def _tried(study: StudyFile, sheet: Sheet, whole: Review) -> tuple[list[Fault], list[Fault]]:
    """Read the cases as a validation would. The doubts are of whichever findings can be read."""
    if not study.keys("findings"):
        return [], []
    stated, files = study.opened()
    whole.missing = [name for name in stated.used_columns if name not in sheet]
    faults: list[str] = []
    warnings: list[str] = []
    with collected_warnings(), noting(faults):
        cohort = cohort_from(stated, sheet, files, to_learn_from=True)
        warnings += doubts(cohort)
        for entry in stated.compare.values():
            if entry.rules:
                cohort.rule_book(entry.rules)
    if whole.missing:
        return [], []
    bad = {spelling_key(place.column or "") for fault in faults if (place := Fault.of(fault).place)}
    readable = {name: entry for name, entry in stated.findings.items() if spelling_key(name) not in bad}
    if 0 < len(readable) < len(stated.findings):
        with collected_warnings(), suppress(InputError):
            warnings += doubts(cohort_from(stated.model_copy(update={"findings": readable}), sheet, files))
    return [*map(Fault.of, faults)], [*map(Fault.of, dict.fromkeys(warnings))]


def _view(
    study: StudyFile,
    cases: Sheet,
    ill: np.ndarray,
    audit: ColumnAudit,
    queries: list[Query],
    is_queried: bool,
) -> ColumnView:
    name, unknown = audit.name, study.words("unknown")
    role, entry = roles.role_of(study, name), study.entry(name)
    bars: list[Bar] = []
    blank = call = None
    if role in ("finding", "compare", "centre") or (
        role == "left out" and (audit.leak or audit.use in KINDS)
    ):
        with suppress(InputError):  # its bad cells are shown above, if it is used
            shown = entry or audit.entry or FindingEntry()
            shown = shown.model_copy(update={"labels": shown.labels or cases.about(name).labels})
            column = cases.read(shown.finding(name), (*unknown, *shown.unknown), shown.labels, shown.unit)
            bars = _bands(column, ill) if column.kind == "number" else _bars(column, ill, shown)
            blank = _bar("not recorded", ~column.known, ill) if not column.known.all() else None
    if role == "compare":
        stated = study.section(Compare, study.get("compare", roles.comparison_of(study, name) or ""))
        profile = Profile.of(name, cases[name], unknown)
        words = [profile.spellings[key] for key in sorted(profile.counts)]
        ticked = matching(words, stated.positive)
        call = Call(stated, {word: word in ticked for word in [*words[:MOST_CALL_VALUES], *ticked]})
    return ColumnView(
        audit,
        role,
        entry,
        call,
        study.left_out.get(name, "" if audit.use in KINDS else audit.remark) if role == "left out" else "",
        bool(find(name, study.words("subgroups"))),
        (audit.leak and audit.use not in roles.SINGLE) or is_queried or audit.use == "comparator",
        bars[:MOST_BARS],
        max(0, len(bars) - MOST_BARS),
        blank,
        queries,
    )


def _bar(label: str, holds: np.ndarray, ill: np.ndarray) -> Bar:
    return Bar(label, int((holds & ill).sum()), int(holds.sum()))


def _bars(column: Column, ill: np.ndarray, entry: FindingEntry) -> list[Bar]:
    """An order's from lowest to highest, and otherwise the commonest first."""
    counts = {word: np.zeros(2, dtype=int) for word in column.words}
    by_level = np.stack([column.take(np.flatnonzero(ill)).level_counts(), column.level_counts()], axis=1)
    for level, pair in zip(column.levels, by_level, strict=True):
        for word in (level,) if isinstance(level, str) else level:
            counts[word] += pair
    bars = [
        Bar(entry.labels.get(find(word, entry.labels) or "", word), *pair.tolist())
        for word, pair in counts.items()
    ]
    return bars if column.kind == "order" else sorted(bars, key=lambda bar: -bar.total)


def _bands(column: Column, ill: np.ndarray) -> list[Bar]:
    numbers = column.data[column.known]
    if not len(numbers):
        return []
    cuts = np.unique(np.quantile(numbers, np.arange(1, BANDS) / BANDS, method="lower"))
    bars = []
    for low, high in pairwise([-np.inf, *cuts, np.inf]):
        if (holds := (column.data > low) & (column.data <= high)).any():
            ends = (column.data[holds].min(), column.data[holds].max())
            bars.append(
                _bar(" to ".join(dict.fromkeys(number_text(float(f"{end:.4g}")) for end in ends)), holds, ill)
            )
    return bars


def _cell(sheet: Sheet, fault: Fault) -> str | None:
    """The text of the cell that a fault is about, if it is about one."""
    place = fault.place
    if not place or not place.column or place.column not in sheet or place.line not in sheet.lines:
        return None
    return str(sheet[place.column].take(np.flatnonzero(sheet.lines == place.line)[:1]).texts()[0])


def _query(study: StudyFile, sheet: Sheet, fault: Fault) -> Query:
    if (cell := _cell(sheet, fault)) is None:
        return Query(fault)
    name = str(fault.place and fault.place.column)
    if (entry := study.entry(name)) is None or entry.kind == "number":
        return Query(fault, cell)
    words = values_of(study, sheet, name, entry)
    commonest = sorted(words, key=lambda value: -value.count)
    for word in members_of(cell, entry.separator) if entry.kind == "set" else [cell]:
        meant = next((v.word for v in commonest if v.word == word or is_slip_for(word, v.word)), word)
        if meant != word and repr(meant) in fault:
            return Query(fault, word, meant)
    return Query(fault, cell)


def _bad_cells(study: StudyFile, sheet: Sheet, faults: Sequence[Fault]) -> BadCells | None:
    by_column: dict[str, list[Query]] = {}
    bad = set()
    for fault in faults:
        assert fault.place is not None
        position = sheet.position(str(fault.place.column))
        bad.add((fault.place.line, position))
        queries = by_column.setdefault(sheet.names[position], [])
        if _cell(sheet, fault) not in [query.word for query in queries]:
            queries.append(_query(study, sheet, fault))
    if not bad:
        return None
    beside = {0} | {at + step for _, at in bad for step in (-1, 0, 1)}
    shown = sorted(beside & set(range(len(sheet.names))))
    part = sheet.take(np.flatnonzero(np.isin(sheet.lines, [line or 0 for line, _ in bad]))[:MOST_BAD_ROWS])
    rows = [
        (line, [(cells[at], (line, at) in bad) for at in shown])
        for line, cells in zip(part.lines.tolist(), part.rows(), strict=True)
    ]
    return BadCells([sheet.names[at] for at in shown], rows, by_column)
