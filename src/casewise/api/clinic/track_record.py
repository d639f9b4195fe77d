"""How the answers given so far have turned out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from casewise.casebook.casebook import Consult
from casewise.cases.intervals import wilson


@dataclass(frozen=True)
class Share:
    hits: int
    total: int

    @property
    def figure(self) -> dict[str, float] | None:
        low, high = wilson(self.hits, self.total)
        return {"value": self.hits / self.total, "low": low, "high": high} if self.total else None


@dataclass(frozen=True)
class TrackRecord:
    """An answer that was neither class, such as "review", counts as neither found nor cleared."""

    found: Share  # of the positive cases
    cleared: Share  # of the others
    right: Share
    unanswered: int


def track_record(
    consults: Sequence[Consult], truths: Mapping[int, str], positive: str | None
) -> dict[str, TrackRecord]:
    """casewise on every confirmed consult, and the clinicians on those where they made a call."""
    confirmed = [(consult, truths[consult.number]) for consult in consults if consult.number in truths]
    return {
        "casewise": _record([(consult.answer, truth) for consult, truth in confirmed], positive),
        "Own calls": _record([(c.own_call, truth) for c, truth in confirmed if c.own_call], positive),
    }


def _record(pairs: Sequence[tuple[str | None, str]], positive: str | None) -> TrackRecord:
    ill = [answer == truth for answer, truth in pairs if truth == positive]
    well = [answer == truth for answer, truth in pairs if truth != positive]
    found, cleared, right = (Share(sum(hits), len(hits)) for hits in (ill, well, ill + well))
    return TrackRecord(found, cleared, right, sum(answer is None for answer, _ in pairs))
