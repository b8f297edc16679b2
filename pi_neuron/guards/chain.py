"""All the guards of a config, in the order in which they decide."""

from collections import Counter
from collections.abc import Mapping, Sequence
from math import isnan
from typing import TypeVar

from pi_neuron.config.schema import Config
from pi_neuron.guards.cutoff import CutoffGuard
from pi_neuron.guards.cutoff_order import causes_first
from pi_neuron.guards.deadband import Deadband
from pi_neuron.guards.faults import Faults
from pi_neuron.guards.guard import Guard, Setup
from pi_neuron.guards.hysteresis import Hysteresis
from pi_neuron.guards.interlocks import Interlocks
from pi_neuron.guards.leftover_latches import LeftoverLatches
from pi_neuron.guards.limits import Limits
from pi_neuron.guards.max_on import MaxOn
from pi_neuron.guards.min_off import MinOff
from pi_neuron.guards.min_on import MinOn
from pi_neuron.guards.output import NO_GUARD, GuardedOutput
from pi_neuron.guards.overrides import Overrides
from pi_neuron.guards.pulses import Pulses
from pi_neuron.guards.reason import NETWORK, UNBOUND
from pi_neuron.guards.slew import Slew
from pi_neuron.guards.stop import Stop
from pi_neuron.timing import NEVER, TickGrid

# Each guard may change what those before it decided. Add a new kind of guard to one of these lists.
FORCING: tuple[type[Guard], ...] = (Overrides, Faults, CutoffGuard, LeftoverLatches, Stop)
LIMITING: tuple[type[Guard], ...] = (Hysteresis, Deadband, Limits, Slew, MinOn, Pulses, MaxOn, MinOff, Interlocks)

Kind = TypeVar("Kind", bound=Guard)


class GuardChain:
    """A step calls `propose`, `force`, `limit`, `settle` and `commit`, in that order."""

    def __init__(self, config: Config, now: float) -> None:
        self.ticks = TickGrid(config.loop.rate, now)
        self.outputs = [GuardedOutput(name, part, now) for name, part in config.outputs.items()]
        setup = Setup(config, {output.name: output for output in self.outputs}, self.ticks)
        forcing, limiting = ([guard for kind in kinds for guard in kind.build(setup)] for kinds in (FORCING, LIMITING))
        self._stages, self._guards = (forcing, limiting), forcing + limiting
        self._label_guards()
        self.choose_guards()

        (self.stop,), (self.faults,) = self.of_kind(Stop), self.of_kind(Faults)
        (self.leftovers,) = self.of_kind(LeftoverLatches)
        self.cutoffs = self.of_kind(CutoffGuard)[::-1]  # in the config's order
        self._watching_outputs = causes_first(self.cutoffs, config)
        self.remembers = any(guard.remembers for guard in self._guards)

        # Each number of the state, by name, as an object and its attribute.
        own: dict[str, tuple[object, str]] = {"first_tick": (self.ticks, "origin")}
        own |= {f"{guard.name}.{key}": (guard, key) for guard in self._guards for key in guard.saved}
        of_outputs = {f"{output.name}.{key}": (output, key) for key in GuardedOutput.saved for output in self.outputs}
        self.state_places = of_outputs | own
        self.state_names, self.own_state_names = list(self.state_places), list(own)

    def of_kind(self, kind: type[Kind]) -> list[Kind]:
        return [guard for guard in self._guards if isinstance(guard, kind)]

    def choose_guards(self) -> None:
        """Choose the guards that steps call: all but the idle ones. Call it after each command."""
        forcing, limiting = ([guard for guard in stage if not guard.is_idle] for stage in self._stages)
        self._forcing, self._limiting = [guard.apply for guard in forcing], [guard.apply for guard in limiting]
        self._following = [guard.follow for guard in forcing + limiting if type(guard).follow is not Guard.follow]

    def propose(self, proposals: Sequence[float], overflowed: bool) -> None:
        """Start each output's decision from the network's proposal, or from its safe value if that is NaN."""
        self.faults.overflowed = overflowed
        for output, proposal in zip(self.outputs, proposals):  # noqa: B905 (strict doubles the cost of zip)
            output.proposal = proposal
            if isnan(proposal):
                output.wanted, output.reason = output.safe, UNBOUND
            else:
                output.wanted, output.reason = proposal, NETWORK
            output.cause, output.until = NO_GUARD, NEVER
            output.forced, output.faulted = None, False

    def force(self, now: float, readings: Sequence[float]) -> None:
        for apply in self._forcing:
            apply(now, readings)

    def limit(self, now: float, readings: Sequence[float]) -> None:
        for apply in self._limiting:
            apply(now, readings)

    def settle(self, now: float, readings: Sequence[float]) -> None:
        """Decide again until the cut-offs that name outputs agree with the values that those are about to get."""
        while self._watching_outputs and any(guard.reconsider(now, readings) for guard in self._watching_outputs):
            self.propose([output.proposal for output in self.outputs], self.faults.overflowed)
            self.force(now, readings)
            self.limit(now, readings)

    def commit(self, now: float) -> float:
        """Give each output the value that was decided. Returns when the guards next need a step."""
        deadline = NEVER
        for output in self.outputs:
            wanted = output.wanted
            if wanted != output.value:
                if not (wanted and output.value):
                    output.switched_at = now
                output.value = wanted
                if not output.pulsed:
                    output.level = wanted
            if output.until < deadline:
                deadline = output.until
        for follow in self._following:
            if (due := follow(now)) < deadline:
                deadline = due
        return deadline

    def explain(self, output: GuardedOutput, readings: Sequence[float]) -> str:
        """Why the output has its value, as a sentence."""
        if output.cause != NO_GUARD:
            return self._guards[output.cause - 1].explain(output, readings)
        return "Follows the network" if output.reason is NETWORK else "Safe: no model drives it"

    def save(self) -> dict[str, float]:
        """The state of every output and guard, as numbers by name."""
        return {name: float(getattr(*place)) for name, place in self.state_places.items()}

    def restore(self, state: Mapping[str, float]) -> None:
        """Go on from a saved state. Names that this config lacks are ignored, and what is missing stays as it is."""
        for name, value in state.items():
            if place := self.state_places.get(name):
                setattr(*place, value)

    def _label_guards(self) -> None:
        seen = Counter[str]()
        for number, guard in enumerate(self._guards, NO_GUARD + 1):
            seen[guard.name] += 1
            if seen[guard.name] > 1:
                guard.name += f".{seen[guard.name]}"
            guard.number = number
