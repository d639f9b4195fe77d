"""The contents of results.json. The report and the terminal's summary are views of it."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict

import numpy as np

from casewise.threads import one_thread
from casewise.validation import groups, listings
from casewise.validation.comparators import Comparator
from casewise.validation.photos import photo_results
from casewise.validation.record import RunRecord
from casewise.validation.result_types import (
    CohortResults,
    ComparatorResults,
    CurvePoint,
    ErrorSpread,
    FindingsKnown,
    Measured,
    MethodResults,
    Performance,
    Subgroup,
)
from casewise.validation.running.trial import Finished
from casewise.validation.splits.plan import Split, SplitPlan
from casewise.validation.splits.protocols import span
from casewise.validation.statistics import comparisons, describe, matched, measures, risks
from casewise.validation.statistics.answers import Answers

FORMAT = 1


@one_thread()
def gather(
    record: RunRecord,
    plan: SplitPlan,
    singles: Collection[str],
    untested: Mapping[str, np.ndarray],
    aim: float,
) -> Measured:
    """Every figure that follows from the held-out answers. The first method leads."""
    cohort, cases = record.cohort, record.cohort.cases
    subgroups = {column.name: describe.subgroup_members(column, cases) for column in cohort.subgroups}
    sizes = np.array([(split.held_out.sum(), split.training.sum()) for split in record.splits]).sum(axis=0)
    accuracies = {
        name: np.bincount(answers.splits, answers.correct) / np.bincount(answers.splits)
        for name, answers in record.methods.items()
    }
    # The test between errors allows for random splits alone.
    errors = comparisons.error_spreads(
        accuracies, singles if plan.is_random else (), sizes[0] / max(1, sizes[1])
    )
    methods = {name: _method(record, name, plan, aim, subgroups, error) for name, error in errors.items()}
    notes = [note.replace(cohort.sheet.source, cohort.source) for note in cohort.notes]  # with no path
    return {
        "aim": aim,
        "table": {"name": cohort.source, "checksum": cohort.checksum, "notes": notes},
        "cohort": _cohort(record, untested),
        "methods": methods,
        "comparators": {
            name: _comparator(record, entry, plan, aim) for name, entry in record.comparators.items()
        },
        "decision_thresholds": risks.DECISION_THRESHOLDS.tolist(),
        "disagreement": listings.disagreement(record),
        "missed": None if cases.positive is None else listings.missed_cases(record, next(iter(methods))),
        "development": None,
        "photos": photo_results(record, subgroups),
    }


def learning_curve(
    record: RunRecord, name: str, smaller: Sequence[tuple[Split, Finished]]
) -> list[CurvePoint]:
    """A point for each smaller training size that could be fitted, and one for cross-validation's own."""
    by_share = defaultdict(list)
    for split, trial in smaller:
        if trial.refusal is None:
            by_share[split.curve_share].append((split, trial))
    runs = [
        RunRecord(record.cohort, [split for split, _ in pairs], {name: [trial for _, trial in pairs]}, {})
        for pairs in by_share.values()
    ]
    points: list[CurvePoint] = [
        {
            "training_cases": float(np.mean([split.training.sum() for split in run.splits])),
            **risks.main_figures(run.methods[name]),
        }
        for run in (*runs, record)
    ]
    return sorted(points, key=lambda point: point["training_cases"])


def _cohort(record: RunRecord, untested: Mapping[str, np.ndarray]) -> CohortResults:
    cohort, cases = record.cohort, record.cohort.cases
    days = () if cohort.dates is None else np.unique(cohort.dates[~np.isnat(cohort.dates)])
    return {
        "flow": asdict(cohort.flow),
        "cases": len(cases),
        "patients": int(record.patients.max()) + 1,
        "by_patient": cases.patients is not None,
        "classes": _class_counts(record, slice(None)),
        "positive": cases.positive_label,
        "findings": describe.findings_by_class(cases),
        "tested": _class_counts(record, record.tested),
        "untested": {cause: int(members.sum()) for cause, members in untested.items() if members.any()},
        "dates": span(days, cohort.dates_are_years) if len(days) else None,
        "centres": None if cohort.centres is None else len(cohort.centres.compacted().levels),
    }


