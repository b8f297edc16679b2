"""Making a trained model meet the config's requirements, with a few more neurons that cap its outputs.

For `heater < 0.4 when temp > target + 1`, the output becomes `min(cap, heater)`. The cap is just under 0.4 while the
condition is true, and rises steeply out of the way where it is false.
"""

from dataclasses import replace
from functools import reduce
from math import isfinite

from pi_neuron.config.cutoffs import spans_of
from pi_neuron.config.schema import Config
from pi_neuron.control.proving import DEFAULT_SECONDS, prove_bound
from pi_neuron.errors import InvalidError
from pi_neuron.formula.bounds import ANYTHING, bounds
from pi_neuron.formula.evaluate import evaluator
from pi_neuron.formula.tree import ARITHMETIC, OPPOSITES, Name, Node, Number, Operation, names_in
from pi_neuron.network.compose import followed_by
from pi_neuron.network.model import Network
from pi_neuron.rules.compiler import compile_rules

# A cap keeps this share of the output's range from its limit. It lifts within this share of a condition's range.
MARGIN, RAMP = 1e-4, 1e-3
_ZERO = Number(0.0)


def meet_requirements(network: Network, config: Config) -> tuple[Network, list[str]]:
    """Return a model that proves, and a sentence on each requirement. One that cannot be met is an `InvalidError`."""
    proof, built_in, result = prove_bound(config, network, DEFAULT_SECONDS), list[int](), network
    while (index := proof.failure) is not None:
        requirement = config.requirements[index]
        if index in built_in:
            found = f"no model was found that meets it ({requirement.text}): {proof.finding(index)}"
            advice = "check that it agrees with the other requirements, and that it limits an output of the model"
            raise InvalidError(f"requirements[{index}]", found, advice)
        built_in.append(index)
        caps = _Caps(network, config)
        for each in (config.requirements[number] for number in built_in):
            exemption = [_plain(each.when_formula.tree, denied=True)] if each.when_formula else []
            caps.enforce(Operation("or", (*exemption, _plain(each.then_formula.tree))), [[]])
        try:
            result = followed_by(network, compile_rules(caps.outputs, dict.fromkeys(caps.spans, ANYTHING)), caps.raw)
        except InvalidError as error:
            raise InvalidError(
                f"requirements[{index}]", f"it cannot be built in: {error.found}", error.expected
            ) from None
        proof = prove_bound(config, result, DEFAULT_SECONDS)
    return result, [
        f"Proved: {requirement.text}"
        + " (built in as a cap, since the trained weights were not proved)" * (index in built_in)
        for index, requirement in enumerate(config.requirements)
    ]


