"""`pi-neuron doctor`."""

from argparse import Namespace
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from pi_neuron.cli.client import Client
from pi_neuron.config.load import load_config
from pi_neuron.daemon.state_folder import SYSTEM_CONFIG, StateFolder, known_folders, named_folder
from pi_neuron.doctor.examine import AskDaemon, examine, examine_simulation
from pi_neuron.errors import UnavailableError

# systemd removes this when the service stops, and any user can see whether it exists.
SERVICE_CGROUP = Path("/sys/fs/cgroup/system.slice/pi-neuron.service")


def doctor(arguments: Namespace) -> int:
    path: Path = arguments.config or SYSTEM_CONFIG
    config = load_config(path)
    findings = examine_simulation(config) if arguments.simulate else examine(config, _daemon(path, arguments.state_dir))
    verdicts = Counter[str]()
    for finding in findings:
        print(finding, flush=True)
        verdicts[finding.verdict] += 1
    print(f"\n{verdicts['ok']} ok, {verdicts['note']} to note, {verdicts['FAIL']} failed. No output was driven.")
    return 1 if verdicts["FAIL"] else 0


def _daemon(config: Path, state_dir: Path | None) -> AskDaemon | None:
    """The daemon that runs this config on real pins, if there is one."""
    named = named_folder(state_dir)
    for folder in [named] if named else known_folders():
        run = folder.read()
        if run.config == str(config.resolve()) and not run.simulated and folder.is_held():
            return partial(_state, folder)
    return _out_of_reach if config.resolve() == SYSTEM_CONFIG and SERVICE_CGROUP.exists() else None


def _state(folder: StateFolder) -> Any:
    return Client.for_folder(folder).json("GET", "/api/state")


def _out_of_reach() -> NoReturn:
    raise UnavailableError("daemon", "its state folder is closed to this user", "use sudo to see its readings")
