"""`pi-neuron safe`."""

from argparse import Namespace
from pathlib import Path

from pi_neuron.cli.client import Client
from pi_neuron.cli.run import board_choice
from pi_neuron.config.load import load_config
from pi_neuron.daemon.safe import board_of, lock_and_make_safe, make_leftovers_safe, not_covered, plan_of
from pi_neuron.daemon.scratch import scratch_folder
from pi_neuron.daemon.state_folder import SYSTEM_CONFIG, StateFolder, known_folders, named_folder
from pi_neuron.devices.board.board import BoardChoice
from pi_neuron.errors import InvalidError
from pi_neuron.journal import log, log_to_stderr
from pi_neuron.loop.pins import SafePlan, safe_plan


def safe(arguments: Namespace) -> int:
    log_to_stderr()
    board, named = board_choice(arguments), named_folder(arguments.state_dir)
    config: Path = arguments.config or SYSTEM_CONFIG
    folders = [named] if named else _folders_of(config, board)
    running = [] if arguments.in_use else [folder for folder in folders if folder.is_held()]
    left = [folder for folder in folders if folder not in running and folder.read().in_use]
    runs = [folder.read() for folder in left]

    done = [_clear_up(folder) for folder in left]
    for folder in running:
        _stop(folder)
    if not (running or arguments.in_use):
        if not board.simulated and (named or left) and all(folder.read().simulated for folder in folders):
            board = board_of(folders[0].read())  # what was only simulated never leads to real pins
        done.append(_follow(config, board, [move for run in runs for move in plan_of(run)]))
    return 0 if all(done) else 1


def _folders_of(config: Path, board: BoardChoice) -> list[StateFolder]:
    runs = ((folder, folder.read()) for folder in known_folders())
    wanted = str(config.resolve())
    return [folder for folder, run in runs if run.config == wanted and (run.simulated or not board.simulated)]


def _stop(folder: StateFolder) -> None:
    Client.for_folder(folder).json("POST", "/api/stop")
    run = folder.read()
    print(f"The daemon at {run.url} holds its {_kind(run.simulated)} outputs safe until `pi-neuron resume`.")


def _clear_up(folder: StateFolder) -> bool:
    folder.acquire()
    with scratch_folder() as scratch:
        if done := make_leftovers_safe(folder, scratch):
            run = folder.read()
            print(f"The {_kind(run.simulated)} outputs that the last run of {run.config} was using are safe.")
    return done


def _follow(config: Path, board: BoardChoice, already_safe: SafePlan) -> bool:
    """Where the config has changed since a run, the run knew the wiring that is really there."""
    try:
        plan = not_covered(safe_plan(load_config(config)), by=already_safe)
    except InvalidError as error:
        if not already_safe:
            raise
        log.warning(f"the config itself was not used: {error}")
        return True
    with scratch_folder() as scratch:
        if done := not plan or lock_and_make_safe(plan, board, scratch):
            print(f"The {_kind(board.simulated)} outputs of {config} are safe.")
    return done


def _kind(simulated: bool) -> str:
    return "simulated" if simulated else "real"
