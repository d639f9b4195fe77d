"""An answer as the page marks it."""

from dataclasses import dataclass
from typing import Literal

from casewise.cases.cases import Cases, Label
from casewise.cases.opinions import Status, status_of
from casewise.diagnosis import wording


@dataclass(frozen=True)
class Verdict:
    tone: Literal["alarm", "caution", "calm", "plain", "none"]  # a shape and a colour
    words: str

    @classmethod
    def of(cls, answer: Label | None, status: Status, positive: Label | None) -> "Verdict":
        words = wording.verdict(answer, status, positive)
        if status != "answered":
            return cls("none" if status == "no opinion" else "caution", words)
        if positive is None:
            return cls("plain", words)
        return cls("alarm" if answer == positive else "calm", words)

    @classmethod
    def of_code(cls, code: int, cases: Cases) -> "Verdict":
        """From an entry of `Opinions.answers`."""
        return cls.of(cases.classes[code] if code >= 0 else None, status_of(code), cases.positive_label)
