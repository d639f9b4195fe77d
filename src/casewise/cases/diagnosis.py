"""An answer with everything behind it, as data. Text, HTML and JSON are views of it."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

from casewise.cases import wording
from casewise.cases.cases import Label
from casewise.cases.conditions import Condition
from casewise.cases.findings import Value
from casewise.cases.precedents import Precedent, Precedents
from casewise.output.pages import render

Status = Literal["answered", "undecided", "no opinion", "review"]

DETAILED_PRECEDENTS = 25  # in JSON, the rest are listed without their differences


@dataclass(frozen=True)
class Evidence:
    """How far a finding's value moves the log odds of a class from those of an average case."""

    finding: str
    value: Value
    weight: float
    towards: Label


@dataclass(frozen=True)
class Prior:
    """The probabilities that count beside the precedents, and their weight on the precedents' scale."""

    probabilities: Mapping[Label, float]
    weight: float


@dataclass(frozen=True)
class Change:
    """What the answer would be if one finding had another value."""

    finding: str
    value: Value
    answer: Label | None
    status: Status
    risk: float | None


@dataclass(frozen=True)
class Diagnosis:
    """A method's opinion of one case.

    Attributes
    ----------
    answer, status
        The class, or None with the reason in `status`.
    probabilities, positive, risk, interval, threshold
        `risk` is the probability of the class `positive`. From `threshold` up the suspicion is not low.
    conditions, support
        Conditions that the case meets, and the past cases of each class that meet them too.
    precedents, prior, contrast
        The past cases behind the answer, closest first; what else counted; the nearest case of another class.
    evidence, reversals, worth_assessing
        Each finding's weight; single changes that reverse the answer; unknown findings, most useful first.
    reasons, members
        Sentences particular to the method, and the diagnoses of the methods that it combines.
    """

    id: str
    method: str
    answer: Label | None
    status: Status
    probabilities: Mapping[Label, float]
    positive: Label | None = None
    interval: tuple[float, float] | None = None
    threshold: float | None = None
    conditions: tuple[Condition, ...] = ()
    support: Mapping[Label, float] | None = None
    precedents: Sequence[Precedent] = ()
    prior: Prior | None = None
    contrast: Precedent | None = None
    evidence: tuple[Evidence, ...] = ()
    reversals: tuple[Change, ...] = ()
    worth_assessing: tuple[str, ...] = ()
    reasons: tuple[str, ...] = ()
    members: tuple["Diagnosis", ...] = ()
    warnings: tuple[str, ...] = ()

    @property
    def risk(self) -> float | None:
        if self.positive is None or self.status == "no opinion":
            return None
        return self.probabilities[self.positive]

    @property
    def headline(self) -> str:
        return wording.verdict(self.answer, self.status, self.positive)

    def to_dict(self) -> dict[str, Any]:
        """Plain data that `json.dumps` accepts."""
        precedents = [asdict(precedent) for precedent in self.precedents[:DETAILED_PRECEDENTS]]
        if isinstance(self.precedents, Precedents):
            precedents += self.precedents.brief()[DETAILED_PRECEDENTS:]
        return {
            "id": self.id,
            "method": self.method,
            "answer": self.answer,
            "status": self.status,
            "headline": self.headline,
            "risk": self.risk,
            "interval": self.interval,
            "threshold": self.threshold,
            "probabilities": dict(self.probabilities),
            "conditions": [str(condition) for condition in self.conditions],
            "support": self.support and dict(self.support),
            "precedents": precedents,
            "prior": self.prior and asdict(self.prior),
            "contrast": self.contrast and asdict(self.contrast),
            "evidence": [asdict(evidence) for evidence in self.evidence],
            "reversals": [asdict(change) for change in self.reversals],
            "worth_assessing": list(self.worth_assessing),
            "reasons": wording.reasons(self),
            "members": [member.to_dict() for member in self.members],
            "warnings": list(self.warnings),
        }

    def __str__(self) -> str:
        return "\n".join(wording.lines(self))

    def _repr_html_(self) -> str:
        return render("cases/templates/diagnosis.html", diagnosis=self, wording=wording)
