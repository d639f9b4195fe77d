"""Validation by resampling a cohort, and of a frozen model on another centre's cases."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import closing, nullcontext
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from casewise.cases.cases import Cases, TrainingSummary
from casewise.errors import InputError, warn
from casewise.methods.core.base import Learner
from casewise.methods.ensembles.sensitivity import SensitivityClassifier
from casewise.notices import Notice, Place
from casewise.reading.cohort import Cohort
from casewise.validation import external, provenance
from casewise.validation.cautions import backwards_comparators, cautions, in_brief
from casewise.validation.comparators import Comparator, read_comparators
from casewise.validation.listings import MOST_MISSED
from casewise.validation.photos import photo_doubts, shared_pictures, twins_remark
from casewise.validation.record import RunRecord
from casewise.validation.result_types import Measured, ValidationResults
from casewise.validation.results import FORMAT, gather, learning_curve
from casewise.validation.running import hiding
from casewise.validation.running.hiding import Hiding
from casewise.validation.running.journal import Journal
from casewise.validation.running.published import is_publishable, published
from casewise.validation.running.trial import Extras, Finished, Trial, answer
from casewise.validation.running.workers import Workers
from casewise.validation.splits.plan import Design, Split, SplitPlan, curve_splits, make_splits
from casewise.validation.splits.protocols import FOLD_IS, by_centre, by_time, unused_cases
from casewise.validation.statistics.sample_size import USUAL_AIM, riley, sample_size

Progress = Callable[[int, int], None]  # called with the steps done and the steps in all

MOST_EXPLAINED = 100  # missed cases of one split
MOST_WARNINGS = 5  # of one method
MOST_AT_AIMS = 300_000  # cases × repeats, for which the answers at other aims are kept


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

    results: ValidationResults = field(repr=False)
    record: RunRecord = field(repr=False)
    doubts: Sequence[Notice] = ()  # that the figures may be flattered
    cautions: Sequence[Notice] = ()  # about the first method's low answers
    remarks: Sequence[Notice] = ()  # about the run, and what the first method warned of in its splits
    asides: Sequence[Notice] = ()  # what only other methods warned of

    @property
    def notices(self) -> list[Notice]:
        """Those that bear on the first method, as a reader should get them."""
        return [*in_brief(self.doubts), *self.cautions, *self.remarks]

    @property
    def predictions(self) -> pd.DataFrame:
        return pd.DataFrame(self.record.lines(), columns=self.record.header()).astype({"risk": float})


def cross_validate(
    cohort: Cohort,
    methods: Mapping[str, Learner],
    plan: SplitPlan,
    progress: Progress | None = None,
    *,
    jobs: int | None = 1,
    scheduler: str | None = None,
    workers: Workers | None = None,
    resume_in: Path | None = None,
    in_full: bool = False,
    keep_rules: Collection[str] = (),
    as_advised: bool = False,
    lead_extras: Extras | None = None,
    finished: Iterable[Finished] = (),
) -> Validation:
    """Test unfitted methods on the same splits. The first leads: the cases that it misses are explained.

    `workers` that the caller keeps open stand in for `jobs` and `scheduler`. With `resume_in`, finished folds
    stay in that folder until the caller has saved the results and calls `journal.remove_journals`. `in_full`
    adds what only the report needs: the audit's doubts, partly assessed cases and final models.
    The methods in `keep_rules` leave each split's rule book in `record.trials`; such a run cannot be resumed.
    `as_advised` counts the answers of `diagnose`, which a casebook gives, and not those of `predict`.
    `lead_extras` replaces what is asked of the first method beyond its answers. The trials that an earlier
    run has `finished` are not run again.
    """
    cases, at_work = cohort.cases, nullcontext(workers) if workers else Workers(jobs, scheduler)
    asked, plan, comparators = plan, plan.settled(cases, cohort.source), _comparators(cohort, methods)
    plan.require_room(len(cases), len(methods))
    design, smaller = _design(cohort, plan), curve_splits(cases, plan)
    aimed = cases.positive is not None and any(_aim(learner)[0] for learner in methods.values())
    design.require_enough(cases, cohort.source, aimed)
    splits, lead, everyone = design.splits, next(iter(methods)), np.ones(len(cases), dtype=bool)
    extras = _extras(cases, plan, len(splits), in_full, lead_extras)
    trials = []
    for at, split in enumerate((*splits, *smaller)):  # the quick ones last, to fill the gaps
        for name, learner in methods.items():
            wanted = extras[at] if name == lead and at < len(splits) else Extras()
            wanted = replace(wanted, keeps_rules=name in keep_rules, as_advised=as_advised)
            trials.append(Trial(name, learner, split, wanted))
    finals = [
        Trial(name, learner, Split(0, 0, everyone, ~everyone))
        for name, learner in methods.items()
        if in_full and cases.positive is not None and is_publishable(learner)
    ]
    settings = provenance.settings(cohort, methods, plan)
    if not plan.is_random:
        settings |= {"folds": len(splits), "learning_curve": False}
    fingerprint = provenance.fingerprint(cases, settings, cohort.checksum)
    journal = None if resume_in is None else Journal(resume_in, fingerprint)
    with at_work as working:
        done = _finish(cases, [*finals, *trials], finished, working, journal, progress or (lambda *_: None))

    by_method = {name: done[len(finals) + at :: len(methods)] for at, name in enumerate(methods)}
    tested = {name: own[: len(splits)] for name, own in by_method.items()}
    record = RunRecord(cohort, splits, tested, comparators, FOLD_IS.get(plan.protocol))
    singles = [name for name, learner in methods.items() if _is_single(learner)]
    measured = gather(record, plan, singles, design.untested, _shared_aim(methods.values()))
    for name, own in by_method.items() if smaller else ():
        pairs = list(zip(smaller, own[len(splits) :], strict=True))
        measured["methods"][name]["learning_curve"] = learning_curve(record, name, pairs)
    for trial, final in zip(finals, done, strict=False):
        measured["methods"][trial.method]["model"] = final.published
    remarks = [*asked.cautions(cases), *unused_cases(design)]
    return _validation(record, measured, settings, methods[lead], cohort.doubts if in_full else (), remarks)


def validate_frozen(
    model: Learner,
    cohort: Cohort,
    *,
    name: str | None = None,
    prevalence: float | None = None,
    seed: int = 0,
    learned: Cohort | None = None,
) -> Validation:
    """Test a fitted model on other cases, answering as its casebook does. They may be few, or of one class.

    `learned` are the cases that it learned from, with their patients, which a model does not keep.
    """
    name, plan = name or model.name, SplitPlan(seed=seed, prevalence=prevalence, learning_curve=False)
    training, own = model.training_, model.cases_ if model.has_cases else None
    cohort = replace(cohort, cases=external.in_classes_of(training, cohort.cases))
    cases, comparators = cohort.cases, _comparators(cohort, {name: model}, own)
    plan.require_positive(cases)
    if not len(cases):
        raise InputError(
            "{source} has no case with an outcome. Fill in {column!r}.",
            cohort.source,
            cohort.study.outcome.column,
        )
    everyone = np.ones(len(cases), dtype=bool)
    extras = Extras(MOST_MISSED, None if cases.positive is None else Hiding(seed=seed), as_advised=True)
    finished = Finished(name, **answer(model, cases, np.arange(len(cases)), extras))
    split = Split(1, 1, ~everyone, everyone, name="this table")
    record = RunRecord(cohort, [split], {name: [finished]}, comparators)
    measured = gather(record, plan, [name], {}, _shared_aim([model]))
    if own is not None and not model.gives_risk:  # it only keeps cases beside it, and learned from none
        own = own.take(np.arange(0))
        training = TrainingSummary.of(own)
    measured["development"] = development = external.development(training, own, cases)
    figures = measured["methods"][name]
    figures["splits"][0]["training_cases"] = figures["groups"][0]["training_cases"] = development["cases"]
    figures["model"] = published(model) if model.has_cases else None
    settings = provenance.settings(cohort, {name: model}, plan) | {"protocol": "external"}
    doubts = [*cohort.doubts]
    if own:
        past = external.in_classes_of(cases, learned.cases) if learned else own
        patients = external.shared_patients(learned, cohort) if learned else ()
        doubts = [*patients, *external.shared_cases(past, cases), *shared_pictures(own, cases), *doubts]
    strangers = external.strangers(model, cohort) if model.needs_cases else ()
    return _validation(record, measured, settings, model, doubts, strangers)


def _comparators(
    cohort: Cohort, methods: Mapping[str, Learner], past: Cases | None = None
) -> dict[str, Comparator]:
    """A checklist that is tested as a method is not compared with itself."""
    tested = {name for name, method in methods.items() if not method.gives_risk}
    return {name: own for name, own in read_comparators(cohort, past).items() if name not in tested}


def _design(cohort: Cohort, plan: SplitPlan) -> Design:
    if plan.is_random:
        return Design(make_splits(cohort.cases, plan))
    return by_time(cohort, plan.folds) if plan.protocol == "time" else by_centre(cohort)


def _extras(
    cases: Cases, plan: SplitPlan, n_splits: int, in_full: bool, asked: Extras | None
) -> list[Extras]:
    """The leading method's, for each split."""
    two_sided = cases.positive is not None
    if asked:
        has_room = two_sided and len(cases) * (plan.repeats or 1) <= MOST_AT_AIMS
        return [replace(asked, at_aims=asked.at_aims and has_room)] * n_splits
    # Ten random splits stand for the rest; centres and periods differ, so all take part.
    turns = (
        (min(n_splits, hiding.MOST_SPLITS) if plan.is_random else n_splits) if in_full and two_sided else 0
    )
    return [
        Extras(MOST_EXPLAINED, Hiding(at, turns, plan.seed) if at < turns else None) for at in range(n_splits)
    ]


