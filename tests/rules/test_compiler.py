from math import inf

import numpy as np

from pi_neuron.formula.tree import Name, Number, Operation
from pi_neuron.rules.compiler import compile_rules

ANYTHING = {"a": (-inf, inf), "b": (-inf, inf)}


def test_min_and_max_need_no_ranges_and_keep_their_first_argument():
    a, b = Name("a"), Name("b")
    limit = Operation("+", (Number(0.4), Operation("relu", (b,))))
    network = compile_rules({"low": Operation("min", (a, limit)), "high": Operation("max", (a, b))}, ANYTHING)
    rows = np.random.default_rng(0).normal(size=(200, 2))
    expected = np.c_[np.minimum(rows[:, 0], 0.4 + np.maximum(rows[:, 1], 0)), rows.max(axis=1)]
    np.testing.assert_allclose(network.predict(rows), expected, atol=1e-12)
    assert network.predict([[0.123, -7]])[0].tolist() == [0.123, 0.123]