class _Caps:
    """Each output as a formula of what the network gave for it, and of the inputs."""

    def __init__(self, network: Network, config: Config) -> None:
        self._config = config
        # No config has a name with a space.
        self.raw = {name: f"{name[:50]} {index}" for index, name in enumerate(network.output_names)}
        self.outputs: dict[str, Node] = {name: Name(raw) for name, raw in self.raw.items()}
        known = spans_of(config)
        self.spans = {raw: known[name] for name, raw in self.raw.items()} | {
            name: known[name] for name in config.inputs
        }

    def enforce(self, claim: Node, cases: list[list[Node]]) -> None:
        """Cap outputs so that `claim`, in the form that `_plain` gives, is true where it has to be.

        Each case is a list of exemptions. The claim has to be true wherever all those of some case are false.
        """
        assert isinstance(claim, Operation)
        if claim.operator == "and":
            for part in claim.operands:
                self.enforce(part, cases)
        elif claim.operator == "or":
            # One part has to be true. It is the last that names an output, since `then` comes after `when`.
            if chosen := next((part for part in reversed(claim.operands) if self._outputs_in(part)), None):
                others = [part for part in claim.operands if part is not chosen]
                self.enforce(chosen, [each for case in cases for each in _alternatives([*case, *others])])
        elif names := self._outputs_in(claim):
            self._cap(names[0], claim, cases)

    def _cap(self, name: str, claim: Operation, cases: list[list[Node]]) -> None:
        difference = Operation("-", claim.operands)
        slope = _slope(difference, name)
        if not slope:
            return
        limit = _times(-1 / slope, self._restated(difference, {name: _ZERO}))
        reach = _width(self.spans[self.raw[name]], 1.0)
        # How far the output may pass its limit. It is just below 0 where no exemption applies.
        leeways = [_times(reach, _sum([Number(-MARGIN), *map(self._truth, case)])) for case in cases]
        output = self.outputs[name]
        if claim.operator == "==":
            # Use a relu on each side of the limit. Both give 0 where it applies, so the output equals it exactly.
            sides = []
            for sign in (1, -1):
                excess = _times(sign, Operation("-", (output, limit)))
                for leeway in leeways:
                    excess = Operation("min", (leeway, excess))
                sides.append(Operation("relu", (excess,)))
            output = _sum([limit, Operation("linear", (Operation("-", tuple(sides)),))])
        else:
            function, sign = ("min", 1) if (claim.operator in ("<", "<=")) == (slope > 0) else ("max", -1)
            for leeway in leeways:
                output = Operation(function, (_sum([limit, _times(sign, leeway)]), output))
        self.outputs[name] = output

    def _truth(self, claim: Node) -> Node:
        """Exactly 0 wherever a plain claim is false, and 1 or more once it is clearly true."""
        assert isinstance(claim, Operation)
        if claim.operator in ("and", "or"):
            parts = [self._truth(part) for part in claim.operands]
            return Operation("min", tuple(parts)) if claim.operator == "and" else _sum(parts)
        difference = self._restated(Operation("-", claim.operands), {})
        low, high = bounds(_without_calls(difference), self.spans)
        if claim.operator == "==":
            # Only at an end of its range, as for an input that is 0 or 1, can a ramp tell equal from unequal.
            if not (all(self._is_switch(use.name) for use in names_in(difference)) and 0 in (low, high)):
                return _ZERO
            difference = _sum([Number(0.5), _times(-1 if low == 0 else 1, difference)])
        elif claim.operator == "!=":
            difference = Operation("abs", (difference,))
        steepness = (-1 if claim.operator in ("<", "<=") else 1) / (RAMP * _width((low, high), 100.0))
        # The ramp starts a little inside, so that rounding cannot lift the cap where the claim is false.
        return Operation("relu", (_sum([_times(steepness, difference), Number(-0.01)]),))

    def _restated(self, node: Node, fixed: dict[str, Node]) -> Node:
        """Replace each output's name with its formula so far, or with its safe value if the model omits it."""
        if isinstance(node, Operation):
            return replace(node, operands=tuple(self._restated(part, fixed) for part in node.operands))
        if isinstance(node, Name) and node.name in self._config.outputs:
            return (self.outputs | fixed).get(node.name, Number(self._config.outputs[node.name].safe))
        return node

    def _outputs_in(self, node: Node) -> list[str]:
        return [use.name for use in names_in(node) if use.name in self.outputs]

    def _is_switch(self, name: str) -> bool:
        return name in self._config.inputs and self._config.inputs[name].switched


def _alternatives(exemptions: list[Node]) -> list[list[Node]]:
    """A case for each alternative of `when`, since a cap for each is easier to prove than one for all."""
    if len(exemptions) == 1 and isinstance(exemptions[0], Operation) and exemptions[0].operator == "and":
        return [case for part in exemptions[0].operands for case in _alternatives([part])]
    return [exemptions]


def _plain(condition: Node, denied: bool = False) -> Node:
    """The condition or its opposite, as "and" and "or" of comparisons, with no `not`, bare name or outer `abs`."""
    if not isinstance(condition, Operation) or condition.operator in (*ARITHMETIC, "abs"):
        condition = Operation("!=", (condition, _ZERO))
    if condition.operator == "not":
        return _plain(condition.operands[0], not denied)
    operator = (OPPOSITES | {"and": "or", "or": "and"})[condition.operator] if denied else condition.operator
    if operator in ("and", "or"):
        return Operation(operator, tuple(_plain(part, denied) for part in condition.operands))
    left, right = condition.operands
    if isinstance(left, Operation) and left.operator == "abs" and operator not in ("==", "!="):
        sides = (Operation(operator, (_times(sign, left.operands[0]), right)) for sign in (-1, 1))
        return Operation("and" if operator in ("<", "<=") else "or", tuple(sides))
    return Operation(operator, (left, right))


def _slope(node: Node, name: str) -> float:
    """The coefficient of a name in a linear formula. If the formula is not linear, the proof will fail."""
    names = list(dict.fromkeys(use.name for use in names_in(node)))
    value = evaluator(node, names)
    return float(value([float(each == name) for each in names]) - value([0.0] * len(names)))


def _without_calls(node: Node) -> Node:
    """Replace each capped output with the network's own, to get a formula whose range is easy to estimate."""
    if not isinstance(node, Operation):
        return node
    if node.operator in ("min", "max", "relu", "linear"):
        return _without_calls(node.operands[-1])
    return replace(node, operands=tuple(map(_without_calls, node.operands)))


def _width(span: tuple[float, float], otherwise: float) -> float:
    width = span[1] - span[0]
    return width if isfinite(width) and width else otherwise


def _times(factor: float, node: Node) -> Node:
    return Operation("*", (Number(factor), node))


def _sum(nodes: list[Node]) -> Node:
    return reduce(lambda left, right: Operation("+", (left, right)), nodes)