def _aim(learner: Learner) -> tuple[float | None, float | None]:
    return getattr(learner, "sensitivity", None), getattr(learner, "confidence", None)


def _shared_aim(learners: Iterable[Learner]) -> float:
    """The sensitivity at which the methods' specificities are compared."""
    return next(filter(None, (_aim(learner)[0] for learner in learners)), USUAL_AIM)


def _finish(
    cases: Cases,
    trials: Sequence[Trial],
    earlier: Iterable[Finished],
    workers: Workers,
    journal: Journal | None,
    progress: Progress,
) -> list[Finished]:
    by_key, done = {trial.key: trial for trial in trials}, journal.read() if journal else {}
    if done:
        warn(
            "Taking up an interrupted run: {done:,} of {all:,} fits were already finished.",
            len(done),
            len(trials),
        )
    done |= {trial.key: trial for trial in earlier}
    progress(len(done), len(trials))
    with closing(workers.run(cases, [trial for trial in trials if trial.key not in done])) as running:
        for finished in running:
            trial = by_key[finished.key]
            if finished.refusal is not None and trial.split.curve_share is None:
                if journal:
                    journal.discard()
                sizes = trial.split.training.sum(), len(cases)
                place = Place("{method}, trained on {some:,} of the {all:,} cases", trial.method, *sizes)
                raise InputError(Notice.from_data(finished.refusal).at(place))
            if journal:
                journal.add(finished)
            done[finished.key] = finished
            progress(len(done), len(trials))
    return [done[trial.key] for trial in trials]


