"""The outcome column as classes."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

import numpy as np

from casewise.cases.faults import refuse
from casewise.cases.findings import UNKNOWN, Column
from casewise.cases.text import counted, find, is_slip_for, listing, quoted, spelling_key
from casewise.errors import Fault, InputError, Place, Setting, warn
from casewise.reading.sheet import Sheet
from casewise.reading.study import Outcome

EXCLUDED, NO_CASE = -2, -3
_UNCONFIRMED = re.compile(
    r"unknown|pending|await.*|tbc|tbd|missing|nan|null|-+|inconclusive"
    r"|not (?:known|available|done|excised|biopsied)"
)


@dataclass(frozen=True, eq=False)
class Outcomes:
    codes: np.ndarray  # for each row a position in `classes`, `UNKNOWN`, `EXCLUDED` or `NO_CASE`
    classes: tuple[str, ...]
    positive: int | None
    written: Column  # the values, before they were made classes
    must_find: dict[str, tuple[str, ...]]  # the positive values that each entry takes in


def matching(values: Sequence[str], patterns: Collection[str]) -> list[str]:
    """The values that are one of the patterns, or fit it as a glob. Only `*` and `?` are special."""
    globs = [spelling_key(pattern).replace("[", "[[]") for pattern in patterns]
    return [value for value in values if any(fnmatchcase(spelling_key(value), glob) for glob in globs)]


def named_by(outcome: Outcome, values: Sequence[str], patterns: Collection[str]) -> list[str]:
    """The outcomes that match, themselves or by the code whose label they are."""
    labels = [outcome.labels[code] for code in matching([*outcome.labels], patterns)]
    keys = set(map(spelling_key, (*matching(values, patterns), *labels)))
    return [value for value in values if spelling_key(value) in keys]


def written_outcomes(outcome: Outcome, sheet: Sheet, unknown: Collection[str]) -> Column:
    return sheet.read_labels(outcome.column, unknown, outcome.labels, outcome.blank)


def read_outcomes(outcome: Outcome, sheet: Sheet, unknown: Collection[str]) -> Outcomes:
    column = written_outcomes(outcome, sheet, unknown)
    yes, no = outcome.positive_class, outcome.negative_class
    lists = lists_of(outcome, column.words)
    kept = [value for value in column.words if lists[value] != "exclude"]
    class_of = {value: value for value in kept}
    if yes and no:
        class_of = {value: yes if lists[value] == "positive" else no for value in kept}
        unlisted = [value for value in kept if lists[value] is None]
        if outcome.negative:
            _refuse_unlisted(outcome, sheet, column, unlisted)
            _warn_of_overlap(outcome, sheet, column, [value for value in kept if lists[value] == "positive"])
        else:
            _warn_of_doubtful(outcome, sheet, column, unlisted)
    classes = tuple(sorted([yes, no] if yes and no else kept))
    positions = [classes.index(class_of[value]) if value in class_of else EXCLUDED for value in column.words]
    positives = [value for value in kept if class_of[value] == yes]
    codes = column.spread(positions, UNKNOWN, np.int32)
    return Outcomes(
        codes if sheet.is_case is None else np.where(sheet.is_case, codes, NO_CASE),
        classes,
        classes.index(yes) if yes else None,
        column,
        {entry: tuple(named_by(outcome, positives, [entry])) for entry in outcome.must_find},
    )


def lists_of(outcome: Outcome, values: Sequence[str]) -> dict[str, str | None]:
    """Which of the study's lists each value is on. Each step overrules those before it."""
    lists: dict[str, str | None] = dict.fromkeys(values)

    def note(key: str, words: Iterable[str | None]) -> None:
        keys = {spelling_key(word) for word in words if word}
        lists.update({value: key for value in values if spelling_key(value) in keys})

    note("negative", [outcome.blank, *named_by(outcome, values, outcome.negative)])
    note("positive", [outcome.positive_class, *named_by(outcome, values, outcome.positive)])
    note("negative", [outcome.negative_class])
    note("exclude", named_by(outcome, values, outcome.exclude))
    for key in ("negative", "positive", "exclude") if outcome.negative else ():
        note(key, getattr(outcome, key))  # a value written out in full beats a glob
    return lists


def _refuse_unlisted(outcome: Outcome, sheet: Sheet, column: Column, unlisted: Sequence[str]) -> None:
    listed = [*(word.strip("*") for word in (*outcome.positive, *outcome.negative)), *column.words[:50]]
    faults = []
    for value in unlisted:
        meant = next((word for word in listed if word not in unlisted and is_slip_for(value, word)), None)
        count = int((column.data == column.words.index(value)).sum())
        faults.append(
            Fault(
                f"the outcome {quoted(value)} ({counted(count, 'row')}) is on none of the study's lists.",
                f"Did you mean {meant!r}?"
                if meant
                else "Correct it, or add it to `positive`, `negative` or `exclude`.",
                place=first_place(sheet, column, value),
            )
        )
    refuse(faults)


def _warn_of_overlap(outcome: Outcome, sheet: Sheet, column: Column, positives: Sequence[str]) -> None:
    for value in named_by(outcome, positives, outcome.negative):
        if find(value, (*outcome.positive, str(outcome.positive_class))) is None:
            problem = (
                f"{value!r} fits both `positive` and `negative`, and counts as {outcome.positive_class!r}."
            )
            warn(
                Fault(
                    problem,
                    "Write it out in the list where it belongs.",
                    place=first_place(sheet, column, value),
                )
            )


def first_place(sheet: Sheet, column: Column, value: str) -> Place:
    return sheet.place(int(np.argmax(column.data == column.words.index(value))), column.name)


def _warn_of_doubtful(outcome: Outcome, sheet: Sheet, column: Column, negatives: Sequence[str]) -> None:
    """A mistyped `melanoma`, or a result still awaited, would count as a negative case."""
    positives = [*matching(column.words, outcome.positive)[:50], *(w.strip("*") for w in outcome.positive)]
    for value in negatives:
        meant = next((word for word in positives if is_slip_for(value, word)), None)
        if meant or _UNCONFIRMED.fullmatch(spelling_key(value)):
            remedy = f"Did you mean {meant!r}?" if meant else "If it is not confirmed, add it to `exclude`."
            warn(
                Fault(
                    f"{value!r} counts as {outcome.negative_class!r}.",
                    remedy,
                    place=first_place(sheet, column, value),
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
        problem = (
            f"{where}: `positive` ({listing(outcome.positive)}) matches {extent}, which leaves one class."
        )
        if extent == "every case" and not outcome.blank and not outcomes.written.known.all():
            remedy = " If it is a tick column, say what a blank outcome means, with "
            raise InputError(
                Fault(
                    problem, occurring, remedy, Setting("blank", "no"), ', or blank = "no" under [outcome].'
                )
            )
        raise InputError(f"{problem} {occurring}")
    for entry, taken_in in outcomes.must_find.items():
        if not taken_in and (others := named_by(outcome, values, [entry])):
            raise InputError(
                f"{where}: `must_find` has {entry!r}, but {listing(others)} does not count as positive. "
                "Add it to `positive`, or remove it from `must_find`."
            )
    for key in ("positive", "exclude", "must_find"):
        if idle := [pattern for pattern in getattr(outcome, key) if not named_by(outcome, values, [pattern])]:
            warn(f"{where}: {listing(idle)} in `{key}` matches no case. {occurring}")
