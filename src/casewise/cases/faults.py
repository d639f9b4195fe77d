"""Several faults in one error, so that a user can mend them all in one pass."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from casewise.errors import InputError

MOST_SHOWN = 100


class Faults(InputError):
    def __init__(self, messages: Sequence[str], advice: str = "") -> None:
        super().__init__(messages, advice)
        self.messages, self.advice = tuple(dict.fromkeys(messages)), advice

    def __str__(self) -> str:
        count = len(self.messages)
        opening = [f"There are {count:,} things to mend."] if count > 1 else []
        rest = [f"And {count - MOST_SHOWN:,} more."] if count > MOST_SHOWN else []
        return "\n  ".join(filter(None, [*opening, *self.messages[:MOST_SHOWN], *rest, self.advice]))


@contextmanager
def noting(faults: list[str]) -> Iterator[None]:
    """Add the block's fault to `faults`, and carry on after the block."""
    try:
        yield
    except InputError as fault:
        faults.extend(fault.messages if isinstance(fault, Faults) else [str(fault)])


def refuse(faults: Sequence[str]) -> None:
    if faults:
        raise Faults(faults)