def _class_counts(record: RunRecord, among: np.ndarray | slice) -> dict[str, int]:
    cases = record.cohort.cases
    counts = np.bincount(cases.outcomes[among], minlength=len(cases.classes))
    return dict(zip(map(str, cases.classes), counts.tolist(), strict=True))


def _shared_figures(
    answers: Answers, classes: Sequence[str], plan: SplitPlan, aim: float, by_risk: bool
) -> Performance:
    two_sided = answers.positive is not None and len(answers) > 0
    return {
        **risks.main_figures(answers),
        "specificity_at_aim": matched.specificity_at(answers, aim),
        "counts": measures.counts(answers),
        "confusion": measures.confusion(answers, len(classes)),
        "classes": measures.by_class(answers, classes),
        "answered_only": measures.answered_only(answers),
        "if_referred": measures.if_referred(answers) if two_sided else None,
        "predictive_values": measures.predictive_values(answers, plan.prevalence) if two_sided else None,
        "roc": risks.roc_points(answers),
        "net_benefit": risks.net_benefit(answers, by_risk) if two_sided else None,
    }


def _method(
    record: RunRecord,
    name: str,
    plan: SplitPlan,
    aim: float,
    subgroups: dict[str, dict[str, np.ndarray]],
    error: ErrorSpread,
) -> MethodResults:
    answers, first = record.methods[name], next(iter(record.methods.values()))
    splits = [
        {
            "repeat": split.repeat,
            "fold": split.fold,
            "training_cases": int(split.training.sum()),
            "held_out": int(split.held_out.sum()),
            "threshold": trial.threshold,
            "generations": max(map(len, trial.curves)) - 1 if trial.curves else None,
            **figures,
        }
        for split, trial, figures in zip(
            record.splits, record.trials[name], measures.by_split(answers, len(record.splits)), strict=True
        )
    ]
    held_out = groups.by_group(record, answers)
    return {
        **_shared_figures(answers, [*map(str, record.cohort.cases.classes)], plan, aim, by_risk=True),
        "against_first": None if answers is first else comparisons.differences(answers, first),
        "calibration": risks.calibration(answers),
        "subgroups": {
            column: {value: _subgroup(record, answers, members) for value, members in values.items()}
            for column, values in subgroups.items()
        },
        "diagnoses": listings.by_diagnosis(record, name),
        "splits": splits,
        "models": listings.fold_models(record, name),
        "learning_curve": [],
        "error": error,
        "threshold_varies": any(trial.threshold_varies for trial in record.trials[name]),
        "built_on": dict(Counter(own for trial in record.trials[name] for own in trial.built_on)),
        "must_find": listings.must_find(record, name),
        "by_findings_known": [_known(count, own) for count, own in record.partly_assessed(name).items()],
        "groups": held_out,
        "pooled": groups.pooled_figures(held_out) if plan.protocol == "centres" else {},
        "model": None,
    }


def _known(count: int, answers: Answers) -> FindingsKnown:
    return {
        "findings": count,
        "cases": len(np.unique(answers.sample.cases)),
        **measures.headline(answers),
        "not_cleared": answers.sample.share(~answers.cleared, answers.ill),
    }


def _subgroup(record: RunRecord, answers: Answers, members: np.ndarray) -> Subgroup:
    cases, members = record.cohort.cases, members & record.tested
    positives = None if cases.positive is None else int((cases.outcomes[members] == cases.positive).sum())
    figures = risks.main_figures(answers.where(members[answers.sample.cases]))
    return {"cases": int(members.sum()), "positives": positives, **figures}


def _comparator(record: RunRecord, comparator: Comparator, plan: SplitPlan, aim: float) -> ComparatorResults:
    answers = record.beside(comparator)
    present = comparator.present[answers.sample.cases]
    answers = answers.where(present)
    classes = [*map(str, record.cohort.cases.classes)]
    first = next(iter(record.methods.values())).where(present)
    return {
        "cases": _class_counts(record, comparator.present & record.tested),
        **_shared_figures(answers, classes, plan, aim, by_risk=False),
        "first_method": None if present.all() else _shared_figures(first, classes, plan, aim, by_risk=True),
        "against": {
            name: comparisons.against(method.where(present), answers)
            for name, method in record.methods.items()
        },
    }
