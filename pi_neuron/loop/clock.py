"""The only clock that control sees."""

from time import monotonic

_ROUNDER = 2.0**32


def now() -> float:
    """Monotonic seconds, rounded to 2**-20 so that the history can turn them into dates with no rounding error."""
    return (monotonic() + _ROUNDER) - _ROUNDER
