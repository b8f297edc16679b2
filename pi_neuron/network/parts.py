"""The parts of a network: ports, layers and checks. Each validates its own values, and its errors name the key."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import TypeVar

from numpy.typing import ArrayLike

from pi_neuron.errors import InvalidError, shown
from pi_neuron.network.numbers import Array, counted, finite_number, frozen_array
from pi_neuron.network.transfer import Activation

MAX_NAME_LENGTH = 64
LONGEST_MEMORY = 30 * 24 * 3600.0  # seconds of `smoothing` or of `delay`
# Not printable to Python, yet part of ordinary text: other spaces, and the joiners of Persian and emoji.
_HARMLESS = dict.fromkeys([0x00A0, 0x202F, 0x3000, 0x200C, 0x200D])
TRANSPOSED = ". Is the matrix of weights transposed?"
Key = TypeVar("Key")


@dataclass(frozen=True)
class Port:
    """An input enters as `(x - offset) / scale`; an output leaves as `a * scale + offset`.

    An input with `of` is a memory: that config input or guarded output, `delay` seconds ago, through a low-pass filter
    with a time constant of `smoothing` seconds. With neither, it is the value one period ago.
    """

    name: str
    offset: float = 0.0
    scale: float = 1.0
    of: str | None = None
    smoothing: float = 0.0
    delay: float = 0.0

    def __post_init__(self) -> None:
        vars(self).update(
            name=_checked_name(self.name, "name"),
            offset=finite_number(self.offset, "offset"),
            scale=finite_number(self.scale, "scale"),
            of=None if self.of is None else _checked_name(self.of, "of"),
            smoothing=seconds_between(0, LONGEST_MEMORY, self.smoothing, "smoothing"),
            delay=seconds_between(0, LONGEST_MEMORY, self.delay, "delay"),
        )
        if self.of is None and (self.smoothing or self.delay):
            key = "smoothing" if self.smoothing else "delay"
            raise InvalidError(key, 'found it without "of"', 'add "of", with the input or output to remember')


def _checked_name(given: object, where: str) -> str:
    # An accent may be typed as one character or two. Both look alike, so they are the same name.
    name = unicodedata.normalize("NFC", given) if isinstance(given, str) else ""
    if not (name.strip() and len(name) <= MAX_NAME_LENGTH and name.translate(_HARMLESS).isprintable()):
        raise InvalidError(where, f"found {shown(given)}", f"a name is 1 to {MAX_NAME_LENGTH} printable characters")
    return str(name)


def seconds_between(least: float, most: float, given: object, where: str) -> float:
    seconds = finite_number(given, where)
    if not least <= seconds <= most:
        raise InvalidError(where, f"found {seconds:g}", f"give seconds, from {least:g} to {most:,.0f}")
    return seconds


@dataclass(frozen=True, init=False, eq=False)
class Layer:
    """Neuron `i` gives `f(gain * (weights[i] . x + biases[i]))`.

    Three neurons on two inputs have `weights` of shape (3, 2). `activation` is a tuple, with one entry
    for each neuron, only if they differ.
    """

    weights: Array
    biases: Array
    activation: Activation | tuple[Activation, ...]
    gain: float

    def __init__(
        self,
        weights: ArrayLike,
        biases: ArrayLike,
        activation: str | Activation | Sequence[str | Activation] = "sigmoid",
        gain: float = 1.0,
    ) -> None:
        vars(self).update(
            weights=frozen_array(weights, 2, "weights"),
            biases=frozen_array(biases, 1, "biases"),
            gain=finite_number(gain, "gain"),
        )
        if not self.weights.size:
            raise InvalidError("weights", "found no weights", "each neuron needs a row, with one for each input")
        if len(self.biases) != self.size:
            hint = TRANSPOSED if len(self.biases) == self.weights.shape[1] else ""
            raise InvalidError(
                "biases",
                f"found {counted(len(self.biases), 'number')}",
                f"it needs {self.size:,}, one for each neuron (each row of weights){hint}",
            )
        vars(self).update(activation=_simplest_form(activation, self.size))

    def __reduce__(self) -> tuple[object, ...]:
        return Layer, (self.weights, self.biases, self.activation, self.gain)

    @property
    def size(self) -> int:
        """The number of neurons."""
        return len(self.weights)

    @property
    def activations(self) -> tuple[Activation, ...]:
        """The function of each neuron."""
        return self.activation if isinstance(self.activation, tuple) else (self.activation,) * self.size

    @property
    def distinct_activations(self) -> set[Activation]:
        return set(self.activation) if isinstance(self.activation, tuple) else {self.activation}

    @property
    def activation_runs(self) -> list[tuple[Activation, slice]]:
        """Each transfer function, with the slice of adjacent neurons that use it."""
        return list(runs(self.activations))


def runs(keys: Sequence[Key]) -> Iterator[tuple[Key, slice]]:
    """Each run of equal adjacent keys, as the key and its slice."""
    start = 0
    for key, members in groupby(keys):
        stop = start + len(list(members))
        yield key, slice(start, stop)
        start = stop


def require_one_for_each_neuron(given: Sequence[object], neurons: int) -> None:
    if len(given) != neurons:
        raise InvalidError(
            "activation",
            f"found a list of {len(given):,}",
            f"give one function, or a list of {neurons:,} with one for each neuron",
        )


def _simplest_form(
    given: str | Activation | Sequence[str | Activation], neurons: int
) -> Activation | tuple[Activation, ...]:
    if isinstance(given, str) or not isinstance(given, Sequence):
        return given if isinstance(given, Activation) else Activation(given)
    require_one_for_each_neuron(given, neurons)
    each = tuple(entry if isinstance(entry, Activation) else Activation(entry) for entry in given)
    if len(set(each)) == 1:
        return each[0]
    for index, function in enumerate(each):
        if function.transfer.whole_layer:
            raise InvalidError(
                f"activation[{index}]", f"found {function.name} among other functions", "it takes a whole layer"
            )
    return each


@dataclass(frozen=True, init=False)
class Check:
    """The outputs that the network must give for these inputs, both unscaled and in the model's order."""

    inputs: tuple[float, ...]
    outputs: tuple[float, ...]

    def __init__(self, inputs: ArrayLike, outputs: ArrayLike) -> None:
        vars(self).update(
            inputs=tuple(frozen_array(inputs, 1, "inputs").tolist()),
            outputs=tuple(frozen_array(outputs, 1, "outputs").tolist()),
        )
