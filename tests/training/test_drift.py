import numpy as np
import pytest

from benchmarks.drift import drifting, wander
from pi_neuron import train
from pi_neuron.training.holdout import is_recording

LEARNT = 4_000


def later_outputs(x, y, seed):
    return train(x[:LEARNT], y[:LEARNT], seed=seed).network.predict(x[LEARNT:])[:, 0]


def later_line(x, y):
    rows = np.column_stack([x, np.ones(len(x))])
    return rows[LEARNT:] @ np.linalg.lstsq(rows[:LEARNT], y[:LEARNT], rcond=None)[0]


def test_only_rows_in_time_order_are_a_recording():
    x, _ = drifting(0, 500, 0)
    assert is_recording(x)
    assert not is_recording(np.random.default_rng(0).permutation(x))


@pytest.mark.parametrize("recording", range(3))
def test_a_classifier_keeps_up_with_a_line_after_drift_on_any_seed(recording):
    x, disturbance = drifting(recording, LEARNT, 2_000)
    on = x[:, 0] + 0.5 * x[:, 1] + 0.2 * disturbance > 0.4
    scores = [np.mean((later_outputs(x, on, seed) > 0.5) == on[LEARNT:]) for seed in range(4)]
    assert min(scores) > np.mean((later_line(x, on * 1.0) > 0.5) == on[LEARNT:]) - 0.01
    assert np.ptp(scores) < 0.01


def test_a_regression_keeps_up_with_a_line_after_drift_on_average():
    ratios = []
    for seed in range(5):
        x, disturbance = drifting(seed, LEARNT, 2_000)
        level = x[:, 0] + 0.5 * x[:, 1] + 0.2 * disturbance
        ours, line = later_outputs(x, level, seed), later_line(x, level)
        ratios.append(np.linalg.norm(ours - level[LEARNT:]) / np.linalg.norm(line - level[LEARNT:]))
    assert np.mean(ratios) < 1.15


@pytest.mark.parametrize(
    ("rule", "least"), [(lambda x: x[:, 0] * x[:, 1] > 0, 0.97), (lambda x: x[:, 0] > 2.3, 0.997)], ids=["xor", "rare"]
)
def test_the_strong_penalty_gives_way_to_what_a_recording_really_shows(rule, least):
    x = wander(np.random.default_rng(0), LEARNT + 2_000, 4, 10)
    assert np.mean((later_outputs(x, rule(x), 0) > 0.5) == rule(x)[LEARNT:]) > least


@pytest.mark.parametrize(("outputs", "hidden"), [(2, 16), (1, (32, 32))], ids=["two outputs", "Adam"])
def test_any_regression_keeps_up_with_a_line_after_drift_on_average(outputs, hidden):
    ratios = []
    for seed in range(4):
        x, disturbance = drifting(seed, LEARNT, 2_000)
        other = x[:, 1] - x[:, 0] + 0.3 * disturbance[::-1]
        y = np.column_stack([x[:, 0] + 0.5 * x[:, 1] + 0.2 * disturbance, other])[:, :outputs]
        ours = train(x[:LEARNT], y[:LEARNT], hidden=hidden).network.predict(x[LEARNT:])
        ratios.append(np.linalg.norm(ours - y[LEARNT:]) / np.linalg.norm(later_line(x, y) - y[LEARNT:]))
    assert np.mean(ratios) < 1.3


@pytest.mark.parametrize("hidden", [16, (32, 32)], ids=["Levenberg-Marquardt", "Adam"])
def test_a_noisy_output_does_not_hide_a_slight_bend_in_another(hidden):
    random = np.random.default_rng(0)
    x = wander(random, LEARNT + 2_000, 4, 15)
    y = np.column_stack([x[:, 0] + 0.3 * np.tanh(2 * x[:, 1]), x[:, 2] + random.normal(size=len(x))])
    ours = train(x[:LEARNT], y[:LEARNT], hidden=hidden).network.predict(x[LEARNT:])[:, 0]
    assert np.std(ours - y[LEARNT:, 0]) < np.std(later_line(x, y[:, 0]) - y[LEARNT:, 0]) / 2


@pytest.mark.parametrize("hidden", [16, (32, 32)], ids=["Levenberg-Marquardt", "Adam"])
def test_an_event_that_was_held_out_is_learnt_in_the_end(hidden):
    """The demand for heat follows the cold, but for the one time that a window was open, in a held-out block."""
    random = np.random.default_rng(0)
    cold, is_open = wander(random, LEARNT, 1, 10)[:, 0], abs(np.arange(LEARNT) - 2_000) < 50
    x, y = np.column_stack([cold, is_open]), cold - 4 * is_open + random.normal(0, 0.1, LEARNT)
    errors = {}
    for hold_out in (None, 0.15):
        seen = []
        network, report = train(x, y, hidden=hidden, hold_out=hold_out, progress=seen.append)
        errors[hold_out] = np.mean(abs(network.predict(x[is_open])[:, 0] - y[is_open]))
        assert ("on all 4,000 rows" in str(report)) == (hold_out is None)
        assert seen[-1].network().predict(x) == pytest.approx(network.predict(x))
        assert report.scores[0].network > 0.5, "the report is of the model that had not seen the event"
    assert errors[None] < 0.2 and errors[0.15] > 0.5
