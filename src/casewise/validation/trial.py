"""One method on one split: the unit of work that a core or a cluster is given."""

from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
from sklearn.base import clone
from threadpoolctl import ThreadpoolController

from casewise.cases.cases import Cases
from casewise.cases.opinions import NO_OPINION
from casewise.diagnosis import wording
from casewise.diagnosis.diagnosis import Diagnosis
from casewise.errors import InputError, MachineError, collected_warnings
from casewise.learners.core.base import Learner
from casewise.validation.plan import Split

PRECEDENTS_SHOWN = 3
RISK_DECIMALS = 12  # so that risks which differ only by rounding tie


@dataclass(frozen=True, eq=False)
class Trial:
    method: str
    learner: Learner
    split: Split
    explained: int = 0  # the most missed cases to explain

    @property
    def key(self) -> str:
        return f"{self.method}/{self.split.repeat}/{self.split.fold}/{self.split.curve_share}"


@dataclass(frozen=True)
class Finished:
    """What a trial leaves, as data that JSON can hold."""

    key: str
    answers: list[int] = field(default_factory=list)  # of the held-out cases, in the table's order
    risks: list[float] = field(default_factory=list)
    threshold: float | None = None
    text: str = ""  # the model as printed
    curves: list[list[float]] = field(default_factory=list)
    missed: list[dict[str, Any]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    refusal: str | None = None


def run_trial(cases: Cases, trial: Trial) -> Finished:
    """Fit and answer on one thread. Warnings and a refusal come back as data, for the runner to tell once."""
    with _thread_pools().limit(limits=1), collected_warnings() as messages:
        try:
            model = clone(trial.learner).fit_cases(cases.take(np.flatnonzero(trial.split.training)))
            parts = answer(model, cases, np.flatnonzero(trial.split.held_out), trial.explained)
        except MachineError:
            raise
        except InputError as fault:
            return Finished(trial.key, refusal=fault.faults[0])
    return Finished(trial.key, **parts, warnings=list(dict.fromkeys(messages)))


def answer(model: Learner, cases: Cases, rows: np.ndarray, explained: int) -> dict[str, Any]:
    """A fitted model's part of `Finished`. Its classes are the first of the cases' classes."""
    opinions = model.assess(cases.table.take(rows))
    risks, missed = np.full(len(rows), np.nan), []
    if cases.positive is not None:
        spoken = opinions.answers != NO_OPINION
        risks[spoken] = opinions.probabilities[spoken, cases.positive].round(RISK_DECIMALS)
        not_found = np.flatnonzero(
            (cases.outcomes[rows] == cases.positive) & (opinions.answers != cases.positive)
        )
        if explained and len(not_found):
            worst = rows[not_found[np.argsort(risks[not_found], kind="stable")[:explained]]]
            missed = [*map(_account, worst.tolist(), model.explain(cases.table.take(worst)))]
    summary = model.summary()
    return {
        "answers": opinions.answers.tolist(),
        "risks": risks.tolist(),
        "threshold": getattr(model, "threshold_", None),
        "text": summary.text,
        "curves": [[*map(float, curve)] for curve in summary.curves],
        "missed": missed,
    }


def _account(case: int, diagnosis: Diagnosis) -> dict[str, Any]:
    sentences = [wording.risk_sentence(diagnosis), *wording.reasons(diagnosis), *diagnosis.warnings]
    sentences += [f"{member.method}: {member.headline}." for member in diagnosis.members]
    return {
        "case": case,
        "headline": diagnosis.headline,
        "reasons": [sentence for sentence in sentences if sentence],
        "evidence": [*map(wording.evidence_phrase, wording.strongest_evidence(diagnosis))],
        "precedents": [
            f"{precedent.id} ({precedent.outcome}): {wording.differences_phrase(precedent)}"
            for precedent in diagnosis.precedents[:PRECEDENTS_SHOWN]
        ],
    }


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()  # finding the libraries takes longer than a small fold
