"""`pi-neuron demo` and `pi-neuron init`."""

import logging
import socket
import tempfile
from argparse import Namespace
from functools import partial
from pathlib import Path

from pi_neuron import files
from pi_neuron.config.load import load_config
from pi_neuron.daemon.run import run_daemon
from pi_neuron.daemon.state_folder import SYSTEM_CONFIG, StateFolder
from pi_neuron.demos.catalogue import demo_folder, new_world
from pi_neuron.demos.show import show
from pi_neuron.devices.board.board import BoardChoice
from pi_neuron.errors import ConflictError
from pi_neuron.journal import log_to_stderr

USUAL_PORT = 8080


def demo(arguments: Namespace) -> int:
    config = demo_folder(arguments.name) / "config.toml"
    log_to_stderr(logging.WARNING)
    port = _usual_or_any_port() if arguments.port is None else arguments.port
    with tempfile.TemporaryDirectory(prefix="pi-neuron-demo-") as state:
        board = BoardChoice(simulated=not arguments.hardware, first_readings=new_world(arguments.name).measure())
        return run_daemon(config, StateFolder(Path(state)), board, port, partial(show, arguments.name))


def init(arguments: Namespace) -> None:
    source, target = demo_folder(arguments.name), arguments.folder
    originals = sorted([*source.glob("*.toml"), *source.glob("*.json"), *source.glob("*.csv")])
    for original in originals:
        if (target / original.name).exists():
            raise ConflictError(str(target / original.name), "it exists already", "choose an empty folder")
    target.mkdir(parents=True, exist_ok=True)
    for original in originals:
        files.write_atomically(target / original.name, original.read_bytes())
    print(f"Wrote {', '.join(original.name for original in originals)} to {target}.")
    for_the_service = target.resolve() == SYSTEM_CONFIG.parent.resolve()
    if for_the_service:
        print("Next, once its pins match your wiring: sudo systemctl enable --now pi-neuron")
    else:
        print(f"Next: pi-neuron run {target / 'config.toml'} --simulate")
    if load_config(source / "config.toml").loop.start == "stopped":
        print(f"It starts stopped, until: {'sudo ' if for_the_service else ''}pi-neuron resume")


def _usual_or_any_port() -> int:
    try:
        socket.create_server(("127.0.0.1", USUAL_PORT)).close()
    except OSError:
        return 0
    return USUAL_PORT
