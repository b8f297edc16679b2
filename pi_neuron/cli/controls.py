"""Commands that set inputs and override outputs."""

import json
import re
from argparse import Namespace
from contextlib import suppress
from math import isfinite
from typing import Any
from unicodedata import normalize
from urllib.parse import quote

from pi_neuron.cli.client import Client
from pi_neuron.cli.state_text import input_lines, output_lines
from pi_neuron.errors import InvalidError, PiNeuronError, shown

WORDS = {"on": 1.0, "off": 0.0, "true": 1.0, "false": 0.0}


def set_inputs(arguments: Namespace) -> None:
    values = _assignments(arguments.values, no_value="none")
    state = Client.for_arguments(arguments).json("PUT", "/api/inputs", json.dumps(values).encode())
    print(*input_lines(state, values), *output_lines(state, state["outputs"]), sep="\n")


def override(arguments: Namespace) -> None:
    values = _assignments(arguments.values, no_value="auto")
    client = Client.for_arguments(arguments)
    done: dict[str, float | None] = {}
    state: dict[str, Any] = {}
    try:
        for name, value in values.items():
            state, done[name] = _override_one(client, name, value, arguments.duration), value
    finally:  # also when a later one is refused, since the earlier ones are in force
        for name, value in done.items():
            print(_outcome(name, value, state["outputs"][name]), *output_lines(state, [name]), sep="\n")


def _override_one(client: Client, name: str, value: float | None, duration: str | None) -> Any:
    path = f"/api/outputs/{quote(name, safe='')}/override"
    try:
        if value is None:
            return client.json("DELETE", path)
        return client.json("PUT", path, json.dumps({"value": value, "for": duration}).encode())
    except PiNeuronError as error:
        where = {"for": "--for", "value": name}.get(error.where, error.where)
        raise PiNeuronError(where, error.found, error.expected) from None


def _outcome(name: str, value: float | None, output: dict[str, Any]) -> str:
    if value is None:
        return f"{name} is not overridden any more."
    held = "" if output["reason"] == "override" else f", but a guard has it at {output['value']:g} for now"
    return f"{name} is overridden to {value:g}{held}. To end that: pi-neuron override {name}=auto"


def _assignments(words: list[str], no_value: str) -> dict[str, float | None]:
    """Read NAME=VALUE pairs, with or without spaces around the sign. The word `no_value` gives None."""
    values: dict[str, float | None] = {}
    text = "=".join(part.strip() for part in normalize("NFC", " ".join(words)).split("="))
    for pair in text.split() or [""]:
        name, _, written = pair.partition("=")
        if not (name and written):
            raise InvalidError(shown(pair), "it needs a name and a value", "write NAME=VALUE, such as target=21.5")
        if name in values:
            raise InvalidError(name, "it is given twice", "give one value")
        values[name] = None if written.lower() == no_value else _number(name, written, no_value)
    return values


def _number(name: str, written: str, no_value: str) -> float:
    if written.lower() in WORDS:
        return WORDS[written.lower()]
    if re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", written):
        advice = f"write {written.replace(',', '')} or {written.replace(',', '.')}"
        raise InvalidError(name, f"the comma in {written} can be read in two ways", advice)
    with suppress(ValueError):
        if isfinite(number := float(written.replace(",", "."))):
            return number
    raise InvalidError(name, f"found {shown(written)}", f"give a number with no unit, or on, off or {no_value}")
