"""The model file: from JSON to a network and back."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from pi_neuron.errors import InvalidError, TooLargeError, shown
from pi_neuron.files import read_bytes, write_atomically
from pi_neuron.formats.model.json_text import MAX_BYTES, parse_json, readable
from pi_neuron.formats.model.schema import ActivationDocument, LayerDocument, ModelDocument, PortDocument
from pi_neuron.formats.model.weight_rows import split_weights
from pi_neuron.network.model import LIMITS, Network, refuse_past_limit
from pi_neuron.network.numbers import Array, counted, finite_number
from pi_neuron.network.parts import Check, Layer, Port, require_one_for_each_neuron
from pi_neuron.network.transfer import Activation

FORMATS = (1, 2)


def load(path: str | os.PathLike[str]) -> Network:
    """Read a model file."""
    content = read_bytes(Path(path), MAX_BYTES)
    try:
        return loads(content)
    except InvalidError as error:
        raise error.within(os.fspath(path)) from None


def save(network: Network, path: str | os.PathLike[str]) -> None:
    """Write a model file with one neuron to a line. A power cut leaves the old file or the new one."""
    content = file_content(network)
    if len(content) > MAX_BYTES:
        raise TooLargeError(
            os.fspath(path),
            f"it would take {len(content):,} bytes",
            f"the limit is {MAX_BYTES:,}: use fewer checks",
        )
    write_atomically(Path(path), content)


def file_content(network: Network) -> bytes:
    """One neuron to a line, or compact JSON if that layout would pass the size limit."""
    content = readable(to_document(network)) + b"\n"
    return content if len(content) <= MAX_BYTES else dumps(network)


def loads(content: bytes) -> Network:
    if len(content) <= MAX_BYTES and (parts := split_weights(content)):
        with suppress(InvalidError):  # only the whole text gives a mistake's true line and column
            return from_document(parse_json(parts[0]), parts[1])
    return from_document(parse_json(content))


def dumps(network: Network) -> bytes:
    """Compact JSON, from which `loads` recovers every bit."""
    return orjson.dumps(_document(network, lambda array: array), option=orjson.OPT_SERIALIZE_NUMPY)


def to_document(network: Network) -> dict[str, Any]:
    """Plain lists and dicts. Each layer spells out its gain and activation, for a JSON Patch to replace."""
    return _document(network, np.ndarray.tolist)


def from_document(document: object, matrices: Sequence[Array] | None = None) -> Network:
    """`matrices` are the layers' weights, if they were taken out of the document."""
    if isinstance(document, dict):
        _refuse_other_formats(document.get("format", 1))
        _refuse_oversized(document)
    model = ModelDocument.parse(document)
    if matrices is None:
        matrices = [_read_weights(layer, f"layers[{index}]") for index, layer in enumerate(model.layers)]
    elif len(matrices) != len(model.layers):
        raise InvalidError("layers", f"found weights for {len(matrices)} of them", "each layer needs its own")
    layers = [_read_layer(layer, matrices[index], f"layers[{index}]") for index, layer in enumerate(model.layers)]
    checks = [Check(check.inputs, check.outputs) for check in model.checks]
    inputs, outputs = _read_ports(model.inputs, "inputs"), _read_ports(model.outputs, "outputs")
    return Network(inputs, layers, outputs, checks, model.period, model.precision)


def _refuse_other_formats(version: object) -> None:
    if version not in FORMATS or isinstance(version, bool):
        raise InvalidError("format", f"found {shown(version)}", "this release reads the number 1 or 2")


def _refuse_oversized(document: dict[str, object]) -> None:
    """Apply the limits from the lengths of the lists alone, before any work on what is in them."""

    def entries(holder: object, key: str) -> list[object]:
        value = holder.get(key) if isinstance(holder, dict) else None
        return value if isinstance(value, list) else []

    for key in ("layers", "checks"):
        refuse_past_limit(key, len(entries(document, key)))
    parameters = 0
    for layer in entries(document, "layers"):
        rows = entries(layer, "weights")
        parameters += max(len(rows), len(entries(layer, "biases")))
        if parameters <= LIMITS["parameters"]:
            parameters += sum(len(row) for row in rows if isinstance(row, list))
    refuse_past_limit("parameters", parameters)
    for key in ("inputs", "outputs"):
        # A short list gets a more exact message later.
        if (count := len(entries(document, key))) > max(parameters, 1000):
            raise InvalidError(
                key, f"found {count:,} names", f"the layers have only {counted(parameters, 'parameter')}"
            )


