import random

import pytest

from pi_neuron.notify.ledger import QUIET_TIMES, Ledger
from pi_neuron.notify.outbox import MOST_LINES, Outbox

DAY = 86400


@pytest.mark.parametrize("mean_seconds", [1, 10, 100, 400])
def test_a_day_of_flapping_sends_little_and_hides_no_trouble(mean_seconds):
    chance, ledger, lines, faulted = random.Random(0), Ledger(), [], False
    for now in range(DAY):
        faulted ^= chance.random() < 1 / mean_seconds
        if faulted:
            ledger.begin("fault", "began")
        else:
            ledger.end("fault", "Fine.", now)
        lines += ledger.take_lines(now)
        assert not faulted or lines[-1] == "began"
    ledger.end("fault", "Fine.", DAY)
    lines += ledger.take_lines(DAY + QUIET_TIMES[-1])
    assert len(lines) <= 12
    assert lines[-1].startswith("Over: fault. Fine. It happened")


def test_retries_and_lines_are_bounded():
    outbox, now = Outbox(), 0.0
    outbox.add([str(number) for number in range(100)])
    while True:
        assert outbox.is_due(now)
        assert outbox.take() == [str(number) for number in range(100 - MOST_LINES, 100)]
        if not outbox.failed(now):
            break
        assert not outbox.is_due(now)
        now = outbox.retry_at
    assert DAY < now < 1.1 * DAY
    assert not outbox.unsent
