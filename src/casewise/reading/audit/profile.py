"""Moved to `screening`."""

from casewise.reading.screening.profile import Profile

__all__ = ["Profile"]