@contextmanager
def _located(where: str, in_place_of: str = "") -> Iterator[None]:
    """Put the place of a part in the document before the place of an error in that part."""
    try:
        yield
    except InvalidError as error:
        rest = error.where.removeprefix(in_place_of) if in_place_of else f".{error.where}"
        raise type(error)(where + rest, error.found, error.expected) from None


def _read_ports(entries: Sequence[object], key: str) -> list[Port]:
    ports = []
    for index, entry in enumerate(entries):
        where = f"{key}[{index}]"
        if isinstance(entry, str):
            with _located(where, in_place_of="name"):
                ports.append(Port(entry))
        else:
            port = PortDocument.parse(_as_object(entry, where, '{"name": "temp", "offset": 20, "scale": 5}'), where)
            with _located(where):
                ports.append(Port(port.name, port.offset, port.scale, port.of, port.smoothing, port.delay))
    return ports


def _read_weights(layer: LayerDocument, where: str) -> Array:
    width = len(layer.weights[0]) if layer.weights else 0
    for index, row in enumerate(layer.weights):
        if len(row) != width:
            raise InvalidError(
                f"{where}.weights[{index}]",
                f"found {counted(len(row), 'weight')}, but the first row has {width:,}",
                "every row needs one for each input of the layer",
            )
    return np.array(layer.weights, np.float64).reshape(len(layer.weights), width)


def _read_layer(layer: LayerDocument, weights: Array, where: str) -> Layer:
    activation: Activation | list[Activation]
    if not isinstance(layer.activation, list):
        activation = _read_activation(layer.activation, f"{where}.activation")
    else:
        with _located(where):
            require_one_for_each_neuron(layer.activation, len(weights))
        activation = [
            _read_activation(entry, f"{where}.activation[{index}]") for index, entry in enumerate(layer.activation)
        ]
    with _located(where):
        return Layer(weights, layer.biases, activation, layer.gain)


def _read_activation(entry: object, where: str) -> Activation:
    if isinstance(entry, str):
        with _located(where, in_place_of="activation"):
            return Activation(entry)
    given = ActivationDocument.parse(_as_object(entry, where, '{"name": "elu", "alpha": 1}'), where)
    parameters = given.model_dump(exclude={"name"}, exclude_unset=True)
    with _located(where, in_place_of="activation"):
        wanted = Activation(given.name).transfer.parameter
        for key, value in parameters.items():
            if key != wanted:
                takes = f"only {wanted}" if wanted else "no parameter"
                raise InvalidError("activation", f"found the key {key!r}", f"{given.name} takes {takes}")
            finite_number(value, f"activation.{key}")
        return Activation(given.name, *parameters.values())


def _as_object(entry: object, where: str, example: str) -> object:
    if not isinstance(entry, dict):
        raise InvalidError(where, f"found {shown(entry)}", f"it should be a name, or an object such as {example}")
    return entry


def _document(network: Network, numbers: Callable[[Array], object]) -> dict[str, Any]:
    document = {
        "format": network.format,
        **({"period": network.period} if network.period else {}),
        **({"precision": network.precision} if network.precision != "float64" else {}),
        "inputs": [_port_entry(port) for port in network.inputs],
        "layers": [
            {
                "weights": numbers(layer.weights),
                "biases": numbers(layer.biases),
                "activation": _activation_entry(layer.activation),
                "gain": layer.gain,
            }
            for layer in network.layers
        ],
        "outputs": [_port_entry(port) for port in network.outputs],
    }
    if network.checks:
        document["checks"] = [
            {"inputs": list(check.inputs), "outputs": list(check.outputs)} for check in network.checks
        ]
    return document


def _port_entry(port: Port) -> object:
    scaling = {} if (port.offset, port.scale) == (0, 1) else {"offset": port.offset, "scale": port.scale}
    memory = {key: value for key in ("of", "smoothing", "delay") if (value := getattr(port, key))}
    return {"name": port.name, **memory, **scaling} if memory or scaling else port.name


def _activation_entry(activation: Activation | tuple[Activation, ...]) -> object:
    if isinstance(activation, tuple):
        return [_activation_entry(each) for each in activation]
    key = activation.transfer.parameter
    return {"name": activation.name, key: activation.parameter} if key else activation.name
