"""The whole config."""

import re
import socket
from functools import cached_property
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field, PlainValidator, PrivateAttr

from pi_neuron.config.cutoffs import Cutoff
from pi_neuron.config.goals import Goal
from pi_neuron.config.mqtt import MqttTable
from pi_neuron.config.notify import NotifyTable
from pi_neuron.config.requirements import MOST_REQUIREMENTS, Requirement
from pi_neuron.config.sections import ApiSection, FileName, HistorySection, Interlock, LoopSection
from pi_neuron.devices.driver import Driver, Input, Output
from pi_neuron.devices.header import Pin
from pi_neuron.devices.outputs.digital import DigitalOutput
from pi_neuron.devices.registry import INPUTS, OUTPUTS
from pi_neuron.validation import Strict

MAX_PARTS = 1024
MOST_GOALS = 16


def _usable_as_a_topic(name: str) -> str:
    if not re.fullmatch(r"\w[\w .-]{0,63}", name):
        raise ValueError("a name is 1 to 64 letters, digits, spaces, dots, _ or -")
    return name


class Config(Strict):
    name: Annotated[str, AfterValidator(_usable_as_a_topic)] = Field(default_factory=socket.gethostname)
    model: FileName | None = None
    allow_pins: list[Pin] = Field([], max_length=28)
    loop: LoopSection = Field(default_factory=LoopSection)
    inputs: dict[str, Annotated[Input, PlainValidator(INPUTS.parse)]] = Field({}, max_length=MAX_PARTS)
    outputs: dict[str, Annotated[Output, PlainValidator(OUTPUTS.parse)]] = Field({}, max_length=MAX_PARTS)
    cutoffs: list[Cutoff] = Field([], max_length=MAX_PARTS)
    interlocks: list[Interlock] = Field([], max_length=MAX_PARTS)
    requirements: list[Requirement] = Field([], max_length=MOST_REQUIREMENTS)
    goals: list[Goal] = Field([], max_length=MOST_GOALS)
    history: HistorySection = Field(default_factory=HistorySection)
    api: ApiSection = Field(default_factory=ApiSection)
    mqtt: MqttTable | None = None
    notify: NotifyTable | None = None

    _folder: Path = PrivateAttr(default_factory=Path.cwd)

    def set_folder(self, folder: Path) -> None:
        """Set the folder that the config's file names are relative to."""
        self._folder = folder

    def locate(self, name: Path) -> Path:
        """A file that the config names, relative to the config's own folder."""
        return self._folder / name

    @cached_property
    def heartbeat(self) -> Output | None:
        pin = self.loop.heartbeat
        return None if pin is None else DigitalOutput(type="digital", pin=pin)

    def parts_by_path(self) -> dict[str, Driver]:
        """Every input and output, by its place in the file, such as "inputs.door"."""
        tables = (("inputs", self.inputs), ("outputs", self.outputs))
        return {f"{table}.{name}": part for table, parts in tables for name, part in parts.items()}

    def pin_users(self) -> list[tuple[int, str]]:
        """Each pin in use, with the option that names it."""
        parts = self.parts_by_path().items()
        users = [(pin, f"{path}.{option}") for path, part in parts for option, pin in part.pins().items()]
        if self.loop.heartbeat is not None:
            users.append((self.loop.heartbeat, "loop.heartbeat"))
        return users

    def partners(self, output: str) -> dict[str, float]:
        """The outputs that are never on together with this one, and the wait after each."""
        waits: dict[str, float] = {}
        for interlock in self.interlocks:
            if output in interlock.outputs:
                for other in interlock.outputs:
                    if other != output:
                        waits[other] = max(interlock.wait, waits.get(other, 0.0))
        return waits

    def can_be_forced_on(self, output: str) -> bool:
        by_cutoff = (cutoff.value or cutoff.fault_value for cutoff in self.cutoffs if cutoff.output == output)
        return bool(self.outputs[output].safe) or any(by_cutoff)
