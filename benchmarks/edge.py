"""From an edge on an input to the output pin, beside gpiozero's `source`: python -m benchmarks.edge"""

import os
import queue
import random
import socket
import statistics
import tempfile
import threading
import time
from pathlib import Path

from gpiozero import LED, Button

from benchmarks import rig
from benchmarks.timing import print_races
from pi_neuron import Layer, Network
from pi_neuron.control.binding import bind
from pi_neuron.devices.board.board import Board
from pi_neuron.devices.board.simulated_pins import SimulatedFactory
from pi_neuron.loop import messages
from pi_neuron.loop.pins import OpenPins
from pi_neuron.loop.run import run_loop
from pi_neuron.loop.shared_state import SharedState
from pi_neuron.service.link import Link

BUTTON, LAMP, EDGES = 23, 17, 200
CONFIG = f'[inputs.a]\ntype = "digital"\npin = {BUTTON}\n[outputs.led]\ntype = "digital"\npin = {LAMP}\n'


def median_delay(factory: SimulatedFactory) -> float:
    """Edges come at random moments from this thread, as they would from lgpio's."""
    changes: queue.SimpleQueue[float] = queue.SimpleQueue()
    factory.pin(LAMP).connect(lambda _: changes.put(time.perf_counter()))
    button, chance, delays = factory.pin(BUTTON), random.Random(0), []
    for edge in range(EDGES):
        time.sleep(chance.uniform(0.005, 0.025))
        started = time.perf_counter()
        (button.drive_high if edge % 2 else button.drive_low)()
        delays.append(changes.get(timeout=5) - started)
    return statistics.median(delays)


def ours() -> float:
    config, factory = rig.config_from(CONFIG), SimulatedFactory()
    model = messages.Load(1, bind(Network(["a"], [Layer([[20]], [-10])], ["led"]), config))
    end, ender = os.pipe()
    with tempfile.TemporaryDirectory() as folder:
        listener = socket.create_server(f"{folder}/link", family=socket.AF_UNIX)
        pins = OpenPins(config, Board(factory, simulated=True))
        loop = threading.Thread(
            target=run_loop, args=(config, pins, SharedState(config), rig.new_holds(config), listener, [end], None)
        )
        loop.start()
        try:
            link = Link(Path(folder, "link"))
            link.start(lambda: messages.Restore(model, messages.SetInputs({})))
            link.require_up()
            return median_delay(factory)
        finally:
            os.close(ender)
            loop.join()


def with_source() -> float:
    factory = SimulatedFactory()
    with Button(BUTTON, pin_factory=factory) as button, LED(LAMP, pin_factory=factory) as led:
        led.source = button
        return median_delay(factory)


def main() -> None:
    times = {"pi-neuron at rate = 50": ours(), "gpiozero's source, 10 ms": with_source()}
    print_races("Digital edge to output, on simulated pins", {"median": times})


if __name__ == "__main__":
    main()
