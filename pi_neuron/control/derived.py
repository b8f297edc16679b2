"""The running state of `previous` and `rate` inputs."""

from collections import deque

from pi_neuron.config.schema import Config
from pi_neuron.control.conditioner import Conditioner
from pi_neuron.devices.inputs.derived import DerivedInput
from pi_neuron.guards.guard import NAN

# However fast the loop and long the delay, this many samples are kept. So the delay is right to 1 part in as many.
SAMPLES = 1024


class Derived:
    def __init__(self, part: DerivedInput, index: int, source: int, of_output: bool) -> None:
        self.index, self.source, self.of_output, self.delay = index, source, of_output, part.delay
        self._combine = part.combine
        self._conditioner = Conditioner(part)
        self._changes: deque[tuple[float, float]] = deque()
        self._last_step = NAN

    def forget(self) -> None:
        self._changes.clear()
        self._conditioner.forget()

    def update(self, now: float, readings: list[float], outputs: list[float]) -> None:
        """Until `delay` has passed since the start or a fault, the first value stands for the past."""
        present = (outputs if self.of_output else readings)[self.source]
        changes, delay = self._changes, self.delay
        if present != present:
            self.forget()
            readings[self.index] = NAN
            return
        if not changes:
            changes.append((now, present))
        elif present != changes[-1][1] and now - changes[-1][0] >= delay / SAMPLES:
            changes.append((self._last_step if self.of_output else now, present))  # an output dates from then
        while len(changes) > 1 and now - changes[1][0] >= delay and changes[1][0] != now:
            changes.popleft()
        self._last_step = now
        readings[self.index] = self._conditioner.take(self._combine(present, changes[0][1]), now)


def derived_inputs(config: Config) -> list[Derived]:
    inputs, outputs = list(config.inputs), list(config.outputs)
    return [
        Derived(part, index, (outputs if part.of in outputs else inputs).index(part.of), part.of in outputs)
        for index, part in enumerate(config.inputs.values())
        if isinstance(part, DerivedInput)
    ]
