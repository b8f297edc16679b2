"""`[[interlocks]]`: outputs that are never on together."""

from collections.abc import Iterator, Sequence
from typing import Self

from pi_neuron.guards.guard import Guard, Setup
from pi_neuron.guards.output import GuardedOutput
from pi_neuron.guards.reason import Reason
from pi_neuron.timing import NEVER
from pi_neuron.validation import write_duration


class Interlocks(Guard):
    """One guard serves all the interlocks, since an output may be in several."""

    name = "interlocks"
    reason = Reason.interlock

    @classmethod
    def build(cls, setup: Setup) -> Iterator[Self]:
        if setup.config.interlocks:
            yield cls(setup)

    def __init__(self, setup: Setup) -> None:
        self._partners = {
            output: [(setup.outputs[other], wait) for other, wait in waits.items()]
            for name, output in setup.outputs.items()
            if (waits := setup.config.partners(name))
        }

    def apply(self, now: float, readings: Sequence[float]) -> None:
        # Decide what goes off before what comes on, so that two outputs can swap within one step.
        starting = []
        for output, partners in self._partners.items():
            if output.wanted or output.reason is Reason.min_off:
                if any(partner.forced for partner, _ in partners):
                    self.hold(output, 0.0)
                elif not output.value:
                    starting.append(output)
        for output in tuple(starting):
            starting.remove(output)
            free_at = max(self._free_at(now, partner, wait, starting) for partner, wait in self._partners[output])
            if now < free_at:
                self.hold(output, 0.0, free_at)

    @staticmethod
    def _free_at(now: float, partner: GuardedOutput, wait: float, undecided: list[GuardedOutput]) -> float:
        """When this partner stops blocking. Of two that start together, the first in the config wins."""
        if partner.wanted and partner not in undecided:
            return NEVER
        return (now if partner.value else partner.switched_at) + wait

    def explain(self, output: GuardedOutput, readings: Sequence[float]) -> str:
        partners = self._partners[output]
        if on := [partner.name for partner, _ in partners if partner.value]:
            return f"Held off by the interlock with {', '.join(on)}"
        partner, wait = max(partners, key=lambda pair: pair[0].switched_at + pair[1])
        if output.until == NEVER:
            return f"Held off by the interlock with {', '.join(partner.name for partner, _ in partners)}"
        return f"Held off by the interlock, which waits {write_duration(wait)} after {partner.name}"
