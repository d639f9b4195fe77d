"""An answer as the pages mark it."""

from dataclasses import dataclass
from typing import Literal

from casewise.casebook.records.ledger import SavedAnswer
from casewise.cases.cases import Cases, Label
from casewise.cases.opinions import Status, status_of
from casewise.diagnosis import wording
from casewise.diagnosis.diagnosis import Diagnosis
from casewise.diagnosis.names import Names
from casewise.notices import Notice


@dataclass(frozen=True)
class Verdict:
    tone: Literal["alarm", "caution", "calm", "plain", "none"]  # a shape and a colour
    words: Notice

    @classmethod
    def of(
        cls,
        answer: Label | None,
        status: Status,
        positive: Label | None,
        names: Names,
        little_known: bool = False,
    ) -> "Verdict":
        words = wording.verdict(answer, status, positive, names, little_known)
        if little_known or status == "no opinion":
            return cls("none", words)
        if status != "answered":
            return cls("caution", words)
        if positive is None:
            return cls("plain", words)
        return cls("alarm" if answer == positive else "calm", words)

    @classmethod
    def of_code(cls, code: int, cases: Cases, names: Names) -> "Verdict":
        """From an entry of `Opinions.answers`."""
        answer = cases.classes[code] if code >= 0 else None
        return cls.of(answer, status_of(code), cases.positive_label, names)

    @classmethod
    def of_diagnosis(cls, d: Diagnosis) -> "Verdict":
        verdict = cls.of(d.answer, d.status, d.positive, d.names, d.little_known)
        return verdict._as_given(wording.headline(d), bool(d.cautions or d.consider))

    @classmethod
    def of_seen(cls, seen: SavedAnswer, positive: Label | None, names: Names) -> "Verdict":
        """As it was given when the consult was saved."""
        if seen.status == "hidden":
            return cls("none", Notice("Hidden{#an answer}"))
        verdict = cls.of(seen.answer, seen.status, positive, names, seen.little_known)
        return verdict._as_given(names.translatable(seen.headline or verdict.words), bool(seen.cautions))

    def _as_given(self, headline: Notice, cautioned: bool) -> "Verdict":
        return Verdict(self.tone, headline).cautioned(cautioned)

    def cautioned(self, has_caution: bool) -> "Verdict":
        """A low answer with a caution is never plain green."""
        return Verdict("caution", self.words) if has_caution and self.tone == "calm" else self
