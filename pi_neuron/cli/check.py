"""`pi-neuron check`."""

from argparse import Namespace
from collections.abc import Iterator
from math import isfinite
from pathlib import Path

from pi_neuron.config.advice import advice_on
from pi_neuron.config.load import load_config
from pi_neuron.config.schema import Config
from pi_neuron.control.binding import omitted_outputs
from pi_neuron.control.findings import Proof
from pi_neuron.daemon.state_folder import SYSTEM_CONFIG, SYSTEM_FOLDER, default_folder, named_folder
from pi_neuron.errors import InvalidError
from pi_neuron.formats.model import model_json
from pi_neuron.network.model import Network
from pi_neuron.network.numbers import counted
from pi_neuron.service.models.admission import admit
from pi_neuron.service.models.model_file import stored_in
from pi_neuron.service.tls import check_tls

ROUNDING = 0.001  # a proved range is a little wider than the true one


def check(arguments: Namespace) -> None:
    config = load_config(arguments.config)
    check_tls(config)
    if config.mqtt:
        from pi_neuron.mqtt.access import check_access

        check_access(config, config.mqtt)
    if config.notify:
        from pi_neuron.notify.addresses import check_addresses

        check_addresses(config)
    notes = list(advice_on(config))
    model = "no model file, so outputs rest at their safe values until a model arrives"
    if config.model:
        path = config.locate(config.model)
        network = model_json.load(path)
        model = f"a {network.shape} network ({network.digest[:12]})"
        if network.precision != "float64":
            model += f" in {network.precision}"
        if network.period:
            model += f", run every {network.period:g}s"
        if network.memories:
            model += f", which remembers {', '.join(dict.fromkeys(str(port.of) for port in network.memories))}"
        proof, model_notes = _check_model(path, network, config, _state_folder(arguments))
        if proof and config.requirements:
            model += f", proved to meet {counted(len(config.requirements), 'requirement')}"
        notes += model_notes
    else:
        notes += _stored_refusal(None, config, _state_folder(arguments))
    inputs, outputs = (", ".join(parts) or "none" for parts in (config.inputs, config.outputs))
    print(f"{arguments.config} is valid: inputs {inputs}; outputs {outputs}; {config.loop.rate:g} Hz; {model}")
    for note in notes:
        print(f"note: {note}")


def _check_model(path: Path, network: Network, config: Config, folder: Path) -> tuple[Proof | None, list[str]]:
    """Refuse a model file that cannot run, unless a stored version runs in its place. Returns its proof, and notes."""
    try:
        proof = admit(network, config).proof
    except InvalidError as error:
        stored = stored_in(folder)
        if not stored or stored.file_digest != network.digest or stored.network == network:
            raise error.within(path) from None
        if _refusal(stored.network, config):
            raise error.within(path) from None
        instead = f"but version {stored.version} in {folder} does, and runs instead"
        return None, [f"{path} no longer fits ({error}), {instead}."]
    omitted = omitted_outputs(network, config)
    notes = [f"outputs.{name}: the model omits it, so it rests at its safe value." for name in omitted]
    return proof, [*notes, *_past_the_drivers(proof), *_stored_refusal(network, config, folder)]


def _past_the_drivers(proof: Proof) -> Iterator[str]:
    """Note each output whose proved range passes what its driver can do."""
    for name, (low, high) in proof.ranges.items():
        part = proof.config.outputs[name]
        least, most = part.span
        # An on/off output only compares the proposal with its thresholds, and an infinite range proves nothing.
        if not part.switch_thresholds and isfinite(high - low) and max(least - low, high - most) > ROUNDING:
            can = f"a {part.type} output goes from {least:g} to {most:g}, so more than that is clipped"
            yield f"outputs.{name}: the model may propose from {low:.3g} to {high:.3g}, but {can}."


def _stored_refusal(file: Network | None, config: Config, folder: Path) -> list[str]:
    """Note a stored version that would run at the next start, if it did not fail a requirement."""
    stored = stored_in(folder) if config.requirements else None
    if not stored or (file and (stored.file_digest != file.digest or stored.network == file)):
        return []
    if error := _refusal(stored.network, config):
        return [f"version {stored.version} in {folder} will not run ({error}). Push a model that proves."]
    return []


def _refusal(network: Network, config: Config) -> InvalidError | None:
    try:
        admit(network, config)
    except InvalidError as error:
        return error
    return None


def _state_folder(arguments: Namespace) -> Path:
    """The folder in which this config runs on real pins."""
    if named := named_folder(arguments.state_dir):
        return named.path
    if arguments.config.resolve() == SYSTEM_CONFIG.resolve():
        return SYSTEM_FOLDER
    return default_folder(arguments.config, simulated=False).path
