"""The outcome column as classes, and other columns as calls to compare with."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

import numpy as np

from casewise.cases.findings import UNKNOWN, Column, Finding
from casewise.cases.text import is_slip_for, listing, spelling_key
from casewise.errors import Fault, InputError, warn
from casewise.reading.sheet import Sheet
from casewise.reading.study import Compare, Outcome

EXCLUDED = -2
ENOUGH_FOR_BOTH_CLASSES = 20
_UNCONFIRMED = re.compile(
    r"unknown|pending|await.*|tbc|tbd|missing|nan|null|-+|inconclusive"
    r"|not (?:known|available|done|excised|biopsied)"
)


@dataclass(frozen=True, eq=False)
class Outcomes:
    codes: np.ndarray  # for each row a position in `classes`, `UNKNOWN` or `EXCLUDED`
    classes: tuple[str, ...]
    positive: int | None
    written: Column  # the values, before they were made classes


@dataclass(frozen=True, eq=False)
class RecordedCalls:
    calls: np.ndarray  # 1 positive, 0 negative, -1 unknown
    scores: np.ndarray | None = None  # with NaN for unknown


def matching(values: Sequence[str], patterns: Collection[str]) -> list[str]:
    """The values that are one of the patterns, or fit it as a glob. Only `*` and `?` are special."""
    globs = [spelling_key(pattern).replace("[", "[[]") for pattern in patterns]
    return [value for value in values if any(fnmatchcase(spelling_key(value), glob) for glob in globs)]


def read_outcomes(outcome: Outcome, sheet: Sheet, unknown: Collection[str]) -> Outcomes:
    column = sheet.read(Finding(outcome.column), unknown)
    excluded = matching(column.words, outcome.exclude)
    kept = [value for value in column.words if value not in excluded]
    class_of = {value: value for value in kept}
    yes, no = outcome.positive_class, outcome.negative_class
    if yes and no:
        # The classes' own names mean themselves, whatever the patterns.
        positives = {
            *matching(kept, outcome.positive),
            *(v for v in kept if spelling_key(v) == spelling_key(yes)),
        }
        class_of = {v: yes if v in positives and spelling_key(v) != spelling_key(no) else no for v in kept}
    classes = tuple(sorted([yes, no] if yes and no else kept))
    positions = [classes.index(class_of[value]) if value in class_of else EXCLUDED for value in column.words]
    outcomes = Outcomes(
        column.spread(positions, UNKNOWN, np.int32), classes, classes.index(yes) if yes else None, column
    )
    if yes:
        _warn_of_doubtful(outcome, sheet, column, [value for value in kept if class_of[value] == no])
    return outcomes


def _warn_of_doubtful(outcome: Outcome, sheet: Sheet, column: Column, negatives: Sequence[str]) -> None:
    """A mistyped `melanoma`, or a result still awaited, would count as a negative case."""
    positives = [*matching(column.words, outcome.positive)[:50], *(w.strip("*") for w in outcome.positive)]
    for value in negatives:
        meant = next((word for word in positives if is_slip_for(value, word)), None)
        if meant or _UNCONFIRMED.fullmatch(spelling_key(value)):
            row = int(np.argmax(column.data == column.words.index(value)))
            remedy = f"Did you mean {meant!r}?" if meant else "If it is not confirmed, add it to `exclude`."
            warn(
                Fault(
                    f"{value!r} counts as {outcome.negative_class!r}.",
                    remedy,
                    place=sheet.place(row, column.name),
                )
            )


def require_classes(outcome: Outcome, outcomes: Outcomes, source: str) -> None:
    """Refuse outcomes that nothing can be learned from."""
    values = outcomes.written.words
    where = f"{source}, column {outcome.column!r}"
    occurring = f"The outcomes that occur: {listing(values, 40)}."
    present = np.unique(outcomes.codes[outcomes.codes >= 0]).tolist()
    if not present:
        remedy = occurring if values else "Fill them in."
        raise InputError(f"{where}: no case is left, as every outcome is blank or excluded. {remedy}")
    if len(present) == 1 and outcomes.positive is None:
        raise InputError(
            f"{where}: there is only one class, {outcomes.classes[0]!r}. Add cases of another outcome."
        )
    if len(present) == 1:
        extent = "every case" if present == [outcomes.positive] else "no case"
        raise InputError(
            f"{where}: `positive` ({listing(outcome.positive)}) matches {extent}, which leaves one class. "
            f"{occurring}"
        )
    for key, patterns in (("positive", outcome.positive), ("exclude", outcome.exclude)):
        if idle := [pattern for pattern in patterns if not matching(values, [pattern])]:
            warn(f"{where}: {listing(idle)} in `{key}` matches no case. {occurring}")


def read_calls(entry: Compare, sheet: Sheet, unknown: Collection[str]) -> RecordedCalls:
    if entry.at_least is not None:
        scores = sheet.read(Finding(str(entry.column), "number"), unknown).data
        return RecordedCalls(
            np.where(np.isnan(scores), UNKNOWN, scores >= entry.at_least).astype(np.int32), scores
        )
    column = sheet.read(Finding(str(entry.column)), unknown)
    positives = matching(column.words, entry.positive)
    if not positives and len(sheet) >= ENOUGH_FOR_BOTH_CLASSES:
        warn(
            f"{sheet.source}, column {column.name!r}: the comparator's `positive` "
            f"({listing(entry.positive)}) matches no case. The values that occur: {listing(column.words)}."
        )
    return RecordedCalls(column.spread([word in positives for word in column.words], UNKNOWN, np.int32))
