"""Forked child processes, and restarting them with a back-off."""

import os
import signal
import sys
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from itertools import pairwise
from select import select
from typing import NoReturn

from pi_neuron.errors import PiNeuronError
from pi_neuron.journal import log
from pi_neuron.timing import NEVER

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT)
DAMAGED_STORE_EXIT = 65
EXPLAINED_EXIT = 78  # the child has logged what the user must fix
STEADY_AFTER = 30.0
FIRST_PAUSE = 0.25
# A killed process is gone in milliseconds, unless the kernel or a debugger holds it.
KILL_PATIENCE = 0.2


class Process:
    """A forked child, which starts quickly and shares the parent's memory. The parent must have no threads.

    Unlike with multiprocessing, every wait for the child has a timeout, including the one at exit.
    """

    def __init__(self, name: str, work: Callable[[], None], only_files: Collection[int] | None = None) -> None:
        """With `only_files`, it inherits just those descriptors and the standard three."""
        self.status: int | None = None  # once it has ended; negative for a signal
        with suppress(OSError, AttributeError):
            sys.stdout.flush()
        self.sentinel, held_by_child = os.pipe()  # readable once it has ended
        signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
        try:
            self.pid = os.fork()
            if self.pid == 0:
                _as_child(name, work, None if only_files is None else {*only_files, held_by_child})
        except OSError:
            os.close(self.sentinel)
            raise
        finally:
            os.close(held_by_child)
            signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)

    def wait(self, seconds: float) -> bool:
        """Wait up to this long, and return whether it has ended and so released its pins."""
        give_up = time.monotonic() + seconds
        select([self.sentinel], [], [], seconds)
        while self.status is None:
            pid, status = os.waitpid(self.pid, os.WNOHANG)
            if pid:
                self.status = os.waitstatus_to_exitcode(status)
            elif time.monotonic() >= give_up:
                return False
            else:
                select([], [], [], 0.001)  # it closes its files a moment before it can be reaped
        return True

    def has_ended(self) -> bool:
        return bool(select([self.sentinel], [], [], 0)[0])

    def end(self, grace: float = 0.0) -> int:
        """End it, and return its exit status. One that is stuck in the kernel is abandoned: it runs no more code."""
        if grace and self.status is None:
            os.kill(self.pid, signal.SIGTERM)
        if not self.wait(grace):
            os.kill(self.pid, signal.SIGKILL)
            self.wait(KILL_PATIENCE)
        os.close(self.sentinel)
        return -signal.SIGKILL if self.status is None else self.status


def signal_pipe(*numbers: int) -> int:
    """A descriptor that becomes readable at any of these signals."""
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    signal.set_wakeup_fd(writer, warn_on_full_buffer=False)
    for number in numbers:
        signal.signal(number, lambda *_: None)
    return reader


def _as_child(name: str, work: Callable[[], None], only_files: set[int] | None) -> NoReturn:
    # A terminal signals the whole group; the supervisor alone decides what follows.
    signal.set_wakeup_fd(-1)
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
    status = 1
    try:
        if only_files is not None:
            for kept, next_kept in pairwise(sorted({2, *only_files, os.sysconf("SC_OPEN_MAX")})):
                os.closerange(kept + 1, next_kept)
        work()
        status = 0
    except PiNeuronError as error:
        log.error(f"error: {error}", extra={"topic": f"{name} error"})
        status = EXPLAINED_EXIT
    except BaseException:
        log.exception(f"the {name} process crashed", extra={"topic": f"{name} error"})
    finally:
        os._exit(status)  # at once: an orderly exit would wait for threads that may be stuck


class Child:
    """A process that is started again when it ends, after a pause that doubles while it keeps ending."""

    def __init__(
        self, name: str, work: Callable[[], None], longest_pause: float, only_files: Collection[int] | None = None
    ) -> None:
        self._only_files = only_files
        self.name, self._work, self._longest_pause = name, work, longest_pause
        self.process: Process | None = None
        self.start_at = 0.0
        self.started_at = -NEVER
        self._pause = 0.0

    def start(self) -> None:
        self.started_at, self.start_at = time.monotonic(), NEVER
        try:
            self.process = Process(self.name, self._work, self._only_files)
        except OSError as error:
            log.error(f"cannot start the {self.name} process: {error.strerror}", extra={"topic": self.name})
            self.plan_restart()

    def end(self, grace: float = 0.0) -> int:
        process, self.process = self.process, None
        return process.end(grace) if process else 0

    def plan_restart(self) -> float:
        now = time.monotonic()
        pause = 0.0 if now - self.started_at > STEADY_AFTER else self._pause
        self._pause = min(max(2 * pause, FIRST_PAUSE), self._longest_pause)
        self.start_at = now + pause
        return pause


def describe_exit(status: int) -> str:
    return (
        f"was ended by signal {-status} ({signal.strsignal(-status)})" if status < 0 else f"ended with status {status}"
    )
