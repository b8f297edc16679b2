"""Commands that show a running daemon's state, change its model, or resume it."""

import json
import sys
from argparse import Namespace
from urllib.parse import urlencode

from pi_neuron import files
from pi_neuron.cli.client import Client
from pi_neuron.cli.state_text import model_line, status_lines
from pi_neuron.errors import ConflictError, PiNeuronError, shown
from pi_neuron.formats.model.json_text import readable
from pi_neuron.formats.model.kind import read_model_file


def status(arguments: Namespace) -> int:
    state = Client.for_arguments(arguments).json("GET", "/api/state")
    print(json.dumps(state, indent=2) if arguments.json else "\n".join(status_lines(state)))
    return 0 if state["loop"]["ok"] else 1


def push(arguments: Namespace) -> None:
    kind, content = read_model_file(arguments.model)
    advice = ""
    if kind != "pi-neuron" or arguments.inputs or arguments.outputs or arguments.keep:
        # Imported only here, so that a plain model file is pushed without waiting for numpy.
        from pi_neuron.formats.any_model import to_network
        from pi_neuron.formats.model.model_json import dumps

        content = dumps(to_network(arguments.model, kind, content, arguments.inputs, arguments.outputs, arguments.keep))
        if not (arguments.inputs and arguments.outputs):
            advice = " (--inputs and --outputs name the model's columns, in the order of training)"
    options = {"trial": arguments.trial, "partial": "true" if arguments.partial else None}
    query = urlencode({key: value for key, value in options.items() if value is not None})
    client = Client.for_arguments(arguments)
    try:
        result = client.json("PUT", f"/api/model?{query}", content)
    except PiNeuronError as error:
        place = f"{arguments.model} was not pushed"
        if error.where.startswith(("inputs", "outputs")):
            raise type(error)(error.where, error.found, error.expected + advice).within(place) from None
        raise error.within(place) from None
    print(model_line(result))
    if result["trial"]:
        print(f"To keep it: pi-neuron confirm {result['digest'][:12]}")


def confirm(arguments: Namespace) -> None:
    client = Client.for_arguments(arguments)
    digest = client.json("GET", "/api/state")["digest"] or ""
    if not (arguments.digest and digest.startswith(arguments.digest)):
        raise ConflictError(shown(arguments.digest), f"the running model is {digest[:12]}", "push the trial again")
    print(model_line(client.json("POST", "/api/trial/confirm", if_match=digest)))


def pull(arguments: Namespace) -> None:
    path = "/api/model" if arguments.version is None else f"/api/versions/{arguments.version}"
    content = readable(Client.for_arguments(arguments).json("GET", path)) + b"\n"
    if target := arguments.file or arguments.output:
        files.write_atomically(target, content)
    else:
        sys.stdout.buffer.write(content)


def versions(arguments: Namespace) -> None:
    for entry in Client.for_arguments(arguments).json("GET", "/api/versions"):
        source = f"rollback to {entry['restores']}" if entry["restores"] else entry["source"]
        print(f"{entry['version']:>5}  {entry['digest'][:12]}  {entry['created']}  {source}")


def rollback(arguments: Namespace) -> None:
    client = Client.for_arguments(arguments)
    state = client.json("GET", "/api/state")
    if state["trial"]:
        state = client.json("DELETE", "/api/trial", if_match=state["digest"])
        if arguments.version is None:
            print(model_line(state))
            return
    body = json.dumps({"version": arguments.version}).encode()
    path = "/api/rollback?partial=true" if arguments.partial else "/api/rollback"
    print(model_line(client.json("POST", path, body, if_match=state["digest"])))


def resume(arguments: Namespace) -> None:
    state = Client.for_arguments(arguments).json("POST", "/api/resume")
    print(f"Resumed, but latched again: {', '.join(state['latched'])}" if state["latched"] else "Resumed.")
