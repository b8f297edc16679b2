import itertools

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from pi_neuron import InvalidError, Layer, Network, Port, train

TRUTH = [[0, 0], [0, 1], [1, 0], [1, 1]]
XOR = [0, 1, 1, 0]
X = np.random.default_rng(0).uniform(-1, 1, (1_500, 3))
UNSEEN = np.random.default_rng(1).uniform(-0.9, 0.9, (500, 3))


def functions(network):
    return [function.name for function in network.layers[-1].activations]


def wave(x):
    return np.sin(3 * x[:, 0]) * x[:, 1]


def direction(x):
    return np.array(["left", "ahead", "right"])[np.digitize(x[:, 0] + x[:, 1] ** 2, [0, 0.6])]


@pytest.mark.parametrize("activation", ["tanh", "sigmoid", "relu", "hardlim", "hardlims"])
def test_xor_is_learnt_by_two_neurons_on_any_seed(activation):
    for seed in range(12):
        network, report = train(TRUTH, XOR, hidden=2, activation=activation, seed=seed)
        assert network.predict(TRUTH)[:, 0] == pytest.approx(XOR, abs=0.011)
        assert (network.layers[0].activation.name, report.held_out_rows) == (activation, 0)


def test_every_four_row_table_is_learnt():
    for column in itertools.product([0, 1], repeat=4):
        assert train(TRUTH, column).network.predict(TRUTH)[:, 0] == pytest.approx(column, abs=0.011)


def test_a_perceptron_learns_what_it_can_and_owns_up_to_the_rest():
    network, _ = train(TRUTH, [0, 0, 0, 1], hidden=0, activation="hardlim")
    assert (len(network.layers), network.predict(TRUTH)[:, 0].tolist()) == (1, [0, 0, 0, 1])
    assert "not learnt" in str(train(TRUTH, XOR, hidden=0, activation="hardlim").report)


def test_hardlim_networks_learn_from_many_rows():
    network, _ = train(X, abs(X[:, 0]) > 0.5, hidden=4, activation="hardlim")
    assert np.mean(network.predict(UNSEEN)[:, 0] == (abs(UNSEEN[:, 0]) > 0.5)) > 0.97


@pytest.mark.parametrize("count", [1, 2, 5, 25])
def test_with_nothing_held_out_every_example_is_learnt(count):
    random = np.random.default_rng(count)
    outputs = np.column_stack([random.random(count) > 0.5, random.uniform(18, 24, count), random.random(count)])
    network, _ = train(X[:count], outputs, hold_out=0)
    assert network.predict(X[:count]) == pytest.approx(outputs, abs=0.011)


@pytest.mark.parametrize(
    ("column", "function", "limits"),
    [
        (X[:, 0] > 0, "sigmoid", (0, 1)),
        (np.where(X[:, 0] > 0, 21, 16), "sigmoid", (16, 21)),
        (0.5 + X[:, 0] / 3, "satlin", (0, 1)),
        (np.clip(30 * X[:, 0], -12, 12), "satlin", (-12, 12)),
    ],
)
def test_a_limited_output_stays_within_its_limits(column, function, limits):
    network, _ = train(X, column, hidden=0)
    assert functions(network) == [function]
    assert network.predict([[-50, 0, 0], [50, 0, 0]])[:, 0] == pytest.approx(limits, abs=1e-6)


def test_a_formula_is_recovered_exactly_despite_huge_offsets():
    network, _ = train(X * 50 + 1e9, 1e6 + X @ [1, 2, 3], hidden=0)
    assert network.predict(UNSEEN * 500 + 1e9)[:, 0] == pytest.approx(1e6 + UNSEEN @ [10, 20, 30], abs=1e-4, rel=0)


@pytest.mark.parametrize(("hidden", "method"), [(12, "Levenberg-Marquardt"), ((32, 32), "Adam")])
def test_regression_generalises_and_is_reported_truly(hidden, method):
    network, report = train(X, 100 * wave(X), hidden=hidden)
    error = np.sqrt(np.mean((network.predict(UNSEEN)[:, 0] - 100 * wave(UNSEEN)) ** 2))
    (score,) = report.scores
    assert (report.method, functions(network)) == (method, ["linear"])
    assert error < 1.5 and error / 3 < score.network < error * 3
    assert (score.linear, score.constant) == pytest.approx([100 * wave(X).std()] * 2, rel=0.15)


def test_the_linear_baseline_solves_linear_problems():
    scores = train(X, np.column_stack([X[:, 0] > X[:, 1], 5 + X[:, 2]]), hidden=2, target_error=0.2).report.scores
    assert scores[0].linear < 0.04 < 0.4 < scores[0].constant
    assert scores[1].linear < 1e-6


def test_text_becomes_classes():
    network, _ = train(X, direction(X))
    assert (network.output_names, functions(network)) == (("ahead", "left", "right"), ["softmax"] * 3)
    assert np.mean(np.array(network.output_names)[network.predict(UNSEEN).argmax(axis=1)] == direction(UNSEEN)) > 0.95


def test_a_class_too_rare_to_hold_out_is_still_learnt():
    rare = np.arange(len(X)) < 3
    inputs = X + 3 * rare[:, None]
    network, report = train(inputs, rare)
    assert ((network.predict(inputs)[:, 0] > 0.5) == rare).all()
    assert "no row where y0 is on" in str(report)


def test_noise_is_not_passed_off_as_learning():
    assert "no better than by a constant" in str(train(X, np.random.default_rng(2).normal(size=len(X))).report)


def test_an_input_that_never_changed_has_no_effect():
    network, report = train([[*row, 7] for row in TRUTH], XOR, input_names=["a", "b", "stuck"])
    assert network.predict([[0, 1, 1e6]]) == pytest.approx(network.predict([[0, 1, 7]]))
    assert "stuck" in report.notes[0]


