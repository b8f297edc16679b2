"""The part of the config that a client needs to draw its controls. It holds no secrets."""

from dataclasses import dataclass
from math import isfinite
from typing import Any

from pi_neuron.config.cutoffs import Cutoff
from pi_neuron.config.schema import Config
from pi_neuron.devices.driver import Driver, Input, Output
from pi_neuron.formula.bounds import Span
from pi_neuron.service.tokens import Access


@dataclass
class InputDescription:
    type: str
    unit: str | None
    range: Span | None
    switched: bool  # 0 or 1
    can_set: bool
    is_requested: bool  # set by requests on real hardware too
    raw_range: Span | None  # of what a request sends, if the calibration then changes it
    fallback: float | None
    pins: list[int]


@dataclass
class OutputDescription:
    type: str
    unit: str | None
    range: Span | None
    limits: Span | None
    switched: bool
    safe: float
    on_above: float | None
    off_below: float | None
    max_override: float  # seconds
    pins: list[int]


@dataclass
class Description:
    name: str
    simulated: bool
    access: Access  # of the token that asked
    rate: float
    goals: list[dict[str, Any]]
    requirements: list[dict[str, Any]]
    inputs: dict[str, InputDescription]
    outputs: dict[str, OutputDescription]
    cutoffs: list[dict[str, Any]]
    interlocks: list[dict[str, Any]]
    records: bool  # whether the history is kept on disk


def describe(config: Config, simulated: bool, access: Access) -> Description:
    return Description(
        config.name,
        simulated,
        access,
        config.loop.rate,
        [goal.model_dump(by_alias=True) for goal in config.goals],
        [{"when": each.when, "then": each.then} for each in config.requirements],
        {name: _input(part, simulated) for name, part in config.inputs.items()},
        {name: _output(part) for name, part in config.outputs.items()},
        [_cutoff(cutoff) for cutoff in config.cutoffs],
        [dict(interlock) for interlock in config.interlocks],
        config.history.record,
    )


def _input(part: Input, simulated: bool) -> InputDescription:
    can_set = part.settable or (simulated and part.derived_from is None)
    span = (0.0, 1.0) if part.switched else part.valid_range
    raw = [x for x, _ in part.calibration or ()] if part.settable else []
    return InputDescription(
        part.type,
        part.unit,
        _finite(span),
        part.switched,
        can_set,
        part.settable,
        (min(raw), max(raw)) if raw else None,
        part.fallback,
        _pins(part),
    )


def _output(part: Output) -> OutputDescription:
    off_below, on_above = part.switch_thresholds or (None, None)
    return OutputDescription(
        part.type,
        part.unit,
        _finite(part.span),
        part.stated_limits,
        part.switch_thresholds is not None,
        part.safe,
        on_above,
        off_below,
        part.max_override,
        _pins(part),
    )


def _cutoff(cutoff: Cutoff) -> dict[str, Any]:
    """Its options under the config's own keys, with durations in seconds."""
    return {field.alias or name: getattr(cutoff, name) for name, field in Cutoff.model_fields.items()}


def _finite(span: Span | None) -> Span | None:
    return span if span and all(map(isfinite, span)) else None


def _pins(part: Driver) -> list[int]:
    return list(part.pins().values())
