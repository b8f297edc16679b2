"""One cut-off, with its hysteresis and latch."""

from collections.abc import Callable

from pi_neuron.config.sections import Cutoff


class CutoffWatch:
    def __init__(self, cutoff: Cutoff, input_index: int, safe: float, on_latch: Callable[[], None]) -> None:
        self._on_latch = on_latch
        self.cutoff = cutoff
        self.input_index = input_index
        self._value = safe if cutoff.value is None else cutoff.value
        self._fault_value = safe if cutoff.fault_value is None else cutoff.fault_value
        self._direction = cutoff.direction
        self._trip = cutoff.direction * cutoff.threshold
        self._release = self._trip if cutoff.release is None else cutoff.direction * cutoff.release
        self.tripped = False
        self.latched = False

    def forces(self, reading: float) -> float | None:
        """The value that this cut-off forces at `reading` (NaN for a fault), if any."""
        if reading != reading:
            return self._fault_value
        level = self._direction * reading
        if level > self._trip:
            self.tripped = True
            if self.cutoff.latch and not self.latched:
                self.latched = True
                self._on_latch()
        elif level <= self._release:
            self.tripped = False
        return self._value if self.tripped or self.latched else None
