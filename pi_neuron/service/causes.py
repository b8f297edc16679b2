"""The sentence that explains each output's value."""

import threading

from pi_neuron.config.schema import Config
from pi_neuron.guards.chain import GuardChain
from pi_neuron.guards.reason import Reason
from pi_neuron.loop.shared_state import RUNNING, Row


class Causes:
    """Restores a row's saved state into guards of its own and asks them, so that the loop formats no text."""

    def __init__(self, config: Config) -> None:
        self._guards = GuardChain(config, 0.0)
        self._lock = threading.Lock()
        self._places = {name: index for index, name in enumerate(self._guards.state_names)}

    def override_ends(self, row: Row, output: str) -> float:
        return row.saved_state[self._places[f"{output}.override_ends"]]

    def of(self, row: Row) -> list[str]:
        guards = self._guards
        if not row.flags & RUNNING:
            return ["Held safe until the control loop runs"] * len(guards.outputs)
        with self._lock:
            guards.restore(dict(zip(guards.state_names, row.saved_state, strict=True)))
            for index, output in enumerate(guards.outputs):
                output.proposal, output.until = row.proposals[index], row.until[index]
                output.reason, output.cause = Reason(row.reasons[index]), row.causes[index]
            return [guards.explain(output, row.inputs) for output in guards.outputs]
