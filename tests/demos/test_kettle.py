"""The kettle's page, on a fake clock: its thermostat overshoots, and what is explored and tuned does not."""

import numpy as np

import pi_neuron
from pi_neuron.demos.kettle.world import KettleWorld
from pi_neuron.simulation.recording import Recording
from pi_neuron.tuning.step_test import StepTest
from tests.demos.closed_loop import ClosedLoop, shipped


def probe_over(loop, seconds):
    return np.array([loop.world.probe for _ in loop.ticks(seconds)])


def explored(loop):
    controller, rows = loop.controller, []
    test = StepTest(loop.config, controller.inputs)
    while wanted := test.step(loop.now, controller.inputs, controller.outputs):
        controller.override("heater", wanted["heater"], 5)
        rows += [[now, *controller.inputs.values(), loop.outputs["heater"]] for now in loop.ticks(1)]
    table = np.array(rows)
    none = np.full((len(table), 1), np.nan)
    return Recording(table[:, 0], table[:, 1:3], table[:, 3:], none, none, none, np.zeros(len(table)))


def test_exploring_and_tuning_take_the_overshoot_away():
    loop = ClosedLoop("kettle", KettleWorld(), shipped("kettle"))
    assert probe_over(loop, 20).max() > 57
    recording = explored(loop)
    assert loop.now < 130
    assert recording.inputs[:, 0].max() < 85

    network, _ = pi_neuron.tune(loop.config, recording)
    assert loop.config.requirements and pi_neuron.prove(loop.config, network).holds
    probe = probe_over(ClosedLoop("kettle", KettleWorld(), network), 90)
    assert probe.max() < 55.7
    assert np.abs(probe[-200:] - 55).max() < 0.3
