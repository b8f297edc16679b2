"""A short way to state a requirement, and the check that every counterexample gets."""

from pi_neuron.formula.evaluate import evaluator
from pi_neuron.formula.parser import parse_condition
from pi_neuron.proof.prove import decide
from pi_neuron.proof.region import InputRange


def is_true(condition, values):
    return evaluator(parse_condition(condition).tree, list(values))(list(values.values())) == 1


def verdict_on(network, ranges, then, when=None, seconds=20):
    domain = {name: InputRange(*ends) for name, ends in ranges.items()}
    result = decide(network, domain, when and parse_condition(when).tree, parse_condition(then).tree, seconds)
    if result.verdict == "broken":
        outputs = network.compile()([result.inputs[name] for name in network.input_names])
        assert repr(outputs) == repr(list(result.outputs.values()))
        assert all(domain[name].low <= value <= domain[name].high for name, value in result.inputs.items())
        assert all(value in (0, 1) for name, value in result.inputs.items() if domain[name].whole)
        assert when is None or is_true(when, result.inputs | result.outputs)
        assert not is_true(then, result.inputs | result.outputs)
    return result
