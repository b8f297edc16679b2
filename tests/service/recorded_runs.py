"""A daemon's recording under a fake clock, fed with ticks that a test makes up."""

import numpy as np

from pi_neuron.config.load import parse_config
from pi_neuron.loop.shared_state import RUNNING, STOPPED, SharedState
from pi_neuron.service.history.files import HistoryFiles
from pi_neuron.service.history.past import Past
from pi_neuron.service.history.recent import RecentTicks

WALL = 1_800_000_000.0
SLOW_PWM = {"type": "slow_pwm", "pin": 17, "active_low": True}


def config_with(inputs=("temp",), **history):
    return parse_config(
        {
            "loop": {"rate": 1},
            "inputs": {name: {"type": "remote"} for name in inputs} | {"target": {"type": "setting", "initial": 40}},
            "outputs": {"heater": SLOW_PWM},
            "goals": [{"hold": "temp", "at": "target", "with": ["heater"]}],
            "history": {"record": True, **history},
        }
    )


class Run:
    """One run of the daemon, which begins at `wall` on a machine that has just booted."""

    def __init__(self, monkeypatch, folder, config, wall=WALL):
        self.now, self.offset, self.config, self._count = 100.0, wall - 100, config, 0
        for module in ("clock", "shared_state"):
            monkeypatch.setattr(f"pi_neuron.loop.{module}.now", lambda: self.now)
        for module in ("recent", "files", "past"):
            monkeypatch.setattr(f"pi_neuron.service.history.{module}.wall_clock_offset", lambda: self.offset)
        self.shared = SharedState(config)
        self.recent = RecentTicks(config, self.shared)
        self.files = HistoryFiles(config, self.shared, self.recent, folder)
        self.read = Past(config, self.shared, self.recent, folder).read
        self._rest = np.frombuffer(self.shared.fine.newest(), self.recent.dtype)

    def tick(self, seconds, temp=21.3, duty=0.25, level=None, stopped=False, batch=3607):
        """A tick each second. Unless `level` is given, the relay pulses once a minute."""
        rows = np.repeat(self._rest, seconds)
        rows["time"], rows["ticks"] = self.now + np.arange(seconds), self._count + np.arange(seconds)
        rows["flags"], rows["inputs"] = RUNNING | STOPPED * np.asarray(stopped), 40
        rows["inputs"][:, list(self.config.inputs).index("temp")] = temp
        rows["values"][:, 0] = rows["proposals"][:, 0] = duty
        rows["levels"][:, 0] = rows["ticks"] % 60 < 60 * duty if level is None else level
        for number, row in enumerate(rows, 1):
            self.shared.fine.append(row.tobytes())
            self.now, self._count = self.now + 1, self._count + 1
            if batch and (number % batch == 0 or number == seconds):
                self.files.save()
        return self


def on_time(steps):
    return float(steps.steps.on[:, 0] @ steps.steps.seconds)
