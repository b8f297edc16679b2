"""Figures as the report and the refusals write them."""

from pi_neuron.validation import write_duration


def figure(value: float, unit: str | None = None, digits: int = 3) -> str:
    return f"{float(f'{value:.{digits}g}') + 0.0:g} {unit or ''}".rstrip()


def duration(seconds: float) -> str:
    """To about two digits, in a form that a config accepts."""
    step = next((step for step in (3600, 600, 60, 10, 1) if seconds >= 10 * step), 0)
    return write_duration(round(seconds / step) * step if step else float(f"{seconds:.2g}"))


def span(low: float, high: float, unit: str | None) -> str:
    return figure(low, unit, 4) if low == high else f"{figure(low, digits=4)} to {figure(high, unit, 4)}"
