"""`pi-neuron stop`. On the daemon's own machine it sets the stop itself, and needs neither the API nor the network."""

import os
import time
from argparse import Namespace

from pi_neuron.daemon.state_folder import StateFolder, known_folders, named_folder
from pi_neuron.holds.live import STOP_PATIENCE


def stop(arguments: Namespace) -> None:
    named = named_folder(arguments.state_dir)
    running = [folder for folder in ([named] if named else known_folders()) if folder.is_held()]
    is_local = len(running) == 1 and not (arguments.url or os.environ.get("PI_NEURON_URL"))
    if not (is_local and stop_directly(running[0])):
        from pi_neuron.cli.client import Client

        Client.for_arguments(arguments).json("POST", "/api/stop")
    print("Stopped: every output is held safe until `pi-neuron resume`.")


def stop_directly(folder: StateFolder) -> bool:
    """Return once the outputs are safe and the stop is saved. False if the daemon's holds are out of reach."""
    give_up = time.monotonic() + STOP_PATIENCE
    while folder.is_starting() and time.monotonic() < give_up:
        time.sleep(0.01)
    try:
        holds = folder.live_holds()
    except OSError:  # as for a daemon in a container
        return False
    since, stamp = time.monotonic(), holds.stop()
    while not holds.stop_is_done(stamp, since):
        time.sleep(0.002)
    return True
