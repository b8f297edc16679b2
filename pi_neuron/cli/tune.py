"""`pi-neuron tune`."""

import json
from argparse import Namespace

from pi_neuron import files
from pi_neuron.cli.progress_bar import progress_bar
from pi_neuron.cli.table_options import table_options
from pi_neuron.cli.targets import check_model_target, require_writable_folder
from pi_neuron.errors import InvalidError
from pi_neuron.formats.model.model_json import save
from pi_neuron.tuning import tune as tuning


def tune(arguments: Namespace) -> None:
    output, plot = arguments.output, arguments.plot
    check_model_target(output, {arguments.config: "the config"} | dict.fromkeys(arguments.tables, "a recording"))
    if plot:
        others = {path.resolve() for path in (output, arguments.config, *arguments.tables)}
        if plot.suffix.lower() != ".svg" or plot.is_dir() or plot.resolve() in others:
            raise InvalidError(str(plot), "this is no name for the plot", "give --plot one such as tuning.svg")
        require_writable_folder(plot, "--plot")
    with progress_bar() as progress:
        network, report = tuning.tune(
            arguments.config,
            arguments.tables,
            gentle=arguments.gentle,
            seed=arguments.seed,
            progress=progress,
            table=table_options(arguments),
        )
    save(network, output)
    if plot:
        with files.replacing(plot) as draft:
            draft.write_text(report.to_svg(), encoding="utf-8")
    if arguments.json:
        print(json.dumps(report.to_json() | {"digest": network.digest}))
    else:
        print(f"{report}\n\nWrote {output}: a {network.shape} network ({network.digest[:12]})")
        if report.idle:
            print("Push it with --partial.")
