"""How the answers given so far have turned out, and whether the model is due to be refitted."""

from bisect import bisect_right
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean
from typing import Any

from casewise.api.clinic.consult_index import Line, Lists, before
from casewise.api.clinic.track_figures import Sides, TrackFigures, TrackScore, track_figures
from casewise.casebook.records.ledger import Entry, SavedAnswer
from casewise.casebook.records.modes import MODES
from casewise.casebook.records.record import Record
from casewise.casebook.records.standing import answer_at, side_of, standing_of
from casewise.casebook.records.visits import Visit
from casewise.casebook.revisions.changes import Unlearned
from casewise.casebook.revisions.revision import Revision
from casewise.cases.intervals import share_of
from casewise.notices import Notice

RISK_BANDS = (0, 0.05, 0.2, 0.5, 1)
MOST_PERIODS = 18
NEW_CASES_DUE = 0.1  # of those that the model learned from
FEWEST_NEW_CASES = 10
ALL = ("all", "")  # the group of every consult
STATES = ("waiting", "confirmed", "closed")  # each consult has one of these marks in that group


@dataclass(frozen=True)
class Consult:
    """A record, with the one visit that a list shows."""

    record: Record
    visit: Visit

    @classmethod
    def of(cls, record: Record) -> "Consult":
        assert record.visit
        return cls(record, record.visit)

    def as_missed(self) -> "Consult":
        """With the first visit at which it was cleared."""
        cleared = (visit for visit in self.record.course if answer_at(self.record, visit) == "cleared")
        return Consult(self.record, next(cleared, self.visit))

    @property
    def first_step(self) -> Entry:
        """A colleague's later edit does not make the consult theirs, nor move its date."""
        return self.visit.entries[0]

    @property
    def seen(self) -> SavedAnswer:
        return self.visit.seen

    @property
    def result(self) -> str | None:
        """None where no class was named, as for "review" or when too little was known."""
        return None if self.seen.little_known else self.record.result_of(self.seen)


def lists_of(record: Record) -> Iterator[tuple[Hashable, Hashable]]:
    """The lists that a consult is in, each as a group and a mark."""
    yield ALL, "waiting" if record.waiting else "confirmed" if record.confirmed else "closed"
    if record.due:
        yield "due", record.due
    # A count that moved with a hidden answer would give it away, so such a consult is in no other list.
    yield from [(ALL, "hidden")] if record.hidden else judged_lists(record)


def judged_lists(record: Record) -> Iterator[tuple[Hashable, Hashable]]:
    first, standing = record.course[0], standing_of(record)
    truth = standing.truth
    yield "standing", standing
    yield "action", first.plan.action
    shared = [("month", first.time[:7]), ("year", first.time[:4]), ("mode", first.mode)]
    for group in (*shared, ("clinician", first.user or ""), ("revision", first.seen.revision)):
        yield group, ("casewise", truth, standing.answer)
    if standing.call:
        # Each call counts for its author. Elsewhere only the latest does, so no lesion counts twice.
        yield from ((group, ("own", truth, standing.call)) for group in shared)
        for user, call in first.first_calls.items():
            yield ("clinician", user or ""), ("own", truth, side_of(record, first, call))
    if first.seen.risk is not None:
        yield ("risk", bisect_right(RISK_BANDS[1:-1], first.seen.risk)), truth
    if truth == "ill" and any(answer_at(record, visit) == "cleared" for visit in record.course):
        yield ALL, "missed"
    if truth == "ill" and record.was_cleared:
        yield ALL, "found late"


def _score(lists: Lists, group: Hashable, whose: str, since: str = "") -> TrackScore:
    marks = lists.marks(group).items()
    counts = {
        (truth, side): len(own) - before(own, since) for (who, truth, side), own in marks if who == whose
    }
    return TrackScore.of(Sides(counts))


@dataclass(frozen=True)
class Group:
    casewise: TrackScore
    own: TrackScore  # of the consults with an unaided call


@dataclass(frozen=True)
class Band:
    low: float
    high: float
    stated: float  # the mean risk of the verified
    ill: int
    cases: int
    unverified: int


@dataclass(frozen=True)
class TrackRecord:
    counts: Mapping[str, int]  # of the `STATES`, and of "hidden", "overdue" and "found late"
    figures: TrackFigures
    actions: Mapping[str | None, int]  # at the first visit
    periods: Mapping[str, Group]  # newest first
    clinicians: Mapping[str, Group]  # "" if none was recorded
    modes: Mapping[str, Group]
    revisions: Mapping[int, Group]
    calibration: Sequence[Band]
    misses: Sequence[Line]  # the cancers that were cleared at any visit, newest first

    @property
    def consults(self) -> int:
        return sum(self.counts[state] for state in STATES)


def track_record(lists: Lists) -> TrackRecord:
    groups = [group for group in lists.groups() if isinstance(group, tuple)]

    def grouped(kind: str, order: Callable[[Any], Any]) -> dict[Any, Group]:
        names = sorted((group[1] for group in groups if group[0] == kind), key=order)
        return {
            name: Group(*(_score(lists, (kind, name), who) for who in ("casewise", "own"))) for name in names
        }

    periods = grouped("month", str)
    overdue = sum(len(own) for due, own in lists.marks("due").items() if due.overdue)
    counts = {mark: len(lists.lines(ALL, mark)) for mark in (*STATES, "hidden", "found late")}
    return TrackRecord(
        counts=counts | {"overdue": overdue},
        figures=track_figures(dict(sorted(lists.marks("standing").items(), key=lambda own: str(own[0])))),
        actions={action: len(own) for action, own in lists.marks("action").items()},
        periods=dict(reversed((grouped("year", str) if len(periods) > MOST_PERIODS else periods).items())),
        clinicians=grouped("clinician", str.casefold),
        modes=grouped("mode", MODES.index),
        revisions=grouped("revision", int),
        calibration=[*_calibration(lists)],
        misses=[*reversed(lists.lines(ALL, "missed"))],
    )


def reasons_to_refit(
    revision: Revision, unlearned: Unlearned, lists: Lists, drifted: bool
) -> Iterator[Notice]:
    if withdrawn := len(unlearned.withdrawn):
        yield Notice(
            "The model learned from {count} {case|cases} whose outcome was taken back or changed.", withdrawn
        )
    if unlearned.cases >= max(FEWEST_NEW_CASES, NEW_CASES_DUE * revision.cases):
        yield Notice("The model has not learned from {count} new or corrected {case|cases}.", unlearned.cases)
    elif unlearned.cases and drifted:
        yield Notice(
            "Recent consults differ from the model's cases, and there are newer cases to learn from."
        )
    # Before it was renewed, another method answered under its number.
    n = _score(lists, ("revision", revision.number), "casewise", since=revision.renewed or "").verified
    validated, missed = revision.figures.get("sensitivity"), share_of(n["missed"], n["ill"])
    if validated and missed and missed["low"] > 1 - validated["value"]:
        yield Notice(
            "It has missed {missed:,} of {ill:,}, clearly more than in its validation.", n["missed"], n["ill"]
        )


def _calibration(lists: Lists) -> Iterator[Band]:
    for band, (low, high) in enumerate(pairwise(RISK_BANDS)):
        ill, well, unverified = (
            lists.lines(("risk", band), truth) for truth in ("ill", "well", "unverified")
        )
        if risks := [line.risk or 0.0 for line in (*ill, *well)]:
            yield Band(low, high, fmean(risks), len(ill), len(risks), len(unverified))
