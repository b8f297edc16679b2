"""The one step function: readings and a time in, guarded outputs out. No clock and no I/O."""

from collections.abc import Callable, Collection, Sequence
from math import isfinite

from pi_neuron.config.schema import Config
from pi_neuron.control.binding import BoundModel
from pi_neuron.control.derived import derived_inputs
from pi_neuron.guards.cutoff import CutoffWatch
from pi_neuron.guards.guard import NAN, Decision, Guard, Reason
from pi_neuron.guards.pulses import PulsedGuard
from pi_neuron.loop.clock import NEVER

Forward = Callable[[Sequence[float]], list[float]]
_NONE: frozenset[int] = frozenset()
_WAITING = frozenset([Reason.slew, Reason.min_on, Reason.min_off, Reason.max_on, Reason.interlock])
# Skipping ends this long before a deadline, so that rounding in the deadline decides nothing.
_MARGIN = 0.001


def has_memory(config: Config) -> bool:
    """Whether an output can depend on more than the present readings."""
    controller = Engine(config, 0.0)
    remembering = (
        guard.timed or guard.slew or (guard.switched and guard.off_below != guard.on_above)
        for guard in controller.guards
    )
    return bool(controller.watches or controller.derived) or any(remembering)


class Engine:
    """Lists are in the config's order, and NaN stands for "none": a faulted input, or no proposal."""

    def __init__(self, config: Config, now: float, on_latch: Callable[[], None] = lambda: None) -> None:
        input_index = {name: index for index, name in enumerate(config.inputs)}
        guards = {
            name: (PulsedGuard if output.pulse_period else Guard)(output, now, bool(config.partners(name)))
            for name, output in config.outputs.items()
        }
        for name, guard in guards.items():
            guard.partners = [(guards[other], wait) for other, wait in config.partners(name).items()]
        self.guards = list(guards.values())
        # An output that can be forced on goes last, when its partners have dropped.
        names = list(guards)
        self._order = sorted(enumerate(self.guards), key=lambda pair: config.can_be_forced_on(names[pair[0]]))

        self._fallbacks = [NAN if part.fallback is None else part.fallback for part in config.inputs.values()]
        self._vital = {index for index, fallback in enumerate(self._fallbacks) if fallback != fallback}
        self._needs = [
            self._vital if output.needs is None else {input_index[name] for name in output.needs}
            for output in config.outputs.values()
        ]
        self.watches = [
            CutoffWatch(cutoff, input_index[cutoff.input], config.outputs[cutoff.output].safe, on_latch)
            for cutoff in config.cutoffs
        ]
        self._watched = [names.index(cutoff.output) for cutoff in config.cutoffs]

        self._stopped = False
        # While nothing changes, a step would only repeat the last one, and is skipped.
        self.skipped = False
        self._last_readings: list[float] | None = None
        self._skip_until = self._skipped_at = -NEVER
        self.overflowed = False  # the network's last result was not finite
        self.deadline = NEVER  # the next step is due by then, whatever the rate
        self.proposals = self._no_proposals = [NAN] * len(guards)
        self.values = [guard.safe for guard in self.guards]
        self.levels = self.values.copy()  # what the drivers are given
        self.switched_at = [now] * len(guards)
        self.reasons = [Reason.unbound] * len(guards)
        self.until = [NEVER] * len(guards)
        self.overrides = [NAN] * len(guards)
        self._overrides_end = NEVER
        self._any_forced = False
        self._any_pulsed = any(output.pulse_period for output in config.outputs.values())
        self.derived = derived_inputs(config)
        self.load(None)

    @property
    def stopped(self) -> bool:
        return self._stopped

    @stopped.setter
    def stopped(self, stopped: bool) -> None:
        self._stopped, self._last_readings = stopped, None

    def start_at(self, now: float) -> None:
        """Count every output as just switched to its safe value, and forget the past."""
        self.resume_at(now, [(guard.safe, 0.0, Reason.unbound) for guard in self.guards])

    def resume_at(self, now: float, outputs: Sequence[tuple[float, float, Reason]]) -> None:
        """Go on from each output's value, the seconds since it switched, and its reason."""
        for index, (guard, state) in enumerate(zip(self.guards, outputs, strict=True)):
            guard.resume(now, *state)
            self.values[index] = self.levels[index] = guard.value
        for index, watch in zip(self._watched, self.watches, strict=True):
            watch.tripped = outputs[index][2] is Reason.cutoff
        for each in self.derived:
            each.forget()
        self._last_readings, self.skipped = None, False
        self._plan_deadline()

    def load(self, plan: BoundModel | None) -> None:
        """Take new weights. No timer is reset."""
        self._last_readings = None
        self._forward: Forward | None = plan.folded.compile() if plan else None
        self._model_needs = self._vital.intersection(plan.inputs if plan else ())
        self._bound = plan.outputs if plan else ()
        self._in_order = self._bound == tuple(range(len(self.guards)))
        for index, guard in enumerate(self.guards):
            guard.bound = index in self._bound

    def set_override(self, index: int, value: float = NAN, ends: float = NEVER) -> None:
        guard = self.guards[index]
        guard.override = self.overrides[index] = value
        guard.override_ends, self._last_readings = ends, None
        self._overrides_end = min(each.override_ends for each in self.guards)
        self._plan_deadline()

    @property
    def latches(self) -> frozenset[str]:
        return frozenset(watch.cutoff.key for watch in self.watches if watch.latched)

    def set_latches(self, keys: Collection[str]) -> None:
        self._last_readings = None
        for watch in self.watches:
            watch.latched = watch.cutoff.latch and watch.cutoff.key in keys

    def step(self, now: float, readings: list[float]) -> list[int]:
        """Decide every output. Returns those whose level changed, in an order that is safe to write.

        The derived inputs in `readings` are filled in.
        """
        for each in self.derived:
            each.update(now, readings, self.values)
        if readings != self._last_readings:
            self._last_readings, self._skip_until = readings.copy(), -NEVER
            return self._decide(now, readings)
        if now < self._skip_until:
            self.skipped, self._skipped_at = True, now
            return []
        before = self.values.copy()
        changed = self._decide(now, readings)
        # Behind any wait, a slew may still be at work.
        slewing = (guard.slew and reason in _WAITING for guard, reason in zip(self.guards, self.reasons, strict=True))
        is_settled = self.values == before and not any(slewing)
        self._skip_until = min(self.deadline, *self.until) - _MARGIN if is_settled else -NEVER
        return changed

    def _decide(self, now: float, readings: list[float]) -> list[int]:
        if self.skipped:
            self.skipped = False
            for guard in self.guards:
                guard.decided_at = self._skipped_at  # or slew would count the idle time
        if now >= self._overrides_end:
            for index, guard in enumerate(self.guards):
                if now >= guard.override_ends:
                    self.set_override(index)

        total = sum(readings)
        faulted = _NONE if total == total else {index for index, x in enumerate(readings) if x != x}
        proposals = self.proposals = self._propose(readings, faulted)
        if faulted or self.watches or self._stopped or self.overflowed or self._any_forced:
            self._force(readings, faulted)

        changed = []
        values, levels, reasons, until = self.values, self.levels, self.reasons, self.until
        for index, guard in self._order:
            values[index], reasons[index], until[index] = guard.decide(now, proposals[index])
            if guard.level != levels[index]:
                levels[index] = guard.level
                changed.append(index)
                if guard.timed and guard.switched_at == now:
                    self._plan_deadline()
        if self._any_forced or self._any_pulsed:
            self._plan_deadline()
        return changed

    def _propose(self, readings: list[float], faulted: Collection[int]) -> list[float]:
        self.overflowed = False
        if self._forward is None:
            return self._no_proposals
        if faulted:
            if not self._model_needs.isdisjoint(faulted):
                return self._no_proposals
            readings = [x if x == x else fallback for x, fallback in zip(readings, self._fallbacks, strict=True)]
        results = self._forward(readings)
        if not isfinite(sum(results)):
            self.overflowed = True
            return self._no_proposals
        if self._in_order:
            return results
        proposals = self._no_proposals.copy()
        for index, result in zip(self._bound, results, strict=True):
            proposals[index] = result
        return proposals

    def _force(self, readings: list[float], faulted: Collection[int]) -> None:
        """Tell each guard what a stop, a cut-off or a fault demands of it."""
        cut: dict[int, tuple[float, bool]] = {}
        for index, watch in zip(self._watched, self.watches, strict=True):
            value = watch.forces(readings[watch.input_index])
            if value is not None:
                cut.setdefault(index, (value, watch.input_index in faulted))
        any_forced = bool(cut or faulted or self._stopped or self.overflowed)
        if any_forced or self._any_forced:
            for index, guard in enumerate(self.guards):
                guard.forced = self._forced(index, cut.get(index), faulted)
            if not any_forced:
                self._plan_deadline()
        self._any_forced = any_forced

    def _forced(self, index: int, cut: tuple[float, bool] | None, faulted: Collection[int]) -> Decision | None:
        guard = self.guards[index]
        if self._stopped:
            return guard.safe, Reason.stopped, NEVER
        overridden = guard.override == guard.override
        fault = not (overridden and guard.output.override_on_fault) and (
            self.overflowed
            or not self._needs[index].isdisjoint(faulted)
            or (guard.bound and not self._model_needs.isdisjoint(faulted))
        )
        if cut is not None:
            value, blind = cut
            # Where the dead sensor alone explains the result, "fault" is the more useful answer.
            return value, Reason.fault if blind and fault and value == guard.safe else Reason.cutoff, NEVER
        if fault:
            return guard.safe, Reason.fault if guard.bound or overridden else Reason.unbound, NEVER
        return None

    def _plan_deadline(self) -> None:
        deadline = NEVER
        for guard, until in zip(self.guards, self.until, strict=True):
            # An output that is forced on comes on as soon as its wait is over.
            deadline = min(deadline, guard.next_deadline(), until if guard.forced else NEVER)
        self.deadline = deadline
        self.switched_at = [guard.switched_at for guard in self.guards]
