"""One method on one split: the unit of work that a core or a cluster is given."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypedDict

import numpy as np
from sklearn.base import clone

from casewise.cases.cases import Cases
from casewise.cases.findings import FindingTable
from casewise.cases.opinions import NO_OPINION, Opinions
from casewise.diagnosis import wording
from casewise.diagnosis.diagnosis import Diagnosis
from casewise.errors import InputError, collected_notices
from casewise.methods.core.aimed import AimedLearner
from casewise.methods.core.base import Learner
from casewise.methods.discovery.rule_learner import RuleLearner
from casewise.methods.explain.cautions import sign_caution
from casewise.methods.precedent.classifier import PrecedentClassifier
from casewise.rules.rule_book import RuleBook
from casewise.threads import one_thread
from casewise.validation.result_types import Published
from casewise.validation.running.hiding import Hiding, PartlyAssessed
from casewise.validation.running.published import built_on, published
from casewise.validation.splits.plan import Split

PRECEDENTS_SHOWN = 3
RISK_DECIMALS = 12  # so that risks which differ only by rounding tie
AT_ONCE = 1_000
AIMS = (0.7, 0.75, 0.8, 0.82, 0.84, 0.85, 0.86, 0.88, *(percent / 100 for percent in range(90, 100)))


@dataclass(frozen=True)
class Extras:
    """What is asked of a trial beyond its answers."""

    explained: int = 0  # the most missed cases to explain
    hiding: Hiding | None = None
    at_aims: bool = False  # whether to answer at each of AIMS too
    keeps_rules: bool = False
    as_advised: bool = False  # answer as `diagnose` does, and not as the method was published


@dataclass(frozen=True, eq=False)
class Trial:
    """A split that holds nothing out gives the model to publish."""

    method: str
    learner: Learner
    split: Split
    extras: Extras = Extras()

    @property
    def key(self) -> str:
        return f"{self.method}/{self.split.repeat}/{self.split.fold}/{self.split.curve_share}"


class WithoutPhotos(TypedDict):
    """The held-out cases' answers with their photos taken away, and whether each one's photo had counted."""

    statuses: list[str]
    answers: list[int]
    risks: list[float]


@dataclass(frozen=True)
class Finished:
    """What a trial leaves. All but `book` is data that JSON can hold."""

    key: str
    answers: list[int] = field(default_factory=list)  # of the held-out cases, in the table's order
    risks: list[float] = field(default_factory=list)
    threshold: float | None = None
    threshold_varies: bool = False  # with the findings that are known
    text: str = ""  # the model as printed
    curves: list[list[float]] = field(default_factory=list)
    missed: list[dict[str, Any]] = field(default_factory=list)
    partly_assessed: list[PartlyAssessed] = field(default_factory=list)
    at_aims: list[list[int]] = field(default_factory=list)
    published: Published | None = None
    built_on: list[str] = field(default_factory=list)  # the checklists that got a weight
    warnings: list[dict[str, Any]] = field(default_factory=list)  # notices, as data
    refusal: dict[str, Any] | None = None
    photo: WithoutPhotos | None = None  # if the model was given photos
    book: RuleBook | None = None  # a rule learner's, if it was asked for


def run_trial(cases: Cases, trial: Trial) -> Finished:
    """Fit and answer on one thread. Warnings and a refusal come back as data, for the runner to tell once."""
    with one_thread(), collected_notices() as told:
        try:
            model = clone(trial.learner).fit_cases(cases.take(np.flatnonzero(trial.split.training)))
            rows = np.flatnonzero(trial.split.held_out)
            parts = answer(model, cases, rows, trial.extras) if len(rows) else {"published": published(model)}
        except InputError as fault:
            return Finished(trial.key, refusal=fault.notices[0].to_data())
    return Finished(trial.key, **parts, warnings=[notice.to_data() for notice in dict.fromkeys(told)])


def answer(model: Learner, cases: Cases, rows: np.ndarray, extras: Extras) -> dict[str, Any]:
    """A fitted model's part of `Finished`. Its classes are the first of the cases' classes."""
    queries, explained = cases.table.take(rows), extras.explained
    ask = model.advise if extras.as_advised else model.assess
    opinions = ask(queries)
    risks, missed = _risks(model, opinions, cases.positive), []
    if cases.positive is not None:
        ill = cases.outcomes[rows] == cases.positive
        not_found = np.flatnonzero(ill & (opinions.answers != cases.positive))
        if explained and len(not_found):
            worst = rows[not_found[np.argsort(risks[not_found], kind="stable")[:explained]]]
            diagnoses = model.explain(cases.table.take(worst), as_assessed=not extras.as_advised)
            missed = [*map(_account, worst.tolist(), diagnoses)]
    summary = model.summary()
    return {
        "answers": opinions.answers.tolist(),
        "risks": risks.tolist(),
        "threshold": getattr(model, "threshold_", None),
        "threshold_varies": model.allows_for_unknowns,
        "text": summary.text,
        "curves": [[*map(float, curve)] for curve in summary.curves],
        "missed": missed,
        "built_on": built_on(model),
        "book": model.book if extras.keeps_rules and isinstance(model, RuleLearner) else None,
        "at_aims": _at_aims(model, queries) if extras.at_aims else [],
        "partly_assessed": extras.hiding.answers(ask, cases, rows) if extras.hiding else [],
        "photo": _without_photos(model, ask, queries, cases.positive),
    }


def _risks(model: Learner, opinions: Opinions, positive: int | None) -> np.ndarray:
    risks = np.full(len(opinions.answers), np.nan)
    if positive is not None:
        spoken = (opinions.answers != NO_OPINION) & model.gives_risk
        risks[spoken] = opinions.probabilities[spoken, positive].round(RISK_DECIMALS)
    return risks


def _without_photos(
    model: Learner, ask: Callable[[FindingTable], Opinions], queries: FindingTable, positive: int | None
) -> WithoutPhotos | None:
    if not isinstance(model, PrecedentClassifier) or not (statuses := model.photo_statuses(queries)):
        return None
    opinions = ask(queries.with_photos(None))
    risks = _risks(model, opinions, positive)
    return {"statuses": [*statuses], "answers": opinions.answers.tolist(), "risks": risks.tolist()}


def _at_aims(model: Learner, queries: FindingTable) -> list[list[int]]:
    if not isinstance(model, AimedLearner) or model.threshold_ is None or model.confidence is not None:
        return []
    # In batches: `precedent` refits for each pattern of unknowns, and caches only so many of those refits.
    parts = np.array_split(np.arange(len(queries)), len(queries) // AT_ONCE + 1)
    return np.hstack([model.answers_at(queries.take(rows), AIMS) for rows in parts]).tolist()


def _account(case: int, diagnosis: Diagnosis) -> dict[str, Any]:
    sentences = [wording.risk_sentence(diagnosis), *wording.reasons(diagnosis)]
    sentences += [*map(str, sign_caution(diagnosis)), *diagnosis.warnings]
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
