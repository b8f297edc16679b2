"""`pi-neuron check`."""

from argparse import Namespace
from pathlib import Path

from pi_neuron.config.advice import advice_on
from pi_neuron.config.load import load_config
from pi_neuron.config.schema import Config
from pi_neuron.control.binding import omitted_outputs
from pi_neuron.daemon.state_folder import SYSTEM_CONFIG, SYSTEM_FOLDER, default_folder, named_folder
from pi_neuron.errors import InvalidError
from pi_neuron.formats.model import model_json
from pi_neuron.network.model import Network
from pi_neuron.service.models.admission import admit
from pi_neuron.service.models.model_file import replacement_in
from pi_neuron.service.tls import check_tls


def check(arguments: Namespace) -> None:
    config = load_config(arguments.config)
    check_tls(config)
    if config.mqtt:
        from pi_neuron.mqtt.access import check_access

        check_access(config, config.mqtt)
    notes = list(advice_on(config))
    model = "no model file, so outputs rest at their safe values until a model arrives"
    if config.model:
        path = config.locate(config.model)
        network = model_json.load(path)
        model = f"a {network.shape} network ({network.digest[:12]})"
        if network.period:
            model += f", run every {network.period:g}s"
        if network.memories:
            model += f", which remembers {', '.join(dict.fromkeys(str(port.of) for port in network.memories))}"
        notes += _check_model(path, network, config, _state_folder(arguments))
    inputs, outputs = (", ".join(parts) or "none" for parts in (config.inputs, config.outputs))
    print(f"{arguments.config} is valid: inputs {inputs}; outputs {outputs}; {config.loop.rate:g} Hz; {model}")
    for note in notes:
        print(f"note: {note}")


def _check_model(path: Path, network: Network, config: Config, folder: Path) -> list[str]:
    """Refuse a model file that would keep the daemon from starting, and return notes on any other."""
    try:
        admit(network, config)
    except InvalidError as error:
        if not (stored := replacement_in(folder, network, config)):
            raise error.within(path) from None
        return [f"{path} no longer fits ({error}), but version {stored.version} in {folder} does, and runs instead."]
    return [
        f"outputs.{name}: the model omits it, so it rests at its safe value."
        for name in omitted_outputs(network, config)
    ]


def _state_folder(arguments: Namespace) -> Path:
    """The folder in which this config runs on real pins."""
    if named := named_folder(arguments.state_dir):
        return named.path
    if arguments.config.resolve() == SYSTEM_CONFIG.resolve():
        return SYSTEM_FOLDER
    return default_folder(arguments.config, simulated=False).path
