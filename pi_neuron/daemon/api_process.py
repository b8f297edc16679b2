"""The process that owns the store and the network ports."""

import os
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from select import select
from typing import TYPE_CHECKING

from pi_neuron import programs
from pi_neuron.daemon.children import DAMAGED_STORE_EXIT
from pi_neuron.daemon.launch import Launch
from pi_neuron.journal import log
from pi_neuron.memory import long_lived

if TYPE_CHECKING:
    from pi_neuron.daemon.alerts import Alerts

# How long a loop has to make the outputs safe by itself, once the supervisor has gone.
ORPHAN_PATIENCE = 0.4


def main(launch: Launch, lifeline: int, ready: int, first: bool, alerts: "Alerts | None") -> None:
    """Run the API process. It writes to `ready` once requests are served and the loop runs the stored model."""
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    launch.link_listener.close()
    threading.excepthook = _crash
    threading.Thread(target=_end_with, args=(launch, lifeline), daemon=True).start()
    with suppress(OSError):  # when memory runs out, the kernel should take this process, not the loop
        Path("/proc/self/oom_score_adj").write_text("500")

    from pi_neuron.service.service import Service
    from pi_neuron.service.store import DamagedStoreError

    config = launch.config
    if config.mqtt and first:
        from pi_neuron.mqtt.access import check_access

        check_access(config, config.mqtt)
    try:
        service = Service(
            config, launch.folder, launch.shared, launch.holds, launch.link_address, launch.board.simulated
        )
        service.start(first)  # before the slow imports, so that control need not wait for them
    except DamagedStoreError as error:
        log.error(f"error: {error}")
        if alerts:
            alerts.cannot_run(str(error))
        os._exit(DAMAGED_STORE_EXIT)
    signal.signal(signal.SIGTERM, lambda *_: _end(service.at_exit))
    if config.mqtt:
        from pi_neuron.mqtt.adapter import Adapter

        Adapter(service, config.mqtt).start()

    with long_lived():
        from pi_neuron.web.server import serve

    def announce() -> None:
        service.link.restored.wait()
        os.write(ready, b"!")
        if alerts:
            alerts.serving(service.models)
        if launch.companion:
            with suppress(BrokenPipeError):  # nobody reads what it prints
                launch.companion(service, launch.url)

    serve(
        service,
        launch.http_listener,
        threading.Thread(target=announce, daemon=True).start,
        on_beat=launch.shared.api_beat,
    )


def _end(duties: list[Callable[[], object]]) -> None:
    """Run the exit handlers, then exit at once. SQLite and the open connections need no orderly close."""
    try:
        for duty in duties:
            duty()
    finally:
        os._exit(0)


def _crash(failure: threading.ExceptHookArgs) -> None:
    """Exit when any thread dies, as from a lack of memory, so that the supervisor starts a whole new process."""
    try:
        log.error("the API process crashed", exc_info=failure.exc_value, extra={"topic": "API error"})
    finally:
        os._exit(1)


def _end_with(launch: Launch, lifeline: int) -> None:
    """End with the supervisor. If the loop is frozen or dead too, only this process is left to make the pins safe."""
    select([lifeline], [], [])
    give_up = time.monotonic() + ORPHAN_PATIENCE
    while loop := launch.shared.loop_pid:
        if time.monotonic() >= give_up:
            with suppress(ProcessLookupError):
                os.kill(loop, signal.SIGKILL)
            log.error("the supervisor has gone, and the loop does not answer: making the outputs safe")
            command = programs.command("pi_neuron", "safe", "--in-use", "--state-dir", str(launch.folder))
            os.execve(command[0], command, programs.environment())
        time.sleep(0.005)
    os._exit(0)
