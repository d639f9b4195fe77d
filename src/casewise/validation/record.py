"""Everything that a run produced, lined up as predictions.csv lists it."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from typing import Literal

import numpy as np

from casewise.cases.findings import Column, value_text
from casewise.cases.folds import shuffled_patients
from casewise.cases.opinions import status_of
from casewise.reading.cohort import Cohort
from casewise.validation.comparators import Comparator
from casewise.validation.running.trial import AIMS, Finished
from casewise.validation.splits.plan import Split, in_order_of_ids
from casewise.validation.statistics.answers import Answers
from casewise.validation.statistics.estimates import PatientSample

COLUMNS = ("row", "id", "method", "repeat", "fold", "truth", "answer", "risk", "status", "patient")
PHOTO_COLUMNS = ("photo", "answer_without_photo", "risk_without_photo")


@dataclass(frozen=True, eq=False)
class RunRecord:
    cohort: Cohort
    splits: Sequence[Split]
    trials: Mapping[str, Sequence[Finished]]  # by method, in the order of the splits
    comparators: Mapping[str, Comparator]
    fold_is: str | None = None  # "centre" or "period"

    @cached_property
    def patients(self) -> np.ndarray:
        """A number for each case's patient, which says nothing of who that is."""
        cases, back = in_order_of_ids(self.cohort.cases)
        return shuffled_patients(cases)[0][back]

    @cached_property
    def methods(self) -> dict[str, Answers]:
        def joined(trials: Sequence[Finished]) -> Answers:
            answers = np.concatenate([trial.answers for trial in trials])
            return self._answers(answers, np.concatenate([trial.risks for trial in trials]))

        return {name: joined(trials) for name, trials in self.trials.items()}

    def beside(self, comparator: Comparator) -> Answers:
        """A comparator's calls, repeated for each time that a case was held out."""
        cases = self._held_out[1]
        suspicion = comparator.scores[cases] * (-1 if comparator.falls else 1)
        return self._answers(comparator.answers[cases], suspicion)

    @cached_property
    def at_aims(self) -> dict[float, Answers]:
        """What the first method would have answered at other sensitivities, if it can say."""
        trials, lead = next(iter(self.trials.values())), next(iter(self.methods.values()))
        if not all(trial.at_aims for trial in trials):
            return {}
        given = np.concatenate([trial.at_aims for trial in trials], axis=1)
        return {aim: self._answers(row, lead.risks) for aim, row in zip(AIMS, given, strict=True)}

    @cached_property
    def photo_readers(self) -> list[str]:
        """The methods that were given photos."""
        return [name for name, trials in self.trials.items() if all(trial.photo for trial in trials)]

    def without_photos(self, name: str) -> Answers:
        """What one of the `photo_readers` answered with the photos taken away."""
        return self._answers(self._of_photos(name, "answers"), self._of_photos(name, "risks"))

    def photo_statuses(self, name: str) -> np.ndarray:
        """For each of its answers, whether the case's photo counted, or why not."""
        return self._of_photos(name, "statuses")

    def _of_photos(self, name: str, part: Literal["statuses", "answers", "risks"]) -> np.ndarray:
        return np.concatenate([trial.photo[part] for trial in self.trials[name] if trial.photo])

    def partly_assessed(self, name: str) -> dict[int, Answers]:
        """A method's answers, by the number of findings that it was shown."""
        parts = [part for trial in self.trials[name] for part in trial.partly_assessed]
        answers = {}
        for count in sorted({part["findings"] for part in parts}):
            own = [part for part in parts if part["findings"] == count]
            cases = np.concatenate([part["cases"] for part in own])
            given = np.concatenate([part["answers"] for part in own])
            answers[count] = self._answers(given, np.full(len(cases), np.nan), (0 * cases, cases))
        return answers

    @cached_property
    def tested(self) -> np.ndarray:
        """Which cases some split held out."""
        return np.bincount(self._held_out[1], minlength=len(self.cohort.cases)) > 0

    @cached_property
    def diagnoses(self) -> Column | None:
        """Each case's outcome as the table has it, if a positive class merges several."""
        cases, column = self.cohort.cases, self.cohort.cases.diagnoses
        merges = column is not None and len(column.levels) > np.count_nonzero(cases.class_counts)
        return column if cases.positive is not None and merges else None

    def header(self) -> list[str]:
        return [*COLUMNS, *self._case_columns, *(PHOTO_COLUMNS if self.photo_readers else ())]

    def lines(self) -> Iterator[tuple[object, ...]]:
        cases, (splits, held_out) = self.cohort.cases, self._held_out
        rows = self.cohort.rows.tolist()
        ids = cases.table.ids.tolist()
        patients = (self.patients + 1).tolist()
        truths = [cases.classes[outcome] for outcome in cases.outcomes.tolist()]
        extras = list(zip(*self._case_columns.values(), strict=True)) or [()] * len(cases)
        order = np.lexsort((held_out, np.array([split.repeat for split in self.splits])[splits]))
        for name, answers in self.methods.items():
            columns = (column[order].tolist() for column in (splits, held_out, answers.given, answers.risks))
            for position, case, answer, risk, photo in zip(
                *columns, self._photo_cells(name, order), strict=True
            ):
                split = self.splits[position]
                yield (
                    *(rows[case], str(ids[case]), name, split.repeat, split.fold, truths[case]),
                    *(self._label(answer), _or_blank(risk), status_of(answer), patients[case], *extras[case]),
                    *photo,
                )

    def _photo_cells(self, name: str, order: np.ndarray) -> Iterable[tuple[object, ...]]:
        if name not in self.photo_readers:
            return repeat((None,) * len(PHOTO_COLUMNS) if self.photo_readers else (), len(order))
        without = self.without_photos(name)
        answers, risks = without.given[order].tolist(), without.risks[order].tolist()
        statuses = self.photo_statuses(name)[order].tolist()
        return zip(statuses, map(self._label, answers), map(_or_blank, risks), strict=True)

    @cached_property
    def _held_out(self) -> tuple[np.ndarray, np.ndarray]:
        """The split and the case of each answer."""
        rows = [np.flatnonzero(split.held_out) for split in self.splits]
        return np.repeat(np.arange(len(rows)), [*map(len, rows)]), np.concatenate(rows)

    @cached_property
    def _case_columns(self) -> dict[str, Sequence[object]]:
        """Comparators are columns, so that grouping the lines by method gives the methods alone."""
        columns: dict[str, Sequence[object]] = {}
        for name, comparator in self.comparators.items():
            columns[f"call:{name}"] = [*map(self._label, comparator.answers.tolist())]
            if not np.isnan(comparator.scores).all():
                columns[f"score:{name}"] = [*map(_or_blank, comparator.scores.tolist())]
        columns |= {f"subgroup:{column.name}": _cells(column) for column in self.cohort.subgroups}
        if self.diagnoses is not None:
            columns["diagnosis"] = _cells(self.diagnoses)
        if self.fold_is is not None:
            names = np.full(len(self.tested), None, dtype=object)
            for split in self.splits:
                names[split.held_out] = split.name
            columns[self.fold_is] = names.tolist()
        return columns

    def _answers(
        self, given: np.ndarray, risks: np.ndarray, of: tuple[np.ndarray, np.ndarray] | None = None
    ) -> Answers:
        cases, (splits, held_out) = self.cohort.cases, of or self._held_out
        sample = PatientSample(held_out, self.patients[held_out])
        truth = cases.outcomes[held_out]
        return Answers(sample, splits, truth, cases.positive, given.astype(np.int64), risks)

    def _label(self, answer: int) -> object:
        return self.cohort.cases.classes[answer] if answer >= 0 else None


def _cells(column: Column) -> list[object]:
    if column.kind == "number":
        return [*map(_or_blank, column.data.tolist())]
    return column.spread([*map(value_text, column.levels)], None, object).tolist()


def _or_blank(number: float) -> float | None:
    return None if math.isnan(number) else number
