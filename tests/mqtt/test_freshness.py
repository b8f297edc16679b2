import pytest

from pi_neuron.mqtt.freshness import UNKNOWN, Freshness

NOON = 1_714_564_800
DAY = 86_400


def ages(messages, clock_error=0):
    """Each message is (seconds after noon at which it arrives, the same for its `last_seen`)."""
    freshness = Freshness()
    return [freshness.age(20, NOON + seen, now, NOON + now + clock_error) for now, seen in messages]


def test_last_seen_gives_the_age():
    assert ages([(0, -DAY), (10, 9), (500, 9), (600, 600)]) == [DAY, 0, 491, 0]


def test_a_clock_that_is_not_set_trusts_only_a_stamp_that_has_moved_on():
    messages = [(0, -DAY), (5, -DAY), (60, 60), (400, 60), (9000, 100), (9100, 9100)]
    assert ages(messages, clock_error=-30 * DAY) == [UNKNOWN, UNKNOWN, 0, 340, 8900, 0]


def test_a_repeat_ages_even_if_the_sender_is_a_little_ahead():
    assert ages([(0, 0), (15, 0)], clock_error=-20) == [0, 15]


@pytest.mark.parametrize(("earlier", "age"), [(None, UNKNOWN), (20, 901), (19, 0)])
def test_without_last_seen_a_restarted_bridge_cannot_renew_a_reading(earlier, age):
    freshness = Freshness()
    if earlier:
        freshness.age(earlier, None, 100, NOON)
    freshness.expect_replay(1000)
    assert freshness.age(20, None, 1001, NOON) == age
    assert freshness.age(20, None, 1002, NOON) == 0
