"""Random stops, resumes, trips, kills, freezes, full disks and config edits, on real processes.

No output is ever on that an acknowledged stop or a latch should hold. `CHAOS_SEEDS=50` runs more of them.
"""

import os
import random
import signal
import time
from collections import Counter
from contextlib import suppress
from math import inf

import httpx
import psutil
import pytest

from pi_neuron.cli.stop import stop_directly
from pi_neuron.daemon.state_folder import StateFolder
from pi_neuron.errors import PiNeuronError
from tests.daemon.heater import OFF, ON, PIN, fill, kill_everything, on_small_disk, wait_for_level
from tests.daemons import is_alive, one_layer, wait_until

CONFIG = """
model = "model.json"
[loop]
watchdog = "300ms"
[inputs.{sensor}]
type = "remote"
[outputs.{output}]
type = "digital"
pin = 17
active_low = true
[[cutoffs]]
output = "{output}"
input = "{sensor}"
above = {above}
latch = true
"""


class Chaos:
    def __init__(self, seed, new_daemon, small_disk):
        self.rng, (_, self.prefix, self.disk) = random.Random(seed), small_disk
        self.daemon = on_small_disk(new_daemon, small_disk)
        self.held = []  # each [from, until]
        self.frozen, self.api_is_frozen, self.counts = [], False, Counter()
        self.edit_config()

    def ask(self, method, path, **options):
        """Give up soon only on a frozen daemon. On a busy machine, any answer can be slow."""
        with suppress(httpx.TransportError):
            return self.daemon.http.request(method, path, timeout=0.4 if self.frozen else 15, **options)

    def set(self, value):
        answer = self.ask("PUT", "/api/inputs", json={self.sensor: value})
        return answer.json() if answer and answer.is_success else None

    def hold(self, kind):
        self.counts[kind] += 1
        if not self.held or self.held[-1][1] != inf:
            self.held.append([time.monotonic(), inf])

    def stop_over_http(self):
        if (answer := self.ask("POST", "/api/stop")) and answer.is_success:
            self.hold("stop")

    def stop_locally(self):
        if self.daemon.process.pid not in [process.pid for process in self.frozen]:  # it would wait for the save
            with suppress(PiNeuronError):
                if stop_directly(StateFolder(self.daemon.state_dir)):
                    self.hold("stop")

    def trip(self):
        if (state := self.set(99)) and state["latched"]:
            self.hold("latch")

    def resume(self):
        sent, answer = time.monotonic(), self.ask("POST", "/api/resume")
        # With no answer it may have just got through, unless nobody was there to read it.
        if (answer.is_success if answer else not self.api_is_frozen) and self.held and self.held[-1][1] == inf:
            self.held[-1][1] = sent

    def signal_one(self):
        self.thaw()
        answer = self.ask("GET", "/api/state")
        if not (answer and (loop := answer.json()["loop"]["pid"])):
            return
        name, number = self.rng.choice(["api", "loop", "supervisor"]), self.rng.choice([signal.SIGKILL, signal.SIGSTOP])
        with suppress(psutil.NoSuchProcess):
            victim = psutil.Process({"api": self.daemon.api_pid(), "loop": loop}.get(name, self.daemon.process.pid))
            family = victim.children()
            victim.send_signal(number)
            if number == signal.SIGSTOP:
                self.frozen, self.api_is_frozen = [victim], name == "api"
            elif name == "supervisor":
                self.daemon.process.wait()
                wait_until(lambda: not any(map(is_alive, family)))
                self.start()

    def thaw(self):
        for process in self.frozen:
            with suppress(psutil.NoSuchProcess):
                process.resume()
        self.frozen, self.api_is_frozen = [], False

    def fill_or_free_disk(self):
        filler = self.disk / "filler"
        filler.unlink() if filler.exists() else fill(self.disk)

    def end(self):
        if self.rng.random() < 0.5:
            kill_everything(self.daemon)
        self.thaw()
        if self.daemon.process.poll() is None:
            self.daemon.stop()

    def start(self):
        if self.daemon.http:
            self.daemon.http.close()
        self.daemon.start(prefix=self.prefix)

    def restart(self):
        self.end()
        self.start()

    def edit_config(self):
        if self.daemon.process:
            self.end()
        (self.disk / "filler").unlink(missing_ok=True)  # the new model needs room
        self.sensor, output = self.rng.choice(["temp", "probe"]), self.rng.choice(["heater", "element"])
        self.daemon.config.write_text(CONFIG.format(sensor=self.sensor, output=output, above=self.rng.choice([50, 60])))
        self.daemon.write_model(one_layer([self.sensor], [output], [[0]], [10]))
        self.start()

    def run(self, rounds):
        actions = [self.stop_over_http, self.stop_locally, self.thaw, self.fill_or_free_disk, self.restart]
        actions += [self.edit_config, *[self.trip] * 2, *[self.resume] * 3, *[self.signal_one] * 3]
        for _ in range(rounds):
            self.rng.choice(actions)()
            self.set(20)  # so that only a hold keeps the heater off
        self.restart()
        self.set(20)
        # Whatever the seed, each kind of hold has to outlast a restart, and the heater has to work.
        for hold in (self.trip, self.stop_over_http):
            self.resume()
            wait_for_level(self.daemon, ON)
            hold()
            self.restart()
            self.set(20)


@pytest.mark.parametrize("seed", range(int(os.environ.get("CHAOS_SEEDS", 2))))
def test_no_output_is_on_that_a_stop_or_a_latch_should_hold(seed, new_daemon, small_disk):
    chaos = Chaos(seed, new_daemon, small_disk)
    chaos.run(50)
    events = chaos.daemon.events(PIN)
    for start, end in chaos.held:
        assert [level for at, level in events if at <= start][-1] == OFF
        assert ON not in [level for at, level in events if start < at < end], chaos.daemon.journal()
    assert chaos.counts["stop"] and chaos.counts["latch"]
