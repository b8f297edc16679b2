"""`pid(...)`, rewritten as a clipped sum of readings and of the model's memories.

The integral is a low-pass filter of the guarded output, with a time constant of `ti` ("external reset"). While the
output follows the proposal, that is the textbook's integral. While it cannot, the integral settles at what the output
really does, so there is no wind-up.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from itertools import count
from math import expm1, isclose, isfinite, log1p

from pi_neuron.errors import InvalidError
from pi_neuron.formula.bounds import Span
from pi_neuron.formula.tree import Name, Node, Number, Operation, names_in
from pi_neuron.network.parts import LONGEST_MEMORY, MAX_NAME_LENGTH, Port

DERIVATIVE_FILTER = 10  # the derivative is smoothed over td / this, so noise is amplified no more than that


@dataclass(frozen=True)
class Pid:
    """`kp` is negative for an output that lowers the reading. A `ti` or `td` of 0 leaves that term out."""

    target: Node
    reading: Node
    kp: float
    ti: float
    td: float

    def opposes(self, other: "Pid") -> bool:
        """Whether the two push one reading opposite ways, each with an integral."""
        is_one_loop = (self.target, self.reading) == (other.target, other.reading)
        return is_one_loop and self.kp * other.kp < 0 and bool(self.ti and other.ti)


class PidWriter:
    """Rewrites each rule without `pid`, and collects the memories that the result names."""

    def __init__(self, inputs: Collection[str], settings: Collection[str], ranges: Mapping[str, Span], tick: float):
        """`ranges` has what each output can do, and `tick` is the seconds from one run of the network to the next."""
        self._inputs, self._settings, self._ranges, self._tick = inputs, settings, ranges, tick
        self.memories: list[Port] = []
        self.integrating: dict[str, Pid] = {}  # by output

    def rewrite(self, rules: Mapping[str, Node]) -> dict[str, Node]:
        for output, tree in rules.items():
            for call, is_passed_on in _calls(tree, True):
                if any(inner for operand in call.operands for inner in _calls(operand, False)):
                    raise InvalidError(
                        output, "a pid stands inside a pid", 'give the inner one its own rule and "value" output'
                    )
                pid = self._read(output, call)
                if pid.ti and not is_passed_on:
                    found = "a pid with an integral follows its output, so nothing may scale it or add to it"
                    raise InvalidError(output, found, "use it alone, in min, max or clip, or as a branch of an if")
                if pid.ti:
                    self.integrating.setdefault(output, pid)
        return {output: self._without_pid(output, tree) for output, tree in rules.items()}

    def _read(self, output: str, call: Operation) -> Pid:
        target, reading, *options = call.operands
        kp, ti, td, ki, kd = (option.value for option in options if isinstance(option, Number))
        if not kp:
            raise InvalidError(output, "its pid has no kp", "give one other than 0, as in pid(target, temp, kp=0.2)")
        if (ti and ki) or (td and kd):
            raise InvalidError(output, "its pid has both ti and ki, or both td and kd", "give one of each pair")
        if kp > 0 and min(ki, kd) < 0:
            raise InvalidError(output, "ki or kd has the opposite sign to kp", "give them the sign of kp")
        ti, td = abs(kp / ki) if ki else ti, td or abs(kd / kp)
        if max(ti, td) > LONGEST_MEMORY or ((ti or ki) and ti < 2 * self._tick):
            remedy = f"each is at most 30d, and ti (kp / ki) at least two ticks of the loop, {2 * self._tick:g}s"
            raise InvalidError(output, f"its pid has a ti of {ti:g}s and a td of {td:g}s", remedy)
        if self._is_set_point(reading) and not self._is_set_point(target):  # pid(temp, target) cools
            target, reading, kp = reading, target, -kp
        if td and not (isinstance(reading, Name) and reading.name in self._inputs):
            raise InvalidError(output, "a pid with td or kd needs one input as its reading", "give an input's name")
        return Pid(target, reading, kp, ti, td)

    def _is_set_point(self, node: Node) -> bool:
        return all(use.name in self._settings for use in names_in(node))

    def _without_pid(self, output: str, node: Node) -> Node:
        if not isinstance(node, Operation):
            return node
        if node.operator == "pid":
            return self._without_pid(output, self._formula(output, self._read(output, node)))
        return replace(node, operands=tuple(self._without_pid(output, operand) for operand in node.operands))

    def _formula(self, output: str, pid: Pid) -> Node:
        terms = [(pid.kp, pid.target), (-pid.kp, pid.reading)]
        # With this time constant, a little under ti, the filter closes tick / ti of its gap in each tick.
        reset = -self._tick / log1p(-self._tick / pid.ti) if pid.ti else 0.0
        if pid.ti:
            terms += [(1.0, self._memory(output, reset)), *self._opposite(output, pid, reset)]
        if pid.td and isinstance(pid.reading, Name):
            terms += self._derivative(pid, pid.reading, reset)
        if not all(isfinite(weight) for weight, _ in terms):
            raise InvalidError(output, "a gain of its pid is too large", "check kp, ki and kd")
        products = (Operation("*", (Number(weight), node)) for weight, node in terms)
        total = reduce(lambda a, b: Operation("+", (a, b)), products)
        low, high = self._ranges[output]
        return Operation("clip", (total, Number(low), Number(high))) if isfinite(high - low) else total

    def _opposite(self, output: str, pid: Pid, reset: float) -> list[tuple[float, Node]]:
        """A heater and a cooler share one integral. With one each, both could come to rest half on."""
        for name, other in self.integrating.items():
            if name != output and pid.opposes(other):
                if not (isclose(pid.ti, other.ti) and isclose(pid.td, other.td)):
                    found = f"its pid and that of {name} would work against each other"
                    raise InvalidError(output, found, "give both the same ti and td; kp may differ")
                return [(pid.kp / other.kp, self._memory(name, reset))]
        return []

    def _derivative(self, pid: Pid, reading: Name, reset: float) -> list[tuple[float, Node]]:
        """The derivative term. The reading's slope is estimated from the reading minus its smoothed value."""
        smoothing = pid.td / DERIVATIVE_FILTER
        if isclose(smoothing, reset, rel_tol=0.1):  # the two averages below must differ
            smoothing /= 2
        quick, share = self._memory(reading.name, smoothing), -expm1(-self._tick / smoothing)
        gain = pid.kp * pid.td * share / self._tick
        terms: list[tuple[float, Node]] = [(-gain, reading), (gain, quick)]
        if pid.ti:  # the output's average includes past derivative terms, so subtract them from the integral
            weight = gain * self._tick / (share * pid.ti - self._tick)
            terms += [(weight, quick), (-weight, self._memory(reading.name, reset))]
        return terms

    def _memory(self, source: str, smoothing: float) -> Name:
        for port in self.memories:
            if port.of == source and isclose(port.smoothing, smoothing):
                return Name(port.name)
        taken = {*self._inputs, *self._ranges, *(port.name for port in self.memories)}
        stem = f"{source[: MAX_NAME_LENGTH - 12]}_lately"
        name = next(name for n in count(1) if (name := f"{stem}_{n}" if n > 1 else stem) not in taken)
        self.memories.append(Port(name, of=source, smoothing=smoothing))
        return Name(name)


def _calls(node: Node, is_passed_on: bool) -> Iterator[tuple[Operation, bool]]:
    """Each call of `pid`, and whether its value reaches the output unchanged whenever it is the one chosen."""
    if isinstance(node, Operation):
        if node.operator == "pid":
            yield node, is_passed_on
        for place, operand in enumerate(node.operands):
            chooses = node.operator in ("min", "max", "clip") or (node.operator == "if" and place != 1)
            yield from _calls(operand, is_passed_on and chooses)
