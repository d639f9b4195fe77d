"""The warning signs that a lesion has gained since its earlier visits. Change is itself such a sign."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from casewise.cases.findings import FindingTable
from casewise.diagnosis.diagnosis import Diagnosis
from casewise.notices import Notice
from casewise.rules.conditions import Condition

GROWTH = 0.2  # a number must move by this share of itself, as two measurements seldom agree exactly
_DIRECTIONS = {">": "rises", ">=": "rises", "<": "falls", "<=": "falls"}


@dataclass(frozen=True)
class EarlierVisits:
    """Their findings never count towards today's risk. They can only add a caution."""

    visits: Sequence[FindingTable]  # each of one row, oldest first
    signs: Sequence[Condition]

    def cautioned(self, diagnosis: Diagnosis, today: FindingTable) -> Diagnosis:
        """A gain stands until its finding is assessed again, so leaving that out does not clear a lesion."""
        gains = [gain for name in today.names for gain in self._gains(name, today)] if self.visits else []
        if not gains or not diagnosis.assessed:
            return diagnosis
        others = filter(None, (_without(gains, caution) for caution in diagnosis.cautions))
        return replace(diagnosis, cautions=(Notice("gained-signs", gains, count=len(gains)), *others))

    def _gains(self, name: str, today: FindingTable) -> Iterator[Notice]:
        assessed = [visit for visit in (*self.visits, today) if visit[name].known[0]]
        if len(assessed) < 2:
            return
        *earlier, latest = assessed
        signs = [sign for sign in dict.fromkeys(self.signs) if sign.finding == name]
        gained = [s for s in signs if s.holds(latest)[0] and not all(s.holds(visit)[0] for visit in earlier)]
        # A set's members are signs one by one. Any other finding has one value, and so one sign.
        yield from (sign.notice for sign in (gained if today[name].kind == "set" else gained[:1]))
        if not gained and today[name].kind in ("number", "order"):
            yield from _growth(name, earlier, latest, signs)


def _growth(
    name: str, earlier: Sequence[FindingTable], latest: FindingTable, signs: Sequence[Condition]
) -> Iterator[Notice]:
    """A number or a grade that has moved towards its warning signs, whether or not it has reached one."""
    now = latest[name]
    directions = (
        {now.finding.direction} if now.finding.direction else {_DIRECTIONS.get(s.operator) for s in signs}
    )
    for direction, sign in (("rises", 1), ("falls", -1)):
        before = min((visit[name] for visit in earlier), key=lambda column: sign * column.numbers()[0])
        start, end = before.numbers()[0], now.numbers()[0]
        least = GROWTH * abs(start) - 1e-9 if now.kind == "number" else 0
        if direction in directions and sign * (end - start) > max(least, 0):
            yield Notice("moved", name, before.value(0), now.value(0))


def _without(gains: Sequence[Notice], caution: Notice) -> Notice | None:
    """So that no sign is named twice."""
    if caution.code != "warning-signs":
        return caution
    rest = [sign for sign in caution.parts["conditions"] if sign not in gains]
    return caution.with_parts(conditions=rest, count=len(rest)) if rest else None
