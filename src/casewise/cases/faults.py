"""Several faults in one error, so that a user can mend them all in one pass."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from casewise.errors import Fault, InputError, MachineError, Pointer

MOST_SHOWN = 100


class Faults(InputError):
    def __init__(self, messages: Sequence[str], advice: str = "") -> None:
        super().__init__(messages, advice)
        self.messages, self.advice = tuple(dict.fromkeys(messages)), advice

    @property
    def faults(self) -> tuple[Fault, ...]:
        return tuple(map(Fault.of, self.messages))

    def __str__(self) -> str:
        return self.worded(str)

    def worded(self, name: Callable[[Pointer], str]) -> str:
        shown = (fault.worded(name) for fault in self.faults[:MOST_SHOWN])
        count = len(self.messages)
        opening = [f"There are {count:,} things to mend."] if count > 1 else []
        rest = [f"And {count - MOST_SHOWN:,} more."] if count > MOST_SHOWN else []
        return "\n  ".join(filter(None, [*opening, *shown, *rest, Fault.of(self.advice).worded(name)]))


@contextmanager
def noting(faults: list[str]) -> Iterator[None]:
    """Add the block's fault to `faults`, and carry on after the block."""
    try:
        yield
    except MachineError:
        raise
    except InputError as fault:
        faults.extend(fault.faults)


def refuse(faults: Sequence[str]) -> None:
    if faults:
        raise Faults(faults)
