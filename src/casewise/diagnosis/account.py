"""An answer with everything behind it, as data."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self, TypedDict

from casewise.cases.cases import Label
from casewise.cases.findings import Value
from casewise.cases.opinions import Status
from casewise.diagnosis.clearing import Objection
from casewise.diagnosis.names import AS_WRITTEN, Names
from casewise.diagnosis.precedents import Precedent
from casewise.errors import InputError
from casewise.notices import Notice
from casewise.rules.conditions import Condition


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
    unassessed: bool = False  # the finding has no value yet
    little_known: bool = False  # as in a diagnosis


@dataclass(frozen=True)
class Possibility:
    """An outcome as it is written in the table, and its probability."""

    outcome: Label
    share: float
    of_class: Label


def likeliest_first(possibilities: Iterable[Possibility]) -> tuple[Possibility, ...]:
    possible = (possibility for possibility in possibilities if possibility.share > 0)
    return tuple(sorted(possible, key=lambda possibility: -round(possibility.share, 12)))


PhotoStatus = Literal[
    "counted",
    "absent",
    "alone",  # no finding is known
    "unlike",  # the photos on file
    "no gain",  # on held-out past cases
    "too few",  # past cases have a photo
    "other encoder",
    "left out",  # by the clinician
    "no encoder",  # on this computer
]


@dataclass(frozen=True)
class PhotoAccount:
    """What became of a case's photo. The last three fields are None unless it counted."""

    status: PhotoStatus
    look_alike: Sequence[Precedent] = ()  # the past cases with the nearest photos
    weight: float | None = None  # in log odds, from an average photo
    risk_without: float | None = None
    cleared_without: bool | None = None


@dataclass(frozen=True)
class Account:
    """The fields of a `Diagnosis`, which describes them."""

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
    untried: int = 0  # unassessed findings that the search for reversals left out
    grounds: tuple[Notice, ...] = ()
    members: tuple[Self, ...] = ()
    cautions: tuple[Notice, ...] = ()
    assessed: int = 0
    unassessed: tuple[str, ...] = ()
    little_known: bool = False
    objection: Objection | None = None
    warning_signs: tuple[Condition, ...] = ()
    differential: tuple[Possibility, ...] = ()
    consider: tuple[Label, ...] = ()
    prevalence: float | None = None
    past_prevalence: float | None = None
    illustrative: bool = False
    borrowed: tuple[Notice, ...] = ()
    photo: PhotoAccount | None = None
    names: Names = field(default=AS_WRITTEN, compare=False, repr=False)

    @property
    def cleared(self) -> bool:
        return self.positive is not None and self.status == "answered" and self.answer != self.positive

    @property
    def risk(self) -> float | None:
        if self.positive is None or self.status == "no opinion":
            return None
        return self.probabilities.get(self.positive)

    def restated(self, prevalence: float) -> Self:
        """The same verdict, with its risks for a clinic that sees this share of positive cases.

        By Bayes' rule, which assumes that each class looks alike in both places. All odds are multiplied by
        one factor, the threshold's too, so the verdict stands.
        """
        if not 0 < prevalence < 1:
            raise InputError("prevalence must be a number above 0 and below 1, not {prevalence}.", prevalence)
        if self.prevalence is None:
            raise InputError(
                "A prevalence needs a positive class.", remedy="Add `positive` to the study's [outcome]."
            )
        positive = self.positive
        gain, loss = prevalence / self.prevalence, (1 - prevalence) / (1 - self.prevalence)

        def moved(risk: float) -> float:
            return gain * risk / (gain * risk + loss * (1 - risk))

        before = self.probabilities[positive]
        total = gain * before + loss * (1 - before)

        def share_now(label: object, share: float) -> float:
            return share * (gain if label == positive else loss) / total

        if (photo := self.photo) and photo.risk_without is not None:
            photo = replace(photo, risk_without=moved(photo.risk_without))
        return replace(
            self,
            photo=photo,
            prevalence=prevalence,
            probabilities={label: share_now(label, share) for label, share in self.probabilities.items()},
            interval=self.interval and (moved(self.interval[0]), moved(self.interval[1])),
            threshold=self.threshold and moved(self.threshold),
            reversals=tuple(replace(c, risk=c.risk and moved(c.risk)) for c in self.reversals),
            differential=likeliest_first(
                Possibility(p.outcome, share_now(p.of_class, p.share), p.of_class) for p in self.differential
            ),
            members=tuple(member.restated(prevalence) for member in self.members),
        )


class Explanation(TypedDict, total=False):
    """The fields of an account that a method fills in for itself."""

    interval: tuple[float, float] | None
    threshold: float | None
    conditions: tuple[Condition, ...]
    support: Mapping[Label, float] | None
    precedents: Sequence[Precedent]
    prior: Prior | None
    contrast: Precedent | None
    evidence: tuple[Evidence, ...]
    grounds: tuple[Notice, ...]
    members: tuple[Any, ...]  # diagnoses
    cautions: tuple[Notice, ...]
    illustrative: bool  # the precedents are shown for comparison, and did not give the risk
    borrowed: tuple[Notice, ...]
