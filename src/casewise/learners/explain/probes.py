"""Questions about an answer that any method can be asked: what would change it, and what to assess next."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from casewise.cases.cases import Cases
from casewise.cases.findings import FindingTable
from casewise.cases.opinions import NO_OPINION, TIE, Opinions, status_of
from casewise.diagnosis.account import MOST_UNASSESSED_TRIED, Change
from casewise.diagnosis.diagnosis import Diagnosis
from casewise.diagnosis.names import Sentence, finding_of
from casewise.encoding.overlap import OverlapIndex
from casewise.learners.explain.alternatives import Alternative, Alternatives, declared_effect, step
from casewise.learners.explain.cautions import WEAK_EVIDENCE, odds_ratio
from casewise.learners.explain.novelty import Novelty
from casewise.learners.explain.warning_signs import WarningSigns

CELLS_AT_ONCE = 2_000_000
MUCH_UNASSESSED, MOSTLY_UNASSESSED = 1 / 3, 2 / 3  # of a case's findings
NOTICEABLE = 0.01  # a change of risk

Assess = Callable[[FindingTable], Opinions]


@dataclass(frozen=True)
class _Trial:
    """The opinion of a case with one finding changed."""

    index: int  # of the alternative
    alternative: Alternative
    answer: int
    probabilities: np.ndarray


class Prober:
    """Completes each diagnosis by trying its case with one finding changed at a time."""

    def __init__(self, cases: Cases, novelty: Novelty, honours_directions: bool) -> None:
        self._cases, self._novelty = cases, novelty
        self._index = OverlapIndex(cases, novelty.coder)
        self._alternatives = Alternatives(cases, novelty.coder)
        self._signs = WarningSigns(cases, novelty.coder)
        self._positions = {name: at for at, name in enumerate(cases.table.names)}
        self._checks_directions = not honours_directions and any(
            finding.raises or finding.lowers or finding.direction for finding in cases.table.findings
        )

    def probe(self, queries: FindingTable, diagnoses: Sequence[Diagnosis], assess: Assess) -> list[Diagnosis]:
        queries = queries.select(self._cases.table.names)
        oddities = self._novelty.warnings(queries, self._cases.table, self._index)
        probed, behind = [], []
        for row, trials in enumerate(self._trials(queries, diagnoses, assess)):
            diagnosis = diagnoses[row]
            reversals = self._reversals(queries, row, diagnosis, trials)
            backward = self._against_directions(queries, row, diagnosis, trials)
            # A slip in one finding comes first, since it is the likeliest cause of the rest.
            warnings = sorted(
                (*diagnosis.warnings, *oddities[row], *backward), key=lambda w: finding_of(w) is None
            )
            behind.append(list(reversals))
            probed.append(
                replace(
                    diagnosis,
                    reversals=tuple(reversals.values()),
                    worth_assessing=self._worth_assessing(diagnosis, trials),
                    warnings=tuple(warnings),
                )
            )
        return self._marked_little_known(queries, probed, behind, assess)

    def _to_try(self, diagnosis: Diagnosis) -> np.ndarray:
        unassessed = [self._positions[name] for name in diagnosis.unassessed]
        ranked = self._alternatives.most_telling
        skipped = ranked[np.isin(ranked, unassessed)][MOST_UNASSESSED_TRIED:]
        return np.flatnonzero(~np.isin(self._alternatives.findings, skipped))

    def _trials(
        self, queries: FindingTable, diagnoses: Sequence[Diagnosis], assess: Assess
    ) -> Iterator[list[_Trial]]:
        each = self._alternatives.each
        at_once = max(1, CELLS_AT_ONCE // len(queries.columns))
        batch = max(1, at_once // max(len(each), 1))
        for first in range(0, len(queries), batch):
            tried = [*map(self._to_try, diagnoses[first : first + batch])]
            rows, chosen = first + np.repeat(range(len(tried)), [*map(len, tried)]), np.concatenate(tried)
            by_row: list[list[_Trial]] = [[] for _ in tried]
            for start in range(0, len(rows), at_once):
                own, indexes = rows[start : start + at_once], chosen[start : start + at_once]
                opinions = assess(self._alternatives.given(queries.take(own), np.arange(len(own)), indexes))
                for row, index, answer, probabilities in zip(
                    own.tolist(),
                    indexes.tolist(),
                    opinions.answers.tolist(),
                    opinions.probabilities,
                    strict=True,
                ):
                    by_row[row - first].append(_Trial(index, each[index], answer, probabilities))
            yield from by_row

    def _reversals(
        self, queries: FindingTable, row: int, diagnosis: Diagnosis, trials: Sequence[_Trial]
    ) -> dict[int, Change]:
        """For each finding, the least change that gives another answer; by alternative, strongest first."""
        if not diagnosis.assessed:
            return {}
        cases, probabilities = self._cases, list(diagnosis.probabilities.values())
        best: dict[int, tuple[tuple[bool, float, float], int, Change]] = {}
        for trial in trials:
            label, status = (
                cases.classes[trial.answer] if trial.answer >= 0 else None,
                status_of(trial.answer),
            )
            if (label, status) == (diagnosis.answer, diagnosis.status):
                continue
            alternative, column = trial.alternative, queries.columns[trial.alternative.finding]
            has_risk = cases.positive is not None and trial.answer != NO_OPINION
            risk = float(trial.probabilities[cases.positive]) if has_risk else None
            change = Change(
                column.name, alternative.value, label, status, risk, column.name in diagnosis.unassessed
            )
            rank = (
                status in ("undecided", "no opinion"),
                step(column.finding, column.value(row), alternative),
                -round(np.abs(trial.probabilities - probabilities).sum(), 9),
            )
            if alternative.finding not in best or rank < best[alternative.finding][0]:
                best[alternative.finding] = rank, trial.index, change
        ranked = sorted(best.values(), key=lambda entry: (entry[0][0], entry[0][2]))
        return {index: change for _, index, change in ranked}

    def _worth_assessing(self, diagnosis: Diagnosis, trials: Sequence[_Trial]) -> tuple[str, ...]:
        """Unassessed findings, by how much the answer, and then the probabilities, depend on them."""
        by_finding: dict[int, list[_Trial]] = {self._positions[name]: [] for name in diagnosis.unassessed}
        for trial in trials:
            if trial.answer != NO_OPINION and trial.alternative.finding in by_finding:
                by_finding[trial.alternative.finding].append(trial)
        worth = {}
        for finding, own in by_finding.items():
            if len(own) < 2:
                continue
            shares = np.array([trial.alternative.share for trial in own])
            shares /= shares.sum()
            probabilities = np.array([trial.probabilities for trial in own])
            answers = np.array([trial.answer for trial in own])
            doubt = 1 - max(shares[answers == answer].sum() for answer in set(answers))
            spread = shares @ np.abs(probabilities - shares @ probabilities).sum(axis=1)
            if doubt + spread > TIE:
                worth[self._cases.table.columns[finding].name] = round(doubt + spread, 9)
        return tuple(sorted(worth, key=lambda name: (-worth[name], name)))

    def _against_directions(
        self, queries: FindingTable, row: int, diagnosis: Diagnosis, trials: Sequence[_Trial]
    ) -> list[str]:
        """A warning for each finding that moves this case's risk against what the study declares."""
        if not self._checks_directions or diagnosis.risk is None:
            return []
        backward = {}
        for trial in trials:
            column = queries.columns[trial.alternative.finding]
            if trial.answer == NO_OPINION or column.name in diagnosis.unassessed:
                continue
            effect = declared_effect(column.finding, column.value(row), trial.alternative.value)
            moved = trial.probabilities[self._cases.positive] - diagnosis.risk
            clears = self._clears(trial.answer) - diagnosis.cleared
            if effect * moved < -NOTICEABLE or effect * clears > 0:
                backward[column.name] = Sentence(
                    "This model goes against the study on {finding}: the risk would be {moved} with {value}, "
                    "which the study says should make it {declared}.",
                    finding=column.name,
                    value=trial.alternative.value,
                    moved="lower" if effect > 0 else "higher",
                    declared="higher" if effect > 0 else "lower",
                )
        return list(backward.values())

    def _clears(self, answer: int) -> int:
        return int(0 <= answer != self._cases.positive)

    def _keeps_a_sign(self, signs: set[int], index: int | None) -> bool:
        """Whether the case, given that alternative, has a warning sign, however others offset it."""
        if index is None:
            return bool(signs)
        given = self._alternatives.each[index]
        return bool(signs - {given.finding}) or self._signs.includes(given.finding, given.symbol)

    def _marked_little_known(
        self,
        queries: FindingTable,
        diagnoses: list[Diagnosis],
        behind: Sequence[Sequence[int]],
        assess: Assess,
    ) -> list[Diagnosis]:
        """Mark the answers, and the reversals, that are not cleared though nothing known raises the alarm.

        Unless the case is mostly unassessed, harmless values of the rest must be able to clear it. `behind`
        has each reversal's alternative.
        """
        alternatives = self._alternatives
        marked: set[tuple[int, int | None]] = set()
        to_complete: dict[tuple[int, int | None], list[int]] = {}
        for row, (diagnosis, signs) in enumerate(zip(diagnoses, self._signs.shown_by(queries), strict=True)):
            unassessed = {self._positions[name] for name in diagnosis.unassessed}
            verdicts: dict[int | None, Diagnosis | Change] = {None: diagnosis}
            verdicts.update(zip(behind[row], diagnosis.reversals, strict=True))
            for index, verdict in verdicts.items():
                changed = {} if index is None else {alternatives.each[index].finding: index}
                share = len(unassessed - changed.keys()) / max(diagnosis.assessed + len(unassessed), 1)
                if share < MUCH_UNASSESSED - TIE or not _is_weakly_suspected(verdict, diagnosis):
                    continue
                if self._keeps_a_sign(signs, index):
                    continue
                if share > MOSTLY_UNASSESSED - TIE:
                    marked.add((row, index))
                else:
                    harmless = {finding: alternatives.harmless[finding] for finding in unassessed}
                    to_complete[row, index] = [*(harmless | changed).values()]
        if to_complete:
            copies = queries.take(np.array([row for row, _ in to_complete]))
            rows = np.repeat(range(len(copies)), [*map(len, to_complete.values())])
            answers = assess(
                alternatives.given(copies, rows, np.concatenate([*to_complete.values()]))
            ).answers
            marked.update(compress(to_complete, map(self._clears, answers.tolist())))
        return [
            replace(
                diagnosis,
                little_known=diagnosis.little_known or (row, None) in marked,
                reversals=tuple(
                    replace(change, little_known=(row, index) in marked)
                    for index, change in zip(behind[row], diagnosis.reversals, strict=True)
                ),
            )
            for row, diagnosis in enumerate(diagnoses)
        ]


def _is_weakly_suspected(verdict: Diagnosis | Change, diagnosis: Diagnosis) -> bool:
    if verdict.risk is None or not diagnosis.past_prevalence:
        return False
    is_raised = verdict.answer == diagnosis.positive or verdict.status == "review"
    return is_raised and odds_ratio(verdict.risk, diagnosis.past_prevalence) < WEAK_EVIDENCE
