"""How casewise tells users of a fault in their input."""

import warnings


class InputError(ValueError):
    """A fault that the user can mend. The message names the place and the remedy."""


class CasewiseWarning(UserWarning):
    """Something the user should know, which does not stop the work."""


def warn(message: str) -> None:
    warnings.warn(message, CasewiseWarning, stacklevel=3)
