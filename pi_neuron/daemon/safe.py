"""Driving outputs to their safe values from outside the loop."""

import time
from functools import partial
from pathlib import Path

from pi_neuron.daemon import systemd
from pi_neuron.daemon.children import Process
from pi_neuron.daemon.pin_locks import locked_pins
from pi_neuron.daemon.state_folder import RunRecord, StateFolder
from pi_neuron.devices.board.board import BoardChoice
from pi_neuron.devices.registry import OUTPUTS
from pi_neuron.journal import log
from pi_neuron.loop.pins import SafePlan, in_safe_order

PATIENCE = 20.0


def make_safe(plan: SafePlan, choice: BoardChoice, scratch: Path, feed_watchdog: bool = False) -> bool:
    """Make the outputs safe in a child process, so that the caller can still fork. The child logs any failure."""
    try:
        child = Process("safety", lambda: _claim_all(plan, choice, scratch))
    except OSError as error:
        log.error(f"cannot make the outputs safe: {error.strerror}", extra={"topic": "safety"})
        return False
    give_up = time.monotonic() + PATIENCE + max((delay or 0.0 for _, delay in plan), default=0.0)
    while not child.wait(0.5) and time.monotonic() < give_up:
        # The first ping arms systemd's watchdog, so one at start-up would leave too little time for the imports.
        systemd.notify("WATCHDOG=1\n" * feed_watchdog + "EXTEND_TIMEOUT_USEC=5000000")
    return child.end() == 0


def make_leftovers_safe(folder: StateFolder, scratch: Path) -> bool:
    """Make safe what the last run in this folder was using, if it had no orderly end."""
    record = folder.read()
    if not record.in_use:
        return True
    if not lock_and_make_safe(plan_of(record), board_of(record), scratch):
        return False
    record.in_use = []
    folder.write(record)
    return True


def lock_and_make_safe(plan: SafePlan, choice: BoardChoice, scratch: Path) -> bool:
    with locked_pins(() if choice.simulated else pins_of(plan)):
        return make_safe(plan, choice, scratch)


def not_covered(plan: SafePlan, by: SafePlan) -> SafePlan:
    """The outputs of `plan` with a pin that no output of `by` drives."""
    covered = set(pins_of(by))
    return [(output, delay) for output, delay in plan if not covered.issuperset(output.pins().values())]


def plan_of(record: RunRecord) -> SafePlan:
    return [(OUTPUTS.parse(options), delay) for options, delay in record.in_use]


def pins_of(plan: SafePlan) -> list[int]:
    return [pin for output, _ in plan for pin in output.pins().values()]


def board_of(record: RunRecord) -> BoardChoice:
    return BoardChoice(record.simulated, Path(record.trace) if record.trace else None)


def _claim_all(plan: SafePlan, choice: BoardChoice, scratch: Path) -> None:
    board = choice.open(scratch)
    try:
        in_safe_order(((partial(output.open, board), delay) for output, delay in plan))
    finally:
        board.close()
