"""Fitting the holds of an earlier run to a config that may have changed since."""

from collections.abc import Iterable

from pi_neuron.config.schema import Config
from pi_neuron.devices.driver import Output
from pi_neuron.errors import InvalidError
from pi_neuron.guards.chain import GuardChain
from pi_neuron.holds.saved import Holds, Latch


def fit_holds(config: Config, holds: Holds) -> tuple[list[Latch], Holds]:
    """Return the config's cut-offs followed by the latches that match none of them, and the holds to start with."""
    guards = GuardChain(config, 0.0).cutoffs
    cutoffs = []
    for guard in guards:
        cutoff, output = guard.cutoff, guard.output.part
        value = cutoff.value_on(output)
        # With no label, a cut-off that has lost its `latch` matches no latch.
        label = cutoff.key if cutoff.latch else ""
        cutoffs.append(Latch(guard.name, label, cutoff.output, tuple(sorted(output.pins().values())), value))
    leftovers = [latch for latch in holds.latches if latch not in cutoffs]

    tripped = holds.tripped
    if tripped is None or not {guard.name for guard in guards}.issuperset(tripped):
        # The trips are unknown, so assume them. A cut-off that had not tripped is released by its next readings.
        tripped = tuple(guard.name for guard in guards if guard.cutoff.lingers or guard.name in (tripped or ()))
    return cutoffs + leftovers, Holds(holds.stopped, holds.latches, tripped)


def outputs_held_by(latches: Iterable[Latch], config: Config) -> dict[str, float]:
    """The outputs, and their values, that are held by latches whose cut-offs are no longer in the config.

    Such latches have no priority. So where they disagree with each other or with a cut-off, the output is held safe:
    an old latch against frost must not keep a heater on past its limit.
    """
    held: dict[str, float] = {}
    for latch in latches:
        for name, value in _held_by_one(latch, config).items():
            output = config.outputs[name]
            others = {each.value_on(output) for each in config.cutoffs if each.output == name}
            held[name] = value if others | {held.get(name, value)} == {value} else output.safe
    return held


def _held_by_one(latch: Latch, config: Config) -> dict[str, float]:
    """The output of the latch's name, and any that now has one of its pins."""
    held = {}
    for name, output in config.outputs.items():
        pins = tuple(sorted(output.pins().values()))
        if name == latch.output or set(pins) & set(latch.pins):
            # Only an unchanged output stays on, since that pin or name may now belong to another load.
            unchanged = name == latch.output and pins == latch.pins and _is_possible(latch.value, output)
            held[name] = latch.value if unchanged or (latch.value == 0 and output.zero_is_off) else output.safe
    return held


def _is_possible(value: float, output: Output) -> bool:
    try:
        output.require_possible("value", value)
    except InvalidError:
        return False
    return True
