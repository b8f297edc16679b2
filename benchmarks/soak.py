"""A long run at 1 kHz under every kind of disturbance: python -m benchmarks.soak [MINUTES]

It is not part of `make bench`. It exits with 1 if a guard was broken, a process restarted, or anything grew.
"""

import random
import socket
import statistics
import sys
import time
from collections import Counter, deque
from itertools import pairwise
from urllib.parse import urlsplit

import numpy as np
import psutil

from benchmarks import rig
from benchmarks.timing import print_table
from pi_neuron import Layer, Network
from pi_neuron.formats.model.model_json import dumps
from tests.brokers import Broker
from tests.daemons import Daemon

HEATER, PUMP, FAN = 17, 27, 22
MIN_OFF, MAX_ON, WAIT, FAN_LIMIT, TOO_HOT = 0.3, 1.5, 0.1, 0.8, 35
# The trace is stamped when a pin is written, a little after the time that the guards decided on.
SLACK = 0.025
CONFIG = f"""
name = "soak"
loop = {{rate = 1000}}
history = {{record = true, max_megabytes = 20}}
cutoffs = [{{output = "heater", input = "temp", above = {TOO_HOT}, release = 32}}]
interlocks = [{{outputs = ["heater", "pump"], wait = "{WAIT}s"}}]
[inputs]
temp = {{type = "ds18b20", every = "100ms", max_age = "500ms"}}
door = {{type = "digital", pin = 23, debounce = "5ms"}}
outside = {{type = "remote", topic = "weather", max_age = "1s", fallback = 10}}
trend = {{type = "rate", of = "temp"}}
[outputs]
fan = {{type = "pwm", pin = {FAN}, limits = [0, {FAN_LIMIT}], slew = 2}}
""" + "".join(
    f'{name} = {{type = "relay", pin = {pin}, active_low = false, min_on = "200ms", min_off = "{MIN_OFF}s", '
    f'max_on = "{MAX_ON}s"}}\n'
    for name, pin in (("heater", HEATER), ("pump", PUMP))
)


class Disturber:
    def __init__(self, daemon: Daemon, broker: Broker) -> None:
        self.daemon, self.broker, self.http = daemon, broker, daemon.http
        self.chance, self.numbers = random.Random(0), np.random.default_rng(0)
        self.stalled: deque[socket.socket] = deque()
        self.sender = broker.listen("nothing")
        self.unsafe: list[tuple[float, float]] = []  # when the heater had to be off
        self.counts: Counter[str] = Counter()

    def disturb(self) -> None:
        actions = {
            self.reading: 300, self.mqtt_value: 100, self.swap: 30, self.trial: 30, self.override: 20, self.look: 30,
            self.overheat: 5, self.sensor_fault: 2, self.stop: 2, self.stalled_client: 10, self.vanishing_client: 10,
            self.broker_restart: 1,
        }  # fmt: skip
        action = self.chance.choices(list(actions), list(actions.values()))[0]
        action()
        self.counts[action.__name__] += 1

    def _model(self) -> bytes:
        width = self.chance.choice([4, 16, 220])
        layers = [
            Layer(self.numbers.normal(0, 3 / arriving**0.5, (size, arriving)), self.numbers.normal(0, 1, size), name)
            for (arriving, size), name in zip(pairwise([4, width, width, 3]), ("tanh", "tanh", "sigmoid"), strict=True)
        ]
        return dumps(Network(["temp", "door", "outside", "trend"], layers, ["heater", "pump", "fan"]))

    def reading(self) -> None:
        self.daemon.set(temp=self.chance.uniform(10, 30), door=self.chance.randrange(2))

    def mqtt_value(self) -> None:
        self.sender.send("weather", self.chance.choice(["12.5", "-3", "unavailable"]))

    def swap(self) -> None:
        self.http.delete("/api/trial")
        self.http.put("/api/model", content=self._model()).raise_for_status()

    def trial(self) -> None:
        self.http.put("/api/model?trial=300ms", content=self._model()).raise_for_status()

    def override(self) -> None:
        path = f"/api/outputs/{self.chance.choice(['heater', 'pump', 'fan'])}/override"
        self.http.put(path, json={"value": 1, "for": "2s"}).raise_for_status()

    def look(self) -> None:
        self.http.get(self.chance.choice(["/metrics", "/api/history.csv?last=2s", "/api/versions"])).raise_for_status()

    def _hold_unsafe(self, after: float = 0.0) -> None:
        time.sleep(after)
        started = time.monotonic()
        time.sleep(0.3)
        self.unsafe.append((started, time.monotonic()))

    def overheat(self) -> None:
        self.daemon.set(temp=TOO_HOT + 1)
        self._hold_unsafe()

    def sensor_fault(self) -> None:
        self.daemon.set(temp=None)
        self._hold_unsafe(after=0.5 + SLACK)

    def stop(self) -> None:
        self.http.post("/api/stop").raise_for_status()
        self._hold_unsafe()
        self.http.post("/api/resume").raise_for_status()

    def _client(self) -> socket.socket:
        """It asks for a stream and never reads, or begins an upload and never ends it."""
        address = urlsplit(self.daemon.url)
        client = socket.create_connection((address.hostname, address.port))
        head = f" HTTP/1.1\r\nHost: pi\r\nAuthorization: Bearer {self.daemon.token}\r\n"
        stream, upload = (
            f"GET /api/stream?detail=true{head}\r\n",
            f"PUT /api/model{head}Content-Length: 99999\r\n\r\n{{",
        )
        client.sendall(self.chance.choice([stream, upload]).encode())
        return client

    def stalled_client(self) -> None:
        self.stalled.append(self._client())
        if len(self.stalled) > 10:
            self.stalled.popleft().close()

    def vanishing_client(self) -> None:
        self._client().close()

    def broker_restart(self) -> None:
        self.broker.kill()
        self.sender = self.broker.start().listen("nothing")


