"""How casewise tells users of a fault in their input."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_collector: ContextVar[list[str] | None] = ContextVar("collector", default=None)


class InputError(ValueError):
    """A fault that the user can mend. The message names the place and the remedy."""


class CasewiseWarning(UserWarning):
    """Something the user should know, which does not stop the work."""


def warn(message: str) -> None:
    if (collector := _collector.get()) is None:
        warnings.warn(message, CasewiseWarning, stacklevel=3)
    else:
        collector.append(message)


@contextmanager
def collected_warnings() -> Iterator[list[str]]:
    """Hold back this thread's warnings in a list. `warnings.catch_warnings` is not safe among threads."""
    messages: list[str] = []
    token = _collector.set(messages)
    try:
        yield messages
    finally:
        _collector.reset(token)
