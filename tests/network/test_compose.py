import numpy as np
import pytest

from pi_neuron import InvalidError, Layer, Network, Port
from pi_neuron.network.compose import part_for, side_by_side


def random_network(seed, inputs, outputs, hidden=(), period=None):
    rng = np.random.default_rng(seed)
    sizes = [len(inputs), *hidden, len(outputs)]
    layers = [
        Layer(rng.normal(size=(size, width)), rng.normal(size=size), list(rng.choice(["tanh", "elu"], size)), gain)
        for width, size, gain in zip(sizes, sizes[1:], rng.uniform(0.5, 2, len(sizes)), strict=False)
    ]
    ins, outs = ([Port(name, *rng.uniform(1, 3, 2)) for name in names] for names in (inputs, outputs))
    return Network(ins, layers, outs, period=period)


def results(network, **values):
    return dict(
        zip(network.output_names, network.compile()([values[name] for name in network.input_names]), strict=True)
    )


def passing_on(port, output, period=None):
    return Network([port], [Layer([[1]], [0], "linear")], [output], period=period)


@pytest.mark.parametrize("seed", range(5))
def test_networks_of_unequal_depths_gains_and_scales_keep_their_outputs(seed):
    parts = [
        random_network(seed, "ab", "x"),
        random_network(seed + 10, "cb", "yz", hidden=(3, 4)),
        random_network(seed + 20, "ba", "w", hidden=(2,)),
    ]
    whole, values = side_by_side(parts), {"a": 0.3, "b": 2.5, "c": -1.0}
    assert whole.input_names == ("a", "b", "c")
    assert results(whole, **values) == pytest.approx(
        {k: v for part in parts for k, v in results(part, **values).items()}
    )


def test_replacing_a_part_again_and_again_does_not_grow_the_model():
    kept, tuned = random_network(1, "ab", "x"), random_network(2, "bc", "y", hidden=(5,))
    first = side_by_side([kept, tuned])
    assert part_for(first, ["x"]).input_names == ("a", "b")
    assert side_by_side([part_for(first, ["x"]), tuned]) == first


def test_a_constant_output_can_be_taken_out():
    network = Network("ab", [Layer([[1, 1], [0, 0]], [0, 0.25], "linear")], "xy")
    assert results(part_for(network, ["y"]), a=9) == {"y": 0.25}


def test_softmax_can_be_taken_apart_but_not_joined():
    network = Network("a", [Layer([[1], [2], [3]], [0, 0, 0], "softmax")], "xyz")
    assert results(part_for(network, ["y"]), a=1) == {"y": pytest.approx(results(network, a=1)["y"])}
    with pytest.raises(InvalidError, match="softmax"):
        side_by_side([network, random_network(0, "a", "w")])


def test_memories_are_shared_if_they_are_the_same_and_renamed_if_they_clash():
    ports = [Port("past", of="a", delay=5), Port("past", of="a", delay=9), Port("same", of="a", delay=5)]
    whole = side_by_side([passing_on(*pair) for pair in zip(ports, "xyz", strict=True)], reserved=["past_2"])
    assert [(port.name, port.delay) for port in whole.inputs] == [("past", 5), ("past_3", 9)]
    assert results(whole, past=1, past_3=2) == {"x": 1, "y": 2, "z": 1}


@pytest.mark.parametrize(("other", "period", "delay"), [(None, None, 10), (2, 2, 10), (30, 10, 0)])
def test_the_whole_runs_as_often_as_its_quickest_part_and_looks_back_as_far_as_before(other, period, delay):
    whole = side_by_side([passing_on(Port("last", of="a"), "x", period=10), passing_on("a", "y", period=other)])
    assert (whole.period, whole.inputs[0].delay) == (period, delay)
