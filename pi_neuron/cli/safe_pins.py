"""The part of `pi-neuron safe` that drives pins for which no daemon runs."""

from argparse import Namespace
from pathlib import Path

from pi_neuron.cli.run import board_choice
from pi_neuron.config.load import load_config
from pi_neuron.daemon.hold_saver import save_leftover_holds
from pi_neuron.daemon.run import make_safe_without_writing
from pi_neuron.daemon.safe import board_of, lock_and_make_safe, make_leftovers_safe, not_covered, plan_of
from pi_neuron.daemon.scratch import scratch_folder
from pi_neuron.daemon.state_folder import StateFolder, named_folder
from pi_neuron.devices.board.board import BoardChoice
from pi_neuron.errors import InvalidError, StorageError
from pi_neuron.journal import log
from pi_neuron.loop.pins import SafePlan, safe_plan


def make_pins_safe(arguments: Namespace, folders: list[StateFolder], config: Path | None) -> bool:
    """Make safe the outputs that crashed runs in these folders left in use, and then the other outputs of `config`."""
    board = board_choice(arguments)
    left = [folder for folder in folders if folder.read().in_use]
    runs = [folder.read() for folder in left]
    done = [_clear_up(folder) for folder in left]
    if config:
        is_known = named_folder(arguments.state_dir) or left
        if not board.simulated and is_known and all(folder.read().simulated for folder in folders):
            board = board_of(folders[0].read())  # a simulated run's folder must never drive real pins
        done.append(_follow(config, board, [move for run in runs for move in plan_of(run)]))
    return all(done)


def _clear_up(folder: StateFolder) -> bool:
    try:
        folder.acquire()
    except StorageError as error:
        if not (done := make_safe_without_writing(folder)):
            raise
        log.warning(f"{error.where} cannot be written: {error.found}")
    else:
        with scratch_folder() as scratch:
            done = make_leftovers_safe(folder, scratch)
        save_leftover_holds(folder)
    if done:
        run = folder.read()
        print(f"The {_kind(run.simulated)} outputs that the last run of {run.config} was using are safe.")
    return done


def _follow(config: Path, board: BoardChoice, already_safe: SafePlan) -> bool:
    """Make the config's outputs safe, except those that a run's record has covered: the config may have changed."""
    try:
        plan = not_covered(safe_plan(load_config(config, any_pins=True)), by=already_safe)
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
