"""The only time that control sees."""

from time import monotonic

NEVER = float("inf")
_GRID = 2.0**32


def on_grid(seconds: float) -> float:
    """Round to 2**-20 s. Such times subtract exactly from any origin, so a replay matches the live run."""
    return (seconds + _GRID) - _GRID


def now() -> float:
    return on_grid(monotonic())


def next_deadline(due: float, late: float, period: float) -> tuple[float, int]:
    """The deadline after a tick that ran `late`, and how many it skips. They are counted, never caught up."""
    skipped = int(late / period)
    return due + (skipped + 1) * period, skipped
