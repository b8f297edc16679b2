"""Checks a conversion against onnx's own evaluator, run on the graph as it was exported, and picks its precision."""

import math
from dataclasses import replace

import numpy as np

from pi_neuron.errors import InvalidError, TooLargeError, shown
from pi_neuron.formats.onnx.graph import Graph, Tensor
from pi_neuron.formats.onnx.input_layout import InputLayout
from pi_neuron.formats.onnx.reference import run_graph
from pi_neuron.network.model import CHECK_TOLERANCE, Network
from pi_neuron.network.parts import Check

PROBES = 32
KEPT_AS_CHECKS = 4
# Below this size, numpy's overhead for each call outweighs the arithmetic, so float32 gains nothing.
MIN_FLOAT32_PARAMETERS = 10_000
_MAX_BATCH_NUMBERS = 10_000_000
# The test rows lie at these multiples of an input's usual spread. The wide ones reach clipping and saturation.
_REACHES = (0.5, 1, 1, 2, 0.1, 4, 10, 30)


def verified(network: Network, graph: Graph, layout: InputLayout, shapes: list[tuple[int, ...]]) -> Network:
    """`network` with checks from the evaluator, and in float32 if that suits it and agrees too.

    Its outputs are the last of those with these `shapes`.
    """
    if layout.batch * max(layout.width, *(layer.size for layer in network.layers)) > _MAX_BATCH_NUMBERS:
        raise TooLargeError("inputs", f"found a batch of {layout.batch:,} rows", "export the model for one row")
    distinct = min(layout.batch, PROBES)
    rows = _probes(network, math.ceil(PROBES / distinct) * distinct)
    integers = [each.name for each in graph.inputs if each.integer]
    for name in integers:
        columns = layout.split(np.arange(layout.width))[name].ravel()
        rows[:, columns] = rows[:, columns].round()
    feeds = [layout.feed(batch) for batch in np.split(rows, len(rows) // distinct)]
    for feed in feeds:
        feed.update({name: feed[name].astype(np.int64) for name in integers})
    expected = np.vstack(
        [
            np.hstack([_by_row(*each, layout.batch) for each in zip(graph.outputs, results, shapes, strict=True)])
            for results in run_graph(graph, feeds)
        ]
    )[: len(rows), -len(network.outputs) :]
    actual = network.predict(rows)
    # Far out, an Exp node overflows, and the evaluator can confirm nothing.
    usable = np.isfinite(expected).all(1)
    compared = usable[:, None] | (usable.sum() < KEPT_AS_CHECKS)
    wrong = _differs(actual, expected) & compared
    if wrong.any():
        row, column = np.argwhere(wrong)[0]
        raise InvalidError(
            f"output {column}",
            f"for the inputs {shown(rows[row].tolist())} the conversion gives {actual[row, column]:.7g}",
            f"onnx's evaluator gives {expected[row, column]:.7g}, so this graph cannot be converted exactly",
        )
    if _suits_float32(network, graph):
        narrow = replace(network, precision="float32")
        if not (_differs(narrow.predict(rows), expected) & compared).any():
            network = narrow
    kept = np.flatnonzero(usable)[:KEPT_AS_CHECKS]
    return replace(network, checks=tuple(Check(rows[row], _rounded(expected[row], 9)) for row in kept))


def _differs(actual: Tensor, expected: Tensor) -> Tensor:
    """Where the two differ by over half of a check's tolerance. The rest is left for another computer's rounding."""
    close: Tensor = abs(actual - expected) <= CHECK_TOLERANCE / 2 * np.maximum(1, abs(expected))
    return ~close


def _suits_float32(network: Network, graph: Graph) -> bool:
    """Whether the source is float32, and enough of the network would run in float32 to gain speed."""
    if any(each.double for each in graph.inputs):
        return False
    return sum(stage.matrix.size for stage in network.fold().stages if not stage.literal) >= MIN_FLOAT32_PARAMETERS


def _probes(network: Network, count: int) -> Tensor:
    """Test rows around the inputs' offsets, and around the first layer's zero, since a scaler may be folded into it."""
    first = network.layers[0]
    strength = np.sqrt((first.weights**2).mean(0))
    spread = 1 / np.where(strength > 0, strength, 1) / math.sqrt(len(strength))
    centre = np.linalg.lstsq(first.weights * spread, -first.biases, rcond=1e-3)[0] * spread
    noise = np.random.default_rng(0).standard_normal((count, len(spread))) * np.resize(_REACHES, count)[:, None]
    scaled = np.where(np.arange(count)[:, None] % 3 == 1, centre + noise * spread, noise)
    rows = scaled * [port.scale for port in network.inputs] + [port.offset for port in network.inputs]
    return _rounded(rows, 7)


def _rounded(values: Tensor, digits: int) -> Tensor:
    """Short numbers are easier to read, and hide the last bits, in which computers differ."""
    return np.reshape([float(f"{value:.{digits}g}") for value in values.flat], values.shape)


def _by_row(name: str, result: Tensor, row_shape: tuple[int, ...], batch: int) -> Tensor:
    if result.size != batch * math.prod(row_shape):
        raise InvalidError(f"output {shown(name)}", "it mixes the rows of a batch", "export the model for one row")
    grown = [axis for axis, (one, all_) in enumerate(zip(row_shape, result.shape, strict=False)) if one != all_]
    return (np.moveaxis(result, grown[0], 0) if grown else result).reshape(batch, -1)
