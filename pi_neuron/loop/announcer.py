"""The journal's lines about what the loop sees."""

import logging

from pi_neuron.config.schema import Config
from pi_neuron.control.engine import Engine
from pi_neuron.guards.guard import Reason
from pi_neuron.journal import log

_WORTH_A_LINE = (Reason.cutoff, Reason.max_on)


class Announcer:
    def __init__(self, config: Config, controller: Engine) -> None:
        self._inputs, self._outputs = list(config.inputs), list(config.outputs)
        self._controller = controller
        self.reasons = controller.reasons.copy()
        self.overrides = controller.overrides.copy()
        self.overflowed = False

    def input_fault(self, index: int, cause: str | None) -> None:
        name = self._inputs[index]
        if cause is None:
            _say(logging.INFO, name, f"input {name} recovered")
        else:
            _say(logging.WARNING, name, f"input {name} fault: {cause}")

    def override(self, index: int, value: float | None, seconds: float) -> None:
        name, before = self._outputs[index], self.overrides[index]
        if value is not None:
            _say(logging.INFO, f"{name} override", f"override of {name} to {value:g} for {seconds:g}s")
        elif before == before:
            _say(logging.INFO, f"{name} override", f"override of {name} ended")
        self.overrides[index] = self._controller.overrides[index]

    def changes(self) -> None:
        """Tell what differs from the last call."""
        controller = self._controller
        for index, name in enumerate(self._outputs):
            before, reason = self.reasons[index], controller.reasons[index]
            still_held = before is Reason.cutoff and reason in (Reason.fault, Reason.stopped)
            if still_held or (reason is not before and reason in _WORTH_A_LINE):
                _say(
                    logging.WARNING,
                    name,
                    f"output {name} held at {controller.values[index]:g} by {reason.name}",
                )
            elif reason is not before and before is Reason.cutoff:
                _say(logging.INFO, name, f"output {name} released by cutoff (now: {reason.name})")
            if controller.overrides[index] is not self.overrides[index]:
                self.override(index, None, 0.0)
        self.reasons = controller.reasons.copy()
        if controller.overflowed != self.overflowed:
            self.overflowed = controller.overflowed
            news = "fault: its result is not finite" if self.overflowed else "recovered"
            _say(logging.WARNING, "the network", f"network {news}")


def _say(level: int, topic: str, line: str) -> None:
    log.log(level, line, extra={"topic": topic})
