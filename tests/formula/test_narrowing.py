import random
from math import inf

from pi_neuron.formula.evaluate import evaluator
from pi_neuron.formula.narrowing import narrowed
from pi_neuron.formula.parser import parse_condition


def test_no_values_that_make_a_condition_true_are_left_out():
    chance, bounded = random.Random(0), 0

    def term(depth):
        if not depth or chance.random() < 0.3:
            return chance.choice(["a", "b", "a", "3", "-2"])
        form = chance.choice(["({} + {})", "({} - {})", "abs({})", "(-3 * {})", "({} / 2)"])
        return form.format(term(depth - 1), term(depth - 1))

    def condition(depth):
        if not depth:
            return f"{term(2)} - b {chance.choice(['<', '<=', '>', '>=', '==', '!='])} {term(1)}"
        form = chance.choice(["({} and {})", "({} and {})", "({} or {})", "(not ({}))"])
        return form.format(condition(depth - 1), condition(depth - 1))

    for _ in range(400):
        tree = parse_condition(f"b < 9 and {condition(2)}").tree
        low, high = narrowed(tree, {"a": (-inf, inf), "b": (-4, 4)})["a"]
        is_true = evaluator(tree, ["a", "b"])
        assert all(low <= a <= high for a in range(-30, 31) for b in (-4, -1, 0, 3, 4) if is_true([a, b]))
        bounded += high - low < inf
    assert bounded > 40
