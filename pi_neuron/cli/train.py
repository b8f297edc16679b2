"""`pi-neuron train`."""

import os
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pi_neuron.errors import InvalidError, StorageError
from pi_neuron.formats.model.model_json import load, save
from pi_neuron.formats.table.reader import read_table
from pi_neuron.network.model import Network
from pi_neuron.training import train as training
from pi_neuron.training.columns import select
from pi_neuron.training.scaling import reach
from pi_neuron.training.search import Progress


def train(arguments: Namespace) -> None:
    _check_target(arguments.output, arguments.table)
    start = load(arguments.start) if arguments.start else None
    softmax = arguments.output_activation == ["softmax"]
    inputs, outputs, remarks = select(read_table(arguments.table), arguments.inputs, arguments.outputs, start, softmax)
    print(f"Inputs: {', '.join(inputs.names)}", f"Outputs: {', '.join(outputs.names)}", *remarks, sep="\n", flush=True)
    with _progress_bar() as progress:
        network, report = training.train(
            inputs.values,
            outputs.values,
            input_names=inputs.names,
            output_names=outputs.names,
            hidden=arguments.hidden,
            activation=arguments.activation,
            output_activation=arguments.output_activation,
            start=start,
            hold_out=arguments.hold_out,
            target_error=arguments.target_error,
            seed=arguments.seed,
            progress=progress,
        )
    save(network, arguments.output)
    print(report)
    print(f"Wrote {arguments.output}: {_described(network)}")


def _check_target(target: Path, table: Path) -> None:
    """Before the training, which may be long."""
    if target.exists() and table.exists() and target.samefile(table):
        raise InvalidError(str(target), "this is the table to learn from", "give -o another name, such as model.json")
    if target.suffix.lower() in (".csv", ".tsv") or (target.exists() and not target.is_file()):
        raise InvalidError(str(target), "this is no name for a model", "give -o one such as model.json")
    if not os.access(target.resolve().parent, os.W_OK):
        raise StorageError(str(target), "its folder is missing or read-only", "choose another place with -o")


@contextmanager
def _progress_bar() -> Iterator[Callable[[Progress], None] | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from tqdm import tqdm

    with tqdm(total=1, bar_format="{percentage:3.0f}%|{bar}| {elapsed}{postfix}", leave=False, miniters=0) as bar:

        def show(progress: Progress) -> None:
            held_out = "" if progress.held_out_loss is None else f", held out {progress.held_out_loss:.3g}"
            bar.set_postfix_str(f"loss {progress.training_loss:.3g}{held_out}", refresh=False)
            bar.update(progress.fraction - bar.n)

        yield show


def _described(network: Network) -> str:
    kinds: dict[str, list[str]] = {}
    for port, function in zip(network.outputs, network.layers[-1].activations, strict=True):
        low, high = (limit * port.scale + port.offset for limit in reach(function))
        limits = "" if function.name in ("linear", "softmax") else f" from {low:g} to {high:g}"
        kinds.setdefault(function.name + limits, []).append(port.name)
    outputs = "; ".join(f"{', '.join(names)}: {kind}" for kind, names in kinds.items())
    return f"a {network.shape} network ({network.digest[:12]}); {outputs}"
