"""The process that owns the pins."""

import os
import signal
import sys
from contextlib import suppress
from select import select

from pi_neuron.daemon.children import signal_pipe
from pi_neuron.daemon.hold_saver import save_at_exit
from pi_neuron.daemon.launch import Launch
from pi_neuron.daemon.scratch import remove_scratch
from pi_neuron.journal import log, log_from_a_thread, log_to_stderr
from pi_neuron.loop.pins import OpenPins
from pi_neuron.loop.run import run_loop
from pi_neuron.loop.sensor_feed import SensorFeed

REAL_TIME_PRIORITY = 20


def main(launch: Launch, lifeline: int, feed: SensorFeed | None) -> None:
    launch.http_listener.close()
    terminated = signal_pipe(signal.SIGTERM)
    # Before any thread starts, so that no thread of lower priority can hold the interpreter's lock.
    ask_for_real_time()
    sys.setswitchinterval(0.0002)
    board = launch.board.open(launch.scratch)
    pins = OpenPins(launch.config, board)
    writer = log_from_a_thread()
    try:
        run_loop(launch.config, pins, launch.shared, launch.holds, launch.link_listener, [terminated, lifeline], feed)
    finally:
        pins.make_safe()
        board.close()
        if orphaned := bool(select([lifeline], [], [], 0)[0]):
            launch.shared.loop_ended()  # or the API process would step in
        with suppress(Exception):
            writer.stop()
        log_to_stderr(log.level)
    if orphaned:
        log.error("the supervisor has gone: outputs are safe, and control has ended")
        save_at_exit(launch.holds, launch.folder, launch.scratch)
        remove_scratch(launch.scratch)


def ask_for_real_time(priority: int = REAL_TIME_PRIORITY) -> bool:
    """Ask for SCHED_FIFO, for this thread and those that it starts. Return False if the system refuses."""
    if sys.platform == "linux":
        with suppress(PermissionError):
            os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(priority))
            return True
    return False
