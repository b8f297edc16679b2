"""Runs a daemon: take the locks, make the pins safe, supervise, and record how it ended."""

import importlib
import os
import shutil
import signal
import socket
from contextlib import ExitStack
from pathlib import Path

from pi_neuron.config.load import load_config
from pi_neuron.config.schema import Config
from pi_neuron.daemon.children import STOP_SIGNALS, signal_pipe
from pi_neuron.daemon.hold_saver import save_at_exit, unsaved_holds
from pi_neuron.daemon.launch import LINK_NAME, Companion, Launch
from pi_neuron.daemon.pin_locks import locked_pins
from pi_neuron.daemon.safe import (
    board_of,
    lock_and_make_safe,
    make_leftovers_safe,
    make_safe,
    not_covered,
    pins_of,
    plan_of,
)
from pi_neuron.daemon.scratch import scratch_folder
from pi_neuron.daemon.state_folder import RunRecord, StateFolder, boot_id
from pi_neuron.devices.board.board import BoardChoice
from pi_neuron.errors import ConflictError, InvalidError, StorageError, UnavailableError
from pi_neuron.holds.live import LiveHolds
from pi_neuron.holds.matching import fit_holds
from pi_neuron.holds.saved import load_holds
from pi_neuron.journal import log
from pi_neuron.loop.pins import safe_plan
from pi_neuron.loop.shared_state import SharedState
from pi_neuron.memory import long_lived
from pi_neuron.service.tokens import token_from_environment


def run_daemon(
    config_path: Path,
    folder: StateFolder,
    board: BoardChoice,
    port: int | None = None,
    companion: Companion | None = None,
) -> int:
    """Run the daemon until it is told to end, and return the exit status."""
    stop = _catch_signals()
    try:
        folder.acquire()
    except StorageError:
        make_safe_without_writing(folder)
        raise
    with ExitStack() as stack:
        scratch = stack.enter_context(scratch_folder())
        (scratch / "state").symlink_to(folder.path)  # how commands find this daemon
        try:
            config = load_config(config_path)
        except InvalidError:
            make_leftovers_safe(folder, scratch)
            raise
        if not _take_pins(config, board, folder, scratch, stack):
            return 1

        http_listener = stack.enter_context(_listen(config.api.host, config.api.port if port is None else port))
        link_listener = stack.enter_context(socket.create_server(str(scratch / LINK_NAME), family=socket.AF_UNIX))
        url = _url(config, http_listener)
        unsaved = unsaved_holds(folder)
        holds = LiveHolds.create(
            scratch, *fit_holds(config, unsaved[0].snapshot() if unsaved else load_holds(folder.path))
        )
        stack.callback(save_at_exit, holds, folder.path, scratch)
        run = _describe_run(config_path, config, board, url, scratch)
        folder.write(run)
        if unsaved:
            shutil.rmtree(unsaved[1], ignore_errors=True)

        # These slow imports wait until the pins are safe. The children share their memory.
        with long_lived():
            from pi_neuron.daemon.supervisor import Supervisor

            importlib.import_module("pi_neuron.network.fast.folded")
        supervisor = Supervisor(
            Launch(
                config,
                board,
                folder.path,
                scratch,
                SharedState(config),
                holds,
                link_listener,
                http_listener,
                url,
                companion,
            )
        )
        started = supervisor.run(stop)
        if not supervisor.outputs_safe:
            return 1
        run.in_use = []
        folder.write(run)
        if started:
            log.info("ended: outputs are safe")
        return 0 if started else 1


def make_safe_without_writing(folder: StateFolder) -> bool:
    """Make safe what a crashed run left in use, when its folder has become read-only, as a worn SD card does."""
    run = folder.read()
    if folder.is_held():
        return False
    with scratch_folder() as scratch:
        return not run.in_use or lock_and_make_safe(plan_of(run), board_of(run), scratch)


def _take_pins(config: Config, board: BoardChoice, folder: StateFolder, scratch: Path, stack: ExitStack) -> bool:
    """Lock the config's pins, and make its outputs safe together with any that the last run left in use."""
    if folder.read().simulated != board.simulated and not make_leftovers_safe(folder, scratch):
        return False
    pins = {pin for pin, _ in config.pin_users()}
    try:
        stack.enter_context(locked_pins(() if board.simulated else pins))
    except ConflictError:
        make_leftovers_safe(folder, scratch)
        raise
    # For a pin that the config still drives, use the config's safe level, since the wiring may have changed.
    plan = safe_plan(config)
    left = not_covered(plan_of(folder.read()), by=plan)
    with locked_pins(() if board.simulated else set(pins_of(left)) - pins):
        # Use separate calls, since an old output and a new one may share a pin. What is switched on comes last.
        old_off, old_on = ([move for move in left if (move[1] is None) == at_once] for at_once in (True, False))
        done = [make_safe(part, board, scratch) for part in (old_off, plan) if part]
        return all(done) and (not old_on or make_safe(old_on, board, scratch))


def _catch_signals() -> int:
    # Ctrl-Z would freeze the loop and its watchdog together, with the outputs on.
    for number in (signal.SIGTSTP, signal.SIGTTOU):
        signal.signal(number, signal.SIG_IGN)
    under_nohup = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
    return signal_pipe(*(number for number in STOP_SIGNALS if not (under_nohup and number == signal.SIGHUP)))


def _listen(host: str, port: int) -> socket.socket:
    """Open the HTTP port. The supervisor holds it, so that requests queue while the API process restarts."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:
        number = getattr(error, "errno", None) or 0
        cause = os.strerror(number) if number > 0 else "the host is unknown"
        advice = "stop what uses it, or choose another with --port or under [api]"
        raise UnavailableError(f"port {port} on {host}", cause, advice) from None
    # Inherited by each connection. asyncio sets it only on sockets that it made itself.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _url(config: Config, listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"{'https' if config.api.tls_cert else 'http'}://{f'[{host}]' if ':' in host else host}:{port}"


def _describe_run(config_path: Path, config: Config, board: BoardChoice, url: str, scratch: Path) -> RunRecord:
    return RunRecord(
        pid=os.getpid(),
        boot=boot_id(),
        config=str(config_path.resolve()),
        url=url,
        certificate=str(config.locate(config.api.tls_cert)) if config.api.tls_cert else None,
        token_in_environment=token_from_environment() is not None,
        simulated=board.simulated,
        trace=str(board.trace) if board.trace else None,
        scratch=str(scratch),
        in_use=[(output.model_dump(mode="json", exclude_unset=True), delay) for output, delay in safe_plan(config)],
    )
