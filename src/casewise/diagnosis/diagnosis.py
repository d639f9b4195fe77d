"""An account of an answer, with its views: text, HTML and JSON."""

from dataclasses import asdict, dataclass, replace
from typing import Any, Self

from casewise.diagnosis import wording
from casewise.diagnosis.account import Account
from casewise.diagnosis.names import AS_WRITTEN, Names
from casewise.diagnosis.precedents import Precedents
from casewise.output.pages import render

DETAILED_PRECEDENTS = 25  # in JSON, the rest are listed without their differences


@dataclass(frozen=True)
class Diagnosis(Account):
    """A method's opinion of one case.

    Attributes
    ----------
    answer, status
        The class, or None with the reason in `status`.
    cleared, little_known
        Whether the suspicion is low; whether it is not, only because too little of the case is known.
    objection, warning_signs
        Why a case that the method itself would clear is not cleared, if so; the conditions that the case
        meets and that are alarming by themselves.
    assessed, unassessed
        How many findings the answer rests on, and the names of the others.
    differential, consider
        The outcomes as written, likeliest first, with `outcome` and `share`; those that a low answer names.
    prevalence, past_prevalence
        The share of positive cases that the risks are stated for, and that among the past cases.
    probabilities, positive, risk, interval, threshold
        `risk` is the probability of the class `positive`. From `threshold` up the suspicion is not low.
        A checklist gives no probabilities, and its `risk` is None.
    conditions, support
        Conditions that the case meets, and the past cases of each class that meet them too.
    precedents, illustrative, prior, contrast
        The closest past cases; whether they are only for comparison, and gave no vote; what else counted; the
        nearest case of another class.
    evidence, reversals, worth_assessing
        Each finding's weight; single changes that reverse the answer; unknown findings, most useful first.
    reasons, members
        Sentences particular to the method, and the diagnoses of the methods that it combines.
    warnings
        Cautions, to be shown to whoever reads the answer.
    borrowed
        Which other units' models the answer rests on, and which of them have lost their weight.
    photo
        None unless the model was given photos. Its `status` says whether this case's counted. It has the
        photo's `weight`, the `risk_without` it, and the past cases that `look_alike`.
    grounds, cautions
        The notices that `reasons` and `warnings` are the English of.

    Examples
    --------
    >>> import pandas as pd
    >>> from casewise import LIDClassifier
    >>> past = pd.DataFrame({"veil": ["present"] * 3 + ["absent"] * 3, "site": ["back", "face"] * 3})
    >>> model = LIDClassifier(pos_label="melanoma").fit(past, ["melanoma"] * 3 + ["nevus"] * 3)
    >>> diagnosis = model.diagnose(pd.DataFrame({"veil": ["present"], "site": ["back"]}))[0]
    >>> diagnosis.headline, diagnosis.risk
    ('Suspicious of melanoma', 1.0)
    >>> [(change.finding, change.value, change.answer) for change in diagnosis.reversals]
    [('veil', 'absent', 'nevus')]
    """

    @property
    def headline(self) -> str:
        return str(wording.headline(self))

    @property
    def reasons(self) -> tuple[str, ...]:
        return tuple(str(AS_WRITTEN.labelled(ground)) for ground in self.grounds)

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(str(AS_WRITTEN.labelled(caution)) for caution in self.cautions)

    def shown_as(self, names: Names) -> Self:
        """The same diagnosis, worded with a study's labels and units."""
        return replace(self, names=names, members=tuple(member.shown_as(names) for member in self.members))

    def to_dict(self) -> dict[str, Any]:
        """Plain data that `json.dumps` accepts, with names as they are written."""
        as_written = replace(self, names=AS_WRITTEN)
        precedents = [asdict(precedent) for precedent in self.precedents[:DETAILED_PRECEDENTS]]
        if isinstance(self.precedents, Precedents):
            precedents += self.precedents.brief()[DETAILED_PRECEDENTS:]
        return {
            "id": self.id,
            "method": self.method,
            "answer": self.answer,
            "status": self.status,
            "headline": as_written.headline,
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
            "reasons": wording.reasons(as_written),
            "members": [member.to_dict() for member in self.members],
            "warnings": list(self.warnings),
            "assessed": self.assessed,
            "unassessed": list(self.unassessed),
            "little_known": self.little_known,
            "objection": self.objection,
            "warning_signs": [str(sign) for sign in self.warning_signs],
            "differential": [{"outcome": entry.outcome, "share": entry.share} for entry in self.differential],
            "consider": list(self.consider),
            "prevalence": self.prevalence,
            "past_prevalence": self.past_prevalence,
            "illustrative": self.illustrative,
            "borrowed": [*map(str, self.borrowed)],
            "photo": self.photo and vars(self.photo) | {"look_alike": [*map(asdict, self.photo.look_alike)]},
        }

    def __str__(self) -> str:
        return "\n".join(wording.lines(self))

    def _repr_html_(self) -> str:
        return render("diagnosis/templates/diagnosis.html", diagnosis=self, wording=wording)
