"""The network. It is validated when it is made, and cannot be changed afterwards."""

import hashlib
import struct
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from pi_neuron.errors import InvalidError, TooLargeError, shown, suggest
from pi_neuron.network.fast.folded import Folded
from pi_neuron.network.fast.folding import fold
from pi_neuron.network.numbers import Array, counted
from pi_neuron.network.parts import TRANSPOSED, Check, Layer, Port, seconds_between

LIMITS = {"parameters": 500_000, "layers": 64, "checks": 1_000, "memories": 64}
SHORTEST_PERIOD, LONGEST_PERIOD = 0.01, 3600.0
CHECK_TOLERANCE = 1e-4
PRECISIONS = ("float64", "float32")


def refuse_past_limit(what: str, count: int) -> None:
    if count > LIMITS[what]:
        where = {"parameters": "layers", "memories": "inputs"}.get(what, what)
        raise TooLargeError(where, f"found {count:,} {what}", f"the limit is {LIMITS[what]:,}")


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Network:
    """A feedforward network with named inputs and outputs. Two are equal if their digests are.

    With a `period`, a controller runs it once in that many seconds, and holds its proposal in between.
    `precision` is the type of number in which the layers are computed. Inputs and outputs are scaled in float64.
    """

    inputs: tuple[Port, ...]
    layers: tuple[Layer, ...]
    outputs: tuple[Port, ...]
    checks: tuple[Check, ...]
    period: float | None
    precision: str

    def __init__(
        self,
        inputs: Iterable[Port | str],
        layers: Iterable[Layer],
        outputs: Iterable[Port | str],
        checks: Iterable[Check] = (),
        period: float | None = None,
        precision: str = "float64",
    ) -> None:
        if not isinstance(precision, str) or precision not in PRECISIONS:
            raise InvalidError("precision", f"found {shown(precision)}", 'it should be "float64" or "float32"')
        vars(self).update(
            inputs=tuple(port if isinstance(port, Port) else Port(port) for port in inputs),
            layers=tuple(layers),
            outputs=tuple(port if isinstance(port, Port) else Port(port) for port in outputs),
            checks=tuple(checks),
            period=None if period is None else seconds_between(SHORTEST_PERIOD, LONGEST_PERIOD, period, "period"),
            precision=precision,
        )
        refuse_past_limit("layers", len(self.layers))
        refuse_past_limit("parameters", self.parameter_count)
        refuse_past_limit("checks", len(self.checks))
        refuse_past_limit("memories", len(self.memories))
        self._validate_shapes()
        self._validate_ports()
        self._run_checks()

    @cached_property
    def input_names(self) -> tuple[str, ...]:
        return tuple(port.name for port in self.inputs)

    @cached_property
    def output_names(self) -> tuple[str, ...]:
        return tuple(port.name for port in self.outputs)

    @cached_property
    def memories(self) -> tuple[Port, ...]:
        """The inputs that the model works out for itself: those with `of`."""
        return tuple(port for port in self.inputs if port.of)

    @property
    def format(self) -> int:
        """The oldest version of the model file that can hold this network."""
        return 2 if self.memories or self.period or self.precision != "float64" else 1

    @property
    def shape(self) -> str:
        """The number of inputs and of each layer's neurons, as in "8-16-4"."""
        return "-".join(map(str, [len(self.inputs), *(layer.size for layer in self.layers)]))

    @property
    def parameter_count(self) -> int:
        return sum(layer.weights.size + layer.biases.size for layer in self.layers)

    @cached_property
    def digest(self) -> str:
        """SHA-256 of the canonical form (docs/architecture.md), in hexadecimal."""
        return hashlib.sha256(b"".join(self._canonical_form())).hexdigest()

    def with_memories(self, memories: Iterable[Port], period: float | None) -> "Network":
        """A copy with this period, in which each input that has the name of one of `memories` is that memory."""
        known = {port.name: port for port in memories}
        inputs = [replace(known.get(port.name, port), offset=port.offset, scale=port.scale) for port in self.inputs]
        return replace(self, inputs=tuple(inputs), period=period)

    def predict(self, rows: ArrayLike) -> Array:
        """Outputs of shape (n, outputs) for inputs of shape (n, inputs). Safe from any thread."""
        return self._folded.predict(rows)

    def compile(self) -> Callable[[Sequence[float]], list[float]]:
        """A function from one row of inputs to a list of outputs. Make one for each thread."""
        return self._folded.compile()

    def fold(self, input_order: Sequence[str] | None = None) -> Folded:
        """Prepare the fast forward pass, for values that arrive in `input_order`.

        That order names all the model's inputs, and may name others, which are ignored.
        """
        if input_order is None or tuple(input_order) == self.input_names:
            return self._folded
        position = {name: index for index, name in enumerate(input_order)}
        for index, name in enumerate(self.input_names):
            if name not in position:
                raise InvalidError(f"inputs[{index}]", f"unknown input {shown(name)}", suggest(name, position))
        picks = tuple(position[name] for name in self.input_names)
        return replace(self._folded, value_count=len(input_order), picks=picks)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Network) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    def __repr__(self) -> str:
        return f"<Network {self.shape} {self.digest[:12]}>"

    @cached_property
    def _folded(self) -> Folded:
        return fold(self.inputs, self.layers, self.outputs, self.precision)

    def _validate_shapes(self) -> None:
        for key in ("inputs", "layers", "outputs"):
            if not getattr(self, key):
                raise InvalidError(key, "found an empty list", "a model needs at least one")
        arriving, source = len(self.inputs), "input"
        for index, layer in enumerate(self.layers):
            if (width := layer.weights.shape[1]) != arriving:
                hint = TRANSPOSED if layer.size == arriving else ""
                raise InvalidError(
                    f"layers[{index}].weights",
                    f"found rows of {counted(width, 'weight')}",
                    f"each row needs {arriving:,}, one for each {source}{hint}",
                )
            arriving, source = layer.size, f"neuron of layers[{index}]"
        if len(self.outputs) != arriving:
            raise InvalidError(
                "outputs",
                f"found {counted(len(self.outputs), 'name')}",
                f"it needs {arriving:,}, one for each neuron of the last layer",
            )

    def _validate_ports(self) -> None:
        places: dict[str, str] = {}
        for key, ports in (("inputs", self.inputs), ("outputs", self.outputs)):
            for index, port in enumerate(ports):
                where = f"{key}[{index}]"
                if (first := places.setdefault(port.name, where)) != where:
                    raise InvalidError(where, f"{shown(port.name)} is also {first}", "each name must be unique")
                if key == "inputs" and port.scale == 0:
                    raise InvalidError(f"{where}.scale", "found 0", "the input is divided by it; use 1 for none")
                if key == "outputs" and port.of:
                    raise InvalidError(f"{where}.of", "found it on an output", "only an input can be a memory")
                if port.of and port.of in (memory.name for memory in self.memories):
                    raise InvalidError(
                        f"{where}.of", f"{shown(port.of)} is a memory", "name an input or an output of the config"
                    )

    def _run_checks(self) -> None:
        if not self.checks:
            return
        for index, check in enumerate(self.checks):
            for key, values, ports in (
                ("inputs", check.inputs, self.inputs),
                ("outputs", check.outputs, self.outputs),
            ):
                if len(values) != len(ports):
                    raise InvalidError(
                        f"checks[{index}].{key}",
                        f"found {counted(len(values), 'number')}",
                        f"it needs {len(ports):,}, one for each of the model's {key}",
                    )
        expected = np.array([check.outputs for check in self.checks])
        actual = self.predict([check.inputs for check in self.checks])
        with np.errstate(all="ignore"):
            passed = abs(actual - expected) <= CHECK_TOLERANCE * np.maximum(1, abs(expected))
        if not passed.all():
            row, column = np.argwhere(~passed)[0]
            raise InvalidError(
                f"checks[{row}].outputs[{column}]",
                f"the model gives {actual[row, column]:.7g} for {shown(self.output_names[column])}",
                f"the check expects {expected[row, column]:.7g}: correct the model or the check",
            )

    def _canonical_form(self) -> Iterator[bytes]:
        yield b"pi-neuron model %d\0" % self.format
        yield struct.pack("<4I", len(self.inputs), len(self.layers), len(self.outputs), len(self.checks))
        for port in self.inputs + self.outputs:
            yield port.name.encode() + struct.pack("<x2d", port.offset, port.scale)
        for layer in self.layers:
            yield struct.pack("<Id", layer.size, layer.gain)
            for activation in layer.activations:
                yield activation.name.encode() + struct.pack("<xd", activation.parameter or 0.0)
            yield layer.weights.astype("<f8", copy=False).tobytes()
            yield layer.biases.astype("<f8", copy=False).tobytes()
        for check in self.checks:
            yield np.array(check.inputs + check.outputs, "<f8").tobytes()
        if self.format > 1:
            yield struct.pack("<d", self.period or 0.0)
            for port in self.inputs:
                yield (port.of or "").encode() + struct.pack("<x2d", port.smoothing, port.delay)
        if self.precision != "float64":
            yield self.precision.encode() + b"\0"
