"""The only clock that control sees."""

from time import monotonic

_ROUNDER = 2.0**32


def now() -> float:
    """Monotonic seconds, rounded to 2**-20. Such times shift exactly to any origin, so a replay is exact."""
    return (monotonic() + _ROUNDER) - _ROUNDER
