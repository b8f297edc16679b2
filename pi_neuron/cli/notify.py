"""`pi-neuron notify`."""

from argparse import Namespace

from pi_neuron.config.load import load_config
from pi_neuron.daemon.state_folder import SYSTEM_CONFIG
from pi_neuron.notify.addresses import read_addresses
from pi_neuron.notify.delivery import Letter, deliver

BODY = "This is a test. Alerts of faults, latches, stops and crashes will arrive here."


def notify(arguments: Namespace) -> int:
    config = load_config(arguments.config or SYSTEM_CONFIG)
    addresses = enumerate(read_addresses(config), 1)
    failures = dict(deliver({number: Letter(address, f"{config.name}: test", BODY) for number, address in addresses}))
    for number, failure in sorted(failures.items()):
        print(f"address {number}: {f'FAILED: {failure}' if failure else 'sent'}")
    return 1 if any(failures.values()) else 0
