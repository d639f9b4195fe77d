"""The shape of results.json. docs/report.md says what each key holds."""

from typing import Any, Literal, NotRequired, TypedDict

from casewise.cases.cases import Label

Verdict = Literal["better", "worse", "too close to tell"]


class Estimate(TypedDict):
    """A figure with its 95% interval. A test adds its p."""

    value: float
    low: float
    high: float
    p: NotRequired[float | None]


class OpenEstimate(TypedDict):
    """An estimate whose interval may have no end."""

    value: float | None
    low: float | None
    high: float | None


class Shares(TypedDict):
    sensitivity: Estimate | None
    specificity: Estimate | None
    accuracy: Estimate | None


class MainFigures(Shares):
    auroc: Estimate | None


class AnsweredOnly(Shares):
    balanced_accuracy: float | None


class IfReferred(TypedDict):
    sensitivity: Estimate | None
    specificity: Estimate | None
    referred: Estimate | None


class ClassFigures(TypedDict):
    sensitivity: Estimate | None
    predictive_value: Estimate | None


class PredictiveValues(TypedDict):
    positive: Estimate | None
    negative: Estimate | None
    number_needed_to_biopsy: OpenEstimate | None


class Curve(TypedDict):
    sensitivity: list[float]
    specificity: list[float]


class Figures(MainFigures):
    """What methods and comparators both have. Without a positive class, the two-sided figures are None."""

    counts: dict[str, int]
    confusion: list[list[int]]
    classes: dict[str, ClassFigures]
    answered_only: AnsweredOnly
    if_referred: IfReferred | None
    predictive_values: PredictiveValues | None
    roc: Curve | None
    net_benefit: list[float] | None


class RiskGroup(TypedDict):
    risk: float
    observed: Estimate | None


class Calibration(TypedDict):
    brier: Estimate | None
    slope: Estimate | None
    intercept: Estimate | None
    mean_risk: float
    observed: float
    curve: list[RiskGroup]


class Subgroup(MainFigures):
    cases: int
    positives: int | None


class CurvePoint(MainFigures):
    training_cases: float


DiagnosisRow = TypedDict(
    "DiagnosisRow", {"diagnosis": str, "class": Label, "cases": int, "called_positive": Estimate | None}
)


class Fitness(TypedDict):
    generation: list[int]
    best: list[float]


class FoldModel(TypedDict):
    repeat: int
    fold: int
    text: str
    cut_short: bool
    fitness: Fitness | None


class ErrorSpread(TypedDict):
    mean: float
    sd: float | None
    against: str | None
    p: float | None


class MethodResults(Figures):
    auroc_against_first: Estimate | None
    calibration: Calibration | None
    subgroups: dict[str, dict[str, Subgroup]]
    diagnoses: list[DiagnosisRow]
    splits: list[dict[str, Any]]  # the split's numbers and sizes, and a plain value for each measure
    models: list[FoldModel]
    learning_curve: list[CurvePoint]
    error: ErrorSpread


class Matched(TypedDict):
    specificity: float
    difference: Estimate


class Comparison(MainFigures):
    """A method's figures minus a comparator's."""

    at_its_sensitivity: Matched | None
    verdict: Verdict


class ComparatorResults(Figures):
    cases: dict[str, int]
    against: dict[str, Comparison]


class ValueCounts(TypedDict):
    value: str
    counts: list[int]


class FindingCounts(TypedDict):
    name: str
    kind: str
    quartiles: NotRequired[list[list[float] | None]]
    values: list[ValueCounts]


class CohortResults(TypedDict):
    flow: dict[str, int]
    cases: int
    patients: int
    by_patient: bool
    classes: dict[str, int]
    positive: Label | None
    findings: list[FindingCounts]


class TableResults(TypedDict):
    name: str
    checksum: str
    notes: list[str]


class Contrast(TypedDict):
    value: str | None
    development: float | None
    external: float | None
    difference: float | None
    quartiles: NotRequired[list[list[float] | None]]


class FindingContrast(TypedDict):
    name: str
    values: list[Contrast]


class Development(TypedDict):
    cases: int
    classes: dict[str, int]
    findings: list[FindingContrast]
    casebook: NotRequired[str]
    revision: NotRequired[int]
    cross_validated: NotRequired[dict[str, Estimate | None]]


class Disagreement(TypedDict):
    methods: list[str]
    share: Estimate | None
    accuracy_difference: Estimate | None
    right: dict[str, dict[str, int]]
    total: int
    cases: list[dict[str, Any]]


class Missed(TypedDict):
    method: str
    total: int
    cases: list[dict[str, Any]]


class Measured(TypedDict):
    """All that follows from the held-out answers."""

    table: TableResults
    cohort: CohortResults
    methods: dict[str, MethodResults]
    comparators: dict[str, ComparatorResults]
    decision_thresholds: list[float]
    disagreement: Disagreement | None
    missed: Missed | None
    development: Development | None


class Results(Measured):
    format: int
    versions: dict[str, str]
    settings: dict[str, Any]  # the plan, the study and each method's parameters
    warnings: list[str]
