"""Validation by resampling a cohort, and of a frozen model on another centre's cases."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from casewise.cases.cases import Cases
from casewise.errors import Fault, InputError, Place, warn
from casewise.learners.core.base import Learner
from casewise.learners.ensembles.sensitivity import SensitivityClassifier
from casewise.reading.cohort import Cohort
from casewise.validation import external, provenance
from casewise.validation.comparators import read_comparators
from casewise.validation.journal import Journal
from casewise.validation.listings import MOST_MISSED
from casewise.validation.plan import Plan, Split, curve_splits, make_splits
from casewise.validation.record import Record
from casewise.validation.result_types import Measured, Results
from casewise.validation.results import FORMAT, gather, learning_curve
from casewise.validation.trial import Finished, Trial, answer
from casewise.validation.workers import Workers

Progress = Callable[[int, int], None]  # called with the steps done and the steps in all

MOST_EXPLAINED = 100  # missed cases of one split
MOST_WARNINGS = 5  # of one method


@dataclass(frozen=True, eq=False)
class Validation:
    """What `validate` found.

    Attributes
    ----------
    results : dict
        What results.json holds. An estimate is `{"value", "low", "high"}`, with its 95% interval.
    predictions : DataFrame
        What predictions.csv holds: a line for each held-out case, method and repeat.

    Examples
    --------
    >>> import pandas as pd
    >>> from casewise import validate
    >>> from casewise.reading.study import parse_study
    >>> study = parse_study(
    ...     'table = "cases.csv"\\n'
    ...     'outcome = { column = "histology", positive = ["melanoma"] }\\n'
    ...     'findings = { veil = "symbol" }'
    ... )
    >>> cases = pd.DataFrame({"veil": ["present", "absent"] * 20, "histology": ["melanoma", "nevus"] * 20})
    >>> validation = validate(study, cases, methods="knn", repeats=1, jobs=1)
    >>> validation.results["methods"]["knn"]["sensitivity"]["value"]
    1.0
    >>> len(validation.predictions)
    40
    """

    results: Results = field(repr=False)
    record: Record = field(repr=False)

    @property
    def predictions(self) -> pd.DataFrame:
        return pd.DataFrame(self.record.lines(), columns=self.record.header()).astype({"risk": float})


def cross_validate(
    cohort: Cohort,
    methods: Mapping[str, Learner],
    plan: Plan,
    progress: Progress | None = None,
    *,
    jobs: int | None = 1,
    scheduler: str | None = None,
    resume_in: Path | None = None,
) -> Validation:
    """Test unfitted methods on the same splits. The first leads: the cases that it misses are explained.

    With `resume_in`, finished folds stay in that folder until the caller has saved the results and calls
    `journal.remove_journals`.
    """
    cases, workers = cohort.cases, Workers(jobs, scheduler)
    asked, plan, comparators = plan, plan.settled(cases, cohort.source), read_comparators(cohort)
    plan.require_room(len(cases), len(methods))
    splits, smaller = make_splits(cases, plan), curve_splits(cases, plan)
    lead = next(iter(methods))
    trials = [
        Trial(name, learner, split, MOST_EXPLAINED if name == lead and split.curve_share is None else 0)
        for split in (*splits, *smaller)  # the quick ones last, to fill the gaps
        for name, learner in methods.items()
    ]
    settings = provenance.settings(cohort, methods, plan)
    journal = None if resume_in is None else Journal(resume_in, provenance.fingerprint(cohort, settings))
    finished = _finish(cases, trials, workers, journal, progress or (lambda done, total: None))

    by_method = {name: finished[position :: len(methods)] for position, name in enumerate(methods)}
    tested = {name: own[: len(splits)] for name, own in by_method.items()}
    record = Record(cohort, splits, tested, comparators)
    results = gather(record, plan, [name for name, learner in methods.items() if _is_single(learner)])
    if smaller:
        for name, own in by_method.items():
            pairs = list(zip(smaller, own[len(splits) :], strict=True))
            results["methods"][name]["learning_curve"] = learning_curve(record, name, pairs)
    return _validation(record, results, settings, [*asked.cautions(cases), *_fold_warnings(record)])


def validate_frozen(
    model: Learner, cohort: Cohort, *, name: str | None = None, prevalence: float | None = None, seed: int = 0
) -> Validation:
    """Test a fitted model, unchanged, on other cases. They may be few, or all of one class."""
    name, plan = name or model.name, Plan(seed=seed, prevalence=prevalence, learning_curve=False)
    cohort = replace(cohort, cases=external.in_classes_of(model.cases_, cohort.cases))
    cases, comparators = cohort.cases, read_comparators(cohort, model.cases_)
    plan.require_positive(cases)
    if not len(cases):
        raise InputError(
            f"{cohort.source} has no case with an outcome. Fill in {cohort.study.outcome.column!r}."
        )
    everyone = np.ones(len(cases), dtype=bool)
    finished = Finished(name, **answer(model, cases, np.arange(len(cases)), MOST_MISSED))
    record = Record(cohort, [Split(1, 1, ~everyone, everyone)], {name: [finished]}, comparators)
    results = gather(record, plan, [name])
    results["development"] = external.development(model.cases_, cases)
    results["methods"][name]["splits"][0]["training_cases"] = len(model.cases_)
    settings = provenance.settings(cohort, {name: model}, plan) | {"protocol": "external"}
    return _validation(record, results, settings, external.cautions(model.cases_, cases))


def _finish(
    cases: Cases, trials: Sequence[Trial], workers: Workers, journal: Journal | None, progress: Progress
) -> list[Finished]:
    by_key, done = {trial.key: trial for trial in trials}, journal.read() if journal else {}
    if done:
        warn(f"Taking up an interrupted run: {len(done):,} of {len(trials):,} fits were already finished.")
    progress(len(done), len(trials))
    with closing(workers.run(cases, [trial for trial in trials if trial.key not in done])) as running:
        for finished in running:
            trial = by_key[finished.key]
            if finished.refusal is not None and trial.split.curve_share is None:
                if journal:
                    journal.discard()
                size = f"{trial.split.training.sum():,} of the {len(cases):,} cases"
                raise InputError(Fault.of(finished.refusal).at(Place(f"{trial.method}, trained on {size}")))
            if journal:
                journal.add(finished)
            done[finished.key] = finished
            progress(len(done), len(trials))
    return [done[trial.key] for trial in trials]


def _is_single(learner: Learner) -> bool:
    if isinstance(learner, SensitivityClassifier) and isinstance(learner.estimator, Learner):
        return _is_single(learner.estimator)
    return not {"members", "pool", "estimator"} & learner.get_params(deep=False).keys()


def _fold_warnings(record: Record) -> list[str]:
    """Each message once, with how often each method gave it."""
    sources: defaultdict[str, list[str]] = defaultdict(list)
    for name, trials in record.trials.items():
        messages = Counter(message for trial in trials for message in trial.warnings)
        for message, count in messages.most_common(MOST_WARNINGS):
            sources[message].append(f"{name} in {count} of {len(trials)} splits")
    return [Fault.of(message).at(Place(", ".join(methods))) for message, methods in sources.items()]


def _validation(
    record: Record, measured: Measured, settings: dict[str, Any], warnings: list[str]
) -> Validation:
    for message in warnings:
        warn(message)
    results: Results = {
        "format": FORMAT,
        "versions": provenance.versions(),
        "settings": settings,
        "warnings": [*map(str, warnings)],
        **measured,
    }
    return Validation(results, record)
