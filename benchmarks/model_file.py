"""What it costs to take a new model in: python -m benchmarks.model_file"""

import pickle

from benchmarks.networks import random_network
from benchmarks.timing import duration, print_table, race
from pi_neuron import Network
from pi_neuron.formats.model.model_json import dumps, loads

SHAPES = ("2-2-1", "16-64-64-8", "32-200-200-16", "64-660-660-16")


def stages(network: Network) -> dict[str, float]:
    content, folded = dumps(network), pickle.dumps(network.fold())

    def fresh() -> Network:  # a network keeps its digest and its fold
        return Network(network.inputs, network.layers, network.outputs)

    return race(
        {
            "loads": lambda: loads(content),
            "digest": lambda: fresh().digest,
            "fold": lambda: fresh().fold(),
            "dumps": lambda: dumps(network),
            "unpickle": lambda: pickle.loads(folded),
            "compile": network.compile,
        },
        seconds=0.7,
    )


def main() -> None:
    rows = []
    for shape in SHAPES:
        network = random_network(shape)
        times = stages(network)
        rows.append([shape, f"{network.parameter_count:,}", *map(duration, times.values())])
    print_table("Taking a model in", ["", "parameters", *times], rows)


if __name__ == "__main__":
    main()
