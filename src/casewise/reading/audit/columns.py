"""The ruling on one column: a finding of some kind, or left out for a reason."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from casewise.cases.faults import noting
from casewise.cases.findings import Column, Finding
from casewise.cases.text import number_text
from casewise.errors import InputError
from casewise.reading.screening.leaks import find_leak, follows_outcome
from casewise.reading.screening.profile import Profile
from casewise.reading.screening.roles import is_id, why_not_a_finding
from casewise.reading.sheet import Sheet
from casewise.reading.study import FindingEntry

MOST_VALUES_SHOWN = 6


@dataclass(frozen=True)
class Ruling:
    profile: Profile
    entry: FindingEntry  # how it is read, or would be
    left_out: str = ""  # why, if it is
    remark: str = ""  # for the study file
    warning: str = ""
    leak: bool = False  # whether it may give the outcome away
    faults: tuple[str, ...] = ()  # of its cells

    @property
    def name(self) -> str:
        return self.profile.name


@dataclass(frozen=True)
class Judge:
    """Weighs columns against the outcomes."""

    sheet: Sheet  # the rows that are cases
    outcomes: np.ndarray
    classes: tuple[str, ...]
    unknown: tuple[str, ...]

    def ruling(self, profile: Profile, entry: FindingEntry, remark: str = "") -> Ruling:
        ruling = Ruling(profile, entry, remark=remark)
        if reason := why_not_a_finding(profile, entry.kind):
            if is_id(profile) and self._id_follows_outcome(profile):
                reason += ", and gives the outcome away because the table is in order of outcome"
                return replace(ruling, left_out=reason, warning=reason, leak=True)
            return replace(ruling, left_out=reason)
        faults: list[str] = []
        with noting(faults):
            return self._weighed(ruling)
        return replace(ruling, faults=tuple(faults))

    def _weighed(self, ruling: Ruling) -> Ruling:
        profile, entry = ruling.profile, ruling.entry
        column = self.sheet.read(
            entry.finding(profile.name), (*self.unknown, *entry.unknown), entry.labels, entry.unit
        )
        leak = find_leak(profile, column, self.outcomes, self.classes)
        if leak and leak.is_sure:
            return replace(ruling, left_out=leak.reason, warning=leak.reason, leak=True)
        if len(np.unique(column.data[column.known])) < 2:
            return replace(ruling, left_out="it has only one value")
        return replace(ruling, remark=leak.reason, warning=leak.reason, leak=True) if leak else ruling

    def _id_follows_outcome(self, profile: Profile) -> bool:
        ranks = np.unique(
            self.sheet[profile.name].texts().astype(np.dtypes.StringDType()), return_inverse=True
        )[1]
        column = Column(Finding(profile.name, "number"), ranks.astype(np.float64))
        if not profile.texts:
            with suppress(InputError):
                column = self.sheet.read(column.finding, self.unknown)
        return follows_outcome(column, self.outcomes, len(self.classes))


def values_summary(profile: Profile, kind: str = "symbol") -> str:
    """The range of numbers, or the commonest values with their counts."""
    if kind == "number" and profile.numbers and not profile.texts:
        about = "about " if profile.counts.total() < profile.known else ""
        numbers = profile.numbers.values()
        return f"{about}{number_text(min(numbers))} to {number_text(max(numbers))}"
    common = profile.counts.most_common(MOST_VALUES_SHOWN if profile.variety < 0.9 or profile.rows < 7 else 2)
    shown = [f"{_shortened(_shown(profile, key))} ({count:,})" for key, count in common]
    return ", ".join(shown + ["..."] * (len(profile.counts) > len(common)))


def _shown(profile: Profile, key: str) -> str:
    if key in profile.labels:
        return f"{profile.spellings[key]} = {profile.labels[key]}"
    return "none" if key == ";" else profile.spellings[key]


def _shortened(text: str) -> str:
    return text if len(text) <= 40 else text[:37] + "..."
