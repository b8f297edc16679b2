from itertools import count

import pytest

from pi_neuron.config.load import load_config
from pi_neuron.errors import TooLargeError
from pi_neuron.formats.model import model_json
from pi_neuron.loop.ring import Ring
from pi_neuron.loop.shared_state import RUNNING, SharedState
from pi_neuron.service.history import preview
from pi_neuron.service.history.recent import RecentTicks
from tests.daemons import XOR, XOR_CONFIG, Daemon


@pytest.fixture
def config(tmp_path):
    return load_config(Daemon(tmp_path, XOR_CONFIG).config)


def tick(shared, number):
    head = shared.pack_head(number, 0, number, 0, 1, RUNNING)
    shared.fine.append(head + shared.fine.newest()[len(head) :])


def test_the_ring_may_wrap_while_it_is_read(config, monkeypatch):
    shared = SharedState(config)
    ring = shared.fine
    last = ring.slots - 2  # with the row of rest before them, these fill all but slot 0
    for number in range(1, last + 1):
        tick(shared, number)
    look, looks = Ring.newest_slot.fget, count()

    def newest_slot(self):
        if next(looks) == 1:
            tick(shared, last + 1)
        return look(self)

    monkeypatch.setattr(Ring, "newest_slot", property(newest_slot))
    assert RecentTicks(config, shared).ticks(after=0)["ticks"].tolist() == list(range(1, last + 1))


def test_a_preview_that_would_take_too_long_is_refused(config, monkeypatch):
    shared = SharedState(config)
    tick(shared, 1)
    monkeypatch.setattr(preview, "MOST_SECONDS", 1e-9)
    with pytest.raises(TooLargeError, match="pi-neuron replay"):
        preview.preview(model_json.from_document(XOR), config, RecentTicks(config, shared).recent())
