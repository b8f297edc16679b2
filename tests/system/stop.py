"""Stops the service with its API process frozen. The stop must reach the kernel's line, and outlast a restart.

Needs what xor.py needs.
"""

import os
import signal
from pathlib import Path

import service
from harness import check, check_settles, main, run
from header import simulated_header
from xor import LED, press


def scenario(wheels):
    with simulated_header() as header, service.clean_machine():
        service.install(wheels)
        run(service.PROGRAM, "init", "xor", service.CONFIG)
        service.start()
        press(header, a=1, b=0)
        check_settles("the LED is on", lambda: header.level(LED), 1)

        before = service.processes()
        members = Path("/sys/fs/cgroup/system.slice/pi-neuron.service/cgroup.procs").read_text().split()
        (api,) = set(map(int, members)) - {before["main"], before["loop"]}
        os.kill(api, signal.SIGSTOP)
        run(service.PROGRAM, "stop")
        check("with the API process frozen, a stop turns the LED off", header.level(LED), 0)

        header.clear_trace()
        run("systemctl", "restart", "pi-neuron")
        press(header, a=1, b=0)
        check("after a restart it is still stopped", "STOPPED" in run(service.PROGRAM, "status"))
        check("and the LED has stayed off", "set 1" not in [event for _, event in header.timed_events(LED)])
        run(service.PROGRAM, "resume")
        check_settles("a resume turns it on again", lambda: header.level(LED), 1)


if __name__ == "__main__":
    main(scenario)
