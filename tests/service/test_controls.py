from concurrent.futures import Future
from threading import RLock
from types import SimpleNamespace

from pi_neuron.service.controls import Controls
from tests.daemons import XOR_CONFIG
from tests.tuning.pots import config_from


def test_a_demos_reading_that_comes_after_a_request_leaves_that_input_alone():
    sent, answered = [], Future()
    answered.set_result(None)

    def send(command):
        sent.append(command.values)
        return answered

    link = SimpleNamespace(lock=RLock(), send=send, call=send, require_up=lambda: None)
    controls = Controls(config_from(XOR_CONFIG), None, link, None, simulated=True, is_stopped=lambda: False)
    controls.set_inputs({"a": 1})
    controls.simulate_inputs({"a": 0, "b": 0})
    controls.release_input("a")
    controls.simulate_inputs({"a": 0, "b": 1})
    assert sent == [{0: 1}, {1: 0}, {0: 1}, {0: 0, 1: 1}]
