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


def test_an_amount_keeps_up_with_a_line_after_drift_on_average():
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
