"""Commands that talk to a running daemon."""

import json
import sys
from argparse import Namespace
from collections.abc import Iterable
from datetime import datetime
from typing import Any
from urllib.parse import urlencode

from pi_neuron import files
from pi_neuron.cli.client import Client
from pi_neuron.errors import ConflictError, PiNeuronError, shown
from pi_neuron.formats.model.json_text import readable
from pi_neuron.formats.model.kind import read_model_file

CLOCK_NOTES = {
    "set": "{}",
    "waiting": "its schedule waits for the clock to be set",
    "unset": "{}; THE CLOCK IS NOT SET, and may be wrong",
}


def status(arguments: Namespace) -> int:
    state = Client.for_arguments(arguments).json("GET", "/api/state")
    print(json.dumps(state, indent=2) if arguments.json else "\n".join(_status_lines(state)))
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
    print(_model_line(result))
    if result["trial"]:
        print(f"To keep it: pi-neuron confirm {result['digest'][:12]}")


def confirm(arguments: Namespace) -> None:
    client = Client.for_arguments(arguments)
    digest = client.json("GET", "/api/state")["digest"] or ""
    if not (arguments.digest and digest.startswith(arguments.digest)):
        raise ConflictError(shown(arguments.digest), f"the running model is {digest[:12]}", "push the trial again")
    print(_model_line(client.json("POST", "/api/trial/confirm", if_match=digest)))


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
            print(_model_line(state))
            return
    body = json.dumps({"version": arguments.version}).encode()
    path = "/api/rollback?partial=true" if arguments.partial else "/api/rollback"
    print(_model_line(client.json("POST", path, body, if_match=state["digest"])))


def resume(arguments: Namespace) -> None:
    state = Client.for_arguments(arguments).json("POST", "/api/resume")
    print(f"Resumed, but latched again: {', '.join(state['latched'])}" if state["latched"] else "Resumed.")


def _model_line(state: dict[str, Any]) -> str:
    if state["trial"]:
        after = f"version {state['version']}" if state["version"] else "no model"
        return f"trial {state['digest'][:12]} for {state['trial']['remaining']:.0f}s more, then {after}"
    return f"version {state['version']} ({state['digest'][:12]})" if state["digest"] else "no model"


def _status_lines(state: dict[str, Any]) -> list[str]:
    loop = state["loop"]
    lines = [f"{state['name']}{' (simulated)' if state['simulated'] else ''}: {_model_line(state)}"]
    if state["problem"]:
        lines.append(f"PROBLEM: {state['problem']}")
    if state["stopped"]:
        lines.append("STOPPED until `pi-neuron resume`")
    lines += [f"LATCHED until `pi-neuron resume`: {latch}" for latch in state["latched"]]
    lines += input_lines(state, state["inputs"]) + output_lines(state, state["outputs"])
    timing = f"{loop['ticks']:,} ticks, {loop['missed']:,} missed, p99 lateness {loop['late_p99_us']:,.0f} µs"
    lines.append(f"loop: {loop['rate']:g} Hz, {timing}" if loop["ok"] else "loop: DOWN, and being restarted")
    return lines


def input_lines(state: dict[str, Any], names: Iterable[str]) -> list[str]:
    lines, width = [], _name_width(state)
    for name in names:
        reading = state["inputs"][name]
        line = f"  in   {name:{width}}  {format(reading['value'], '.6g') if reading['ok'] else 'FAULT'}"
        if schedule := state.get("schedules", {}).get(name):  # an older daemon gives none
            source = "set by hand" if schedule["held"] else "schedule"
            when = datetime.fromisoformat(schedule["next_at"])
            plan = f"{source} until {when:%a %H:%M}, then {schedule['next_value']:g}"
            line += f" ({CLOCK_NOTES[schedule['clock']].format(plan)})"
        lines.append(line)
    return lines


def output_lines(state: dict[str, Any], names: Iterable[str]) -> list[str]:
    lines, width = [], _name_width(state)
    for name in names:
        output = state["outputs"][name]
        timer = "" if output["remaining"] is None else f" for {output['remaining']:.0f}s"
        proposal = "" if output["network"] is None else f", network proposes {output['network']:.3f}"
        lines.append(f"  out  {name:{width}}  {output['value']:<6.4g} ({output['reason']}{timer}{proposal})")
        if output["reason"] != "network" and output.get("cause"):  # an older daemon gives none
            lines.append(f"       {'':{width}}  {output['cause']}")
    return lines


def _name_width(state: dict[str, Any]) -> int:
    return max(map(len, [*state["inputs"], *state["outputs"]]))
