"""`pi-neuron train`."""

from argparse import Namespace

from pi_neuron.cli.progress_bar import progress_bar
from pi_neuron.cli.table_options import table_options
from pi_neuron.cli.targets import check_model_target
from pi_neuron.config.load import load_config
from pi_neuron.control.binding import bind
from pi_neuron.control.building_in import meet_requirements
from pi_neuron.formats.model.model_json import load, save
from pi_neuron.formats.table.reader import read_table
from pi_neuron.network.model import Network
from pi_neuron.training import train as training
from pi_neuron.training.columns import select
from pi_neuron.training.report import cautions
from pi_neuron.training.scaling import reach
from pi_neuron.training.search import Progress


def train(arguments: Namespace) -> None:
    check_model_target(arguments.output, {arguments.table: "the table to learn from"})
    start = load(arguments.start) if arguments.start else None
    config = load_config(arguments.config) if arguments.config else None
    softmax = arguments.output_activation == ["softmax"]
    table = read_table(arguments.table, table_options(arguments))
    inputs, outputs, remarks = select(table, arguments.inputs, arguments.outputs, start, softmax)
    print(f"Inputs: {', '.join(inputs.names)}", f"Outputs: {', '.join(outputs.names)}", *remarks, sep="\n", flush=True)
    with progress_bar() as show:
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
            progress=(lambda progress: show(progress.fraction, _losses(progress))) if show else None,
        )
    ranges = {name: part.valid_range for name, part in config.inputs.items()} if config else {}
    print(report, *cautions(inputs, ranges, is_log=bool(table.time_names)), sep="\n")
    described = _described(network)
    if config:
        bind(network, config)
        network, proved = meet_requirements(network, config)
        print(*proved, sep="\n", end="\n" * bool(proved))
    save(network, arguments.output)
    print(f"Wrote {arguments.output}: a {network.shape} network ({network.digest[:12]}); {described}")


def _losses(progress: Progress) -> str:
    held_out = "" if progress.held_out_loss is None else f", held out {progress.held_out_loss:.3g}"
    return f"loss {progress.training_loss:.3g}{held_out}"


def _described(network: Network) -> str:
    """List the outputs by function and range, such as "fan: satlin from 0 to 1"."""
    kinds: dict[str, list[str]] = {}
    for port, function in zip(network.outputs, network.layers[-1].activations, strict=True):
        low, high = (limit * port.scale + port.offset for limit in reach(function))
        limits = "" if function.name in ("linear", "softmax") else f" from {low:g} to {high:g}"
        kinds.setdefault(function.name + limits, []).append(port.name)
    return "; ".join(f"{', '.join(names)}: {kind}" for kind, names in kinds.items())
