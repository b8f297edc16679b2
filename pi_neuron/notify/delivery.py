"""Sends alerts through a short-lived program, so that Apprise takes memory only while it sends."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from pydantic import SecretStr

from pi_neuron import programs


@dataclass(frozen=True)
class Letter:
    address: SecretStr
    title: str = ""
    body: str | None = None  # without one, the address is only checked
    kind: Literal["info", "success", "failure"] = "info"


def deliver(letters: dict[int, Letter]) -> Iterator[tuple[int, str | None]]:
    """Send the messages in parallel. As each ends, yield its number and why it failed, or None if it was sent."""
    unsettled = dict(letters)
    plain = {number: vars(each) | {"address": each.address.get_secret_value()} for number, each in letters.items()}
    # The addresses go through a pipe, since any user can read a program's arguments.
    with (
        suppress(OSError),
        subprocess.Popen(
            programs.command("pi_neuron.notify.sender"),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=programs.environment(),
            text=True,
        ) as sender,
    ):
        assert sender.stdin and sender.stdout
        print(json.dumps(plain), file=sender.stdin, flush=True)  # it stays open: the sender ends when this process does
        for number, failure in map(json.loads, sender.stdout):
            del unsettled[number]
            yield number, failure
    for number in unsettled:
        yield number, "the service took too long, or the program that sends could not run"
