"""The report of a tuning."""

from dataclasses import asdict, dataclass
from math import ceil, isfinite
from typing import Any

import numpy as np

from pi_neuron.network.numbers import Array
from pi_neuron.tuning.report.findings import Findings
from pi_neuron.tuning.report.plot import draw
from pi_neuron.tuning.report.text import describe, heading

MOST_POINTS = 800  # of a curve


@dataclass(frozen=True)
class TuningReport:
    """`str(report)` is the text."""

    goals: list[Findings]
    kept: list[str]  # the outputs that go on as the earlier model drove them
    idle: list[str]  # the outputs that the model leaves at their safe values
    proved: list[str]  # a sentence on each requirement

    def __str__(self) -> str:
        parts = [describe(found) for found in self.goals]
        if self.proved:
            parts.append("\n".join(self.proved))
        if self.kept:
            parts.append(f"Kept from the present model: {', '.join(self.kept)}.")
        if self.idle:
            parts.append(f"In no goal and no model, and so left safe: {', '.join(self.idle)}.")
        return "\n\n".join(parts)

    def to_json(self) -> dict[str, Any]:
        """Plain lists, dicts and numbers, with thinned curves. None stands for a gap, or for never."""
        return {
            "goals": [_goal_as_json(found) for found in self.goals],
            "kept": self.kept,
            "idle": self.idle,
            "proved": self.proved,
        }

    def to_svg(self) -> str:
        return draw(self.to_json()["goals"])


def _goal_as_json(found: Findings) -> dict[str, Any]:
    fit, predictions = found.fit, {}
    for name, trace in found.traces.items():
        times, held, *values = _thinned(trace.times, trace.held, *trace.values.values())
        curves = {"times": times, "held": held, "outputs": dict(zip(trace.values, values, strict=True))}
        predictions[name] = {key: _plain(value) for key, value in asdict(found.predictions[name]).items()} | curves
    times, recorded, followed, *sources = _thinned(
        fit.times - fit.times[0], fit.recorded, fit.followed, *fit.sources.values()
    )
    figures = ("error", "held_out_error", "held_out_error_without_drift")
    return found.goal.model_dump(by_alias=True) | {
        "title": heading(found),
        "unit": found.unit,
        "plant": {
            name: {key: _plain(value) for key, value in asdict(response).items()}
            for name, response in fit.twin.responses.items()
        },
        "sensor": {key: _plain(getattr(fit.twin, key)) for key in ("noise", "resolution", "interval")},
        "fit": {key: _plain(getattr(fit, key)) for key in figures}
        | {"rows_used": int(fit.rows_used), "rows_left_out": int(fit.rows_left_out)},
        "recording": {
            "times": times,
            "recorded": recorded,
            "twin": followed,
            "sources": dict(zip(fit.sources, sources, strict=True)),
        },
        "trial": {key: _plain(value) for key, value in asdict(found.trial).items()},
        "predictions": predictions,
        "notes": found.notes,
        "cutoff": found.cutoff,
    }


def _thinned(times: Array, *curves: Array) -> list[list[float | None]]:
    """Keep evenly spaced points, and every gap. Averaging would hide how far the curves differ."""
    keep = (np.arange(len(times)) % ceil(len(times) / MOST_POINTS) == 0) | np.isnan(times)
    return [[_plain(value) for value in curve[keep].tolist()] for curve in (times, *curves)]


def _plain(value: float | None) -> float | None:
    return float(f"{value:.7g}") if value is not None and isfinite(value) else None
