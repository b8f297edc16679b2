"""Runs beside a demo's daemon: plays its world, and shows inputs and outputs in the terminal."""

import json
import shlex
import shutil
import sys
import threading
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from pi_neuron.demos.catalogue import new_world
from pi_neuron.demos.world import Scene, World
from pi_neuron.errors import ConflictError, UnavailableError

if TYPE_CHECKING:
    from pi_neuron.service.service import Service
    from pi_neuron.service.state import State

INTERVAL = 0.04
# On a busy machine the world slows down, since one long step would carry the robot through a wall.
LONGEST_STEP = 0.1
# Seconds between lines: in place on a terminal, and one below the other in a file.
REDRAW, REPRINT = 0.15, 0.4


def show(name: str, service: "Service", url: str) -> None:
    world = new_world(name)
    print(_welcome(name, service, url, world), flush=True)
    player = Player(world, service) if service.simulated else None
    screen = Screen()
    while True:
        if player:
            player.play()
        if screen.due():
            screen.show(_live_line(service.monitor.state(), world.score() if player else ""))
        time.sleep(INTERVAL)


class Player:
    """Gives the outputs to a world, and what its sensors measure to the simulated board."""

    def __init__(self, world: World, service: "Service") -> None:
        self._world, self._service = world, service
        self._moving = threading.Lock()
        self._played_at = time.monotonic()
        self._sent: object = None
        # Nothing real can move here, so only a stop that the user asked for is left in place.
        self._to_resume = service.config.loop.start == "stopped" and not service.store.recall("stopped", False)
        service.scene = self._scene

    def play(self) -> None:
        controls, state, now = self._service.controls, self._service.monitor.state(), time.monotonic()
        seconds, self._played_at = min(now - self._played_at, LONGEST_STEP), now
        outputs = {name: output.value for name, output in state.outputs.items()}
        with self._moving:
            measured = self._world.advance(seconds, outputs, controls.touched)
        with suppress(UnavailableError, ConflictError):
            if measured and (measured, state.loop.pid) != self._sent:
                controls.simulate_inputs(measured)
            self._sent = (measured, state.loop.pid)
            if self._to_resume:
                self._to_resume = False
                self._service.stopping.resume()

    def _scene(self) -> Scene:
        with self._moving:
            return self._world.scene()


class Screen:
    def __init__(self) -> None:
        self._in_place = sys.stdout.isatty()
        self._shown, self._next = "", 0.0

    def due(self) -> bool:
        return time.monotonic() >= self._next

    def show(self, line: str) -> None:
        if line == self._shown:
            return
        self._shown, self._next = line, time.monotonic() + (REDRAW if self._in_place else REPRINT)
        with suppress(OSError):
            print(f"\r{_fitted(line)} \x1b[K" if self._in_place else f"{line}\n", end="", flush=True)


def _fitted(line: str) -> str:
    """Drop items from the end of the line until it fits the terminal."""
    width = shutil.get_terminal_size().columns - 2  # leaves the cursor, and so a log line, clear of the text
    while len(line) > width and "  " in line:
        line = line.rpartition("  ")[0]
    return line[:width]


def _welcome(name: str, service: "Service", url: str, world: World) -> str:
    curl = f"curl -H 'Authorization: Bearer {service.tokens.token('write')}'"
    # After `make demo`, the command is not on the path.
    command = "pi-neuron" if shutil.which("pi-neuron") else f"{shlex.quote(sys.executable)} -m pi_neuron"
    lines = [
        f"The {name} demo runs on {'simulated' if service.simulated else 'real'} pins. Ctrl-C ends it.",
        f"\nOpen {url}/#token={service.tokens.token('write')}",
    ]
    if service.config.loop.start == "stopped" and not service.simulated:
        lines.append(f"\nIt is stopped. When it is safe to move:\n  {command} resume --url {url}")
    change, patch = world.experiment
    lines.append(f"\n{change}, from another terminal:\n  {curl} -X PATCH {url}/api/model -d '{json.dumps(patch)}'")
    action, input_name, value = world.suggestion
    if service.simulated or service.config.inputs[input_name].settable:
        lines.append(f"\n{action}:\n  {command} set {input_name}={value:g} --url {url}")
    return "\n".join(lines) + "\n"


def _live_line(state: "State", score: str) -> str:
    inputs = [f"{name} {_number(now.value)}" for name, now in state.inputs.items()]
    outputs = [
        f"{name} {_number(now.value)}{'' if now.reason == 'network' else f' ({now.reason})'}"
        for name, now in state.outputs.items()
    ]
    model = "[trial]" if state.trial else f"[version {state.version}]"
    return "  ".join(filter(None, [*inputs, "->", *outputs, score, model]))


def _number(value: float | None) -> str:
    if value is None:
        return "fault"
    return f"{value:z.{0 if value % 1 == 0 else 1 if abs(value) >= 10 else 2}f}"
