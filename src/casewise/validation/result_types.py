"""The shape of results.json. docs/report.md says what each key holds."""

from typing import Any, Literal, NotRequired, TypedDict

from casewise.cases.cases import Label
from casewise.cases.intervals import Estimate

Verdict = Literal["better", "worse", "too close to tell", "not judged"]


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
    number_needed_to_biopsy: Estimate | None


class Curve(TypedDict):
    sensitivity: list[float]
    specificity: list[float]


class Performance(MainFigures):
    """What methods and comparators both have. Without a positive class, the two-sided figures are None."""

    specificity_at_aim: Estimate | None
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


class FitnessCurve(TypedDict):
    generation: list[int]
    best: list[float]


class FoldModel(TypedDict):
    repeat: int
    fold: int
    text: str
    cut_short: bool
    fitness: FitnessCurve | None


class ErrorSpread(TypedDict):
    mean: float
    sd: float | None
    against: str | None
    p: float | None


class MustFind(TypedDict):
    entry: str
    cases: int
    sensitivity: Estimate | None


class FindingsKnown(Shares):
    findings: int
    cases: int
    not_cleared: Estimate | None  # of the positive cases


class Recalibrated(TypedDict):
    intercept: float
    slope: float
    mean_risk: float
    brier: float
    gain: Estimate  # how much lower the Brier score is


class HeldOutGroup(Subgroup):
    """A centre, a period or an external table."""

    name: str
    training_cases: int
    observed: Estimate | None
    calibration: Calibration | None
    recalibrated: Recalibrated | None
    recalibrated_with_slope: Recalibrated | None


class Pooled(Estimate):
    new_centre: list[float] | None
    centres: int
    tau: float


class PrintedTerm(TypedDict):
    finding: str
    value: str | float | None  # None for a slope
    weight: float
    odds_ratio: NotRequired[Estimate]
    reference: NotRequired[str | None]
    grades: NotRequired[list[str]]


class Published(TypedDict):
    """A model of all the cases, with no patient in it."""

    kind: Literal["equation", "weights", "card"]
    cases: int
    threshold: float | None
    intercept: NotRequired[float]
    terms: NotRequired[list[PrintedTerm]]
    at_least: NotRequired[bool]  # whether `raises` or `lowers` may lift a risk above the weights' sum
    withheld: NotRequired[int]  # terms whose value could name a patient
    unknown: NotRequired[dict[str, float]]  # what each finding adds when it is not known
    card: NotRequired[str]
    risks: NotRequired[list[list[float]]]  # each score, and its risk


class MethodResults(Performance):
    against_first: MainFigures | None
    calibration: Calibration | None
    subgroups: dict[str, dict[str, Subgroup]]
    diagnoses: list[DiagnosisRow]
    splits: list[dict[str, Any]]  # the split's numbers and sizes, and a plain value for each measure
    models: list[FoldModel]
    learning_curve: list[CurvePoint]
    error: ErrorSpread
    threshold_varies: bool
    built_on: dict[str, int]  # the splits in which each checklist counted
    must_find: list[MustFind]
    by_findings_known: list[FindingsKnown]
    groups: list[HeldOutGroup]
    pooled: dict[str, Pooled | None]
    model: Published | None


class Matched(TypedDict):
    specificity: float
    difference: Estimate


class PairedTests(MainFigures):
    """A method's figures minus a comparator's."""

    at_its_sensitivity: Matched | None
    verdict: Verdict


class ComparatorResults(Performance):
    cases: dict[str, int]
    first_method: Performance | None  # on the comparator's cases, where those are not all that were tested
    against: dict[str, PairedTests]


class ValueCounts(TypedDict):
    value: str
    counts: list[int]


class FindingCounts(TypedDict):
    name: str
    kind: str
    quartiles: NotRequired[list[list[float] | None]]
    overall: NotRequired[list[float] | None]  # the quartiles of all classes together
    values: list[ValueCounts]


class CohortResults(TypedDict):
    flow: dict[str, int]
    cases: int
    patients: int
    by_patient: bool
    classes: dict[str, int]
    positive: Label | None
    findings: list[FindingCounts]
    tested: dict[str, int]
    untested: dict[str, int]  # by cause, where a protocol leaves cases out
    dates: str | None
    centres: int | None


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
    shared_by: NotRequired[str]  # who made a shared model
    restated_for: NotRequired[float | None]  # the casebook's prevalence, which is not applied here
    cross_validated: NotRequired[dict[str, Estimate | None]]


class Discord(TypedDict):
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


class Precision(TypedDict):
    margin: float
    needed: int


class GuaranteeSize(TypedDict):
    sensitivity: float
    confidence: float
    needed: int


class Riley(TypedDict):
    parameters: int
    prevalence: float
    auroc: float | None
    r2: float
    criteria: list[int]
    needed: int
    positives_needed: int


class SampleSize(TypedDict):
    positive_patients: int
    tested: int
    sensitivity: float
    precision: list[Precision]
    guarantee: GuaranteeSize
    riley: Riley | None


class PhotoGain(TypedDict):
    """Among the cases that have a photo."""

    cases: int
    with_photo: MainFigures
    without_photo: MainFigures
    gain: MainFigures


class Telling(TypedDict):
    """The AUROC with which the photos tell each centre from the rest, and later cases from earlier ones."""

    centres: dict[str, Estimate]
    date: Estimate | None


class PhotoResults(PhotoGain, Telling):
    method: str
    statuses: dict[str, int]  # in how many answers the photo counted, or why not
    counted_in_splits: int
    subgroups: dict[str, dict[str, PhotoGain]]  # the centres too
    twins: list[list[str]]  # the ids of cases that share a picture, but not a patient


class Measured(TypedDict):
    """All that follows from the held-out answers."""

    aim: float  # the sensitivity of each `specificity_at_aim`
    table: TableResults
    cohort: CohortResults
    methods: dict[str, MethodResults]
    comparators: dict[str, ComparatorResults]
    decision_thresholds: list[float]
    disagreement: Discord | None
    missed: Missed | None
    development: Development | None
    photos: PhotoResults | None


class ValidationResults(Measured):
    format: int
    versions: dict[str, str]
    settings: dict[str, Any]  # the plan, the study and each method's parameters
    names: dict[str, Any]  # the study's labels and units
    warnings: list[str]
    doubts: list[str]  # the warnings that the figures may be flattered
    cautions: list[str]  # the warnings about the first method's low answers
    sample_size: SampleSize | None
