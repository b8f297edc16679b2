"""The journal's lines about what the loop sees."""

import logging
from math import isnan

from pi_neuron.config.schema import Config
from pi_neuron.control.engine import Engine
from pi_neuron.guards.cutoff import CutoffGuard
from pi_neuron.guards.output import GuardedOutput
from pi_neuron.guards.reason import Reason
from pi_neuron.journal import log

_WORTH_A_LINE = {Reason.cutoff, Reason.max_on}


class Announcer:
    def __init__(self, config: Config) -> None:
        self._inputs, self._outputs = list(config.inputs), list(config.outputs)
        # For each output that a cut-off or max_on holds: that reason, and the number of the guard.
        self._held: dict[GuardedOutput, tuple[Reason, int]] = {}
        self._latched: set[CutoffGuard] = set()
        self._overridden: set[int] = set()
        self._overflowed = False

    def input_fault(self, index: int, cause: str | None) -> None:
        name = self._inputs[index]
        if cause is None:
            _say(logging.INFO, name, f"input {name} recovered")
        else:
            _say(logging.WARNING, name, f"input {name} fault: {cause}")

    def override(self, index: int, value: float, seconds: float) -> None:
        name = self._outputs[index]
        self._overridden.add(index)
        _say(logging.INFO, f"{name} override", f"override of {name} to {value:g} for {seconds:g}s")

    def announce(self, engine: Engine) -> None:
        """Log what has changed since the last call."""
        for guard in engine.guards.cutoffs:
            if bool(guard.latched) != (guard in self._latched):
                self._new_latch(guard, engine)
        for output in engine.outputs:
            is_or_was_held = output.reason in _WORTH_A_LINE or output in self._held
            if is_or_was_held and self._held.get(output) != (output.reason, output.cause):
                self._new_reason(output, engine, output.name)
        if self._overridden:
            for index in [index for index in self._overridden if isnan(engine.outputs[index].override)]:
                self._overridden.remove(index)
                _say(logging.INFO, f"{self._outputs[index]} override", f"override of {self._outputs[index]} ended")
        if engine.guards.faults.overflowed != self._overflowed:
            self._overflowed = not self._overflowed
            news = "fault: its result is not finite" if self._overflowed else "recovered"
            _say(logging.WARNING, "the network", f"network {news}")

    def _new_reason(self, output: GuardedOutput, engine: Engine, topic: str) -> None:
        name, reason = output.name, output.reason
        was_cut_off = output in self._held and self._held.pop(output)[0] is Reason.cutoff
        if reason in _WORTH_A_LINE:
            self._held[output] = reason, output.cause
        if reason in _WORTH_A_LINE or (was_cut_off and reason in (Reason.fault, Reason.stopped)):
            cause = engine.guards.explain(output, engine.readings.values)
            _say(logging.WARNING, topic, f"output {name} held at {output.value:g} by {reason.name} ({cause})")
        elif was_cut_off:
            _say(logging.INFO, topic, f"output {name} released by cutoff (now: {reason.name})")

    def _new_latch(self, guard: CutoffGuard, engine: Engine) -> None:
        """Log each new latch. It has its own rate limit, so that a flapping output cannot hide it."""
        self._latched ^= {guard}
        if not guard.latched:
            return
        output = guard.output
        if output.cause == guard.number:
            self._new_reason(output, engine, guard.name)
        else:
            cause = guard.explain(output, engine.readings.values)
            _say(logging.WARNING, guard.name, f"cut-off {guard.cutoff.key} latched ({cause})")


def _say(level: int, topic: str, line: str) -> None:
    log.log(level, line, extra={"topic": topic})
