import os
import shutil
import signal
import sys
import tempfile
from pathlib import Path

import pytest

from tests.daemons import XOR, XOR_CONFIG, Daemon
from tests.devices import fake_lgpio

# A shell starts a background job with Ctrl-C ignored, and the programs under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
# A test that uses one of these starts a daemon, a browser, a broker or Ansible.
SLOW_FIXTURES = {"new_daemon", "browser", "broker", "ansible_environment"}
# These run many commands, or train, tune or draw.
SLOW_PATHS = ("cli/", "demos/", "deploy/", "notify/", "simulation/", "tuning/", "test_package.py")
SLOW_PATHS += (
    "service/test_long_history.py",
    "training/test_train.py",
    "training/test_drift.py",
    "wiring/test_picture.py",
)


def pytest_collection_modifyitems(items):
    for item in items:
        if SLOW_FIXTURES.intersection(item.fixturenames) or item.nodeid.removeprefix("tests/").startswith(SLOW_PATHS):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(autouse=True)
def private_environment(monkeypatch):
    """No test may find, or disturb, a daemon of the user's own."""
    # Not under tmp_path: a socket's path may have only about 100 characters.
    folder = tempfile.mkdtemp(prefix="pn-")
    for name in list(os.environ):
        if name.startswith("PI_NEURON_") or name in ("STATE_DIRECTORY", "RUNTIME_DIRECTORY", "NOTIFY_SOCKET"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("TMPDIR", folder)
    monkeypatch.setenv("XDG_STATE_HOME", folder)
    yield
    shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture
def new_daemon(tmp_path):
    """Makes a daemon from a config and a model; the test starts it."""
    made = []

    def make(config=XOR_CONFIG, model=None):
        made.append(Daemon(tmp_path / f"daemon{len(made)}", config, model))
        return made[-1]

    yield make
    for daemon in made:
        daemon.kill_all()


@pytest.fixture
def xor(new_daemon):
    return new_daemon(XOR_CONFIG, XOR).start()


@pytest.fixture
def chips(tmp_path, monkeypatch):
    """Makes the machine's GPIO chips: files that hold their labels."""
    monkeypatch.setattr("pi_neuron.devices.board.gpio_chip.DEVICES", tmp_path)
    monkeypatch.setattr("pi_neuron.devices.board.gpio_chip.read_label", Path.read_text)

    def make(labels):
        for number, label in labels.items():
            (tmp_path / f"gpiochip{number}").write_text(label)

    return make


@pytest.fixture
def fake_library(monkeypatch):
    fake_lgpio.reset()
    monkeypatch.setitem(sys.modules, "lgpio", fake_lgpio)
    yield
    for name in ("gpiozero.pins.lgpio", "pi_neuron.devices.board.lgpio_factory"):
        sys.modules.pop(name, None)
