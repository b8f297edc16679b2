"""The simulated surroundings of a demo: its outputs act on them, and its sensors measure them."""

from collections.abc import Collection, Mapping
from typing import Any

Scene = dict[str, Any]


class World:
    """Each demo's `world` module has a subclass that is named after the demo, such as `KettleWorld`."""

    # What the demo suggests when it starts. First a change of the model, in words and as a JSON Patch.
    experiment: tuple[str, list[dict[str, object]]]
    # Then an input to set: in words, its name and its value.
    suggestion: tuple[str, str, float]

    def advance(self, seconds: float, outputs: Mapping[str, float], touched: Collection[str]) -> dict[str, float]:
        """Let time pass, and return what the sensors now measure, except those that the user has `touched`."""
        self.move(seconds, outputs)
        return {name: value for name, value in self.measure().items() if name not in touched}

    def move(self, seconds: float, outputs: Mapping[str, float]) -> None:
        raise NotImplementedError

    def measure(self) -> dict[str, float]:
        raise NotImplementedError

    def scene(self) -> Scene:
        """Plain JSON from which to draw the plant, with its `kind`."""
        return {"kind": "none"}

    def score(self) -> str:
        """A few words for the terminal, on what no input shows."""
        return ""
