import itertools

import numpy as np
import pytest

from pi_neuron.training.holdout import split

REGRESSION, CLASSIFICATION = np.array([False]), np.array([True])


def test_neighbours_in_a_recording_stay_on_one_side():
    walk = np.random.default_rng(0).normal(size=(5_000, 3)).cumsum(axis=0)
    learnt, held = split(walk, walk[:, :1], REGRESSION, None)
    assert len(held) == 750
    assert abs(learnt[:, None] - held).min() > 50


def test_independent_rows_are_all_used():
    rows = np.random.default_rng(0).normal(size=(1_000, 3))
    assert sorted(np.concatenate(split(rows, rows[:, :1], REGRESSION, None))) == list(range(1_000))


@pytest.mark.parametrize("first", range(0, 200, 5))
def test_a_single_episode_is_never_lost_to_training(first):
    targets = np.zeros((200, 1))
    targets[first : first + 4] = 1
    assert targets[split(np.arange(200.0)[:, None], targets, CLASSIFICATION, None).training].any()


def test_a_whole_truth_table_is_learnt_whole():
    table = np.array(list(itertools.product([0.0, 1.0], repeat=7)))
    assert not len(split(table, table[:, :1], CLASSIFICATION, None).held_out)


@pytest.mark.parametrize("share", [0.01, 0.2, 0.5])
def test_any_table_keeps_rows_to_learn_from(share):
    for count in range(1, 60):
        rows = np.arange(count, dtype=float)[:, None]
        learnt, held = split(rows, rows, REGRESSION, share)
        assert len(learnt) and not set(learnt) & set(held)
