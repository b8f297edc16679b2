"""The forward pass beside ONNX Runtime, LiteRT, scikit-learn and textbook numpy: python -m benchmarks.forward"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from importlib.metadata import version

import numpy as np

from benchmarks import peers
from benchmarks.networks import random_network
from benchmarks.timing import print_races, race

SHAPES = ("2-2-1", "8-16-4", "16-64-64-8", "64-256-256-16", "48-512-256-128-12")
ROWS = 100_000


def race_in_agreement(contestants: Mapping[str, Callable[[], object]], expected: object) -> dict[str, float]:
    for name, call in contestants.items():
        np.testing.assert_allclose(call(), expected, rtol=1e-5, atol=1e-5, err_msg=name)
    return race(contestants)


def one_row(shape: str) -> dict[str, float]:
    network = random_network(shape)
    values = np.random.default_rng(1).normal(size=len(network.inputs)).tolist()
    litert = {f"LiteRT {index}": step for index, step in enumerate(peers.litert_steps(network))}
    steps = {
        "pi-neuron, float32": replace(network, precision="float32").compile(),
        "pi-neuron, float64": network.compile(),
        "ONNX Runtime": peers.onnx_step(network),
        "textbook numpy": peers.textbook_step(network),
        **litert,
    }
    times = race_in_agreement(
        {name: partial(step, values) for name, step in steps.items()}, steps["textbook numpy"](values)
    )
    times["LiteRT, best set-up"] = min(times.pop(name) for name in litert)
    return times


def many_rows(shape: str) -> dict[str, float]:
    network = random_network(shape)
    table = np.random.default_rng(1).normal(size=(ROWS, len(network.inputs)))
    narrow = table.astype(np.float32)
    return race_in_agreement(
        {
            "pi-neuron, float32": partial(replace(network, precision="float32").predict, narrow),
            "pi-neuron, float64": partial(network.predict, table),
            "ONNX Runtime": partial(peers.onnx_predict(network, ROWS), narrow),
            "scikit-learn": partial(peers.sklearn_predict(network), table),
        },
        expected=peers.textbook_predict(network)(table),
    )


def main() -> None:
    print(", ".join(f"{name} {version(name)}" for name in ("numpy", "onnxruntime", "ai-edge-litert", "scikit-learn")))
    print("ONNX Runtime and LiteRT compute in float32. scikit-learn and textbook numpy use float64.")
    print_races("One step, floats in to floats out", {shape: one_row(shape) for shape in SHAPES})
    title = f"{ROWS:,} rows, array in to array out; each gets a table in its own precision"
    print_races(title, {shape: many_rows(shape) for shape in SHAPES[:4]})


if __name__ == "__main__":
    main()