def _is_single(learner: Learner) -> bool:
    if isinstance(learner, SensitivityClassifier) and isinstance(learner.estimator, Learner):
        return _is_single(learner.estimator)
    return not {"members", "pool", "estimator"} & learner.get_params(deep=False).keys()


def _fold_warnings(record: RunRecord) -> tuple[list[Notice], list[Notice]]:
    """Each once, with how often each method gave it: those of the first method, and the rest."""
    sources: defaultdict[Notice, list[Notice]] = defaultdict(list)
    for name, trials in record.trials.items():
        given = Counter(Notice.from_data(data) for trial in trials for data in trial.warnings)
        for notice, count in given.most_common(MOST_WARNINGS):
            sources[notice].append(Notice("{method} in {count} of {splits} splits", name, count, len(trials)))
    own, others = list[Notice](), list[Notice]()
    for notice, methods in sources.items():
        is_own = methods[0].parts["method"] == next(iter(record.trials))
        (own if is_own else others).append(notice.at(Place("{methods}", methods)))
    return own, others


def _validation(
    record: RunRecord,
    measured: Measured,
    settings: dict[str, Any],
    lead: Learner,
    doubts: Iterable[Notice | str],
    remarks: Iterable[Notice],
) -> Validation:
    cases, (name, figures) = record.cohort.cases, next(iter(measured["methods"].items()))
    flattery = [*map(Notice.of, doubts), *photo_doubts(measured["photos"])]
    of_lows = cautions(record, name, figures, _aim(lead)[0])
    own, asides = _fold_warnings(record)
    remarks = [*remarks, *own, *backwards_comparators(measured), *twins_remark(measured["photos"])]
    for notice in (*in_brief(flattery), *of_lows, *remarks, *asides):
        warn(notice)
    size = None
    if cases.positive is not None:
        tested = len(np.unique(record.patients[record.tested & (cases.outcomes == cases.positive)]))
        size = sample_size(cases, tested, figures["sensitivity"], _aim(lead))
        size["riley"] = None if measured["development"] else riley(cases, figures["auroc"])
    results: ValidationResults = {
        "format": FORMAT,
        "versions": provenance.versions(),
        "settings": settings,
        "names": asdict(record.cohort.study.names),
        "warnings": [*map(str, (*flattery, *of_lows, *remarks, *asides))],
        "doubts": [*map(str, flattery)],
        "cautions": [*map(str, of_lows)],
        "sample_size": size,
        **measured,
    }
    return Validation(results, record, flattery, of_lows, remarks, asides)
