"""`pi-neuron check`."""

from argparse import Namespace

from pi_neuron.config.advice import advice_on
from pi_neuron.config.load import load_config
from pi_neuron.control.binding import omitted_outputs
from pi_neuron.service.models.admission import admit_file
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
        network = admit_file(config.locate(config.model), config).network
        model = f"a {network.shape} network ({network.digest[:12]})"
        notes += [
            f"outputs.{name}: the model omits it, so it rests at its safe value."
            for name in omitted_outputs(network, config)
        ]
    inputs, outputs = (", ".join(parts) or "none" for parts in (config.inputs, config.outputs))
    print(f"{arguments.config} is valid: inputs {inputs}; outputs {outputs}; {config.loop.rate:g} Hz; {model}")
    for note in notes:
        print(f"note: {note}")
