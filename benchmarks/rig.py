"""The controller that the daemon's benchmarks run: 8 buttons, 8-16-4, two relays and two PWM outputs."""

import atexit
import shutil
import tempfile
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.networks import random_network
from pi_neuron.config.load import parse_config
from pi_neuron.config.schema import Config
from pi_neuron.formats.model.model_json import to_document
from pi_neuron.holds.live import LiveHolds
from pi_neuron.holds.matching import fit_holds
from pi_neuron.holds.saved import Holds
from tests.daemons import Daemon

INPUT_PINS = (4, 5, 6, 7, 8, 9, 10, 11)
RELAY_PINS, PWM_PINS = (17, 27), (22, 23)


def config_text(rate: float = 50) -> str:
    tables = [f"[loop]\nrate = {rate}"]
    tables += [f'[inputs.x{index}]\ntype = "digital"\npin = {pin}' for index, pin in enumerate(INPUT_PINS)]
    relay, pwm = 'type = "relay"\nactive_low = true\nmax_on = "30m"', 'type = "pwm"\nlimits = [0, 0.8]\nslew = 100'
    kinds = zip((relay, relay, pwm, pwm), RELAY_PINS + PWM_PINS, strict=True)
    tables += [f"[outputs.y{index}]\n{options}\npin = {pin}" for index, (options, pin) in enumerate(kinds)]
    return "\n".join(tables) + "\n"


def config_from(text: str) -> Config:
    return parse_config(tomllib.loads(text))


@contextmanager
def daemon_for(config: str, shape: str | None = "8-16-4") -> Iterator[Daemon]:
    """On simulated pins, not yet started, and with its state on the disk that holds this checkout."""
    with tempfile.TemporaryDirectory(prefix=".bench-", dir=Path(__file__).parent) as folder:
        daemon = Daemon(Path(folder), config, shape and to_document(random_network(shape)))
        try:
            yield daemon
        finally:
            if daemon.process and daemon.process.poll() is None:
                daemon.stop()
            daemon.kill_all()


def new_holds(config: Config) -> LiveHolds:
    """For a loop that runs inside a benchmark."""
    folder = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, folder)
    return LiveHolds.create(folder, *fit_holds(config, Holds()))


def without_trace(daemon: Daemon) -> Daemon:
    place = daemon.arguments.index("--trace")
    del daemon.arguments[place : place + 2]
    return daemon
