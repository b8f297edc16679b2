"""What the network proposes over a grid of inputs, for the dashboard's response map."""

from dataclasses import dataclass

import numpy as np

from pi_neuron.errors import ConflictError, InvalidError, shown, suggest
from pi_neuron.network.model import Network


@dataclass
class Axis:
    name: str
    start: float
    end: float


def response_map(network: Network, inputs: list[float], output: str, axes: list[Axis], size: int) -> list[list[float]]:
    """One output over one or two inputs, with the others as they are. Rows follow the second axis."""
    for where, name, known in (
        ("output", output, network.output_names),
        *((where, axis.name, network.input_names) for where, axis in zip("xy", axes, strict=False)),
    ):
        if name not in known:
            raise InvalidError(where, f"the model has no {shown(name)}", suggest(name, known))
    rows = np.tile(inputs, (size ** len(axes), 1))
    with np.errstate(all="ignore"):
        grids = np.meshgrid(*(np.linspace(axis.start, axis.end, size) for axis in axes))
    for axis, grid in zip(axes, grids, strict=True):
        rows[:, network.input_names.index(axis.name)] = grid.ravel()
    for name, column in zip(network.input_names, rows.T, strict=True):
        if not np.isfinite(column).all():
            raise ConflictError(name, "it has no finite value", "wait for its reading, or give it a finite range")
    values: list[list[float]] = network.predict(rows)[:, network.output_names.index(output)].reshape(-1, size).tolist()
    return values
