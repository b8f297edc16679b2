"""`pi-neuron safe`. It stops a running daemon before it imports what a config needs, which takes longer."""

from argparse import Namespace
from pathlib import Path

from pi_neuron.cli.stop import stop_directly
from pi_neuron.daemon.state_folder import SYSTEM_CONFIG, StateFolder, known_folders, named_folder
from pi_neuron.errors import PiNeuronError
from pi_neuron.journal import log, log_to_stderr


def safe(arguments: Namespace) -> int:
    log_to_stderr()
    named = named_folder(arguments.state_dir)
    config: Path = arguments.config or SYSTEM_CONFIG
    folders = [named] if named else _folders_of(config, arguments.simulate)
    running = [] if arguments.in_use else [folder for folder in folders if folder.is_held()]
    done = [_stop(folder) for folder in running]

    from pi_neuron.cli.safe_pins import make_pins_safe

    ended = [folder for folder in folders if folder not in running]
    done.append(make_pins_safe(arguments, ended, None if running or arguments.in_use else config))
    return 0 if all(done) else 1


def _folders_of(config: Path, simulated: bool) -> list[StateFolder]:
    runs = ((folder, folder.read()) for folder in known_folders())
    wanted = str(config.resolve())
    return [folder for folder, run in runs if run.config == wanted and (run.simulated or not simulated)]


def _stop(folder: StateFolder) -> bool:
    try:
        if not stop_directly(folder):
            from pi_neuron.cli.client import Client

            Client.for_folder(folder).json("POST", "/api/stop")
    except PiNeuronError as error:  # go on, since other folders may have pins to make safe
        log.error(f"error: {error}")
        return False
    run = folder.read()
    kind = "simulated" if run.simulated else "real"
    print(f"The daemon at {run.url} holds its {kind} outputs safe until `pi-neuron resume`.")
    return True
