"""Every value that the loop can give a network: the domain over which its requirements are proved."""

from collections.abc import Iterable
from math import inf, isfinite

from pi_neuron.config.requirements import Requirement
from pi_neuron.config.schema import Config
from pi_neuron.errors import InvalidError
from pi_neuron.formula.bounds import ANYTHING
from pi_neuron.formula.narrowing import narrowed
from pi_neuron.network.model import Network
from pi_neuron.network.parts import Port
from pi_neuron.proof.region import InputRange

UNBOUNDED = InputRange(-inf, inf)


def network_domain(network: Network, config: Config) -> dict[str, InputRange]:
    """The range of each of the network's inputs, memories included. An end may be infinite."""
    return {
        port.name: _remembered(port, config) if port.of else input_domain(port.name, config) for port in network.inputs
    }


def requirement_domain(network: Network, config: Config, requirement: Requirement) -> dict[str, InputRange]:
    """The finite range of each input of the network, and of every other name in the requirement but its proposals."""
    domain = network_domain(network, config)
    for name in requirement.names:
        if name in config.inputs:
            domain[name] = input_domain(name, config)
        elif name not in network.output_names:
            domain[name] = InputRange(config.outputs[name].safe, config.outputs[name].safe)
    unbounded = [name for name, span in domain.items() if not is_finite(span)]
    if unbounded and requirement.when_formula:
        spans = dict.fromkeys(network.output_names, ANYTHING) | {name: span[:2] for name, span in domain.items()}
        bounded = narrowed(requirement.when_formula.tree, spans)
        domain |= {name: InputRange(*bounded[name]) for name in unbounded}
    for name in unbounded:
        if not is_finite(domain[name]):
            raise _no_range(name, network, config)
    return domain


def is_finite(span: InputRange) -> bool:
    return isfinite(span.low) and isfinite(span.high)


def input_domain(name: str, config: Config) -> InputRange:
    """An input's readings, and its fallback."""
    fallback = config.inputs[name].fallback
    return _including(_readings(name, config), [fallback])


def _readings(name: str, config: Config) -> InputRange:
    """What an input can read after its filters, which never leave the range of what they are fed."""
    part = config.inputs[name]
    if part.switched:
        return InputRange(0.0, 1.0, whole=True)
    valid = InputRange(*part.valid_range) if part.valid_range else UNBOUNDED
    if part.derived_from is None or not (part.repeats_source or part.is_rate_of_change):
        return valid
    of = part.derived_from
    source = _guarded(of, config) if of in config.outputs else _readings(of, config)
    if not is_finite(source):
        return valid
    ends = [part.calibrated(part.combine(present, past)) for present in source[:2] for past in source[:2]]
    low, high = max(min(ends), valid.low), min(max(ends), valid.high)
    is_unchanged = part.repeats_source and not (part.calibration or part.smoothing or part.median > 1)
    return InputRange(low, high, source.whole and is_unchanged and (low, high) == (0, 1)) if low <= high else valid


def _guarded(name: str, config: Config) -> InputRange:
    """What the guards can give an output. Its limits bind proposals and overrides, but not what is forced."""
    part = config.outputs[name]
    if part.switch_thresholds:
        return InputRange(0.0, 1.0, whole=True)
    forced = [value for each in config.cutoffs if each.output == name for value in (each.value, each.fault_value)]
    # Timers, interlocks and the deadband switch it off.
    return _including(InputRange(*part.range_within_limits), [part.safe, 0.0, *forced])


def _remembered(port: Port, config: Config) -> InputRange:
    of = str(port.of)
    source = _guarded(of, config) if of in config.outputs else input_domain(of, config)
    return source._replace(whole=False) if port.smoothing else source


def _including(span: InputRange, values: Iterable[float | None]) -> InputRange:
    ends = [span.low, span.high, *(value for value in values if value is not None)]
    return InputRange(min(ends), max(ends), span.whole and set(ends) <= {0, 1})


def _no_range(name: str, network: Network, config: Config) -> InvalidError:
    """Names the place in the config that can give this input or memory a range."""
    source = next((port.of for port in network.memories if port.name == name), None)
    found = f"a proof needs its range{f', for the memory {name}' if source else ''}, and it has none"
    if source in config.outputs:
        return InvalidError(f"outputs.{source}", found, "give it limits = [low, high]")
    return InvalidError(f"inputs.{source or name}", found, "give it valid = [low, high]")
