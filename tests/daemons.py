"""A real daemon on simulated pins, for tests."""

import json
import os
import re
import select
import shlex
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx
import psutil
import pytest

COMMAND = [sys.executable, "-m", "pi_neuron"]
# The server closes an idle connection after 5 s, which is httpx's default too: a request could cross that close.
LIMITS = httpx.Limits(max_connections=100, max_keepalive_connections=20, keepalive_expiry=4)

XOR_CONFIG = """
[inputs.a]
type = "digital"
pin = 23
[inputs.b]
type = "digital"
pin = 24
[outputs.led]
type = "digital"
pin = 17
"""
XOR = {
    "format": 1,
    "inputs": ["a", "b"],
    "layers": [
        {"weights": [[20, 20], [-20, -20]], "biases": [-10, 30]},
        {"weights": [[20, 20]], "biases": [-30]},
    ],
    "outputs": ["led"],
}


def one_layer(inputs, outputs, weights, biases, activation="sigmoid"):
    layer = {"weights": weights, "biases": biases, "activation": activation}
    return {"format": 1, "inputs": inputs, "layers": [layer], "outputs": outputs}


AND = one_layer(["a", "b"], ["led"], [[20, 20]], [-30])
OR = one_layer(["a", "b"], ["led"], [[20, 20]], [-10])

REMEMBERING_CONFIG = """
inputs.temp = {type = "setting", initial = 20, valid = [0, 50], unit = "°C"}
outputs.heater = {type = "pwm", pin = 17}
"""
REMEMBERING = one_layer(
    ["temp", {"name": "temp_lately", "of": "temp", "smoothing": 1_000_000}, {"name": "heater_before", "of": "heater"}],
    ["heater"],
    [[-0.1, 0.1, 1]],
    [0],
) | {"format": 2, "period": 0.1}


def wait_until(condition, timeout=15.0):
    """The first true result of `condition`."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still false after {timeout}s"
        time.sleep(0.01)
    return result


def lacking(what):
    """Skip for want of something outside the project; in CI, fail."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def program(name):
    return shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin") or lacking(name)


def cli(*arguments, **options):
    """Run a command to its end. No mistake of a user's may end in a traceback."""
    result = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=100, **options)
    assert "Traceback" not in result.stderr, result.stderr
    return result


def follow_hints(welcome):
    """Run the two commands that a demo prints."""
    patch, change = map(shlex.split, re.findall(r"^  (\S.*http://.*)", welcome, re.M))
    subprocess.run([program("curl"), *patch[1:], "--fail", "--noproxy", "*"], check=True, capture_output=True)
    subprocess.run(change, check=True, capture_output=True)


def under_faketime(clock_file):
    """The environment for a daemon whose wall clock is shifted as this file says."""
    library = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None) or lacking("libfaketime")
    return {
        "LD_PRELOAD": str(library),
        "FAKETIME_TIMESTAMP_FILE": str(clock_file),
        "FAKETIME_NO_CACHE": "1",
        "FAKETIME_DONT_FAKE_MONOTONIC": "1",
    }


class Daemon:
    def __init__(self, folder, config, model=None):
        folder.mkdir(exist_ok=True)
        self.folder, self.config, self.model = folder, folder / "config.toml", folder / "model.json"
        self.state_dir, self.trace, self.log = folder / "state", folder / "trace.csv", folder / "log.txt"
        self.config.write_text(('model = "model.json"\n' if model else "") + config)
        if model:
            self.write_model(model)
        self.process = self.http = None
        self.arguments = ["run", self.config, "--simulate", "--state-dir", self.state_dir]
        self.arguments += ["--trace", self.trace, "--port", "0"]

    def write_model(self, model):
        self.model.write_text(json.dumps(model))

    def run_record(self):
        return json.loads((self.state_dir / "run.json").read_text())

    def start(self, env=None, verify=True, prefix=()):
        starts = self.journal().count("running on")
        environment = os.environ | (env or {})
        with self.log.open("ab") as log:
            command = [*prefix, *COMMAND, *map(str, self.arguments)]
            self.process = subprocess.Popen(command, stderr=log, env=environment, start_new_session=True)
        wait_until(lambda: self.journal().count("running on") > starts or self.process.poll() is not None, 60)
        assert self.process.poll() is None, self.journal()
        self.url = self.run_record()["url"]
        self.token = environment.get("PI_NEURON_TOKEN") or (self.state_dir / "token").read_text().strip()
        headers = {"Authorization": f"Bearer {self.token}"}
        self.http = httpx.Client(
            base_url=self.url, headers=headers, timeout=30, verify=verify, trust_env=False, limits=LIMITS
        )
        return self

    def stop(self, number=signal.SIGTERM):
        """Signal the supervisor, and return its exit status."""
        self.http.close()
        self.process.send_signal(number)
        return self.process.wait(30)

    def kill_all(self):
        if self.http:
            self.http.close()
        if self.process and self.process.returncode is None:
            children = psutil.Process(self.process.pid).children(recursive=True)
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
            wait_until(lambda: not any(map(is_alive, children)))

    def restart(self):
        assert self.stop() == 0
        return self.start()

    def journal(self):
        return self.log.read_text() if self.log.exists() else ""

    def state(self):
        return self.http.get("/api/state").raise_for_status().json()

    def output(self, name):
        """Its value and its reason."""
        output = self.state()["outputs"][name]
        return output["value"], output["reason"]

    def set(self, **values):
        return self.http.put("/api/inputs", json=values).raise_for_status().json()

    def truth_table(self):
        return [self.set(a=a, b=b)["outputs"]["led"]["value"] for a in (0, 1) for b in (0, 1)]

    def cli(self, *arguments):
        return cli(*arguments, "--state-dir", self.state_dir)

    def loop_pid(self):
        return self.state()["loop"]["pid"]

    def api_pid(self):
        """The largest child other than the loop. A child that saves the holds may end while we look."""
        loop, sizes = self.loop_pid(), {}
        for child in psutil.Process(self.process.pid).children():
            with suppress(psutil.NoSuchProcess):
                sizes[child.pid] = child.memory_info().rss * (child.pid != loop)
        return max(sizes, key=sizes.get)

    def events(self, pin):
        """Each (time, electrical level) of a pin, claims included."""
        rows = (line.split(",") for line in self.trace.read_text().splitlines(keepends=True) if line.endswith("\n"))
        return [(float(at), float(level)) for at, number, level in rows if int(number) == pin]

    def levels(self, pin):
        return [level for _, level in self.events(pin)]


def is_alive(process):
    """Whether any of its threads runs. Its status would not do: that is "zombie" while a thread calls exec."""
    if not process.is_running():
        return False
    with suppress(ProcessLookupError), os.fdopen(os.pidfd_open(process.pid)) as handle:
        ending = select.poll()
        ending.register(handle, select.POLLIN)
        return not ending.poll(0)
    return False
