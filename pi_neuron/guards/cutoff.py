"""`[[cutoffs]]`: force an output while a condition holds."""

from collections.abc import Iterator, Sequence
from math import isnan, nan
from typing import NamedTuple, Self
from zlib import crc32

from pi_neuron.config.cutoffs import Cutoff
from pi_neuron.formula.evaluate import evaluator
from pi_neuron.guards.guard import Guard, Setup
from pi_neuron.guards.output import GuardedOutput
from pi_neuron.guards.reason import Reason
from pi_neuron.timing import NEVER
from pi_neuron.validation import write_duration


class CutoffVerdict(NamedTuple):
    """A cut-off's state. A time is NaN while its timer is not running."""

    tripped: bool
    latched: bool
    trips_at: float  # when the condition will have been true for `for`
    releases_at: float  # when `hold` ends

    @property
    def forces(self) -> bool:
        return bool(self.tripped or self.latched)


AT_REST = CutoffVerdict(False, False, nan, nan)


class CutoffGuard(Guard):
    """One cut-off. It stores a step's verdict only in `follow`, since `reconsider` may change that until then."""

    reason = Reason.cutoff

    @classmethod
    def build(cls, setup: Setup) -> Iterator[Self]:
        # A later guard overrules an earlier one, and the config's first cut-off must win. So reverse the order.
        return (cls(cutoff, setup) for cutoff in reversed(setup.config.cutoffs))

    def __init__(self, cutoff: Cutoff, setup: Setup) -> None:
        self.cutoff, self.output, self._ticks = cutoff, setup.outputs[cutoff.output], setup.ticks
        self.name = f"{cutoff.output}.cutoff.{_label(cutoff)}"
        self._value = cutoff.value_on(self.output.part)
        self._fault_value = self.output.safe if cutoff.fault_value is None else cutoff.fault_value

        inputs = setup.config.inputs
        self.watched_outputs = [setup.outputs[name] for name in cutoff.watched if name not in inputs]
        self._names = [*inputs, *(output.name for output in self.watched_outputs)]
        self._units = {name: (inputs.get(name) or setup.outputs[name].part).unit for name in cutoff.watched}
        self._trips = evaluator(cutoff.condition, self._names)
        self._keeps = self._trips if cutoff.release is None else evaluator(cutoff.past(cutoff.release), self._names)

        self.tripped = self.latched = False
        self.trips_at = self.releases_at = nan
        has_timers = cutoff.lasting or cutoff.hold or self.watched_outputs
        self.saved = CutoffVerdict._fields if has_timers else ("tripped", "latched")

        # These last for one step.
        self._verdict: CutoffVerdict | None = None
        self._faulted = False
        self._late_trip: CutoffVerdict | None = None  # a trip that `reconsider` found

    def apply(self, now: float, readings: Sequence[float]) -> None:
        if self._verdict is None:
            values = self._with_outputs(readings) if self.watched_outputs else readings
            if not (self.tripped or self.latched or self._trips(values)) and isnan(self.trips_at):
                return  # at rest, as in nearly every step
            self._verdict = self._judge(now, values)
        output, (tripped, latched, _, releases_at) = self.output, self._verdict
        if latched:
            self.force(output, self._value)
        elif self._faulted:
            self.force(output, self._fault_value)
            if output.faulted and self._fault_value == output.safe:
                output.reason = Reason.fault  # the dead sensor alone explains the result
        elif tripped:
            self.force(output, self._value, NEVER if isnan(releases_at) else releases_at)

    def reconsider(self, now: float, readings: Sequence[float]) -> bool:
        """Judge again, on the values that the outputs are about to get. Returns whether it now forces differently.

        A cut-off that makes its own condition false stays tripped for `hold`, or else until the next regular tick.
        Otherwise it would trip and release without end within one step.
        """
        before = self._verdict or AT_REST
        verdict = self._judge(now, [*readings, *[output.wanted for output in self.watched_outputs]])
        if self._late_trip and not verdict.forces:
            releases_at = now + self.cutoff.hold if self.cutoff.hold else self._ticks.after(now)
            verdict = CutoffVerdict(True, self._late_trip.latched, nan, releases_at)
        self._verdict = verdict
        if verdict.forces and not before.forces:
            self._late_trip = verdict
        return not _force_alike(before, verdict)

    def follow(self, now: float) -> float:
        if self._verdict is None:
            return NEVER
        self.tripped, self.latched, self.trips_at, self.releases_at = self._verdict
        self._verdict = self._late_trip = None
        return self.trips_at if self.trips_at > now else self.releases_at if self.releases_at > now else NEVER

    def would_hold(self, readings: Sequence[float]) -> bool:
        """Whether these readings keep the cut-off in force, once it has tripped."""
        return bool(self._keeps(self._with_outputs(readings)))

    def _judge(self, now: float, values: Sequence[float]) -> CutoffVerdict:
        """The state that follows from the last step's, given these inputs and outputs."""
        tripped, latched, trips_at, releases_at = self.tripped, self.latched, self.trips_at, self.releases_at
        cutoff = self.cutoff
        # Timers act first, since they ran out on the values that held until now.
        if now >= releases_at:
            tripped, releases_at = False, nan
        elif cutoff.lasting and now >= trips_at and not tripped:
            tripped, latched = True, cutoff.latch

        is_true = self._trips(values)
        self._faulted = isnan(is_true)
        if self._faulted:
            return CutoffVerdict(tripped, latched, nan, nan)  # `for` and `hold` both begin again afterwards
        if not is_true:
            trips_at = nan
        elif isnan(trips_at):
            trips_at = now + cutoff.lasting
        if now >= trips_at:
            return CutoffVerdict(True, cutoff.latch, trips_at, nan)
        if not tripped or is_true or self._keeps(values):
            return CutoffVerdict(tripped, latched, trips_at, nan)
        if isnan(releases_at):
            releases_at = now + cutoff.hold
        return (
            CutoffVerdict(True, latched, nan, releases_at)
            if now < releases_at
            else CutoffVerdict(False, latched, nan, nan)
        )

    def _with_outputs(self, readings: Sequence[float]) -> Sequence[float]:
        return [*readings, *[output.value for output in self.watched_outputs]]

    def explain(self, output: GuardedOutput, readings: Sequence[float]) -> str:
        known = dict(zip(self._names, self._with_outputs(readings), strict=True))
        values = {name: known[name] for name in self.cutoff.watched}
        if not self.latched and (faulted := [name for name, value in values.items() if isnan(value)]):
            holder = "safe by a fault" if output.reason is Reason.fault else "by a cut-off"
            return f"Held {holder}: no valid reading of {', '.join(faulted)}"
        return f"Held by a cut-off: {self._event(values)}; {self._end()}"

    def _event(self, values: dict[str, float]) -> str:
        """Which cut-off this is, and its readings."""
        cutoff = self.cutoff
        lasted = f" for {write_duration(cutoff.lasting)}" if cutoff.lasting else ""
        now = {
            name: "has no valid reading" if isnan(value) else f"is {self._with_unit(name, value)}"
            for name, value in values.items()
        }
        if cutoff.formula:
            listed = ", ".join(f"{name} {reading}" for name, reading in now.items())
            return f'"{cutoff.formula.tidy_text}" was true{lasted}, and now {listed}'
        (name,) = values
        return f"{name} went {cutoff.side} {self._with_unit(name, cutoff.threshold)}{lasted} and {now[name]}"

    def _end(self) -> str:
        """When it lets go."""
        cutoff = self.cutoff
        if self.latched:
            return "it is latched until a resume"
        if not (cutoff.hold or isnan(self.releases_at)):
            return "it holds while letting go would make that true again"
        wait = f"{write_duration(cutoff.hold)} after " if cutoff.hold else ""
        if not isnan(self.releases_at):
            return f"it holds until {wait}that ended"
        if cutoff.input is None:
            return f"it holds until {wait}that ends"
        level = cutoff.threshold if cutoff.release is None else cutoff.release
        return f"it holds until {wait}it is back at {self._with_unit(cutoff.input, level)}"

    def _with_unit(self, name: str, value: float) -> str:
        return f"{value:.6g} {self._units[name] or ''}".rstrip()


def _label(cutoff: Cutoff) -> str:
    """A short label for the condition, for the history's column names."""
    if cutoff.formula:
        return f"{crc32(cutoff.formula.tidy_text.encode()):08x}"
    return f"{cutoff.input}{'>' if cutoff.direction > 0 else '<'}{cutoff.threshold:g}"


def _force_alike(one: CutoffVerdict, other: CutoffVerdict) -> bool:
    """Whether both would force the output in the same way, and until the same time."""
    same_end = one.releases_at == other.releases_at or (isnan(one.releases_at) and isnan(other.releases_at))
    return one.forces == other.forces and one.latched == other.latched and same_end
