"""Presses the two buttons in turn, until the user presses one."""

from collections.abc import Collection, Mapping

from pi_neuron.demos import world

PRESSES = [(0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (0.0, 1.0)]
SECONDS_EACH = 1.0


class XorWorld(world.World):
    suggestion = ("Hold a button down", "a", 1)

    def __init__(self) -> None:
        # The first hidden neuron is an OR; a lower bias makes it an AND. The second, a NAND, then always agrees.
        self.experiment = ("Turn XOR into AND", [{"op": "replace", "path": "/layers/0/biases", "value": [-30, 50]}])
        self._time = 0.0

    def advance(self, seconds: float, outputs: Mapping[str, float], touched: Collection[str]) -> dict[str, float]:
        """Leaves both buttons to the user, who cannot try a truth table while one of them moves."""
        measured = super().advance(seconds, outputs, touched)
        return {} if touched else measured

    def move(self, seconds: float, outputs: Mapping[str, float]) -> None:
        self._time += seconds

    def measure(self) -> dict[str, float]:
        a, b = PRESSES[int(self._time / SECONDS_EACH) % len(PRESSES)]
        return {"a": a, "b": b}
