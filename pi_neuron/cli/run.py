"""`pi-neuron run`."""

from argparse import Namespace

from pi_neuron import files
from pi_neuron.config.load import MAX_BYTES
from pi_neuron.daemon.run import run_daemon
from pi_neuron.daemon.state_folder import default_folder, named_folder
from pi_neuron.devices.board.board import BoardChoice
from pi_neuron.errors import InvalidError
from pi_neuron.journal import log_to_stderr


def run(arguments: Namespace) -> int:
    log_to_stderr()
    board = board_choice(arguments)
    folder = named_folder(arguments.state_dir) or default_folder(arguments.config, board.simulated)
    if not folder.path.exists():
        files.read_bytes(arguments.config, MAX_BYTES)  # a mistyped name should leave no folder behind
    return run_daemon(arguments.config, folder, board, arguments.port)


def board_choice(arguments: Namespace) -> BoardChoice:
    if arguments.trace and not arguments.simulate:
        raise InvalidError("--trace", "only simulated pins can be traced", "add --simulate")
    return BoardChoice(arguments.simulate, arguments.trace.absolute() if arguments.trace else None)
