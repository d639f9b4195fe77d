"""One visit of a lesion: who called what before its answer was shown, and whether that answer is hidden."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from casewise.casebook.records.ledger import Entry, SavedAnswer
from casewise.casebook.records.modes import Mode, Modes
from casewise.casebook.records.plans import Due, Plan, due_under


@dataclass(frozen=True)
class Visit:
    entries: tuple[Entry, ...]  # oldest first; the first has an answer

    @property
    def number(self) -> int:
        return self.entries[0].visit

    @property
    def time(self) -> str:
        return self.entries[0].time

    @property
    def user(self) -> str | None:
        return self.entries[0].user

    @property
    def answered(self) -> tuple[Entry, ...]:
        return tuple(entry for entry in self.entries if entry.seen)

    @property
    def seen(self) -> SavedAnswer:
        """The answer as it was last given."""
        return self._answers[-1]

    @property
    def mode(self) -> Mode:
        return self._answers[0].mode

    @property
    def plan(self) -> Plan:
        return self.entries[-1].plan

    @property
    def calls(self) -> dict[str | None, str]:
        """Each clinician's own call, the latest last."""
        return _own_calls(self.entries)

    @property
    def first_calls(self) -> dict[str | None, str]:
        """The calls as they stood when the answer was first shown. Nothing later changes them."""
        return _own_calls([e for e in self.entries if e.seen and e.seen.shown_before != "this visit"])

    @property
    def first_call(self) -> str | None:
        return next(reversed(self.first_calls.values()), None)

    @property
    def unaided(self) -> bool:
        """Whether there is a first call, made before anyone was shown any answer on this lesion."""
        return self._answers[0].shown_before == "nothing" and bool(self.first_calls)

    @property
    def first_action(self) -> str | None:
        """The action that went with the first call."""
        before = [entry.plan.action for entry in self.entries if not entry.plan.decided]
        return before[-1] if before and self.first_calls else None

    @property
    def decided(self) -> bool:
        return self.plan.decided

    @property
    def due(self) -> Due | None:
        """If this is the latest visit of a record that waits."""
        *_, chosen = takewhile(lambda entry: entry.plan.action == self.plan.action, reversed(self.entries))
        return due_under(self.plan, chosen.time)

    @property
    def _answers(self) -> list[SavedAnswer]:
        return [entry.seen for entry in self.entries if entry.seen]


def is_hidden(entries: Sequence[Entry], modes: Modes) -> bool:
    """Whether a record's latest answer is yet to be shown, to anyone.

    It is shown once the casebook has been live since, or has been in call first with the visit called or the
    record confirmed. So an answer that was shown is never hidden again, whatever the mode becomes.
    """
    last = next((entry for entry in reversed(entries) if entry.seen), None)
    if last is None or "live" in modes.since(last.version):
        return False
    called = any(entry.visit == last.visit and entry.seen and entry.seen.own_call for entry in entries)
    released = (e.version for e in entries if e.version >= last.version and (called or e.confirmed))
    version = next(released, None)
    return version is None or "call first" not in modes.since(version)


def _own_calls(entries: Sequence[Entry]) -> dict[str | None, str]:
    """An edit gives, changes or withdraws only its own author's call."""
    calls: dict[str | None, str] = {}
    before = None
    for entry in entries:
        if seen := entry.seen:
            if seen.call_is_own or seen.own_call != before:
                calls.pop(entry.user, None)
                calls |= {entry.user: seen.own_call} if seen.own_call else {}
            before = seen.own_call
    return calls
