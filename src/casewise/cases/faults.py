"""Several faults in one error, so that a user can mend them all in one pass."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from casewise.errors import InputError

MOST_SHOWN = 100


class Faults(InputError):
    def __init__(self, messages: Sequence[str]) -> None:
        super().__init__(tuple(messages))

    @property
    def messages(self) -> tuple[str, ...]:
        return self.args[0]

    def __str__(self) -> str:
        if len(self.messages) == 1:
            return self.messages[0]
        rest = len(self.messages) - MOST_SHOWN
        lines = [*self.messages[:MOST_SHOWN], *([f"And {rest:,} more."] if rest > 0 else [])]
        return "\n  ".join([f"There are {len(self.messages):,} things to mend.", *lines])


@contextmanager
def noting(faults: list[str]) -> Iterator[None]:
    """Add the block's fault to `faults`, and carry on after the block."""
    try:
        yield
    except InputError as fault:
        faults.extend(fault.messages if isinstance(fault, Faults) else [str(fault)])


def refuse(faults: Sequence[str]) -> None:
    if faults:
        raise Faults(list(dict.fromkeys(faults)))
