"""`pi-neuron prove`."""

import json
from argparse import Namespace

from pi_neuron.control import proving


def prove(arguments: Namespace) -> int:
    seconds = proving.DEFAULT_SECONDS if arguments.seconds is None else arguments.seconds
    proof = proving.prove(arguments.config, arguments.model, seconds)
    print(json.dumps(proof.to_json()) if arguments.json else proof)
    return 0 if proof.holds else 1