@pytest.mark.parametrize("outputs", [wave(X), direction(X)])
def test_the_seed_alone_decides_the_model(outputs, capsys):
    before = np.random.get_state()[1:3]
    first, watched, other = (
        train(X, outputs, hidden=4, **options).network for options in ({}, {"progress": id}, {"seed": 1})
    )
    assert first == watched != other
    assert len(first.checks) == 8
    np.testing.assert_equal(np.random.get_state()[1:3], before)
    assert capsys.readouterr() == ("", "")


def test_it_stops_at_the_target_error():
    rough, fine = (train(X, 100 * wave(X), target_error=error).report for error in (10, 1))
    assert rough.reached_target and fine.reached_target
    assert fine.scores[0].network <= 1 < rough.scores[0].network <= 10
    assert train(X, wave(X), hidden=1, target_error=0.001).report.reached_target is False


def test_progress_rises_to_one_on_one_thread_and_can_cancel():
    seen = []
    with threadpool_limits(2):
        before = threadpool_info()
        train(X, direction(X), progress=seen.append)

        def cancel(progress):
            raise InterruptedError([pool["num_threads"] for pool in threadpool_info() if "numpy" in pool["filepath"]])

        with pytest.raises(InterruptedError) as caught:
            train(X, direction(X), progress=cancel)
        assert set(caught.value.args[0]) <= {1} and threadpool_info() == before
    fractions = [progress.fraction for progress in seen]
    assert fractions == sorted(fractions) and fractions[-1] == 1
    assert seen[-1].held_out_loss < seen[0].held_out_loss and seen[-1].training_loss < seen[0].training_loss


def test_continuing_begins_with_the_models_own_outputs():
    layers = [Layer([[1, -2, 0.5], [0, 1, 1]], [0.1, 0], ["tanh", "elu"], gain=3), Layer([[1, 2]], [1], "linear", 0.5)]
    start = Network([Port("a", 2, 4), "b", "c"], layers, [Port("y", 10, 2)])
    network, report = train(X[:, ::-1], start.predict(X), input_names=["c", "b", "a"], start=start)
    assert report.steps == 0
    assert network.predict(UNSEEN) == pytest.approx(start.predict(UNSEEN))


def test_continuing_improves_a_model_or_teaches_it_anew():
    rough, before = train(X, wave(X), target_error=0.1)
    assert train(X, wave(X), start=rough).report.scores[0].network < before.scores[0].network / 5
    saturated = Network(["a", "b"], [Layer([[20, 20], [-20, -20]], [-10, 30]), Layer([[20, 20]], [-30])], ["led"])
    network, _ = train(TRUTH, [1, 0, 0, 0], start=saturated)
    assert network.predict(TRUTH)[:, 0] == pytest.approx([1, 0, 0, 0], abs=0.011)


@pytest.mark.parametrize(
    ("inputs", "outputs", "options", "message"),
    [
        ([], [], {}, "at least one example"),
        (TRUTH, [0, 1], {}, "one for each row"),
        ([[0], [1, 2]], [0, 1], {}, "all of one length"),
        ([[0, 1], [2, np.nan]], [0, 1], {}, r"inputs\[1\]\[1\]: found nan"),
        (TRUTH, ["on"] * 4, {}, "another class"),
        (TRUTH, XOR, {"input_names": ["a"]}, "found 2 columns"),
        (TRUTH, XOR, {"input_names": ["a", "y0"]}, "unique"),
        (TRUTH, XOR, {"hidden": (4, 0)}, "number of neurons"),
        (TRUTH, XOR, {"hidden": 10**12}, "the limit is 500,000"),
        (TRUTH, XOR, {"activation": "sigmod"}, "did you mean 'sigmoid'"),
        (TRUTH, [0.5, 2, 3, 4], {"output_activation": "softmax"}, "needs classes"),
        (TRUTH, XOR, {"output_activation": "argmax"}, "no slope"),
        (TRUTH, XOR, {"activation": "compet"}, "no slope"),
        (TRUTH, [1, 2, 3, 4], {"output_activation": "hardlim"}, "only two"),
        (TRUTH, XOR, {"hold_out": 15}, "0 to 0.5"),
        (TRUTH, XOR, {"seed": -1}, "0 or more"),
        (TRUTH, XOR, {"target_error": np.nan}, "finite"),
    ],
)
def test_mistakes_are_named(inputs, outputs, options, message):
    with pytest.raises(InvalidError, match=message):
        train(inputs, outputs, **options)


@pytest.mark.parametrize("seed", range(3))
def test_a_few_examples_of_a_pure_interaction_survive_the_penalty(seed):
    network, _ = train(X[:120], X[:120, 0] * X[:120, 1] > 0, seed=seed)
    assert np.mean((network.predict(UNSEEN)[:, 0] > 0.5) == (UNSEEN[:, 0] * UNSEEN[:, 1] > 0)) > 0.8


def test_a_continued_model_keeps_its_precision():
    start = Network(["a", "b"], [Layer([[1, 1]], [0])], ["y"], precision="float32")
    network, _ = train(TRUTH, [0, 1, 1, 1], start=start)
    assert network.precision == "float32" and network.checks


def test_a_continued_model_keeps_its_memories_and_period():
    start = Network(["a", Port("b", of="a", smoothing=30, delay=2)], [Layer([[1, 1]], [0])], ["y"], period=5)
    network, _ = train(TRUTH, [0, 1, 1, 1], start=start)
    assert (network.period, [(port.of, port.smoothing, port.delay) for port in network.memories]) == (5, [("a", 30, 2)])
