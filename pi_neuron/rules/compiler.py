"""From a formula's tree for each output to a network that gives the same values."""

from collections.abc import Collection, Mapping
from functools import reduce
from graphlib import CycleError, TopologicalSorter

from pi_neuron.errors import InvalidError
from pi_neuron.formula.bounds import Span
from pi_neuron.formula.tree import ARITHMETIC, Name, Node, Number, Operation, names_in
from pi_neuron.network.model import Network
from pi_neuron.rules.layers import network_of, units_under
from pi_neuron.rules.neurons import WIDEST_RANGE, NeuronMaker, UnboundedError, negated
from pi_neuron.rules.sums import Sum


def compile_rules(rules: Mapping[str, Node], spans: Mapping[str, Span], switches: Collection[str] = ()) -> Network:
    """The network whose outputs are these formulas. It reads only the inputs that they use, in the order of `spans`.

    `spans` has each input's range, which may be infinite, and `switches` names those that are only 0 or 1. Any other
    name is another rule's output. Besides those of a condition, the operators are "min", "max", "clip", "if" (on a
    value, a condition and the other value) and the transfer functions. `min(a, b)` becomes `a - relu(a - b)`, and
    `max(a, b)` becomes `a + relu(b - a)`.
    """
    compiler = _Compiler(spans, switches)
    needs = {name: [use.name for use in names_in(tree) if use.name not in spans] for name, tree in rules.items()}
    try:
        order = list(TopologicalSorter(needs).static_order())
    except CycleError as error:
        circle = error.args[1][::-1]
        remedy = 'a rule cannot use its own result; for its last value, add an input with type = "previous"'
        raise InvalidError(circle[0], " needs ".join(circle), remedy) from None
    outputs, name = dict[str, Sum](), ""
    try:
        for name in order:
            outputs[name] = compiler.value(rules[name])
            compiler.known.setdefault(name, outputs[name])
        name = ""
        return network_of({output: outputs[output] for output in rules}, next(iter(spans)))
    except UnboundedError as error:
        raise InvalidError(name, *_range_needed(error.value)) from None
    except OverflowError:
        raise InvalidError(name or "rules", "a weight is too large", "keep it below 1e308") from None
    except InvalidError as error:
        raise type(error)(name or "rules", error.found, error.expected) from None


def _range_needed(value: Sum) -> tuple[str, str]:
    """An error's two parts. It names the inputs that lack a range, except behind a bounded function such as sigmoid."""
    inputs = [unit for unit in units_under([value], WIDEST_RANGE) if unit.name]
    found = "a value that a condition switches on and off needs a known range"
    if not inputs:
        return found, f"keep it within {WIDEST_RANGE:g}, with clip(x, low, high)"
    return found, f"give {' and '.join(unit.name for unit in inputs)} valid = [low, high], or use clip(x, low, high)"


class _Compiler:
    def __init__(self, spans: Mapping[str, Span], switches: Collection[str]) -> None:
        self._neurons = NeuronMaker()
        self.known = {name: self._neurons.input(name, *span, name in switches) for name, span in spans.items()}

    def value(self, node: Node) -> Sum:
        if isinstance(node, Number):
            return Sum.constant(float(node.value))
        if isinstance(node, Name):
            return self.known[node.name]
        parts = [self.value(operand) for operand in node.operands]
        return self._arithmetic(node, *parts) if node.operator in ARITHMETIC else self._call(node, parts)

    def _arithmetic(self, node: Operation, left: Sum, right: Sum) -> Sum:
        if node.operator in ("+", "-"):
            return left + right if node.operator == "+" else left - right
        if node.operator == "/":
            if right.terms or not right.bias:
                found = f"a division by a reading or by 0 at character {node.at + 1}"
                raise InvalidError("", found, "a neuron can divide only by a number other than 0")
            return left * (1 / right.bias)
        if not (left.terms and right.terms):
            return left * right.bias if left.terms else right * left.bias
        if left.is_truth or right.is_truth:
            on, x = (left, right) if left.is_truth else (right, left)
            return self._neurons.choose(x, on, Sum())
        found = f"a product of two readings at character {node.at + 1}"
        raise InvalidError("", found, "it cannot be compiled exactly: multiply by a number or a condition, or train")

    def _call(self, node: Operation, parts: list[Sum]) -> Sum:
        neurons = self._neurons
        match node.operator:
            case "<" | "<=" | ">" | ">=" | "==" | "!=":
                result = neurons.compare(node.operator, *parts)
            case "and" | "or":
                result = neurons.at_least(len(parts) if node.operator == "and" else 1, parts)
            case "not":
                result = negated(neurons.truth(*parts))
            case "if":
                result = neurons.choose(*parts)
            case "min" | "max":
                result = reduce(neurons.least if node.operator == "min" else neurons.greatest, parts)
            case "abs":
                result = neurons.magnitude(*parts)
            case "clip":
                result = neurons.clip(*parts)
            case function:
                result = neurons.apply(function, parts[0], float(parts[1].bias) if parts[1:] else None)
        return result