def on_spans(daemon: Daemon, pin: int) -> list[tuple[float, float]]:
    changes = [later for earlier, later in pairwise(daemon.events(pin)) if later[1] != earlier[1]]
    return [(on[0], off[0]) for on, off in zip(changes[::2], changes[1::2], strict=True)]


def broken_guards(daemon: Daemon, unsafe: list[tuple[float, float]]) -> dict[str, int]:
    heater, pump = on_spans(daemon, HEATER), on_spans(daemon, PUMP)
    print(f"{len(heater):,} spells of the heater, {len(pump):,} of the pump, {len(daemon.events(FAN)):,} fan duties")

    def gaps(spans: list[tuple[float, float]]) -> list[float]:
        return [later[0] - earlier[1] for earlier, later in pairwise(spans)]

    return {
        "max_on": sum(off - on > MAX_ON + SLACK for on, off in heater + pump),
        "min_off": sum(gap < MIN_OFF - SLACK for gap in gaps(heater) + gaps(pump)),
        "interlock": sum(gap < WAIT - SLACK for gap in gaps(sorted(heater + pump))),
        "limits": sum(level > FAN_LIMIT for level in daemon.levels(FAN)),
        "cut-off, fault or stop": sum(on < end and start < off for start, end in unsafe for on, off in heater),
    }


def run(minutes: float) -> bool:
    with rig.daemon_for(CONFIG) as daemon:
        broker = Broker(daemon.folder / "broker").start()
        daemon.config.write_text(CONFIG + broker.table())
        try:
            disturber = Disturber(daemon.start(), broker)
            supervisor = psutil.Process(daemon.process.pid)
            processes, samples = [supervisor, *supervisor.children()], []
            started = time.monotonic()
            while (elapsed := time.monotonic() - started) < minutes * 60:
                disturber.disturb()
                time.sleep(0.02)
                if elapsed > len(samples) * minutes / 2:
                    usage = [(p.memory_full_info().pss / 1e6, p.num_threads(), p.num_fds()) for p in processes]
                    samples.append(np.sum(usage, axis=0))
            loop, same_processes = daemon.state()["loop"], all(process.is_running() for process in processes)
            daemon.stop()
        finally:
            broker.kill()
        print(", ".join(f"{count:,} {name}" for name, count in disturber.counts.most_common()))
        broken, tracebacks = broken_guards(daemon, disturber.unsafe), daemon.journal().count("Traceback")

    quarters = [[statistics.median(column) for column in part.T] for part in np.array_split(np.array(samples), 4)]
    rows = [[f"{number} of 4", *(f"{value:.0f}" for value in each)] for number, each in enumerate(quarters, 1)]
    print_table(
        f"{minutes:g} minutes, all processes, medians", ["quarter", "PSS in MB", "threads", "descriptors"], rows
    )
    print(f"\n{loop['ticks']:,} ticks, {loop['missed']:,} missed, {loop['restarts']} restarts, {tracebacks} tracebacks")
    print(f"Guards broken: {broken}")
    # The first quarter warms up. Threads and descriptors follow the clients that are there just then.
    flat = all(np.array(quarters[3]) <= np.array(quarters[1]) * 1.03 + [0, 2, 4])
    return flat and same_processes and not tracebacks and not any(broken.values())


if __name__ == "__main__":
    sys.exit(0 if run(float(sys.argv[1]) if sys.argv[1:] else 20) else 1)
